import { sameEntries, sameItems, sortedMap } from "./entries.ts";
import { getOrAdd } from "./maps.ts";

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
  if (a.kind === "tuple" && b.kind === "tuple") return sameItems(a.elements, b.elements, typesEqual);
  if (a.kind === "object" && b.kind === "object") return sameEntries(a.attributes, b.attributes, typesEqual);
  return a.kind === b.kind && (!isCollection(a) || typesEqual(a.element, (b as CollectionType).element));
}

// Types share their parts, so a walk that remembered nothing could take twice as long for each level.
const dynamicTypes = new WeakMap<TupleType | ObjectType, boolean>();
const plainTypes = new WeakMap<TupleType | ObjectType, Type>();

export function hasDynamic(type: Type): boolean {
  if (type.kind === "tuple") return getOrAdd(dynamicTypes, type, () => type.elements.some(hasDynamic));
  if (type.kind === "object") return getOrAdd(dynamicTypes, type, () => [...type.attributes.values()].some(hasDynamic));
  return isCollection(type) ? hasDynamic(type.element) : type.kind === "dynamic";
}

/** The type that values have once converted to a constraint. */
export function withoutOptional(type: Type): Type {
  if (isCollection(type)) return { kind: type.kind, element: withoutOptional(type.element) };
  if (type.kind === "tuple") return getOrAdd(plainTypes, type, () => tupleOf(type.elements.map(withoutOptional)));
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
