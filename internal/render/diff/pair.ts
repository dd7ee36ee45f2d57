// What is at one path before and after a change, and which elements of the two sides go together.
import { compareStrings } from "../../addresses/order.ts";
import { sameContent } from "../../values/equality.ts";
import { hasSensitive } from "../../values/marks.ts";
import { selector, type Path } from "../../values/path.ts";
import { fingerprint } from "../../values/set.ts";
import { childrenOf, isMapping, isSequence, isWhollyKnown, SENSITIVE } from "../../values/value.ts";
import type { Value } from "../../values/value.ts";
import { align } from "./align.ts";
import type { LineSymbol } from "./writer.ts";

/** What is at one path before and after a change. At least one side is there. */
export interface Pair {
  readonly before: Value | undefined;
  readonly after: Value | undefined;
  readonly symbol: LineSymbol;
  /** What is left of the paths that force a replacement and lead through here. */
  readonly replacePaths: readonly Path[];
}

const NO_PATHS: readonly Path[] = [];

export function pairOf(before: Value | undefined, after: Value | undefined, replacePaths = NO_PATHS): Pair {
  const symbol = !before ? "+" : !after ? "-" : unchanged(before, after) ? " " : "~";
  return { before, after, symbol, replacePaths };
}

function unchanged(before: Value, after: Value): boolean {
  return isWhollyKnown(after) && sameContent(before, after) && sameSensitivity(before, after);
}

/** Of two values with the same content. */
function sameSensitivity(a: Value, b: Value): boolean {
  if (a === b || (!hasSensitive(a) && !hasSensitive(b))) return true;
  if (isSecret(a) || isSecret(b)) return isSecret(a) === isSecret(b);
  const others = [...childrenOf(b)];
  return [...childrenOf(a)].every((child, at) => sameSensitivity(child, others[at]!));
}

export function isSecret(value: Value | undefined): boolean {
  return value !== undefined && (value.marks & SENSITIVE) !== 0;
}

/** What is left of the paths that go through a child. */
export function pathsBelow(paths: readonly Path[], child: string | number): readonly Path[] {
  if (paths.length === 0) return paths;
  return paths.filter(([first]) => first && selector(first) === child).map((path) => path.slice(1));
}

export function forcesReplacement({ replacePaths }: Pair): boolean {
  return replacePaths.some((path) => path.length === 0);
}

/** Null stands for an attribute that is not set. */
export function unlessNull(value: Value | undefined): Value | undefined {
  return value?.kind === "null" ? undefined : value;
}

/** A side that is absent, null or unknown has no elements. */
const itemsOf = (value: Value | undefined): readonly Value[] => (value && isSequence(value) ? value.items : []);

const NO_ENTRIES: ReadonlyMap<string, Value> = new Map();
const entriesOf = (value: Value | undefined): typeof NO_ENTRIES =>
  value && isMapping(value) ? value.entries : NO_ENTRIES;

/** Equal elements are matched. An object that takes the place of another is a change to it. */
export function listPairs({ before, after, replacePaths }: Pair): Pair[] {
  const [old, next] = [itemsOf(before), itemsOf(after)];
  if (old.length === 0 || next.length === 0) return positionPairs({ before, after, replacePaths });
  const pairs: Pair[] = [];
  let removed: number[] = [];
  let taken = 0;
  const push = (from: number | undefined, to: number | undefined): void => {
    pairs.push(pairOf(old[from ?? -1], next[to ?? -1], pathsBelow(replacePaths, (to ?? from)!)));
  };
  const pushRemoved = (): void => {
    for (const from of removed.slice(taken)) push(from, undefined);
    [removed, taken] = [[], 0];
  };
  for (const [from, to] of align(old.map(fingerprint), next.map(fingerprint))) {
    const replaced = from === undefined ? old[removed[taken] ?? -1] : undefined;
    if (to === undefined) removed.push(from!);
    else if (replaced && isMapping(replaced) && isMapping(next[to]!)) push(removed[taken++], to);
    else {
      pushRemoved();
      push(from, to);
    }
  }
  pushRemoved();
  return pairs;
}

export function positionPairs({ before, after, replacePaths }: Omit<Pair, "symbol">): Pair[] {
  const [old, next] = [itemsOf(before), itemsOf(after)];
  const length = Math.max(old.length, next.length);
  return Array.from({ length }, (_, at) => pairOf(old[at], next[at], pathsBelow(replacePaths, at)));
}

/** A member is its whole value, so it stays, goes or comes. */
export function setPairs({ before, after }: Pair): Pair[] {
  const added = new Set(itemsOf(after).keys());
  const positions = new Map(itemsOf(after).map((item, at) => [fingerprint(item), at]));
  const old = itemsOf(before).map((item) => {
    const at = positions.get(fingerprint(item)) ?? -1;
    return pairOf(item, added.delete(at) ? itemsOf(after)[at] : undefined);
  });
  return [...old, ...Array.from(added, (at) => pairOf(undefined, itemsOf(after)[at]))];
}

/** In order of the keys. `present` may say that a value counts as absent. */
export function keyPairs(
  { before, after, replacePaths }: Pair,
  present: (value: Value | undefined) => Value | undefined = (value) => value,
): [string, Pair][] {
  const pairs: [string, Pair][] = [];
  const add = (key: string, old: Value | undefined, next: Value | undefined): void => {
    if (old || next) pairs.push([key, pairOf(old, next, pathsBelow(replacePaths, key))]);
  };
  const [old, next] = [entriesOf(before), entriesOf(after)];
  if (old.size === 0) next.forEach((value, key) => add(key, undefined, present(value)));
  else {
    const keys = [...new Set([...old.keys(), ...next.keys()])].sort(compareStrings);
    for (const key of keys) add(key, present(old.get(key)), present(next.get(key)));
  }
  return pairs;
}
