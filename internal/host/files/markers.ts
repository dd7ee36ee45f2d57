// The comment lines around a `host_block`.
import { Failure } from "../../platform/failure.ts";
import type { Line } from "./text.ts";

/** A marker is known by these words alone, so a block is still found after its `comment` has changed. */
const MARKER = /\b(BEGIN|END) cairn "([^"]+)"/;

export const holdsMarker = (text: string): boolean => MARKER.test(text);

export function markerLine(word: "BEGIN" | "END", name: string, comment: string): string {
  const words = `${word} cairn "${name}"`;
  return comment.includes("%s") ? comment.replace("%s", () => words) : `${comment} ${words}`;
}

/** The indexes of its two markers. */
export interface Block {
  readonly begin: number;
  readonly end: number;
}

function markersIn(lines: readonly Line[]): { at: number; begins: boolean; name: string }[] {
  return lines.flatMap(({ text }, at) => {
    const [, word, name] = MARKER.exec(text) ?? [];
    return name === undefined ? [] : { at, begins: word === "BEGIN", name };
  });
}

/** Refuses to guess where a block ends, since a wrong guess would delete somebody's lines. */
export function findBlock(lines: readonly Line[], name: string, path: string): Block | undefined {
  const all = markersIn(lines);
  const own = all.filter((marker) => marker.name === name);
  const [first, second] = own;
  if (!first) return undefined;
  const isPair = own.length === 2 && first.begins && second?.begins === false && all[all.indexOf(first) + 1] === second;
  if (isPair) return { begin: first.at, end: second.at };
  const found = own.slice(0, 10).map(({ at, begins }) => `${begins ? "BEGIN" : "END"} on line ${at + 1}`);
  const detail = `${path} has its ${found.join(", ")}. Edit it to have one BEGIN and then one END, with no other block between them.`;
  throw new Failure("The block's markers are damaged", detail, "name");
}

/** The indexes of the lines that are in no block, and that pass the test. */
export function outsideBlocks(lines: readonly Line[], test: (line: Line) => boolean): number[] {
  const inside = new Uint8Array(lines.length);
  markersIn(lines).forEach(({ at, begins, name }, index, all) => {
    const next = all[index + 1];
    inside.fill(1, at, (begins && next?.begins === false && next.name === name ? next.at : at) + 1);
  });
  return lines.flatMap((line, at) => (!inside[at] && test(line) ? at : []));
}
