// Looking into a state and changing it directly. Each edit holds the lock, and keeps a backup first.
import type { ProviderSource } from "../addresses/provider.ts";
import {
  formatPattern,
  formatResource,
  instanceId,
  objectId,
  type AddressPattern,
  type InstanceAddress,
} from "../addresses/resource.ts";
import { statePieces } from "../state/format/state-file.ts";
import { afterMoves, planMove, type Move } from "../state/moves.ts";
import { inAddressOrder, selected, selectedByEach } from "../state/select.ts";
import type { State, StateObject, StateUpdate } from "../state/state.ts";
import { isJsonObject } from "../values/encodings/json-text.ts";
import type { Run } from "./run.ts";
import {
  chosenState,
  folderState,
  locateState,
  readState,
  stateFileSettings,
  withLockedState,
  type StateLocation,
} from "./state-access.ts";
import { isFileOf, withoutBackup } from "./state-copies.ts";

/** `update` is absent when nothing is to change. */
type Edit<T> = { readonly update?: StateUpdate | false; readonly result: T } | undefined;

/** Gives the edit's result once its update is saved. `decide` gives nothing after reporting why. */
async function edit<T>(
  run: Run,
  location: StateLocation | undefined,
  operation: string,
  decide: (state: State) => Promise<Edit<T>> | Edit<T>,
): Promise<T | undefined> {
  const result = await withLockedState(run, location, operation, async (store) => {
    const outcome = await decide(store.stored.state);
    if (outcome?.update && (await store.backUp(run.diagnostics))) store.record(outcome.update);
    return outcome?.result;
  });
  return run.diagnostics.hasErrors ? undefined : result;
}

/** All instances, or those at the patterns. An `id` keeps only those whose id attribute it is. */
export async function listInstances(run: Run, patterns: AddressPattern[], id?: string): Promise<string[] | undefined> {
  const state = (await readState(run))?.state;
  if (!state) return undefined;
  const found = selectedByEach(state, patterns);
  for (const pattern of patterns.filter((_, at) => found[at]?.length === 0))
    run.diagnostics.error("Unknown address", `The state has nothing at ${formatPattern(pattern)}.`);
  if (run.diagnostics.hasErrors) return undefined;
  const objects = patterns.length > 0 ? found.flat() : inAddressOrder(state.objects.values());
  return [...new Set(objects.filter((object) => !id || idOf(object) === id).map(({ address }) => instanceId(address)))];
}

const idOf = ({ attributes, flatAttributes }: StateObject): unknown =>
  isJsonObject(attributes) ? attributes.id : flatAttributes?.id;

/** The text of the state, in pieces, since it may be too long for one string. */
export async function pullState(run: Run): Promise<Iterable<string>> {
  const stored = await readState(run);
  return stored?.exists ? statePieces(stored.state) : [];
}

/** Gives each instance's new address by its old one. `toFile` names another state to move them into. */
export async function moveObjects(
  run: Run,
  from: AddressPattern,
  to: AddressPattern,
  { toFile, dryRun }: { readonly toFile?: string; readonly dryRun: boolean },
): Promise<Map<string, string> | undefined> {
  const movesBetween = (source: State, target: State): Move[] | undefined => {
    const moves = planMove(source, from, target, to);
    return Array.isArray(moves) ? moves : run.diagnostics.error("Invalid state move", moves.message);
  };
  const moveOut = async (source: State, path: string): Promise<Move[] | undefined> =>
    edit(run, await locateState(withoutBackup(run), stateFileSettings(path)), "state-mv", (target) => {
      const moves = movesBetween(source, target);
      const put = moves?.map(({ object, to: address }) => ({ ...object, address })) ?? [];
      return moves && { update: !dryRun && put.length > 0 && { put }, result: moves };
    });
  const location = await chosenState(run);
  return edit(run, location, "state-mv", async (state) => {
    const within = toFile === undefined || (location !== undefined && isFileOf(run, location, toFile));
    // The other file is saved first, so a failure in between leaves the objects in both states and not in neither.
    const moves = within ? movesBetween(state, state) : await moveOut(state, toFile);
    if (!moves) return undefined;
    const remove = moves.map(({ object }) => object.address);
    const result = new Map(moves.map((move) => [instanceId(move.object.address), instanceId(move.to)]));
    return { update: !dryRun && { remove, put: within ? afterMoves(state, moves) : undefined }, result };
  });
}

/** Gives the instances that are forgotten. */
export async function forgetObjects(
  run: Run,
  patterns: AddressPattern[],
  dryRun: boolean,
): Promise<string[] | undefined> {
  return edit(run, await chosenState(run), "state-rm", (state) => {
    const remove = selected(state, patterns).map(({ address }) => address);
    if (remove.length > 0) return { update: !dryRun && { remove }, result: [...new Set(remove.map(instanceId))] };
    const detail = `The state has nothing at ${patterns.map(formatPattern).join(" or ")}. See "cairn state list".`;
    return run.diagnostics.error("Invalid target address", detail);
  });
}

/** Gives the instance's address, if the state has it. */
export async function setTainted(
  run: Run,
  { module, resource }: AddressPattern,
  { tainted, allowMissing }: { readonly tainted: boolean; readonly allowMissing: boolean },
): Promise<string | undefined> {
  const { diagnostics } = run;
  if (resource?.mode !== "managed")
    return diagnostics.error("Invalid resource address", "Only an instance of a managed resource can be tainted.");
  const id = objectId({ ...resource, module });
  return edit(run, await chosenState(run), tainted ? "taint" : "untaint", ({ objects }) => {
    const object = objects.get(id);
    if (object && (tainted || object.tainted)) return { update: { put: [{ ...object, tainted }] }, result: id };
    if (object) return diagnostics.error("Resource instance is not tainted", `${id} needs no untaint.`);
    const detail = `The state has no instance ${id}. See "cairn state list".`;
    diagnostics.add({ severity: allowMissing ? "warning" : "error", summary: "No such resource instance", detail });
    return undefined;
  });
}

/** Gives the number of resources that changed hands. `confirm` is asked only if there are some. */
export async function replaceProvider(
  run: Run,
  from: ProviderSource,
  source: ProviderSource,
  confirm: (resources: readonly string[]) => Promise<boolean>,
): Promise<number | undefined> {
  return edit(run, await chosenState(run), "state-replace-provider", async (state) => {
    const objects = inAddressOrder(state.objects.values()).filter(({ provider }) => provider.source === from);
    const resources = [...new Set(objects.map(({ address }) => formatResource(address)))];
    if (resources.length === 0) return { result: 0 };
    if (!(await confirm(resources))) return undefined;
    const put = objects.map((object) => ({ ...object, provider: { ...object.provider, source } }));
    return { update: { put }, result: resources.length };
  });
}

export async function forceUnlock(run: Run, id: string, confirm: () => Promise<boolean>): Promise<boolean> {
  const location = await folderState(run);
  if (!location || !(await confirm())) return false;
  return location.backend.forceUnlock(location.workspace, id, run.diagnostics);
}

/** Takes an existing object into the state, and changes nothing else. `name` is its address as the user wrote it. */
export async function importObject(run: Run, name: string, address: InstanceAddress, id: string): Promise<void> {
  const { diagnostics } = run;
  const { withFolder } = await import("./with-engine.ts");
  await withFolder(run, "import", "refresh-only", async (engine) => {
    if (engine.state.objects.has(objectId(address))) {
      const detail = `The state has an object at ${name}. To replace it, first run: cairn state rm '${name}'`;
      return diagnostics.error("Resource already managed", detail);
    }
    const [targets, importing] = [[{ module: address.module, resource: address }], { address, id }];
    const plan = await engine.plan({ mode: "refresh-only", refresh: false, defer: false, targets, importing });
    for (const unplanned of plan?.unplanned ?? []) diagnostics.addAll(unplanned.diagnostics);
    const object = plan?.priorState.objects.get(objectId(address));
    if (object) return engine.record(object);
    const detail = `The configuration has no instance ${name}. Write a resource block for it first.`;
    if (!diagnostics.hasErrors) diagnostics.error("Nothing was imported", detail);
  });
}
