// Boots the image of `.ci/build-machine` for a run of the tests. Its disk is thrown away afterwards, and all that it has
// of a network is one port on loopback that leads to its sshd.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "./sshd.js";

const IMAGE = join(process.env.CAIRN_TEST_PEERS ?? join(homedir(), ".cache", "cairn-test-peers"), "machine");
const BOOT_SECONDS = 900;
const KERNEL_ARGUMENTS = [
  "root=/dev/vda rw quiet",
  // With fixed addresses qemu translates a program once, and processes start twice as fast.
  "norandmaps nokaslr mitigations=off init_on_alloc=0",
  // Emulation on a busy machine can be slower than systemd allows for.
  `systemd.default_timeout_start_sec=${BOOT_SECONDS}`,
].join(" ");

export const KEY_FILE = join(IMAGE, "key");
export const hostKey = () => readFileSync(join(IMAGE, "host_key.pub"), "utf8").trim();

/** The arguments with which `ssh` runs a script there as root. */
export function sshArguments(port, script) {
  const options = {
    BatchMode: "yes",
    ConnectTimeout: 120,
    // A login takes seconds there, so the scripts share one. It ends with the machine.
    ControlMaster: "auto",
    ControlPath: `/tmp/cairn-machine-${port}`,
    ControlPersist: "yes",
    IdentitiesOnly: "yes",
    UserKnownHostsFile: "/dev/null",
    KnownHostsCommand: `/bin/echo %H ${hostKey()}`,
  };
  const settings = Object.entries(options).flatMap(([name, value]) => ["-o", `${name}=${value}`]);
  return ["-F", "none", ...settings, "-i", KEY_FILE, "-p", String(port), "root@127.0.0.1", script];
}

export async function boot() {
  const port = await freePort();
  const options = [
    ["-nodefaults", "-display", "none", "-accel", "tcg", "-m", "1536"],
    ["-kernel", "kernel", "-initrd", "initrd", "-append", KERNEL_ARGUMENTS],
    ["-drive", "file=disk,format=raw,if=virtio,snapshot=on", "-device", "virtio-rng-pci"],
    ["-nic", `user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:${port}-10.0.2.15:22`],
  ];
  const qemu = spawn("qemu-system-x86_64", options.flat(), { cwd: IMAGE, stdio: ["ignore", "ignore", "inherit"] });
  await once(qemu, "spawn");
  const stop = async () => {
    if (qemu.kill()) await once(qemu, "exit");
  };
  if (await hasBooted(port, () => qemu.exitCode === null)) return { port, stop };
  await stop();
  throw new Error("The virtual machine did not boot.");
}

/** Waits until it has, for as long as it `isOn`. */
export async function hasBooted(port, isOn = () => true) {
  const deadline = Date.now() + BOOT_SECONDS * 1000;
  // Without lingering, each of cairn's logins would start a systemd of its own.
  const script = "systemctl is-system-running --wait; loginctl enable-linger admin";
  while (spawnSync("ssh", sshArguments(port, script)).status !== 0) {
    await sleep(1000);
    if (!isOn() || Date.now() > deadline) return false;
  }
  return true;
}

/** Vitest's global setup. With CAIRN_TEST_MACHINE_PORT, the tests use a machine that `boot` started earlier. */
export default async function setup(project) {
  const { CAIRN_TEST_MACHINE_PORT: given } = process.env;
  const { port, stop } = given ? { port: Number(given) } : await boot();
  project.provide("machinePort", port);
  return stop;
}
