import { compareStrings } from "../../addresses/order.ts";
import type { Json, JsonObject } from "../../values/encodings/json-text.ts";

// OpenTofu's formats leave out a field that would be empty, and tools test for its presence.

export function listOrNothing(items: readonly Json[]): readonly Json[] | undefined {
  return items.length > 0 ? items : undefined;
}

/** Its keys are sorted. */
export function objectOrNothing(entries: Iterable<readonly [string, Json]>): JsonObject | undefined {
  const sorted = [...entries].sort(([a], [b]) => compareStrings(a, b));
  return sorted.length > 0 ? Object.fromEntries(sorted) : undefined;
}

/** Each item under its name. */
export function named<T>(items: ReadonlyMap<string, T>, toJson: (item: T) => Json): JsonObject | undefined {
  return objectOrNothing(Array.from(items, ([name, item]) => [name, toJson(item)]));
}
