import { formatProvider, type ProviderAddress } from "../../addresses/provider.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { decodeBody } from "../../lang/decode.ts";
import type { ProviderPool } from "../../providers/pool.ts";
import { getOrAdd } from "../../values/maps.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { objectValue, type Value } from "../../values/value.ts";
import type { Graph, ProviderNode, Relationship } from "../graph/graph.ts";
import type { ModuleScope } from "../module-scope.ts";
import type { InstancesOf } from "./source.ts";

/** The block behind a provider's address, and the one instance of the module that it is in. */
export function providerBlockOf(
  address: ProviderAddress,
  graph: Graph,
  root: ModuleScope,
): { node: ProviderNode; module: ModuleScope } | undefined {
  const node = graph.providers.get(formatProvider({ ...address, key: undefined }));
  let module: ModuleScope | undefined = root;
  for (const name of address.module) module = module?.children.get(name)?.get(undefined);
  return node && module && { node, module };
}

/** Which namespace each configuration of a provider manages, for the providers that can tell. */
export class Namespaces {
  readonly #names = new Map<string, string>();

  constructor(
    private readonly graph: Graph,
    private readonly root: ModuleScope,
    private readonly providers: ProviderPool,
    private readonly instancesOf: InstancesOf,
  ) {}

  /** Whether a relationship joins only the instances that share a namespace, where there are any. */
  divide({ refresh, first, later, byMember }: Relationship): boolean {
    const [from, to] = [first.entry, later.entry];
    if (!refresh || byMember || first.key || later.key || from.kind !== "resource" || to.kind !== "resource")
      return false;
    const { source } = from.provider;
    return source === to.provider.source && this.providers.packageOf(source).namespaceOf !== undefined;
  }

  /** A configuration that does not tell its namespace counts as one of its own. */
  of(address: ProviderAddress): string {
    return getOrAdd(this.#names, formatProvider(address), (id) => {
      const config = this.#configOf(address);
      return (config && this.providers.packageOf(address.source).namespaceOf?.(unmarkDeep(config))) ?? id;
    });
  }

  hostOf(address: ProviderAddress): string | undefined {
    const config = this.#configOf(address);
    return config && this.providers.packageOf(address.source).hostOf?.(config);
  }

  #configOf(address: ProviderAddress): Value | undefined {
    const found = providerBlockOf(address, this.graph, this.root);
    if (!found) return objectValue([]);
    const { node, module } = found;
    const each = this.instancesOf(node, module)?.get(address.key)?.each;
    if (!each) return undefined;
    const schema = this.providers.packageOf(address.source).schema.config;
    const options = { allowEphemeral: true };
    return decodeBody(node.block.body, schema, "provider", module.scope(each), new Diagnostics(), options);
  }
}
