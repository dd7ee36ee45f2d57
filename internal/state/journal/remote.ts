// The journal in the backend, which outlives the machine. Each run has its own, in numbered parts.
import { randomBytes } from "node:crypto";
import { setImmediate as endOfTurn, setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import { compareStrings } from "../../addresses/order.ts";
import type { Codec } from "../../platform/codec.ts";
import { groupBy } from "../../values/maps.ts";
import { placed } from "../format/shape.ts";
import type { JournalStorage } from "../storage.ts";
import { decryptJournal } from "./encrypted.ts";
import { parseJournal, type Journal } from "./format.ts";

/** As in `1767225600000-9f86d081-000042`: when the run began, a random word, and the part's number. */
const PART_NAME = /^(\d+-[\da-f]+)-(\d+)$/;

/** Parts travel side by side, so that an operation waits for one round trip and not for the one before it too. */
const PARTS_AT_ONCE = 16;
/** While others travel, a new part waits so long for more entries. */
const GATHER_MILLISECONDS = 10;
const PART_LENGTH = 8 * 2 ** 20;

interface Part {
  readonly name: string;
  text: string;
  /** How many entries the run had appended by this part's end. */
  entries: number;
}

/** A new run's name, by which it sorts after the earlier ones. */
export const newRunName = (): string => `${Date.now()}-${randomBytes(4).toString("hex")}`;

/** Nothing for what is no part of a journal, such as one that was kept. */
export const runOf = (part: string): string | undefined => PART_NAME.exec(part)?.[1];

export interface RemoteSetup {
  readonly storage: JournalStorage;
  readonly run: string;
  /** The first line of a part, whose first entry has this number. */
  header(first: number): string;
  /** The backend now has so many entries, with no gap. */
  onSent(entries: number): void;
  /** After the first failure nothing more is sent. */
  onFailure(error: unknown): void;
}

/** One run's journal while it is being written. */
export class RemoteJournal {
  readonly #queue = new PQueue({ concurrency: PARTS_AT_ONCE });
  /** The names of the parts that may be in the backend, oldest first. */
  readonly #parts: string[] = [];
  /** How many of them come before the latest snapshot entry. */
  #superseded = 0;
  #numbered = 0;
  /** How many entries were appended, and how many of them the backend has. */
  #entries = 0;
  #sent = 0;
  #open: Part | undefined;
  #sending: Promise<void> | undefined;
  #failed = false;

  constructor(private readonly setup: RemoteSetup) {}

  /** Resolves once the backend has every entry so far, or after a failure. Absent if that is so already. */
  get sending(): Promise<void> | undefined {
    return this.#sending;
  }

  get sent(): number {
    return this.#sent;
  }

  append(line: string): void {
    if (!this.#open || this.#open.text.length + line.length > PART_LENGTH) {
      this.#open = this.#newPart(this.#queue.pending > 0 ? sleep(GATHER_MILLISECONDS) : endOfTurn());
    }
    this.#open.text += line;
    this.#open.entries = ++this.#entries;
  }

  /** A snapshot entry starts a part, which goes out after all the earlier ones, so that a reader can begin there. */
  appendSnapshot(lines: readonly string[]): void {
    this.#superseded = this.#parts.length;
    const part = (this.#open = this.#newPart(this.#sending ?? endOfTurn()));
    part.text += lines.join("");
    part.entries = this.#entries += lines.length;
  }

  /** Once the snapshot that was noted last is stored: the parts that no reader needs any more. */
  takeSuperseded(): string[] {
    const parts = this.#parts.splice(0, this.#superseded);
    this.#superseded = 0;
    return parts;
  }

  get parts(): readonly string[] {
    return this.#parts;
  }

  /** The part takes entries until `ready` has passed and its turn has come. */
  #newPart(ready: Promise<void>): Part {
    const name = `${this.setup.run}-${String(this.#numbered++).padStart(6, "0")}`;
    const part: Part = { name, text: this.setup.header(this.#entries), entries: this.#entries };
    if (!this.#failed) this.#parts.push(name);
    const written = ready.then(() => this.#queue.add(() => this.#write(part)));
    const sending = Promise.all([this.#sending, written]).then(() => {
      if (this.#sending === sending) this.#sending = undefined;
      if (this.#failed) return;
      this.#sent = part.entries;
      this.setup.onSent(this.#sent);
    });
    this.#sending = sending;
    return part;
  }

  async #write(part: Part): Promise<void> {
    if (this.#open === part) this.#open = undefined;
    try {
      if (!this.#failed) await this.setup.storage.write(part.name, part.text);
    } catch (error) {
      if (!this.#failed) this.setup.onFailure(error);
      this.#failed = true;
    }
  }
}

/** What one run left in the backend. */
export interface RemoteRun {
  readonly parts: readonly string[];
  readonly journal: Journal | undefined;
}

/** The journals that these parts make, oldest first. Rejects with `Malformed` or `Undecodable`. */
export async function runsIn(texts: ReadonlyMap<string, string>, codec: Codec | undefined): Promise<RemoteRun[]> {
  const journals = new Map<string, Journal | undefined>();
  for (const [name, text] of texts) {
    const lines = decryptJournal(text.trimEnd().split("\n"), codec);
    journals.set(
      name,
      await lines.then(parseJournal).catch((error: unknown) => Promise.reject(placed(`its part ${name}`, error))),
    );
  }
  const runs = groupBy([...texts.keys()].sort(compareStrings), runOf);
  return Array.from(runs.values(), (parts) => ({
    parts,
    journal: joined(parts.flatMap((name) => journals.get(name) ?? [])),
  }));
}

/**
 * The unbroken row of parts with the latest snapshot entry. A gap before it is a removal that was cut short. A gap after
 * it is a part that never arrived, and the run relied on nothing that follows one. Where no row has such an entry,
 * another run has taken the start away.
 */
function joined(parts: readonly Journal[]): Journal | undefined {
  const rows: Journal[][] = [];
  let next: number | undefined;
  for (const part of parts.toSorted((a, b) => a.first - b.first)) {
    if (part.first !== next) rows.push([]);
    rows.at(-1)?.push(part);
    next = part.first + part.entries.length;
  }
  const row = rows.findLast((each) => each.some(({ entries }) => entries[0]?.kind === "snapshot")) ?? rows.flat();
  return row[0] && { ...row[0], entries: row.flatMap(({ entries }) => entries) };
}
