// A text file as lines that keep their bytes, and the splices that edit it.

export interface Line {
  /** Without its ending. Latin-1 keeps any byte. */
  readonly raw: string;
  /** The same, read as UTF-8. */
  readonly text: string;
  /** Empty for a last line that has none. */
  readonly ending: string;
}

export interface Text {
  readonly byteOrderMark: string;
  readonly lines: readonly Line[];
}

/** Takes `count` lines out at an index of the unedited text, and puts raw ones there. */
export interface Splice {
  readonly at: number;
  readonly count: number;
  readonly added: readonly string[];
}

export const rawOf = (text: string): string => Buffer.from(text).toString("latin1");

export const textOfRaw = (raw: string): string =>
  /[\x80-\xff]/.test(raw) ? Buffer.from(raw, "latin1").toString() : raw;

export function parseText(bytes: Buffer): Text {
  const all = bytes.toString("latin1");
  const byteOrderMark = /^\xef\xbb\xbf/.exec(all)?.[0] ?? "";
  const lines = (all.slice(byteOrderMark.length).match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => {
    const ending = line.endsWith("\r\n") ? "\r\n" : line.endsWith("\n") ? "\n" : "";
    const raw = line.slice(0, line.length - ending.length);
    return { raw, text: textOfRaw(raw), ending };
  });
  return { byteOrderMark, lines };
}

/** Whether a splice adds lines after a last line that has no ending, and so gives it one. */
export function endsLastLine({ lines }: Text, splices: readonly Splice[]): boolean {
  return lines.at(-1)?.ending === "" && splices.some(({ at, added }) => at === lines.length && added.length > 0);
}

/**
 * The splices are in order, and do not overlap. A new line ends like the one that it replaces or follows. With
 * `unendsLastLine`, the line that a removal leaves last loses its ending.
 */
export function spliced({ byteOrderMark, lines }: Text, splices: readonly Splice[], unendsLastLine = false): Buffer {
  const usual = lines[0]?.ending || "\n";
  const pieces: (readonly Pick<Line, "raw" | "ending">[])[] = [];
  let next = 0;
  for (const { at, count, added } of splices) {
    const ending = count > 0 ? (lines[at + count - 1]?.ending ?? usual) : lines[at - 1]?.ending || usual;
    pieces.push(
      lines.slice(next, at),
      added.map((raw) => ({ raw, ending })),
    );
    next = at + count;
  }
  const edited = [...pieces.flat(), ...lines.slice(next)];
  const isOpen = unendsLastLine && next === lines.length;
  const endingOf = (ending: string, at: number): string =>
    at < edited.length - 1 ? ending || usual : isOpen ? "" : ending;
  return Buffer.from(
    byteOrderMark + edited.map(({ raw, ending }, at) => raw + endingOf(ending, at)).join(""),
    "latin1",
  );
}
