// The plan and the result of many stacks.
import { combinePlans } from "../../plan/combined.ts";
import { totalsOf, type Plan } from "../../plan/plan.ts";
import { plannedStacks, type StacksPlan } from "../../plan/stacks-plan.ts";
import type { StackApplied } from "../../plan/stacks.ts";
import { applySummary, isComplete, noChangesSentence, planSummary } from "../headings.ts";
import { oneLine } from "../prose.ts";
import { shownParts } from "../shown-plan.ts";
import { stackAppliedSentence, stackPlanSentence, stackTable, totalResult } from "../stacks.ts";
import { closingText } from "./causes.ts";
import type { ChangeContext } from "./change.ts";
import { renderApplied } from "./events.ts";
import { planText } from "./plan.ts";
import { paint, type Style } from "./style.ts";
import { renderOutputs } from "./value.ts";

const heading = (name: string, style: Style): string => `\n${paint(style, "bold", `=== Stack ${oneLine(name)} ===`)}\n`;

function table(rows: Parameters<typeof stackTable>[0], style: Style): string {
  const lines = stackTable(rows).map((line) => `  ${line}\n`);
  return rows.length === 0 ? "" : `\n${paint(style, "bold", "Stacks:")}\n\n${lines.join("")}`;
}

/** Each stack that has something to show, then the causes across them all, and a line for each. */
export function* stacksPlanText(all: StacksPlan, options: Pick<ChangeContext, "style" | "concise">): Generator<string> {
  const { style } = options;
  for (const { stack, plan } of plannedStacks(all)) {
    if (shownParts(plan).isEmpty) continue;
    yield heading(stack.name, style);
    yield* planText({ ...plan, rootCauses: undefined }, options);
  }
  const combined = combinePlans(all);
  yield* closingText({ ...combined, nextApply: undefined, renames: undefined }, style);
  yield table(
    all.stacks.map((each) => [each.stack.name, stackPlanSentence(each)]),
    style,
  );
  if (shownParts(combined).isEmpty)
    yield `\n${paint(style, "bold", paint(style, "green", noChangesSentence(all.mode)))}\n`;
  else if (all.mode !== "refresh-only") yield `\n${paint(style, "bold", planSummary(totalsOf(combined.changes)))}\n`;
}

export function stacksAppliedText(
  stacks: readonly StackApplied[],
  mode: Plan["mode"],
  errors: boolean,
  style: Style,
): string {
  const details = stacks.map(({ name, result, outputs }) => {
    const trouble = result && (!isComplete(result) || result.remaining) ? renderApplied(result, mode, style) : "";
    const values = outputs?.size && mode !== "destroy" ? `\nOutputs:\n\n${renderOutputs(outputs, style)}` : "";
    return trouble + values && heading(name, style) + trouble + values;
  });
  const total = totalResult(stacks, errors);
  const summary = paint(style, "bold", paint(style, isComplete(total) ? "green" : "red", applySummary(total, mode)));
  return `${details.join("")}${table(
    stacks.map((each) => [each.name, stackAppliedSentence(each, mode)]),
    style,
  )}\n${summary}\n`;
}
