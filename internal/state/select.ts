// What addresses on the command line select in a state. Results are in address order, deposed objects included.
import { compareAddresses, formatModule, formatPattern, formatResource, instanceId } from "../addresses/resource.ts";
import type { AddressPattern, InstanceAddress } from "../addresses/resource.ts";
import type { State, StateObject } from "./state.ts";

/** Every pattern that selects an instance. Only a pattern's last part stands for all its instances without a key. */
function patternsFor(address: InstanceAddress): Set<string> {
  const modules = address.module.flatMap((call, at) =>
    [call, { ...call, key: undefined }].map((last) => formatModule([...address.module.slice(0, at), last])),
  );
  return new Set([...modules, formatResource(address), instanceId(address)]);
}

export function inAddressOrder(objects: Iterable<StateObject>): StateObject[] {
  return [...objects].sort((a, b) => compareAddresses(a.address, b.address));
}

/** What each pattern selects, in one pass: a script may pass as many patterns as there are objects. */
export function selectedByEach({ objects }: State, patterns: readonly AddressPattern[]): StateObject[][] {
  const texts = patterns.map(formatPattern);
  const found = new Map<string, StateObject[]>(texts.map((text) => [text, []]));
  for (const object of objects.values()) {
    for (const text of patternsFor(object.address)) found.get(text)?.push(object);
  }
  return texts.map((text) => inAddressOrder(found.get(text)!));
}

export function selected(state: State, patterns: readonly AddressPattern[]): StateObject[] {
  return inAddressOrder(new Set(selectedByEach(state, patterns).flat()));
}
