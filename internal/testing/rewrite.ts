// The changes that a test makes to the configuration that it runs. The loaded one stays as it is, for the next run.
import { formatModulePath } from "../addresses/resource.ts";
import type { Config, Module, ProviderBlock } from "../config/module.ts";
import { attributeOf, NULL, type Value } from "../values/value.ts";

/** The tree with each module changed. A module that is left with no calls loses its children. */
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

/** Empties the modules that `outputs` names by their paths, and has them give those values, and otherwise null. */
export function withModulesOverridden(root: Config, outputs: ReadonlyMap<string, Value>): Config {
  const isOverridden = (path: readonly string[]): boolean =>
    path.some((_, at) => outputs.has(formatModulePath(path.slice(0, at + 1))));
  return mapModules(root, ({ module, path }) => {
    const given = outputs.get(formatModulePath(path));
    const imports = module.imports.filter(({ to }) => !isOverridden(to.module.map(({ name }) => name)));
    return given ? emptied(module, given) : { ...module, imports };
  });
}

function emptied(module: Module, given: Value): Module {
  // Every kind of declaration goes, but for those that the caller deals with.
  const nothing = Object.entries(module).flatMap(([name, declarations]): [string, unknown][] => {
    if (declarations instanceof Map) return [[name, new Map()]];
    return Array.isArray(declarations) ? [[name, []]] : [];
  });
  return {
    ...module,
    ...Object.fromEntries(nothing),
    requiredProviders: module.requiredProviders,
    variables: mapValues(module.variables, (variable) => ({ ...variable, validations: [] })),
    outputs: mapValues(module.outputs, (output) => ({
      ...output,
      expression: { kind: "literal", value: attributeOf(given, output.name) ?? NULL, range: output.range },
      dependsOn: [],
      preconditions: [],
    })),
  };
}

/** `prevent_destroy` guards the objects of a real stack. Those of a test must go. */
export function withoutPreventDestroy(root: Config): Config {
  return mapModules(root, ({ module }) => ({
    ...module,
    resources: mapValues(module.resources, (resource) => ({ ...resource, preventDestroy: false })),
  }));
}
