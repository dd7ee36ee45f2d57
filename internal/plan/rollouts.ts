import { formatKey, type ObjectId } from "../addresses/resource.ts";
import type { Location } from "../diagnostics/source.ts";

/** A rollout block in one instance of its module, where it has something to do. */
export interface PlannedRollout {
  /** As in `rollout.web` or `module.site["a"].rollout.web`. */
  readonly address: string;
  readonly location: Location;
  readonly maxFailures: number;
  /** How many members an earlier run took down that could not be planned now. They count as failures. */
  readonly lost: number;
  readonly batches: readonly (readonly RolloutMember[])[];
}

export interface Gate {
  readonly rollout: string;
  readonly batch: number;
}

export interface RolloutMember {
  readonly key: string | number;
  /** Those that have an operation. */
  readonly objects: readonly ObjectId[];
  /** Why it has its place, if not for its key. One that is only `rechecked` has no change that the plan knows of. */
  readonly standing?: "unfinished" | "removed" | "rechecked";
  /** A part of it is not in this plan, so it is not finished by it. */
  readonly continues?: true;
}

/** Without the members that have no change, or none that `isKept`. */
export function listedBatches<T extends RolloutMember>(
  batches: readonly (readonly T[])[],
  isKept: (id: ObjectId) => boolean,
): T[][] {
  const isListed = ({ standing, objects }: T): boolean => standing !== "rechecked" && objects.some(isKept);
  return batches.map((batch) => batch.filter(isListed)).filter(({ length }) => length > 0);
}

/** As in `rollout.web["web1"]`. */
export const memberName = (rollout: string, key: RolloutMember["key"]): string => rollout + formatKey(key);
