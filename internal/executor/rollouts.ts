import type { ObjectId } from "../addresses/resource.ts";
import type { Listener } from "../plan/events.ts";
import type { ObjectOperation, Plan } from "../plan/plan.ts";
import { listedBatches, memberName, type Gate, type PlannedRollout, type RolloutMember } from "../plan/rollouts.ts";
import { getOrAdd } from "../values/maps.ts";
import type { Records } from "./records.ts";
import { UnfinishedMembers } from "./unfinished-members.ts";

interface MemberProgress extends RolloutMember {
  readonly name: string;
  readonly rollout: Progress;
  /** How many of its operations have not succeeded, and how many of those the review left out. */
  awaited: number;
  leftOut: number;
  /** It has failed, and not for want of a machine. */
  isAtFault?: boolean;
  /** Where the plan lists it. */
  listedAt?: number;
}

interface Progress extends Pick<PlannedRollout, "address" | "maxFailures"> {
  batches: readonly (readonly MemberProgress[])[];
  /** The batches as the plan lists them, and how many of those have begun. */
  listed: readonly (readonly MemberProgress[])[];
  begun: number;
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

  constructor(
    { rollouts = [], operations, leftOut }: Plan,
    records: Records,
    private readonly listener: Listener,
  ) {
    this.#unfinished = new UnfinishedMembers(records);
    for (const planned of rollouts) this.#follow(planned, leftOut);
    for (const operation of operations) {
      if (operation.kind === "barrier") continue;
      for (const member of this.#awaiting(operation)) {
        member.awaited++;
        if (leftOut.has(operation.object)) member.leftOut++;
      }
    }
  }

  /** The addresses of the rollouts that the object is in. */
  holding(id: ObjectId): string[] {
    return this.#membersOf.get(id)?.map(({ rollout }) => rollout.address) ?? [];
  }

  /** Tells the listener if this operation is the first of its batch. */
  announce(operation: ObjectOperation): void {
    for (const { rollout, listedAt } of this.#awaiting(operation)) {
      if (listedAt === undefined || listedAt < rollout.begun) continue;
      rollout.begun = listedAt + 1;
      this.#report(rollout, "started", rollout.listed[listedAt] ?? []);
    }
  }

  /** The object is about to change. */
  begin(id: ObjectId): void {
    for (const { name, objects, awaited } of this.#membersOf.get(id) ?? [])
      if (awaited > 0) this.#unfinished.add(name, objects);
  }

  succeeded(operation: ObjectOperation): void {
    for (const member of this.#awaiting(operation))
      if (--member.awaited === 0 && !member.continues) this.#unfinished.remove(member.name);
  }

  /** For an operation whose provider does not isolate failures. */
  failed(operation: ObjectOperation): void {
    for (const member of this.#awaiting(operation)) member.isAtFault = true;
  }

  /**
   * A member that is held up before anything of it has changed, as on a machine that is down, is no failure of the rollout.
   * But it has proved nothing either, so it cannot stand as the canary for a larger batch.
   */
  opens({ rollout, batch: at }: Gate): boolean {
    const progress = this.#rollouts.get(rollout);
    if (!progress || progress.hasStopped) return false;
    const [batch = [], next = []] = progress.batches.slice(at, at + 2);
    const failed = batch.filter(({ awaited, leftOut }) => awaited > leftOut);
    progress.isProven ||= failed.length < batch.length;
    const lacksCanary = !progress.isProven && next.length > batch.length;
    const counts = ({ name, isAtFault }: MemberProgress): boolean =>
      (isAtFault ?? lacksCanary) || this.#unfinished.has(name);
    progress.failures += failed.filter(counts).length;
    progress.hasStopped = failed.length > 0 && progress.failures > progress.maxFailures;
    if (progress.hasStopped && progress.begun > 0) this.#report(progress, "stopped", failed);
    return !progress.hasStopped;
  }

  #follow({ address, batches, maxFailures, lost: failures }: PlannedRollout, leftOut: Plan["leftOut"]): void {
    const start = { batches: [], listed: [], begun: 0, isProven: false, hasStopped: false };
    const rollout: Progress = { address, maxFailures, failures, ...start };
    rollout.batches = batches.map((batch) =>
      batch.map((member) => ({ ...member, name: memberName(address, member.key), rollout, awaited: 0, leftOut: 0 })),
    );
    rollout.listed = listedBatches(rollout.batches, (id) => !leftOut.has(id));
    for (const [at, batch] of rollout.listed.entries()) for (const member of batch) member.listedAt = at;
    for (const member of rollout.batches.flat())
      for (const id of member.objects) getOrAdd(this.#membersOf, id, () => []).push(member);
    this.#rollouts.set(address, rollout);
  }

  #awaiting({ object, outlastsBatch }: ObjectOperation): readonly MemberProgress[] {
    return (outlastsBatch ? undefined : this.#membersOf.get(object)) ?? [];
  }

  #report({ address, begun, listed }: Progress, stage: "started" | "stopped", some: readonly RolloutMember[]): void {
    const members = some.map(({ key }) => key);
    this.listener({ type: "batch", rollout: address, stage, batch: begun, batches: listed.length, members });
  }
}
