import { getOrAdd } from "../values/maps.ts";
import { setValue } from "../values/set.ts";
import { DYNAMIC, hasDynamic, objectOf, type ObjectType, type Type } from "../values/type.ts";
import { listValue, mapValue, nullValue, objectValue, tupleValue, type Value } from "../values/value.ts";
import type { BlockSchema, NestedAttributes, NestedBlockSchema } from "./schema.ts";

const impliedTypes = new WeakMap<BlockSchema, ObjectType>();

/** The type of the object that a body of this schema decodes to. */
export function impliedType(schema: BlockSchema): ObjectType {
  return getOrAdd(impliedTypes, schema, typeOfBody);
}

function typeOfBody({ attributes, blocks }: BlockSchema): ObjectType {
  return objectOf([
    ...Array.from(attributes, ([name, attribute]) => [name, attribute.type] as const),
    ...Array.from(blocks, ([name, nested]) => [name, nestedBlockType(nested)] as const),
  ]);
}

/** Blocks with a dynamic attribute may differ in type, so a list of them is a tuple, and a map an object. */
export function nestedBlockType({ nesting, block }: NestedBlockSchema): Type {
  const element = impliedType(block);
  if (nesting === "single" || nesting === "group") return element;
  return nesting !== "set" && hasDynamic(element) ? DYNAMIC : { kind: nesting, element };
}

export function nestedAttributesType({ nesting, attributes }: NestedAttributes): Type {
  const element = objectOf(Array.from(attributes, ([name, attribute]) => [name, attribute.type]));
  return nesting === "single" ? element : { kind: nesting, element };
}

/** The value of a body with nothing in it. */
export function emptyValue(schema: BlockSchema): Value {
  const attributes = Array.from(schema.attributes, ([name, { type }]) => [name, nullValue(type)] as const);
  const blocks = Array.from(schema.blocks, ([name, nested]) => [name, absentBlocks(nested)] as const);
  return objectValue([...attributes, ...blocks], impliedType(schema));
}

/** The value of a nested block type when no such block is written. */
export function absentBlocks(nested: NestedBlockSchema): Value {
  const element = impliedType(nested.block);
  const uniform = nestedBlockType(nested).kind !== "dynamic";
  switch (nested.nesting) {
    case "single":
      return nullValue(element);
    case "group":
      return emptyValue(nested.block);
    case "list":
      return uniform ? listValue(element, []) : tupleValue([]);
    case "set":
      return setValue(element, []);
    case "map":
      return uniform ? mapValue(element, []) : objectValue([]);
  }
}
