// What the screens are made of: lines of printable text, already fitted to the terminal.
import stringWidth from "string-width";

export type Tone = "strong" | "faint" | "added" | "changed" | "removed" | "danger" | "alarm" | "info" | "selected";

export interface Span {
  readonly text: string;
  readonly tone?: Tone;
}

export type Line = readonly Span[];

export interface Size {
  readonly columns: number;
  readonly rows: number;
}

export const span = (text: string, tone?: Tone): Span => ({ text, tone });

export const formatCount = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

/** ASCII and what the frames are drawn with: each takes one column, and needs no segmenting. */
const NARROW = /^[ -~─│├└▸▾×█░…]*$/;
const graphemes = new Intl.Segmenter();

const widthOfText = (text: string): number => (NARROW.test(text) ? text.length : stringWidth(text));

export function widthOf(line: Line): number {
  return line.reduce((sum, { text }) => sum + widthOfText(text), 0);
}

/** No code unit takes more than two columns, so most lines need no measuring. A very long one is not measured either. */
export function fits(line: Line, width: number): boolean {
  const units = line.reduce((sum, { text }) => sum + text.length, 0);
  return units * 2 <= width || (units <= width && widthOf(line) <= width);
}

/** The longest start of the text that fits. */
function headOf(text: string, width: number): string {
  // No character worth keeping whole takes more code units than this for each of its columns.
  const start = text.slice(0, Math.max(width, 0) * 16);
  if (NARROW.test(start)) return start.slice(0, width);
  let used = 0;
  for (const { segment, index } of graphemes.segment(start)) {
    used += widthOfText(segment);
    // Even a character that is too wide goes somewhere, or wrapping would never end.
    if (used > width) return start.slice(0, index === 0 && width >= 2 ? segment.length : index);
  }
  return start;
}

function split(line: Line, width: number): [head: Line, rest: Line] {
  let room = width;
  for (const [at, { text, tone }] of line.entries()) {
    const head = headOf(text, room);
    if (head !== text)
      return [
        [...line.slice(0, at), span(head, tone)],
        [span(text.slice(head.length), tone), ...line.slice(at + 1)],
      ];
    room -= widthOfText(text);
  }
  return [line, []];
}

export function truncated(line: Line, width: number): Line {
  return fits(line, width) || split(line, width)[1].length === 0
    ? line
    : [...split(line, width - 1)[0], span("…", "faint")];
}

/** Cuts from the middle, since addresses that look alike differ at their end. */
export function shortened(text: string, width: number): string {
  if (widthOfText(text) <= width) return text;
  const characters = Array.from(text).slice(-Math.max(Math.floor(width / 2), 1));
  while (characters.length > 1 && widthOfText(characters.join("")) > width / 2) characters.shift();
  const tail = characters.join("");
  return `${headOf(text, width - 1 - widthOfText(tail))}…${tail}`;
}

/** How far from the edge a space may be, for a line to break there. */
const RAGGED_COLUMNS = 40;

function splitAtSpace(line: Line, width: number): [head: Line, rest: Line] {
  const [head, rest] = split(line, width);
  const text = head.map((each) => each.text).join("");
  const end = widthOfText(text.slice(0, text.lastIndexOf(" ") + 1));
  return rest.length > 0 && end > Math.max(width - RAGGED_COLUMNS, width / 4) ? split(line, end) : [head, rest];
}

/** Drops nothing, not even a space. Later lines are indented. */
export function wrapped(line: Line, width: number, indent: number): Line[] {
  const margin = span(" ".repeat(Math.min(indent, Math.floor(width / 2))));
  let [head, rest] = splitAtSpace(line, width);
  const lines = [head];
  while (rest.length > 0) {
    [head, rest] = splitAtSpace(rest, Math.max(width - margin.text.length, 2));
    lines.push([margin, ...head]);
  }
  return lines;
}

/** Exactly as wide as `width`. */
export function padded(line: Line, width: number): Line {
  const fitted = truncated(line, width);
  return [...fitted, span(" ".repeat(Math.max(width - widthOf(fitted), 0)))];
}

/** `right` ends at the edge, and `left` gives way to it. */
export function justified(left: Line, right: Line, width: number): Line {
  const start = truncated(left, Math.max(width - widthOf(right) - 2, 1));
  return [...start, span(" ".repeat(Math.max(width - widthOf(start) - widthOf(right), 1))), ...right];
}
