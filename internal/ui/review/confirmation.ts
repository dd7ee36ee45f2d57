// The last page before an apply: what would be left broken, and then all that is destroyed.
import { formatAction } from "../../addresses/action.ts";
import { instanceId } from "../../addresses/resource.ts";
import { invocationsOf } from "../../plan/actions.ts";
import { totalsOf, type Plan } from "../../plan/plan.ts";
import { planSummary } from "../../render/headings.ts";
import { oneLine } from "../../render/prose.ts";
import { batchLines, rolloutSentence, shownRollouts } from "../../render/rollouts.ts";
import { formatCount, span, type Line } from "../line.ts";
import type { Breakage } from "./broken.ts";
import { section } from "./detail.ts";
import type { ChangeEntry, Kind } from "./entries.ts";
import type { Selection } from "./selection.ts";

export function confirmation(
  all: readonly ChangeEntry[],
  { invoked, deferred, rollouts }: Pick<Plan, "invoked" | "deferred" | "rollouts">,
  selection: Selection,
  broken: readonly Breakage[],
): Line[] {
  const remaining = all.filter((entry) => !selection.reasonFor(entry));
  const changes = remaining.map(({ change }) => change);
  const actions = invocationsOf({ changes, invoked }).map(({ address, by }) => [
    span("    * ", "info"),
    span(oneLine(formatAction(address))),
    span(by ? oneLine(` for ${instanceId(by)}`) : "", "faint"),
  ]);
  const listing = (kind: Kind, title: string): Line[] => {
    const entries = remaining.filter((entry) => entry.kind === kind);
    return section(`${title} (${formatCount(entries.length)})`, entries.map(lineOf));
  };
  const replaces = remaining.some(({ kind }) => kind === "replace");
  const forgotten = remaining.filter(({ change }) => change.action.startsWith("forget"));
  const destroys = replaces || remaining.some(({ kind }) => kind === "delete");
  const left = all.length - remaining.length;
  return [
    ...warningOf(broken),
    [span(planSummary(totalsOf(changes, invoked)), "strong")],
    ...(replaces ? [[span("A replacement counts as one to add and one to destroy.", "faint")]] : []),
    ...(destroys ? [] : [[span("Nothing is deleted or replaced.", "added")]]),
    ...(left > 0 ? [[span(`Left out: ${formatCount(left)}. The next plan proposes them again.`, "info")]] : []),
    ...(deferred.length > 0
      ? [[span(`Deferred: ${formatCount(deferred.length)}, not counted here. A later plan has them.`, "info")]]
      : []),
    ...listing("delete", "Deleted"),
    ...listing("replace", "Deleted and created anew"),
    ...section(`No longer managed, and left as they are (${formatCount(forgotten.length)})`, forgotten.map(lineOf)),
    ...shownRollouts({ rollouts }, new Set(remaining.map(({ id }) => id))).flatMap((rollout) =>
      section(
        rolloutSentence(rollout),
        batchLines(rollout).map((line) => [span(line)]),
      ),
    ),
    ...section(`Actions invoked (${formatCount(actions.length)})`, actions),
  ];
}

const lineOf = ({ symbol, tone, address }: ChangeEntry): Line => [
  span(`  ${symbol.padStart(3)} `, tone),
  span(address),
];

/** More would only bury the list of what is deleted. */
const MOST_BROKEN = 50;

function warningOf(broken: readonly Breakage[]): Line[] {
  if (broken.length === 0) return [];
  const more = broken.length - MOST_BROKEN;
  const count = `${formatCount(broken.length)} object${broken.length === 1 ? "" : "s"}`;
  return [
    [span(` This part would leave ${count} broken `, "alarm")],
    ...broken.slice(0, MOST_BROKEN).flatMap(({ kept, gone }) => [
      [span("  "), span(kept.address, "strong"), span(" is left out, and goes on using")],
      [span(`    ${gone.address}, `), span(`which is ${gone.kind === "delete" ? "deleted" : "replaced"}`, "danger")],
    ]),
    ...(more > 0 ? [[span(`  and ${formatCount(more)} more`, "faint")]] : []),
    [],
  ];
}
