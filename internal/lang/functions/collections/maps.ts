import { convert } from "../../../values/convert.ts";
import { inKeyOrder } from "../../../values/entries.ts";
import { getOrAdd } from "../../../values/maps.ts";
import { deepMarks, withMarks } from "../../../values/marks.ts";
import { indexStep, keyStep } from "../../../values/path.ts";
import type { Problem } from "../../../values/problem.ts";
import { DYNAMIC, listOf, mapOf, objectOf, STRING, tupleOf, typesEqual, type Type } from "../../../values/type.ts";
import {
  isMapping,
  isWhollyKnown,
  listValue,
  mapValue,
  NO_MARKS,
  objectValue,
  sortedObjectValue,
} from "../../../values/value.ts";
import { stringValue, tupleValue, UNKNOWN, unknownValue } from "../../../values/value.ts";
import type { ListValue, Mapping, MapValue, Sequence, StringValue, Value } from "../../../values/value.ts";
import { badArgument, define, value, wrongType, type Family } from "../definition.ts";
import { isMappingType, sequenceOf } from "./shapes.ts";

const A_MAP = "a map or object";
const noSuchKey = (): Problem => badArgument(1, "the map has no such key, and no default is given");

/** A loop often asks for `contains(keys(map), key)`, which is quick only on the same list each time. */
const keyLists = new WeakMap<object, Value>();

function keys(map: Value): Value {
  const names = map.type.kind === "object" ? map.type.attributes : isMapping(map) ? map.entries : undefined;
  if (!names) return unknownValue(listOf(STRING));
  return getOrAdd(keyLists, names, () => {
    const items = Array.from(names.keys(), stringValue);
    return map.kind === "map" ? listValue(STRING, items) : tupleValue(items);
  });
}

function lookupType([map, key, fallback]: readonly Value[]): Type | Problem {
  const { type } = map!;
  if (type.kind === "object") {
    return key!.kind === "string" ? (type.attributes.get(key!.value) ?? fallback?.type ?? noSuchKey()) : DYNAMIC;
  }
  if (type.kind !== "map") return wrongType(0, A_MAP, map!);
  const fits = !fallback || convert(fallback, type.element).kind !== "problem";
  return fits ? type.element : badArgument(2, "the default must have the type of the map's elements");
}

function lookup(map: Mapping, key: StringValue, fallback: Value | undefined, type: Type): Value | Problem {
  const result = map.entries.get(key.value) ?? (fallback ? convert(fallback, type) : noSuchKey());
  return result.kind === "problem" ? result : withMarks(result, map.marks | key.marks);
}

/** Arguments of one type give that type, and any others an object. */
function mergeType(maps: readonly Value[]): Type | Problem {
  for (const [at, map] of maps.entries()) {
    if (map.type.kind === "dynamic") return DYNAMIC;
    if (!isMappingType(map.type)) return wrongType(at, A_MAP, map);
  }
  if (maps.length > 0 && maps.every(({ type }) => typesEqual(type, maps[0]!.type))) return maps[0]!.type;
  // The attributes only matter for an unknown result: a known one has its own.
  if (maps.every(({ kind }) => kind !== "unknown")) return DYNAMIC;
  if (maps.some(({ kind, type }) => kind === "unknown" && type.kind === "map")) return DYNAMIC;
  return objectOf(maps.flatMap(attributeTypes));
}

function attributeTypes(map: Value): [string, Type][] {
  if (map.kind === "map") return Array.from(map.entries, ([key, { type }]) => [key, type]);
  return map.kind !== "null" && map.type.kind === "object" ? [...map.type.attributes] : [];
}

function merge(maps: readonly Value[], type: Type): Value | Problem {
  const merged = new Map<string, Value>();
  let marks = NO_MARKS;
  for (const [at, map] of maps.entries()) {
    if (map.kind === "null") continue;
    if (!isMapping(map)) return wrongType(at, A_MAP, map);
    marks |= map.marks;
    map.entries.forEach((item, key) => merged.set(key, item));
  }
  return withMarks(
    type.kind === "map" ? mapValue(type.element, merged) : sortedObjectValue(inKeyOrder(merged), type),
    marks,
  );
}

const mayBeMapping = ({ kind, type }: Value): boolean =>
  kind !== "null" && (type.kind === "dynamic" || isMappingType(type));

/** Takes what the layers have at one place. Anything but a map hides all that came before it, and so does a null. */
function deepMerge(layers: readonly Value[]): Value {
  const maps = layers.slice(layers.findLastIndex((layer) => !mayBeMapping(layer)) + 1);
  if (maps.length <= 1) return layers.at(-1) ?? objectValue([]);
  // An unknown layer could change any key, and leave any secret of the others in.
  if (!maps.every(isMapping)) return maps.reduce<Value>((all, map) => withMarks(all, deepMarks(map)), UNKNOWN);
  const byKey = new Map<string, Value[]>();
  for (const map of maps) map.entries.forEach((item, key) => getOrAdd(byKey, key, () => []).push(item));
  const merged = objectValue(Array.from(byKey, ([key, items]) => [key, deepMerge(items)]));
  return maps.reduce((all, { marks }) => withMarks(all, marks), merged);
}

function transpose(map: MapValue): Value | Problem {
  if (!isWhollyKnown(map)) return unknownValue(map.type);
  const owners = new Map<string, Value[]>();
  for (const [key, list] of map.entries) {
    if (list.kind !== "list") return badArgument(0, "a list is required, not null", keyStep(key));
    const owner = stringValue(key);
    for (const [at, item] of list.items.entries()) {
      if (item.kind !== "string") return badArgument(0, "null cannot become a key", keyStep(key), indexStep(at));
      getOrAdd(owners, item.value, () => []).push(owner);
    }
  }
  const entries = Array.from(owners, ([key, items]) => [key, listValue(STRING, items)] as const);
  return mapValue(listOf(STRING), entries);
}

/** Pairs each key with what stands at its position. */
function zip<T>(names: ListValue, items: readonly T[]): [string, T][] | Problem {
  if (names.items.length !== items.length) return badArgument(1, "there must be as many values as keys");
  const missing = names.items.findIndex(({ kind }) => kind === "null");
  if (missing >= 0) return badArgument(0, "null cannot become a key", indexStep(missing));
  return items.map((item, at) => [(names.items[at] as StringValue).value, item]);
}

function zipType([names, items]: readonly Value[]): Type | Problem {
  const { type } = items!;
  if (type.kind === "list") return mapOf(type.element);
  if (type.kind !== "tuple") return wrongType(1, "a list or tuple", items!);
  if (names!.kind !== "list" || !isWhollyKnown(names!)) return DYNAMIC;
  const pairs = zip(names!, type.elements);
  return Array.isArray(pairs) ? objectOf(pairs) : pairs;
}

function zipMap(names: ListValue, items: Sequence, type: Type): Value | Problem {
  const marks = names.marks | items.marks;
  if (!isWhollyKnown(names)) return withMarks(unknownValue(type), marks);
  const pairs = zip(names, items.items);
  if (!Array.isArray(pairs)) return pairs;
  const zipped = type.kind === "map" ? mapValue(type.element, pairs) : objectValue(pairs, type);
  const keyMarks = names.items.reduce((all, name) => all | name.marks, NO_MARKS);
  return withMarks(zipped, marks | keyMarks);
}

const MARKED_MAP = value<Mapping>("map", DYNAMIC, { marks: true });

export const MAPS: Family = {
  deepmerge: define({
    params: [],
    rest: value("maps", DYNAMIC, { null: true, unknown: true, untyped: true, marks: true }),
    returns(maps) {
      const at = maps.findIndex((map) => map.kind !== "null" && !mayBeMapping(map));
      return at < 0 ? DYNAMIC : wrongType(at, A_MAP, maps[at]!);
    },
    run: (maps) => deepMerge(maps.filter(({ kind }) => kind !== "null")),
  }),
  keys: define({
    params: [value("map", DYNAMIC, { unknown: true, marks: true })],
    returns: ([map]) => (isMappingType(map!.type) ? keys(map!).type : wrongType(0, A_MAP, map!)),
    run: ([map]) => withMarks(keys(map), map.marks),
  }),
  lookup: define({
    params: [MARKED_MAP, value<StringValue>("key", STRING, { marks: true })],
    rest: { ...value("default", DYNAMIC, { null: true, unknown: true, untyped: true, marks: true }), most: 1 },
    returns: lookupType,
    mayBeNull: true,
    run: ([map, key, fallback], { type }) => lookup(map, key, fallback, type),
  }),
  merge: define({
    params: [],
    rest: value("maps", DYNAMIC, { null: true, untyped: true, marks: true }),
    returns: mergeType,
    run: (maps, { type }) => merge(maps, type),
  }),
  transpose: define({
    params: [value<MapValue>("map", mapOf(listOf(STRING)))],
    returns: mapOf(listOf(STRING)),
    run: ([map]) => transpose(map),
  }),
  values: define({
    params: [MARKED_MAP],
    returns([map]) {
      if (map!.type.kind === "object") return tupleOf([...map!.type.attributes.values()]);
      return map!.type.kind === "map" ? listOf(map!.type.element) : wrongType(0, A_MAP, map!);
    },
    run: ([map], { type }) => withMarks(sequenceOf(type, [...map.entries.values()]), map.marks),
  }),
  zipmap: define({
    params: [
      value<ListValue>("keys", listOf(STRING), { marks: true }),
      value<Sequence>("values", DYNAMIC, { marks: true }),
    ],
    returns: zipType,
    run: ([names, items], { type }) => zipMap(names, items, type),
  }),
};
