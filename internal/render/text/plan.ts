import { totalsOf, type Action, type Change, type Plan } from "../../plan/plan.ts";
import { checkSentence, warningSentence } from "../causes.ts";
import { outputLines, secretsOfPlan } from "../diff/change.ts";
import { deferredSentence, noChangesSentence, planSummary, SYMBOLS, unplannedSentence } from "../headings.ts";
import { policyText } from "../policies.ts";
import { oneLine } from "../prose.ts";
import { rolloutsText } from "../rollouts.ts";
import { failedChecks, shownParts } from "../shown-plan.ts";
import { closingText } from "./causes.ts";
import { renderChange, renderDrift, renderInvocation, renderLines, type ChangeContext } from "./change.ts";
import { paint, paintSymbol, type Style } from "./style.ts";

const LEGEND: readonly (readonly [Action, string])[] = [
  ["create", "create"],
  ["update", "update in-place"],
  ["delete", "destroy"],
  ["delete-then-create", "destroy and then create replacement"],
  ["create-then-delete", "create replacement and then destroy"],
  ["read", "read (data resources)"],
  ["forget", "forget"],
  ["forget-then-create", "forget and then create replacement"],
];

/** A change at a time, so that a huge plan need not be held whole. */
export function* planText(plan: Plan, { style, concise }: Pick<ChangeContext, "style" | "concise">): Generator<string> {
  const { changes, drift, hasOutputs, isWaiting, isEmpty } = shownParts(plan);
  if (isEmpty) return yield `\n${paint(style, "bold", paint(style, "green", noChangesSentence(plan.mode)))}\n`;
  const context = { schemas: plan.schemas, secrets: secretsOfPlan(plan), style, concise };
  if (drift.length > 0) yield* driftText(drift, plan.mode === "refresh-only", context);
  if (changes.length > 0) yield* changesText(changes, context);
  for (const invocation of plan.invoked ?? []) yield `\n${renderInvocation(invocation, context)}`;
  yield* rolloutsText(plan, style);
  yield* section("Deferred until the rest is applied:", plan.deferred.map(deferredSentence), style);
  yield* section("Could not be planned:", plan.unplanned.map(unplannedSentence), style);
  if (changes.length > 0 || isWaiting || plan.invoked)
    yield `\n${paint(style, "bold", planSummary(totalsOf(plan.changes, plan.invoked)))}\n`;
  if (hasOutputs) yield `\nChanges to Outputs:\n${outputsText(plan, context)}`;
  if (hasOutputs && changes.length === 0 && !isWaiting) {
    yield "\nYou can apply this plan to save these new output values to the state, without changing any real infrastructure.\n";
  }
  yield* policyText(plan, style);
  yield* closingText(plan, style);
}

/** For a saved plan. The run that made it reported these as diagnostics. */
export function concernsText(plan: Plan, style: Style): string {
  return [
    ...section("Failed checks:", failedChecks(plan).map(checkSentence), style),
    ...section("Warnings:", (plan.warnings ?? []).map(warningSentence), style),
  ].join("");
}

function* driftText(drift: readonly Change[], refreshOnly: boolean, context: ChangeContext): Generator<string> {
  yield `\n${paint(context.style, "bold", "Note: Objects have changed outside of cairn")}\n`;
  if (!refreshOnly) yield "\nThese changes were made since the last apply, and may have affected this plan:\n";
  yield* spaced(drift, (change) => renderDrift(change, context), context);
  yield refreshOnly
    ? "\nThis is a refresh-only plan: applying it records these changes in the state, and does not undo them.\n"
    : "\nUnless the configuration now says the same, or ignores those attributes, the plan may undo or answer them.\n";
}

function* changesText(changes: readonly Change[], context: ChangeContext): Generator<string> {
  const actions = new Set(changes.map(({ action }) => action));
  const legend = LEGEND.filter(([action]) => actions.has(action));
  if (!context.concise && legend.length > 0) {
    yield "\nResource actions are indicated with the following symbols:\n";
    for (const [action, words] of legend) yield `${paintSymbol(context.style, SYMBOLS[action].padStart(3))} ${words}\n`;
  }
  yield "\ncairn will perform the following actions:\n";
  yield* spaced(changes, (change) => renderChange(change, context), context);
}

function* spaced(
  changes: readonly Change[],
  render: (change: Change) => string,
  { concise }: ChangeContext,
): Generator<string> {
  if (concise) yield "\n";
  for (const change of changes) yield concise ? render(change) : `\n${render(change)}`;
}

function* section(title: string, sentences: readonly string[], style: Style): Generator<string> {
  if (sentences.length > 0) yield `\n${paint(style, "bold", title)}\n\n`;
  for (const sentence of sentences) yield `  # ${sentence}\n`;
}

function outputsText({ outputChanges }: Plan, { secrets, style, concise }: ChangeContext): string {
  if (!concise)
    return renderLines(outputLines(outputChanges, { secrets, showSensitive: style.showSensitive }), 0, style);
  const changed = outputChanges.filter(({ action }) => action !== "no-op");
  return changed.map(({ name, action }) => `  ${paintSymbol(style, SYMBOLS[action])} ${oneLine(name)}\n`).join("");
}
