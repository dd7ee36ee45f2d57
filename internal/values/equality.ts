import { sameEntries, sameItems } from "./entries.ts";
import { numbersEqual } from "./numbers/number-text.ts";
import { typesEqual } from "./type.ts";
import type { Mapping, NumberValue, Sequence, StringValue, Value } from "./value.ts";

/** Same type and same content, marks aside. Unlike the `==` operator, it takes two unknowns for the same. */
export function identical(a: Value, b: Value): boolean {
  if (a === b) return true;
  // An object's type follows from its attributes, so one walk compares both.
  if (a.kind === "object" && b.kind === "object") return sameEntries(a.entries, b.entries, identical);
  return typesEqual(a.type, b.type) && sameContent(a, b);
}

/** Like `identical`, but nulls, unknowns and empty collections match whatever their types. */
export function sameContent(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (a.kind !== b.kind) return false;
  switch (a.kind) {
    case "null":
    case "unknown":
      return true;
    case "string":
    case "bool":
      return a.value === (b as StringValue).value;
    case "number":
      return numbersEqual(a.value, (b as NumberValue).value);
    case "list":
    case "set":
    case "tuple":
      return sameItems(a.items, (b as Sequence).items, sameContent);
    case "map":
    case "object":
      return sameEntries(a.entries, (b as Mapping).entries, sameContent);
  }
}
