// Whether a stored object is what a new one would come out as.
import { sameContent } from "../../values/equality.ts";
import { childrenOf, isMapping, isSequence, NULL, type Value } from "../../values/value.ts";
import { isUnset } from "../causes/differences.ts";
import { textOf } from "../causes/frame.ts";

/** The elements of a set have to be tried against each other. */
const LARGEST_SET = 100;

/** What is unknown fits anything, and what is not set fits the blank that some providers store for it. */
export function fits(stored: Value, planned: Value): boolean {
  if (planned.kind === "unknown" || sameContent(stored, planned)) return true;
  if (stored.kind === "null" || planned.kind === "null") {
    return stored.type.kind !== "dynamic" && planned.type.kind !== "dynamic" && isUnset(stored) && isUnset(planned);
  }
  if (isMapping(stored) && isMapping(planned)) {
    const { entries } = stored;
    const fitsAt = ([key, value]: [string, Value]): boolean =>
      entries.has(key) && fits(entries.get(key) ?? NULL, value);
    return entries.size === planned.entries.size && [...planned.entries].every(fitsAt);
  }
  if (!isSequence(stored) || !isSequence(planned) || stored.items.length !== planned.items.length) return false;
  if (planned.kind !== "set") return planned.items.every((item, at) => fits(stored.items[at] ?? NULL, item));
  return (
    planned.items.length <= LARGEST_SET && planned.items.every((item) => stored.items.some((old) => fits(old, item)))
  );
}

/** The same for two known values that fit. */
export function fingerprint(value: Value = NULL): string {
  if (isUnset(value)) return "";
  if (!isMapping(value) && !isSequence(value)) return textOf(value) ?? "";
  const parts = Array.from(childrenOf(value), fingerprint);
  return `[${(value.kind === "set" ? parts.sort() : parts).join()}]`;
}

export function stringsIn(value: Value = NULL): string[] {
  if (value.kind === "string") return value.value === "" ? [] : [value.value];
  return [...childrenOf(value)].flatMap(stringsIn);
}
