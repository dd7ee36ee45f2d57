// The journal is one JSON object a line: a header, then entries in the order in which they happened.
import { stringifyJson, type JsonObject } from "../../values/encodings/json-text.ts";
import { addressFromJson, addressToJson, objectFromJson, objectToJson } from "../format/object.ts";
import { checksFromJson, checksToJson, outputsFromJson, outputsToJson } from "../format/results.ts";
import { asCount, asOneOf, asRecord, asRecords, asText, inside, Malformed, parseRecord } from "../format/shape.ts";
import type { Intent, StateUpdate } from "../state.ts";

const JOURNAL_VERSION = 1;

export type Entry =
  /** A snapshot with this digest holds everything above. It is noted before it is written, so it may not exist. */
  | { readonly kind: "snapshot"; readonly digest: string }
  | { readonly kind: "intent"; readonly intent: Intent }
  | { readonly kind: "update"; readonly update: StateUpdate };

export interface Journal {
  readonly lineage: string;
  readonly entries: readonly Entry[];
}

export function stringifyJournal({ lineage, entries }: Journal): string {
  return `${JSON.stringify({ cairn_journal: JOURNAL_VERSION, lineage })}\n${entries.map(stringifyEntry).join("")}`;
}

export function stringifyEntry(entry: Entry): string {
  return `${stringifyJson(entryToJson(entry))}\n`;
}

function entryToJson(entry: Entry): JsonObject {
  if (entry.kind === "snapshot") return entry;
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

/** Throws `Malformed`. A last line without its line end was being written during a crash, and does not count. */
export function parseJournal(text: string): Journal | undefined {
  const [first, ...lines] = text.split("\n").slice(0, -1);
  if (first === undefined) return undefined;
  const header = inside("line 1", () => parseRecord(first));
  const version = asCount(header.cairn_journal, "its version");
  if (version !== JOURNAL_VERSION) {
    throw new Malformed(`it has format version ${version}, and this cairn reads version ${JOURNAL_VERSION}`);
  }
  return {
    lineage: asText(header.lineage, "lineage"),
    entries: lines.map((line, at) => inside(`line ${at + 2}`, () => entryFromJson(parseRecord(line)))),
  };
}

function entryFromJson(json: JsonObject): Entry {
  const kind = asOneOf(json.kind, ["snapshot", "intent", "update"], "kind");
  if (kind === "snapshot") return { kind, digest: asText(json.digest, "digest") };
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
