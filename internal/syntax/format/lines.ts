import { countGraphemes } from "../../values/graphemes.ts";
import { spaced } from "./spacing.ts";
import { nestingOf, type Token } from "./tokens.ts";

const INDENT = "  ";

/** A line in three columns. The last two line up with those of the lines around it. */
interface Line {
  text: string;
  /** From the equals sign on, for an argument that ends on this line. */
  readonly value?: string;
  readonly comment?: string;
}

/** A heredoc counts as part of the line that starts it. */
function* linesOf(tokens: readonly Token[]): Generator<Token[]> {
  let start = 0;
  for (const [at, { kind, text }] of tokens.entries()) {
    const endsLine = kind === "newline" || (kind === "comment" && text.endsWith("\n"));
    if (endsLine || at === tokens.length - 1) yield tokens.slice(start, (start = at + 1));
  }
}

/** How many brackets the tokens leave open. */
const balanceOf = (tokens: readonly Token[]): number => tokens.reduce((total, token) => total + nestingOf(token), 0);

/** What a heredoc's interpolation leaves open does not indent the lines after it. */
function beforeHeredoc(tokens: readonly Token[]): readonly Token[] {
  const heredoc = tokens.findIndex(({ kind }) => kind === "heredoc");
  return heredoc < 0 ? tokens : tokens.slice(0, heredoc);
}

/** Each line that leaves brackets open adds one level, however many they are. */
class Indentation {
  readonly #levels: number[] = [];

  next(balance: number): string {
    for (let closed = -balance; closed > 0 && this.#levels.length > 0;) {
      closed -= this.#levels.pop()!;
      if (closed < 0) this.#levels.push(-closed);
    }
    const indent = INDENT.repeat(this.#levels.length);
    if (balance > 0) this.#levels.push(balance);
    return indent;
  }
}

function splitLine(tokens: readonly Token[], indent: string): Line {
  const comment = tokens.length > 1 && tokens.at(-1)!.kind === "comment" ? tokens.at(-1)!.text : undefined;
  const code = comment === undefined ? tokens : tokens.slice(0, -1);
  const sign = code.findIndex(({ kind }, at) => kind === "=" && at > 0);
  if (sign < 0 || balanceOf(code.slice(sign)) !== 0) return { text: indent + spaced(code), comment };
  return { text: indent + spaced(code.slice(0, sign)), value: spaced(code.slice(sign)), comment };
}

/** Appends a column to each line that has it, at the same place throughout a run of such lines. */
function appendColumn(lines: readonly Line[], column: "value" | "comment"): void {
  for (let start = 0, end = 0; start < lines.length; start = ++end) {
    while (lines[end]?.[column] !== undefined) end++;
    const run = lines.slice(start, end);
    const widest = run.reduce((most, { text }) => Math.max(most, countGraphemes(text)), 0);
    for (const line of run) line.text += " ".repeat(widest - countGraphemes(line.text) + 1) + line[column];
  }
}

/** Indents, spaces and aligns. Line breaks stay where they are. */
export function layOut(tokens: readonly Token[]): string {
  const indentation = new Indentation();
  const lines = Array.from(linesOf(tokens), (line) =>
    splitLine(line, line[0]!.kind === "newline" ? "" : indentation.next(balanceOf(beforeHeredoc(line)))),
  );
  appendColumn(lines, "value");
  appendColumn(lines, "comment");
  return lines.map(({ text }) => text).join("");
}
