import { isError, type Diagnostic } from "../../diagnostics/diagnostic.ts";
import { printable } from "../../diagnostics/safe-text.ts";
import type { Range } from "../../diagnostics/source.ts";
import { counted } from "../../lang/wording.ts";
import { abridged, clipped, oneLine } from "../prose.ts";
import { paint, type Color, type Style } from "./style.ts";

const LONGEST_SOURCE_LINE = 160;
const LONGEST_PROSE_LINE = 4000;
const MOST_SOURCE_LINES = 4;

/** How many of a kind are shown before the rest are only counted. */
const MOST_SIMILAR = { warning: 3, error: 10 } as const;

/** Ends in a newline. */
function renderDiagnostic(diagnostic: Diagnostic, style: Style): string {
  const { summary, detail, range, address, stack, values = [] } = diagnostic;
  const [word, color] = isError(diagnostic) ? (["Error", "red"] as const) : (["Warning", "yellow"] as const);
  const lines = [
    ...(stack === undefined ? [] : [`  in the stack ${oneLine(stack)}${(address ?? range) ? "," : ":"}`]),
    ...(address === undefined ? [] : [`  with ${oneLine(address)}${range ? "," : ":"}`]),
    ...(range ? snippet(range, color, style) : []),
    ...values.flatMap(({ expression, value }) => prose(`${expression} is ${value}`).map((line) => `    | ${line}`)),
    ...(detail === "" ? [] : prose(detail.trimEnd())),
  ];
  const title = paint(style, "bold", `${paint(style, color, `${word}:`)} ${prose(summary).join("\n")}`);
  return lines.length === 0 ? `${title}\n` : `${title}\n\n${lines.join("\n")}\n`;
}

/** For each severity, whether one summary is enough to make diagnostics similar. */
export type Consolidation = Readonly<Record<Diagnostic["severity"], boolean>>;

/** Each after a blank line. Errors with one summary and one position are always similar: a block's instances repeat them. */
export function renderDiagnostics(
  diagnostics: readonly Diagnostic[],
  style: Style,
  consolidate: Consolidation = { warning: true, error: false },
): string {
  const kindOf = ({ severity, summary, range }: Diagnostic, at: number): string => {
    if (consolidate[severity]) return `${severity} ${summary}`;
    return severity === "error" && range ? `error ${summary} ${range.file.name} ${range.start}` : String(at);
  };
  const kinds = diagnostics.map(kindOf);
  const totals = new Map<string, number>();
  const ranks = kinds.map((kind) => totals.set(kind, (totals.get(kind) ?? 0) + 1).get(kind)!);
  const texts = diagnostics.map((diagnostic, at) => {
    const most = MOST_SIMILAR[diagnostic.severity];
    if (ranks[at]! > most) return "";
    const more = ranks[at] === most ? totals.get(kinds[at]!)! - most : 0;
    const folded = more > 0 ? `\n(and ${counted(more, `more similar ${diagnostic.severity}`)})\n` : "";
    return `\n${renderDiagnostic(diagnostic, style)}${folded}`;
  });
  return texts.join("");
}

function prose(text: string): string[] {
  return text.split(/\r?\n/).map((line) => printable(abridged(line, LONGEST_PROSE_LINE)));
}

function snippet({ file, start, end }: Range, color: Color, style: Style): string[] {
  const [first, last] = [file.lineOf(start), file.lineOf(Math.max(start, end - 1))];
  const block = file.blockAt(start);
  const lines = [
    oneLine(`  on ${file.name} line ${first}${block ? `, in ${clipped(block, LONGEST_SOURCE_LINE)}` : ""}:`),
  ];
  const shown = Math.min(last, first + MOST_SOURCE_LINES - 1);
  const width = Math.max(String(shown).length, 4);
  for (let line = first; line <= shown; line++) {
    const offset = file.lineStart(line);
    const [lead, marked, rest] = excerpt(file.lineText(line), Math.max(start - offset, 0), end - offset);
    lines.push(`${String(line).padStart(width)}: ${lead}${marked}${rest}`.trimEnd());
    if (line > first) continue;
    // Tabs stay tabs, so that the marks line up however wide a terminal draws them.
    const carets = "^".repeat(Math.max(Array.from(marked).length, 1));
    lines.push(`${" ".repeat(width + 2)}${lead.replace(/[^\t]/gu, " ")}${paint(style, color, carets)}`);
  }
  return shown < last ? [...lines, `${" ".repeat(width + 2)}...`] : lines;
}

/** A line cut into what precedes the marked part, that part, and what follows. Of a huge line only the part around it. */
function excerpt(text: string, from: number, to: number): [string, string, string] {
  const start = text.length <= LONGEST_SOURCE_LINE ? 0 : Math.max(from - LONGEST_SOURCE_LINE / 4, 0);
  const end = start + LONGEST_SOURCE_LINE;
  const piece = (a: number, b: number): string => printable(text.slice(a, Math.min(b, end)).toWellFormed());
  return [
    (start > 0 ? "..." : "") + piece(start, from),
    piece(from, to),
    piece(to, end) + (end < text.length ? "..." : ""),
  ];
}
