// How a plan's text ends: the renames, the root causes, and after a refresh what the next apply would do.
import { movedBlock } from "../../plan/causes.ts";
import { isRealDrift } from "../../plan/changed-attributes.ts";
import type { Plan } from "../../plan/plan.ts";
import { causeItems, renamesSentence, type CauseItem } from "../causes.ts";
import { nextApplyItems } from "../drift-report.ts";
import { paint, paintSymbol, type Style } from "./style.ts";

export function causeText({ heading, lines }: CauseItem, style: Style): string {
  const below = lines.map(({ symbol, text }) => `    ${paintSymbol(style, symbol.padStart(3))} ${text}\n`);
  return `  ${paint(style, "bold", heading)}\n${below.join("")}`;
}

export function* closingText(plan: Plan, style: Style): Generator<string> {
  const { renames = [], nextApply, drift } = plan;
  if (renames.length > 0) yield `\n${paint(style, "bold", renamesSentence(renames))}\n`;
  for (const rename of renames) yield `\n${movedBlock(rename)}`;

  const items = causeItems(plan);
  if (items.length > 0) yield `\n${paint(style, "bold", "Root causes:")}\n\n`;
  for (const item of items) yield causeText(item, style);

  if (!nextApply) return;
  yield `\n${paint(style, "bold", "What the next apply would do:")}\n\n`;
  for (const line of nextApplyItems(drift.filter(isRealDrift), nextApply).flat()) yield `  ${line}\n`;
}
