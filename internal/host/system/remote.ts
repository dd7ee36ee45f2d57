import { Failure } from "../../platform/failure.ts";
import { causeIn, runScript } from "../../platform/processes/script.ts";
import type { Shell } from "../../platform/processes/shell.ts";
import { supervise } from "../../platform/processes/supervise.ts";
import type { Connection } from "../../platform/ssh/connect.ts";
import { multiplex, type Shells } from "../../platform/ssh/multiplexer.ts";
import { remoteReads } from "./remote-reads.ts";
import { remoteWrites } from "./remote-writes.ts";
import type { System } from "./system.ts";

type LogIn = (isFirst: boolean) => Promise<Connection>;

/** Another machine, through one shell. It needs GNU coreutils, findutils and setsid, and nothing of cairn's. */
export async function openRemoteSystem(host: string, logIn: LogIn): Promise<System> {
  const link = new Link(host, logIn);
  const scripts: Shell = async (...request) => (await link.shells()).scripts(...request);
  const commands: Shell = async (...request) => (await link.shells()).commands(...request);
  try {
    const { forget, ...reads } = remoteReads(scripts);
    // Every stored object is checked against it before anything else is read, so it travels with the probe.
    reads.read("/etc/machine-id").catch(() => undefined);
    return {
      ...(await probe(scripts, host)),
      ...reads,
      ...remoteWrites((request) => runScript(scripts, request).finally(forget), reads.stat),
      run: (command) => supervise(commands, command).finally(forget),
      disconnect() {
        link.drop();
        forget();
      },
      checkLogin: async () => (await logIn(false)).close(),
      close: () => link.close(),
    };
  } catch (error) {
    await link.close();
    throw error;
  }
}

/** A connection that is made when it is needed, and again after it has ended. */
class Link {
  #current: { readonly connection: Promise<Connection>; readonly shells: Promise<Shells>; expires: number } | undefined;
  #isFirst = true;
  #isClosed = false;
  #closing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly host: string,
    private readonly logIn: LogIn,
  ) {}

  shells(): Promise<Shells> {
    if (this.#isClosed) throw new Failure(`Cannot run a command on ${this.host}`, "The run has ended.");
    if (this.#current && performance.now() < this.#current.expires) return this.#current.shells;
    const began = performance.now();
    const connection = this.logIn(this.#isFirst);
    const current = { connection, shells: connection.then((made) => multiplex(made, this.host)), expires: Infinity };
    connection.then(
      ({ closed }) => closed.then(() => (current.expires = 0)),
      // A failure stands for as long as it took, or each resource of a silent machine would wait in its turn.
      () => (current.expires = 2 * performance.now() - began),
    );
    this.#isFirst = false;
    return (this.#current = current).shells;
  }

  drop(): void {
    this.#closing = Promise.allSettled([this.#closing, this.#current?.connection.then((made) => made.close())]);
    this.#current = undefined;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.drop();
    await this.#closing;
  }
}

/** Finds out early, and once, whether the machine can be managed at all. */
async function probe(shell: Shell, host: string): Promise<{ folder: string; uid: number }> {
  const reply = await runScript(shell, { script: `find / -maxdepth 0 -printf 'cairn ' && id -u && pwd -P` });
  const [, uid, folder] = /^cairn (\d+)\n(\/.*)\n$/s.exec(reply.output) ?? [];
  if (folder !== undefined) return { folder, uid: Number(uid) };
  const said = reply.errors.trim() || causeIn(reply);
  throw new Failure(`Cannot manage ${host}`, `It needs GNU coreutils, findutils and setsid. The machine says: ${said}`);
}
