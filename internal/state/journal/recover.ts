// Reads a snapshot together with whatever an unfinished run left in its journal.
import { createHash } from "node:crypto";
import { objectId, type ObjectId } from "../../addresses/resource.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { StoredState } from "../backend.ts";
import { readIfPresent } from "../durable-files.ts";
import { Malformed } from "../format/shape.ts";
import { parseState, stringifyState } from "../format/state-file.ts";
import { emptyState, type Intent, type State, type StateUpdate } from "../state.ts";
import type { Slot } from "../storage.ts";
import { applyUpdate, changesContent, draftOf, netUpdate, replacement } from "../updates.ts";
import { parseJournal, type Entry, type Journal } from "./format.ts";

/** The digest of a snapshot that does not exist. */
export const ABSENT = "absent";

const MOST_LISTED = 20;

export function digestOf(text: string | undefined): string {
  return text === undefined ? ABSENT : createHash("sha256").update(text).digest("hex");
}

/** What identifies a stored snapshot. */
export interface Stamp extends Pick<State, "lineage" | "serial"> {
  readonly digest: string;
}

export interface Recovered {
  readonly stored: StoredState;
  readonly snapshot: Stamp;
  /** What the journal adds to the snapshot. */
  readonly pending: readonly StateUpdate[];
  /** The journal has results for another snapshot than the stored one, so it must not be overwritten. */
  readonly stray: boolean;
}

export async function recover(
  slot: Slot,
  journalPath: string,
  diagnostics: Diagnostics,
): Promise<Recovered | undefined> {
  // The snapshot comes first: a running apply notes each one in its journal before writing it.
  const text = await slot.read();
  const base = text === undefined ? emptyState() : parseState(text, slot.name, diagnostics);
  const journal = base && readJournal(journalPath, base, diagnostics);
  if (!base || !journal) return undefined;

  const digest = digestOf(text);
  const noted = (wanted: string): number =>
    journal.entries.findLastIndex((entry) => entry.kind === "snapshot" && entry.digest === wanted);
  let start = noted(digest);
  // A server or a formatter may keep the same snapshot in a layout of its own.
  if (start < 0 && text !== undefined && journal.entries.length > 0) start = noted(digestOf(stringifyState(base)));
  const stray = start < 0 && reportStray(journal, base, journalPath, diagnostics);
  const pending = start < 0 ? [] : updatesIn(journal.entries.slice(start));
  const lineage = start < 0 ? base.lineage : journal.lineage;
  const state = pending.length > 0 ? { ...replay(base, pending), lineage, serial: base.serial + 1 } : base;
  const stored: StoredState = {
    state,
    exists: text !== undefined || pending.length > 0,
    digest: state === base ? digest : digestOf(stringifyState(state)),
    unsettled: unsettledIn(journal.entries),
  };
  return { stored, snapshot: { lineage: state.lineage, serial: base.serial, digest }, pending, stray };
}

function readJournal(path: string, { lineage }: State, diagnostics: Diagnostics): Journal | undefined {
  try {
    return parseJournal(readIfPresent(path) ?? "") ?? { lineage, entries: [] };
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    diagnostics.error(
      "Cannot read the state's journal",
      `An unfinished run left results in ${path}, but ${error.message}. It was left as it is. ` +
        "Mend it, or move it away to go on without those results.",
    );
    return undefined;
  }
}

function updatesIn(entries: readonly Entry[]): StateUpdate[] {
  return entries.flatMap((entry) => (entry.kind === "update" && changesContent(entry.update) ? [entry.update] : []));
}

function replay(base: State, updates: readonly StateUpdate[]): State {
  const draft = draftOf(base);
  for (const update of updates) applyUpdate(draft, update);
  return { ...draft, serial: base.serial };
}

function unsettledIn(entries: readonly Entry[]): Intent[] {
  const open = new Map<ObjectId, Intent>();
  for (const entry of entries) {
    if (entry.kind === "intent") open.set(objectId(entry.intent.address), entry.intent);
    if (entry.kind === "update" && entry.update.settles) open.delete(objectId(entry.update.settles));
  }
  return [...open.values()];
}

/** Tells whether the journal says anything of an object that the state does not say too. */
function reportStray({ entries }: Journal, state: State, path: string, diagnostics: Diagnostics): boolean {
  const updates = updatesIn(entries);
  if (updates.length === 0) return false;
  const { remove = [], put = [] } = netUpdate(state, replacement(state, replay(state, updates)));
  const lines = [
    ...put.map(({ address }) => `  ${objectId(address)} was written`),
    ...remove.map((address) => `  ${objectId(address)} was removed`),
  ];
  if (lines.length === 0) return false;
  const listed = lines.length > MOST_LISTED ? [...lines.slice(0, MOST_LISTED), "  and more"] : lines;
  diagnostics.warn(
    "The journal no longer fits the state",
    `An unfinished run left results in ${path}, and something else has written the state since. ` +
      `These results are not in the state, so their objects may need importing:\n\n${listed.join("\n")}\n\n` +
      `The journal is kept. The next run that writes the state moves it to ${path}.kept-N.`,
  );
  return true;
}
