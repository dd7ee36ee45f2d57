// A search sees only what the screen could show, so no guess at a secret is ever confirmed.
import { outputLines } from "../../render/diff/change.ts";
import { getOrAdd } from "../../values/maps.ts";
import { attributesIn, diffOf } from "./attributes.ts";
import type { Entry } from "./entries.ts";
import { remarkOn } from "./remarks.ts";
import type { Subject } from "./subject.ts";

/** Where the words of a search stand, the best place first. Each includes those before it. */
export const PLACES = ["in the address", "in what changes", "in what stays the same"] as const;

interface Texts {
  readonly entry: Entry;
  /** In lower case: the address, then a line for each attribute that changes, then one for each of the others. */
  readonly text: string;
  /** Where each place ends. */
  readonly ends: readonly number[];
}

const wordsOf = (query: string): string[] => query.toLowerCase().split(" ").filter(Boolean);

export class Search {
  readonly #index: Texts[] = [];
  readonly #lines = new WeakMap<Entry, readonly string[]>();

  constructor(
    private readonly subject: Subject,
    private readonly entries: readonly Entry[],
  ) {}

  /** Indexes one more entry, and tells whether there was one. */
  advance(): boolean {
    const entry = this.entries[this.#index.length];
    if (!entry) return false;
    const parts = [[entry.address], ...this.#linesOf(entry)].map((lines) => `${lines.join("\n")}\n`.toLowerCase());
    let end = 0;
    this.#index.push({ entry, text: parts.join(""), ends: parts.map(({ length }) => (end += length)) });
    return true;
  }

  /** For each of the places, the entries that have every word there. */
  find(query: string): Entry[][] {
    while (this.advance());
    const words = wordsOf(query);
    const found = PLACES.map((): Entry[] => []);
    for (const { entry, text, ends } of this.#index) {
      let last = 0;
      for (const word of words) {
        const at = text.indexOf(word);
        last = Math.max(last, at < 0 ? Infinity : at);
      }
      if (last < Infinity) found[ends.findIndex((end) => last < end)]?.push(entry);
    }
    return found;
  }

  /** The line that made an entry match, unless its address did. */
  excerpt(entry: Entry, query: string): string | undefined {
    const address = entry.address.toLowerCase();
    const words = wordsOf(query).filter((word) => !address.includes(word));
    const [word] = words;
    if (word === undefined) return undefined;
    const lines = getOrAdd(this.#lines, entry, () => this.#linesOf(entry).flat());
    const having = (wanted: readonly string[]): string | undefined =>
      lines.find((line) => wanted.every((each) => line.toLowerCase().includes(each)));
    return having(words) ?? having([word]);
  }

  #linesOf(entry: Entry): [changing: string[], same: string[]] {
    const { subject } = this;
    if (entry.type !== "change" && entry.type !== "drift" && entry.type !== "output")
      return [[remarkOn(entry, subject)], []];
    const diff =
      entry.type === "output"
        ? outputLines([entry.output], { secrets: subject.secrets, whole: true })
        : diffOf(entry.change, subject, { whole: true });
    const [changing, same]: [string[], string[]] = [[], []];
    for (const lines of attributesIn(diff)) {
      const isWhole = lines[0].symbol === "+" || lines[0].symbol === "-";
      for (const { symbol, text, comment } of lines)
        if (!comment) (isWhole || symbol !== " " ? changing : same).push(text);
    }
    return [changing, same];
  }
}
