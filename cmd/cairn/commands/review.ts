import { readFile } from "node:fs/promises";
import { leftOutChanges, remainingPlan } from "../../../internal/plan/left-out.ts";
import { looksLikePlanFile, looksLikeStacksPlan } from "../../../internal/plan/plan-file.ts";
import { totalsOf, type Plan } from "../../../internal/plan/plan.ts";
import { causeIn, pathIn } from "../../../internal/platform/files/relative.ts";
import { planSummary } from "../../../internal/render/headings.ts";
import { openPlan, savePlan } from "../../../internal/stack/saved-plans.ts";
import { subjectFromJson } from "../../../internal/ui/foreign/plan.ts";
import { subjectOf, type Subject } from "../../../internal/ui/review/subject.ts";
import type { Command, Invocation } from "../command.ts";
import { VARIABLE_FLAGS } from "../flags.ts";
import { guardOutputs, overwritesFileRead } from "../output-guard.ts";

export const review: Command = {
  description:
    'FILE is a plan that cairn saved, or the "show -json" output of OpenTofu or Terraform. Nothing is applied.',
  operands: ["FILE"],
  flags: {
    out: { value: "FILE", help: "Leave changes out of a saved plan, and save the rest as a plan to apply." },
    ...VARIABLE_FLAGS,
  },
  async run(invocation) {
    const { args, terminal, diagnostics } = invocation;
    const read = await readPlan(args.operand, invocation);
    if (!read) return;
    const out = args.text("out");
    if (out !== undefined && read !== "stacks" && "secrets" in read) {
      const detail = `${args.operand} is JSON, which cannot be applied. Give a plan that "cairn plan -out=FILE" saved.`;
      return diagnostics.error("Only a saved plan can be narrowed", detail);
    }
    if (!terminal.interactive) {
      return diagnostics.error(
        "The review needs a terminal",
        'Without one, "cairn show" prints a saved plan as text, JSON or Markdown.',
      );
    }
    if (read === "stacks") return (await import("./stacks.ts")).reviewStacksPlan(args.operand, invocation);
    if (out !== undefined && !("secrets" in read)) return narrow(read, out, invocation);
    const { browsePlan } = await import("../../../internal/ui/index.ts");
    await browsePlan("secrets" in read ? read : subjectOf(read), terminal.style);
  },
};

async function narrow(plan: Plan, out: string, invocation: Invocation): Promise<void> {
  const { terminal, view, diagnostics } = invocation;
  if (plan.backend.type === "local") await guardOutputs(review, invocation, plan.backend);
  if (diagnostics.hasErrors || overwritesFileRead("out", plan, invocation)) return;
  const narrowed = await (await import("../../../internal/ui/index.ts")).narrowPlan(plan, terminal.style);
  // A pipeline must not go on to apply a file that an earlier review left.
  if (!narrowed) return diagnostics.error("Review cancelled", `Nothing was saved to ${out}.`);
  if (!(await invocation.perform((run) => savePlan(run, out, narrowed)))) return;
  const summary = planSummary(totalsOf(remainingPlan(narrowed).changes, narrowed.invoked));
  view.note(`${summary} Left out: ${leftOutChanges(narrowed).length}.`);
  view.note(`Saved the plan to ${out}. To carry it out, run: cairn apply ${JSON.stringify(out)}`);
}

/** The JSON of a plan is only something to look at. */
async function readPlan(path: string, invocation: Invocation): Promise<Plan | Subject | "stacks" | undefined> {
  const [{ directory }, { diagnostics }] = [invocation.context, invocation];
  const bytes = await readFile(pathIn(directory, path)).catch((error: unknown) => {
    diagnostics.error("Cannot use the plan file", `${path} cannot be read: ${causeIn(directory, path, error)}.`);
  });
  if (!bytes) return undefined;
  if (bytes.toString("latin1", 0, 2) === "PK") {
    const detail = `${path} is a zip file, as the plans of OpenTofu and Terraform are. Give what "tofu show -json PLAN" prints.`;
    return diagnostics.error("Cannot use the plan file", detail);
  }
  if (looksLikeStacksPlan(bytes)) return "stacks";
  if (!looksLikePlanFile(bytes)) return subjectFromJson(bytes, path, diagnostics);
  return invocation.perform((run) => openPlan(run, path));
}
