import { sortedMap } from "./entries.ts";
import type { Num } from "./numbers/number.ts";
import { BOOL, DYNAMIC, isCollection, listOf, mapOf, NUMBER, STRING, tupleOf, typesEqual } from "./type.ts";
import type { CollectionType, ObjectType, TupleType, Type } from "./type.ts";

/** A set of bits. A mark on a collection covers everything in it. */
export type Marks = number;
export const NO_MARKS: Marks = 0;
export const SENSITIVE: Marks = 1;
export const EPHEMERAL: Marks = 2;

export interface Bound {
  readonly value: Num;
  readonly inclusive: boolean;
}

/** What is already certain about an unknown value. */
export interface Refinements {
  readonly notNull?: boolean;
  readonly prefix?: string;
  readonly lower?: Bound;
  readonly upper?: Bound;
  readonly minLength?: number;
  readonly maxLength?: number;
}

interface Base<Kind extends string, T extends Type = Type> {
  readonly kind: Kind;
  readonly type: T;
  readonly marks: Marks;
}

/** Never copy one with other children: `inside` would be out of date. Use `withItems` or `withEntries`. */
type Collection<Kind extends string, T extends Type> = Base<Kind, T> & { readonly inside: Summary };

export type NullValue = Base<"null">;
export type UnknownValue = Base<"unknown"> & { readonly refinements?: Refinements };
export type StringValue = Base<"string"> & { readonly value: string };
export type NumberValue = Base<"number"> & { readonly value: Num };
export type BoolValue = Base<"bool"> & { readonly value: boolean };
export type ListValue = Collection<"list", CollectionType> & { readonly items: readonly Value[] };
/** Its items are distinct and in a fixed order, and their marks sit on the set. Build one with `setValue`. */
export type SetValue = Collection<"set", CollectionType> & { readonly items: readonly Value[] };
export type TupleValue = Collection<"tuple", TupleType> & { readonly items: readonly Value[] };
/** Entries are in byte order of their keys. */
export type MapValue = Collection<"map", CollectionType> & { readonly entries: ReadonlyMap<string, Value> };
export type ObjectValue = Collection<"object", ObjectType> & { readonly entries: ReadonlyMap<string, Value> };

export type Sequence = ListValue | SetValue | TupleValue;
export type Mapping = MapValue | ObjectValue;

/** Values never change. A known collection may hold unknown values. */
export type Value = NullValue | UnknownValue | StringValue | NumberValue | BoolValue | Sequence | Mapping;

export const nullValue = (type: Type): NullValue => ({ kind: "null", type, marks: NO_MARKS });

export function unknownValue(type: Type, refinements?: Refinements): UnknownValue {
  return { kind: "unknown", type, marks: NO_MARKS, refinements: type.kind === "dynamic" ? undefined : refinements };
}

export const NULL: NullValue = nullValue(DYNAMIC);
export const UNKNOWN: UnknownValue = unknownValue(DYNAMIC);
export const TRUE: BoolValue = { kind: "bool", type: BOOL, marks: NO_MARKS, value: true };
export const FALSE: BoolValue = { kind: "bool", type: BOOL, marks: NO_MARKS, value: false };

export const boolValue = (value: boolean): BoolValue => (value ? TRUE : FALSE);

/** A JavaScript number must be a safe integer here; `fromDouble` converts any other. */
export const numberValue = (value: Num): NumberValue => ({ kind: "number", type: NUMBER, marks: NO_MARKS, value });

/** Text without such a character is in NFC already, and looking is quicker than normalizing. */
const MAY_COMBINE = /[\u0300-\uffff]/;

export const mayCombine = (text: string): boolean => MAY_COMBINE.test(text);

export function stringValue(text: string): StringValue {
  const value = mayCombine(text) ? text.normalize("NFC") : text;
  return { kind: "string", type: STRING, marks: NO_MARKS, value };
}

/** The items must already have the element type. */
export function listValue(element: Type, items: readonly Value[]): ListValue {
  return { kind: "list", type: listOf(element), marks: NO_MARKS, items, inside: summarize(items) };
}

export function tupleValue(items: readonly Value[]): TupleValue {
  const type = tupleOf(items.map((item) => item.type));
  return { kind: "tuple", type, marks: NO_MARKS, items, inside: summarize(items) };
}

/** The values must already have the element type, and the keys be in NFC. */
export function mapValue(element: Type, elements: Iterable<readonly [string, Value]>): MapValue {
  const entries = sortedMap(elements);
  return { kind: "map", type: mapOf(element), marks: NO_MARKS, entries, inside: summarize(entries) };
}

/** When the attributes have exactly the types that `expected` lists, the object shares it instead of a copy. */
export function objectValue(attributes: Iterable<readonly [string, Value]>, expected?: Type): ObjectValue {
  return sortedObjectValue(sortedMap(attributes), expected);
}

/** The same for a map that is in order already, and that the object may keep. */
export function sortedObjectValue(entries: ReadonlyMap<string, Value>, expected?: Type): ObjectValue {
  return objectOfType(objectTypeOf(entries, expected), entries);
}

/** The same when the entries are known to have exactly the types that `type` lists. */
export function objectOfType(type: ObjectType, entries: ReadonlyMap<string, Value>): ObjectValue {
  return { kind: "object", type, marks: NO_MARKS, entries, inside: summarize(entries) };
}

/** The items must have the types of those that they replace. */
export function withItems<T extends Sequence>(value: T, items: readonly Value[]): T {
  return { ...value, items, inside: summarize(items) };
}

/** The entries must be in order, and have the types of those that they replace. */
export function withEntries<T extends Mapping>(value: T, entries: ReadonlyMap<string, Value>): T {
  return { ...value, entries, inside: summarize(entries) };
}

function isTypeOf(type: ObjectType, entries: ReadonlyMap<string, Value>, same: typeof typesEqual): boolean {
  if (type.attributes.size !== entries.size) return false;
  for (const name of entries.keys()) {
    const wanted = type.attributes.get(name);
    if (!wanted || !same(wanted, entries.get(name)!.type)) return false;
  }
  return true;
}

/** Without a walk through objects and tuples. */
function isPlainlySame(a: Type, b: Type): boolean {
  return a === b || (isCollection(a) && a.kind === b.kind && isPlainlySame(a.element, b.element));
}

/** Instances and loops make many objects of a few types. A shared type takes no memory, and is compared at a glance. */
const recentTypes: ObjectType[] = [];
const RECENT_TYPES = 8;
const LARGEST_RECENT_TYPE = 64;

function objectTypeOf(entries: ReadonlyMap<string, Value>, expected: Type | undefined): ObjectType {
  if (expected?.kind === "object" && !expected.optional && isTypeOf(expected, entries, typesEqual)) return expected;
  for (const recent of recentTypes) if (isTypeOf(recent, entries, isPlainlySame)) return recent;
  const attributes = new Map<string, Type>();
  entries.forEach(({ type }, name) => attributes.set(name, type));
  const type: ObjectType = { kind: "object", attributes };
  if (attributes.size <= LARGEST_RECENT_TYPE && recentTypes.unshift(type) > RECENT_TYPES) recentTypes.pop();
  return type;
}

export function isSequence(value: Value): value is Sequence {
  return value.kind === "list" || value.kind === "tuple" || value.kind === "set";
}

export function isMapping(value: Value): value is Mapping {
  return value.kind === "object" || value.kind === "map";
}

/** The values directly inside a value. */
export function childrenOf(value: Value): Iterable<Value> {
  return isSequence(value) ? value.items : isMapping(value) ? value.entries.values() : [];
}

/** An attribute or map element; nothing when the value has none of that name, or is null or unknown. */
export function attributeOf(value: Value, name: string): Value | undefined {
  return isMapping(value) ? value.entries.get(name) : undefined;
}

/**
 * What is inside a collection, noted as it is built, since each of a block's instances may ask about one huge
 * collection. It is packed into a whole number. From the lowest bit: the marks, one bit for an unknown, the depth, and
 * the size. The size lies past the 32 bits that bit operators see.
 */
export type Summary = number & { readonly brand: "summary" };

const MARK_BITS = 0xff;
const HOLDS_UNKNOWN = 0x100;
const FLAG_BITS = MARK_BITS | HOLDS_UNKNOWN;
const DEPTH_SHIFT = 9;
const SIZE_UNIT = 2 ** 22;
const BELOW_SIZE = SIZE_UNIT - 1;
const LARGEST_SIZE = 2 ** 30;

/** What a value counts towards a size, beside its text or its elements. These are close to its bytes in memory. */
export const ELEMENT_SIZE = 64;
const COLLECTION_SIZE = 128;
const KEY_SIZE = 64;

/** The flags and the depth of a value and all that is in it. */
function whole(value: Value): number {
  switch (value.kind) {
    case "object":
    case "map":
    case "list":
    case "set":
    case "tuple":
      return value.marks | (value.inside & BELOW_SIZE);
    case "unknown":
      return value.marks | HOLDS_UNKNOWN;
    default:
      return value.marks;
  }
}

export function summarize(children: readonly Value[] | ReadonlyMap<string, Value>): Summary {
  let flags = 0;
  let deepest = 0;
  let size = COLLECTION_SIZE;
  children.forEach((child: Value, key: string | number) => {
    const found = whole(child);
    flags |= found;
    if (found > deepest) deepest = found;
    size += sizeOf(child) + (typeof key === "string" ? KEY_SIZE + key.length : 0);
  });
  const low = (flags & FLAG_BITS) | (((deepest >> DEPTH_SHIFT) + 1) << DEPTH_SHIFT);
  return (Math.min(size, LARGEST_SIZE) * SIZE_UNIT + low) as Summary;
}

/** Every mark on or inside a value. */
export function deepMarks(value: Value): Marks {
  return whole(value) & MARK_BITS;
}

export function isWhollyKnown(value: Value): boolean {
  return (whole(value) & HOLDS_UNKNOWN) === 0;
}

/** How many collections lie inside one another; 0 for anything but a known collection. */
export function depthOf(value: Value): number {
  return whole(value) >> DEPTH_SHIFT;
}

/** About the bytes that a value would take if no part of it were shared, and so what a walk through it costs. */
export function sizeOf(value: Value): number {
  switch (value.kind) {
    case "object":
    case "map":
    case "list":
    case "set":
    case "tuple":
      return Math.floor(value.inside / SIZE_UNIT);
    case "string":
      return ELEMENT_SIZE + value.value.length;
    default:
      return ELEMENT_SIZE;
  }
}
