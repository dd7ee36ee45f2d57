import { schemaSensitivePaths } from "../lifecycle/sensitive.ts";
import { impliedType } from "../schema/implied-type.ts";
import type { BlockSchema } from "../schema/schema.ts";
import type { StateObject } from "../state/state.ts";
import { impliedValue, valueFromJson } from "../values/encodings/json.ts";
import { markPaths } from "../values/marks.ts";
import { SENSITIVE, type Value } from "../values/value.ts";

/** With its marks. An object that no plan has upgraded may not fit the schema, and is then shown as it is stored. */
export function storedValue(object: StateObject, schema: BlockSchema | undefined): Value {
  const attributes = object.attributes ?? object.flatAttributes;
  const decoded = schema && valueFromJson(attributes, impliedType(schema));
  const value = decoded && decoded.kind !== "problem" ? decoded : impliedValue(attributes);
  const paths = [...object.sensitivePaths, ...(schema ? schemaSensitivePaths(schema, value) : [])];
  return markPaths(value, paths, SENSITIVE);
}
