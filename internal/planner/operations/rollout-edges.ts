// The edges that make one batch of a rollout end before the next begins.
import type { Diagnostic, Diagnostics } from "../../diagnostics/diagnostic.ts";
import { fileAndLine } from "../../diagnostics/source.ts";
import { cyclicComponents, reachable, shortestPath } from "../../evaluator/graph/digraph.ts";
import { awaited, describeOrigin, type Edge } from "../../evaluator/graph/graph.ts";
import { locationOf } from "../../plan/plan.ts";
import type { PlannedRollout, RolloutMember } from "../../plan/rollouts.ts";
import type { Planned } from "../pass-results.ts";
import { inBatches, lostMembers, standingOf } from "../rollouts/batches.ts";
import { isChanged, type Member, type ScopedRollout } from "../rollouts/members.ts";
import type { Draft, Step } from "./draft.ts";

/** A batch waits for one gate, and that for the batch before, so N members cost O(N) edges. */
export function addRolloutEdges(
  draft: Draft,
  rollouts: readonly ScopedRollout[],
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
      gate = draft.add("barrier", undefined, batch.flatMap(stepsOf));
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
  if (gates.size > 0) resolveLoops(draft, gates, diagnostics);
  return planned;
}

const before = ({ after }: Step): Iterable<Step> => after;

/** An order that is only customary gives way to the batches. Any other that they contradict is an error. */
function resolveLoops(draft: Draft, gates: ReadonlyMap<Step, ScopedRollout>, diagnostics: Diagnostics): void {
  const loops = cyclicComponents(draft.steps, before);
  if (loops.length === 0) return;
  const loopOf = new Map(loops.flatMap((loop) => loop.map((step) => [step, loop] as const)));
  const inLoops = draft.soft.filter(
    ({ from, to }) => loopOf.has(from) && loopOf.get(from) === loopOf.get(to) && from.after.has(to),
  );
  for (const { from, to, isCustomary } of inLoops) if (isCustomary) from.after.delete(to);
  for (const { from, to, isCustomary } of inLoops) if (!isCustomary) from.after.add(to);

  const reported = new Set<ScopedRollout>();
  for (const loop of cyclicComponents(draft.steps, before)) {
    const gate = loop.find((step) => gates.has(step));
    const rollout = gate && gates.get(gate);
    if (!gate || !rollout || reported.has(rollout)) continue;
    reported.add(rollout);
    diagnostics.add(contradiction(shortestPath(gate, gate, before) ?? [], rollout));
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
    ? "A resource that all members use needs create_before_destroy. One that uses all members cannot follow them batch by batch: split it into one for each member, and put that in the rollout. Or make this change without the rollout."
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
