// The steps that install, hold and remove packages, and the record of which of those cairn did.
import { Failure, quoteOutput } from "../../platform/failure.ts";
import type { PartChange } from "../../providers/capabilities.ts";
import type { ResourceContext, Step } from "../resource/resource-type.ts";
import { NotReady } from "../system/system.ts";
import { indexClaim, indexOf, StillRunning, UnplannedRemoval } from "./manager.ts";
import type { Forecast, Installed, PackageManager, Wanted } from "./manager.ts";

/** One package as it is now. */
export interface Current extends Wanted {
  readonly installed: Installed | undefined;
  /** An earlier run began to install it, and did not see the end. */
  readonly isUnrecorded: boolean;
}

export interface Packages {
  readonly context: ResourceContext;
  readonly manager: PackageManager;
}

/**
 * While an install runs, this has an empty file for each new package. A run that loses its connection can record nothing,
 * and by these the next one knows that the packages are cairn's, and not there to be adopted.
 */
const MARKERS = "/var/lib/cairn-installing";

export async function currentOf({ context, manager }: Packages, wanted: Wanted): Promise<Current> {
  const [installed, marker] = await Promise.all([
    manager.installed(wanted.name),
    context.edited ? context.machine.locate(`${MARKERS}/${wanted.name}`) : undefined,
  ]);
  return { ...wanted, installed, isUnrecorded: marker?.entry !== undefined };
}

async function setMarkers({ machine }: ResourceContext, names: readonly string[], present: boolean): Promise<void> {
  if (names.length === 0) return;
  const script = present
    ? 'mkdir -p "$0" && cd "$0" && touch -- "$@"'
    : 'cd "$0" && rm -f -- "$@"; rmdir "$0" 2>/dev/null || true';
  const argv = ["sh", "-c", script, (await machine.locate(MARKERS, "follow")).path, ...names];
  await machine.exclusively("markers", () =>
    machine.runOrFail("Noting the install", { argv, output: "log", signal: undefined }),
  );
}

const namesOf = (packages: readonly Wanted[]): string[] => packages.map(({ name }) => name);

function note(
  { privateData }: ResourceContext,
  list: "installed" | "held",
  names: readonly string[],
  is: boolean,
): void {
  const others = privateData[list]?.filter((name) => !names.includes(name)) ?? [];
  const all = is ? [...others, ...names] : others;
  privateData[list] = all.length > 0 ? all : undefined;
}

export function recordStep({ context }: Packages, packages: readonly Current[]): Step {
  const run = async (): Promise<void> => {
    note(context, "installed", namesOf(packages), true);
    await setMarkers(context, namesOf(packages), false);
  };
  return { note: "was installed by a run that did not finish", done: "found installed", run };
}

/** Runs an install, and records which packages came of it. */
export async function recording(
  { context, manager }: Packages,
  packages: readonly Current[],
  install: () => Promise<void>,
): Promise<void> {
  const fresh = namesOf(packages.filter(({ installed, isUnrecorded }) => !installed || isUnrecorded));
  await setMarkers(context, fresh, true);
  const failure = await install().catch((error: unknown) => error);
  if (failure instanceof StillRunning) throw failure;
  const after = await Promise.all(packages.map(({ name }) => manager.installed(name)));
  const missing = namesOf(packages.filter((_, at) => !after[at]));
  // Even half of a package is cairn's to remove.
  const added = fresh.filter((name) => !missing.includes(name));
  note(context, "installed", added, true);
  await setMarkers(context, fresh, false);
  if (failure !== undefined) throw failure;
  if (missing.length > 0) {
    throw new Failure("The package is not installed", `${missing[0]} is virtual. Name a package that provides it.`);
  }
}

const refreshOnce = ({ context, manager }: Packages): Promise<string | undefined> =>
  (indexOf(context.machine).refresh ??= manager.refresh());

const cannotRefresh = (output: string): NotReady =>
  new NotReady("The package index cannot be refreshed", "A repository gave an error.").withOutput(output);

/** What an install would do. An apply refreshes the machine's own index for that. */
export async function forecast(packages: Packages, wanted: readonly Wanted[]): Promise<Forecast> {
  const { context, manager } = packages;
  if (!context.approved) return manager.forecast(wanted);
  return { refreshError: await refreshOnce(packages), transaction: await manager.simulate(wanted) };
}

/** Those of the packages that have a newer version. An old index would hide one, so it is no answer. */
export function outdated(
  { context }: Packages,
  packages: readonly Current[],
  { refreshError, transaction }: Forecast,
): Current[] {
  if (refreshError !== undefined) context.postpone(cannotRefresh(refreshError));
  else if (transaction instanceof NotReady) context.postpone(transaction);
  else return packages.filter(({ name }) => newVersion(transaction.installs, name) !== undefined);
  return [];
}

/** A name may end in an architecture. */
const newVersion = (installs: ReadonlyMap<string, string>, name: string): string | undefined =>
  installs.get(name) ?? installs.get(name.replace(/:.*|\.(noarch|x86_64|i686|aarch64|ppc64le|s390x)$/, ""));

/** `leaving` are the packages that an earlier step removes. */
export function installStep(
  packages: Packages,
  wanted: readonly Current[],
  expected: Forecast | undefined,
  leaving: readonly string[],
): Step {
  const { context } = packages;
  const transaction = expected?.transaction instanceof NotReady ? undefined : expected?.transaction;
  // An earlier resource may yet add the repository, and in an apply the install itself says what is wrong.
  if (expected?.transaction instanceof NotReady && !context.approved) context.postpone(expected.transaction);
  const removes = transaction?.removes.filter((name) => !leaving.includes(name)) ?? [];
  const part = [
    ...wanted.map(({ name, installed }): PartChange => {
      const after = transaction && newVersion(transaction.installs, name);
      return { action: installed ? "update" : "create", name, before: after && installed?.version, after };
    }),
    ...removes.map((name): PartChange => ({ action: "delete", name, note: "has to be removed for this" })),
  ];
  const done = wanted.every(({ installed, version }) => installed?.isWhole && !version) ? "upgraded" : "installed";
  return {
    note: `will be ${done}${removes.length > 0 ? `, which removes ${removes.join(", ")}` : ""}`,
    part,
    done,
    run: () => recording(packages, wanted, () => installFromRepositories(packages, wanted)),
  };
}

async function installFromRepositories(packages: Packages, wanted: readonly Wanted[]): Promise<void> {
  const { context, manager } = packages;
  const { machine, approved } = context;
  const mayRemove = approved?.parts.filter(({ action }) => action === "delete").map(({ name }) => name) ?? [];
  // A host_file or a command may have added a repository since an earlier package had the index refreshed.
  if (indexOf(machine).refresh && (await manager.simulate(wanted)) instanceof NotReady) {
    indexOf(machine).refresh = undefined;
  }
  const refreshError = await refreshOnce(packages);
  // Without one of the configuration's repositories, a package of the same name might come from another.
  if (refreshError !== undefined && context.isManaged(indexClaim(machine.namespace))) throw cannotRefresh(refreshError);
  try {
    await manager.install(wanted, mayRemove);
  } catch (error) {
    if (refreshError === undefined || !(error instanceof Failure)) throw error;
    if (error instanceof StillRunning || error instanceof UnplannedRemoval) throw error;
    // All that follows the first output counts as output, so that it is hidden along with it.
    throw error.withOutput(error.output + quoteOutput("\nThe refresh of the index failed too.", refreshError));
  }
}

export function holdStep({ context, manager }: Packages, packages: readonly Current[], held: boolean): Step {
  const run = async (): Promise<void> => {
    await manager.setHeld(namesOf(packages), held);
    note(context, "held", namesOf(packages.filter(({ installed }) => !held || !installed?.isHeld)), held);
  };
  return { note: held ? "will be held" : "its hold will be released", done: held ? "held" : "released", run };
}

/** Changes packages that are held, and holds them again whatever came of it. */
export function despiteHold({ manager }: Packages, held: readonly Current[], step: Step): Step {
  if (held.length === 0) return step;
  const run = async (): Promise<void> => {
    await manager.setHeld(namesOf(held), false);
    const failure = await step.run().catch((error: unknown) => error);
    if (!(failure instanceof StillRunning)) await manager.setHeld(namesOf(held), true);
    if (failure !== undefined) throw failure;
  };
  return { ...step, run };
}

export function refuseHeld(packages: readonly Current[]): void {
  const held = packages.find(({ installed }) => installed?.isHeld);
  if (!held) return;
  const detail = `${held.name} would have to change, but it is held. Release it, or set hold, so that cairn may.`;
  throw new NotReady("The package is held", detail, "hold");
}

export function removalStep({ context, manager }: Packages, packages: readonly Current[]): Step {
  const names = namesOf(packages);
  const run = async (): Promise<void> => {
    await manager.remove(names);
    note(context, "installed", names, false);
  };
  return { part: names.map((name) => ({ action: "delete", name })), done: "removed", run };
}

/** Takes back what cairn did to packages that the resource gives up, except those that another takes over. */
export async function undoSteps(
  packages: Packages,
  names: readonly string[],
  isTakenOver: (name: string) => boolean,
): Promise<{ steps: Step[]; removed: string[] }> {
  const { context } = packages;
  const { installed = [], held = [] } = context.privateData;
  const current = await Promise.all(names.map((name) => currentOf(packages, { name })));
  const own = current.filter((each) => each.installed && !isTakenOver(each.name));
  const forgotten = namesOf(current.filter((each) => !own.includes(each)));
  for (const list of ["installed", "held"] as const) note(context, list, forgotten, false);
  const released = own.filter((each) => held.includes(each.name) && each.installed?.isHeld);
  const removed = own.filter(({ name }) => installed.includes(name));
  refuseHeld(removed.filter((each) => !released.includes(each)));
  const steps = [
    ...(released.length > 0 ? [holdStep(packages, released, false)] : []),
    ...(removed.length > 0 ? [removalStep(packages, removed)] : []),
  ];
  return { steps, removed: namesOf(removed) };
}
