// Putting one whole state in the place of another, which must not be newer.
import { resolve } from "node:path";
import type { State } from "../state/state.ts";
import type { Store } from "../state/store.ts";
import { isEmpty, isSameObject, sameContent } from "../state/updates.ts";
import { fileIdentity } from "./files.ts";
import type { Run } from "./run.ts";
import {
  folderState,
  givenState,
  locateState,
  stateFileSettings,
  withLockedState,
  type StateLocation,
} from "./state-access.ts";

/** `name` is what errors call the bytes. */
export async function pushState(run: Run, bytes: Buffer, name: string, force: boolean): Promise<void> {
  const { diagnostics } = run;
  const { file } = run.state;
  const location = await (file === undefined ? folderState(run) : locateState(run, stateFileSettings(file)));
  const state = location && (await givenState(run, bytes, name));
  if (!state) return;
  await withLockedState(run, location, "state-push", async (store) => {
    const obstacle = force ? undefined : obstacleTo(state, store);
    if (obstacle) diagnostics.error("Cannot push the state", `${obstacle} To replace it anyway, add -force.`);
    else if (await store.backUp(diagnostics)) store.adopt(state);
  });
}

/**
 * For `-state-out`: copies a local state to `path`, where the run goes on. It never copies over what an earlier run
 * with the same flags has left there, which would lose all that it made.
 */
export async function copyState(run: Run, from: StateLocation | undefined, path: string): Promise<void> {
  const { diagnostics } = run;
  if (!from || isFileOf(run, from, path)) return;
  if (from.file === undefined)
    return diagnostics.error("-state-out is for a local state", "Give -state too, or remove it.");
  const state = await withLockedState(run, from, "copy", async (store) => store.stored.state);
  const target = state && (await locateState(withoutBackup(run), stateFileSettings(path)));
  if (!state) return;
  await withLockedState(run, target, "copy", async (store) => {
    const obstacle = obstacleTo(state, store);
    if (obstacle)
      diagnostics.error(`Cannot write the state to ${path}`, `${obstacle} Go on from it with -state, or remove it.`);
    else store.adopt(state);
  });
}

export function isFileOf({ context }: Run, { file }: StateLocation, path: string): boolean {
  const identity = (name: string): string => fileIdentity(resolve(context.directory, name));
  return file !== undefined && identity(path) === identity(file);
}

/** For a second state of the run, whose backup must not replace that of the first. */
export const withoutBackup = (run: Run): Run => ({ ...run, state: { ...run.state, backup: undefined } });

function obstacleTo(
  pushed: State,
  { stored: { state, exists }, savedSerial, onlyInJournal }: Store,
): string | undefined {
  if (!exists) return undefined;
  if (pushed.lineage !== state.lineage) {
    return isEmpty(state) ? undefined : "The stored state has another lineage, so it describes other objects.";
  }
  const [lacking] = onlyInJournal.filter((id) => !isSameObject(state.objects.get(id), pushed.objects.get(id)));
  if (lacking) return `It lacks what a run that did not finish has written since, such as ${lacking}.`;
  if (pushed.serial > savedSerial || sameContent(pushed, state)) return undefined;
  return pushed.serial < savedSerial
    ? `The stored state is newer: it has serial ${savedSerial}, and this one ${pushed.serial}.`
    : `The stored state has the same serial, ${savedSerial}, and other content.`;
}
