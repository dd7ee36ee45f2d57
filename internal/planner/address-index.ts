import {
  formatModule,
  formatResource,
  within,
  type InstanceAddress,
  type ModuleInstance,
} from "../addresses/resource.ts";
import { getOrAdd } from "../values/maps.ts";

const callsAbove = new WeakMap<ModuleInstance, string[]>();

function callsOf(module: ModuleInstance): string[] {
  return module.map(({ name }, depth) => within(formatModule(module.slice(0, depth)), `module.${name}`));
}

/** Items by their resource, as in `module.a[0].aws_vpc.main`, and by each module call above it, as in `module.a`. */
export class AddressIndex<T> {
  readonly #items = new Map<string, T[]>();

  add(address: InstanceAddress, item: T): void {
    const addTo = (holder: string): unknown => getOrAdd(this.#items, holder, () => []).push(item);
    getOrAdd(callsAbove, address.module, callsOf).forEach(addTo);
    addTo(formatResource(address));
  }

  under(holder: string): readonly T[] {
    return this.#items.get(holder) ?? [];
  }
}
