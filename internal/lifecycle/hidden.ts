import type { BlockSchema } from "../schema/schema.ts";
import { getOrAdd } from "../values/maps.ts";
import { attributeOf, isMapping, type Value } from "../values/value.ts";

interface Hideable {
  readonly name: string;
  readonly flag: string;
}

const known = new WeakMap<BlockSchema, readonly Hideable[]>();

const hideable = (schema: BlockSchema): readonly Hideable[] => getOrAdd(known, schema, findHideable);

function findHideable({ attributes }: BlockSchema): Hideable[] {
  return [...attributes].flatMap(([name, { hiddenUnless: flag }]) => (flag === undefined ? [] : [{ name, flag }]));
}

export const canHide = (schema: BlockSchema): boolean => hideable(schema).length > 0;

/** The attributes that an object's own flag keeps out of plans. A flag that is not known yet may turn out false. */
export function hiddenNames(schema: BlockSchema, object: Value): string[] {
  if (!isMapping(object)) return [];
  const isOff = (flag: Value | undefined): boolean =>
    flag?.kind === "unknown" || (flag?.kind === "bool" && !flag.value);
  return hideable(schema)
    .filter(({ flag }) => isOff(attributeOf(object, flag)))
    .map(({ name }) => name);
}
