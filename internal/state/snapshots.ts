// One run's snapshots: writing them, counting what they lack, and rescuing one that cannot be stored.
import { join } from "node:path";
import { quote } from "shlex";
import { causeOf, Diagnostics } from "../diagnostics/diagnostic.ts";
import { createNumbered } from "../platform/files/durable.ts";
import { digestOf, parseState } from "./format/state-file.ts";
import type { Location, Stamp } from "./journal/recover.ts";
import type { State } from "./state.ts";
import type { Held } from "./storage.ts";

/** Writes one run's snapshots, and never over one that it has not seen. */
export class Snapshots {
  /** A write that failed may have arrived all the same. */
  readonly #unanswered = new Set<string>();

  constructor(
    private readonly location: Location,
    private readonly lock: Held,
    /** The last that is known to be stored. */
    public latest: Stamp,
  ) {}

  /** Rejects unless this run may still write. */
  async check(): Promise<void> {
    await this.lock.verify();
    this.#expectOurs(await this.location.encoding.read());
  }

  /** Only straight after `check`. */
  async write(text: string, stamp: Stamp): Promise<void> {
    this.#unanswered.add(stamp.digest);
    await this.location.encoding.write(text);
    this.#unanswered.clear();
    this.latest = stamp;
  }

  #expectOurs(text: string | undefined): void {
    const digest = digestOf(text);
    if (text === undefined || digest === this.latest.digest || this.#unanswered.has(digest)) return;
    const found = parseState(text, this.location.slot.name, new Diagnostics());
    if (!found) throw new Error("Something else has put a state there that cairn cannot read");
    if (found.lineage !== this.latest.lineage) throw new Error("It now holds a state of another lineage");
    // With an equal serial it is the same state: a server may store the JSON in a layout of its own.
    if (found.serial > this.latest.serial) {
      throw new Error(`Another run has written serial ${found.serial} since this one saw ${this.latest.serial}`);
    }
  }
}

/** Where the backend keeps no journal, new work waits for a snapshot once the last one is this far behind. */
const MOST_UNSAVED = { changes: 50, milliseconds: 5000 };

/** The changes of a state that its stored snapshot does not hold yet. */
export class Unsaved {
  /** None of them is older. */
  #since = performance.now();

  constructor(public count: number) {}

  add(): void {
    if (this.count++ === 0) this.#since = performance.now();
  }

  /** Gives what to call once a snapshot of this moment is stored. */
  capture(): () => void {
    const [count, now] = [this.count, performance.now()];
    return () => {
      this.count -= count;
      this.#since = now;
    };
  }

  get isTooMuch(): boolean {
    const { changes, milliseconds } = MOST_UNSAVED;
    return this.count >= changes || (this.count > 0 && performance.now() - this.#since >= milliseconds);
  }
}

export function noJournalNotice(state: string, why: string): string {
  const { changes, milliseconds } = MOST_UNSAVED;
  return (
    `Warning: The journal of ${state} is only on this machine: ${why}. If the machine is lost, so are the results ` +
    `since the last snapshot. cairn keeps those to ${changes} results and ${milliseconds / 1000} seconds of work.`
  );
}

/** Keeps a snapshot that its backend did not take, and says what to do with it. No earlier rescue file is replaced. */
export async function rescue(state: State, { slot, encoding }: Location, folders: readonly string[]): Promise<string> {
  let cause = "";
  for (const folder of folders) {
    try {
      const name = (n: number): string => join(folder, n === 1 ? "errored.tfstate" : `errored-${n}.tfstate`);
      const path = createNumbered(name, await encoding.file(state));
      const command = ["cairn state push", slot.flag && quote(slot.flag), quote(path)].filter(Boolean).join(" ");
      return `All that this run did is in ${path}. Once the cause is mended, save it with:\n\n  ${command}`;
    } catch (error) {
      cause = causeOf(error);
    }
  }
  return `No rescue file could be written either: ${cause}. The next run in this folder reads what reached the journal.`;
}
