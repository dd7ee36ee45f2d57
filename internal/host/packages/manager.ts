// What host_package needs of a system's package manager, and what apt and dnf have in common.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../platform/failure.ts";
import type { Content } from "../../platform/processes/script.ts";
import type { Launch } from "../../platform/processes/shell.ts";
import type { Finished } from "../../platform/processes/supervise.ts";
import { UNINTERRUPTIBLE, type Machine } from "../machine.ts";
import type { Namespace } from "../namespace.ts";
import { perMachine } from "../per-machine.ts";
import { choice } from "../resource/fields.ts";
import { NotReady } from "../system/system.ts";

export interface Installed {
  readonly version: string;
  /** Every way to write its version, and any other that is installed beside it, as kernels are. */
  readonly versions: readonly string[];
  /** False after an installation that stopped halfway. */
  readonly isWhole: boolean;
  readonly isHeld: boolean;
  /** The packages that cannot be removed before it, alternatives included. */
  readonly dependencies: readonly string[];
}

export interface Wanted {
  readonly name: string;
  /** Without it, the newest. */
  readonly version?: string;
}

/** What an install would do. */
export interface Transaction {
  /** The new version of each package. */
  readonly installs: ReadonlyMap<string, string>;
  readonly removes: readonly string[];
}

export interface Forecast {
  /** What the refresh of the index printed, if it failed. */
  readonly refreshError?: string;
  /** Or why there can be none. */
  readonly transaction: Transaction | NotReady;
}

export interface PackageManager {
  installed(name: string): Promise<Installed | undefined>;
  /** Fetches the repositories' indexes. Gives what it printed if that failed. */
  refresh(): Promise<string | undefined>;
  /** By the index that the machine has. */
  simulate(wanted: readonly Wanted[]): Promise<Transaction | NotReady>;
  /** For a plan: by the index that the machine would have after a refresh. */
  forecast(wanted: readonly Wanted[]): Promise<Forecast>;
  /** With whatever they depend on. It changes nothing if another package than those in `mayRemove` would have to go. */
  install(wanted: readonly Wanted[], mayRemove: readonly string[]): Promise<void>;
  describeFile(content: Content): Promise<{ readonly name: string; readonly version: string }>;
  installFile(content: Content): Promise<void>;
  /** Fails rather than take other packages along. */
  remove(names: readonly string[]): Promise<void>;
  setHeld(names: readonly string[], held: boolean): Promise<void>;
}

/** For whom a package manager works. */
export interface Caller {
  readonly machine: Machine;
  /** For one command, and for the wait before it. */
  readonly seconds: number;
  readonly report: (line: string) => void;
}

export const MANAGER = choice("`apt` or `dnf`. Without it, the one that the machine has.", ["apt", "dnf"]);

/** A machine may have the other's programs too, but then no packages of that kind. */
export async function managerKind(machine: Machine): Promise<"apt" | "dnf"> {
  const [status, dnf, repositories] = await Promise.all(
    ["/var/lib/dpkg/status", "/etc/dnf", "/etc/yum.repos.d"].map(
      async (path) => (await machine.locate(path, "follow")).entry,
    ),
  );
  if (status?.size) return "apt";
  if (dnf ?? repositories) return "dnf";
  if (status || machine.namespace.root !== undefined) return "apt";
  throw new Failure("No supported package manager", `${machine.namespace.name} uses neither apt nor dnf.`);
}

/** Every repository keeps this, and every package waits for them. */
export const indexClaim = (namespace: Namespace): string => namespace.claim("index of", "packages");

/** The refresh that this apply has made. A change to a repository takes it away. */
export const indexOf = perMachine((): { refresh?: Promise<string | undefined> } => ({}));

/** The package manager may still be at work, since cairn lost sight of it. */
export class StillRunning extends Failure {}

/** The install would have removed more than it may, and so has changed nothing. */
export class UnplannedRemoval extends Failure {
  constructor(names: readonly string[]) {
    super(
      "The install would remove other packages",
      `The plan did not show that ${names.join(", ")} would have to go, so nothing was installed. Plan again to see and approve that.`,
    );
  }
}

export const cannotInstall = (output: string): NotReady =>
  new NotReady("The package cannot be installed", "The package manager finds no way to.").withOutput(output);

/**
 * A package manager that is killed leaves its database broken. So it gets a session of its own and writes to a file, and
 * the end of cairn, of the connection or of the login does not reach it. Only a scope keeps logind from ending it.
 */
const DETACHED = `
log=$(mktemp) || exit; exec 3>>"$log" 4<"$log"; rm "$log"
if [ -d /run/systemd/system ] && [ "$(id -u)" = 0 ]; then set -- systemd-run --quiet --scope --collect setsid -w "$@"; fi
setsid -w "$@" >&3 2>&3 3>&- 4<&-
status=$?; cat <&4; exit $status`;

const LOCK_PAUSE_MS = 2000;

/** Runs a command that changes packages. While `isLocked` says that another program has the lock, it tries again. */
export async function runDetached(
  { machine, seconds, report }: Caller,
  { argv, environment }: Launch,
  isLocked: (output: string) => boolean,
): Promise<Finished> {
  const command = { argv: ["sh", "-c", DETACHED, "sh", ...argv], environment, seconds, ...UNINTERRUPTIBLE };
  const deadline = Date.now() + seconds * 1000;
  for (let isFirst = true; ; isFirst = false) {
    const finished = await machine.run({ ...command, output: "log" }).catch(lostSight);
    if (finished.status === 0 || !isLocked(finished.output)) return finished;
    if (isFirst) report("waiting for another program to release the package manager's lock");
    if (Date.now() > deadline) {
      const detail = `Another program still had it after ${seconds} s. Apply again when that has finished, or raise timeout.`;
      throw new Failure("The package manager is locked", detail).withOutput(finished.output);
    }
    await sleep(LOCK_PAUSE_MS, undefined, { signal: machine.signal }).catch(() => {
      throw new Failure("Interrupted", "The run was stopped while it waited for the package manager's lock.");
    });
  }
}

function lostSight(error: unknown): never {
  if (!(error instanceof Failure)) throw error;
  const detail = `${error.summary}. A package manager that has started goes on to its end on the machine. Apply again: that waits for it, and finds what it did.`;
  throw new StillRunning("Lost sight of the package manager", detail);
}

/** Puts a package file where the machine's programs can read it. */
export async function withFile<T>(
  machine: Machine,
  content: Content,
  extension: string,
  use: (path: string) => Promise<T>,
): Promise<T> {
  if (!Buffer.isBuffer(content) && machine.system === machine.local) return use(content.file);
  const path = `/tmp/cairn-${randomUUID()}.${extension}`;
  let isInUse = false;
  try {
    await machine.system.create(path, content, { mode: 0o600 });
    return await use(path);
  } catch (error) {
    isInUse = error instanceof StillRunning;
    throw error;
  } finally {
    if (!isInUse) await machine.system.remove(path);
  }
}
