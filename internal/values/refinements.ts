import { graphemes } from "./graphemes.ts";
import { compareNumbers } from "./numbers/number.ts";
import { setValue } from "./set.ts";
import { isCollection, type Type } from "./type.ts";
import { childrenOf, isWhollyKnown, listValue, mapValue, numberValue, unknownValue } from "./value.ts";
import type { Bound, Refinements, Value } from "./value.ts";

export const NOT_NULL: Refinements = { notNull: true };

export function isNotNull(value: Value): boolean {
  return value.kind === "unknown" ? value.refinements?.notNull === true : value.kind !== "null";
}

/** An unknown value, or the known one where the refinements leave no choice, as a length of zero does. */
export function refinedValue(type: Type, refinements: Refinements): Value {
  const { notNull, lower, upper, minLength = 0, maxLength } = refinements;
  if (notNull && lower?.inclusive && upper?.inclusive && compareNumbers(lower.value, upper.value) === 0) {
    return numberValue(lower.value);
  }
  if (notNull && isCollection(type) && minLength === maxLength) {
    const items = Array.from({ length: minLength }, () => unknownValue(type.element));
    if (type.kind === "list") return listValue(type.element, items);
    if (type.kind === "set" && minLength <= 1) return setValue(type.element, items);
    if (minLength === 0) return mapValue(type.element, []);
  }
  return unknownValue(type, refinements);
}

/** How many elements a collection, tuple or object may have once it is known. No `maxLength` means no limit. */
export function lengthRange(value: Value): { minLength: number; maxLength?: number } {
  const { type } = value;
  if (type.kind === "tuple") return { minLength: type.elements.length, maxLength: type.elements.length };
  if (type.kind === "object") return { minLength: type.attributes.size, maxLength: type.attributes.size };
  if (value.kind === "unknown") {
    return { minLength: value.refinements?.minLength ?? 0, maxLength: value.refinements?.maxLength };
  }
  const length = value.kind === "list" || value.kind === "set" ? value.items.length : [...childrenOf(value)].length;
  // Unknown members of a set may turn out equal.
  return { minLength: value.kind === "set" && !isWhollyKnown(value) ? 1 : length, maxLength: length };
}

/** The bounds of a number, known or not. An absent bound means no limit. */
export function numberRange(value: Value): { lower?: Bound; upper?: Bound } {
  if (value.kind === "unknown") return value.refinements ?? {};
  if (value.kind !== "number") return {};
  const bound = { value: value.value, inclusive: true };
  return { lower: bound, upper: bound };
}

/** Whether the refinements of an unknown value rule out that it becomes `known`. */
export function rulesOut(refinements: Refinements, known: Value): boolean {
  const { notNull = false, prefix = "", lower, upper, minLength = 0, maxLength = Infinity } = refinements;
  switch (known.kind) {
    case "null":
      return notNull;
    case "string":
      return !known.value.startsWith(prefix);
    case "number": {
      const beyond = (bound: Bound | undefined, side: number): boolean =>
        bound !== undefined && compareNumbers(known.value, bound.value) * side >= (bound.inclusive ? 1 : 0);
      return beyond(lower, -1) || beyond(upper, 1);
    }
    case "list":
    case "set":
    case "map": {
      const length = lengthRange(known);
      return length.minLength > maxLength || length.maxLength! < minLength;
    }
    default:
      return false;
  }
}

/** No text that follows one of these can join with it into another character. */
const ENDS_A_CHARACTER = /[-_:;/\\,.(){}[\]|?!~ \t@#$%^&*+"']$/;

/** What is sure to start a string that begins with `text`: a combining mark may yet change its last character. */
export function safePrefix(text: string): string {
  if (text === "" || ENDS_A_CHARACTER.test(text)) return text;
  return graphemes(text).slice(0, -1).join("");
}
