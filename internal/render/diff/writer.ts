import { printable } from "../../diagnostics/safe-text.ts";
import { counted } from "../../lang/wording.ts";
import { align } from "./align.ts";

/** Added, removed, changed, or the same. */
export type LineSymbol = "+" | "-" | "~" | " ";

/** One line of a diff. Its text is printable, holds no line break, and is already masked. */
export interface DiffLine {
  /** In levels; a resource's own attributes are at 0. */
  indent: number;
  symbol: LineSymbol;
  text: string;
  /** A remark that follows the text, as in `forces replacement`. */
  note?: string;
  /** The text is a remark of ours, such as a count of what is hidden, and starts with `#`. */
  comment?: boolean;
}

export const FORCES_REPLACEMENT = "forces replacement";

/** Lines under construction. A value starts on the line that its name began. */
export class DiffWriter {
  readonly lines: DiffLine[] = [];

  get last(): DiffLine {
    return this.lines[this.lines.length - 1]!;
  }

  start(indent: number, symbol: LineSymbol, text = ""): DiffLine {
    this.lines.push({ indent, symbol, text });
    return this.last;
  }

  add(text: string): void {
    this.last.text += text;
  }

  comment(indent: number, text: string): void {
    this.start(indent, " ", `# ${text}`).comment = true;
  }

  hidden(indent: number, count: number, noun: string): void {
    if (count > 0) this.comment(indent, `(${counted(count, `unchanged ${noun}`)} hidden)`);
  }

  /** Draws the items that differ and `margin` items around each, and counts the rest where they would stand. */
  excerpt<T extends { readonly symbol: LineSymbol }>(
    items: readonly T[],
    { indent, margin, noun }: { indent: number; margin: number; noun: string },
    draw: (item: T) => void,
  ): void {
    const shown = new Uint8Array(items.length);
    items.forEach(({ symbol }, at) => symbol !== " " && shown.fill(1, Math.max(at - margin, 0), at + margin + 1));
    let passed = 0;
    for (const [at, item] of items.entries()) {
      if (shown[at]) {
        this.hidden(indent, passed, noun);
        draw(item);
      }
      passed = shown[at] ? 0 : passed + 1;
    }
    this.hidden(indent, passed, noun);
  }
}

export function addNote(line: DiffLine, note: string): void {
  line.note = line.note === undefined ? note : `${line.note}, ${note}`;
}

const CONTEXT_LINES = 3;

function linesOf(text: string | undefined): string[] {
  if (!text) return [];
  return (text.endsWith("\n") ? text.slice(0, -1) : text).split("\n");
}

/** A heredoc, as a line diff when its two sides differ. */
export function drawText(out: DiffWriter, indent: number, before: string | undefined, after: string | undefined): void {
  out.add("<<-EOT");
  const draw = ({ symbol, text }: { symbol: LineSymbol; text: string }): void => {
    out.start(indent + 1, symbol, printable(text));
  };
  if (before === undefined || after === undefined || before === after) {
    for (const text of linesOf(after ?? before)) draw({ symbol: " ", text });
  } else {
    if (before && after && before.endsWith("\n") !== after.endsWith("\n")) {
      addNote(out.last, `final newline ${after.endsWith("\n") ? "added" : "removed"}`);
    }
    const [old, next] = [linesOf(before), linesOf(after)];
    const lines = align(old, next).map(([from, to]): Parameters<typeof draw>[0] => {
      if (to === undefined) return { symbol: "-", text: old[from!]! };
      return { symbol: from === undefined ? "+" : " ", text: next[to]! };
    });
    out.excerpt(lines, { indent: indent + 1, margin: CONTEXT_LINES, noun: "line" }, draw);
  }
  out.start(indent, " ", "EOT");
}
