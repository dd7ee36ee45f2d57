import { objectId, type InstanceAddress } from "../../addresses/resource.ts";
import { quoted } from "../../diagnostics/safe-text.ts";
import type { ActionInvocation } from "../../plan/actions.ts";
import { isReplace, schemaOf, type Change, type Schemas } from "../../plan/plan.ts";
import type { Secrets } from "../../values/secrets.ts";
import { invocationSentence } from "../actions.ts";
import { changeLines, invocationLines } from "../diff/change.ts";
import { FORCES_REPLACEMENT, type DiffLine } from "../diff/writer.ts";
import { driftHeadingOf, forcedBy, headingOf, remarksOn, SYMBOLS, warningsOn } from "../headings.ts";
import { paint, paintSymbol, type Style } from "./style.ts";

export interface ChangeContext {
  readonly schemas: Schemas;
  readonly secrets: Secrets;
  readonly style: Style;
  /** One line for each change. */
  readonly concise?: boolean;
}

const bracketed = (remark: string): string => `(${remark})`;

export function renderChange(change: Change, context: ChangeContext): string {
  const remarks = [...remarksOn(change).map(bracketed), ...warningsOn(change)];
  return renderUnder(headingOf(change), remarks, change, context);
}

export function renderDrift(change: Change, context: ChangeContext): string {
  return renderUnder(driftHeadingOf(change), [], change, context);
}

/** An action that `-invoke` named. */
export function renderInvocation(invocation: ActionInvocation, { secrets, style, concise }: ChangeContext): string {
  const lines = concise ? [] : invocationLines(invocation, { secrets, showSensitive: style.showSensitive });
  return `  # ${paint(style, "bold", invocationSentence(invocation))}\n${renderLines(lines, 0, style)}`;
}

function renderUnder(heading: string, remarks: readonly string[], change: Change, context: ChangeContext): string {
  const { schemas, secrets, style, concise } = context;
  const { address, action, provider } = change;
  const symbol = paintSymbol(style, SYMBOLS[action].padStart(3));
  const title = paintHeading(heading, change, style);
  if (concise) return `${[symbol, title, ...forcedBy(change).map(bracketed), ...remarks].join(" ")}\n`;
  const options = { secrets, showSensitive: style.showSensitive };
  const lines = changeLines(change, schemaOf(schemas, provider.source, address)?.block, options);
  const comments = [title, ...remarks].map((text) => `  # ${text}\n`).join("");
  return `${comments}${symbol} ${renderResource(address, lines, 1, style)}`;
}

function paintHeading(heading: string, { address, action }: Change, style: Style): string {
  if (!style.color) return heading;
  const id = objectId(address);
  if (!heading.startsWith(`${id} `)) return paint(style, "bold", heading);
  const predicate = heading.slice(id.length);
  return (
    paint(style, "bold", id) + (action === "delete" || isReplace(action) ? paint(style, "red", predicate) : predicate)
  );
}

/** Each line ends in a newline, and is indented by `depth` more levels. */
export function renderLines(lines: readonly DiffLine[], depth: number, style: Style): string {
  return lines.map((line) => renderLine(line, depth, style)).join("");
}

function renderLine({ indent, symbol, text, note, comment }: DiffLine, depth: number, style: Style): string {
  if (text === "" && symbol === " ") return "\n";
  const remark = note ? paint(style, note.includes(FORCES_REPLACEMENT) ? "red" : "gray", ` # ${note}`) : "";
  const body = comment ? paint(style, "gray", text) : text;
  return `${"    ".repeat(depth + indent)}  ${paintSymbol(style, symbol)} ${body}${remark}\n`;
}

/** As in `resource "aws_vpc" "main" {`, the lines, and the closing brace. */
export function renderResource(
  address: InstanceAddress,
  lines: readonly DiffLine[],
  depth: number,
  style: Style,
): string {
  const { mode, type, name } = address;
  const header = `${mode === "managed" ? "resource" : mode} ${quoted(type)} ${quoted(name)} {`;
  return lines.length === 0
    ? `${header}}\n`
    : `${header}\n${renderLines(lines, depth, style)}${"    ".repeat(depth)}}\n`;
}
