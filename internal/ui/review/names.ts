// How a row, or a mention of one, names its entries and counts them.
import { formatKey, formatModule, formatResourceName, within, type ObjectAddress } from "../../addresses/resource.ts";
import { oneLine } from "../../render/prose.ts";
import { getOrAdd } from "../../values/maps.ts";
import { formatCount, span, type Line } from "../line.ts";
import { isChange, KINDS, TONES, type Entry, type Kind } from "./entries.ts";
import type { Some } from "./tree.ts";

/** Instances of one block, with `[*]` for each key in which they differ. */
export function patternOf(addresses: Some<ObjectAddress>): string {
  const [first] = addresses;
  const key = (keyOf: (address: ObjectAddress) => ObjectAddress["key"]): string =>
    addresses.every((address) => keyOf(address) === keyOf(first)) ? formatKey(keyOf(first)) : "[*]";
  const calls = first.module.map(({ name }, at) => ({
    name: name + key(({ module }) => module[at]?.key),
    key: undefined,
  }));
  return oneLine(within(formatModule(calls), formatResourceName(first)) + key((address) => address.key));
}

const names = new WeakMap<readonly Entry[], string>();

/** Of one entry, or of the instances of a block. */
export function nameOf(entries: Some<Entry>): string {
  const [first, second] = entries;
  if (!second || !isChange(first)) return first.address;
  const others = (): ObjectAddress[] => entries.filter(isChange).map(({ change }) => change.address);
  return getOrAdd(names, entries, () => patternOf([first.change.address, ...others()]));
}

export const times = (count: number): string => (count > 1 ? ` ×${formatCount(count)}` : "");

export type Counts = Readonly<Record<Kind | "left out", number>>;

/** As in `2 delete  81 replace  3 left out`. */
export function countsLine(counts: Counts): Line {
  return [...KINDS, "left out" as const]
    .filter((kind) => counts[kind] > 0)
    .flatMap((kind, at) => [
      ...(at > 0 ? [span("  ")] : []),
      span(`${formatCount(counts[kind])} ${kind}`, kind === "left out" ? "info" : TONES[kind]),
    ]);
}
