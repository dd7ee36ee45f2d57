// The entries of a map, an object or a type, which are kept in byte order of their keys.
import { compareStrings, sortedStrings } from "../addresses/order.ts";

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

/** Whether two lists have the same length, and items that `same` accepts. */
export function sameItems<T>(a: readonly T[], b: readonly T[], same: (a: T, b: T) => boolean): boolean {
  return a.length === b.length && a.every((item, at) => same(item, b[at]!));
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
