import { sortedStrings } from "../addresses/order.ts";
import { quoted } from "../diagnostics/safe-text.ts";
import { deepMarks, unmarkDeep } from "./marks.ts";
import { formatNumber } from "./numbers/number-text.ts";
import { compareNumbers, toDouble, type Num } from "./numbers/number.ts";
import { setOf, type Type } from "./type.ts";
import { isWhollyKnown, NO_MARKS, summarize, type SetValue, type Value } from "./value.ts";

/** Ten significant digits decide the order. All the digits follow them, to keep different numbers apart. */
function numberText(number: Num): string {
  if (typeof number === "number" && Math.abs(number) < 1e10) return String(number);
  const [digits, power = "0"] = toDouble(number).toExponential(9).split("e");
  const plain = Number(power) >= -4 && Number(power) < 10;
  const rounded = plain ? Number(`${digits}e${power}`) : `${Number(digits)}e${power.replace(/\b(?=\d$)/, "0")}`;
  return `${rounded};${formatNumber(number)}`;
}

/** Text that equal values share. OpenTofu orders a set of anything but primitives by such text. */
export function fingerprint(value: Value): string {
  const each = (items: Iterable<Value>): string => Array.from(items, (item) => `${fingerprint(item)};`).join("");
  switch (value.kind) {
    case "unknown":
      return "?";
    case "null":
      return "~";
    case "bool":
      return value.value ? "T" : "F";
    case "number":
      return numberText(value.value);
    case "string":
      return quoted(value.value);
    case "list":
    case "set":
      return `[${each(value.items)}]`;
    case "tuple":
      return `<${each(value.items)}>`;
    case "object":
      return `<${each(value.entries.values())}>`;
    case "map":
      return `{${Array.from(value.entries, ([key, item]) => `${quoted(key)}:${fingerprint(item)};`).join("")}}`;
  }
}

const lateness = ({ kind }: Value): number => (kind === "null" ? 2 : kind === "unknown" ? 1 : 0);

function compareNumeric(a: Value, b: Value): number {
  return a.kind === "number" && b.kind === "number" ? compareNumbers(a.value, b.value) : lateness(a) - lateness(b);
}

/** In a set's order: known items first, then unknown ones, then null. */
function distinctInOrder(items: readonly Value[]): Value[] {
  const groups = new Map<string, Value[]>();
  for (const item of items) {
    // The first character keeps the string "?" apart from an unknown value, and sorts it earlier.
    const text = lateness(item) + (item.kind === "string" ? item.value : fingerprint(item));
    const group = groups.get(text);
    if (!group) groups.set(text, [item]);
    else if (!isWhollyKnown(item)) group.push(item);
  }
  if (items.some(({ kind }) => kind === "number")) return [...groups.values()].flat().sort(compareNumeric);
  return sortedStrings(groups.keys()).flatMap((text) => groups.get(text)!);
}

/** The items must already have the element type. Items that hold an unknown all stay: they may yet differ. */
export function setValue(element: Type, values: readonly Value[]): SetValue {
  const marks = values.reduce((all, value) => all | deepMarks(value), NO_MARKS);
  const items = distinctInOrder(marks === NO_MARKS ? values : values.map(unmarkDeep));
  return { kind: "set", type: setOf(element), marks, items, inside: summarize(items) };
}
