import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { propose, type Proposal, type Question } from "../evaluator/objects/propose.ts";
import { checkCompatible } from "../lifecycle/check-compatible.ts";
import type { Change } from "../plan/plan.ts";
import { unmarkDeep } from "../values/marks.ts";
import { formatPath } from "../values/path.ts";
import { describeProblem } from "../values/problem.ts";
import { isWhollyKnown } from "../values/value.ts";
import { departure, STILL_UNKNOWN } from "./departure.ts";
import type { Run } from "./run.ts";

/** Plans an object again, now that its configuration is known. Nothing unless that fulfils the approved change. */
export async function replan(
  change: Change,
  question: Question,
  run: Run,
  diagnostics: Diagnostics,
): Promise<Proposal | undefined> {
  const { instance, config } = question;
  const refuse = (faults: string[]): undefined => {
    diagnostics.add({ ...departure(instance.id, faults, run), range: instance.node.resource.range });
  };
  if (!isWhollyKnown(config)) return refuse([STILL_UNKNOWN]);
  const proposal = await propose(question, diagnostics);
  if (!proposal) return undefined;
  if (proposal.action === "replace") {
    return refuse([`It would now be replaced, because of ${proposal.replacePaths.map(formatPath).join(", ")}.`]);
  }
  const faults = checkCompatible(instance.schema.block, unmarkDeep(change.after), proposal.planned.value);
  return faults.length === 0 ? proposal : refuse(faults.map(describeProblem));
}
