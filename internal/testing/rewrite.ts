// The changes that a test makes to the configuration that it runs. The loaded one stays as it is, for the next run.
import type { AddressPattern } from "../addresses/resource.ts";
import type { Config, Import, Module, ProviderBlock } from "../config/module.ts";
import { NULL } from "../values/value.ts";

/** The tree with each module changed. */
function mapModules(config: Config, change: (config: Config) => Module, parent?: Config["parent"]): Config {
  const children = new Map<string, Config>();
  const changed = { ...config, module: change(config), parent, children };
  for (const [name, child] of config.children) {
    const call = changed.module.calls.get(name);
    if (call) children.set(name, mapModules(child, change, { config: changed, call }));
  }
  return changed;
}

function mapValues<T>(map: ReadonlyMap<string, T>, change: (item: T) => T): Map<string, T> {
  return new Map(Array.from(map, ([name, item]) => [name, change(item)]));
}

/** Declares provider configurations that only the test file has, so that resources may name them. */
export function withProviderBlocks(root: Config, blocks: ReadonlyMap<string, ProviderBlock>): Config {
  const declared = mapValues(blocks, ({ name, alias, range, forEach }) => ({
    name,
    alias,
    range,
    // The test evaluates the real block, in its own scope.
    forEach: forEach && ({ kind: "literal", value: NULL, range } as const),
    body: { attributes: [], blocks: [], range },
  }));
  return mapModules(root, ({ module, parent }) =>
    parent ? module : { ...module, providers: new Map([...declared, ...module.providers]) },
  );
}

/** An overridden module has no instances to import into. */
export function withoutImportsInto(root: Config, modules: readonly AddressPattern[]): Config {
  const isInside = ({ to }: Import): boolean =>
    modules.some(({ module }) =>
      module.every(({ name, key }, at) => key === undefined && to.module[at]?.name === name),
    );
  return mapModules(root, ({ module }) => ({ ...module, imports: module.imports.filter((each) => !isInside(each)) }));
}

/** `prevent_destroy` guards the objects of a real stack. Those of a test must go. */
export function withoutPreventDestroy(root: Config): Config {
  return mapModules(root, ({ module }) => ({
    ...module,
    resources: mapValues(module.resources, (resource) => ({ ...resource, preventDestroy: false })),
  }));
}
