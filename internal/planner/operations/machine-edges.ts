// The edges that resources on a machine get from what they claim and need.
import { reachable } from "../../evaluator/graph/digraph.ts";
import type { Claim, Footprint } from "../../providers/machine.ts";
import { groupBy } from "../../values/maps.ts";
import type { Planned } from "../ledger.ts";
import type { Draft, Step } from "./draft.ts";

export interface AutomaticEdge {
  readonly from: Planned;
  readonly to: Planned;
  readonly reason: string;
}

function suppliers(
  planned: Planned,
  footprint: Footprint | undefined,
  owners: ReadonlyMap<Claim, Planned>,
): AutomaticEdge[] {
  return (footprint?.needs ?? []).flatMap(({ anyOf, reason }) => {
    const to = anyOf.map((claim) => owners.get(claim)).find((owner) => owner !== undefined);
    return to && to !== planned ? [{ from: planned, to, reason }] : [];
  });
}

/** What an object waits for without being told. Things that are both to be absent go in the opposite order. */
export function automaticEdges(planned: Planned, owners: ReadonlyMap<Claim, Planned>): AutomaticEdge[] {
  const own = planned.footprints?.after;
  return suppliers(planned, own, owners).map((edge) =>
    own!.absent && edge.to.footprints!.after!.absent ? { ...edge, from: edge.to, to: edge.from } : edge,
  );
}

export function addMachineEdges(draft: Draft, all: readonly Planned[], owners: ReadonlyMap<Claim, Planned>): void {
  // An object with nothing to do still passes the order on, as a folder between a new file and a new mount.
  const onMachines = all.filter(({ footprints }) => footprints);
  if (!onMachines.some((planned) => draft.writes.has(planned) || draft.deletes.has(planned))) return;
  const relays = new Map<Planned, Step>();
  const stepOf = (planned: Planned): Step => {
    if (!draft.writes.has(planned) && !relays.has(planned)) relays.set(planned, draft.add("barrier"));
    return draft.writes.get(planned) ?? relays.get(planned)!;
  };
  const edges = groupBy(
    onMachines.flatMap((planned) => automaticEdges(planned, owners)),
    ({ from }) => from,
  );
  const busy = onMachines.filter((planned) => draft.writes.has(planned));
  for (const planned of reachable(busy, (from) => edges.get(from)?.map(({ to }) => to) ?? [])) {
    for (const { from, to, reason } of edges.get(planned) ?? [])
      draft.prefer(stepOf(from), stepOf(to), "automatic", reason);
  }

  const leaving = new Map<Claim, Planned>();
  for (const [planned, step] of draft.deletes) {
    for (const claim of planned.footprints?.before?.claims ?? []) {
      leaving.set(claim, planned);
      const heir = owners.get(claim);
      if (heir && heir !== planned) draft.prefer(draft.writes.get(heir), step, "succession");
    }
  }
  // What is needed goes only once nothing needs it any more.
  for (const planned of onMachines) {
    for (const { to, reason } of suppliers(planned, planned.footprints!.before, leaving)) {
      const last =
        draft.deletes.get(planned) ?? (to.change.action === "delete" ? draft.writes.get(planned) : undefined);
      draft.prefer(draft.deletes.get(to), last, "release", reason);
    }
  }
}
