import type { BlockSchema } from "../schema/schema.ts";
import { attributeStep, type Path } from "../values/path.ts";
import { attributeOf, isMapping, type Value } from "../values/value.ts";
import { canHide, hiddenNames } from "./hidden.ts";
import { anyAttribute, holdsOne, membersOf, stepsInto, type Nested } from "./members.ts";

const hasSensitive = anyAttribute(({ sensitive }) => sensitive === true);

/** The attributes of a value that its schema calls sensitive, null ones included. A set counts as a whole. */
export function schemaSensitivePaths(schema: BlockSchema, value: Value): Path[] {
  if (!hasSensitive(schema) && !canHide(schema)) return [];
  const hidden = hiddenNames(schema, value).filter((name) => attributeOf(value, name)?.kind !== "null");
  return [...pathsInObject(schema, value, []), ...hidden.map((name) => [attributeStep(name)])];
}

function pathsInObject(schema: BlockSchema, object: Value, at: Path): Path[] {
  if (!isMapping(object) || !hasSensitive(schema)) return [];
  const members = membersOf(schema);
  const paths: Path[][] = [];
  for (const [name, value] of object.entries) {
    const { attribute, nested } = members.get(name) ?? {};
    if (attribute?.sensitive) paths.push([[...at, attributeStep(name)]]);
    else if (nested && hasSensitive(nested.block))
      paths.push(pathsInMember(nested, value, [...at, attributeStep(name)]));
  }
  return paths.flat();
}

function pathsInMember(nested: Nested, value: Value, at: Path): Path[] {
  if (holdsOne(nested)) return pathsInObject(nested.block, value, at);
  if (value.kind === "set") {
    return value.items.some((object) => pathsInObject(nested.block, object, at).length > 0) ? [at] : [];
  }
  return stepsInto(value).flatMap(([step, object]) => pathsInObject(nested.block, object, [...at, step]));
}
