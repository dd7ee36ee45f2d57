import { compareStrings, sortedStrings } from "../addresses/order.ts";
import { getOrAdd } from "./get-or-add.ts";

export interface PrimitiveType {
  readonly kind: "string" | "number" | "bool";
}

/** Stands for any type: `any` in a constraint, and the type of a bare `null`. */
export interface DynamicType {
  readonly kind: "dynamic";
}

export interface CollectionType {
  readonly kind: "list" | "set" | "map";
  readonly element: Type;
}

export interface TupleType {
  readonly kind: "tuple";
  readonly elements: readonly Type[];
}

export interface ObjectType {
  readonly kind: "object";
  /** In byte order of the names. */
  readonly attributes: ReadonlyMap<string, Type>;
  /** Only a constraint has optional attributes; the type of a value never does. */
  readonly optional?: ReadonlySet<string>;
}

export type Type = PrimitiveType | DynamicType | CollectionType | TupleType | ObjectType;

export const STRING: PrimitiveType = { kind: "string" };
export const NUMBER: PrimitiveType = { kind: "number" };
export const BOOL: PrimitiveType = { kind: "bool" };
export const DYNAMIC: DynamicType = { kind: "dynamic" };

export const listOf = (element: Type): CollectionType => ({ kind: "list", element });
export const setOf = (element: Type): CollectionType => ({ kind: "set", element });
export const mapOf = (element: Type): CollectionType => ({ kind: "map", element });
export const tupleOf = (elements: readonly Type[]): TupleType => ({ kind: "tuple", elements });

export function objectOf(attributes: Iterable<readonly [string, Type]>, optional?: ReadonlySet<string>): ObjectType {
  return { kind: "object", attributes: sortedMap(attributes), optional: optional?.size ? optional : undefined };
}

/** A map in byte order of its keys. Of two entries with one key, the later stays. */
export function sortedMap<T>(entries: Iterable<readonly [string, T]>): Map<string, T> {
  return inKeyOrder(new Map(entries));
}

/** The map itself if its keys are in byte order, and otherwise a sorted copy. */
export function inKeyOrder<T>(map: Map<string, T>): Map<string, T> {
  const keys = [...map.keys()];
  if (keys.every((key, at) => at === 0 || compareStrings(keys[at - 1]!, key) < 0)) return map;
  const sorted = new Map<string, T>();
  sortedStrings(keys).forEach((key) => sorted.set(key, map.get(key)!));
  return sorted;
}

/** `new Map(map)` makes an array of every entry, and takes twice as long. */
export function copyOf<T>(map: ReadonlyMap<string, T>): Map<string, T> {
  const copy = new Map<string, T>();
  map.forEach((item, key) => copy.set(key, item));
  return copy;
}

/** Whether two maps have the same keys, and items that `same` accepts. */
export function sameEntries<T>(
  a: ReadonlyMap<string, T>,
  b: ReadonlyMap<string, T>,
  same: (a: T, b: T) => boolean,
): boolean {
  if (a.size !== b.size) return false;
  for (const key of a.keys()) {
    const other = b.get(key);
    if (other === undefined || !same(a.get(key)!, other)) return false;
  }
  return true;
}

export function isPrimitive(type: Type): type is PrimitiveType {
  return type.kind === "string" || type.kind === "number" || type.kind === "bool";
}

export function isCollection(type: Type): type is CollectionType {
  return type.kind === "list" || type.kind === "set" || type.kind === "map";
}

/** The type of one attribute or element. */
export function typeAt(type: Type, at: string | number): Type | undefined {
  if (type.kind === "object") return type.attributes.get(at as string);
  return type.kind === "tuple" ? type.elements[at as number] : isCollection(type) ? type.element : undefined;
}

export function typesEqual(a: Type, b: Type): boolean {
  if (a === b) return true;
  if (a.kind === "tuple" && b.kind === "tuple") {
    return a.elements.length === b.elements.length && a.elements.every((type, at) => typesEqual(type, b.elements[at]!));
  }
  if (a.kind === "object" && b.kind === "object") return sameEntries(a.attributes, b.attributes, typesEqual);
  return a.kind === b.kind && (!isCollection(a) || typesEqual(a.element, (b as CollectionType).element));
}

export function hasDynamic(type: Type): boolean {
  if (type.kind === "tuple") return type.elements.some(hasDynamic);
  if (type.kind === "object") return [...type.attributes.values()].some(hasDynamic);
  return isCollection(type) ? hasDynamic(type.element) : type.kind === "dynamic";
}

const plainTypes = new WeakMap<ObjectType, ObjectType>();

/** The type that values have once converted to a constraint. */
export function withoutOptional(type: Type): Type {
  if (isCollection(type)) return { kind: type.kind, element: withoutOptional(type.element) };
  if (type.kind === "tuple") return tupleOf(type.elements.map(withoutOptional));
  if (type.kind !== "object") return type;
  return getOrAdd(plainTypes, type, () =>
    objectOf(Array.from(type.attributes, ([name, attribute]) => [name, withoutOptional(attribute)])),
  );
}

/** As a type constraint is written: `map(string)`. */
export function formatType(type: Type): string {
  if (isCollection(type)) return `${type.kind}(${formatType(type.element)})`;
  if (type.kind === "tuple") return `tuple([${type.elements.map(formatType).join(", ")}])`;
  if (type.kind !== "object") return type.kind === "dynamic" ? "any" : type.kind;
  const attributes = Array.from(type.attributes, ([name, attribute]) =>
    type.optional?.has(name) ? `${name} = optional(${formatType(attribute)})` : `${name} = ${formatType(attribute)}`,
  );
  return attributes.length === 0 ? "object({})" : `object({ ${attributes.join(", ")} })`;
}

/** As a sentence names it: `list of string`. */
export function describeType(type: Type): string {
  if (!isCollection(type)) return type.kind === "dynamic" ? "any type" : type.kind;
  return `${type.kind} of ${type.element.kind === "dynamic" ? "any single type" : describeType(type.element)}`;
}
