// What a call counts towards the steps of its expression. The figures follow the time that the functions take.
import { sizeOf, type Value } from "../../values/value.ts";

export const STEPS_PER_CALL = 8;
export const STEPS_PER_PROVIDER_CALL = 300;

/** To put one more key into a map or a set. Hashing and sorting cost more in a large one. */
export const stepsPerKey = (size: number): number => Math.max(16, 4 * (26 - Math.clz32(size)));

/** Copying or searching text. */
export const STEPS_PER_CHARACTER = 1 / 32;

/** They pick from their arguments, and take no longer for large ones. */
const PICKING = new Set([
  "coalesce",
  "coalescelist",
  "contains",
  "element",
  "endswith",
  "index",
  "issensitive",
  "keys",
  "length",
  "lookup",
  "nonsensitive",
  "one",
  "sensitive",
  "slice",
  "startswith",
  "templatefile",
  "templatestring",
]);

/** They go through all that is in their arguments, at so many steps for each byte. */
const STEPS_PER_BYTE = new Map([
  ["base64gzip", 1],
  ["csvdecode", 2],
  ["deepmerge", 1 / 8],
  ["distinct", 1 / 8],
  ["flatten", 1 / 32],
  ["jsondecode", 1 / 2],
  ["jsonencode", 1 / 8],
  ["regex", 1 / 4],
  ["regexall", 1 / 4],
  ["replace", 1 / 4],
  ["setunion", 1],
  ["sort", 1 / 8],
  ["sum", 1 / 8],
  ["title", 1],
  ["urldecode", 1],
  ["urlencode", 1],
  ["yamldecode", 4],
  ["yamlencode", 1],
]);

export function stepsToCopy(value: Value): number {
  switch (value.kind) {
    case "string":
      return value.value.length * STEPS_PER_CHARACTER;
    case "list":
    case "tuple":
      return value.items.length;
    case "set":
      return value.items.length * stepsPerKey(value.items.length);
    case "map":
    case "object":
      return (value.entries.size * stepsPerKey(value.entries.size)) / 2;
    default:
      return 0;
  }
}

/** The arguments that a function goes through. It looks into the others by an index that is built once. */
function walked(name: string, args: readonly Value[]): readonly Value[] {
  switch (name) {
    case "matchkeys":
      return args.slice(2);
    case "setsubtract":
      return args.slice(0, 1);
    case "setintersection":
      return args.toSorted((a, b) => sizeOf(a) - sizeOf(b)).slice(0, 1);
    default:
      return PICKING.has(name) ? [] : args;
  }
}

export function stepsForArguments(name: string, args: readonly Value[]): number {
  const rate = STEPS_PER_BYTE.get(name);
  let steps = STEPS_PER_CALL;
  for (const argument of walked(name, args)) steps += rate ? sizeOf(argument) * rate : stepsToCopy(argument);
  return steps;
}

export function stepsForResult(name: string, result: Value): number {
  return PICKING.has(name) && name !== "slice" ? 0 : stepsToCopy(result);
}
