import { rmSync } from "node:fs";
import { objectId, type ObjectId } from "../addresses/resource.ts";
import { causeOf, type Diagnostic, type Diagnostics } from "../diagnostics/diagnostic.ts";
import { createNumbered } from "../platform/files/durable.ts";
import type { SizeLimit, StateStore, StoredState } from "./backend.ts";
import { ABSENT, digestOf, measure } from "./format/state-file.ts";
import { stringifyEntry } from "./journal/format.ts";
import { listParts, type Location, type Recovered } from "./journal/recover.ts";
import { newRunName, runOf } from "./journal/remote.ts";
import { JournalWriter } from "./journal/writer.ts";
import { release } from "./lock.ts";
import { encryptOldCopies } from "./old-copies.ts";
import { Retries } from "./retries.ts";
import { isReadable, LIMIT_IN_WORDS, snapshotText, StateSize, TOO_LARGE_ADVICE } from "./size.ts";
import { noJournalNotice, rescue, Snapshots, Unsaved } from "./snapshots.ts";
import type { Intent, State, StateUpdate, StateWriter } from "./state.ts";
import { Denied, LockLost, type Held, type JournalStorage } from "./storage.ts";
import { applyUpdate, changesContent, draftOf, isEmpty, netUpdate, replacement, type Draft } from "./updates.ts";

/** The pause after a snapshot is this many times what it took, so large states are saved less often. */
const PAUSE_FACTOR = 10;
/** An outage makes a snapshot slow too, and must not put off the next for long. */
const LONGEST_PAUSE = 60_000;
/** How often the lock is checked, and whether a snapshot is due. */
const TICK = 2000;

export interface StoreSetup extends Location {
  readonly lock: Held;
  /** What the path of a backup starts with. */
  readonly backupStem: string;
  readonly rescueFolders: readonly string[];
  /** The least pause between snapshots. */
  readonly pauseMilliseconds: number;
  /** How long the backend may be away. */
  readonly retryMilliseconds: number;
  readonly abandon?: AbortSignal;
}

/** Every update goes to the journal at once, and to a snapshot from time to time and at the end. */
export class Store implements StateStore, StateWriter {
  readonly stored: StoredState;
  readonly writer: StateWriter = this;
  onNotice?: (text: string) => void;
  readonly #run = newRunName();
  readonly #breaker = new AbortController();
  readonly #snapshots: Snapshots;
  readonly #retries: Retries;
  readonly #journalStorage: JournalStorage | undefined;
  readonly #unsaved: Unsaved;
  readonly #size: StateSize;
  #draft: Draft;
  /** The serial of the next snapshot. */
  #serial: number;
  #journal: JournalWriter | undefined;
  /** Set for an apply on a remote state whose backend keeps no journal. The notice goes out with the first change. */
  #snapshotsOnly: { notice?: string } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #snapshotDue = 0;
  #queue: Promise<void> = Promise.resolve();
  /** Set once the copies that earlier runs kept have followed the state to its new key. */
  #oldCopies: Diagnostic[] | undefined;
  #closed = false;

  constructor(
    private readonly setup: StoreSetup,
    private readonly recovered: Recovered,
  ) {
    const { slot, lock } = setup;
    this.stored = recovered.stored;
    this.#snapshots = new Snapshots(setup, lock, recovered.snapshot);
    this.#retries = new Retries({
      ...setup,
      check: () => this.#checkNoOtherWriter(),
      onSlow: () => this.onNotice?.(`Waiting for ${slot.name}, which is slow to answer or cannot be reached.`),
    });
    this.#journalStorage = slot.journal && this.#retries.wrap(slot.journal);
    this.#draft = draftOf(recovered.stored.state);
    this.#unsaved = new Unsaved(recovered.pending.length);
    this.#size = new StateSize(recovered.bytes, setup.encoding.growth);
    this.#serial = recovered.snapshot.serial + 1;
  }

  get broken(): AbortSignal {
    return this.#breaker.signal;
  }

  get sending(): Promise<void> | undefined {
    return this.#journal?.sending;
  }

  get limit(): SizeLimit | undefined {
    const { slot, encoding } = this.setup;
    const { limit } = slot;
    return limit && { advice: limit.advice, shareOf: async (state) => limit.shareOf(await encoding.stored(state)) };
  }

  get current(): State {
    return { ...this.#draft, serial: this.#dirty ? this.#serial : this.savedSerial };
  }

  /** The serial that others see, which leaves out the journal. */
  get savedSerial(): number {
    return this.#snapshots.latest.serial;
  }

  /** The objects of `stored` that an unfinished run wrote, and that no snapshot has. */
  get onlyInJournal(): ObjectId[] {
    const written = this.recovered.pending.flatMap(({ put = [] }) => put.map(({ address }) => objectId(address)));
    return [...new Set(written)].filter((id) => this.stored.state.objects.has(id));
  }

  get #dirty(): boolean {
    return this.#unsaved.count > 0;
  }

  digest(): string {
    return this.#dirty ? measure(this.current).digest : this.#snapshots.latest.digest;
  }

  /** The connection that held the lock has ended. */
  reconnect(): void {
    this.#retries.disconnected();
    if (!this.#closed) this.#retries.underLock(async () => {}).catch((error: unknown) => this.#fail(error));
  }

  async reset(state: State): Promise<void> {
    const firstRound = !this.#journal;
    // An approval may have taken hours, in which someone removed the lock and applied.
    const checked = this.#enqueue(() => this.#retries.underLock(() => this.#checkNoOtherWriter()));
    await Promise.all([checked, firstRound && this.#prepareBackend()]);
    if (this.broken.aborted || this.#closed) return;
    this.#openJournal(!this.#snapshotsOnly);
    this.record(replacement(this.current, state));
    // A first snapshot fixes the lineage, and shows that the backend takes writes before anything depends on that.
    // After a crash it takes in the dead run's journal, and tells that run, should it be alive after all, to stop.
    const { snapshot, pending, runs } = this.recovered;
    // It also moves the state to a new key, even if the apply has nothing else to do.
    if (
      firstRound &&
      (snapshot.digest === ABSENT || pending.length + runs.length > 0 || this.setup.encoding.outdated)
    ) {
      await this.#enqueue(() => this.#writeSnapshot());
    }
    await this.flush();
  }

  /** Takes over another state with its lineage, and its serial unless that would go back. `close` saves it. */
  adopt(state: State): void {
    this.#openJournal();
    // The journal belongs to the old state, so it stays out of this: the snapshot arrives whole or not at all.
    clearTimeout(this.#timer);
    this.#draft = draftOf(state);
    this.#serial = Math.max(state.serial, this.#serial);
    this.#unsaved.add();
  }

  intend(intent: Intent): void {
    if (!this.#closed) this.#openJournal().intend(intent);
  }

  record(given: StateUpdate): void {
    if (this.#closed) return;
    const journal = this.#openJournal();
    const entry = this.#entryFor(given);
    if (!entry) return;
    const { update, line } = entry;
    journal.record(update, line);
    if (!changesContent(update)) return;
    if (!this.#size.add(this.#draft, update, line)) this.#outgrown("The state has grown past");
    applyUpdate(this.#draft, update);
    this.#unsaved.add();
    if (!this.#snapshotsOnly?.notice) return;
    this.onNotice?.(this.#snapshotsOnly.notice);
    this.#snapshotsOnly = {};
  }

  async flush(): Promise<void> {
    await this.#journal?.flush();
    if (this.#tooFarBehind) await this.#enqueue(async () => (this.#tooFarBehind ? this.#save() : undefined));
  }

  /** Keeps a dated copy of the state as it was found, before a change that no apply could undo. */
  async backUp(diagnostics: Diagnostics): Promise<boolean> {
    const stem = `${this.setup.backupStem}.${Math.floor(Date.now() / 1000)}`;
    const { state } = this.stored;
    try {
      if (isEmpty(state)) return true;
      createNumbered((n) => `${stem}${n === 1 ? "" : `-${n}`}.backup`, await this.setup.encoding.file(state));
      return true;
    } catch (error) {
      diagnostics.error("Cannot back up the state", `Nothing was changed. ${causeOf(error)}`);
      return false;
    }
  }

  /** Deletes the snapshot and its journals, in place of any use of the writer. */
  async remove(diagnostics: Diagnostics): Promise<boolean> {
    const { slot } = this.setup;
    try {
      await this.#encryptOldCopies();
      await slot.remove();
      for (const { path } of this.recovered.files) rmSync(path, { force: true });
      const parts = await listParts(slot.journal);
      if (parts.length > 0) await slot.journal?.remove(parts);
      return true;
    } catch (error) {
      diagnostics.error("Cannot delete the state", `${slot.name}: ${causeOf(error)}.`);
      return false;
    }
  }

  async close(diagnostics: Diagnostics): Promise<void> {
    const { slot, lock } = this.setup;
    if (this.#closed) return;
    this.#closed = true;
    clearTimeout(this.#timer);
    await this.#queue;
    if (this.#journal) await this.#finish(this.#journal, diagnostics);
    diagnostics.addAll(this.#oldCopies ?? []);
    if (this.broken.aborted) diagnostics.add(this.broken.reason as Diagnostic);
    await release(slot, { ...lock, release: () => this.#retries.attempt(() => lock.release()) }, diagnostics);
  }

  async #finish(journal: JournalWriter, diagnostics: Diagnostics): Promise<void> {
    const { slot, rescueFolders } = this.setup;
    try {
      if (this.#dirty) await this.#save();
      if (this.#dirty) return diagnostics.error("Failed to save the state", TOO_LARGE_ADVICE);
    } catch (error) {
      const advice = await rescue(this.current, this.setup, rescueFolders);
      return diagnostics.error(
        "Failed to save the state",
        `Cannot write ${slot.name}: ${causeOf(error)}.\n\n${advice}`,
      );
    } finally {
      await journal.close();
    }
    await journal.finish().catch((error: unknown) => {
      diagnostics.warn("Cannot clear the state's journal", `The state itself is saved. ${causeOf(error)}`);
    });
    // Only now is a stray journal among the kept ones.
    const { files, runs } = this.recovered;
    if ([...files, ...runs].some(({ stray }) => stray)) this.#oldCopies = await encryptOldCopies(this.setup);
  }

  /** Before the state itself moves, so that a run which dies in between leaves the rest to the next. */
  async #encryptOldCopies(): Promise<void> {
    if (this.setup.encoding.outdated) this.#oldCopies ??= await encryptOldCopies(this.setup);
  }

  /** A run that had the lock meanwhile may have been killed before its first snapshot, and left only a journal. */
  async #checkNoOtherWriter(): Promise<void> {
    await this.#snapshots.check();
    const known = new Set([undefined, this.#run, ...this.recovered.runs.flatMap(({ parts }) => parts.map(runOf))]);
    const parts = await listParts(this.setup.slot.journal);
    if (parts.some((part) => !known.has(runOf(part))))
      throw new Error("Another run has written to its journal since this one read it");
  }

  async #prepareBackend(): Promise<void> {
    if (this.#journalStorage)
      await this.#journalStorage.prepare().catch((error: unknown) => this.#onRemoteFailure(error));
    else if (!this.setup.slot.file) this.#onRemoteFailure(new Denied("the backend has no place for one"));
  }

  #onRemoteFailure(error: unknown): void {
    if (error instanceof Denied) this.#snapshotsOnly = { notice: noJournalNotice(this.setup.slot.name, error.message) };
    else this.#fail(error);
  }

  get #tooFarBehind(): boolean {
    return this.#snapshotsOnly !== undefined && this.#unsaved.isTooMuch && !this.broken.aborted;
  }

  /** Only the first call opens it, carrying over what an unfinished run left. */
  #openJournal(toBackend = false): JournalWriter {
    if (this.#journal) return this.#journal;
    const { journalPath: path, slot, pauseMilliseconds } = this.setup;
    const setup = {
      path,
      key: slot.key,
      run: this.#run,
      dataKey: this.setup.encoding.key,
      storage: this.#journalStorage,
      toBackend,
      onLocalFailure: (error: unknown) =>
        this.#break("Cannot write the state's journal", `${path}: ${causeOf(error)}.`),
      onRemoteFailure: (error: unknown) => this.#onRemoteFailure(error),
    };
    this.#journal = new JournalWriter(setup, this.recovered);
    this.#snapshotDue = performance.now() + pauseMilliseconds;
    this.#schedule();
    return this.#journal;
  }

  /** Nothing if the update says nothing new, or is too large to be written down. */
  #entryFor(given: StateUpdate): { readonly update: StateUpdate; readonly line: string } | undefined {
    try {
      const update = netUpdate(this.#draft, given);
      if (!update.settles && !changesContent(update)) return undefined;
      const line = stringifyEntry({ kind: "update", update });
      if (isReadable(line, this.setup.encoding.growth)) return { update, line };
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
    this.#outgrown("One result could not be recorded, since it alone is past");
    return undefined;
  }

  #schedule(): void {
    if (this.#closed || this.broken.aborted) return;
    const pause = Math.min(TICK, this.setup.pauseMilliseconds);
    this.#timer = setTimeout(() => void this.#enqueue(() => this.#tick()).then(() => this.#schedule()), pause).unref();
  }

  async #tick(): Promise<void> {
    const { lock, pauseMilliseconds } = this.setup;
    const began = performance.now();
    // A timer may fire a moment early.
    const due = this.#dirty && began + 1 >= this.#snapshotDue;
    if (!due && !this.#tooFarBehind) return this.#retries.underLock(() => lock.verify());
    await this.#save();
    const ended = performance.now();
    this.#snapshotDue = ended + Math.max(pauseMilliseconds, Math.min(PAUSE_FACTOR * (ended - began), LONGEST_PAUSE));
  }

  /** Writes and checks snapshots one step at a time. A failure stops new work; `close` tries once more. */
  #enqueue(step: () => Promise<void>): Promise<void> {
    return (this.#queue = this.#queue.then(step).catch((error: unknown) => this.#fail(error)));
  }

  async #save(): Promise<void> {
    await this.#retries.underLock(() => this.#snapshots.check());
    await this.#writeSnapshot();
  }

  /** A state that is too large for a snapshot stays in the journal. */
  async #writeSnapshot(): Promise<void> {
    const state = { ...this.#draft, serial: this.#serial };
    const counted = this.#size.bytes;
    const saved = this.#unsaved.capture();
    const text = snapshotText(state, this.setup.encoding.growth);
    if (text === undefined) return;
    const journal = this.#openJournal();
    const stamp = { lineage: state.lineage, serial: state.serial, digest: digestOf(text) };
    await journal.noteSnapshot(stamp);
    await this.#encryptOldCopies();
    await this.#retries.underLock(() => this.#snapshots.write(text, stamp));
    journal.snapshotStored(stamp);
    saved();
    this.#serial++;
    this.#size.bytes += Buffer.byteLength(text) - counted;
  }

  #fail(error: unknown): void {
    const { name } = this.setup.slot;
    if (!(error instanceof LockLost)) return this.#break("Cannot write the state", `${name}: ${causeOf(error)}.`);
    this.#break("The state lock was lost", `This run no longer holds the lock on ${name}: ${error.message}.`);
  }

  #outgrown(what: string): void {
    this.#break("The state is too large", `${what} ${LIMIT_IN_WORDS}. Split the configuration, or keep less in it.`);
  }

  #break(summary: string, cause: string): void {
    const diagnostic: Diagnostic = { severity: "error", summary, detail: `${cause} This run starts nothing new.` };
    this.#breaker.abort(diagnostic);
  }
}
