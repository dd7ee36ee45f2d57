// What the tests share: scratch folders, the built command, and the real programs of `npm run test:interop`.
import { execFile, spawn, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export const TESTDATA = import.meta.dirname;
export const CAIRN = process.env.CAIRN_BIN ?? join(TESTDATA, "..", "dist", "cairn.js");

/** Filled by `.ci/install-peers`. */
const PEERS = process.env.CAIRN_TEST_PEERS ?? join(homedir(), ".cache", "cairn-test-peers");
export const peerProgram = (name) => join(PEERS, "env", "bin", name);
/** Filled by `.ci/install-servers`. */
export const serverProgram = (name) => join(PEERS, "servers", "bin", name);
/** Filled by `.ci/install-servers` too: the server, and the SDK as `npm install -g` leaves it. */
export const TEMPORAL = join(PEERS, "temporal");
export const PLUGIN_DIR = join(PEERS, "mirror");

/** A working folder that is removed when the test ends. `files` is a map of names to content, or one main.tf. */
export class Folder {
  constructor(files = {}) {
    this.dir = realpathSync(mkdtempSync(join(tmpdir(), "cairn-test-")));
    onTestFinished(() => rmSync(this.dir, { recursive: true, force: true }));
    this.write(files);
  }

  path = (name) => join(this.dir, name);
  has = (name) => existsSync(this.path(name));
  read = (name) => readFileSync(this.path(name), "utf8");
  lines = (name) => (this.has(name) ? this.read(name).split("\n").filter(Boolean) : []);
  remove = (name) => rmSync(this.path(name));
  copy = (source) => cpSync(source, this.dir, { recursive: true });

  write(files) {
    for (const [name, content] of Object.entries(typeof files === "string" ? { "main.tf": files } : files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), content);
    }
  }

  /** Variables added to the environment of every command in this folder. */
  env = {};
  /** How long one command may take. */
  seconds = 200;

  #options(engine) {
    const own = { TF_DATA_DIR: `.data-${engine}`, TF_CLI_CONFIG_FILE: "", XDG_CACHE_HOME: this.path(".cache") };
    return { cwd: this.dir, env: { ...process.env, ...own, ...this.env } };
  }

  #exec(engine, program, args) {
    const options = {
      ...this.#options(engine),
      encoding: "utf8",
      input: "",
      maxBuffer: 2 ** 28,
      timeout: this.seconds * 1000,
    };
    const { status, stdout, stderr, error } = spawnSync(program, args, options);
    if (error && error.code !== "EPIPE") throw error;
    return { status, stdout, stderr, text: stdout + stderr };
  }

  /** Runs cairn, and returns `{ status, stdout, stderr, text }`. */
  run = (...args) => this.#exec("cairn", process.execPath, [CAIRN, ...args]);
  runTofu = (...args) => this.#exec("tofu", peerProgram("tofu"), args);

  /** Like `run`, but any exit code other than 0 fails the test. */
  cairn = (...args) => succeeded(this.run(...args), args);
  tofu = (...args) => succeeded(this.runTofu(...args), args);

  /** Starts cairn in a process group of its own. */
  start = (...args) => spawn(process.execPath, [CAIRN, ...args], { ...this.#options("cairn"), detached: true });

  /** Like `run`, but the test's own process goes on meanwhile, and so can answer as a server. */
  runAsync = (...args) => this.#execAsync("cairn", process.execPath, [CAIRN, ...args]);
  runTofuAsync = (...args) => this.#execAsync("tofu", peerProgram("tofu"), args);
  cairnAsync = async (...args) => succeeded(await this.runAsync(...args), args);
  tofuAsync = async (...args) => succeeded(await this.runTofuAsync(...args), args);

  #execAsync(engine, program, args) {
    return new Promise((resolve) => {
      const done = (error, stdout, stderr) =>
        resolve({ status: error ? error.code : 0, stdout, stderr, text: stdout + stderr });
      execFile(program, args, this.#options(engine), done).stdin.end();
    });
  }

  apply = (...args) => this.cairn("apply", "-auto-approve", "-no-color", ...args);
  destroy = (...args) => this.cairn("destroy", "-auto-approve", "-no-color", ...args);
  output = (name) => JSON.parse(this.cairn("output", "-json").stdout)[name]?.value;
  stateList = () => this.cairn("state", "list").stdout.split("\n").filter(Boolean);

  /** Fails the test unless a plan finds nothing to do. */
  settled = (...args) => this.cairn("plan", "-detailed-exitcode", "-no-color", ...args);
}

function succeeded(result, args) {
  if (result.status !== 0) throw new Error(`${args.join(" ")}: exit ${result.status}\n${result.text}`);
  return result;
}
