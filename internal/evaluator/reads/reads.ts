import type { ProviderAddress } from "../../addresses/provider.ts";
import type { InstanceKey } from "../../addresses/resource.ts";
import type { ProviderPool } from "../../providers/pool.ts";
import type { Expression } from "../../syntax/tree.ts";
import { getOrAdd } from "../../values/maps.ts";
import { ONLY, type Each } from "../expansion.ts";
import { hasInstances, nodeNamed } from "../graph/graph.ts";
import type { CallNode, Edge, Graph, Node, ResourceNode } from "../graph/graph.ts";
import { nodeNames } from "../graph/referent.ts";
import type { ModuleScope } from "../module-scope.ts";
import { isDivisible, isKeyed, isRepeatable, KEYS, pathWithin, repetitionOf } from "./divisible.ts";
import { unguardedExpression, type ElementPath } from "./divisible.ts";
import { ExpressionReads, variesByInstance, type Place } from "./expressions.ts";
import { Namespaces, providerBlockOf } from "./namespaces.ts";
import { RelationshipReads } from "./relationships.ts";
import { Sources, type InstancesOf, type Source } from "./source.ts";

/** A block's edges, by whether all its instances read the same through them. */
interface BlockEdges {
  readonly shared: readonly Edge[];
  readonly own: readonly Edge[];
  /** Its `for_each`, where an instance reads only its own element of that. */
  readonly forEach?: Expression;
}

/**
 * What each instance reads: the graph of blocks, with every edge narrowed as far as its keys allow. It is worked out on
 * demand from the values that the modules hold, so all that a source may refer to must have been evaluated.
 */
export class Reads extends Sources {
  readonly namespaces: Namespaces;
  readonly #expressions: ExpressionReads;
  readonly #relationships: RelationshipReads;
  readonly #edges = new Map<Node, BlockEdges>();

  constructor(
    private readonly graph: Graph,
    private readonly root: ModuleScope,
    providers: ProviderPool,
    readonly instancesOf: InstancesOf,
  ) {
    super();
    this.namespaces = new Namespaces(graph, root, providers, instancesOf);
    this.#expressions = new ExpressionReads(graph, this, (node, module, path) => this.#pick(node, module, path));
    this.#relationships = new RelationshipReads(this, this.namespaces, {
      instancesOf,
      keyIn: (node, module, key, from) => this.#keyIn(node, module, key, from),
      namespaceOf: (node, module, each) => this.namespaceOf(node, module, each),
    });
  }

  /** What a source reads, with nothing in between. */
  behind(source: Source): Source[] {
    const { kind, node, module, trace } = source;
    if (trace) return trace();
    if (node.kind === "call" && kind === "instance") return this.#contents(node, source);
    if (!hasInstances(node)) return this.#throughAll(node.edges, node, module, ONLY);
    if (kind === "instance") return [this.expansion(node, module), ...this.ownReads(source)];

    const { shared, own, forEach } = this.#edgesOf(node);
    if (kind === "expansion") {
      const keys = forEach ? this.#expressions.ofElement(forEach, [KEYS], placeOf(node, module, module, ONLY)) : [];
      return [...keys, ...this.#throughAll(shared, node, module, ONLY)];
    }
    const instances = this.instancesOf(node, module);
    if (instances?.size) return Array.from(instances.keys(), (key) => this.instance(node, module, key));
    // A block without instances still passes on all that they would have waited for.
    const rest = instances ? [...own, ...node.edges.filter(({ repeats }) => repeats)] : [];
    return [this.expansion(node, module), ...this.#throughAll(rest, node, module, undefined)];
  }

  /** What an instance reads and its siblings may not. */
  ownReads({ node, module, key }: Source): Source[] {
    const { own, forEach } = this.#edgesOf(node);
    const found = this.#throughAll(own, node, module, this.instancesOf(node, module)?.get(key)?.each);
    if (!forEach) return found;
    return [...this.#expressions.ofElement(forEach, [String(key)], placeOf(node, module, module, ONLY)), ...found];
  }

  /** Whether the `each.value` of one instance may be final while that of another is not. */
  readsElements(node: Node): boolean {
    return this.#edgesOf(node).forEach !== undefined;
  }

  /** Nothing for a provider that has no block. */
  provider(address: ProviderAddress): Source | undefined {
    const found = providerBlockOf(address, this.graph, this.root);
    return found && this.#pick(found.node, found.module, address.key === undefined ? [] : [address.key]);
  }

  /** The namespace of a resource's instance, unless the key of its provider is unknown. */
  namespaceOf(node: Node, module: ModuleScope, each: Each): string | undefined {
    const address = node.kind === "resource" ? this.providerOf(node, module, each) : undefined;
    return address && this.namespaces.of(address);
  }

  #edgesOf(node: Node): BlockEdges {
    return getOrAdd(this.#edges, node, () => {
      const repetition = repetitionOf(node);
      const isDivided =
        repetition?.kind === "for_each" &&
        node.edges.some(({ repeats, to }) => repeats && isDivisible(to, this.graph)) &&
        isRepeatable(repetition.expression, node.config);
      const edges = isDivided ? node.edges.filter(({ repeats }) => !repeats) : node.edges;
      const varies = (edge: Edge): boolean => this.#varies(edge, node);
      return {
        shared: edges.filter((edge) => !varies(edge)),
        own: edges.filter(varies),
        forEach: isDivided ? repetition.expression : undefined,
      };
    });
  }

  #varies({ to, use, relationship, origin }: Edge, node: Node): boolean {
    if (relationship) return this.#relationships.varies(relationship);
    if (origin === "its provider") return node.kind === "resource" && node.provider.key !== undefined;
    return use !== undefined && isDivisible(to, this.graph) && variesByInstance(use, to.config);
  }

  #throughAll(edges: readonly Edge[], node: Node, module: ModuleScope, each: Each | undefined): Source[] {
    const found: Source[] = [];
    for (const edge of edges) for (const source of this.#through(edge, node, module, each)) found.push(source);
    return found;
  }

  /** Without `each`, every key that depends on it is unknown. */
  #through(edge: Edge, node: Node, module: ModuleScope, each: Each | undefined): Source[] {
    const { to, use, relationship, origin } = edge;
    if (use && !isDivisible(to, this.graph)) return [this.whole(to, module.enclosing(to.config))];
    if (use) return this.#expressions.ofUse(use, placeOf(node, module, module.enclosing(to.config), each ?? ONLY));
    if (relationship) return this.#relationships.of(relationship, module, each);
    if (origin === "its module" && module.parent?.config === to.config) {
      return [this.instance(to, module.parent, module.each.key)];
    }
    if (origin === "its provider" && node.kind === "resource" && node.provider.key) {
      const address = each && this.providerOf(node, module, each);
      const provider = address && this.provider(address);
      if (provider) return [provider];
    }
    return Array.from(module.instancesOf(to), (scope) => this.whole(to, scope));
  }

  /** What a call gives of one instance of its module. */
  #contents(node: CallNode, { module, key }: Source): Source[] {
    const child = module.children.get(node.call.name)?.get(key);
    return node.edges.map(({ origin, to }) =>
      origin === "its module" || !child ? this.instance(this.#expansionOf(node), module, key) : this.whole(to, child),
    );
  }

  /** What one element of a node's value rests on. A key that names nothing reads everything. */
  #pick(node: Node, module: ModuleScope, path: ElementPath): Source {
    const [first] = path;
    if (first === undefined) return this.whole(node, module);
    if (node.kind === "call") return this.#pickInCall(node, module, path) ?? this.whole(node, module);
    if (!hasInstances(node)) return this.#pickInNamed(node, module, path) ?? this.whole(node, module);
    if (first === KEYS || !this.instancesOf(node, module)) return this.expansion(node, module);
    const key = this.#existing(node, module, first);
    return key === undefined ? this.whole(node, module) : this.instance(node, module, key);
  }

  #pickInCall(node: CallNode, module: ModuleScope, path: ElementPath): Source | undefined {
    const { call, output } = node;
    const keyed = isKeyed(node);
    const [first] = path;
    if (keyed && first === KEYS) return this.expansion(this.#expansionOf(node), module);
    const key = keyed && typeof first === "string" ? this.#existing(node, module, first) : undefined;
    const child = module.children.get(call.name)?.get(key);
    if (!child) return undefined;
    if (output === undefined) return this.instance(node, module, key);
    return this.#pick(nodeNamed(this.graph, child.config, nodeNames.output(output)), child, path.slice(keyed ? 2 : 1));
  }

  #expansionOf({ config, call }: CallNode): Node {
    return nodeNamed(this.graph, config, nodeNames.expansion(call.name));
  }

  #pickInNamed(node: Node, module: ModuleScope, asked: ElementPath): Source | undefined {
    const expression = isDivisible(node, this.graph) ? unguardedExpression(node) : undefined;
    const path = pathWithin(node, asked);
    const names = node.kind === "variable" ? module.parent : module;
    if (!expression || !names || path.length === 0) return undefined;
    return this.part(node, module, JSON.stringify(path), () => {
      const others = node.edges.filter(({ use }) => !use);
      return [
        ...this.#throughAll(others, node, module, ONLY),
        ...this.#expressions.ofElement(expression, path, placeOf(node, module, names, ONLY)),
      ];
    });
  }

  #keyIn(node: Node, module: ModuleScope, key: Expression, from: Each): InstanceKey {
    const text = isKeyed(node) ? this.#expressions.keyOf(key, module.scope(from), module.config) : undefined;
    return text === undefined ? undefined : this.#existing(node, module, text);
  }

  #existing(node: Node, module: ModuleScope, text: string): InstanceKey {
    const key = repetitionOf(node)?.kind === "count" ? Number(text) : text;
    return this.instancesOf(node, module)?.has(key) ? key : undefined;
  }

  /** Nothing while its key is unknown. */
  providerOf(node: ResourceNode, module: ModuleScope, each: Each): ProviderAddress | undefined {
    if (!node.provider.key) return node.providerAddress;
    const { call, expression } = node.provider.key;
    const scope = call ? module.enclosing(call).callerScope() : module.scope(each);
    const key = this.#expressions.keyOf(expression, scope, call?.parent?.config ?? module.config);
    return key === undefined ? undefined : { ...node.providerAddress, key };
  }
}

/** In an ancestor, `each` and `count` are those of the call that leads down to `module`. */
function placeOf(node: Node, module: ModuleScope, names: ModuleScope, each: Each): Place {
  let called = module;
  while (called !== names && called.parent && called.parent !== names) called = called.parent;
  return { node, module, names, scope: names.scope(names === module ? each : called.each) };
}
