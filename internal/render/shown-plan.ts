import { doesSomething, type Change, type Plan } from "../plan/plan.ts";
import { relevantDrift } from "./diff/drift.ts";

export type ShownPlan = Pick<
  Plan,
  "mode" | "changes" | "drift" | "relevantAttributes" | "outputChanges" | "deferred" | "unplanned"
>;

interface ShownParts {
  readonly changes: readonly Change[];
  readonly drift: readonly Change[];
  readonly hasOutputs: boolean;
  /** Something is deferred, or could not be planned. */
  readonly isWaiting: boolean;
  readonly isEmpty: boolean;
}

/** What of a plan is worth a reader's time. */
export function shownParts(plan: ShownPlan): ShownParts {
  const listed = plan.changes.filter(isListed);
  const hasOutputs = plan.outputChanges.some(({ action }) => action !== "no-op");
  const isWaiting = plan.deferred.length + plan.unplanned.length > 0;
  const refreshOnly = plan.mode === "refresh-only";
  const changes = !refreshOnly && listed.some(doesSomething) ? listed : [];
  const drift = refreshOnly ? withMoves(plan.drift, listed) : relevantDrift(plan);
  const isEmpty = changes.length === 0 && !hasOutputs && !isWaiting && !(refreshOnly && drift.length > 0);
  return { changes, drift, hasOutputs, isWaiting, isEmpty };
}

function withMoves(drift: readonly Change[], listed: readonly Change[]): Change[] {
  return [...drift, ...listed.filter(({ action, previousAddress }) => action === "no-op" && previousAddress)];
}

/** Whether a plan lists the change: all but those where nothing happens to the object or to its record. */
export function isListed({ action, previousAddress, importing }: Change): boolean {
  return action !== "no-op" || previousAddress !== undefined || importing !== undefined;
}
