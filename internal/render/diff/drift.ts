import { blockId, blockOf, formatResource, instanceId } from "../../addresses/resource.ts";
import type { Change, Plan } from "../../plan/plan.ts";
import { sameContent } from "../../values/equality.ts";
import { groupBy, sortedMap } from "../../values/maps.ts";
import type { Path } from "../../values/path.ts";
import { attributeOf, isMapping, NULL, withEntries, type Value } from "../../values/value.ts";
import { isSecret, pathsBelow } from "./pair.ts";

/** The drift that may have affected the plan, cut down to the attributes that did. A refresh-only plan shows it all. */
export function relevantDrift({
  mode,
  drift,
  relevantAttributes,
}: Pick<Plan, "mode" | "drift" | "relevantAttributes">): readonly Change[] {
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
