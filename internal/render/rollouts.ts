// The batches of a plan's rollouts, in each format.
import type { ObjectId } from "../addresses/resource.ts";
import { counted } from "../lang/wording.ts";
import type { BatchEvent } from "../plan/events.ts";
import type { Plan } from "../plan/plan.ts";
import { listedBatches, type PlannedRollout, type RolloutMember } from "../plan/rollouts.ts";
import type { Json } from "../values/encodings/json-text.ts";
import { getOrAdd } from "../values/maps.ts";
import { listed, oneLine } from "./prose.ts";
import { paint, type Style } from "./text/style.ts";

const [MOST_BATCHES, MOST_MEMBERS] = [20, 20];

/** Without the members that have no change, or are left out: by the plan, or by a review that has `kept` the others. */
export function shownRollouts(
  { rollouts = [], leftOut }: Partial<Pick<Plan, "rollouts" | "leftOut">>,
  kept?: ReadonlySet<ObjectId>,
): PlannedRollout[] {
  return rollouts.flatMap((rollout) => {
    const batches = listedBatches(rollout.batches, (id) => (kept ? kept.has(id) : !leftOut?.has(id)));
    return batches.length > 0 ? [{ ...rollout, batches }] : [];
  });
}

/** As in `rollout.web: 5 members in 3 batches, and it stops at the first failure`. */
export function rolloutSentence({ address, batches, maxFailures }: PlannedRollout): string {
  const count = `${counted(batches.flat().length, "member")} in ${batches.length} batch${batches.length === 1 ? "" : "es"}`;
  const limit = maxFailures === 0 ? "at the first failure" : `once more than ${counted(maxFailures, "member")} failed`;
  return oneLine(`${address}: ${count}, stopping ${limit}`);
}

export function batchLines({ batches }: PlannedRollout): string[] {
  const nameOf = ({ key, standing }: RolloutMember): string => `${key}${standing ? ` (${standing})` : ""}`;
  const lines = batches
    .slice(0, MOST_BATCHES)
    .map((batch, at) => oneLine(`  batch ${at + 1}: ${listed(batch.map(nameOf), MOST_MEMBERS)}`));
  return batches.length > MOST_BATCHES ? [...lines, `  and ${batches.length - MOST_BATCHES} more`] : lines;
}

export function batchSentence({ rollout, stage, batch, batches, members }: BatchEvent): string {
  const [place, names] = [`batch ${batch} of ${batches}`, listed(members.map(String), MOST_MEMBERS)];
  const text =
    stage === "started" ? `Starting ${place}: ${names}` : `Stopped at ${place}, since ${names} did not succeed`;
  return oneLine(`${rollout}: ${text}`);
}

/** For each object in a rollout, as in `rollout.web: batch 2 of 3`. */
export function batchesByObject({ rollouts }: Pick<Plan, "rollouts">): Map<ObjectId, string[]> {
  const all = new Map<ObjectId, string[]>();
  for (const { address, batches } of shownRollouts({ rollouts })) {
    for (const [at, batch] of batches.entries()) {
      const text = oneLine(`${address}: batch ${at + 1} of ${batches.length}`);
      for (const id of batch.flatMap(({ objects }) => objects)) getOrAdd(all, id, () => []).push(text);
    }
  }
  return all;
}

export function* rolloutsText(plan: Plan, style: Style): Generator<string> {
  for (const rollout of shownRollouts(plan))
    yield `\n${[paint(style, "bold", rolloutSentence(rollout)), ...batchLines(rollout)].join("\n")}\n`;
}

export function rolloutToJson({ address, location, maxFailures, batches }: PlannedRollout): Json {
  return {
    address,
    filename: location.file,
    line: location.line,
    max_failures: maxFailures,
    batches: batches.map((batch) => batch.map(({ key, standing, objects }) => ({ key, standing, resources: objects }))),
  };
}
