// Which members go when, and which must not go in this plan at all.
import type { ObjectId } from "../../addresses/resource.ts";
import type { Failure } from "../../evaluator/failure.ts";
import type { RolloutMember } from "../../plan/rollouts.ts";
import { groupBy } from "../../values/maps.ts";
import { isChanged, type Member, type ScopedRollout } from "./members.ts";

export function standingOf({ isUnfinished, planned }: Member): RolloutMember["standing"] {
  if (isUnfinished) return "unfinished";
  if (!planned.some(isChanged)) return "rechecked";
  return planned.every(({ change }) => change.action === "delete" && !change.address.deposed) ? "removed" : undefined;
}

/**
 * What is unfinished is finished before anything else is taken down. Members that are removed go after those that stay,
 * since a removal would prove nothing as a canary.
 */
export function inBatches({ members, sizes }: ScopedRollout, takesPart: (member: Member) => boolean): Member[][] {
  const groups = groupBy(members.filter(takesPart), standingOf);
  const of = (standing: RolloutMember["standing"]): Member[] => groups.get(standing) ?? [];
  const batches: Member[][] = [];
  for (const queue of [of("unfinished"), [...of(undefined), ...of("removed")], of("rechecked")]) {
    for (let start = 0; start < queue.length;) {
      const size = sizes[batches.length] ?? sizes.at(-1) ?? 1;
      batches.push(queue.slice(start, (start += size)));
    }
  }
  return batches;
}

const hasFailed = ({ waitsFor }: Member): boolean => waitsFor !== undefined && !waitsFor.unknown;

/** Those that an earlier run took down and that cannot be planned now. They count as failures from the start. */
export function lostMembers({ members }: ScopedRollout): Member[] {
  return members.filter((member) => member.isUnfinished && hasFailed(member));
}

/** The objects that must stay as they are for now, each with what it waits for. */
export function heldObjects(rollouts: readonly ScopedRollout[]): Map<ObjectId, Failure> {
  const held = new Map<ObjectId, Failure>();
  for (const rollout of rollouts) {
    const changing = new Set(rollout.members.filter(({ planned }) => planned.some(isChanged)));
    const hold = (member: Member, cause: Failure | undefined): void => {
      if (cause && changing.delete(member)) for (const { id } of member.planned) held.set(id, cause);
    };
    const lost = lostMembers(rollout);
    const halt = lost.length > rollout.maxFailures ? lost[0]?.waitsFor : undefined;
    // A member is not taken down if a part of it, which may be its health check, could not be planned.
    for (const member of rollout.members.filter(({ isUnfinished }) => !isUnfinished))
      hold(member, hasFailed(member) ? member.waitsFor : halt);

    // A batch with a deferred part ends only in a later round.
    let deferral: Failure | undefined;
    for (const batch of inBatches(rollout, (member) => member.isUnfinished || changing.has(member))) {
      for (const member of batch) hold(member, deferral);
      deferral ??= batch.find(({ waitsFor }) => waitsFor?.unknown)?.waitsFor;
    }
  }
  return held;
}
