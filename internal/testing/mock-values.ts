// What a mock gives the attributes that a provider would compute.
import { createHash } from "node:crypto";
import { didYouMean } from "../diagnostics/suggest.ts";
import { mapMembers, mapObjects, membersOf, objectsIn } from "../lifecycle/members.ts";
import type { BlockSchema } from "../schema/schema.ts";
import { convert } from "../values/convert.ts";
import { attributeStep } from "../values/path.ts";
import { problem, under, type Problem } from "../values/problem.ts";
import { setValue } from "../values/set.ts";
import { isCollection, type Type } from "../values/type.ts";
import { attributeOf, FALSE, isMapping, isSequence, listValue, mapValue, NULL } from "../values/value.ts";
import { numberValue, objectValue, stringValue, tupleValue, type Value } from "../values/value.ts";

/** Zero, false, an empty collection, or text that is the same for the same `seed`. */
function madeUp(type: Type, seed: string): Value {
  switch (type.kind) {
    case "string": {
      const digest = createHash("sha256").update(seed).digest();
      // A letter comes first, since many names may not start with a digit.
      const characters = Array.from(digest.subarray(0, 8), (byte, at) => (at ? byte % 36 : 10 + (byte % 26)));
      return stringValue(characters.map((digit) => digit.toString(36)).join(""));
    }
    case "number":
      return numberValue(0);
    case "bool":
      return FALSE;
    case "list":
      return listValue(type.element, []);
    case "set":
      return setValue(type.element, []);
    case "map":
      return mapValue(type.element, []);
    case "tuple":
      return tupleValue(type.elements.map((element, at) => madeUp(element, `${seed}[${at}]`)));
    case "object":
      return objectValue(Array.from(type.attributes, ([name, inner]) => [name, madeUp(inner, `${seed}.${name}`)]));
    case "dynamic":
      return NULL;
  }
}

/** A given value as this type. What its objects leave out is made up. */
function fitted(given: Value, type: Type, seed: string): Value | Problem {
  return convert(withGapsFilled(given, type, seed), type);
}

function withGapsFilled(given: Value, type: Type, seed: string): Value {
  if (type.kind === "object" && isMapping(given)) {
    const attributes = Array.from(type.attributes, ([name, inner]): [string, Value] => {
      const [value, at] = [given.entries.get(name), `${seed}.${name}`];
      return [name, value ? withGapsFilled(value, inner, at) : madeUp(inner, at)];
    });
    return objectValue(attributes);
  }
  if (!isCollection(type)) return given;
  const filled = (item: Value, key: string | number): Value => withGapsFilled(item, type.element, `${seed}[${key}]`);
  if (isSequence(given)) return tupleValue(given.items.map(filled));
  return isMapping(given) ? objectValue(Array.from(given.entries, ([key, item]) => [key, filled(item, key)])) : given;
}

/** Replaces each computed attribute that is of the `open` kind. All blocks of one type take the same given values. */
export function completed(
  schema: BlockSchema,
  object: Value,
  open: "null" | "unknown",
  fill: (type: Type, given: Value | undefined, seed: string) => Value,
  given: Value | undefined,
  seed: string,
): Value {
  return mapMembers(schema, object, (value, { attribute, nested }, name) => {
    // A block's place is no part of the seed: in a set it may change between the plan and the apply.
    const [own, at] = [given && attributeOf(given, name), `${seed}.${name}`];
    if (attribute?.computed && value.kind === open) return fill(attribute.type, own, at);
    return nested ? mapObjects(nested, value, (block, inner) => completed(block, inner, open, fill, own, at)) : value;
  });
}

export function givenOrMadeUp(type: Type, given: Value | undefined, seed: string): Value {
  const value = given && fitted(given, type, seed);
  return value && value.kind !== "problem" ? value : madeUp(type, seed);
}

export interface Objection extends Problem {
  /** The given value could simply be passed over. */
  readonly harmless?: boolean;
}

/** What among the given values cannot stand in for this configuration. No message quotes a value. */
export function objectionsTo(schema: BlockSchema, config: Value, given: Value): Objection[] {
  if (given.kind === "null") return [];
  if (!isMapping(given)) return [problem("it takes one object, which counts for every block of its type")];
  const members = membersOf(schema);
  return [...given.entries].flatMap(([name, value]) => {
    const harmless = (message: string): Objection[] => [{ ...problem(message), harmless: true }];
    const [member, configured] = [members.get(name), attributeOf(config, name) ?? NULL];
    const objections = (): Objection[] => {
      if (!member) return harmless(`there is no such attribute.${didYouMean(name, members.keys())}`.replace(/\.$/, ""));
      const { attribute, nested } = member;
      if (attribute?.computed && configured.kind === "null") {
        const converted = fitted(value, attribute.type, "");
        return converted.kind === "problem" ? [converted] : [];
      }
      if (nested) return objectsIn(nested, configured).flatMap((inner) => objectionsTo(nested.block, inner, value));
      return harmless(attribute?.computed ? "the configuration sets it" : "only a computed attribute can be given");
    };
    return objections().map((each) => ({ ...each, ...under(attributeStep(name), each) }));
  });
}
