// Where a test keeps the record of the real things that it has made, until they are destroyed.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { objectId } from "../addresses/resource.ts";
import { causeOf, Diagnostics } from "../diagnostics/diagnostic.ts";
import { namesIn } from "../install/files.ts";
import { listed } from "../render/prose.ts";
import type { Run } from "../stack/run.ts";
import { locateState, stateFileSettings } from "../stack/state-access.ts";
import type { StateStore } from "../state/backend.ts";
import type { State, StateOutput } from "../state/state.ts";
import { groupBy } from "../values/maps.ts";
import { deepMarks, unmarkDeep, withMarks } from "../values/marks.ts";
import { STRING } from "../values/type.ts";
import { isMapping, isWhollyKnown, listValue, NO_MARKS, objectValue, SENSITIVE } from "../values/value.ts";
import { stringValue, type Value } from "../values/value.ts";

/** A state on disk, under its lock. The lock ends with the process, which tells a dead test's state from a live one's. */
export interface StateFile {
  readonly path: string;
  readonly store: StateStore;
}

/** What it takes to destroy a state's objects. It is kept in the state's outputs, since it may hold secrets too. */
export interface Origin {
  readonly file: string;
  /** The runs that have applied to this state, in order. */
  readonly runs: readonly string[];
  /** The outputs of the file's runs so far. */
  readonly outputs: ReadonlyMap<string, Value>;
}

const STATE_NAME = "terraform.tfstate";

/** Inside the data folder, which repositories ignore. */
const folderOf = ({ context }: Run): string => resolve(context.directory, context.dataDirectory, "test-states");

async function open(run: Run, path: string, diagnostics: Diagnostics): Promise<StateFile | undefined> {
  const location = await locateState({ ...run, diagnostics }, stateFileSettings(path));
  const lock = { lock: true, timeoutMilliseconds: 0, operation: "test", abandon: run.interruption.abandon };
  const store = await location?.backend.open(location.workspace, lock, diagnostics);
  return store && { path, store };
}

export async function createStateFile(run: Run, diagnostics: Diagnostics): Promise<StateFile | undefined> {
  try {
    mkdirSync(folderOf(run), { recursive: true });
    // Only its owner may enter the new folder.
    return await open(run, join(mkdtempSync(join(folderOf(run), "state-")), STATE_NAME), diagnostics);
  } catch (error) {
    return diagnostics.error("Cannot keep the test's state", `Nothing is applied without it: ${causeOf(error)}.`);
  }
}

/** The states that earlier tests have left. The caller closes them. */
export async function openLeftovers(run: Run): Promise<StateFile[]> {
  const files: StateFile[] = [];
  for (const name of namesIn(folderOf(run))) {
    const [folder, faults] = [join(folderOf(run), name), new Diagnostics()];
    // An empty folder belongs to a test that is just beginning, and a locked state to one that is under way.
    const file = namesIn(folder).length > 0 ? await open(run, join(folder, STATE_NAME), faults) : undefined;
    if (file) files.push(file);
    const unreadable = faults.all.filter(({ summary }) => summary !== "Error acquiring the state lock");
    run.diagnostics.addAll(unreadable.map((fault) => ({ ...fault, severity: "warning" })));
  }
  return files;
}

/** How what is left is reported: at the end of its own test, by a later test, and after a cleanup. */
const OCCASIONS = {
  own: { severity: "error", summary: "The test has left objects behind" },
  later: { severity: "warning", summary: "An earlier test has left objects behind" },
  cleanup: { severity: "error", summary: "Some objects are still left" },
} as const;

/** Removes a state that holds nothing, with its backup and its journal. Of any other it says what is left. */
export async function closeStateFile(
  run: Run,
  { path, store }: StateFile,
  occasion: keyof typeof OCCASIONS,
  diagnostics: Diagnostics,
): Promise<void> {
  await store.close(diagnostics);
  const location = await locateState({ ...run, diagnostics }, stateFileSettings(path));
  const stored = await location?.backend.read(location.workspace, diagnostics);
  if (!stored) return;
  const made = [...stored.state.objects].flatMap(([id, { address }]) => (address.mode === "managed" ? [id] : []));
  const begun = stored.unsettled.flatMap(({ address, action }) => (action === "create" ? [objectId(address)] : []));
  // No cleanup can destroy what was never recorded, so it names that for the last time.
  const isKept = made.length > 0 || (begun.length > 0 && occasion !== "cleanup");
  if (!isKept) rmSync(dirname(path), { recursive: true, force: true });
  const [by, name] = [originOf(stored.state)?.file ?? "A test", relative(run.context.directory, path)];
  const lines = [
    made.length > 0 && `${by} made these: ${listed(made, 50)}.`,
    begun.length > 0 &&
      `${by} was cut off while creating these. Look for them, and delete any by hand: ${listed(begun, 50)}.`,
    isKept && `Its state is ${name}, and may hold secrets. To destroy what is in it, run: cairn test -cleanup`,
  ].filter(Boolean);
  if (lines.length > 0) diagnostics.add({ ...OCCASIONS[occasion], detail: lines.join("\n") });
}

export function recordOrigin({ writer }: StateStore, { file, runs, outputs }: Origin): void {
  const all = new Map<string, StateOutput>([
    ["file", { value: stringValue(file), sensitive: false }],
    ["runs", { value: listValue(STRING, runs.map(stringValue)), sensitive: false }],
  ]);
  for (const [run, object] of outputs) {
    for (const [name, value] of isMapping(object) ? object.entries : []) {
      const output = { value: unmarkDeep(value), sensitive: deepMarks(value) !== NO_MARKS };
      if (isWhollyKnown(value)) all.set(`run.${run}.${name}`, output);
    }
  }
  writer.record({ outputs: all });
}

export function originOf({ outputs }: State): Origin | undefined {
  const [file, runs] = [outputs.get("file")?.value, outputs.get("runs")?.value];
  if (file?.kind !== "string" || runs?.kind !== "list") return undefined;
  const values = [...outputs].flatMap(([key, { value, sensitive }]) => {
    const [, run, name] = key.split(".");
    return run && name ? [{ run, entry: [name, withMarks(value, sensitive ? SENSITIVE : NO_MARKS)] as const }] : [];
  });
  const byRun = Array.from(
    groupBy(values, ({ run }) => run),
    ([run, own]) => [run, objectValue(own.map(({ entry }) => entry))] as const,
  );
  return {
    file: file.value,
    runs: runs.items.flatMap((item) => (item.kind === "string" ? [item.value] : [])),
    outputs: new Map(byRun),
  };
}
