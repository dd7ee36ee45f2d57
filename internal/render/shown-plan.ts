import { blockId, blockOf, formatResource, instanceId } from "../addresses/resource.ts";
import { doesSomething, type Change, type Plan } from "../plan/plan.ts";
import type { CheckResult } from "../state/state.ts";
import { sortedMap } from "../values/entries.ts";
import { sameContent } from "../values/equality.ts";
import { groupBy } from "../values/maps.ts";
import type { Path } from "../values/path.ts";
import { attributeOf, isMapping, NULL, withEntries, type Value } from "../values/value.ts";
import { isSecret, pathsBelow } from "./diff/pair.ts";

export type ShownPlan = Pick<
  Plan,
  "mode" | "changes" | "drift" | "relevantAttributes" | "outputChanges" | "deferred" | "unplanned"
> &
  Pick<Plan, "warnings" | "rootCauses" | "causeGroups" | "renames"> &
  Partial<Pick<Plan, "invoked" | "checks">>;

/** Each instance of a block whose conditions were false or could not be judged, with their messages. */
export function failedChecks({ checks = [] }: Pick<ShownPlan, "checks">): CheckResult["instances"] {
  return checks.flatMap(({ instances }) => instances.filter(({ status }) => status === "fail" || status === "error"));
}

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
  const isEmpty =
    changes.length === 0 && !plan.invoked && !hasOutputs && !isWaiting && !(refreshOnly && drift.length > 0);
  return { changes, drift, hasOutputs, isWaiting, isEmpty };
}

function withMoves(drift: readonly Change[], listed: readonly Change[]): Change[] {
  return [...drift, ...listed.filter(({ action, previousAddress }) => action === "no-op" && previousAddress)];
}

/** Whether a plan lists the change: all but those where nothing happens to the object or to its record. */
export function isListed({ action, previousAddress, importing, invocations, upstream }: Change): boolean {
  // It would show all of the other stack's outputs, the sensitive ones too, which come without marks.
  if (upstream !== undefined) return false;
  return action !== "no-op" || (previousAddress ?? importing ?? invocations) !== undefined;
}

/** The drift that may have affected the plan, cut down to the attributes that did. A refresh-only plan shows it all. */
function relevantDrift({ mode, drift, relevantAttributes }: ShownPlan): readonly Change[] {
  if (mode === "refresh-only" || drift.length === 0) return drift;
  const byResource = groupBy(relevantAttributes, ({ resource }) => resource);
  return drift.flatMap((change) => {
    const { address, before } = change;
    const names = new Set([instanceId(address), formatResource(address), blockId(blockOf(address))]);
    const paths = [...names].flatMap((name) => byResource.get(name) ?? []).map(({ path }) => path);
    const after = changedOnlyAt(paths, before, change.after) ?? NULL;
    return sameContent(before, after) ? [] : [{ ...change, after }];
  });
}

/** `before`, with what `after` has at the paths. A path into a list takes the whole list, whose positions may shift. */
function changedOnlyAt(paths: readonly Path[], before: Value | undefined, after: Value | undefined): Value | undefined {
  if (paths.length === 0) return before;
  if (!before || !isMapping(before) || isSecret(after) || paths.some((path) => path.length === 0)) return after;
  const keys = new Set([...before.entries.keys(), ...(after && isMapping(after) ? after.entries.keys() : [])]);
  const entries = [...keys].flatMap((key) => {
    const value = changedOnlyAt(pathsBelow(paths, key), before.entries.get(key), after && attributeOf(after, key));
    return value ? [[key, value] as const] : [];
  });
  return withEntries(before, sortedMap(entries));
}
