import { sameContent } from "../values/equality.ts";
import { attributeOf, childrenOf, isMapping, isSequence, SENSITIVE, type Value } from "../values/value.ts";
import type { Change } from "./plan.ts";

/** Providers of the legacy SDK turn one of these into another at will. */
export function isBlank(value: Value | undefined): boolean {
  if (!value || value.kind === "null") return true;
  if (value.kind === "string") return value.value === "";
  return (isMapping(value) || isSequence(value)) && childrenOf(value)[Symbol.iterator]().next().done === true;
}

const isSecret = ({ before, after }: Pick<Change, "before" | "after">): boolean =>
  ((before.marks | after.marks) & SENSITIVE) !== 0;

/** The names of the attributes that really differ, those with a known new value first. */
export function changedAttributes({ before, after }: Pick<Change, "before" | "after">): string[] {
  if (!isMapping(before) || !isMapping(after) || isSecret({ before, after })) return [];
  const changed = [...after.entries].filter(([name, next]) => {
    const old = attributeOf(before, name);
    return !(isBlank(old) && isBlank(next)) && !(old && sameContent(old, next));
  });
  const rank = (value: Value): number => Number(value.kind === "unknown");
  return changed.sort(([, a], [, b]) => rank(a) - rank(b)).map(([name]) => name);
}

/** Whether drift is more than a provider's new way of saying "nothing". */
export function isRealDrift(drift: Change): boolean {
  return drift.action === "delete" || isSecret(drift) || changedAttributes(drift).length > 0;
}
