import type { Readable } from "node:stream";
import { isErrorLine } from "../../diagnostics/cause-line.ts";

/** A longer line is passed on in pieces, so that memory stays bounded. */
const LONGEST_LINE = 65_536;
const LONGEST_ERROR = 1000;

/** The end of what a process prints, its first error, and the status that follows `marker` in it. */
export class Transcript {
  readonly ended: Promise<void>;
  readonly marked: Promise<void>;
  status: number | undefined;
  /** Whether the start was dropped. */
  cut = false;
  #kept = "";
  #partial = "";
  #firstError: string | undefined;
  #isInsideLine = false;
  #onMarked!: () => void;

  constructor(
    stream: Readable,
    private readonly limit: number,
    private readonly marker?: string,
    private readonly onLine?: (line: string) => void,
    encoding: BufferEncoding = "utf8",
  ) {
    this.marked = new Promise((resolve) => (this.#onMarked = resolve));
    stream.setEncoding(encoding).on("data", (chunk: string) => this.#receive(chunk));
    this.ended = new Promise<void>((resolve) => {
      for (const event of ["end", "close", "error"]) stream.on(event, () => resolve());
    }).then(() => this.#flush(this.#partial.length));
  }

  /** Once cut it starts at a whole line, since half of a secret would escape redaction. */
  get text(): string {
    const text = this.#kept + this.#partial;
    if (!this.cut) return text;
    const end = text.slice(text.indexOf("\n") + 1 || text.length);
    return `...\n${this.#firstError === undefined || end.includes(this.#firstError) ? "" : `${this.#firstError}\n...\n`}${end}`;
  }

  #receive(chunk: string): void {
    this.#partial += chunk;
    this.#flush(this.#partial.lastIndexOf("\n") + 1);
    // What stays behind is long enough to hold the start of a marker.
    if (this.#partial.length > LONGEST_LINE) this.#flush(this.#partial.length - 64);
  }

  #flush(length: number): void {
    let text = this.#partial.slice(0, length);
    this.#partial = this.#partial.slice(length);
    const found = this.marker === undefined ? null : new RegExp(`${this.marker}(\\d+)\\n`).exec(text);
    if (found) {
      text = text.replace(found[0], "");
      this.status = Number(found[1]);
      this.#onMarked();
    }
    if (text === "") return;
    if (this.onLine) for (const line of text.replace(/\r?\n$/, "").split(/\r?\n/)) this.onLine(line);
    const wholeLines = (): string[] => text.split("\n").slice(this.#isInsideLine ? 1 : 0, -1);
    this.#firstError ??= wholeLines().find((line) => line.length <= LONGEST_ERROR && isErrorLine(line));
    this.#isInsideLine = !text.endsWith("\n");
    this.#kept += text;
    if (this.#kept.length > this.limit) [this.#kept, this.cut] = [this.#kept.slice(-this.limit), true];
  }
}
