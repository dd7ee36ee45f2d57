import type { Type } from "./type.ts";
import { memberTypes } from "./unify.ts";

/** How many types a type is made of, with a shared one counted each time, and how deep they nest. */
export interface Extent {
  readonly parts: number;
  readonly depth: number;
}

const LEAF: Extent = { parts: 1, depth: 0 };

/** A type with fewer parts is measured again, unless it is an object's, which many values share. */
const WORTH_REMEMBERING = 16;
const extents = new WeakMap<Type, Extent>();

export function extentOf(type: Type): Extent {
  if (type.kind === "string" || type.kind === "number" || type.kind === "bool" || type.kind === "dynamic") return LEAF;
  const known = extents.get(type);
  if (known) return known;
  const extent = { parts: 1, depth: 1 };
  for (const member of memberTypes(type)) {
    const { parts, depth } = extentOf(member);
    extent.parts += parts;
    extent.depth = Math.max(extent.depth, depth + 1);
  }
  if (extent.parts >= WORTH_REMEMBERING || type.kind === "object") extents.set(type, extent);
  return extent;
}
