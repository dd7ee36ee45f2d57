// Finding a stack's state, reading it, and holding it under its lock.
import { existsSync } from "node:fs";
import { objectId } from "../addresses/resource.ts";
import { impliedLocalName } from "../config/blocks/meta-arguments.ts";
import type { Config } from "../config/module.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { learnStored } from "../lifecycle/copies.ts";
import { Undecodable } from "../platform/codec.ts";
import { pathIn } from "../platform/files/relative.ts";
import { DEFAULT_WORKSPACE, type BackendSettings, type StoredState } from "../state/backend.ts";
import { localStorage } from "../state/backends/local.ts";
import { Options } from "../state/backends/options.ts";
import { isEncrypted, parseState } from "../state/format/state-file.ts";
import type { State, StateOutput } from "../state/state.ts";
import type { Store } from "../state/store.ts";
import type { StoredBackend } from "../state/stored-backend.ts";
import { currentBackend, openBackend } from "./backend/current.ts";
import { encryptionOf } from "./encryption/current.ts";
import { loadFolder, skipModule } from "./load.ts";
import type { Run } from "./run.ts";

/** One workspace of one backend. */
export interface StateLocation {
  readonly backend: StoredBackend;
  readonly workspace: string;
  /** The state's real path, if it is a local one. */
  readonly file?: string;
}

/** Stands for a storage that the stack was opened with. No backend has this type, so no other stack takes its plans. */
const GIVEN_STORAGE: BackendSettings = { type: "given", config: {} };

export const stateFileSettings = (path: string): BackendSettings => ({
  type: "local",
  config: { path, all_workspaces: true },
});

export function backendSettings(run: Run, config: Config | undefined): BackendSettings | undefined {
  return run.state.storage ? GIVEN_STORAGE : currentBackend(run.context, config, run.diagnostics);
}

export async function locateState(
  run: Run,
  settings: BackendSettings,
  workspace = DEFAULT_WORKSPACE,
): Promise<StateLocation | undefined> {
  const { context, state, diagnostics } = run;
  const { backup } = state;
  if (backup !== undefined && settings.type === "local")
    settings = { ...settings, config: { ...settings.config, backup } };
  else if (backup !== undefined && backup !== "-")
    return diagnostics.error("-backup is for a local state", 'To keep a copy of this one, run "cairn state pull".');
  const encryption = await encryptionOf(run);
  const storage = settings.type === GIVEN_STORAGE.type ? state.storage : undefined;
  const backend = encryption && (await openBackend(settings, context, diagnostics, encryption.state, storage));
  return (
    backend && {
      backend,
      workspace,
      get file() {
        if (settings.type !== "local") return undefined;
        return localStorage(new Options(settings.config, context)).slot(workspace).file;
      },
    }
  );
}

/** The selected workspace of the folder's backend. */
export async function folderState(run: Run): Promise<StateLocation | undefined> {
  const folder = await loadFolder(run, skipModule);
  const settings = folder && backendSettings(run, folder.sources.size > 0 ? folder.config : undefined);
  return settings && (await encryptionOf(run, folder)) && locateState(run, settings, folder.workspace);
}

/** The state file that the call names, or else the folder's state. */
export async function chosenState(run: Run): Promise<StateLocation | undefined> {
  const { file } = run.state;
  if (file === undefined) return folderState(run);
  if (existsSync(pathIn(run.context.directory, file))) return locateState(run, stateFileSettings(file));
  return run.diagnostics.error("No state file was found", `There is no file ${file}.`);
}

/** A state that the user hands over: in the clear, as `state pull` prints it, or encrypted, as a rescue file is. */
export async function givenState(run: Run, bytes: Buffer, name: string): Promise<State | undefined> {
  const encryption = await encryptionOf(run);
  if (!encryption) return undefined;
  try {
    const decoded = isEncrypted(bytes) ? await encryption.state?.decode(bytes) : undefined;
    return parseState((decoded?.content ?? bytes).toString(), name, run.diagnostics);
  } catch (error) {
    if (!(error instanceof Undecodable)) throw error;
    return run.diagnostics.error("Cannot read the state", `${name}: ${error.message}.`);
  }
}

/** Takes no lock, and masks nothing. */
export async function readState(run: Run): Promise<StoredState | undefined> {
  const location = await chosenState(run);
  return location?.backend.read(location.workspace, run.diagnostics);
}

export async function readOutputs(run: Run): Promise<Map<string, StateOutput> | undefined> {
  const state = (await readState(run))?.state;
  if (state) learnStored(run.context.secrets, state.objects.values());
  return state && run.context.mask.outputs(state.outputs);
}

/** Runs `work` under a state's lock. However it ends, what it wrote is saved and the lock is released. */
export async function withLockedState<T>(
  { state: { lock }, interruption, hooks, diagnostics }: Run,
  location: StateLocation | undefined,
  operation: string,
  work: (store: Store) => Promise<T>,
): Promise<T | undefined> {
  if (!location) return undefined;
  const { stop, abandon } = interruption;
  return interruption.guard(async () => {
    const store = await location.backend.open(location.workspace, { ...lock, operation, stop, abandon }, diagnostics);
    if (!store) return undefined;
    try {
      if (stop.aborted) return diagnostics.error("Interrupted", "Nothing was changed.");
      store.onNotice = hooks.onNotice;
      warnOfUnsettled(store.stored, lock.lock, diagnostics);
      const ended = await interruption.unlessAborted(work(store).then((result) => ({ result })));
      return ended ? ended.result : diagnostics.error("Interrupted", "The run did not wait for what was under way.");
    } finally {
      await store.close(diagnostics);
    }
  });
}

const CONSEQUENCES = {
  create: "It may exist without being in the state: look for it, and import or delete it.",
  update: "The change may or may not have been made. A refresh finds out.",
  delete: "It may or may not be gone. A refresh finds out.",
} as const;

/** A host resource cannot be imported, and need not be. */
const ON_A_MACHINE = "It may have been done in part. Apply again: that looks at the machine, and does what is left.";

/** Without the lock, the run that began these calls may still be going. */
export function warnOfUnsettled({ unsettled }: StoredState, locked: boolean, diagnostics: Diagnostics): void {
  for (const { address, action } of unsettled) {
    const consequence = impliedLocalName(address.type) === "host" ? ON_A_MACHINE : CONSEQUENCES[action];
    const call = `the ${action} of ${objectId(address)}`;
    if (locked) diagnostics.warn(`An earlier run ended during ${call}`, consequence);
    else
      diagnostics.warn(
        `Another run has begun ${call}`,
        `It is still going, or it has ended without a result. If it has ended: ${consequence}`,
      );
  }
}
