// A session of its own for each script, which needs nothing of the machine but a POSIX `sh`.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";
import PQueue from "p-queue";
import type { RunEnvironment } from "../environment.ts";
import { requestLine, type Shell, type ShellProcess } from "../processes/shell.ts";
import { START, type Connection } from "./connect.ts";

/** OpenSSH allows ten sessions on a connection unless told otherwise. */
const MOST_SESSIONS = 8;

/** Takes a shared connection. sshd makes each shell the leader of a process group. */
export function sessionShell({ socket }: Connection, run: RunEnvironment): Shell {
  const sessions = new PQueue({ concurrency: MOST_SESSIONS });
  return async (...request) => {
    const line = requestLine(...request).trimEnd();
    return new Promise((started) => {
      void sessions.add(() => new Promise<void>((released) => started(session(socket, line, run, released))));
    });
  };
}

/** ssh does not exit while a daemon holds the script's output open, so the status comes behind a marker. */
function session(socket: string, line: string, run: RunEnvironment, released: () => void): ShellProcess {
  // If the connection has gone, ssh would make one of its own.
  const args = ["-F", "/dev/null", "-S", socket, "-o", "ProxyCommand=false", "-T", "machine", `exec ${START}`];
  const child = spawn("ssh", args, { cwd: run.directory, env: run.environment, detached: true });
  const marker = randomUUID();
  const stderr = new PassThrough();
  const exited = new Promise<number | undefined>((resolve) => {
    let rest = "";
    child.stderr.setEncoding("latin1").on("data", (chunk: string) => {
      const text = (rest + chunk).replace(
        new RegExp(`${marker}(\\d+)\\n`),
        (_, status) => (resolve(Number(status)), ""),
      );
      const end = text.lastIndexOf("\n") + 1;
      rest = text.slice(end);
      stderr.write(text.slice(0, end), "latin1");
    });
    child.stderr.on("close", () => (stderr.end(rest, "latin1"), resolve(undefined)));
  });
  child.on("error", () => undefined);
  child.stdin.on("error", () => undefined).write(`(${line}); echo "${marker}$?" >&2\n`);
  const release = (): void => {
    child.kill();
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    released();
  };
  return { stdin: child.stdin, stdout: child.stdout, stderr, exited, release };
}
