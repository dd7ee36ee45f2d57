import { readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { objectId } from "../../../internal/addresses/resource.ts";
import { Diagnostics } from "../../../internal/diagnostics/diagnostic.ts";
import { looksLikeStacksPlan } from "../../../internal/plan/plan-file.ts";
import { hasChanges, type Plan } from "../../../internal/plan/plan.ts";
import { standingErrors } from "../../../internal/plan/policy-results.ts";
import { causeIn, pathIn } from "../../../internal/platform/files/relative.ts";
import { listed } from "../../../internal/render/prose.ts";
import type { StacksApplied } from "../../../internal/repository/repository.ts";
import { startOf } from "../../../internal/stack/files.ts";
import { writeMovedFile } from "../../../internal/stack/moved-file.ts";
import { openPlan } from "../../../internal/stack/saved-plans.ts";
import type { Applied, Hooks } from "../../../internal/stack/stack.ts";
import type { Carried } from "../../../internal/ui/index.ts";
import { stringifyJson, type Json } from "../../../internal/values/encodings/json-text.ts";
import { decide, saysYes } from "../approval.ts";
import type { Flags } from "../arguments.ts";
import type { Command, Invocation } from "../command.ts";
import {
  ALL_FLAGS,
  POLICY_FLAG,
  refuseWorkers,
  STACK_PARALLELISM_FLAG,
  TEMPORAL_FLAGS,
  wantsAll,
  WHAT_IS_READ,
  WRITING_FLAGS,
} from "../flags.ts";
import { guardOutputs, overwritesFileRead } from "../output-guard.ts";
import { hasScreen, OUTPUT_FLAGS, PLAN_FLAGS, planSettings, SELECTION_FLAGS, watchedCall } from "../planning.ts";

const APPLY_FLAGS: Flags = {
  "auto-approve": { help: "Apply without a review." },
  "suppress-forget-errors": { help: "Let a destroy succeed that leaves objects with destroy = false in place." },
  report: { value: "FILE", help: "Write what became of each resource, as JSON." },
  ...ALL_FLAGS,
  ...STACK_PARALLELISM_FLAG,
  ...TEMPORAL_FLAGS,
  ...POLICY_FLAG,
  ...OUTPUT_FLAGS,
  ...WRITING_FLAGS,
};

export const apply: Command = {
  description:
    "Without a saved plan it plans first, opens the review, and goes on in rounds until nothing is deferred.",
  operands: ["[PLAN]"],
  flags: { ...PLAN_FLAGS, ...APPLY_FLAGS },
  streams: true,
  begin: clearReport,
  async run(invocation) {
    const [path] = invocation.args.operands;
    await conclude(await (path === undefined ? applyFolder(invocation) : applySaved(path, invocation)), invocation);
  },
};

export const destroy: Command = {
  flags: { ...SELECTION_FLAGS, ...APPLY_FLAGS },
  streams: true,
  begin: clearReport,
  run: async (invocation) => conclude(await applyFolder(invocation, "destroy"), invocation),
};

export const refresh: Command = {
  description: 'The same as "apply -refresh-only -auto-approve".',
  flags: { ...SELECTION_FLAGS, ...OUTPUT_FLAGS, ...WRITING_FLAGS },
  streams: true,
  run: async (invocation) => conclude(await applyFolder(invocation, "refresh-only"), invocation),
};

async function applyFolder(invocation: Invocation, mode?: Plan["mode"]): Promise<Applied | StacksApplied | undefined> {
  const { args, stack, view, diagnostics } = invocation;
  const automatic = args.on("auto-approve") || mode === "refresh-only";
  if (!automatic && !invocation.ask) {
    diagnostics.error(
      "Nobody can approve the plan",
      "Under -input=false, TF_INPUT=0 or -json, no question is asked. Apply a saved plan, or add -auto-approve.",
    );
  }
  if (wantsAll(args)) return (await import("../stacks.ts")).applyAll(invocation, automatic, mode);
  refuseWorkers(args, diagnostics);
  const review = reviewer(invocation);
  return stack.applyInRounds(planSettings(invocation, mode), {
    ...watchedCall(invocation),
    async beforeApply(plan, stop) {
      if (overwritesFileRead("report", plan, invocation)) return undefined;
      invocation.showDiagnostics();
      const asks = !automatic && hasChanges(plan);
      // Of one action there is nothing to leave out.
      if (asks && hasScreen(invocation) && !plan.invoked) return review(plan, stop);
      view.plan(plan);
      // Nobody is asked about a plan that the engine will refuse.
      if (standingErrors(plan).length > 0) return plan;
      return !asks || (await saysYes(invocation)) ? plan : undefined;
    },
  });
}

/** Reviews each plan of one apply. */
function reviewer(invocation: Invocation): NonNullable<Hooks["beforeApply"]> {
  const { context, view, diagnostics } = invocation;
  let carried: Carried | undefined;
  return async (plan, stop) => {
    const decision = await decide(plan, carried, stop, invocation);
    carried = undefined;
    if (decision?.renames) {
      const added = writeMovedFile(context.directory, decision.renames, diagnostics);
      if (!added) return undefined;
      view.note(`Wrote ${added.name}. Planning again.`);
      carried = { chosen: decision.chosen, notice: `Wrote ${added.name}, and planned again.` };
      return { added };
    }
    return decision && { ...plan, leftOut: decision.leftOut };
  };
}

/** Wrappers spell these out on every apply, and then they ask for nothing. */
const SWITCH_DEFAULTS: Readonly<Record<string, boolean>> = {
  refresh: true,
  defer: true,
  destroy: false,
  "refresh-only": false,
};

/** A file of the configuration, or a folder. */
const NOT_MEANT_AS_PLAN = /(\.(tf|tofu|tfvars)|[./])$/;

async function applySaved(path: string, invocation: Invocation): Promise<Applied | StacksApplied | undefined> {
  const { args, stack, context, diagnostics } = invocation;
  if (wantsAll(args) || looksLikeStacksPlan(Buffer.from(startOf(pathIn(context.directory, path)) ?? "")))
    return (await import("../stacks.ts")).applyAllSaved(path, invocation, (mode) => refusePlanFlags(mode, invocation));
  refuseWorkers(args, diagnostics);
  const reading = new Diagnostics();
  const plan = await stack.perform({ ...invocation.call, diagnostics: reading }, (run) =>
    openPlan(run, path, invocation.ask),
  );
  if (!plan && NOT_MEANT_AS_PLAN.test(path)) return diagnostics.error(`${path} is not a saved plan`, WHAT_IS_READ);
  diagnostics.addAll(reading.all);
  if (args.text("state-out") !== undefined)
    diagnostics.error("-state-out cannot go with a saved plan", "Copy the state, and make the plan with -state=COPY.");
  refusePlanFlags(plan?.mode, invocation);
  if (plan?.backend.type === "local") await guardOutputs(apply, invocation, plan.backend);
  if (plan) overwritesFileRead("report", plan, invocation);
  const call = watchedCall(invocation);
  return plan && stack.apply(plan, call);
}

function refusePlanFlags(mode: Plan["mode"] | undefined, { args, diagnostics }: Invocation): void {
  for (const { name } of args.inOrder(...Object.keys(PLAN_FLAGS), "state", "stack", "changed")) {
    if (name === mode || args.on(name) === SWITCH_DEFAULTS[name]) continue;
    diagnostics.error(`-${name} cannot change a saved plan`, `Give it to "cairn plan" when you make the plan.`);
  }
}

/** Runs once the state is saved, so that nothing is called complete before it is. */
export async function conclude(applied: Applied | StacksApplied | undefined, invocation: Invocation): Promise<void> {
  const write = (report: Json): void =>
    onReport(invocation, (path) => writeFileSync(path, `${stringifyJson(report, 2)}\n`));
  if (applied && "stacks" in applied) return (await import("../stacks.ts")).showApplied(applied, invocation, write);
  if (!applied || overwritesFileRead("report", applied.lastPlan, invocation)) return;
  const { args, view, diagnostics } = invocation;
  const { result, lastPlan, outputs } = applied;
  if (args.text("report") !== undefined) {
    const { reportToJson } = await import("../../../internal/render/json/report.ts");
    write(reportToJson({ ...result, errors: diagnostics.hasErrors }));
  }
  invocation.showDiagnostics();
  view.applied({ ...result, errors: diagnostics.hasErrors }, lastPlan.mode);
  if (!diagnostics.hasErrors && lastPlan.mode !== "destroy") view.outputs(outputs);
  if (lastPlan.mode === "destroy" && !args.on("suppress-forget-errors")) reportForgotten(applied, diagnostics);
}

/** A pipeline that destroys must not take it that all is gone. */
function reportForgotten({ lastPlan, state }: Applied, diagnostics: Diagnostics): void {
  const left = lastPlan.changes
    .filter(({ reason }) => reason?.startsWith("forgot_"))
    .map(({ address }) => objectId(address))
    .filter((id) => !state.objects.has(id));
  if (left.length === 0) return;
  const detail = `These have destroy = false, so they still exist and are no longer in the state: ${listed(left, 10)}. If that is expected, add -suppress-forget-errors.`;
  diagnostics.error("Some objects were forgotten and not destroyed", detail);
}

const START_OF_REPORT = /^\{\s*"format_version": "[\d.]+",\s*"success":/;

/** However this run ends, nobody must take an earlier report for its own. A file named by mistake is left whole. */
export function clearReport(invocation: Invocation): void {
  onReport(invocation, (path) => {
    const isFile = statSync(path, { throwIfNoEntry: false })?.isFile();
    if (isFile && START_OF_REPORT.test(readFileSync(path, "utf8"))) truncateSync(path);
  });
}

function onReport({ args, context: { directory }, diagnostics }: Invocation, write: (path: string) => void): void {
  const path = args.text("report");
  if (path === undefined) return;
  try {
    write(pathIn(directory, path));
  } catch (error) {
    diagnostics.error(`Cannot write the report to ${path}`, causeIn(directory, path, error));
  }
}
