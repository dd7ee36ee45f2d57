import { formatModulePath, formatResourceName, within } from "../addresses/resource.ts";
import type { BlockAddress, ModulePath, ResourceName } from "../addresses/resource.ts";
import { getOrAdd, groupBy } from "../values/maps.ts";
import type { Config, Removed } from "./module.ts";

/** A module and all below it, parents first. */
export function configsOf(root: Config): Config[] {
  const all = [root];
  for (const config of all) for (const child of config.children.values()) all.push(child);
  return all;
}

export function rootOf(config: Config): Config {
  return config.parent ? rootOf(config.parent.config) : config;
}

export function configAt(root: Config, path: ModulePath): Config | undefined {
  return path.reduce<Config | undefined>((config, name) => config?.children.get(name), root);
}

/** Whether some call on the way to the module has `count`, `for_each` or `enabled`. */
export function isRepeated({ parent }: Config): boolean {
  return parent !== undefined && (parent.call.repetition !== undefined || isRepeated(parent.config));
}

type Removal = Removed & { readonly config: Config };

const indexes = new WeakMap<readonly Removed[], ReadonlyMap<string, readonly Removed[]>>();

function nameOf(module: ModulePath, resource: ResourceName | undefined): string {
  return resource ? within(formatModulePath(module), formatResourceName(resource)) : formatModulePath(module);
}

function byAddress(blocks: readonly Removed[]): ReadonlyMap<string, readonly Removed[]> {
  return groupBy(blocks, ({ from: { module, resource } }) => {
    const path = module.map(({ name }) => name);
    return nameOf(path, resource);
  });
}

/** The `removed` block that names a resource or a module around it, with the module that it is in. The narrowest wins. */
export function removalOf(root: Config, block: BlockAddress): Removal | undefined {
  let found = removalNaming(root, block.module, block);
  for (let depth = block.module.length; !found && depth > 0; depth--) {
    found = removalNaming(root, block.module.slice(0, depth), undefined);
  }
  return found;
}

/** Any module on the way may hold the block. The outermost wins. */
function removalNaming(root: Config, module: ModulePath, resource: ResourceName | undefined): Removal | undefined {
  for (let depth = 0; depth <= module.length; depth++) {
    const config = configAt(root, module.slice(0, depth));
    if (!config) break;
    if (config.module.removed.length === 0) continue;
    const removed = getOrAdd(indexes, config.module.removed, byAddress).get(nameOf(module.slice(depth), resource))?.[0];
    if (removed) return { ...removed, config };
  }
  return undefined;
}

export const LOCAL_PATH = /^\.\.?[/\\]/;

/** Whether relative paths lead to it all the way from the root. */
export function isLocal({ source, parent }: Config): boolean {
  return !parent || (LOCAL_PATH.test(source?.address ?? "") && isLocal(parent.config));
}
