// The edges that make one batch of a rollout end before the next begins.
import type { Diagnostic, Diagnostics } from "../../diagnostics/diagnostic.ts";
import { fileAndLine } from "../../diagnostics/source.ts";
import { cyclicComponents, reachable, shortestPath } from "../../evaluator/graph/digraph.ts";
import { awaited, describeOrigin, type Edge } from "../../evaluator/graph/graph.ts";
import { locationOf } from "../../plan/plan.ts";
import type { PlannedRollout, RolloutMember } from "../../plan/rollouts.ts";
import { getOrAdd } from "../../values/maps.ts";
import type { Planned } from "../pass-results.ts";
import { inBatches, lostMembers, standingOf } from "../rollouts/batches.ts";
import { isChanged, type Member, type ScopedRollout } from "../rollouts/members.ts";
import type { Draft, Step } from "./draft.ts";

/** A batch waits for one gate, and that for the batch before, so N members cost O(N) edges. */
export function addRolloutEdges(
  draft: Draft,
  rollouts: readonly ScopedRollout[],
  late: ReadonlySet<Planned>,
  diagnostics: Diagnostics,
): PlannedRollout[] {
  const stepsOf = ({ planned }: Member): Step[] =>
    planned.flatMap((each) => [draft.deletes.get(each), draft.writes.get(each)].filter((step) => step !== undefined));
  // A member that only reads can take nothing down.
  const takesPart = (member: Member): boolean =>
    stepsOf(member).some(
      ({ kind, planned }) => member.isUnfinished || kind === "recheck" || (planned && isChanged(planned)),
    );
  const gates = new Map<Step, ScopedRollout>();
  const planned = rollouts.flatMap((rollout): PlannedRollout[] => {
    const { length: lost } = lostMembers(rollout);
    const batches = inBatches(rollout, takesPart);
    let gate: Step | undefined;
    for (const [at, batch] of batches.entries()) {
      if (gate) for (const step of batch.flatMap(stepsOf)) step.after.add(gate);
      if (at === batches.length - 1) break;
      gate = draft.add("barrier", undefined, [...batch.flatMap(stepsOf), ...(gate ? [gate] : [])]);
      Object.assign(gate, { ordersOnly: true, gate: { rollout: rollout.address, batch: at } });
      gates.set(gate, rollout);
    }
    const { address, block, maxFailures } = rollout;
    const describe = (member: Member): RolloutMember => ({
      key: member.key,
      objects: [...new Set(stepsOf(member).flatMap((step) => step.planned?.id ?? []))],
      standing: standingOf(member),
      continues: member.waitsFor || member.isPartial ? true : undefined,
    });
    const location = locationOf(block.range);
    return batches.length > 0
      ? [{ address, location, maxFailures, lost, batches: batches.map((b) => b.map(describe)) }]
      : [];
  });
  if (gates.size > 0) resolveLoops(draft, gates, late, diagnostics);
  return planned;
}

const before = ({ after }: Step): Iterable<Step> => after;

type Gates = ReadonlyMap<Step, ScopedRollout>;

/** An order that is only customary gives way to the batches, and they to a late delete. Any other loop is an error. */
function resolveLoops(draft: Draft, gates: Gates, late: ReadonlySet<Planned>, diagnostics: Diagnostics): void {
  const loops = cyclicComponents(draft.steps, before);
  if (loops.length === 0) return;
  const loopOf = new Map(loops.flatMap((loop) => loop.map((step) => [step, loop] as const)));
  const inLoops = draft.soft.filter(
    ({ from, to }) => loopOf.has(from) && loopOf.get(from) === loopOf.get(to) && from.after.has(to),
  );
  for (const { from, to, isCustomary } of inLoops) if (isCustomary) from.after.delete(to);
  for (const { from, to, isCustomary } of inLoops) if (!isCustomary) from.after.add(to);
  for (const loop of cyclicComponents(draft.steps, before)) postponeLateDeletes(loop, gates, late, diagnostics);

  const reported = new Set<ScopedRollout>();
  for (const loop of cyclicComponents(draft.steps, before)) {
    const gate = loop.find((step) => gates.has(step));
    const rollout = gate && gates.get(gate);
    if (!gate || !rollout || reported.has(rollout)) continue;
    reported.add(rollout);
    diagnostics.add(contradiction(shortestPath(gate, gate, before) ?? [], rollout));
  }
}

/**
 * A resource that reads all members, as a DNS record does, changes only after the last batch. The old objects that it
 * uses until then are deleted after it, so their batches cannot wait for that.
 */
function postponeLateDeletes(
  loop: readonly Step[],
  gates: Gates,
  late: ReadonlySet<Planned>,
  diagnostics: Diagnostics,
): void {
  const own = loop.filter((step) => gates.has(step));
  const rollouts = new Set(own.flatMap((gate) => gates.get(gate) ?? []));
  const inside = new Set([...rollouts].flatMap(({ members }) => members.flatMap(({ planned }) => planned)));
  const readers = loop.filter(({ kind, planned }) => kind === "write" && planned && !inside.has(planned));
  const followers = new Map<Step, Step[]>();
  for (const step of loop)
    for (const earlier of gates.has(step) ? [] : step.after) getOrAdd(followers, earlier, () => []).push(step);
  const waiting = reachable(readers, (step) => followers.get(step) ?? []);
  const postponed = [...waiting].filter(({ kind, planned }) => kind === "delete" && planned && late.has(planned));
  if (postponed.length === 0) return;
  for (const step of postponed) step.outlastsBatch = true;
  for (const { after } of gates.keys()) for (const step of after) if (step.outlastsBatch) after.delete(step);
  for (const { address, block } of rollouts) {
    const detail = `${readers[0]?.planned?.id} uses the members of ${address}, and changes after their last batch. Their new objects are created batch by batch, and the old ones are deleted once it has changed.`;
    diagnostics.warn("Old objects outlast their batches", detail, block.range);
  }
}

const LONGEST_LISTING = 10;

/** `way` leads from a gate through the batch before it, and on to a step of a later batch. */
function contradiction(way: readonly Step[], { block }: ScopedRollout): Diagnostic {
  const steps = way.flatMap(({ kind, planned }) => (planned ? [{ kind, planned }] : []));
  const nameOf = ({ kind, planned }: (typeof steps)[number]): string =>
    kind === "delete" ? `the destroy of ${planned.id}` : planned.id;
  const links = steps.flatMap((from, at) => {
    const to = steps[at + 1];
    if (!to) return [];
    const edge = edgeBetween(from.planned, to.planned) ?? edgeBetween(to.planned, from.planned);
    const why = edge ? `: ${describeOrigin(edge)}, at ${fileAndLine(edge.range)}` : "";
    return [{ line: `  ${nameOf(from)} waits for ${nameOf(to)}${why}`, range: edge?.range }];
  });
  const advice = steps.some(({ kind }) => kind === "delete")
    ? "A resource that all members use needs create_before_destroy. So does one that uses all members and is replaced with them. Or make this change without the rollout."
    : "Let each member use only its own instances, as with [each.key] or [count.index], or take one of these blocks out of the rollout.";
  return {
    severity: "error",
    summary: `The batches of rollout "${block.name}" contradict a dependency`,
    detail: [
      `A batch of the rollout at ${fileAndLine(block.range)} must end before the next begins, but it waits for a later one:`,
      ...links.slice(0, LONGEST_LISTING).map(({ line }) => line),
      ...(links.length > LONGEST_LISTING ? [`  and ${links.length - LONGEST_LISTING} more`] : []),
      advice,
    ].join("\n"),
    range: links.find(({ range }) => range)?.range ?? block.range,
  };
}

/** What the one's block says that leads to the other's. */
function edgeBetween({ id, node: from }: Planned, { id: otherId, node: other }: Planned): Edge | undefined {
  if (!from || !other || id === otherId) return undefined;
  const isWhole = ({ to, relationship }: Edge): boolean => to === other && !relationship?.byMember;
  return from.edges.find(isWhole) ?? from.edges.find(({ to }) => reachable([to], awaited).has(other));
}
