// Which instances a relationship joins.
import type { InstanceKey } from "../../addresses/resource.ts";
import type { Expression } from "../../syntax/tree.ts";
import { getOrAdd, groupBy } from "../../values/maps.ts";
import { ONLY, type Each } from "../expansion.ts";
import type { Node, Relationship } from "../graph/graph.ts";
import type { ModuleScope } from "../module-scope.ts";
import { isKeyed } from "./divisible.ts";
import type { Namespaces } from "./namespaces.ts";
import type { InstancesOf, Source, Sources } from "./source.ts";

/** What relationships need to know of instances. Each gives nothing where it cannot tell. */
export interface Lookups {
  readonly instancesOf: InstancesOf;
  /** The key of the instance of `node` that an expression names. */
  keyIn(node: Node, module: ModuleScope, key: Expression, from: Each): InstanceKey;
  namespaceOf(node: Node, module: ModuleScope, each: Each): string | undefined;
}

/** The instances of the first end, by the key or the namespace that they aim at. Those under `undefined` aim at all. */
type Aims = ReadonlyMap<InstanceKey, readonly Each[]>;

export class RelationshipReads {
  readonly #aims = new Map<Relationship, Map<ModuleScope, Aims>>();

  constructor(
    private readonly sources: Sources,
    private readonly namespaces: Namespaces,
    private readonly lookups: Lookups,
  ) {}

  /** Whether the instances of the later end may wait for different things. */
  varies(relationship: Relationship): boolean {
    const { first, later } = relationship;
    return (
      (first.key !== undefined && first.key.kind !== "literal") ||
      later.key !== undefined ||
      relationship.byMember === true ||
      this.namespaces.divide(relationship)
    );
  }

  /** What one instance of the later end waits for. Without `each`, what any of them might. */
  of(relationship: Relationship, module: ModuleScope, each: Each | undefined): Source[] {
    const { first, later, writtenAt } = relationship;
    const { sources, lookups } = this;
    const whole = sources.whole(first.exit, module);
    if (!each) return [whole];
    if (relationship.byMember) {
      const hasPartner = lookups.instancesOf(first.entry, module)?.has(each.key);
      return [hasPartner ? sources.instance(first.exit, module, each.key) : sources.expansion(first.entry, module)];
    }
    if (this.namespaces.divide(relationship)) return this.#inNamespace(relationship, module, each) ?? [whole];

    const aim = isKeyed(later.entry) ? later.key : undefined;
    if (aim && aim.kind !== "literal" && writtenAt === "first") {
      const aims = this.#aimsOf(relationship, module, (from) => lookups.keyIn(later.entry, module, aim, from));
      return aims ? this.#aimingAt(each.key, aims, relationship, module) : [whole];
    }
    const only = aim && lookups.keyIn(later.entry, module, aim, ONLY);
    if (only !== undefined && only !== each.key) return [];
    const key = first.key && lookups.keyIn(first.entry, module, first.key, each);
    return [key === undefined ? whole : sources.instance(first.exit, module, key)];
  }

  /** The end that holds the relationship looks for the other in its own namespace, and failing that takes all of it. */
  #inNamespace(relationship: Relationship, module: ModuleScope, each: Each): Source[] | undefined {
    const { first, later, writtenAt } = relationship;
    const { lookups } = this;
    const namespace = lookups.namespaceOf(later.entry, module, each);
    let served: ReadonlySet<string | undefined> | undefined;
    const aims = this.#aimsOf(relationship, module, (from) => {
      const own = lookups.namespaceOf(first.entry, module, from);
      served ??= new Set(this.#eachOf(later.entry, module)?.map((to) => lookups.namespaceOf(later.entry, module, to)));
      return writtenAt === "later" || served.has(own) ? own : undefined;
    });
    if (namespace === undefined || !aims || (writtenAt === "later" && !aims.has(namespace))) return undefined;
    return this.#aimingAt(namespace, aims, relationship, module);
  }

  #aimsOf(relationship: Relationship, module: ModuleScope, aimOf: (from: Each) => InstanceKey): Aims | undefined {
    const known = getOrAdd(this.#aims, relationship, () => new Map());
    const all = known.has(module) ? undefined : this.#eachOf(relationship.first.entry, module);
    if (all?.length) known.set(module, groupBy(all, aimOf));
    return known.get(module);
  }

  #aimingAt(target: InstanceKey, aims: Aims, { first: { entry, exit } }: Relationship, module: ModuleScope): Source[] {
    const { sources } = this;
    const groups = [aims.get(target), aims.get(undefined)].filter((group) => group !== undefined);
    return [
      sources.expansion(entry, module),
      ...groups.map((group) =>
        sources.part(exit, module, group, () => group.map(({ key }) => sources.instance(exit, module, key))),
      ),
    ];
  }

  #eachOf(node: Node, module: ModuleScope): Each[] | undefined {
    const instances = this.lookups.instancesOf(node, module);
    return instances && Array.from(instances.values(), ({ each }) => each);
  }
}
