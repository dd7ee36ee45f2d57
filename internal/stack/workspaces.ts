// The workspaces of a backend: several states for one configuration.
import { didYouMean } from "../diagnostics/suggest.ts";
import { emptyState, type State } from "../state/state.ts";
import type { Store } from "../state/store.ts";
import type { StoredBackend } from "../state/stored-backend.ts";
import { recordWorkspace, selectedWorkspace } from "./backend/current.ts";
import { readBytes } from "./files.ts";
import type { Run } from "./run.ts";
import { folderState, givenState, withLockedState } from "./state-access.ts";

export { selectedWorkspace };

export async function listWorkspaces(run: Run): Promise<{ backend: StoredBackend; names: string[] } | undefined> {
  const backend = (await folderState(run))?.backend;
  const names = await backend?.workspaces(run.diagnostics);
  return backend && names && { backend, names };
}

/** Creates a workspace and selects it. It starts empty, or as a copy of the state in `file`. */
export async function newWorkspace(run: Run, name: string, file?: string): Promise<"created" | undefined> {
  const found = canSelect(run, name) ? await listWorkspaces(run) : undefined;
  if (!found) return undefined;
  if (found.names.includes(name)) return alreadyExists(run, name);
  const bytes = file === undefined ? undefined : readBytes(run.context.directory, file, run.diagnostics);
  const state = file === undefined ? emptyState() : bytes && (await givenState(run, bytes, file));
  return state && create(run, found.backend, name, state);
}

export async function selectWorkspace(
  run: Run,
  name: string,
  orCreate: boolean,
): Promise<"selected" | "created" | undefined> {
  const found = canSelect(run, name) ? await listWorkspaces(run) : undefined;
  if (!found) return undefined;
  if (found.names.includes(name)) return recordWorkspace(run.context, name, run.diagnostics) ? "selected" : undefined;
  return orCreate ? create(run, found.backend, name, emptyState()) : doesNotExist(run, name, found.names);
}

/** Without `force`, only one that manages nothing. */
export async function deleteWorkspace(run: Run, name: string, force: boolean): Promise<boolean | undefined> {
  const { context, state, diagnostics } = run;
  const refuse = (detail: string): undefined => diagnostics.error(`Cannot delete the workspace "${name}"`, detail);
  const found = await listWorkspaces(run);
  if (!found) return undefined;
  if (!found.names.includes(name)) return doesNotExist(run, name, found.names);
  if (name === found.backend.defaultWorkspace) return refuse("The default workspace always exists.");
  if (name === selectedWorkspace(context)) return refuse("It is selected. Select another one first.");
  const allow = ({ stored }: Store): boolean => {
    const managed = [...stored.state.objects.values()].filter(({ address }) => address.mode === "managed").length;
    if (managed === 0 || force) return true;
    refuse(`It is not empty: it manages ${managed} object(s). Destroy them first, or add -force to forget them.`);
    return false;
  };
  return found.backend.remove(name, { ...state.lock, operation: "workspace-delete" }, allow, diagnostics);
}

async function create(
  run: Run,
  backend: StoredBackend,
  workspace: string,
  state: State,
): Promise<"created" | undefined> {
  await withLockedState(run, { backend, workspace }, "workspace-new", async (store) =>
    store.stored.exists ? alreadyExists(run, workspace) : store.adopt(state),
  );
  return !run.diagnostics.hasErrors && recordWorkspace(run.context, workspace, run.diagnostics) ? "created" : undefined;
}

function canSelect({ context: { environment }, diagnostics }: Run, name: string): boolean {
  if (!environment.TF_WORKSPACE || environment.TF_WORKSPACE === name) return true;
  diagnostics.error("TF_WORKSPACE selects the workspace", "Unset it first, or set it to the workspace that you want.");
  return false;
}

const alreadyExists = ({ diagnostics }: Run, name: string): undefined =>
  diagnostics.error(`Workspace "${name}" already exists`, `Switch to it with "cairn workspace select ${name}".`);

function doesNotExist({ diagnostics }: Run, name: string, names: readonly string[]): undefined {
  const detail = `"cairn workspace list" shows those that do, and "cairn workspace new" makes one.`;
  return diagnostics.error(`Workspace "${name}" doesn't exist`, detail + didYouMean(name, names));
}
