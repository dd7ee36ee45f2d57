// The `*` in `-target`, `-exclude` and `-replace`. In quotes it is text, since keys such as "*.example.org" exist.
import { parseInstanceAddress, parseSelector } from "./parse.ts";
import { blockOf, covers, formatPattern } from "./resource.ts";
import type { AddressPattern, BlockAddress, InstanceAddress } from "./resource.ts";
import { matcher } from "./wildcards.ts";

export const hasWildcard = ({ module, resource }: AddressPattern): boolean =>
  [...module.map(({ name }) => name), resource?.type, resource?.name].some((name) => name?.includes("*"));

/** The pattern with the block's names in place of its own, if they fit. */
function spelledFor({ module: calls, resource }: AddressPattern, block: BlockAddress): AddressPattern | undefined {
  const module = calls.map(({ key }, at) => ({ name: block.module[at] ?? "", key }));
  if (block.module.length < calls.length || !module.every(({ name }, at) => matcher(calls[at]?.name ?? "")(name)))
    return undefined;
  if (!resource) return { module };
  const { mode, type, name } = block;
  const fits = mode === resource.mode && matcher(resource.type)(type) && matcher(resource.name)(name);
  return fits && block.module.length === calls.length
    ? { module, resource: { mode, type, name, key: resource.key } }
    : undefined;
}

/** One that fits no block stays as it is: it names nothing, where an empty list would name everything. */
export function withoutWildcards(
  patterns: readonly AddressPattern[],
  blocks: readonly BlockAddress[],
): AddressPattern[] {
  return patterns.flatMap((pattern) => {
    const spelled = hasWildcard(pattern) ? blocks.flatMap((block) => spelledFor(pattern, block) ?? []) : [];
    return spelled.length > 0 ? [...new Map(spelled.map((each) => [formatPattern(each), each])).values()] : [pattern];
  });
}

/** What one `-replace` names: an instance, or with `pattern` all that match. */
export interface Replacement extends InstanceAddress {
  /** As it was typed. */
  readonly pattern?: string;
}

export function parseReplacement(text: string): Replacement | undefined {
  const exact = parseInstanceAddress(text);
  const { module = [], resource } = parseSelector(text) ?? {};
  const address = exact ?? (resource && { ...resource, module, pattern: text });
  return address?.mode === "managed" ? address : undefined;
}

export function matchesReplacement(wanted: Replacement, address: InstanceAddress): boolean {
  const spelled = spelledFor({ module: wanted.module, resource: wanted }, blockOf(address));
  return spelled !== undefined && covers(spelled, address);
}
