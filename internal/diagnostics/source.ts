/** Lines and columns count from 1; a column counts characters, and `byte` UTF-8 bytes from 0. */
export interface Position {
  readonly line: number;
  readonly column: number;
  readonly byte: number;
}

/** A stretch of a file, as offsets into its text. `end` is exclusive. */
export interface Range {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

interface BlockHeader {
  readonly start: number;
  readonly end: number;
  readonly header: string;
}

/** How much text lies before an offset. */
interface Extent {
  readonly bytes: number;
  readonly characters: number;
}

/** A file's extent is kept at offsets this far apart, so that no position takes a walk from its start. */
const STRIDE = 256;

/** Each half of a surrogate pair has two of its four bytes, and the first half counts as the character. */
function extend({ bytes, characters }: Extent, text: string, start: number, end: number): Extent {
  for (let at = start; at < end && at < text.length; at++) {
    const unit = text.charCodeAt(at);
    bytes += unit < 0x80 ? 1 : unit < 0x800 || (unit & 0xf800) === 0xd800 ? 2 : 3;
    if ((unit & 0xfc00) !== 0xdc00) characters++;
  }
  return { bytes, characters };
}

/** How many of `length` sorted items pass a test that the early ones pass. */
function countPassing(length: number, passes: (at: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class SourceFile {
  readonly #blocks: BlockHeader[] = [];
  readonly #extents: Extent[] = [{ bytes: 0, characters: 0 }];
  #lineStarts: number[] | undefined;

  /** `name` is the path as messages show it, relative to the working folder. */
  constructor(
    readonly name: string,
    readonly text: string,
  ) {}

  range(start: number, end: number): Range {
    return { file: this, start, end };
  }

  lineOf(offset: number): number {
    const starts = this.#starts();
    return countPassing(starts.length, (at) => starts[at]! <= offset);
  }

  lineStart(line: number): number {
    return this.#starts()[line - 1] ?? this.text.length;
  }

  /** One line, without its line end. */
  lineText(line: number): string {
    return this.text.slice(this.lineStart(line), this.lineStart(line + 1)).replace(/\r?\n$/, "");
  }

  position(offset: number): Position {
    const line = this.lineOf(offset);
    const { bytes, characters } = this.#extentAt(offset);
    return { line, column: characters - this.#extentAt(this.lineStart(line)).characters + 1, byte: bytes };
  }

  /** Records the next top-level block, so that a message can say `in resource "aws_vpc" "main"`. */
  addBlock(start: number, end: number, header: string): void {
    // A file may be parsed again.
    if (start >= (this.#blocks.at(-1)?.end ?? 0)) this.#blocks.push({ start, end, header });
  }

  blockAt(offset: number): string | undefined {
    const blocks = this.#blocks;
    const block = blocks[countPassing(blocks.length, (at) => blocks[at]!.start <= offset) - 1];
    return block && offset < block.end ? block.header : undefined;
  }

  #extentAt(offset: number): Extent {
    const extents = this.#extents;
    const stride = Math.floor(offset / STRIDE);
    for (let at = extents.length; at <= stride; at++) {
      extents.push(extend(extents[at - 1]!, this.text, (at - 1) * STRIDE, at * STRIDE));
    }
    return extend(extents[stride]!, this.text, stride * STRIDE, offset);
  }

  #starts(): number[] {
    if (this.#lineStarts) return this.#lineStarts;
    const starts = [0];
    for (let at = this.text.indexOf("\n"); at >= 0; at = this.text.indexOf("\n", at + 1)) starts.push(at + 1);
    return (this.#lineStarts = starts);
  }
}

export class RenamedFile extends SourceFile {
  constructor(
    name: string,
    private readonly original: SourceFile,
  ) {
    super(name, original.text);
  }

  override lineText(line: number): string {
    return this.original.lineText(line);
  }

  override blockAt(offset: number): string | undefined {
    return this.original.blockAt(offset);
  }
}

/** From the start of one range to the end of a later one in the same file. */
export function span(first: Range, last: Range): Range {
  return first.file.range(first.start, last.end);
}

export function sourceText({ file, start, end }: Range): string {
  return file.text.slice(start, end);
}

/** As in `main.tf:12`. */
export function fileAndLine({ file, start }: Range): string {
  return `${file.name}:${file.lineOf(start)}`;
}

/** A place as plain data, for what outlives the file's text. */
export interface Location {
  readonly file: string;
  readonly line: number;
}
