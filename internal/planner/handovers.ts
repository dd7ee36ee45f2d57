// A thing that one instance gives up and another claims is left in place. Where it can, the plan moves the object, as
// a `moved` block would. Otherwise the new object is written before the old one is deleted, and the apply hands over.
import { blockId, blockOf, objectId, type BlockId, type ObjectId } from "../addresses/resource.ts";
import { dependenciesOf } from "../evaluator/graph/dependencies.ts";
import { identitiesOf, identityOf } from "../objects/claims.ts";
import { pendingCauses, withRefreshRecord } from "../objects/pending-refreshes.ts";
import { isReplace, type Change } from "../plan/plan.ts";
import type { ProviderPool } from "../providers/pool.ts";
import type { StateObject } from "../state/state.ts";
import { getOrAdd } from "../values/maps.ts";
import { attributeOf, type Value } from "../values/value.ts";
import { followDependencies, type MovedState } from "./moves/apply-moves.ts";
import { blockIdOf, deletes, keepsAClaim } from "./operations/late-deletes.ts";
import type { Planned } from "./pass-results.ts";

/** Finds the handovers of one plan. One can reveal the next, as a user's home is known only once the user has moved. */
export class Handovers {
  /** The stored objects that have been handed over. None is handed over twice, so the search ends. */
  readonly #given = new Set<StateObject | undefined>();

  constructor(private readonly providers: ProviderPool) {}

  /** The state to plan again from, or nothing if these changes hand nothing over. */
  after(planned: Iterable<Planned>, moved: MovedState): MovedState | undefined {
    const originOf = ({ id }: Planned): StateObject | undefined => moved.origins.get(id) ?? moved.objects.get(id);
    const withClaims = [...planned].filter(({ footprints }) => footprints);
    const leaving = withClaims.filter(
      (each) => deletes(each) && each.change.address.deposed === undefined && !this.#given.has(originOf(each)),
    );
    const predecessors = this.#predecessors(withClaims, leaving);
    if (predecessors.size === 0) return undefined;
    for (const predecessor of predecessors.values()) this.#given.add(originOf(predecessor));
    return move(predecessors, moved, this.providers);
  }

  /** For each instance that takes a thing over, the instance that gives it up. */
  #predecessors(all: readonly Planned[], leaving: readonly Planned[]): Map<Planned, Planned> {
    const predecessors = new Map<Planned, Planned>();
    if (leaving.length === 0) return predecessors;
    const byThing = new Map(leaving.map((each) => [this.#thingOf(each.change, each.change.before), each]));
    for (const successor of all) {
      const { change } = successor;
      const thing = this.#thingOf(change, change.preview?.existing ?? change.after);
      const predecessor = thing === undefined ? undefined : byThing.get(thing);
      if (!predecessor || predecessor === successor) continue;
      // After a targeted run both are in state. The record that would remove the thing is the one that made it.
      if (hasSameThing(successor) && !predecessor.acts) continue;
      byThing.delete(thing);
      predecessors.set(successor, predecessor);
    }
    return predecessors;
  }

  /** An object cannot move to another type. */
  #thingOf(change: Change, value: Value): string | undefined {
    const identity = identityOf(change, value, this.providers);
    return identity && `${change.address.type} ${identity}`;
  }
}

const hasSameThing = ({ change: { action } }: Planned): boolean => action === "no-op" || action === "update";

function move(predecessors: ReadonlyMap<Planned, Planned>, from: MovedState, providers: ProviderPool): MovedState {
  const [objects, origins] = [new Map(from.objects), new Map(from.origins)];
  const renamed = new Map<BlockId, Set<BlockId>>();
  const givers = new Set(predecessors.values());
  for (const { id } of givers) {
    objects.delete(id);
    origins.delete(id);
  }

  const put = (source: ObjectId, { id, change: { address } }: Planned, causes: readonly string[] = []): void => {
    const object = from.objects.get(source)!;
    const origin = from.origins.get(source) ?? object;
    const pending = [...pendingCauses(object, providers), ...causes];
    objects.set(id, { ...(causes.length > 0 ? withRefreshRecord(object, { pending }, providers) : object), address });
    if (objectId(origin.address) === id) origins.delete(id);
    else origins.set(id, origin);
    const [before, after] = [blockId(blockOf(object.address)), blockId(blockOf(address))];
    if (before !== after) getOrAdd(renamed, before, () => new Set()).add(after);
  };
  for (const [successor, predecessor] of predecessors) {
    put(predecessor.id, successor, deletes(successor) ? [] : pendingCauses(from.objects.get(successor.id), providers));
    if (!deletes(successor) || givers.has(successor)) continue;
    // What the successor had is wanted no more. It goes to the address that is left empty, and is deleted there.
    let vacated = predecessor;
    for (let earlier; (earlier = predecessors.get(vacated));) vacated = earlier;
    put(successor.id, vacated);
  }
  followDependencies(objects, renamed);
  return { objects, origins };
}

/** For each delete, the new object that manages its thing under another type, or through a link. */
export function successorsOf(all: readonly Planned[], providers: ProviderPool): Map<Planned, Planned> {
  const successors = new Map<Planned, Planned>();
  const leaving = all.filter(({ change, footprints }) => footprints && change.action === "delete");
  if (leaving.length === 0) return successors;
  const makers = new Map<string, Planned>();
  for (const planned of all) {
    const { action, after, preview } = planned.change;
    if (action !== "create" && action !== "forget-then-create" && !isReplace(action)) continue;
    for (const thing of identitiesOf(planned.change, after, preview, providers)) makers.set(thing, planned);
  }
  for (const planned of leaving) {
    const { before, preview } = planned.change;
    const successor = identitiesOf(planned.change, before, preview, providers)
      .map((thing) => makers.get(thing))
      .find((maker) => maker !== undefined);
    if (successor) successors.set(planned, successor);
  }
  return successors;
}

/**
 * The replacements that create first because they may turn out to keep their thing. Nobody asked for that order, so
 * unlike `create_before_destroy` it does not spread, and gives way to a dependency that is deleted first.
 */
export function possiblyKept(all: readonly Planned[], late: ReadonlySet<Planned>, providers: ProviderPool): Planned[] {
  const early = all.filter((planned) => deletes(planned) && !late.has(planned));
  const candidates = new Set(early.filter((planned) => mayKeepItsThing(planned, providers)));
  if (candidates.size === 0) return [];
  const deletedFirst = new Set(early.filter((planned) => !candidates.has(planned)).map(blockIdOf));
  return [...candidates].filter(
    ({ node, prior }) =>
      ![...(prior?.dependencies ?? []), ...(node ? dependenciesOf(node) : [])].some((id) => deletedFirst.has(id)),
  );
}

function mayKeepItsThing(planned: Planned, providers: ProviderPool): boolean {
  const { change, node } = planned;
  const { claims, refreshes } = providers.packageOf(change.provider.source);
  if (!claims || change.reason !== "replace_because_cannot_update" || keepsAClaim(planned)) return false;
  // What is refreshed in place is running, and two at once may compete, as for a port.
  if (refreshes?.appliesTo(change.address.type)) return false;
  // A deposed object gets no destroy-time provisioners.
  if (node?.resource.provisioners.some(({ when }) => when === "destroy")) return false;
  const isUnknown = change.replacePaths.every(
    ([step]) => step?.kind === "attribute" && attributeOf(change.after, step.name)?.kind === "unknown",
  );
  const [old] = identitiesOf(change, change.before, undefined, providers);
  return isUnknown || identitiesOf(change, change.after, change.preview, providers).some((thing) => thing === old);
}
