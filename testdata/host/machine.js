// What the tests of `npm run test:machine` do with the virtual machine.
import { spawnSync } from "node:child_process";
import { expect, inject, onTestFinished } from "vitest";
import { Folder } from "../harness.js";
import { hasBooted, hostKey, KEY_FILE, sshArguments } from "./boot.js";

const port = inject("machinePort");

/** Seconds for one run of cairn, which may have to wait for an emulated boot. */
export const PATIENCE = 1200;

/** Runs a script on the machine, and returns `{ status, stdout, stderr }`. */
export const attempt = (script, input = "") =>
  spawnSync("ssh", sshArguments(port, script), { input, encoding: "utf8" });

/** Like `attempt`, but it must succeed, and gives what it printed. */
export function sh(script, input) {
  const { status, stdout, stderr } = attempt(`set -e\n${script}`, input);
  expect(status, `${script}\n${stdout}${stderr}`).toBe(0);
  return stdout.trim();
}

export const awaitBoot = async () => expect(await hasBooted(port), "The machine has booted").toBe(true);

/** Puts the machine back as the other tests expect it. */
export const afterwards = (script) => onTestFinished(() => void attempt(script));

/** The arguments of an `ssh` block that leads there. */
export const login = () => {
  return {
    host: "127.0.0.1",
    port,
    user: "admin",
    sudo: true,
    private_key_file: KEY_FILE,
    host_key: hostKey(),
    timeout: 120,
  };
};

/** A working folder whose provider manages the machine over SSH, through sudo. */
export class OnMachine extends Folder {
  seconds = PATIENCE;

  constructor(files) {
    super(files);
    this.write({ "provider.tf.json": JSON.stringify({ provider: { host: { ssh: login() } } }) });
  }

  plan = (...args) => this.cairn("plan", "-no-color", ...args).stdout;

  /** The output of an apply that has to fail. */
  failedApply(...args) {
    const { status, text } = this.run("apply", "-auto-approve", "-no-color", ...args);
    expect(status, text).toBe(1);
    return text;
  }
}
