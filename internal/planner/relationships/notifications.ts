import { compareStrings } from "../../addresses/order.ts";
import { formatKey, objectId, type InstanceAddress, type InstanceKey } from "../../addresses/resource.ts";
import { eachOfKey, ONLY, type Each } from "../../evaluator/expansion.ts";
import { nodeNamed } from "../../evaluator/graph/graph.ts";
import type { End, Graph, Node, Relationship, ResourceNode } from "../../evaluator/graph/graph.ts";
import { nodeNames } from "../../evaluator/graph/referent.ts";
import type { ModuleScope } from "../../evaluator/module-scope.ts";
import type { ResourceInstance } from "../../evaluator/resource-instance.ts";
import type { StateObject } from "../../state/state.ts";
import { getOrAdd, groupBy } from "../../values/maps.ts";
import { planOrphans } from "../changes/orphans.ts";
import type { Planned } from "../pass-results.ts";
import type { Pass } from "../pass.ts";
import { namesOf, type Channel, type DeletedSources } from "./channels.ts";
import { holderOf, instancesAt, isComputed, keyAt, keyIn, scopedRelationships } from "./ends.ts";

/** An instance of the later end. `each` is absent for one that has not been expanded. */
interface Target {
  readonly key: InstanceKey;
  readonly each?: Each;
  readonly stored?: StateObject;
}

/** The channels to a target. */
type Router = (target: Target) => Promise<Channel[]>;

/** Lists of sources. Targets that get the same list share its channel. */
type Groups = (readonly Planned[] | undefined)[];

/** Who refreshes whom, instance by instance. */
export class Notifications {
  /** Each with an unchanged source comes after those that its sources are the targets of. */
  readonly channels: Channel[] = [];
  readonly #routers = new Map<Relationship, Map<ModuleScope, Promise<Router>>>();

  /** By the name that deleted sources remember. */
  readonly #remembered = new Map<string, Channel>();

  constructor(private readonly pass: Pass) {}

  get isEmpty(): boolean {
    return this.pass.request.graph.relationships.size + this.#remembered.size === 0;
  }

  /** Takes what an earlier pass found, since a target may be planned before the delete that notifies it. */
  expect(deleted: DeletedSources): void {
    for (const [name, sources] of deleted) {
      const causes = sources.flatMap(({ id, acts }) => (acts ? [id] : [])).sort(compareStrings);
      this.#remembered.set(name, { sources, causes, targets: new Set(), names: new Set() });
    }
  }

  /** Takes note of an instance as a target, and gives the changes that refresh it. */
  async causesOf({ node, module, each, id, address }: ResourceInstance): Promise<readonly string[]> {
    const { graph } = this.pass.request;
    if (!this.#takesRefresh(node)) return [];
    const causes = this.#rememberedCauses(address);
    let [entry, scope, own]: [Node, ModuleScope, Each] = [node, module, each];
    for (;;) {
      for (const relationship of refreshersOf(entry, graph)) {
        for (const channel of await (
          await this.#router(relationship, scope)
        )({ key: own.key, each: own })) {
          channel.targets.add(id);
          causes.push(channel.causes);
        }
      }
      const [{ parent }, call] = [scope, scope.config.parent?.call];
      if (!parent || !call) return causes.flat();
      [entry, scope, own] = [nodeNamed(graph, parent.config, nodeNames.expansion(call.name)), parent, scope.each];
    }
  }

  /** A target that this plan leaves alone still gets a pending refresh. */
  async addUnplannedTargets(): Promise<void> {
    const { pass } = this;
    this.#addRememberedChannels();
    for (const [relationship, scope] of scopedRelationships(pass)) {
      if (!relationship.refresh) continue;
      const { later } = relationship;
      const stored = pass.stored.under(holderOf(later, scope)).filter(({ address }) => address.deposed === undefined);
      const waiting: InstanceAddress[] = stored.flatMap((object) =>
        this.#takesRefresh(pass.nodeOf(object)) ? [object.address] : [],
      );
      const instances = new Map((await instancesAt(later, scope, pass))?.map((each) => [each.key, each]));
      if (later.entry.kind === "resource" && this.#takesRefresh(later.entry)) {
        const { mode, type, name, repetition } = later.entry.resource;
        for (const key of repetition ? instances.keys() : [undefined])
          waiting.push({ module: scope.address, mode, type, name, key });
      }
      for (const address of waiting.filter((candidate) => !pass.results.planned.has(objectId(candidate)))) {
        const [key, id] = [keyIn(later, scope, address), objectId(address)];
        const target = { key, each: instances.get(key), stored: pass.moved.objects.get(id) };
        for (const channel of await (await this.#router(relationship, scope))(target)) channel.targets.add(id);
      }
    }
  }

  /** Takes note of an instance as a target of deleted sources, which know it by the address that it had. */
  #rememberedCauses(address: InstanceAddress): (readonly string[])[] {
    if (this.#remembered.size === 0) return [];
    const id = objectId(address);
    const names = namesOf(this.pass.moved.origins.get(id)?.address ?? address);
    return Array.from(names, (name) => {
      const channel = this.#remembered.get(name);
      channel?.targets.add(id);
      return channel?.causes ?? [];
    });
  }

  #addRememberedChannels(): void {
    if (this.#remembered.size === 0) return;
    const { results, moved } = this.pass;
    for (const [id, object] of moved.objects) {
      const isLeftAlone = !results.planned.has(id) && object.address.deposed === undefined;
      if (isLeftAlone && this.#takesRefresh(this.pass.nodeOf(object))) this.#rememberedCauses(object.address);
    }
    for (const channel of this.#remembered.values()) {
      this.channels.push({ ...channel, sources: channel.sources.flatMap(({ id }) => results.planned.get(id) ?? []) });
    }
  }

  #takesRefresh(node: ResourceNode | undefined): boolean {
    if (node?.resource.mode !== "managed") return false;
    const { refreshes } = this.pass.request.providers.packageOf(node.provider.source);
    return refreshes?.appliesTo(node.resource.type) ?? true;
  }

  #router(relationship: Relationship, scope: ModuleScope): Promise<Router> {
    const routers = getOrAdd(this.#routers, relationship, () => new Map());
    return getOrAdd(routers, scope, () => this.#route(relationship, scope));
  }

  async #route(relationship: Relationship, scope: ModuleScope): Promise<Router> {
    const { pass } = this;
    const { first, later } = relationship;
    const holder = holderOf(first, scope);
    // What leaves a module is a change of that module too.
    if (first.entry.kind === "expansion") await planOrphans(pass.stored.under(holder), pass);
    const all = pass.results.byAddress.under(holder).filter(({ change }) => change.address.mode === "managed");
    const byNamespace = pass.evaluator.reads.namespaces.divide(relationship);
    const groupsOf = byNamespace
      ? this.#byNamespace(relationship, scope, all)
      : await this.#byKey(relationship, scope, all);
    const channels = new Map<readonly Planned[], Channel>();
    const open = (sources: readonly Planned[]): Channel => {
      const causes = sources.flatMap(({ id, acts }) => (acts ? [id] : [])).sort(compareStrings);
      const channel: Channel = { sources, causes, targets: new Set(), names: new Set() };
      this.channels.push(channel);
      return channel;
    };
    return async (target) =>
      (await groupsOf(target)).flatMap((sources) => {
        if (!sources) return [];
        const channel = getOrAdd(channels, sources, open);
        const isKeyed =
          relationship.byMember === true ||
          later.key !== undefined ||
          isComputed(first) ||
          (byNamespace && sources !== all);
        channel.names.add(holderOf(later, scope) + (isKeyed ? formatKey(target.key) : ""));
        return [channel];
      });
  }

  async #byKey(
    { first, later, byMember }: Relationship,
    scope: ModuleScope,
    all: readonly Planned[],
  ): Promise<(target: Target) => Promise<Groups> | Groups> {
    const { pass } = this;
    const bySource = groupBy(all, ({ change }) => keyIn(first, scope, change.address));
    if (byMember) return ({ key }) => [bySource.get(key)];
    if (isComputed(later)) {
      const byTarget = new Map<InstanceKey, Planned[]>();
      for (const each of (await instancesAt(first, scope, pass)) ?? []) {
        const aimed = getOrAdd(byTarget, await keyAt(later, first, scope, each, pass), () => []);
        for (const source of bySource.get(each.key) ?? []) aimed.push(source);
      }
      return ({ key }) => [byTarget.get(key)];
    }
    const only = later.key && (await keyAt(later, first, scope, ONLY, pass));
    return async ({ key, each }) => {
      if (later.key && key !== only) return [];
      const source = first.key && (await keyAt(first, later, scope, each ?? eachOfKey(key), pass));
      // A target that cannot tell its source must not lose its refresh.
      return [source === undefined ? all : bySource.get(source)];
    };
  }

  /** The end that holds the relationship looks for the other in its own namespace, and failing that takes all of it. */
  #byNamespace(relationship: Relationship, scope: ModuleScope, all: readonly Planned[]): (target: Target) => Groups {
    const { first, later, writtenAt } = relationship;
    const { evaluator, stored } = this.pass;
    const { reads } = evaluator;
    const namespaceOf = ({ each, stored: object }: Omit<Target, "key">, { entry }: End): string | undefined =>
      (each && reads.namespaceOf(entry, scope, each)) ?? (object && reads.namespaces.of(object.provider));
    const namespacesOf = (end: End): Set<string | undefined> =>
      new Set([
        ...Array.from(reads.instancesOf(end.entry, scope)?.values() ?? [], (instance) =>
          namespaceOf({ each: instance.each }, end),
        ),
        // What is deleted together with its partner notifies no other in its place.
        ...stored
          .under(holderOf(end, scope))
          .flatMap((object) => (leaves(object, end) ? [namespaceOf({ stored: object }, end)] : [])),
      ]);
    const leaves = ({ address }: StateObject, { entry }: End): boolean =>
      !reads.instancesOf(entry, scope)?.has(address.key);
    const looked = namespacesOf(writtenAt === "later" ? first : later);
    const groups = groupBy(all, ({ change }) => {
      const namespace = reads.namespaces.of(change.provider);
      return looked.has(namespace) ? namespace : undefined;
    });
    return (target) => {
      const namespace = namespaceOf(target, later);
      if (namespace === undefined || (writtenAt === "later" && !looked.has(namespace))) return [all];
      return groups.size === 1 && groups.has(undefined) ? [all] : [groups.get(namespace), groups.get(undefined)];
    };
  }
}

function refreshersOf(entry: Node, { relationships }: Graph): Relationship[] {
  return relationships.get(entry)?.filter(({ refresh }) => refresh) ?? [];
}
