import { resolve } from "node:path/posix";
import PQueue from "p-queue";
import type { Codec } from "../platform/codec.ts";
import { Failure } from "../platform/failure.ts";
import type { Command, Finished } from "../platform/processes/supervise.ts";
import { getOrAdd } from "../values/maps.ts";
import { Accounts } from "./accounts.ts";
import { followLinks, PathResolver, type Located } from "./files/path-resolver.ts";
import type { Namespace } from "./namespace.ts";
import type { System } from "./system/system.ts";

/** A plan asks about every resource at once, so the commands that answer it have to queue. */
const COMMANDS_AT_ONCE = 8;
const TOOL_SECONDS = 300;

/** For a command that would leave a database half changed, so that an interruption waits for it. */
export const UNINTERRUPTIBLE: Pick<Command, "signal"> = { signal: undefined };

/** Provider configurations that share a system share its locks. */
const locks = new WeakMap<System, Map<string, PQueue>>();

/** A system as one provider configuration sees it: inside its root, if it has one. */
export class Machine {
  readonly accounts: Accounts = new Accounts(this);
  readonly resolver: PathResolver;
  /** For each file with hard links, the content that it is to have, and the path that asks for it. */
  readonly linkedFiles = new Map<string, { path: string; digest: string }>();
  /** What this apply has created or updated so far, by `identityOf`. */
  readonly applied = new Set<string>();
  readonly #commands: PQueue;
  #id: Promise<string | undefined> | undefined;

  constructor(
    readonly system: System,
    /** Where cairn runs, and sources are. */
    readonly local: System,
    readonly namespace: Namespace,
    readonly backupFolder: string,
    /** For the backups. */
    readonly codec: Codec | undefined,
    parallelism: number,
    readonly signal: AbortSignal,
  ) {
    this.resolver = new PathResolver(system, namespace);
    this.#commands = new PQueue({ concurrency: Math.max(COMMANDS_AT_ONCE, parallelism) });
  }

  /** What the system calls itself in /etc/machine-id. Containers often have nothing there. */
  id(): Promise<string | undefined> {
    return (this.#id ??= this.system.read("/etc/machine-id").then(
      (bytes) => /^[0-9a-f]{32}$/m.exec(bytes.toString())?.[0],
      () => undefined,
    ));
  }

  /** Finds an argument's path. With `follow`, a link at its end is followed too. */
  async locate(path: string, follow?: "follow"): Promise<Located> {
    const { root, folder } = this.namespace;
    if (root !== undefined) return followLinks(this.system, root, resolve("/", path), follow !== undefined);
    return locateOn(this.system, resolve(folder, path), follow !== undefined);
  }

  /** Finds a source, which is where cairn runs and outside any root. */
  locateSource(path: string): Promise<Located> {
    return locateOn(this.local, resolve(this.local.folder, path), true);
  }

  /** A small file's text, or nothing if there is no file. */
  async text(path: string): Promise<string | undefined> {
    const found = await this.locate(path, "follow");
    return found.entry?.kind === "file" ? (await this.system.read(found.path)).toString() : undefined;
  }

  run(command: Command): Promise<Finished> {
    const { root } = this.namespace;
    const environment = root === undefined ? command.environment : { CAIRN_ROOT: root, ...command.environment };
    return this.#commands.add(() =>
      this.system
        .run({ seconds: TOOL_SECONDS, signal: this.signal, ...command, environment })
        .finally(() => this.resolver.forget()),
    );
  }

  /** Runs a command that has to succeed, and gives its output. `what` names it, as in `useradd` or `The script`. */
  async runOrFail(what: string, command: Command): Promise<string> {
    const finished = await this.run(command);
    if (finished.status !== 0) throw commandFailure(what, finished);
    return finished.output;
  }

  /** Keeps resources that share a file or a database from changing it at the same time. */
  exclusively<T>(name: string, act: () => Promise<T>): Promise<T> {
    return getOrAdd(
      getOrAdd(locks, this.system, () => new Map<string, PQueue>()),
      name,
      () => new PQueue({ concurrency: 1 }),
    ).add(act);
  }
}

async function locateOn(system: System, path: string, follow: boolean): Promise<Located> {
  const entry = await system.stat(path);
  return follow && entry?.kind === "link" ? followLinks(system, "/", path, true) : { path, entry };
}

export function commandFailure(what: string, { status, output, errors }: Finished): Failure {
  return new Failure(`${what} failed`, `It exited with status ${status}.`).withOutput(output + errors);
}
