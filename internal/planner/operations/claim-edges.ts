// The edges that resources get from what they claim and need.
import { formatProvider } from "../../addresses/provider.ts";
import { reachable } from "../../evaluator/graph/digraph.ts";
import { identityOf } from "../../objects/claims.ts";
import type { Claim, Footprint, Need } from "../../providers/capabilities.ts";
import type { ProviderPool } from "../../providers/pool.ts";
import { getOrAdd, groupBy } from "../../values/maps.ts";
import { isWhollyKnown } from "../../values/value.ts";
import type { Planned } from "../pass-results.ts";
import type { Draft, Step } from "./draft.ts";

export interface AutomaticEdge {
  readonly from: Planned;
  readonly to: Planned;
  readonly reason: string;
}

function suppliers(
  planned: Planned,
  needs: readonly Need[] | undefined,
  owners: ReadonlyMap<Claim, Planned>,
): AutomaticEdge[] {
  return (needs ?? []).flatMap(({ anyOf, reason }) => {
    const to = anyOf.map((claim) => owners.get(claim)).find((owner) => owner !== undefined);
    return to && to !== planned ? [{ from: planned, to, reason }] : [];
  });
}

/** The resources that keep each claim, for the claims whose keepers someone waits for. */
export function keepersIn(all: readonly Planned[]): Map<Claim, Planned[]> {
  const keepers = new Map<Claim, Planned[]>();
  for (const { footprints } of all) {
    for (const { keepersOf } of footprints?.after?.needs ?? []) if (keepersOf) getOrAdd(keepers, keepersOf, () => []);
  }
  if (keepers.size === 0) return keepers;
  for (const planned of all)
    for (const claim of planned.footprints?.after?.keeps ?? []) keepers.get(claim)?.push(planned);
  return keepers;
}

/** What an object waits for without being told. Things that are both to be absent go in the opposite order. */
export function automaticEdges(
  planned: Planned,
  owners: ReadonlyMap<Claim, Planned>,
  keepers: ReadonlyMap<Claim, readonly Planned[]>,
): AutomaticEdge[] {
  const own = planned.footprints?.after;
  const shared = (own?.needs ?? []).flatMap(({ keepersOf, reason }) =>
    keepersOf === undefined ? [] : (keepers.get(keepersOf) ?? []).map((to) => ({ from: planned, to, reason })),
  );
  return [...suppliers(planned, own?.needs, owners), ...shared].map((edge) =>
    own!.absent && edge.to.footprints!.after!.absent ? { ...edge, from: edge.to, to: edge.from } : edge,
  );
}

export function addAutomaticEdges(
  draft: Draft,
  withClaims: readonly Planned[],
  owners: ReadonlyMap<Claim, Planned>,
): void {
  // An object with nothing to do still passes the order on, as a folder between a new file and a new mount.
  if (!withClaims.some((planned) => draft.writes.has(planned))) return;
  const relays = new Map<Planned, Step>();
  const stepOf = (planned: Planned): Step => {
    if (!draft.writes.has(planned) && !relays.has(planned)) relays.set(planned, draft.add("barrier"));
    return draft.writes.get(planned) ?? relays.get(planned)!;
  };
  const keepers = keepersIn(withClaims);
  const edges = groupBy(
    withClaims.flatMap((planned) => automaticEdges(planned, owners, keepers)),
    ({ from }) => from,
  );
  const busy = withClaims.filter((planned) => draft.writes.has(planned));
  for (const planned of reachable(busy, (from) => edges.get(from)?.map(({ to }) => to) ?? [])) {
    for (const { from, to, reason } of edges.get(planned) ?? [])
      draft.prefer(stepOf(from), stepOf(to), "automatic", reason);
  }
}

/** Writes that may go against their references, as a user is made absent before the group that it refers to. */
export interface Reversals {
  readonly first: Set<Step>;
  readonly later: Set<Step>;
}

function claimants(all: Iterable<Planned>, sideOf: (planned: Planned) => Footprint | undefined): Map<Claim, Planned> {
  return new Map(
    [...all].flatMap((planned) => sideOf(planned)?.claims.map((claim) => [claim, planned] as const) ?? []),
  );
}

/** What is needed goes only once nothing needs it any more, whether its object is deleted or is made absent. */
export function addRemovalEdges(draft: Draft, withClaims: readonly Planned[]): Reversals {
  const reversals: Reversals = { first: new Set(), later: new Set() };
  const deleted = claimants(draft.deletes.keys(), ({ footprints }) => footprints?.before);
  const absent = claimants(withClaims, ({ footprints }) => (footprints?.after?.absent ? footprints.after : undefined));
  if (deleted.size + absent.size === 0) return reversals;

  for (const planned of withClaims) {
    const { before, after } = planned.footprints ?? {};
    const [write, remove] = [draft.writes.get(planned), draft.deletes.get(planned)];
    // Without these the removal would fail, so they outrank the order in which the two were written.
    const binding = [...(planned.change.preview?.found?.needs ?? []), ...(after?.absent ? after.needs : [])];
    for (const [needs, kind] of [
      [binding, "removal"],
      [before?.needs, "release"],
    ] as const) {
      for (const { to, reason } of suppliers(planned, needs, deleted)) {
        draft.prefer(
          draft.deletes.get(to),
          remove ?? (to.change.action === "delete" ? write : undefined),
          kind,
          reason,
        );
      }
      for (const { to, reason } of suppliers(planned, needs, absent)) {
        const later = draft.writes.get(to);
        draft.prefer(later, remove ?? write, kind, reason);
        // What refers to it can go first only with a value that the plan knows.
        if (kind !== "removal" || !write || !later || !isWhollyKnown(to.change.after)) continue;
        reversals.first.add(write);
        reversals.later.add(later);
      }
    }
  }
  return reversals;
}

/** A path or an id goes to its next owner once the last has given it up, unless that takes over the very thing. */
export function addSuccessionEdges(
  draft: Draft,
  withClaims: readonly Planned[],
  owners: ReadonlyMap<Claim, Planned>,
  successors: ReadonlyMap<Planned, Planned>,
): void {
  for (const [planned, successor] of successors)
    draft.prefer(draft.deletes.get(planned), draft.writes.get(successor), "succession");
  for (const planned of withClaims) {
    if (successors.has(planned)) continue;
    const remove = draft.deletes.get(planned);
    const held = remove ? planned.footprints?.before?.claims : planned.change.preview?.found?.claims;
    for (const claim of held ?? []) {
      const successor = owners.get(claim);
      if (successor && successor !== planned)
        draft.prefer(draft.writes.get(successor), remove ?? draft.writes.get(planned), "succession");
    }
  }
}

/** A delete waits for each new object that may turn out to manage the same thing, and so to take it over. */
export function addPossibleSuccessorEdges(draft: Draft, withClaims: readonly Planned[], providers: ProviderPool): void {
  if (draft.deletes.size === 0) return;
  const alike = groupBy(withClaims, ({ change }) => `${change.address.type} ${formatProvider(change.provider)}`);
  for (const members of alike.values()) {
    const deleted = members.filter(
      ({ change }) => change.action === "delete" && identityOf(change, change.before, providers) !== undefined,
    );
    if (deleted.length === 0) continue;
    const unknown = members.filter(({ change }) => identityOf(change, change.after, providers) === undefined);
    const written = draft.join(unknown.map((planned) => draft.writes.get(planned)));
    for (const planned of deleted) draft.prefer(draft.deletes.get(planned), written, "possible successor");
  }
}
