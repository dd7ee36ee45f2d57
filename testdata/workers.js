// A real Temporal server on loopback, workers, and repositories whose stacks a test can hold up.
import { execFile, execFileSync } from "node:child_process";
import { closeSync, constants, openSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";
import { Folder, PLUGIN_DIR, TEMPORAL } from "./harness.js";
import { freePort, serveTemporal } from "./state/processes.ts";
import { launch } from "./state/servers.js";

const PROGRAM = join(TEMPORAL, "bin", "temporal");

/** Longer than Temporal takes to miss a worker. */
export const until = (condition) => expect.poll(condition, { timeout: 180_000, interval: 50 }).toBeTruthy();

/** It keeps its data, so it can be stopped and started again. */
export async function startTemporal() {
  const [port, data] = [await freePort(), new Folder()];
  const address = `127.0.0.1:${port}`;
  let stop;
  const ask = async (...words) => {
    const flags = ["--address", address, "-o", "json", "--no-json-shorthand-payloads"];
    const env = { ...process.env, TEMPORAL_VERSION_CHECK_DISABLED: "1" };
    return (await promisify(execFile)(PROGRAM, ["workflow", ...words, ...flags], { env, maxBuffer: Infinity })).stdout;
  };
  const server = {
    address,
    ask,
    start: async () => void (stop = await serveTemporal(PROGRAM, port, data.path("temporal.db"))),
    stop: () => stop(),
    /** The text of every workflow's history, with its payloads decoded. */
    async histories() {
      const ids = JSON.parse(await ask("list")).map(({ execution }) => execution.workflowId);
      const all = await Promise.all(ids.map((id) => ask("show", "--workflow-id", id)));
      return all.join("").replace(/"data":\s*"([^"]*)"/g, (_, text) => Buffer.from(text, "base64").toString());
    },
  };
  await server.start();
  onTestFinished(server.stop);
  return server;
}

/** A repository, and the workers that serve it. `marks` is a folder that all of them can reach. */
export class Cluster {
  marks = new Folder();
  folder = new Folder();
  #store = new Folder();
  store = this.#store.dir;

  static async start(env = {}) {
    const cluster = new Cluster();
    cluster.temporal = await startTemporal();
    cluster.env = env;
    cluster.folder.env = cluster.env;
    return cluster;
  }

  get flags() {
    return [`-temporal=${this.temporal.address}`, `-store=${this.store}`];
  }

  /** All that is in a store that is a folder. */
  get stored() {
    return readdirSync(this.store, { recursive: true }).map((path) => join(this.store, path));
  }

  get log() {
    return this.marks.lines("log");
  }

  async init(files) {
    this.folder.write(files);
    await this.folder.cairnAsync("init", "-all", `-plugin-dir=${PLUGIN_DIR}`);
  }

  /** Gives it once it serves. It has a folder of its own, which is also where it keeps its copies. */
  async worker(name, { flags = [], env = {} } = {}) {
    const folder = new Folder();
    folder.env = { ...this.env, WORKER: name, TMPDIR: folder.dir, ...env };
    const worker = launch(folder, "cairn", "worker", `-plugin-dir=${PLUGIN_DIR}`, ...this.flags, ...flags);
    const ended = worker.ended.then(({ text }) => Promise.reject(new Error(text)));
    await Promise.race([ended, until(() => worker.output().includes("Serving"))]);
    return { ...worker, folder };
  }

  /** Starts a command on the workers. */
  start(...args) {
    const command = launch(this.folder, "cairn", ...args, "-no-color", ...this.flags);
    const says = (pattern) => until(() => pattern.test(command.output()));
    const id = () => says(/cairn attach/).then(() => /cairn-[\da-f]{16}/.exec(command.output())[0]);
    return { ...command, says, id };
  }

  run = (...args) => this.start(...args).ended;
  apply = (...args) => this.start("apply", "-all", "-auto-approve", ...args);
  settled = () => this.folder.cairnAsync("plan", "-all", "-detailed-exitcode", "-no-color");

  /** An object that logs its making, and then runs `more`. */
  object(name, { input = "null", after = "", more = "true" } = {}) {
    return `resource "terraform_data" "${name}" {
      input      = ${input}
      depends_on = [${after}]
      provisioner "local-exec" { command = "cd ${this.marks.dir}; echo ${name} $WORKER >> log; ${more}" }
    }\n`;
  }

  /** A read that holds an apply up while no object is half made: it reads a pipe. */
  gate(name, after) {
    const path = this.marks.path(name);
    execFileSync("mkfifo", [path]);
    let writer;
    const hasReader = () => {
      try {
        return (writer ??= openSync(path, constants.O_WRONLY | constants.O_NONBLOCK));
      } catch {
        return false;
      }
    };
    return {
      block: `data "local_file" "${name}" {\n  filename = "${path}"\n  depends_on = [${after}]\n}\n`,
      address: `data.local_file.${name}`,
      reached: () => until(hasReader),
      open: () => {
        this.marks.write({ draft: "" });
        renameSync(this.marks.path("draft"), path);
        if (writer) closeSync(writer);
      },
    };
  }
}

/** For `more`: the object is half made until the file is there. */
export const waitFor = (file) => `while ! test -e ${file}; do sleep 0.1; done`;

export const backend = (type, config) => ({
  "backend.tf.json": JSON.stringify({ terraform: { backend: { [type]: config } } }),
});

/** The files of a stack, by their paths in the repository. */
export const stack = (name, ...parts) =>
  Object.fromEntries(
    parts
      .flatMap((part) => Object.entries(typeof part === "string" ? { "main.tf": part } : part))
      .map(([file, text]) => [`${name}/${file}`, text]),
  );

export const reads = (name, type, config) =>
  `data "terraform_remote_state" "${name}" {\n  backend = "${type}"\n  config = ${JSON.stringify(config)}\n}\n`;
