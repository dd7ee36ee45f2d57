import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { Failure, systemWordsFor } from "../failure.ts";
import type { Tree } from "./terminal.ts";

export interface Launch {
  /** The program and its arguments. No shell reads them. */
  readonly argv: readonly string[];
  /** Added to the environment that the system gives. */
  readonly environment?: Readonly<Record<string, string>>;
}

export interface ShellProcess {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Its status, or nothing if it was killed or the connection broke. Output may still be on its way. */
  readonly exited: Promise<number | undefined>;
  /** Lets go of its streams. Every process must be released. */
  release(): void;
}

/**
 * Starts one of cairn's own scripts under `sh`, as the leader of a process group or of a `Tree`.
 * Whatever comes from a user travels in `args` and `environment`, never in the script.
 */
export type Shell = (
  script: string,
  args: readonly string[],
  environment?: Readonly<Record<string, string>>,
) => Promise<ShellProcess>;

/**
 * Every user can read a process's arguments, and sudo logs them. So a shell is always started with this script, and
 * the rest arrives as the first line of its input.
 */
export const BOOTSTRAP = `IFS= read -r cairn_line && eval "$cairn_line"`;

/** One word for `sh`, on one line, that stands for exactly this text. */
function word(text: string): string {
  if (text.includes("\0")) throw new Failure("Cannot start a command", "It holds a NUL character.");
  return `'${text.replaceAll("'", `'\\''`).replaceAll("\n", `'"$cairn_newline"'`)}'`;
}

/** The line that `BOOTSTRAP` reads. */
export function requestLine(...[script, args, environment = {}]: Parameters<Shell>): string {
  return [
    `cairn_newline=$(printf '\\nx'); cairn_newline=\${cairn_newline%x}`,
    ...Object.entries(environment).map(([name, value]) => `export ${word(`${name}=${value}`)}`),
    `set -- ${args.map(word).join(" ")}`,
    `eval ${word(script)}\n`,
  ].join("; ");
}

/** Has a shell such as `sh -c` run a script that is in no process's arguments, and that its children do not inherit. */
export function hiddenScript(shell: readonly string[], script: string): Launch {
  return { argv: [...shell, 'eval "unset cairn_script; $cairn_script"'], environment: { cairn_script: script } };
}

export const isVariableName = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name);

/**
 * Scripts start in `directory`, and inherit `inherited` and nothing of this process's own environment. With a `tree`,
 * they stay in cairn's process group.
 */
export const localShell =
  (directory: string, inherited: NodeJS.ProcessEnv, tree?: Tree): Shell =>
  async (script, args, environment) => {
    const input = requestLine(script, args);
    try {
      const env = { ...inherited, ...environment, ...(tree && { [tree.mark]: "1" }) };
      const child = spawn("/bin/sh", ["-c", BOOTSTRAP, "sh"], { cwd: directory, env, detached: !tree });
      const exited = new Promise<number | undefined>((resolve) =>
        child.on("exit", (code) => resolve(code ?? undefined)),
      );
      await once(child, "spawn");
      const { stdin, stdout, stderr } = child;
      // Closing the input of a process that has just exited is no failure.
      stdin.on("error", () => undefined).write(input);
      const release = (): void => [stdin, stdout, stderr].forEach((stream) => stream.destroy());
      return { stdin, stdout, stderr, exited, release };
    } catch (error) {
      throw new Failure("Cannot start a command", `The system says: ${systemWordsFor(error)}.`);
    }
  };
