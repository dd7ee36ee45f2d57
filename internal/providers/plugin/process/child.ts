import { spawn, type ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import type { ProviderSource } from "../../../addresses/provider.ts";
import { causeOf } from "../../../diagnostics/diagnostic.ts";
import { temporaryFolder } from "../../../platform/environment.ts";
import { withOddVariables } from "../../../platform/processes/supervise.ts";
import { foregroundTree, IGNORE_TERMINAL_SIGNALS, killTree } from "../../../platform/processes/terminal.ts";
import { END_TREE, type Tree } from "../../../platform/processes/terminal.ts";
import { Fault } from "../fault.ts";
import { HANDSHAKE_VARIABLES, LONGEST_HANDSHAKE } from "./handshake.ts";
import type { LogContext } from "./output.ts";

/** How to start one plugin. It runs in `directory`, and inherits only `environment`. */
export interface Launch extends LogContext {
  readonly source: ProviderSource;
  /** Absolute. */
  readonly executable: string;
}

/** How long to wait for the rest of a dead process's output, when something that it started holds its pipes open. */
const LAST_OUTPUT_MS = 200;

/** A plugin as the operating system sees it. By itself it never keeps cairn from exiting. */
export class Child {
  /** Stays pending when the process ends without a line. */
  readonly firstLine: Promise<string>;
  /** How it ended, as in `exited with code 2`, once its output is read and its folder gone. */
  readonly ended: Promise<string>;
  readonly #process: ChildProcess;
  readonly #tree = foregroundTree();

  /** `variables` are added to the environment. Throws a `Fault` when the system refuses at once to start it. */
  constructor(launch: Launch, variables: NodeJS.ProcessEnv, onOutput: (text: string) => void) {
    const tree = this.#tree;
    const watchdog = new Watchdog(temporaryFolder(launch), tree);
    try {
      watchdog.makeFolder();
      const added = { ...variables, ...HANDSHAKE_VARIABLES, PLUGIN_UNIX_SOCKET_DIR: watchdog.folder };
      const { program, args, env } = commandFor(launch.executable, { ...launch.environment, ...added }, tree);
      this.#process = spawn(program, args, {
        cwd: launch.directory,
        env,
        stdio: ["ignore", "pipe", "pipe"],
        // In a process group of its own, so that no signal to cairn's kills it in the middle of a call.
        detached: !tree,
        windowsHide: true,
      });
    } catch (error) {
      watchdog.release();
      throw new Fault("start", `could not be run: ${causeOf(error)}`);
    }
    const child = this.#process;
    if (child.pid !== undefined) watchdog.watch(child.pid);
    const pipes = [child.stdout, child.stderr].filter(Boolean) as Socket[];
    for (const pipe of pipes) pipe.setEncoding("utf8").unref();
    child.unref();
    child.stderr?.on("data", onOutput);
    this.firstLine = new Promise((resolve) => {
      let start: string | undefined = "";
      child.stdout?.on("data", (text: string) => {
        if (start === undefined) return onOutput(text);
        start += text;
        if (!start.includes("\n") && start.length <= LONGEST_HANDSHAKE) return;
        resolve(start.split("\n", 1)[0] ?? "");
        start = undefined;
      });
    });
    this.ended = new Promise<string>((resolve) => {
      child.on("error", (error: NodeJS.ErrnoException) => resolve(`could not be run (${error.code ?? error.message})`));
      child.once("exit", (code, signal) => {
        const how = signal === null ? `exited with code ${code}` : `was ended by ${signal}`;
        child.once("close", () => resolve(how));
        setTimeout(resolve, LAST_OUTPUT_MS, how).unref();
      });
    }).finally(() => {
      for (const pipe of pipes) pipe.destroy();
      watchdog.release();
    });
  }

  /** Ends the process and whatever it started. */
  kill(): void {
    const { pid, exitCode, signalCode } = this.#process;
    if (pid === undefined || exitCode !== null || signalCode !== null) return;
    try {
      if (this.#tree) killTree(this.#tree);
      else process.kill(-pid, "SIGKILL");
    } catch {
      // The group is gone, or the system has none.
    }
    this.#process.kill("SIGKILL");
  }
}

/** Only a shell can have a program start with signals ignored. */
function commandFor(
  executable: string,
  env: NodeJS.ProcessEnv,
  tree: Tree | undefined,
): { program: string; args: string[]; env?: NodeJS.ProcessEnv } {
  if (!tree) return { program: executable, args: [], env };
  const set = Object.entries(env).filter((pair): pair is [string, string] => pair[1] !== undefined);
  const marked = { ...Object.fromEntries(set), [tree.mark]: "1" };
  const { argv, environment } = withOddVariables({ argv: [executable], environment: marked });
  return { program: "/bin/sh", args: ["-c", `${IGNORE_TERMINAL_SIGNALS}; exec "$@"`, "sh", ...argv], env: environment };
}

/** The second `read` returns when its pipe closes, which the kernel does however cairn ends. */
const WATCHDOG_SCRIPT = `read -r pid; read -r _
if [ -n "$2" ]; then /bin/sh -c "$2" sh "$3" "$4"; elif [ -n "$pid" ]; then kill -s KILL -- "-$pid"; fi
command -p rm -rf -- "$1"`;

/** A socket's whole path must fit in about 100 bytes. */
const LONGEST_TEMPORARY_PATH = 55;

/**
 * Owns the private folder of one plugin's socket, and a shell that outlives cairn just long enough to end the
 * plugin and remove the folder. The shell has a session of its own, so no signal to cairn's group reaches it.
 */
class Watchdog {
  readonly folder: string;
  readonly #shell: ChildProcess;

  constructor(temporaryDirectory: string, tree: Tree | undefined) {
    const fits = Buffer.byteLength(temporaryDirectory) <= LONGEST_TEMPORARY_PATH || process.platform === "win32";
    this.folder = join(fits ? temporaryDirectory : "/tmp", `cairn-plugin-${randomBytes(6).toString("hex")}`);
    const args = [this.folder, ...(tree ? [END_TREE, tree.group, tree.mark] : [])];
    this.#shell = spawn("/bin/sh", ["-c", WATCHDOG_SCRIPT, "cairn-plugin-watcher", ...args], {
      stdio: ["pipe", "ignore", "ignore"],
      cwd: "/",
      env: {},
      detached: true,
    });
    // Where there is no shell, only an orderly exit cleans up.
    this.#shell.on("error", () => {}).unref();
    (this.#shell.stdin as Socket | undefined)?.on("error", () => {}).unref();
  }

  /** Comes after the shell has started, so that there is no moment at which the folder could be left behind. */
  makeFolder(): void {
    mkdirSync(this.folder, { mode: 0o700 });
  }

  /** `pid` leads a process group, or the tree. */
  watch(pid: number): void {
    this.#shell.stdin?.write(`${pid}\n`);
  }

  /** The plugin has ended. What it started and left running on purpose stays. */
  release(): void {
    try {
      rmSync(this.folder, { recursive: true, force: true });
    } catch {
      // A folder that could not be made, or is no longer ours to remove, must not fail the run.
    }
    this.#shell.kill("SIGKILL");
  }
}
