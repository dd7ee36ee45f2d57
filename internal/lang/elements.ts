import type { Type } from "../values/type.ts";
import { isMapping, isSequence, numberValue, stringValue, type Value } from "../values/value.ts";

/** Whether `for` and `dynamic` can go through values of this type. */
export function isIterable({ kind }: Type): boolean {
  return kind !== "string" && kind !== "number" && kind !== "bool";
}

/** Visits a collection's elements in order. A set's element is its own key. */
export function forEachElement(collection: Value, visit: (key: Value, element: Value) => void): void {
  if (isMapping(collection)) {
    collection.entries.forEach((element, key) => visit(stringValue(key), element));
  } else if (isSequence(collection)) {
    collection.items.forEach((element, at) => visit(collection.kind === "set" ? element : numberValue(at), element));
  }
}
