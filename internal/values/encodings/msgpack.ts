// Values as providers exchange them. A type from the schema says how to read the bytes.
import { Decoder, Encoder, ExtData } from "@msgpack/msgpack";
import { causeOf } from "../../diagnostics/diagnostic.ts";
import { formatNumber, parseNumber } from "../numbers/number-text.ts";
import { compareNumbers, fromBigInt, fromDouble, isWhole, toDouble, truncate, type Num } from "../numbers/number.ts";
import { attributeStep, indexStep, keyStep } from "../path.ts";
import { problem, under, type Problem } from "../problem.ts";
import { refinedValue, safePrefix } from "../refinements.ts";
import { setValue } from "../set.ts";
import { describeType, isCollection, typeAt, typesEqual, type ObjectType, type Type } from "../type.ts";
import {
  boolValue,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectOfType,
  objectValue,
  stringValue,
} from "../value.ts";
import { tupleValue, unknownValue, type Bound, type Refinements, type Value } from "../value.ts";
import type { Json } from "./json-text.ts";
import { typeFromJson, typeToJson } from "./json.ts";

const PLAIN_UNKNOWN = new ExtData(0, Uint8Array.of(0));
const REFINED_UNKNOWN = 12;
const REFINEMENT_KEYS = { isNull: 1, prefix: 2, lower: 3, upper: 4, minLength: 5, maxLength: 6 } as const;

/** Providers refuse more than this, and a refinement may always be left out. */
const MOST_REFINEMENT_BYTES = 1024;
const MOST_PREFIX_CHARACTERS = 200;

/** The library refuses the key `__proto__`. A lone surrogate, which no UTF-8 decodes to, stands in for it. */
const PROTO_KEY = "\ud800";

const encoder = new Encoder({ useBigInt64: true, maxDepth: Infinity });

// Strings stay bytes, because the library would drop a byte order mark from the start of a long one.
const decoder = new Decoder({
  useBigInt64: true,
  rawStrings: true,
  keyDecoder: {
    canBeCached: () => true,
    decode(bytes, start, length) {
      const key = (bytes as Buffer).toString("utf8", start, start + length);
      return key === "__proto__" ? PROTO_KEY : key;
    },
  },
});

/** Marks are dropped. Where `type` is dynamic, the value travels beside its own type. */
export function valueToMsgpack(value: Value, type: Type): Uint8Array {
  return encoder.encode(toTree(value, type));
}

export function valueFromMsgpack(bytes: Uint8Array, type: Type): Value | Problem {
  try {
    return fromTree(parse(bytes), type);
  } catch (error) {
    return problem(`the encoding is damaged (${causeOf(error)})`);
  }
}

const parse = (bytes: Uint8Array): unknown => decoder.decode(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));

function toTree(value: Value, type: Type): unknown {
  if (type.kind === "dynamic" && value.type.kind !== "dynamic") {
    return [Buffer.from(JSON.stringify(typeToJson(value.type))), toTree(value, value.type)];
  }
  switch (value.kind) {
    case "null":
      return null;
    case "unknown":
      return value.refinements ? refinementsToTree(value.refinements) : PLAIN_UNKNOWN;
    case "string":
    case "bool":
      return value.value;
    case "number":
      return numberToTree(value.value);
    case "list":
    case "set":
    case "tuple":
      return value.items.map((item, at) => toTree(item, typeAt(type, at) ?? item.type));
    case "map":
    case "object": {
      const tree = Object.create(null) as Record<string, unknown>;
      value.entries.forEach((item, key) => (tree[key] = toTree(item, typeAt(type, key) ?? item.type)));
      return tree;
    }
  }
}

/** An integer or a double where that is exact, and otherwise decimal text. */
function numberToTree(value: Num): number | bigint | string {
  if (typeof value === "number") return (value | 0) === value || !Number.isFinite(value) ? value : BigInt(value);
  if (isWhole(value)) {
    const whole = truncate(value);
    return BigInt.asIntN(64, whole) === whole ? whole : formatNumber(value);
  }
  const double = toDouble(value);
  return compareNumbers(fromDouble(double), value) === 0 ? double : formatNumber(value);
}

function refinementsToTree({ notNull, prefix, lower, upper, minLength, maxLength }: Refinements): ExtData {
  const bound = (given: Bound | undefined): unknown => given && [numberToTree(given.value), given.inclusive];
  const tooLong = prefix !== undefined && prefix.length > MOST_PREFIX_CHARACTERS;
  const entries = [
    [REFINEMENT_KEYS.isNull, notNull ? false : undefined],
    [REFINEMENT_KEYS.prefix, (tooLong ? safePrefix(prefix.slice(0, MOST_PREFIX_CHARACTERS)) : prefix) || undefined],
    [REFINEMENT_KEYS.lower, bound(lower)],
    [REFINEMENT_KEYS.upper, bound(upper)],
    [REFINEMENT_KEYS.minLength, minLength ? numberToTree(minLength) : undefined],
    [REFINEMENT_KEYS.maxLength, maxLength === undefined ? undefined : numberToTree(maxLength)],
  ].filter(([, content]) => content !== undefined);
  // The library writes only string keys. A short map differs from an array of its keys and values in its first byte.
  const payload = encoder.encode(entries.flat());
  payload[0] = 0x80 | entries.length;
  const fits = entries.length > 0 && payload.length <= MOST_REFINEMENT_BYTES;
  return fits ? new ExtData(REFINED_UNKNOWN, payload) : PLAIN_UNKNOWN;
}

type MapTree = Readonly<Record<string, unknown>>;

function isMapTree(tree: unknown): tree is MapTree {
  return typeof tree === "object" && tree !== null && Object.getPrototypeOf(tree) === Object.prototype;
}

function fromTree(tree: unknown, type: Type): Value | Problem {
  if (tree === null) return nullValue(type);
  if (tree instanceof ExtData) {
    return tree.type === REFINED_UNKNOWN ? refinedFromTree(parse(tree.data as Uint8Array), type) : unknownValue(type);
  }
  return knownFromTree(tree, type) ?? problem(`${describeType(type)} required`);
}

function knownFromTree(tree: unknown, type: Type): Value | Problem | undefined {
  switch (type.kind) {
    case "string":
      return Buffer.isBuffer(tree) ? stringValue(tree.toString()) : undefined;
    case "bool":
      return typeof tree === "boolean" ? boolValue(tree) : undefined;
    case "number": {
      const value = numberFromTree(tree);
      return value === undefined ? undefined : numberValue(value);
    }
    case "dynamic": {
      const paired = Array.isArray(tree) && tree.length === 2 && Buffer.isBuffer(tree[0]);
      const actual = paired ? typeFromJson(JSON.parse(String(tree[0])) as Json) : undefined;
      return paired && actual ? fromTree(tree[1], actual) : problem("a value with its type is required");
    }
    case "list":
    case "set":
    case "tuple":
      return Array.isArray(tree) ? sequenceFromTree(tree, type) : undefined;
    case "map":
      return isMapTree(tree) ? mapFromTree(tree, type.element) : undefined;
    case "object":
      return isMapTree(tree) ? objectFromTree(tree, type) : undefined;
  }
}

function numberFromTree(tree: unknown): Num | undefined {
  if (typeof tree === "number") return Number.isNaN(tree) ? undefined : fromDouble(tree);
  if (typeof tree === "bigint") return fromBigInt(tree);
  return Buffer.isBuffer(tree) ? parseNumber(tree.toString()) : undefined;
}

function sequenceFromTree(tree: readonly unknown[], type: Type): Value | Problem {
  if (type.kind === "tuple" && tree.length !== type.elements.length) {
    return problem(`a tuple of ${type.elements.length} elements is required`);
  }
  const items: Value[] = [];
  for (let at = 0; at < tree.length; at++) {
    const item = fromTree(tree[at], typeAt(type, at)!);
    if (item.kind === "problem") return under(indexStep(at), item);
    items.push(item);
  }
  if (!isCollection(type)) return tupleValue(items);
  const element = sharedType(items, type.element);
  return element.kind === "problem" ? element : (type.kind === "list" ? listValue : setValue)(element, items);
}

function mapFromTree(tree: MapTree, declared: Type): Value | Problem {
  const entries = new Map<string, Value>();
  for (const [stored, inner] of Object.entries(tree)) {
    const key = stored === PROTO_KEY ? "__proto__" : stored.normalize("NFC");
    const item = fromTree(inner, declared);
    if (item.kind === "problem") return under(keyStep(key), item);
    entries.set(key, item);
  }
  const element = sharedType([...entries.values()], declared);
  return element.kind === "problem" ? element : mapValue(element, entries);
}

/** Where the declared type is dynamic in part, the elements tell the real one. */
function sharedType(items: readonly Value[], declared: Type): Type | Problem {
  const type = items.find((item) => item.type.kind !== "dynamic")?.type ?? declared;
  const agree = items.every((item) => item.type.kind === "dynamic" || typesEqual(item.type, type));
  return agree ? type : problem("all elements must have the same type");
}

function objectFromTree(tree: MapTree, type: ObjectType): Value | Problem {
  const entries = new Map<string, Value>();
  let exact = !type.optional;
  for (const [name, declared] of type.attributes) {
    const key = name === "__proto__" ? PROTO_KEY : name;
    if (!Object.hasOwn(tree, key)) return problem(`the attribute "${name}" is missing`);
    const item = fromTree(tree[key], declared);
    if (item.kind === "problem") return under(attributeStep(name), item);
    exact &&= typesEqual(item.type, declared);
    entries.set(name, item);
  }
  const keys = Object.keys(tree);
  if (keys.length > entries.size) return problem(`unsupported attribute "${keys.find((key) => !entries.has(key))}"`);
  return exact ? objectOfType(type, entries) : objectValue(entries);
}

/** A refinement that is unheard of, or that does not suit the type, is ignored. */
function refinedFromTree(tree: unknown, type: Type): Value {
  if (!isMapTree(tree) || type.kind === "dynamic") return unknownValue(type);
  if (tree[REFINEMENT_KEYS.isNull] === true) return nullValue(type);
  const found: { -readonly [Name in keyof Refinements]: Refinements[Name] } = {};
  if (tree[REFINEMENT_KEYS.isNull] === false) found.notNull = true;
  const prefix = tree[REFINEMENT_KEYS.prefix];
  if (type.kind === "string" && Buffer.isBuffer(prefix)) found.prefix = prefix.toString();
  for (const name of type.kind === "number" ? (["lower", "upper"] as const) : []) {
    const pair = tree[REFINEMENT_KEYS[name]];
    const value = Array.isArray(pair) ? numberFromTree(pair[0]) : undefined;
    if (value !== undefined) found[name] = { value, inclusive: (pair as unknown[])[1] === true };
  }
  for (const name of isCollection(type) ? (["minLength", "maxLength"] as const) : []) {
    const length = numberFromTree(tree[REFINEMENT_KEYS[name]]);
    if (typeof length === "number" && length >= 0) found[name] = length;
  }
  return refinedValue(type, found);
}
