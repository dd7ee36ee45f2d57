// A resource's value: its arguments, and the address of the machine that it is on.
import { Failure } from "../../platform/failure.ts";
import { impliedType } from "../../schema/implied-type.ts";
import { blockSchema, type BlockSchema } from "../../schema/schema.ts";
import type { Json } from "../../values/encodings/json-text.ts";
import { valueFromJson } from "../../values/encodings/json.ts";
import { sameContent } from "../../values/equality.ts";
import { selector } from "../../values/path.ts";
import { mapChildren } from "../../values/transform.ts";
import type { Type } from "../../values/type.ts";
import { attributeOf, nullValue, type Value } from "../../values/value.ts";
import { ADDRESS_ATTRIBUTES } from "../namespace.ts";
import { attributesOf, decode, isGiven } from "./fields.ts";
import type { ResourceType } from "./resource-type.ts";

type Attributes = Readonly<Record<string, unknown>>;

const schemas = new WeakMap<ResourceType, BlockSchema>();

export function schemaOf(type: ResourceType): BlockSchema {
  if (!schemas.has(type)) {
    schemas.set(type, blockSchema({ ...attributesOf(type.fields), ...ADDRESS_ATTRIBUTES }, {}, type.description));
  }
  return schemas.get(type)!;
}

export const valueTypeOf = (type: ResourceType): Type => impliedType(schemaOf(type));

export function checkReadOnly(config: Value, names = Object.keys(ADDRESS_ATTRIBUTES)): Failure[] {
  return names
    .filter((name) => isGiven(config, name))
    .map((name) => new Failure(`"${name}" is read-only`, "The provider sets it. Remove it from the block.", name));
}

export function mapAttributes(object: Value, change: (value: Value, name: string) => Value): Value {
  return mapChildren(object, (value, step) => change(value, String(selector(step))));
}

/** Takes plain data of each attribute's type. An attribute that is left undefined stays as it is. */
export function withAttributes(object: Value, attributes: object): Value {
  return mapAttributes(object, (value, name) => {
    const json = (attributes as Attributes)[name] as Json | undefined;
    const next = json === undefined ? value : (valueFromJson(json, value.type) as Value);
    return sameContent(value, next) ? value : next;
  });
}

export function isAbsent(value: Value): boolean {
  const ensure = attributeOf(value, "ensure");
  return ensure?.kind === "string" && ensure.value === "absent";
}

/** The value as the machine has it. An argument that is not set is not managed, and stays null. */
export function withFindings(type: ResourceType, value: Value, found: Attributes): Value {
  const args = decode(type.fields, value);
  const differences = Object.entries({ ensure: isAbsent(value) ? "present" : undefined, ...found }).filter(
    ([name, actual]) => actual !== args[name] && (args[name] !== undefined || type.fields[name]?.schema.computed),
  );
  return withAttributes(value, Object.fromEntries(differences));
}

/** A plan that an earlier release saved lacks the arguments that came later. */
export function sameArguments(type: ResourceType, a: Value, b: Value): boolean {
  return Object.entries(type.fields).every(([name, { schema }]) =>
    sameContent(attributeOf(a, name) ?? nullValue(schema.type), attributeOf(b, name) ?? nullValue(schema.type)),
  );
}
