import { convert } from "../convert.ts";
import { getOrAdd } from "../maps.ts";
import { formatNumber, parseNumber } from "../numbers/number-text.ts";
import { attributeStep, indexStep, keyStep, type PathStep } from "../path.ts";
import { problem, under, type Problem } from "../problem.ts";
import { setValue } from "../set.ts";
import {
  BOOL,
  describeType,
  DYNAMIC,
  isCollection,
  isPrimitive,
  NUMBER,
  objectOf,
  STRING,
  tupleOf,
  typeAt,
} from "../type.ts";
import { typesEqual, type ObjectType, type Type } from "../type.ts";
import { boolValue, listValue, mapValue, NULL, nullValue, numberValue, objectValue, stringValue } from "../value.ts";
import { objectOfType, sortedObjectValue, tupleValue, type Value } from "../value.ts";
import { ExactNumber, isJsonArray, isJsonObject, type Json, type JsonObject } from "./json-text.ts";

/** A state holds the type beside each dynamic value, and the instances of a block mostly share theirs. */
const typesWritten = new WeakMap<Type, Json>();

/** A type as state files and providers write it: `["list","string"]`. */
export function typeToJson(type: Type): Json {
  if (isCollection(type)) return [type.kind, typeToJson(type.element)];
  if (type.kind === "tuple") return ["tuple", type.elements.map(typeToJson)];
  if (type.kind !== "object") return type.kind;
  return getOrAdd(typesWritten, type, () => {
    const attributes = jsonObjectOf(type.attributes, typeToJson);
    return type.optional ? ["object", attributes, [...type.optional]] : ["object", attributes];
  });
}

/** `Object.fromEntries` without its arrays, which took a tenth of a large apply. */
function jsonObjectOf<T>(entries: ReadonlyMap<string, T>, toJson: (item: T, key: string) => Json): JsonObject {
  const json: Record<string, Json> = entries.has("__proto__") ? (Object.create(null) as Record<string, Json>) : {};
  entries.forEach((item, key) => (json[key] = toJson(item, key)));
  return json;
}

const NAMED_TYPES = new Map<unknown, Type>([STRING, NUMBER, BOOL, DYNAMIC].map((type) => [type.kind, type]));

/** The instances of a block mostly store one type. Shared, it is read once and compared by identity. */
const typesRead = new Map<string, Type | undefined>();

export function typeFromJson(json: Json | undefined): Type | undefined {
  if (!isJsonArray(json)) return NAMED_TYPES.get(json);
  return getOrAdd(typesRead, JSON.stringify(json), () => readType(json));
}

function readType(json: Json | undefined): Type | undefined {
  if (!isJsonArray(json)) return NAMED_TYPES.get(json);
  const [kind, inner, optional] = json;
  if (kind === "list" || kind === "set" || kind === "map") {
    const element = readType(inner);
    return element && { kind, element };
  }
  if (kind === "tuple" && isJsonArray(inner)) {
    const elements = inner.map(readType);
    return elements.every((element) => element !== undefined) ? tupleOf(elements) : undefined;
  }
  if (kind !== "object" || !isJsonObject(inner)) return undefined;
  const attributes = Object.entries(inner).map(([name, each]) => [name, readType(each)] as const);
  if (!attributes.every((entry): entry is [string, Type] => entry[1] !== undefined)) return undefined;
  return objectOf(
    attributes,
    new Set(isJsonArray(optional) ? optional.filter((name) => typeof name === "string") : []),
  );
}

/**
 * A value as JSON. Marks are dropped and unknowns become null. Where `type` is dynamic, the value is written
 * beside its own type, as state does; without `type` it is plain JSON.
 */
export function valueToJson(value: Value, type: Type = value.type): Json {
  if (type.kind === "dynamic" && value.type.kind !== "dynamic") {
    return { value: valueToJson(value), type: typeToJson(value.type) };
  }
  switch (value.kind) {
    case "null":
    case "unknown":
      return null;
    case "string":
    case "bool":
      return value.value;
    case "number":
      if (typeof value.value !== "number") return new ExactNumber(formatNumber(value.value));
      return Number.isFinite(value.value) ? value.value : formatNumber(value.value);
    case "list":
    case "set":
    case "tuple":
      return value.items.map((item, at) => valueToJson(item, typeAt(type, at)));
    case "map":
    case "object":
      return jsonObjectOf(value.entries, (item, key) => valueToJson(item, typeAt(type, key)));
  }
}

/** The value that plain JSON implies: arrays are tuples, and objects are objects. */
export function impliedValue(json: Json | undefined): Value {
  if (json === null || json === undefined) return NULL;
  if (typeof json === "string") return stringValue(json.toWellFormed());
  if (typeof json === "boolean") return boolValue(json);
  if (typeof json === "number" && Number.isSafeInteger(json)) return numberValue(json + 0);
  if (typeof json === "number" || json instanceof ExactNumber) {
    const text = typeof json === "number" ? String(json) : json.text;
    return numberValue(parseNumber(text) ?? Number(text) + 0);
  }
  if (isJsonArray(json)) return tupleValue(json.map(impliedValue));
  return objectValue(
    Object.entries(json).map(([key, item]) => [key.toWellFormed().normalize("NFC"), impliedValue(item)]),
  );
}

/** Reads what `valueToJson` wrote for the same type. A missing attribute is null. */
export function valueFromJson(json: Json | undefined, type: Type): Value | Problem {
  if (json === null || json === undefined) return nullValue(type);
  if (typeof json === "string" && type.kind === "string") return stringValue(json.toWellFormed());
  if (isPrimitive(type)) return convert(impliedValue(json), type);
  if (type.kind === "dynamic") {
    const actual = isJsonObject(json) ? typeFromJson(json.type) : undefined;
    return actual ? valueFromJson((json as JsonObject).value, actual) : problem("a value with its type is required");
  }
  if (type.kind === "object" && isJsonObject(json)) return objectFromJson(json, type);
  if (type.kind === "map" && isJsonObject(json)) {
    const keys = Object.keys(json);
    const items = readAll(keys, keyStep, (key) => valueFromJson(json[key], type.element));
    if (!Array.isArray(items)) return items;
    return mapValue(
      items[0]?.type ?? type.element,
      keys.map((key, at) => [key.normalize("NFC"), items[at]!]),
    );
  }
  if (type.kind === "tuple" && isJsonArray(json) && json.length === type.elements.length) {
    const items = readAll([...json.keys()], indexStep, (at) => valueFromJson(json[at], type.elements[at]!));
    return Array.isArray(items) ? tupleValue(items) : items;
  }
  if ((type.kind === "list" || type.kind === "set") && isJsonArray(json)) {
    const items = readAll([...json.keys()], indexStep, (at) => valueFromJson(json[at], type.element));
    if (!Array.isArray(items)) return items;
    return (type.kind === "list" ? listValue : setValue)(items[0]?.type ?? type.element, items);
  }
  return problem(`${describeType(type)} required`);
}

function objectFromJson(json: JsonObject, type: ObjectType): Value | Problem {
  for (const name in json) if (!type.attributes.has(name)) return problem(`unsupported attribute "${name}"`);
  const entries = new Map<string, Value>();
  let exact = !type.optional;
  for (const name of type.attributes.keys()) {
    const declared = type.attributes.get(name)!;
    const item = valueFromJson(Object.hasOwn(json, name) ? json[name] : null, declared);
    if (item.kind === "problem") return under(attributeStep(name), item);
    exact &&= typesEqual(item.type, declared);
    entries.set(name, item);
  }
  return exact ? objectOfType(type, entries) : sortedObjectValue(entries);
}

function readAll<Key>(
  keys: readonly Key[],
  step: (key: Key) => PathStep,
  read: (key: Key) => Value | Problem,
): Value[] | Problem {
  const items: Value[] = [];
  for (const key of keys) {
    const item = read(key);
    if (item.kind === "problem") return under(step(key), item);
    items.push(item);
  }
  return items;
}
