import { sameItems } from "./entries.ts";
import { sameContent } from "./equality.ts";
import { rulesOut } from "./refinements.ts";
import { hasDynamic, isCollection, typesEqual, type Type } from "./type.ts";
import { childrenOf, isMapping, isSequence, isWhollyKnown, type UnknownValue, type Value } from "./value.ts";

/** The `==` operator, marks aside. Nothing means that the answer depends on an unknown value. */
export function equals(a: Value, b: Value): boolean | undefined {
  if (a.kind === "unknown") return b.kind === "unknown" || mayBecome(a, b) ? undefined : false;
  if (b.kind === "unknown") return mayBecome(b, a) ? undefined : false;
  if (a.kind === "null" || b.kind === "null") return a.kind === b.kind;
  if (isWhollyKnown(a) && isWhollyKnown(b)) return typesEqual(a.type, b.type) && sameContent(a, b);
  if (hasOpenType(a) || hasOpenType(b)) return fits(a.type, b.type) || fits(b.type, a.type) ? undefined : false;
  return typesEqual(a.type, b.type) && childrenEqual(a, b);
}

function mayBecome(unknown: UnknownValue, known: Value): boolean {
  if (unknown.refinements && rulesOut(unknown.refinements, known)) return false;
  return known.kind === "null" || fits(known.type, unknown.type);
}

/** Whether an unknown part of the value has yet to settle its type. */
function hasOpenType(value: Value): boolean {
  if (value.kind === "unknown") return hasDynamic(value.type);
  for (const child of childrenOf(value)) if (hasOpenType(child)) return true;
  return false;
}

/** Whether `type` is `pattern` with its dynamic parts filled in. */
function fits(type: Type, pattern: Type): boolean {
  if (pattern.kind === "dynamic") return true;
  if (type.kind === "tuple" && pattern.kind === "tuple") {
    const { elements } = pattern;
    return sameItems(type.elements, elements, fits);
  }
  if (type.kind === "object" && pattern.kind === "object") {
    const { attributes } = pattern;
    if (type.attributes.size !== attributes.size) return false;
    return [...type.attributes].every(([name, each]) => attributes.has(name) && fits(each, attributes.get(name)!));
  }
  return (
    type.kind === pattern.kind && (!isCollection(type) || !isCollection(pattern) || fits(type.element, pattern.element))
  );
}

/** The first pair that is not plainly equal decides. */
function childrenEqual(a: Value, b: Value): boolean | undefined {
  if (a.kind === "set") return undefined;
  if (isSequence(a) && isSequence(b)) {
    if (a.items.length !== b.items.length) return false;
    for (const [at, item] of a.items.entries()) {
      const same = equals(item, b.items[at]!);
      if (!same) return same;
    }
  } else if (isMapping(a) && isMapping(b)) {
    if (a.entries.size !== b.entries.size) return false;
    for (const [key, item] of a.entries) {
      const other = b.entries.get(key);
      const same = other !== undefined && equals(item, other);
      if (!same) return same;
    }
  }
  return true;
}
