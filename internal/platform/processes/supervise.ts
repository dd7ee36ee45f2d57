import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../failure.ts";
import { isVariableName, type Launch, type Shell } from "./shell.ts";
import { END_TREE, IGNORE_TERMINAL_SIGNALS, type Tree } from "./terminal.ts";
import { Transcript } from "./transcript.ts";

export interface Command extends Launch {
  readonly cwd?: string;
  /**
   * `answer` keeps all of standard output, apart from errors. The others merge the two and keep the end: `log`
   * returns when the program exits and lets daemons live on, and `stream` waits until nothing can write any more.
   */
  readonly output: "answer" | "log" | "stream";
  readonly onLine?: (line: string) => void;
  readonly seconds?: number;
  readonly signal?: AbortSignal;
  /** The one that the shell was made with. */
  readonly tree?: Tree;
}

export interface Finished {
  readonly status: number;
  readonly output: string;
  /** An `answer` as it was printed, for a reader that must not pass over bytes that are not UTF-8. */
  readonly bytes?: Buffer;
  /** Empty where it is merged into the output. */
  readonly errors: string;
}

/**
 * A watchdog ends the process group when standard input closes, which covers a timeout, an interrupt, a broken
 * connection and cairn's own death alike. The status follows the output through one pipe, behind a marker, so that
 * it shows where the output ends even if a daemon keeps the pipe open. The second `cat` reads on for that daemon.
 * The command may have a PATH of its own, so the script's tools are looked for in the system's folders first.
 */
const SUPERVISOR = `
cairn_marker=$1 cairn_output=$2 cairn_folder=$3 cairn_tools=/usr/bin:/bin:$PATH; shift 3
exec 3<&0 </dev/null
(PATH=$cairn_tools; trap '' TERM HUP; read -r _ <&3; cairn_stop) >/dev/null 2>&1 &
cairn_watchdog=$!
exec 3<&-
trap cairn_die TERM
{
  trap : TERM
  [ "$cairn_output" = answer ] || exec 2>&1
  (cd -P -- "$cairn_folder" || exit 126; exec "$@")
  echo "$cairn_marker$?"
} | {
  PATH=$cairn_tools; trap '' TERM
  [ "$cairn_output" = log ] || exec cat
  exec 4<&0
  (cat; exec cat >/dev/null) <&4 2>/dev/null &
}
kill -s KILL $cairn_watchdog; wait $cairn_watchdog 2>/dev/null`;

/** Each defines how the supervisor stops the command, and dies once it has ended. A tree takes three arguments first. */
const IN_OWN_GROUP = `cairn_die() { kill -s KILL -- -$$; }
cairn_stop() { kill -s TERM -- -$$; sleep 2; cairn_die; }`;
const IN_TREE = `${IGNORE_TERMINAL_SIGNALS}
cairn_killer=$1 cairn_group=$2 cairn_mark=$3; shift 3
cairn_die() { kill -s KILL $$; }
cairn_stop() { /bin/sh -c "$cairn_killer" sh "$cairn_group" "$cairn_mark" $$; }`;

const LONGEST_ANSWER = 16 * 2 ** 20;
const LONGEST_LOG = 4000;
/** How long to wait for word that a stopped command is gone. The watchdog needs two seconds at most. */
const STOP_TIMEOUT_MS = 5000;

/** Runs a command in the same way on every kind of system. */
export async function supervise(shell: Shell, command: Command): Promise<Finished> {
  const { cwd = ".", output, onLine, seconds, signal, tree } = command;
  const interrupted = new Failure("Interrupted", "The command was stopped before it finished.");
  if (signal?.aborted) throw interrupted;

  const marker = `${randomUUID()}=`;
  const { argv, environment } = withOddVariables(command);
  const args = [...(tree ? [END_TREE, tree.group, tree.mark] : []), marker, output, cwd, ...argv];
  const child = await shell((tree ? IN_TREE : IN_OWN_GROUP) + SUPERVISOR, args, environment);
  // Latin-1 keeps every byte of an answer.
  const out =
    output === "answer"
      ? new Transcript(child.stdout, LONGEST_ANSWER, marker, undefined, "latin1")
      : new Transcript(child.stdout, LONGEST_LOG, marker, onLine);
  const errors = new Transcript(child.stderr, LONGEST_LOG);
  const drained = Promise.all([out.ended, errors.ended]);
  const finished = child.exited.then(() => (output === "log" ? Promise.race([out.marked, drained]) : drained));

  let stop!: (reason: "timeout" | "signal") => void;
  const stopped = new Promise<"timeout" | "signal">((resolve) => (stop = resolve));
  const onAbort = (): void => stop("signal");
  const timer = seconds === undefined ? undefined : setTimeout(stop, seconds * 1000, "timeout");
  signal?.addEventListener("abort", onAbort);
  if (signal?.aborted) onAbort();

  const reason = await Promise.race([finished.then(() => undefined), stopped]);
  clearTimeout(timer);
  signal?.removeEventListener("abort", onAbort);
  if (reason) {
    child.stdin.end();
    await Promise.race([child.exited, sleep(STOP_TIMEOUT_MS, undefined, { ref: false })]);
  }
  child.release();

  const said = output === "answer" ? errors.text : out.text + errors.text;
  if (reason === "signal") throw interrupted;
  if (reason) throw new Failure("Command timed out", `It was stopped after ${seconds} s.`).withOutput(said);
  if (out.status === undefined) {
    throw new Failure("Command ended without a status", "It was killed, or the connection broke.").withOutput(said);
  }
  if (output === "answer" && out.cut) {
    throw new Failure("Too much output", `${command.argv[0]} printed more than ${LONGEST_ANSWER / 2 ** 20} MiB.`);
  }
  const bytes = output === "answer" ? Buffer.from(out.text, "latin1") : undefined;
  return { status: out.status, output: bytes?.toString() ?? out.text, errors: errors.text, bytes };
}

/**
 * A shell drops variables whose names it could not use itself, so `env` has to set those.
 * Every user can read a process's arguments. So each `name=value` travels as the value of a variable with a plain name,
 * which `env -S` expands and unsets. Where `env` has no `-S`, as in BusyBox, the shell expands them at the last moment.
 */
export function withOddVariables({ argv, environment = {} }: Launch): Launch {
  const variables = Object.entries(environment);
  const carriers = variables
    .filter(([name]) => !isVariableName(name))
    .map(([name, value], at) => [`cairn_odd_${at}`, `${name}=${value}`] as const);
  if (carriers.length === 0) return { argv, environment };
  const words = [...carriers.map(([name]) => `-u ${name}`), "--", ...carriers.map(([name]) => `"\${${name}}"`)].join(
    " ",
  );
  const script = `/usr/bin/env -S /usr/bin/env >/dev/null 2>&1 && exec /usr/bin/env -S '${words}' "$@"
exec /usr/bin/env ${words} "$@"`;
  return {
    argv: ["/bin/sh", "-c", script, "sh", ...argv],
    environment: Object.fromEntries([...variables.filter(([name]) => isVariableName(name)), ...carriers]),
  };
}
