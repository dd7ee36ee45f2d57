// Plan JSON writes a value as three trees of one shape: what is known, what is unknown, and what is sensitive.
import type { Json } from "../../values/encodings/json-text.ts";
import { valueToJson } from "../../values/encodings/json.ts";
import { isMapping, isSequence, SENSITIVE, type Mapping, type Value } from "../../values/value.ts";

/** An unknown attribute is left out; an unknown element is null, so that the others keep their positions. */
export function knownTree(value: Value): Json | undefined {
  if (value.kind === "unknown") return undefined;
  if (isSequence(value)) return value.items.map((item) => knownTree(item) ?? null);
  return isMapping(value) ? branches(value, knownTree, undefined) : valueToJson(value);
}

export function unknownTree(value: Value): Json {
  if (isSequence(value)) return value.items.map(unknownTree);
  return isMapping(value) ? branches(value, unknownTree, false) : value.kind === "unknown";
}

export function sensitiveTree(value: Value): Json {
  if (value.marks & SENSITIVE) return true;
  if (isSequence(value)) return value.items.map(sensitiveTree);
  if (isMapping(value)) return branches(value, sensitiveTree, false);
  if (value.kind !== "unknown") return false;
  const { kind } = value.type;
  if (kind === "map" || kind === "object") return {};
  return kind === "list" || kind === "set" || kind === "tuple" ? [] : false;
}

function branches(value: Mapping, tree: (value: Value) => Json | undefined, leftOut: false | undefined): Json {
  const entries = Array.from(value.entries, ([name, item]) => [name, tree(item)] as const);
  return Object.fromEntries(entries.filter(([, branch]) => branch !== leftOut));
}
