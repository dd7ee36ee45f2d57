import { formatActionName, type ActionName } from "../../addresses/action.ts";
import type { ProviderAddress } from "../../addresses/provider.ts";
import { blockId, blockOf, formatModulePath, formatResourceName, within } from "../../addresses/resource.ts";
import type { BlockId, InstanceAddress } from "../../addresses/resource.ts";
import type {
  ActionBlock,
  Check,
  Config,
  Import,
  Local,
  ModuleCall,
  Output,
  ProviderBlock,
  Resource,
  Rollout,
  Variable,
} from "../../config/module.ts";
import type { ResolvedProvider } from "../../config/providers.ts";
import type { Range } from "../../diagnostics/source.ts";
import type { Use } from "../../lang/references.ts";
import type { Expression, Reference } from "../../syntax/tree.ts";

export type Origin =
  | "a reference"
  | "depends_on"
  | "before"
  | "notify"
  | "subscribe"
  | "chain"
  | "replace_triggered_by"
  | "action_trigger"
  | "an import block"
  | "its validation"
  | "its provider"
  | "its module"
  | "its contents";

/** The node that holds the edge waits for `to`, which is in the same module, an ancestor or a child. */
export interface Edge {
  readonly to: Node;
  readonly origin: Origin;
  readonly range: Range;
  readonly reference?: Reference;
  /** That reference with the keys that follow it. */
  readonly use?: Use;
  /** The reference is in the block's `count` or `for_each`. */
  readonly repeats?: true;
  /** What the edge was made for, where that may join only some instances. */
  readonly relationship?: Relationship;
  /** The kind of block that gave the resource this relationship, if not its own. */
  readonly from?: "defaults" | "append";
}

interface Base<Kind extends string> {
  readonly kind: Kind;
  /** Unique within its module. */
  readonly name: string;
  readonly config: Config;
  readonly edges: Edge[];
}

export type ResourceNode = Base<"resource"> & {
  readonly resource: Resource;
  readonly id: BlockId;
  readonly provider: ResolvedProvider;
  /** Without the key that each instance may add. */
  readonly providerAddress: ProviderAddress;
};
export type ProviderNode = Base<"provider"> & { readonly block: ProviderBlock; readonly address: ProviderAddress };
/** It has no value: it only waits for what its block refers to. */
export type ActionNode = Base<"action"> & { readonly action: ActionBlock; readonly providerAddress: ProviderAddress };
export type CheckNode = Base<"check"> & { readonly check: Check };
/** All the import blocks of one resource, so that each instance of its module waits for them once. */
export type ImportNode = Base<"import"> & { readonly blocks: readonly [Import, ...Import[]] };
export type OutputNode = Base<"output"> & { readonly output: Output };
export type VariableNode = Base<"variable"> & { readonly variable: Variable };

/** The validations of a variable, where they cannot be judged as soon as it has its value. */
export type ValidationNode = Base<"validation"> & { readonly of: VariableNode };

/** Decides a module's instances. Everything inside the module waits for it. */
export type ExpansionNode = Base<"expansion"> & { readonly call: ModuleCall };

/** A module as its caller sees it: one output of every instance, or all outputs once all its contents are done. */
export type CallNode = Base<"call"> & { readonly call: ModuleCall; readonly output?: string };

export type Node =
  | VariableNode
  | ValidationNode
  | (Base<"local"> & { readonly local: Local })
  | OutputNode
  | CheckNode
  | ImportNode
  | ActionNode
  | ResourceNode
  | ProviderNode
  | ExpansionNode
  | CallNode;

/** The nodes that are expanded into instances. */
export type BlockNode = ResourceNode | ExpansionNode | ProviderNode;

export function hasInstances(node: Node): node is BlockNode {
  return node.kind === "resource" || node.kind === "expansion" || node.kind === "provider";
}

/** A resource or a module at one end of a relationship. */
export interface End {
  /** What must wait when this end comes later, and what is waited for when it comes first. */
  readonly entry: ResourceNode | ExpansionNode;
  readonly exit: ResourceNode | CallNode;
  /** Narrows it to one instance. */
  readonly key?: Expression;
  readonly range: Range;
  readonly from?: Edge["from"];
}

/** `first` comes before `then`. It looks the same from whichever end it was written. */
export interface Relationship {
  readonly first: End;
  readonly later: End;
  readonly refresh: boolean;
  /** The end whose block holds it, and whose `each` and `count` the other end's key may use. */
  readonly writtenAt?: "first" | "later";
  /** Both ends are whole blocks of one rollout, so it joins only the instances that have the same key. */
  readonly byMember?: boolean;
}

export type RolloutEntry = ResourceNode | ExpansionNode;

/** A rollout block with the nodes that it names. */
export interface LinkedRollout {
  readonly block: Rollout;
  readonly config: Config;
  /** What its sizes are made from. */
  readonly inputs: readonly Node[];
}

/** What waits for what, between blocks and whatever their instances. */
export interface Graph {
  readonly root: Config;
  readonly modules: ReadonlyMap<Config, ReadonlyMap<string, Node>>;
  readonly resources: ReadonlyMap<BlockId, ResourceNode>;
  /** By `formatProvider`, without an instance key. */
  readonly providers: ReadonlyMap<string, ProviderNode>;
  /** Every `before`, `notify`, `subscribe` and `chain`, and each `depends_on` with a computed key, by the entry of its later end. */
  readonly relationships: ReadonlyMap<Node, readonly Relationship[]>;
  /** By each resource and module call that is in one. */
  readonly rollouts: ReadonlyMap<Node, LinkedRollout>;
}

/** The block that an instance or object belongs to, if that is still declared. */
export function resourceNodeOf({ resources }: Graph, address: InstanceAddress): ResourceNode | undefined {
  return resources.get(blockId(blockOf(address)));
}

export function actionNodeOf({ modules }: Graph, config: Config, name: ActionName): ActionNode | undefined {
  const node = modules.get(config)?.get(formatActionName(name));
  return node?.kind === "action" ? node : undefined;
}

export function nodesIn({ modules }: Graph, config: Config): Iterable<Node> {
  return modules.get(config)?.values() ?? [];
}

/** For a name that the module is known to declare. */
export function nodeNamed({ modules }: Graph, config: Config, name: string): Node {
  return modules.get(config)!.get(name)!;
}

export function nodesOf(graph: Pick<Graph, "modules">): Node[] {
  return [...graph.modules.values()].flatMap((nodes) => [...nodes.values()]);
}

export function rootOutputs(graph: Graph): OutputNode[] {
  return [...nodesIn(graph, graph.root)].filter((node) => node.kind === "output");
}

/** These are evaluated and validated in every run, whatever its mode and targets. */
export function isRootVariable({ kind, config }: Node): boolean {
  return (kind === "variable" || kind === "validation") && !config.parent;
}

export function awaited(node: Node): Node[] {
  return node.edges.map((edge) => edge.to);
}

/** A node as users write it within its module. */
export function localName(node: Node): string {
  if (node.kind === "resource") return formatResourceName(node.resource);
  return node.kind === "expansion" ? `module.${node.call.name}` : node.name;
}

export function describeNode(node: Node): string {
  return within(formatModulePath(node.config.path), localName(node));
}

/** As in `before, from a defaults block`. */
export function describeOrigin({ origin, from }: Pick<Edge, "origin" | "from">): string {
  return from ? `${origin}, from ${from === "append" ? "an" : "a"} ${from} block` : origin;
}
