// One login through the system's own ssh, which ends in a shell that waits for a request.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import { temporaryFolder, type RunEnvironment } from "../environment.ts";
import { Failure, fileFailure, systemWordsFor } from "../failure.ts";
import { BOOTSTRAP } from "../processes/shell.ts";
import { Dropped, loginFailure, OtherHostKey, Unreachable, unreachable } from "./failures.ts";
import { withoutAuthorities } from "./known-hosts.ts";
import { invocationOf, type Invocation, type Login } from "./login.ts";

export interface ConnectOptions extends RunEnvironment {
  /** Has the shell run as root. */
  readonly sudo?: { readonly password?: string };
  /** Whether other ssh processes may open sessions on the connection. */
  readonly isShared?: boolean;
  /** How long to keep trying while the machine cannot be reached. */
  readonly waitSeconds?: number;
  readonly signal?: AbortSignal;
}

export interface Connection {
  /** Those of a shell that runs `BOOTSTRAP`. */
  readonly stdin: Writable;
  readonly stdout: Readable;
  /** Where a shared connection takes other sessions. */
  readonly socket: string;
  /** Resolves when it has ended, for whatever reason, with the last that ssh or the machine complained of. */
  readonly closed: Promise<string>;
  close(): Promise<void>;
}

/** SSH can only hand a line to the login shell. That line means the same in every shell, and has no text of a user's. */
export const START = `sh -c '${BOOTSTRAP}' sh`;

/** Ends ssh and its proxies, and removes their folder, when cairn's pipe closes. That happens even after kill -9. */
const WATCHED = `(read -r _ <&3; PATH=/usr/bin:/bin:$PATH; rm -rf -- "$1"; kill -s TERM 0) </dev/null >/dev/null 2>&1 &
shift; exec ssh "$@" 3<&-`;

const NOT_FOUND = 127;
const SSH_FAILED = 255;
const LONGEST_COMPLAINT = 8000;
const LONGEST_PAUSE_MS = 10_000;
const TRIES_WHEN_DROPPED = 5;

/** A login takes some CPU, so hundreds at once would all run out of time. */
const logins = new PQueue({ concurrency: 50 });
/** sshd begins to drop connections when ten are logging in, which a jump host soon sees. */
const secondTries = new PQueue({ concurrency: 8 });
const LONGEST_TURN_MS = 2000;

export async function connect(login: Login, options: ConnectOptions): Promise<Connection> {
  const { waitSeconds = 0, signal } = options;
  const deadline = Date.now() + waitSeconds * 1000;
  for (let [tries, pause, queue] = [1, 100, logins]; ; tries++, pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    try {
      return await inTurn(queue, () => connectByEitherKey(login, options));
    } catch (error) {
      const isBusy = error instanceof Dropped && tries < TRIES_WHEN_DROPPED;
      if (!isBusy && (!(error instanceof Unreachable) || Date.now() >= deadline)) throw error;
      queue = isBusy ? secondTries : logins;
      // After an interruption the next attempt fails at once, and says why.
      await sleep(isBusy ? pause : Math.min(pause, deadline - Date.now()), undefined, { signal }).catch(
        () => undefined,
      );
    }
  }
}

/** A machine that does not answer soon gives up its turn, so that it holds up no other. */
function inTurn<T>(queue: PQueue, act: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    void queue.add(() =>
      Promise.race([act().then(resolve, reject), sleep(LONGEST_TURN_MS, undefined, { ref: false })]),
    );
  });
}

/** While a given key may be an authority's, ssh asks for a certificate, and that may be for another of the host's keys. */
async function connectByEitherKey(login: Login, options: ConnectOptions): Promise<Connection> {
  try {
    return await connectOnce(login, options);
  } catch (error) {
    if (!(error instanceof OtherHostKey)) throw error;
    const refused = error.isOfBastion ? login.bastion : login;
    const known = refused?.knownHosts;
    if (!refused || !known || withoutAuthorities(known.text) === known.text) throw error;
    const plain = { ...refused, knownHosts: { ...known, text: withoutAuthorities(known.text) } };
    return connectByEitherKey(error.isOfBastion ? { ...login, bastion: plain } : plain, options);
  }
}

const interrupted = ({ host }: Login): Failure => new Failure("Interrupted", `The connection to ${host} was given up.`);

async function connectOnce(login: Login, options: ConnectOptions): Promise<Connection> {
  if (options.signal?.aborted) throw interrupted(login);
  const folder = privateFolder(options);
  let invocation: Invocation | undefined;
  try {
    invocation = await invocationOf(login, folder, options);
    return await logIn(login, invocation, options);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  } finally {
    for (const agent of invocation?.agents ?? []) agent.close();
  }
}

/** A socket's path must be short, and ssh hands that of its configuration to a shell without quotes. */
function privateFolder(run: RunEnvironment): string {
  const parent = /^[\w/.-]{1,60}$/.test(temporaryFolder(run)) ? temporaryFolder(run) : "/tmp";
  try {
    return mkdtempSync(join(parent, "cairn-ssh-"));
  } catch (error) {
    throw fileFailure("create a folder in", parent, systemWordsFor(error));
  }
}

async function logIn(login: Login, invocation: Invocation, options: ConnectOptions): Promise<Connection> {
  const { directory, sudo, isShared, signal } = options;
  const { folder } = invocation;
  const [ready, prompt] = [randomUUID(), randomUUID()];
  const asRoot = !sudo ? "" : sudo.password === undefined ? "sudo -n -- " : `sudo -S -p${prompt} -- `;
  const command = `exec ${asRoot}sh -c 'echo ${ready}; exec "$@"' sh ${START}`;
  const socket = join(folder, "socket");
  // A connection that the user has open may never have had its host key checked.
  const sharing = isShared ? ["-M", "-S", socket] : ["-S", "none"];
  // In a session of its own, ssh does not hear Ctrl-C, after which a run still has work to finish.
  const child = spawn("/bin/sh", ["-c", WATCHED, "sh", folder, ...sharing, ...invocation.args, command], {
    cwd: directory,
    env: invocation.environment,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
    detached: true,
  });
  const ended = new Promise<number | Error | null>((resolve) => child.on("close", resolve).on("error", resolve));
  // Node makes no streams when it has run out of file descriptors.
  if (child.pid === undefined)
    throw new Failure("Cannot start ssh", `The system says: ${systemWordsFor(await ended)}.`);

  const { stdin, stdout, stderr } = child;
  let [said, prompts] = ["", 0];
  const hangUp = (): void => void child.stdio[3]?.destroy();
  child.on("exit", hangUp);
  stdin.on("error", () => undefined);
  const connection: Connection = {
    stdin,
    stdout,
    socket,
    closed: ended.then(() => said.trim()),
    async close() {
      hangUp();
      // A proxy that has left the process group may hold these open.
      for (const stream of [stdout, stderr]) stream.destroy();
      await ended;
    },
  };

  let fail!: (failure: Failure) => void;
  const onAbort = (): void => fail(interrupted(login));
  const timer = setTimeout(
    () => fail(unreachable(login, `it timed out after ${login.seconds} s`)),
    login.seconds * 1000,
  );
  signal?.addEventListener("abort", onAbort);
  try {
    await new Promise<void>((resolve, reject) => {
      fail = reject;
      if (signal?.aborted) onAbort();
      stderr.setEncoding("utf8").on("data", (text: string) => {
        said = (said + text).slice(-LONGEST_COMPLAINT);
        if (!said.includes(prompt)) return;
        said = said.replace(prompt, "");
        // Only a prompt gets the password, so it never reaches the shell. A second try could lock the account.
        if (prompts++ === 0) stdin.write(`${sudo?.password}\n`);
        else reject(new Failure(`Cannot use sudo on ${login.host}`, "It does not accept the password."));
      });
      void skipPast(stdout, `${ready}\n`).then(resolve);
      void ended.then((status) => reject(failureOf(login, status, said, invocation)));
    });
    said = "";
    return connection;
  } catch (error) {
    await connection.close();
    throw error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
  }
}

/** The login shell's startup files may print anything before the marker. Nothing follows it unasked. */
function skipPast(stream: Readable, marker: string): Promise<void> {
  return new Promise((resolve) => {
    let end = "";
    stream.on("data", function look(chunk: Buffer) {
      end = end.slice(-marker.length) + chunk.toString("latin1");
      if (!end.includes(marker)) return;
      stream.off("data", look);
      resolve();
    });
  });
}

function failureOf(login: Login, status: number | Error | null, said: string, invocation: Invocation): Failure {
  if (status === SSH_FAILED || typeof status !== "number") return loginFailure(login, said, invocation);
  if (status === NOT_FOUND && /\bssh: (command )?not found/.test(said)) {
    return new Failure(
      "ssh is not installed",
      `cairn reaches ${login.host} with OpenSSH's client. Put ssh on the PATH.`,
    );
  }
  const advice = /password is required/.test(said)
    ? " Set sudo_password, or give the user a rule without a password."
    : "";
  const words = said.trim()
    ? `The machine says: ${said.trim().replace(/\.?$/, ".")}`
    : `The login ended with status ${status}.`;
  return new Failure(`Cannot start a shell on ${login.host}`, words + advice);
}
