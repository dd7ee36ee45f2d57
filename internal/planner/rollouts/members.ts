// Who the members of each rollout are, and how each one stands.
import { parsePattern } from "../../addresses/parse.ts";
import {
  compareKeys,
  formatModule,
  formatPattern,
  formatResource,
  instanceId,
  objectId,
  within,
} from "../../addresses/resource.ts";
import type { AddressPattern, InstanceKey, ModuleInstance } from "../../addresses/resource.ts";
import { paceOf, type Pace } from "../../config/blocks/rollout.ts";
import type { Config, Rollout } from "../../config/module.ts";
import { failure, isFailure, type Failure } from "../../evaluator/failure.ts";
import type { Graph, LinkedRollout } from "../../evaluator/graph/graph.ts";
import { nodeNames } from "../../evaluator/graph/referent.ts";
import type { Scope } from "../../lang/scope.ts";
import { rolloutsOf, unfinishedMembers } from "../../objects/rollout-notes.ts";
import { memberName, type RolloutMember } from "../../plan/rollouts.ts";
import { getOrAdd, groupBy } from "../../values/maps.ts";
import type { Planned } from "../pass-results.ts";
import type { Pass } from "../pass.ts";

export interface Member {
  readonly key: RolloutMember["key"];
  readonly planned: Planned[];
  /** An earlier run began it, and did not see all of it succeed. */
  readonly isUnfinished: boolean;
  /** Why a part of it is deferred or could not be planned. */
  waitsFor?: Failure;
  /** The targets or the limit leave out a part of it. */
  isPartial?: boolean;
}

/** A rollout block in one instance of its module. */
export interface ScopedRollout extends Pace {
  readonly address: string;
  readonly block: Rollout;
  readonly linked: LinkedRollout;
  /** In key order, whether or not they change. */
  readonly members: readonly Member[];
}

export function isChanged({ change: { action } }: Planned): boolean {
  return action !== "no-op" && action !== "read" && action !== "forget";
}

/** For one rollout block, in all instances of its module: the member that each change belongs to. */
export type Membership = ReadonlyMap<Planned, Member>;

export function membershipsOf(rollouts: readonly ScopedRollout[]): Membership[] {
  return Array.from(groupBy(rollouts, ({ linked }) => linked).values(), (instances) => {
    const members = instances.flatMap((rollout) => rollout.members);
    return new Map(members.flatMap((member) => member.planned.map((planned) => [planned, member])));
  });
}

interface Gathered {
  readonly address: string;
  readonly linked: LinkedRollout;
  readonly module: ModuleInstance;
  readonly members: Map<RolloutMember["key"], Member>;
  /** For a block that waits as a whole. */
  waitsFor?: Failure;
}

/** The inner ones of nested rollouts come later. */
export async function findRollouts(pass: Pass): Promise<ScopedRollout[]> {
  const { request, results, moved } = pass;
  if (request.graph.rollouts.size === 0 || request.mode === "refresh-only") return [];
  const unfinished = new Set([...moved.objects.values()].flatMap(unfinishedMembers));
  const noted = new Map<string, string[]>();
  for (const object of moved.objects.values())
    if (rolloutsOf(object).length > 0) noted.set(instanceId(object.address), rolloutsOf(object));
  const gathered = new Map<string, Gathered>();
  const holdersOf = (pattern: AddressPattern): (Member | Gathered)[] =>
    placesOf(pattern, noted.get(formatPattern(pattern)) ?? [], request.graph).map(({ linked, module, key }) => {
      const address = addressOf({ linked, module });
      const rollout = getOrAdd(gathered, address, () => ({ address, linked, module, members: new Map() }));
      if (key === undefined) return rollout;
      const isUnfinished = unfinished.has(memberName(address, key));
      return getOrAdd(rollout.members, key, () => ({ key, planned: [], isUnfinished }));
    });
  const membersOf = (pattern: AddressPattern): Member[] => holdersOf(pattern).filter((holder) => "key" in holder);

  for (const planned of results.planned.values()) {
    const { address } = planned.change;
    for (const member of membersOf({ module: address.module, resource: address })) member.planned.push(planned);
  }
  const instances = [...pass.evaluator.tables.resourceInstances()];
  for (const { address } of [...moved.objects.values(), ...instances]) {
    const isLeftOut = address.mode === "managed" && !results.planned.has(objectId(address));
    for (const member of membersOf({ module: address.module, resource: address }))
      if (isLeftOut && !pass.targeting.wants(address)) member.isPartial = true;
  }
  // A block may be reported as a whole though its instances are known. It then holds up only their members.
  const byBlock = groupBy(instances, ({ address }) => formatResource(address));
  const waiting = (pattern: AddressPattern): (Member | Gathered)[] =>
    byBlock
      .get(formatPattern(pattern))
      ?.flatMap(({ address }) => holdersOf({ module: address.module, resource: address })) ?? holdersOf(pattern);
  for (const { address } of results.deferred)
    for (const holder of waiting(address)) holder.waitsFor ??= failure(formatPattern(address), "for_each");
  for (const { address, because = address } of results.unplanned) {
    const pattern = parsePattern(address);
    for (const holder of pattern ? waiting(pattern) : []) holder.waitsFor = failure(because);
  }

  const found: ScopedRollout[] = [];
  for (const { address, linked, module, members, waitsFor } of gathered.values()) {
    const sorted = [...members.values()].sort((a, b) => compareKeys(a.key, b.key));
    for (const member of sorted) member.waitsFor ??= waitsFor;
    const pace = paceOf(linked.block, sorted.length, await scopeOf(linked, module, pass), request.diagnostics);
    found.push({ address, block: linked.block, linked, members: sorted, ...pace });
  }
  return found;
}

interface Place {
  readonly linked: LinkedRollout;
  readonly module: ModuleInstance;
  readonly key: InstanceKey;
}

const addressOf = ({ linked, module }: Omit<Place, "key">): string =>
  within(formatModule(module), `rollout.${linked.block.name}`);

/** The rollouts that hold what the pattern names, from the outside in. A block that is gone stays in those that are `noted`. */
function placesOf({ module, resource }: AddressPattern, noted: readonly string[], graph: Graph): Place[] {
  const steps = [
    ...module.map(({ name, key }) => ({ node: nodeNames.expansion(name), name, key })),
    ...(resource ? [{ node: nodeNames.resource(resource), name: "", key: resource.key }] : []),
  ];
  const places: Place[] = [];
  let config: Config | undefined = graph.root;
  for (const [depth, { node: name, name: call, key }] of steps.entries()) {
    const node = config && graph.modules.get(config)?.get(name);
    const at = module.slice(0, depth);
    const isNoted = (linked: LinkedRollout): boolean => noted.includes(addressOf({ linked, module: at }));
    const mayBeNoted = key !== undefined && noted.length > 0;
    const linked = node
      ? graph.rollouts.get(node)
      : mayBeNoted && [...graph.rollouts.values()].find((each) => each.config === config && isNoted(each));
    if (linked) places.push({ linked, module: at, key });
    config = config?.children.get(call);
  }
  return places;
}

/** Nothing where the module's instance is gone, or a value that the sizes use has failed. */
async function scopeOf({ inputs }: LinkedRollout, at: ModuleInstance, { evaluator }: Pass): Promise<Scope | undefined> {
  const module = inputs.length > 0 || at.length === 0 ? await evaluator.moduleAt(at) : undefined;
  if (!module || isFailure(module)) return undefined;
  for (const node of inputs) if (await evaluator.settle(node, module)) return undefined;
  return module.scope();
}
