// Where two versions of a value differ.
import { isBlank } from "../../plan/changed-attributes.ts";
import { sameContent } from "../../values/equality.ts";
import { isMapping, isSequence, isWhollyKnown, NULL, type Value } from "../../values/value.ts";
import { elementOf, partOf, WHOLE, type Part } from "./frame.ts";

/** With more, the whole attribute is traced at once. */
const MOST_PARTS = 16;

export function differs(before: Value = NULL, after: Value = NULL): boolean {
  return !isWhollyKnown(after) || !sameContent(before, after);
}

export function differsAt(before: Value, after: Value, part: Part): boolean {
  return differs(partOf(before, part), partOf(after, part));
}

/** What providers on the old SDK store for an argument that is not set. */
export function isUnset(value: Value = NULL): boolean {
  return isBlank(value) || ((value.kind === "bool" || value.kind === "number") && !value.value);
}

/** The smallest parts that differ. A list that changes its length differs as a whole, since its positions shift. */
export function differingParts(before: Value, after: Value): Part[] {
  const parts: Part[] = [];
  const visit = (old: Value, now: Value, part: Part): void => {
    if (parts.length > MOST_PARTS || !differs(old, now)) return;
    const keys = commonKeys(old, now);
    if (!keys) parts.push(part);
    for (const key of keys ?? []) visit(elementOf(old, key) ?? NULL, elementOf(now, key) ?? NULL, [...part, key]);
  };
  visit(before, after, WHOLE);
  return parts.length > MOST_PARTS || parts.length === 0 ? [WHOLE] : parts;
}

function commonKeys(before: Value, after: Value): Iterable<string> | undefined {
  if (isMapping(before) && isMapping(after)) return new Set([...before.entries.keys(), ...after.entries.keys()]);
  const isAligned = isSequence(before) && isSequence(after) && before.items.length === after.items.length;
  return isAligned && after.kind !== "set" ? after.items.map((_, at) => String(at)) : undefined;
}
