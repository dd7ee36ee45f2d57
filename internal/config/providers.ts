import { impliedProviderSource, type ProviderSource } from "../addresses/provider.ts";
import { formatResourceName } from "../addresses/resource.ts";
import type { Range } from "../diagnostics/source.ts";
import type { Expression } from "../syntax/tree.ts";
import { getOrAdd, groupBy } from "../values/maps.ts";
import { impliedLocalName } from "./blocks/meta-arguments.ts";
import type { Config, Module, ProviderBlock, ProviderReference } from "./module.ts";
import { configsOf, isRepeated } from "./tree.ts";

/** The provider configuration that a reference comes to, through inheritance and `providers` arguments. */
export interface ResolvedProvider {
  /** The module that holds it. */
  readonly config: Config;
  readonly source: ProviderSource;
  readonly alias?: string;
  /** Absent for a default configuration that no block describes, and for an alias that nothing declares. */
  readonly block?: ProviderBlock;
  /** With `call`, it is written in the `providers` argument of the call that leads to that module. */
  readonly key?: { readonly expression: Expression; readonly call?: Config };
}

export function providerSourceOf(module: Module, localName: string): ProviderSource {
  return module.requiredProviders.get(localName)?.source ?? impliedProviderSource(localName);
}

export function isEmptyBlock({ body, forEach }: ProviderBlock): boolean {
  return body.attributes.length === 0 && body.blocks.length === 0 && !forEach;
}

/** A module may have a provider block for each of its many resources. */
const blocksByAlias = new WeakMap<Module["providers"], ReadonlyMap<string | undefined, readonly ProviderBlock[]>>();
const groupByAlias = (blocks: Module["providers"]) => groupBy(blocks.values(), ({ alias }) => alias);

export function resolveProvider(start: Config, reference: Omit<ProviderReference, "range">): ResolvedProvider {
  const source = providerSourceOf(start.module, reference.localName);
  let { alias } = reference;
  let key: ResolvedProvider["key"] = reference.key && { expression: reference.key };
  for (let config = start; ;) {
    const { module, parent } = config;
    const isIt = (localName: string, other?: string): boolean =>
      other === alias && providerSourceOf(module, localName) === source;
    const candidates = getOrAdd(blocksByAlias, module.providers, groupByAlias).get(alias);
    const block = candidates?.find((candidate) => isIt(candidate.name, candidate.alias));
    const passed = parent?.call.providers?.find(({ inChild }) => isIt(inChild.localName, inChild.alias));
    // An empty block is the older way to say that the caller supplies the configuration.
    const standsIn = block && isEmptyBlock(block) && (passed !== undefined || isRepeated(config));
    if (!parent || (block && !standsIn)) return { config, source, alias, block, key };
    if (!passed && alias !== undefined) return { config, source, alias, key };
    alias = passed?.inParent.alias;
    if (passed?.inParent.key) key = { expression: passed.inParent.key, call: config };
    config = parent.config;
  }
}

export interface Requirement {
  readonly constraints: readonly string[];
  /** Where the configuration first asks for it. Absent when only the state does. */
  readonly range?: Range;
}

/** Every provider that the tree declares or uses. */
export function providerRequirements(root: Config): Map<ProviderSource, Requirement> {
  const all = new Map<ProviderSource, { constraints: string[]; range: Range }>();
  for (const module of new Set(configsOf(root).map((config) => config.module))) {
    const need = (localName: string, range: Range, version?: string): void => {
      const source = providerSourceOf(module, localName);
      const { constraints } = getOrAdd(all, source, () => ({ constraints: [], range }));
      if (version && !constraints.includes(version)) constraints.push(version);
    };
    for (const { name, range, version } of module.requiredProviders.values()) need(name, range, version);
    for (const { name, range, version } of module.providers.values()) need(name, range, version);
    for (const { provider } of [...module.resources.values(), ...module.actions.values()])
      need(provider.localName, provider.range);
    // An import block may come before its resource block.
    for (const { to, provider, range } of module.imports) {
      if (to.module.length === 0 && !module.resources.has(formatResourceName(to)))
        need(provider?.localName ?? impliedLocalName(to.type), range);
    }
  }
  return all;
}
