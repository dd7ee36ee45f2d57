import { PatternSet } from "../../addresses/pattern-set.ts";
import {
  blockId,
  blockOf,
  formatModule,
  formatModulePath,
  formatPattern,
  formatResource,
  objectId,
} from "../../addresses/resource.ts";
import type { AddressPattern, BlockAddress, BlockId, InstanceAddress, ObjectId } from "../../addresses/resource.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import type { StateObject } from "../../state/state.ts";
import { getOrAdd, groupBy } from "../../values/maps.ts";
import { dependenciesOf } from "./dependencies.ts";
import { reachable } from "./digraph.ts";
import { awaited, isRootVariable, nodesOf, type Graph, type Node, type ResourceNode } from "./graph.ts";

export interface Selection {
  readonly targets: readonly AddressPattern[];
  readonly excludes: readonly AddressPattern[];
  /** Of the blocks that are taken along, the instances that take part in the run. Without it, blocks go as a whole. */
  readonly instancesAlong?: Iterable<ObjectId>;
  /** Under `-limit`, the blocks on machines. Only their `instancesAlong` take part, and state gives the others' values. */
  readonly limitedBlocks?: readonly BlockId[];
}

/** A suggestion looks at every block, so only the first few mistakes get one. */
const MOST_SUGGESTIONS = 10;

/** What a pattern names once its keys are left out. */
function nameOf({ module, resource }: AddressPattern): string {
  const path = module.map(({ name }) => name);
  return resource ? blockId({ ...resource, module: path }) : formatModulePath(path);
}

/** The names that include a block: its own, and that of each module above it. */
function namesOf(block: BlockAddress): string[] {
  return [blockId(block), ...block.module.map((_, at) => formatModulePath(block.module.slice(0, at + 1)))];
}

const hasKey = ({ module, resource }: AddressPattern): boolean =>
  [...module, resource].some((step) => step?.key !== undefined);

/** Whether the pattern names the block or some instance of it. */
export function touches(pattern: AddressPattern, block: BlockAddress): boolean {
  return namesOf(block).includes(nameOf(pattern));
}

/**
 * What `-target` and `-exclude` leave of a run. A target takes along the instances that it reads, and an excluded
 * instance those that read it. In a destroy the order, and so each of these, is the other way round.
 */
export class Targeting {
  readonly #patterns: readonly AddressPattern[];
  readonly #set: PatternSet;
  readonly #including: boolean;
  /** Blocks of which a pattern names some instance, and those that one names as a whole. */
  readonly #named = new Set<BlockId>();
  readonly #whollyNamed = new Set<BlockId>();
  /** Blocks of which some instance may be taken along. */
  readonly #along = new Set<BlockId>();
  readonly #followed = new Set<BlockId>();
  readonly #limited: ReadonlySet<BlockId>;
  /** The planner fills it in, since only evaluation tells what an instance reads. */
  instancesAlong?: Set<ObjectId>;
  /** A destroy goes by what is stored, and tells the instances of a module apart. */
  readonly #resources?: { readonly named: ReadonlySet<string>; readonly along: ReadonlySet<string> };
  readonly #nodes?: ReadonlySet<Node>;
  /** Those of the configuration and of the state. */
  readonly #blocks = new Map<BlockId, BlockAddress>();

  constructor(selection: Selection, graph: Graph, objects: Iterable<StateObject>, destroying: boolean) {
    const { targets, excludes, instancesAlong } = selection;
    this.#limited = new Set(selection.limitedBlocks);
    this.#including = targets.length > 0;
    this.#patterns = this.#including ? targets : excludes;
    this.#set = new PatternSet(this.#patterns);
    if (this.#patterns.length === 0) return;

    for (const { id, resource, config } of graph.resources.values())
      this.#blocks.set(id, { ...resource, module: config.path });
    const stored = [...objects];
    for (const { address } of stored) this.#blocks.set(blockId(blockOf(address)), blockOf(address));
    this.#findNamed();

    const needs = (id: BlockId): readonly BlockId[] => {
      const node = graph.resources.get(id);
      return node ? dependenciesOf(node) : [];
    };
    if (destroying) {
      const named = new Set(
        stored.flatMap(({ address }) => (this.#set.covers(address) ? [formatResource(address)] : [])),
      );
      const along = deletedAround(named, this.#including ? "before" : "after", stored, graph);
      this.#resources = { named, along };
      for (const { address } of stored)
        if (along.has(formatResource(address))) this.#along.add(blockId(blockOf(address)));
      this.instancesAlong = instancesAlong && new Set(instancesAlong);
    } else if (this.#including) {
      for (const id of this.#named) for (const other of needs(id)) this.#along.add(other);
    } else {
      for (const id of this.#blocks.keys()) if (needs(id).some((other) => this.#named.has(other))) this.#along.add(id);
    }
    if (instancesAlong && !destroying && this.#along.size + this.#limited.size > 0) {
      this.instancesAlong = new Set(instancesAlong);
      for (const id of this.#along) {
        // A block that is named has only those of its instances that are, even if another target depends on it.
        if (!this.#including || !(this.#named.has(id) || this.limits(id))) this.#followed.add(id);
        if (!this.#including) for (const other of needs(id)) if (this.#named.has(other)) this.#followed.add(other);
      }
    }
    this.#nodes = this.#wantedNodes(graph);
  }

  /** Whether an instance of the block that is left out holds up what reads it. Otherwise state gives its value. */
  follows({ id }: ResourceNode): boolean {
    return this.#followed.has(id);
  }

  limits(block: BlockId): boolean {
    return this.#limited.has(block);
  }

  /** Whether it is on a machine that `-limit` leaves alone. */
  isBeyondLimit(address: InstanceAddress): boolean {
    if (this.#limited.size === 0 || !this.limits(blockId(blockOf(address)))) return false;
    return !this.instancesAlong?.has(objectId({ ...address, deposed: undefined }));
  }

  /** Whether a target or an exclusion names it. */
  names(address: InstanceAddress): boolean {
    return this.#set.covers(address);
  }

  /** Whether the instance takes part unless it reads one that is left out. */
  mayWant(address: InstanceAddress): boolean {
    return this.instancesAlong && !this.#including ? !this.#set.covers(address) : this.wants(address);
  }

  get active(): boolean {
    return this.#nodes !== undefined;
  }

  /** A mistyped target would plan nothing, and a mistyped exclusion everything. */
  reportUnmatched(diagnostics: Diagnostics): void {
    const names = new Set([...this.#blocks.values()].flatMap(namesOf));
    for (const [at, pattern] of this.#patterns.filter((each) => !names.has(nameOf(each))).entries()) {
      const name = formatPattern(pattern);
      const hint = at < MOST_SUGGESTIONS ? didYouMean(name, this.#blocks.keys()) : "";
      const detail = `It names no resource of the configuration or the state.${hint}`;
      diagnostics.warn(`Nothing matches -${this.#including ? "target" : "exclude"}=${name}`, detail);
    }
  }

  wantsNode(node: Node): boolean {
    return this.#nodes?.has(node) ?? true;
  }

  wants(address: InstanceAddress): boolean {
    if (!this.active) return true;
    const id = blockId(blockOf(address));
    if (this.limits(id)) return !this.isBeyondLimit(address);
    const named = this.#resources?.named.has(formatResource(address)) ?? this.#named.has(id);
    const along = this.#resources?.along.has(formatResource(address)) ?? this.#along.has(id);
    const takesPart = this.instancesAlong?.has(objectId({ ...address, deposed: undefined })) ?? this.#including;
    if (this.#including) return named ? this.#set.covers(address) : along && takesPart;
    return (!along || takesPart) && !this.#set.covers(address);
  }

  /** For an object that the configuration no longer has. No target needs it, so it goes only if one names it. */
  wantsDeleted(address: InstanceAddress): boolean {
    return this.#including ? this.#set.covers(address) && !this.isBeyondLimit(address) : this.wants(address);
  }

  isExcludedByName(address: InstanceAddress): boolean {
    return this.active && !this.#including && this.#set.covers(address);
  }

  #findNamed(): void {
    const named = new Set(this.#patterns.map(nameOf));
    const wholly = new Set(this.#patterns.filter((pattern) => !hasKey(pattern)).map(nameOf));
    for (const [id, block] of this.#blocks) {
      const names = namesOf(block);
      if (names.some((name) => named.has(name))) this.#named.add(id);
      if (names.some((name) => wholly.has(name))) this.#whollyNamed.add(id);
    }
  }

  #wantedNodes(graph: Graph): Set<Node> {
    const isChosen = (id: BlockId): boolean => this.#named.has(id) || this.#along.has(id);
    const isWhollyChosen = (id: BlockId): boolean => this.#whollyNamed.has(id) || this.#along.has(id);
    const wanted = nodesOf(graph).filter((node) => {
      if (node.kind === "resource")
        return this.#including ? isChosen(node.id) : !this.#along.has(node.id) || this.follows(node);
      if (isRootVariable(node)) return true;
      if (node.kind !== "output" || node.config.parent) return !this.#including && !dependenciesOf(node).some(isChosen);
      const dependencies = dependenciesOf(node);
      if (dependencies.length === 0) return false;
      return this.#including ? dependencies.every(isChosen) : !dependencies.some(isWhollyChosen);
    });
    return reachable(wanted, awaited);
  }
}

/**
 * The stored resources that must be deleted before these, or else after them. A resource is a block in one instance
 * of its module, as `formatResource` writes it. Two instances of a module have nothing to do with each other, and
 * a block without objects leads nowhere.
 */
function deletedAround(
  starts: ReadonlySet<string>,
  side: "before" | "after",
  objects: readonly StateObject[],
  graph: Graph,
): Set<string> {
  const next = new Map<string, string[]>();
  const link = (user: string, used: string): void => {
    const [from, to] = side === "before" ? [used, user] : [user, used];
    getOrAdd(next, from, () => []).push(to);
  };
  const paths = new Map(objects.map(({ address }) => [blockId(blockOf(address)), blockOf(address).module]));
  for (const [resource, own] of groupBy(objects, ({ address }) => formatResource(address))) {
    const { module } = own[0].address;
    const id = blockId(blockOf(own[0].address));
    // Stands for a block's resources below one module instance, so that N users of M resources cost N + M edges.
    const below = (block: BlockId, depth: number): string => `${block} in ${formatModule(module.slice(0, depth))}`;
    for (let depth = 0; depth <= module.length; depth++) link(below(id, depth), resource);

    const node = graph.resources.get(id);
    const blocks = new Set([...(node ? dependenciesOf(node) : []), ...own.flatMap((each) => each.dependencies)]);
    for (const block of blocks) {
      const path = paths.get(block);
      const apart = module.findIndex(({ name }, at) => path?.[at] !== name);
      if (path) link(resource, below(block, apart === -1 ? module.length : apart));
    }
  }
  const successors = (name: string): string[] => next.get(name) ?? [];
  return reachable([...starts].flatMap(successors), successors);
}
