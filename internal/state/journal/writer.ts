// One run's journal, written to this machine's disk and, where the state is remote, to the backend too.
import { rmSync } from "node:fs";
import { objectId, type ObjectId } from "../../addresses/resource.ts";
import type { DataKey } from "../../platform/codec.ts";
import { replaceFile } from "../../platform/files/durable.ts";
import type { Intent, StateUpdate } from "../state.ts";
import type { JournalStorage } from "../storage.ts";
import { JournalFile, setAside } from "./file.ts";
import { stringifyEntry, stringifyHeader, stringifySent } from "./format.ts";
import type { Recovered, Stamp } from "./recover.ts";
import { RemoteJournal } from "./remote.ts";

export interface JournalSetup {
  readonly path: string;
  /** The slot's key, and this run's name. */
  readonly key: string;
  readonly run: string;
  /** Absent where the journal is in the clear. */
  readonly dataKey?: DataKey;
  readonly storage?: JournalStorage;
  /** Whether the entries go to `storage` too. A short edit of the state only clears it of what earlier runs left. */
  readonly toBackend: boolean;
  /** Nothing more goes to the journal that failed. */
  onLocalFailure(error: unknown): void;
  onRemoteFailure(error: unknown): void;
}

/** Both copies get the same entries in the same order, so a reader can tell by their numbers which has more. */
export class JournalWriter {
  readonly #file: JournalFile;
  readonly #leftovers: Leftovers;
  #remote: RemoteJournal | undefined;
  /** The backend's copy starts only with the first new entry, so that a run with nothing to do sends nothing. */
  #startRemote: (() => RemoteJournal) | undefined;
  #entries: number;
  /** The calls without a result: this run's, and those of the runs before it, which stay on record until this one ends. */
  readonly #inFlight = new Map<ObjectId, Intent>();
  readonly #inherited: Map<ObjectId, Intent>;
  /** The snapshot that is stored. */
  #snapshot: Stamp;
  /** While a snapshot is being written: its entry, and all that follow it. */
  #sinceNote: string[] | undefined;
  #removing: Promise<void> = Promise.resolve();

  constructor(
    private readonly setup: JournalSetup,
    recovered: Recovered,
  ) {
    const { path, storage, toBackend } = setup;
    const { snapshot, pending, stored } = recovered;
    this.#snapshot = snapshot;
    this.#inherited = new Map(stored.unsettled.map((intent) => [objectId(intent.address), intent]));
    this.#leftovers = new Leftovers(recovered, storage);
    const note = this.#note(snapshot);
    const carried = pending.map((update) => this.#stored(stringifyEntry({ kind: "update", update })));
    this.#entries = note.length + carried.length;
    this.#file = new JournalFile(path, (error) => setup.onLocalFailure(error));
    this.#file.start([this.#header(0), ...note, ...carried], (replace) => this.#leftovers.replaceFiles(path, replace));
    if (storage && toBackend) this.#startRemote = () => this.#newRemote(storage, note, carried);
  }

  /** Resolves once the backend has every entry so far, or has failed. Absent if there is nothing to wait for. */
  get sending(): Promise<void> | undefined {
    return this.#remote?.sending;
  }

  intend(intent: Intent): void {
    this.#append(stringifyEntry({ kind: "intent", intent }));
    this.#inFlight.set(objectId(intent.address), intent);
  }

  /** `line` is the update's entry. */
  record({ settles }: StateUpdate, line: string): void {
    this.#append(line);
    if (!settles) return;
    for (const intents of [this.#inFlight, this.#inherited]) intents.delete(objectId(settles));
    void this.#file.flush();
  }

  async flush(): Promise<void> {
    await (this.sending ? Promise.all([this.#file.flush(), this.sending]) : this.#file.flush());
  }

  /** Says that this snapshot, which holds every update so far, is about to be written. */
  noteSnapshot(snapshot: Stamp): Promise<void> {
    const lines = this.#note(snapshot);
    this.#startedRemote()?.appendSnapshot(lines);
    for (const line of lines) this.#file.append(line);
    this.#entries += lines.length;
    this.#sinceNote = lines;
    return this.flush();
  }

  /** Drops what the snapshot holds. So a journal that starts with a snapshot entry starts with one that arrived. */
  snapshotStored(snapshot: Stamp): void {
    const rest = this.#sinceNote ?? [];
    [this.#snapshot, this.#sinceNote] = [snapshot, undefined];
    const sent = this.#remote ? [this.#stored(stringifySent(this.#remote.sent))] : [];
    this.#file.start([this.#header(this.#entries - rest.length), ...rest, ...sent]);
    const superseded = this.#remote?.takeSuperseded() ?? [];
    // `finish` tries again, and reports a failure.
    this.#removing = this.#removing.then(() => this.#leftovers.removeParts(superseded)).catch(() => {});
  }

  async close(): Promise<void> {
    await this.flush();
    await this.#file.close();
  }

  /** Once a snapshot holds every result, the closed journal shrinks to the calls that never ended, or goes. */
  async finish(): Promise<void> {
    const { path } = this.setup;
    const remote = this.#remote;
    this.#inherited.clear();
    const rest = this.#inFlight.size > 0 ? this.#note(this.#snapshot) : undefined;
    if (rest) remote?.appendSnapshot(rest);
    await remote?.sending;
    const restSent = rest && remote?.sent === this.#entries + rest.length;
    this.#leftovers.replaceFiles(path, () =>
      rest && !restSent ? replaceFile(path, [this.#header(this.#entries), ...rest]) : rmSync(path, { force: true }),
    );
    await this.#removing;
    await this.#leftovers.removeParts((restSent ? remote.takeSuperseded() : remote?.parts) ?? []);
  }

  #header(first: number): string {
    const { key, run, dataKey } = this.setup;
    return stringifyHeader({ lineage: this.#snapshot.lineage, key, run, first, encrypted_key: dataKey?.encrypted });
  }

  #stored(line: string): string {
    return this.setup.dataKey?.encryptLine(line) ?? line;
  }

  /** The open calls follow each snapshot entry, so that a reader needs nothing above it. */
  #note({ digest, serial }: Stamp): string[] {
    const intents = [...this.#inherited.values(), ...this.#inFlight.values()];
    return [
      stringifyEntry({ kind: "snapshot", digest, serial }),
      ...intents.map((intent) => stringifyEntry({ kind: "intent", intent })),
    ].map((line) => this.#stored(line));
  }

  #append(entry: string): void {
    const line = this.#stored(entry);
    this.#startedRemote()?.append(line);
    this.#file.append(line);
    this.#entries++;
    this.#sinceNote?.push(line);
  }

  #startedRemote(): RemoteJournal | undefined {
    this.#remote ??= this.#startRemote?.();
    this.#startRemote = undefined;
    return this.#remote;
  }

  #newRemote(storage: JournalStorage, note: readonly string[], carried: readonly string[]): RemoteJournal {
    const remote = new RemoteJournal({
      storage,
      run: this.setup.run,
      header: (first) => this.#header(first),
      onSent: (entries) => this.#file.append(this.#stored(stringifySent(entries))),
      onFailure: (error) => this.setup.onRemoteFailure(error),
    });
    remote.appendSnapshot(note);
    for (const line of carried) remote.append(line);
    return remote;
  }
}

/**
 * Removes the journals of earlier runs, and this run's own parts, once their results are held elsewhere. A stray
 * journal is kept, under a name that no run reads.
 */
class Leftovers {
  #files: Recovered["files"];
  #runs: Recovered["runs"];
  #parts: string[] = [];

  constructor(
    { files, runs }: Recovered,
    private readonly storage: JournalStorage | undefined,
  ) {
    [this.#files, this.#runs] = [files, runs];
  }

  /** `replace` writes or removes the file at `path`, which then has what the others had. */
  replaceFiles(path: string, replace: () => void): void {
    for (const file of this.#files) if (file.stray) setAside(file.path);
    this.#files = this.#files.filter(({ stray }) => !stray);
    replace();
    for (const file of this.#files) if (file.path !== path) rmSync(file.path, { force: true });
    this.#files = [];
  }

  /** With those of the earlier runs. What cannot be removed now is tried again by the next call. */
  async removeParts(own: readonly string[]): Promise<void> {
    const { storage } = this;
    if (!storage) return;
    this.#parts = this.#parts.concat(own);
    for (const run of this.#runs.filter(({ stray }) => stray)) {
      for (const [name, text] of await storage.read(run.parts)) await storage.write(`kept-${name}`, text);
    }
    this.#parts = this.#parts.concat(this.#runs.flatMap((run) => run.parts));
    this.#runs = [];
    if (this.#parts.length > 0) await storage.remove(this.#parts);
    this.#parts = [];
  }
}
