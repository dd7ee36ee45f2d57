// The journal is one JSON object a line: a header, then entries in the order in which they happened.
import { stringifyJson, type JsonObject } from "../../values/encodings/json-text.ts";
import { addressFromJson, addressToJson, objectFromJson, objectToJson } from "../format/object.ts";
import { checksFromJson, checksToJson, outputsFromJson, outputsToJson } from "../format/results.ts";
import { asCount, asOneOf, asRecord, asRecords, asText, inside, Malformed, parseRecord } from "../format/shape.ts";
import type { Intent, StateUpdate } from "../state.ts";

const JOURNAL_VERSION = 2;

/** A snapshot with this digest holds everything above. It is noted before it is written, so it may not exist. */
export interface SnapshotEntry {
  readonly kind: "snapshot";
  readonly digest: string;
  /** Absent in version 1. */
  readonly serial?: number;
}

export type Entry =
  | SnapshotEntry
  | { readonly kind: "intent"; readonly intent: Intent }
  | { readonly kind: "update"; readonly update: StateUpdate };

/** Which state and which run a journal belongs to. Version 1 has only the lineage. */
export interface Header {
  readonly lineage: string;
  readonly key?: string;
  readonly run?: string;
  /** A run numbers its entries from 0. This is the number of the first one here. */
  readonly first: number;
  /** Present if the lines after the header are encrypted. */
  readonly encrypted_key?: string;
}

export interface Journal extends Header {
  readonly entries: readonly Entry[];
  /** The backend's journal got the entries whose numbers are below this. */
  readonly sent: number;
}

export function stringifyHeader(header: Header): string {
  return `${JSON.stringify({ cairn_journal: JOURNAL_VERSION, ...header })}\n`;
}

/** A line of the local journal that is no entry. */
export function stringifySent(entries: number): string {
  return `${JSON.stringify({ kind: "sent", entries })}\n`;
}

export function stringifyEntry(entry: Entry): string {
  return `${stringifyJson(entryToJson(entry))}\n`;
}

function entryToJson(entry: Entry): JsonObject {
  if (entry.kind === "snapshot") return { kind: entry.kind, digest: entry.digest, serial: entry.serial };
  if (entry.kind === "intent") {
    return { kind: entry.kind, action: entry.intent.action, address: addressToJson(entry.intent.address) };
  }
  const { remove, put, settles, outputs, checks } = entry.update;
  return {
    kind: entry.kind,
    remove: remove?.map(addressToJson),
    put: put?.map(objectToJson),
    settles: settles && addressToJson(settles),
    outputs: outputs && outputsToJson(outputs),
    checks: checks && checksToJson(checks),
  };
}

/** Throws `Malformed`. */
export function parseHeader(line: string): Header {
  const header = inside("line 1", () => parseRecord(line));
  const version = asCount(header.cairn_journal, "its version");
  if (version < 1 || version > JOURNAL_VERSION) {
    throw new Malformed(`it has format version ${version}, and this cairn reads up to version ${JOURNAL_VERSION}`);
  }
  const lineage = asText(header.lineage, "lineage");
  if (version === 1) return { lineage, first: 0 };
  return {
    lineage,
    key: asText(header.key, "key"),
    run: asText(header.run, "run"),
    first: asCount(header.first, "first"),
    encrypted_key: header.encrypted_key === undefined ? undefined : asText(header.encrypted_key, "encrypted_key"),
  };
}

/** Throws `Malformed`. Gives nothing where there is no line. */
export function parseJournal(lines: Iterable<string>): Journal | undefined {
  let header: Header | undefined;
  const entries: Entry[] = [];
  let [sent, number] = [0, 0];
  for (const line of lines) {
    if (++number === 1) header = parseHeader(line);
    else
      inside(`line ${number}`, () => {
        const json = parseRecord(line);
        if (json.kind === "sent") sent = asCount(json.entries, "entries");
        else entries.push(entryFromJson(json));
      });
  }
  return header && { ...header, entries, sent };
}

function entryFromJson(json: JsonObject): Entry {
  const kind = asOneOf(json.kind, ["snapshot", "intent", "update"], "kind");
  if (kind === "snapshot") {
    const serial = json.serial === undefined ? undefined : asCount(json.serial, "serial");
    return { kind, digest: asText(json.digest, "digest"), serial };
  }
  if (kind === "intent") {
    const action = asOneOf(json.action, ["create", "update", "delete"], "action");
    return { kind, intent: { action, address: addressFromJson(asRecord(json.address, "address")) } };
  }
  const { remove, put, settles, outputs, checks } = json;
  const update: StateUpdate = {
    remove: remove === undefined ? undefined : asRecords(remove, "remove").map(addressFromJson),
    put: put === undefined ? undefined : asRecords(put, "put").map(objectFromJson),
    settles: settles === undefined ? undefined : addressFromJson(asRecord(settles, "settles")),
    outputs: outputs === undefined ? undefined : outputsFromJson(outputs),
    checks: checks === undefined ? undefined : checksFromJson(checks),
  };
  return { kind, update };
}
