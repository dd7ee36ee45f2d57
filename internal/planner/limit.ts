// What `-limit` leaves of a run: the resources on the machines that it names.
import { formatProvider, type ProviderAddress } from "../addresses/provider.ts";
import { formatResource, formatResourceName, within } from "../addresses/resource.ts";
import { matcher } from "../addresses/wildcards.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import type { Evaluator } from "../evaluator/evaluator.ts";
import { resourceNodeOf, type ResourceNode } from "../evaluator/graph/graph.ts";
import type { ModuleScope } from "../evaluator/module-scope.ts";
import { providerBlockOf } from "../evaluator/reads/namespaces.ts";
import type { ResourceInstance } from "../evaluator/resource-instance.ts";
import type { State, StateObject } from "../state/state.ts";
import { getOrAdd, groupBy } from "../values/maps.ts";

interface Pattern {
  readonly text: string;
  readonly matches: (name: string) => boolean;
  /** It starts with `!`, and leaves machines out. */
  readonly isNegated: boolean;
}

function parsePattern(text: string): Pattern {
  const isNegated = text.startsWith("!");
  return { text, isNegated, matches: matcher(isNegated ? text.slice(1) : text) };
}

/** Tells machines apart by their provider's key and their host, without connecting to any. */
export class Limit {
  readonly #patterns: readonly Pattern[];
  /** Those that match the key of some machine. */
  #forKeys?: ReadonlySet<Pattern>;
  /** The key and the host of each provider configuration that was asked about. */
  readonly #names = new Map<string, (string | undefined)[]>();
  /** Data sources on other machines that are needed, and that the state does not have. */
  readonly #unread = new Set<ResourceInstance>();
  #stored?: ReadonlyMap<string, readonly StateObject[]>;

  constructor(
    patterns: readonly string[],
    private readonly evaluator: Evaluator,
    private readonly objects: State["objects"],
  ) {
    this.#patterns = patterns.map(parsePattern);
  }

  /** Nothing while the key of its provider is unknown. */
  hasInstance({ node, module, each }: ResourceInstance): boolean | undefined {
    const provider = this.evaluator.reads.providerOf(node, module, each);
    return provider && this.#includes(provider);
  }

  hasObject({ address, provider }: StateObject): boolean {
    const node = resourceNodeOf(this.evaluator.options.graph, address);
    return this.#includes(node && !node.provider.key ? node.providerAddress : provider);
  }

  /** Whether the instances of a block are needed: to tell which machines they are on, or which objects are left over. */
  needsExpansion(node: ResourceNode, module: ModuleScope): boolean {
    if (!this.evaluator.reads.instancesOf(node, module))
      return node.provider.key !== undefined || this.#includes(node.providerAddress);
    this.#stored ??= groupBy(this.objects.values(), ({ address }) => formatResource(address));
    const stored = this.#stored.get(within(module.id, formatResourceName(node.resource))) ?? [];
    return stored.some((object) => this.hasObject(object));
  }

  /** What is planned reads an instance on another machine, and gets its value from the state. */
  noteRead(instance: ResourceInstance): void {
    if (instance.address.mode === "data" && !this.objects.has(instance.id)) this.#unread.add(instance);
  }

  report(diagnostics: Diagnostics): void {
    const names = [...new Set([...this.#names.values()].flat())].filter((name) => name !== undefined);
    for (const { text: pattern } of this.#patterns.filter(({ matches }) => !names.some(matches))) {
      const detail = `No resource is on a machine with such a provider key or SSH host.${didYouMean(pattern, names)}`;
      diagnostics.error(`Nothing matches -limit=${pattern}`, detail);
    }
    const [first] = this.#unread;
    if (!first) return;
    const others = this.#unread.size > 1 ? ` and ${this.#unread.size - 1} more` : "";
    const detail = `The chosen machines need ${first.id}${others}, which no apply has read yet. Add those machines to -limit, or first run: cairn apply -refresh-only`;
    diagnostics.error("-limit leaves out data that is needed", detail, first.node.resource.range);
  }

  #includes(provider: ProviderAddress): boolean {
    const { reads, provisional, options, root } = this.evaluator;
    const [key, host] = getOrAdd(this.#names, formatProvider(provider), () => {
      const block = providerBlockOf(provider, options.graph, root);
      if (block) provisional.refresh(block.node, block.module);
      return [provider.key, reads.namespaces.hostOf(provider)];
    });
    // Were a pattern tried on both, `*1` would take web2 too, for its address 10.0.0.21.
    const forKeys = (this.#forKeys ??= this.#matchingKeys());
    const applies = (pattern: Pattern): boolean => {
      if (key !== undefined && forKeys.has(pattern)) return pattern.matches(key);
      // A host that is not known yet may turn out to be the one to leave out.
      return host === undefined ? pattern.isNegated && !forKeys.has(pattern) : pattern.matches(host);
    };
    const choosing = this.#patterns.filter(({ isNegated }) => !isNegated);
    const isChosen = choosing.length === 0 || choosing.some(applies);
    return isChosen && !this.#patterns.some((pattern) => pattern.isNegated && applies(pattern));
  }

  #matchingKeys(): Set<Pattern> {
    const { reads, provisional, options, root } = this.evaluator;
    const isMachine = ({ source }: ProviderAddress): boolean =>
      options.providers.packages.get(source)?.hostOf !== undefined;
    const declared = [...options.graph.providers.values()].flatMap(({ address }) => {
      const block = isMachine(address) ? providerBlockOf(address, options.graph, root) : undefined;
      if (block) provisional.refresh(block.node, block.module);
      return [...((block && reads.instancesOf(block.node, block.module)?.keys()) ?? [])];
    });
    const stored = Array.from(this.objects.values(), ({ provider }) =>
      isMachine(provider) ? provider.key : undefined,
    );
    const keys = [...new Set([...declared, ...stored])].filter((key) => typeof key === "string");
    return new Set(this.#patterns.filter(({ matches }) => keys.some(matches)));
  }
}
