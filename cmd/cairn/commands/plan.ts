import { Diagnostics } from "../../../internal/diagnostics/diagnostic.ts";
import { hasChanges } from "../../../internal/plan/plan.ts";
import { policyDiagnostics } from "../../../internal/plan/policy-diagnostics.ts";
import type { Command } from "../command.ts";
import {
  ALL_FLAGS,
  ENGINE_FLAGS,
  POLICY_FLAG,
  refuseWorkers,
  STACK_PARALLELISM_FLAG,
  TEMPORAL_FLAGS,
  wantsAll,
} from "../flags.ts";
import { overwritesFileRead } from "../output-guard.ts";
import { OUTPUT_FLAGS, PLAN_FLAGS, planSettings, watchedCall } from "../planning.ts";

export const plan: Command = {
  description: "It reads what exists and changes nothing, not even the state.",
  flags: {
    out: { value: "FILE", help: "Save the plan, to apply exactly this later. It holds secrets, as the state does." },
    "detailed-exitcode": { help: "Exit with 2 when there is something to do." },
    ...PLAN_FLAGS,
    "generate-config-out": {
      value: "FILE",
      help: "Write a resource block for each import that lacks one, to this new file.",
    },
    ...ALL_FLAGS,
    ...STACK_PARALLELISM_FLAG,
    ...TEMPORAL_FLAGS,
    ...POLICY_FLAG,
    ...OUTPUT_FLAGS,
    ...ENGINE_FLAGS,
  },
  streams: true,
  async run(invocation) {
    const { args, stack, view, context, diagnostics } = invocation;
    if (wantsAll(args)) return (await import("../stacks.ts")).planAll(invocation);
    refuseWorkers(args, diagnostics);
    const settings = { ...planSettings(invocation), generateConfigOut: args.text("generate-config-out") };
    const made = await stack.plan(settings, watchedCall(invocation));
    if (!made || diagnostics.hasErrors || overwritesFileRead("out", made, invocation)) return 1;
    view.plan(made);
    diagnostics.addAll(policyDiagnostics(made));

    // One that fails a policy is saved too, to be reported or narrowed. It cannot be applied.
    // One in which something could not be planned is saved for the sake of the rest.
    const out = args.text("out");
    if (out !== undefined) {
      const { savePlan } = await import("../../../internal/stack/saved-plans.ts");
      const saving = { ...invocation.call, diagnostics: new Diagnostics() };
      const saved = await stack.perform(saving, (run) => savePlan(run, out, made));
      diagnostics.addAll(saving.diagnostics.all);
      if (!saved) return 1;
      if (!context.environment.TF_IN_AUTOMATION && !diagnostics.hasErrors)
        view.note(`\nSaved the plan to ${out}. To carry it out, run: cairn apply ${JSON.stringify(out)}`);
    }
    if (diagnostics.hasErrors || made.unplanned.length > 0) return 1;
    return args.on("detailed-exitcode") && hasChanges(made) ? 2 : 0;
  },
};
