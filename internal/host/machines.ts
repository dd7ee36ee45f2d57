import { hostname } from "node:os";
import { normalize, resolve } from "node:path/posix";
import type { Codec } from "../platform/codec.ts";
import { knownHostsName } from "../platform/ssh/known-hosts.ts";
import { getOrAdd } from "../values/maps.ts";
import { protectExisting } from "./files/backups.ts";
import { Logins, type LoginContext } from "./login.ts";
import { Machine } from "./machine.ts";
import { Namespace } from "./namespace.ts";
import type { Settings, SshSettings } from "./settings.ts";
import { LocalSystem } from "./system/local.ts";
import { openRemoteSystem } from "./system/remote.ts";
import { snapshotOf } from "./system/snapshot.ts";
import type { System } from "./system/system.ts";

/** The machines of one run. Its plan, its apply and all configurations with one login share a connection. */
export class Machines {
  readonly #local: System;
  readonly #logins: Logins;
  readonly #connections = new Map<string, Promise<System>>();
  /** For each connection, that of the phase which is using it. */
  readonly #signals = new Map<string, AbortSignal>();
  readonly #backupFolders = new Map<string, Promise<void>>();

  constructor(
    private readonly context: LoginContext,
    private readonly codec?: Codec,
  ) {
    this.#local = new LocalSystem(context.directory, context.environment);
    this.#logins = new Logins(context);
  }

  async open(
    { ssh, root = "/", parallelism, backup_directory: backups }: Settings,
    signal: AbortSignal,
    isPlanning: boolean,
  ): Promise<Machine> {
    const { directory } = this.context;
    const remote = ssh && (await this.#connection(ssh, signal));
    const system = remote && isPlanning ? snapshotOf(remote) : (remote ?? this.#local);
    const address = {
      machine: ssh ? knownHostsName(ssh.host, ssh.port ?? 22) : hostname(),
      // A relative root stays relative, so that the folder of a configuration can move.
      root: normalize(`${root}/`).slice(0, -1) || null,
      login_folder: ssh ? system.folder : null,
    };
    const namespace = new Namespace(address, directory);
    const backupFolder = resolve(directory, backups);
    await getOrAdd(this.#backupFolders, backupFolder, () => protectExisting(backupFolder));
    return new Machine(system, this.#local, namespace, backupFolder, this.codec, parallelism, signal);
  }

  /** One that failed is forgotten, so that the next phase of the run tries again. */
  #connection(ssh: SshSettings, signal: AbortSignal): Promise<System> {
    const key = JSON.stringify(ssh);
    this.#signals.set(key, signal);
    return getOrAdd(this.#connections, key, () => {
      const connection = openRemoteSystem(ssh.host, (isFirst) =>
        this.#logins.connect(ssh, { signal: this.#signals.get(key), waitSeconds: isFirst ? ssh.wait : 0 }),
      );
      connection.catch(() => this.#connections.delete(key));
      return connection;
    });
  }

  async close(): Promise<void> {
    await Promise.allSettled(Array.from(this.#connections.values(), async (system) => (await system).close()));
  }
}
