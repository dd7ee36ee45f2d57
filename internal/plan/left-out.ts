// A plan keeps the changes that a reviewer left out. This is what it comes to without them.
import { blockId, blockOf, objectId, type BlockId } from "../addresses/resource.ts";
import type { State } from "../state/state.ts";
import { withMarks } from "../values/marks.ts";
import { UNKNOWN } from "../values/value.ts";
import { doesSomething, type Change, type OutputChange, type Plan } from "./plan.ts";

/** Imports and moves are in the plan's prior state already, so those that are left out are taken back. */
export function startingState({ priorState, changes, leftOut }: Plan): State {
  if (leftOut.size === 0) return priorState;
  const objects = new Map(priorState.objects);
  for (const { address, importing, previousAddress } of changes) {
    const id = objectId(address);
    const object = objects.get(id);
    if (!leftOut.has(id) || !object) continue;
    const returns = previousAddress?.type === address.type && !objects.has(objectId(previousAddress));
    if (importing || returns) objects.delete(id);
    if (returns) objects.set(objectId(previousAddress), { ...object, address: previousAddress });
  }
  return { ...priorState, objects };
}

/** For showing, and never for applying: what is left out stays as it is, or does not come to be. */
export function remainingPlan(plan: Plan): Plan {
  const { leftOut } = plan;
  if (leftOut.size === 0) return plan;
  const priorState = startingState(plan);
  const isLeftOut = ({ address }: Change): boolean => leftOut.has(objectId(address));
  const unchanged = ({ address: planned, previousAddress, provider, before, location }: Change): Change[] => {
    const address = priorState.objects.has(objectId(planned)) ? planned : previousAddress;
    if (!address || !priorState.objects.has(objectId(address)) || before.kind === "null") return [];
    return [{ address, provider, action: "no-op", before, after: before, replacePaths: [], location }];
  };
  const blocks = new Set(plan.changes.filter(isLeftOut).map(({ address }) => blockId(blockOf(address))));
  return {
    ...plan,
    priorState,
    changes: plan.changes.flatMap((change) => (isLeftOut(change) ? unchanged(change) : [change])),
    outputChanges: plan.outputChanges.map((output) => remainingOutput(output, blocks)),
    renames: plan.renames?.filter(({ objects }) => !objects.flat().some((id) => leftOut.has(id))),
  };
}

/** Where it reads a block with a change that is left out, the apply works it out from what then exists. */
export function remainingOutput(output: OutputChange, leftOut: ReadonlySet<BlockId>): OutputChange {
  const { action, reads, after } = output;
  const isAffected = action !== "no-op" && action !== "delete" && (reads?.some((id) => leftOut.has(id)) ?? true);
  return isAffected ? { ...output, after: withMarks(UNKNOWN, after.marks) } : output;
}

/** The changes that are left out, without the unchanged objects that only waited for them. */
export function leftOutChanges({ changes, leftOut }: Pick<Plan, "changes" | "leftOut">): Change[] {
  return leftOut.size === 0
    ? []
    : changes.filter((change) => doesSomething(change) && leftOut.has(objectId(change.address)));
}
