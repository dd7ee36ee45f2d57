import type { ObjectId } from "../addresses/resource.ts";
import type { Plan } from "../plan/plan.ts";
import { memberName, type Gate, type PlannedRollout, type RolloutMember } from "../plan/rollouts.ts";
import { getOrAdd } from "../values/maps.ts";
import type { Records } from "./records.ts";
import { UnfinishedMembers } from "./unfinished-members.ts";

interface MemberProgress extends RolloutMember {
  readonly name: string;
  /** How many of its operations have not succeeded, and how many of those the review left out. */
  awaited: number;
  leftOut: number;
  /** It has failed, and not for want of a machine. */
  isAtFault?: boolean;
}

interface Progress extends Pick<PlannedRollout, "maxFailures"> {
  readonly batches: readonly (readonly MemberProgress[])[];
  failures: number;
  /** Some member has come through. */
  isProven: boolean;
  hasStopped: boolean;
}

/** How far each rollout has come, and whether it may go on. */
export class Rollouts {
  readonly #rollouts = new Map<string, Progress>();
  readonly #membersOf = new Map<ObjectId, MemberProgress[]>();
  readonly #unfinished: UnfinishedMembers;

  constructor({ rollouts = [], operations, leftOut }: Plan, records: Records) {
    this.#unfinished = new UnfinishedMembers(records);
    for (const { address, batches: planned, maxFailures, lost } of rollouts) {
      const batches = planned.map((batch) =>
        batch.map((member) => ({ ...member, name: memberName(address, member.key), awaited: 0, leftOut: 0 })),
      );
      this.#rollouts.set(address, { batches, maxFailures, failures: lost, isProven: false, hasStopped: false });
      for (const member of batches.flat())
        for (const id of member.objects) getOrAdd(this.#membersOf, id, () => []).push(member);
    }
    for (const { object } of operations) {
      for (const member of (object && this.#membersOf.get(object)) ?? []) {
        member.awaited++;
        if (object && leftOut.has(object)) member.leftOut++;
      }
    }
  }

  has(id: ObjectId): boolean {
    return this.#membersOf.has(id);
  }

  /** The object is about to change. */
  begin(id: ObjectId): void {
    for (const { name, objects } of this.#membersOf.get(id) ?? []) this.#unfinished.add(name, objects);
  }

  /** One operation on the object has succeeded. */
  succeeded(id: ObjectId): void {
    for (const member of this.#membersOf.get(id) ?? [])
      if (--member.awaited === 0 && !member.continues) this.#unfinished.remove(member.name);
  }

  /** An operation on the object has failed, and its provider does not isolate failures. */
  failed(id: ObjectId): void {
    for (const member of this.#membersOf.get(id) ?? []) member.isAtFault = true;
  }

  /**
   * A member that is held up before anything of it has changed, as on a machine that is down, is no failure of the rollout.
   * But it has proved nothing either, so it cannot stand as the canary for a larger batch.
   */
  opens({ rollout, batch: at }: Gate): boolean {
    const progress = this.#rollouts.get(rollout);
    if (!progress) return false;
    const [batch = [], next = []] = progress.batches.slice(at, at + 2);
    const failed = batch.filter(({ awaited, leftOut }) => awaited > leftOut);
    progress.isProven ||= failed.length < batch.length;
    const lacksCanary = !progress.isProven && next.length > batch.length;
    const counts = ({ name, isAtFault }: MemberProgress): boolean =>
      (isAtFault ?? lacksCanary) || this.#unfinished.has(name);
    progress.failures += failed.filter(counts).length;
    progress.hasStopped ||= failed.length > 0 && progress.failures > progress.maxFailures;
    return !progress.hasStopped;
  }
}
