// Each of a block's instances may ask about one huge collection, so a collection notes what it holds as it is built.
import type { Marks, Value } from "./value.ts";

/** What is inside a collection, packed into an integer: the marks, then one bit for an unknown, then the depth. */
export type Survey = number & { readonly brand: "survey" };

const MARK_BITS = 0xff;
const HOLDS_UNKNOWN = 0x100;
const FLAG_BITS = MARK_BITS | HOLDS_UNKNOWN;
const DEPTH_SHIFT = 9;

/** The same of a value and all that is in it. */
function whole(value: Value): number {
  switch (value.kind) {
    case "object":
    case "map":
    case "list":
    case "set":
    case "tuple":
      return value.marks | value.inside;
    case "unknown":
      return value.marks | HOLDS_UNKNOWN;
    default:
      return value.marks;
  }
}

export function survey(children: readonly Value[] | ReadonlyMap<string, Value>): Survey {
  let flags = 0;
  let deepest = 0;
  children.forEach((child: Value) => {
    const found = whole(child);
    flags |= found;
    if (found > deepest) deepest = found;
  });
  return ((flags & FLAG_BITS) | (((deepest >> DEPTH_SHIFT) + 1) << DEPTH_SHIFT)) as Survey;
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
