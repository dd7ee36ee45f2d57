// Runs many scripts at once through one shell. A session for each would cost two round trips, a login shell and a sudo.
import { randomBytes } from "node:crypto";
import { PassThrough, Writable } from "node:stream";
import { Failure } from "../failure.ts";
import { BOOTSTRAP, requestLine, type Shell, type ShellProcess } from "../processes/shell.ts";
import type { Connection } from "./connect.ts";

/**
 * Reads lines of the form `TOKEN VERB JOB REQUEST`. It quits at any other, so a file's content can never be run.
 * Jobs answer in lines of the form `JOB KIND DATA`, on one pipe, which keeps each write of up to 4096 bytes whole.
 * Output that is cut short could read as "no such file", so the whole connection ends if some cannot be sent.
 *
 * - `script`: its input follows, in pieces that each start with their size. What the script leaves unread is dropped.
 * - `command`: its input is held open by a `tail`, which ends on `close` or with this shell. The second setsid forks,
 *   where `&` would have the command ignore SIGINT.
 */
const DISPATCHER = String.raw`
cairn_token=$1 cairn_bootstrap=$2
for cairn_tool in base64 dd head setsid tail; do
  command -v "$cairn_tool" >/dev/null || { echo "$cairn_tool is not installed" >&2; exit 1; }
done
cairn_quit() { echo "it cannot start a process" >&2; kill 0; exit 1; }
cairn_output() {
  while cairn_data=$(dd bs=65536 count=1 2>/dev/null | base64 -w 4000) || cairn_quit; [ -n "$cairn_data" ]; do
    for cairn_line in $cairn_data; do echo "$cairn_job o $cairn_line"; done
  done
  if read -r cairn_line || [ -n "$cairn_line" ]; then cairn_quit; fi
  echo "$cairn_job O"
}
cairn_errors() {
  if IFS= read -r cairn_line || [ -n "$cairn_line" ]; then
    { printf '%s\n' "$cairn_line"; cat; } | base64 -w 4000 | while read -r cairn_line; do echo "$cairn_job e $cairn_line"; done
  fi
  echo "$cairn_job E"
}
cairn_start() {
  { "$1" 2>&1 >&8 8>&- | { cairn_errors <&7 >&9 8>&- & } 7<&0; } 8>&1 | { cairn_output <&7 >&9 & } 7<&0
}
cairn_script() {
  { (eval "$cairn_request") 7<&- 9>&-; echo "$cairn_job x $?" >&9; exec >&- 2>&-; ! read -r _ || cat >/dev/null; } <&7 &
}
cairn_command() { exec setsid setsid sh -c "$cairn_bootstrap" sh 7<&-; }
{
  while read -r cairn_check cairn_verb cairn_job cairn_request && [ "$cairn_check" = "$cairn_token" ]; do
    case $cairn_verb in
      script)
        while read -r cairn_size && [ "$cairn_size" != 0 ]; do head -c "$cairn_size"; done | cairn_start cairn_script 7<&0 ;;
      command)
        {
          printf '(%s) 9>&-; echo "%s x $?" >&9\n' "$cairn_request" "$cairn_job"
          tail -f -s 0.2 --pid=$$ /dev/null 2>&- 9>&- &
          echo "$cairn_job p $!" >&9
        } | cairn_start cairn_command ;;
      close) kill "$cairn_job" 2>/dev/null || : ;;
    esac
    [ $? = 0 ] || cairn_quit
  done
} 9>&1`;

export interface Shells {
  /** For a script whose input is written without delay, and ended. Later requests wait until it has been sent. */
  readonly scripts: Shell;
  /** For one whose input carries nothing, and only closes. Only this kind leads a process group. */
  readonly commands: Shell;
}

/** The machine needs GNU coreutils and setsid. */
export function multiplex(connection: Connection, host: string): Shells {
  const multiplexer = new Multiplexer(connection, host);
  return {
    scripts: async (...request) => multiplexer.script(requestLine(...request)),
    commands: async (...request) => multiplexer.command(requestLine(...request)),
  };
}

class Job {
  readonly stdout = new PassThrough();
  readonly stderr = new PassThrough();
  readonly exited: Promise<number | undefined>;
  /** The process that holds a command's input open. */
  readonly holder: Promise<string>;
  hasExited = false;
  #status: number | undefined;
  #onExit!: (status: number | undefined) => void;
  #onHolder!: (pid: string) => void;

  /** A status may overtake the output. With `waitsForOutput`, it counts only once all of that has arrived. */
  constructor(
    readonly id: string,
    private readonly waitsForOutput: boolean,
  ) {
    this.exited = new Promise((resolve) => (this.#onExit = resolve));
    this.holder = new Promise((resolve) => (this.#onHolder = resolve));
  }

  receive(kind: string | undefined, data: string): void {
    if (kind === "o") this.stdout.write(data, "base64");
    else if (kind === "e") this.stderr.write(data, "base64");
    else if (kind === "O") this.stdout.end();
    else if (kind === "E") this.stderr.end();
    else if (kind === "p") this.#onHolder(data);
    else if (kind === "x") this.#status = Number(data);
    // The status comes before the end of both streams, unless the job was killed.
    const isOver = this.stdout.writableEnded && this.stderr.writableEnded;
    if (isOver || (kind === "x" && !this.waitsForOutput)) this.#exit(this.#status);
  }

  abandon(complaint: string): void {
    this.stdout.end();
    if (!this.stderr.writableEnded) this.stderr.end(complaint);
    this.#exit(undefined);
  }

  #exit(status: number | undefined): void {
    this.hasExited = true;
    this.#onExit(status);
  }
}

class Multiplexer {
  readonly #token = randomBytes(8).toString("hex");
  readonly #jobs = new Map<string, Job>();
  #count = 0;
  /** Resolves when all that was asked so far has been sent. */
  #sent: Promise<unknown> = Promise.resolve();
  #lost: string | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly host: string,
  ) {
    connection.stdin.write(requestLine(DISPATCHER, [this.#token, BOOTSTRAP]));
    void this.#listen();
  }

  script(request: string): ShellProcess {
    const job = this.#newJob("script");
    const input = new PassThrough();
    this.#inOrder(async () => {
      await this.#write(`${this.#token} script ${job.id} ${request}`);
      try {
        for await (const piece of input as AsyncIterable<Buffer>) {
          if (job.hasExited) break;
          await this.#write(Buffer.concat([Buffer.from(`${piece.length}\n`), piece]));
        }
      } catch {
        // It was released, and its input ends here.
      }
      await this.#write("0\n");
    });
    return this.#processOf(job, input);
  }

  command(request: string): ShellProcess {
    const job = this.#newJob("command");
    const send = (line: string): void => this.#inOrder(() => this.#write(`${this.#token} ${line}`));
    send(`command ${job.id} ${request}`);
    const input = new Writable({ write: (_chunk, _encoding, done) => done() });
    input.on("close", () => void job.holder.then((pid) => send(`close ${pid}\n`)));
    return this.#processOf(job, input, job.holder);
  }

  #newJob(kind: "script" | "command"): Job {
    if (this.#lost !== undefined) {
      throw new Failure(
        `Cannot run a command on ${this.host}`,
        `The SSH connection was lost${this.#lost && `: ${this.#lost}`}`.replace(/\.?$/, "."),
      );
    }
    const job = new Job(String(++this.#count), kind === "script");
    this.#jobs.set(job.id, job);
    return job;
  }

  /** A job that is released is still listened to until `lastWord`. */
  #processOf(job: Job, stdin: Writable, lastWord: Promise<unknown> = Promise.resolve()): ShellProcess {
    const { stdout, stderr, exited } = job;
    const release = (): void => {
      for (const stream of [stdin, stdout, stderr]) stream.destroy();
      void lastWord.then(() => this.#jobs.delete(job.id));
    };
    return { stdin: stdin.on("error", () => undefined), stdout, stderr, exited, release };
  }

  #inOrder(send: () => Promise<void>): void {
    this.#sent = this.#sent.then(send);
  }

  /** What is written in one turn of the event loop travels together. */
  async #write(data: string | Buffer): Promise<void> {
    const { stdin } = this.connection;
    if (stdin.writableCorked === 0) {
      stdin.cork();
      setImmediate(() => stdin.uncork());
    }
    if (!stdin.write(data)) await drained(stdin);
  }

  async #listen(): Promise<void> {
    let rest = "";
    try {
      for await (const chunk of this.connection.stdout as AsyncIterable<Buffer>) {
        const lines = (rest + chunk.toString("latin1")).split("\n");
        rest = lines.pop() ?? "";
        for (const line of lines) {
          const [id = "", kind, data = ""] = line.split(" ");
          const job = this.#jobs.get(id);
          job?.receive(kind, data);
          if (job?.stdout.writableNeedDrain) await drained(job.stdout);
        }
      }
    } catch {
      // The connection was closed from this end.
    }
    this.#lost = (await this.connection.closed).split("\n").at(-1) ?? "";
    for (const job of this.#jobs.values()) job.abandon(this.#lost);
  }
}

function drained(stream: Writable): Promise<void> {
  if (stream.destroyed) return Promise.resolve();
  return new Promise((resolve) => {
    const done = (): void => {
      stream.off("drain", done).off("close", done);
      resolve();
    };
    stream.on("drain", done).on("close", done);
  });
}
