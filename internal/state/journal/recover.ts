// Reads a snapshot together with whatever unfinished runs left in their journals.
import { objectId, type ObjectId } from "../../addresses/resource.ts";
import { Diagnostics, type Diagnostic } from "../../diagnostics/diagnostic.ts";
import { Undecodable } from "../../platform/codec.ts";
import type { StoredState } from "../backend.ts";
import type { Encoding } from "../encoding.ts";
import { Malformed } from "../format/shape.ts";
import { digestOf, measure, parseState } from "../format/state-file.ts";
import { emptyState, type State, type StateObject, type StateUpdate } from "../state.ts";
import { Denied, type JournalStorage, type Slot } from "../storage.ts";
import { isSameObject } from "../updates.ts";
import { decryptJournal } from "./encrypted.ts";
import { journalsBeside, linesOf } from "./file.ts";
import { parseJournal, type Entry, type Journal, type SnapshotEntry } from "./format.ts";
import { runOf, runsIn } from "./remote.ts";
import { Replay } from "./replay.ts";

/** A reader without the lock may get a snapshot and a journal from two moments of a running apply. */
const ATTEMPTS_WITHOUT_LOCK = 3;

/** What identifies a stored snapshot. */
export interface Stamp extends Pick<State, "lineage" | "serial"> {
  readonly digest: string;
}

/** Where one workspace's state and journals are. */
export interface Location {
  readonly slot: Slot;
  /** The snapshot is read and written through this. */
  readonly encoding: Encoding;
  readonly journalPath: string;
}

export interface Recovered {
  readonly stored: StoredState;
  readonly snapshot: Stamp;
  /** The size of `stored` as a snapshot. */
  readonly bytes: number;
  /** What the journals add to the snapshot. */
  readonly pending: readonly StateUpdate[];
  /** The journals on this machine and in the backend. A stray one has results that the state lacks, and must be kept. */
  readonly files: readonly { readonly path: string; readonly stray: boolean }[];
  readonly runs: readonly { readonly parts: readonly string[]; readonly stray: boolean }[];
}

/** For a reader that takes no lock. */
export async function recoverUnlocked(location: Location, diagnostics: Diagnostics): Promise<Recovered | undefined> {
  for (let attempt = 1; ; attempt++) {
    const said = new Diagnostics();
    // The parts come first: any that go meanwhile are in the snapshot by then.
    const parts = await readParts(location.slot.journal);
    const recovered = await combine(location, await location.encoding.read(), parts, said);
    const strays = recovered && [...recovered.files, ...recovered.runs].some(({ stray }) => stray);
    if (strays && attempt < ATTEMPTS_WITHOUT_LOCK) continue;
    diagnostics.addAll(said.all);
    return recovered;
  }
}

export async function recover(location: Location, diagnostics: Diagnostics): Promise<Recovered | undefined> {
  const [text, parts] = await Promise.all([location.encoding.read(), readParts(location.slot.journal)]);
  return combine(location, text, parts, diagnostics);
}

async function combine(
  { slot, encoding: { codec }, journalPath }: Location,
  text: string | undefined,
  parts: ReadonlyMap<string, string>,
  diagnostics: Diagnostics,
): Promise<Recovered | undefined> {
  const base = text === undefined ? emptyState() : parseState(text, slot.name, diagnostics);
  if (!base) return undefined;
  const replay = new Replay(base, digestOf(text));
  const isStray = (journal: Journal | undefined, where: string, keptAs: string): boolean => {
    const unsent = journal && replay.add(journal);
    const warning = journal && unsent !== undefined && strayWarning(journal, unsent, base, { where, keptAs });
    if (warning) diagnostics.add(warning);
    return Boolean(warning);
  };
  const remote = slot.journal?.name ?? "";
  const runs = await reading(remote, diagnostics, async () =>
    (await runsIn(parts, codec)).map(({ parts: names, journal }) => ({
      parts: names,
      stray: isStray(journal, remote, "names that start with kept-"),
    })),
  );
  if (!runs) return undefined;
  // These come last, since they also have the results that arrived while the backend was away.
  const paths = [
    ...(slot.file ? [] : journalsBeside(journalPath, { lineage: base.lineage, key: slot.key })),
    journalPath,
  ];
  const files: Recovered["files"][number][] = [];
  for (const path of paths) {
    const stray = await reading(path, diagnostics, async () =>
      isStray(parseJournal(await decryptJournal(linesOf(path), codec)), path, `${path}.kept-N`),
    );
    if (stray === undefined) return undefined;
    files.push({ path, stray });
  }

  const [pending, state] = [replay.pending, replay.state()];
  const { digest, bytes } =
    pending.length > 0 ? measure(state) : { digest: replay.digest, bytes: Buffer.byteLength(text ?? "") };
  return {
    stored: { state, exists: text !== undefined || pending.length > 0, digest, unsettled: replay.unsettled },
    snapshot: { lineage: state.lineage, serial: base.serial, digest: replay.digest },
    bytes,
    pending,
    files,
    runs,
  };
}

/** Credentials that cannot even list the parts work as on a backend without a journal. */
export async function listParts(storage: JournalStorage | undefined): Promise<string[]> {
  const names = await storage?.list().catch((error: unknown) => {
    if (!(error instanceof Denied)) throw error;
  });
  return names ?? [];
}

async function readParts(storage: JournalStorage | undefined): Promise<ReadonlyMap<string, string>> {
  const names = (await listParts(storage)).filter(runOf);
  if (!storage || names.length === 0) return new Map();
  return storage.read(names).catch((error: unknown) => {
    if (!(error instanceof Denied)) throw error;
    throw new Error(
      `A run that has not finished has results in ${storage.name}, which these credentials may not read ` +
        `(${error.message}). Allow that, or first apply with credentials that may`,
    );
  });
}

async function reading<T>(where: string, diagnostics: Diagnostics, read: () => Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof Undecodable) {
      return diagnostics.error(
        "Cannot decrypt the state's journal",
        `An unfinished run left results in ${where}. ${error.message}.\n\n` +
          "The journal was left as it is. If that run had another method, add it as a fallback.",
      );
    }
    if (!(error instanceof Malformed)) throw error;
    return diagnostics.error(
      "Cannot read the state's journal",
      `An unfinished run left results in ${where}, but ${error.message}. It was left as it is. ` +
        "Mend it, or move it away to go on without those results.",
    );
  }
}

const MOST_LISTED = 20;

interface Result {
  /** Absent if it was removed. */
  readonly object?: StateObject;
  /** It is in a snapshot that may have arrived, and then the other tool has seen it. */
  readonly perhapsSaved: boolean;
}

/**
 * A stray journal is one whose snapshot another tool has replaced, so its results cannot be applied. This warns of those
 * that the state lacks, from the entry at `unsent` on.
 */
function strayWarning(
  journal: Journal,
  unsent: number,
  state: State,
  { where, keptAs }: { readonly where: string; readonly keptAs: string },
): Diagnostic | undefined {
  const lacking = [...unsavedResults(journal, unsent, state)].filter(([id, { object }]) => {
    return !isSameObject(object, state.objects.get(id));
  });
  if (lacking.length === 0) return undefined;
  const lines = lacking.flatMap(([id, { object, perhapsSaved }]) =>
    perhapsSaved ? [] : [`  ${id} was ${object ? "written" : "removed"}`],
  );
  const listed = lines.length > MOST_LISTED ? [...lines.slice(0, MOST_LISTED), "  and more"] : lines;
  const perhapsSaved = lacking.length - lines.length;
  const paragraphs = [
    `An unfinished run left results in ${where}, and something else has written the state since.`,
    lines.length > 0 && `These results are not in the state, so their objects may need importing:`,
    listed.join("\n"),
    perhapsSaved > 0 &&
      `The run ended while it saved ${perhapsSaved} result(s) that the state does not have now. ` +
        "If the other tool did not change those objects, look them up in the journal.",
    `The journal is kept. The next run that writes the state moves it to ${keptAs}.`,
  ];
  const detail = paragraphs.filter(Boolean).join("\n\n");
  return { severity: "warning", summary: "The journal no longer fits the state", detail };
}

/** The last result for each object, after the last snapshot that surely arrived. */
function unsavedResults({ entries, lineage }: Journal, unsent: number, state: State): Map<ObjectId, Result> {
  const last = entries.findLastIndex((entry) => entry.kind === "snapshot");
  const { serial } = (entries[last] ?? {}) as Partial<SnapshotEntry>;
  // A serial is noted again only if its snapshot failed.
  const arrived = (entry: Entry, at: number): boolean =>
    entry.kind === "snapshot" && (at === 0 || (at < last && (serial === undefined || entry.serial !== serial)));
  const mayHaveArrived = state.lineage === lineage && state.serial > (serial ?? -1);
  const results = new Map<ObjectId, Result>();
  const first = Math.max(entries.findLastIndex(arrived), unsent);
  for (const [at, entry] of entries.entries()) {
    if (at < first || entry.kind !== "update") continue;
    const perhapsSaved = mayHaveArrived && at < last;
    for (const address of entry.update.remove ?? []) results.set(objectId(address), { perhapsSaved });
    for (const object of entry.update.put ?? []) results.set(objectId(object.address), { object, perhapsSaved });
  }
  return results;
}
