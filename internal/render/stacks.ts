// What is said about each of many stacks, in every view. Each text is one printable line.
import { hasChanges, totalsOf, type Plan, type Totals } from "../plan/plan.ts";
import type { ApplyResult } from "../plan/results.ts";
import type { StackPlan } from "../plan/stacks-plan.ts";
import type { Held, StackApplied } from "../plan/stacks.ts";
import { applySummary, planSummary } from "./headings.ts";
import { oneLine } from "./prose.ts";

function heldSentence({ status, because }: Pick<StackApplied, "status" | "because"> | Held): string {
  if (status === "failed") return "failed";
  if (because === undefined) return "skipped, because the run was interrupted";
  return oneLine(
    status === "deferred" ? `deferred, because ${because} has deferred work` : `skipped, because ${because} failed`,
  );
}

/** As in `1 to add, 0 to change, 1 to destroy`. */
export function stackPlanSentence(each: StackPlan): string {
  if (each.status === "stored") return "not in this plan, so its stored outputs are used";
  if (each.status !== "planned") return heldSentence(each);
  const { plan } = each;
  const counts = planSummary(totalsOf(plan.changes)).replace(/^Plan: |\.$/g, "");
  const own = plan.mode === "refresh-only" ? `${plan.drift.length} changed outside cairn` : counts;
  const outputs = plan.outputChanges.some(({ action }) => action !== "no-op") && !/[1-9]/.test(own);
  const parts = [
    !hasChanges(plan) && plan.unplanned.length === 0 ? "no changes" : own,
    outputs && "its outputs change",
    plan.deferred.length > 0 && `${plan.deferred.length} deferred`,
    plan.unplanned.length > 0 && `${plan.unplanned.length} could not be planned`,
  ];
  return parts.filter(Boolean).join(", ");
}

export function stackAppliedSentence(applied: StackApplied, mode: Plan["mode"]): string {
  return applied.result && applied.status !== "skipped" ? applySummary(applied.result, mode) : heldSentence(applied);
}

/** Of all the stacks together. */
export function totalResult(stacks: readonly StackApplied[], errors: boolean): ApplyResult {
  const results = stacks.flatMap(({ result }) => result ?? []);
  const sum = (name: keyof Totals): number => results.reduce((total, { totals }) => total + (totals[name] ?? 0), 0);
  return {
    resources: results.flatMap(({ resources }) => resources),
    totals: {
      import: sum("import"),
      add: sum("add"),
      change: sum("change"),
      destroy: sum("destroy"),
      forget: sum("forget"),
      invoke: sum("invoke") || undefined,
    },
    interrupted: results.some(({ interrupted }) => interrupted),
    errors: errors || stacks.some(({ status }) => status === "failed" || status === "skipped"),
  };
}

/** One line for each, with the sentences in a column. */
export function stackTable(rows: readonly (readonly [name: string, sentence: string])[]): string[] {
  const width = Math.min(40, Math.max(0, ...rows.map(([name]) => name.length)));
  return rows.map(([name, sentence]) => `${oneLine(name).padEnd(width)}  ${sentence}`);
}
