// What changes the kernel, its mounts, or the boot. None of this may run outside the virtual machine.
import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { expect, inject, test } from "vitest";
import { CAIRN } from "../../testdata/harness.js";
import { hostKey, KEY_FILE, sshArguments } from "../../testdata/host/boot.js";
import { afterwards, attempt, OnMachine, sh } from "../../testdata/host/machine.js";
import { block, file } from "../../testdata/host/scenarios.js";

const sysctl = (label, name, value) => block("host_sysctl", label, { name: `"${name}"`, value: `"${value}"` });
const mount = (label, path, device, type, options = ["defaults"]) =>
  block("host_mount", label, {
    path: `"${path}"`,
    device: `"${device}"`,
    type: `"${type}"`,
    options: JSON.stringify(options),
  });
const mountOf = (path) => attempt(`findmnt -no FSTYPE,OPTIONS -M '${path}'`).stdout;
const bootId = () => sh("cat /proc/sys/kernel/random/boot_id");

test("a kernel setting is set, mended and put back, and a refused one is never saved", () => {
  const good = sysctl("a", "vm.swappiness", 7) + sysctl("b", "net.ipv4.ip_local_port_range", "32768 60999");
  const folder = new OnMachine(good + sysctl("c", "vm.overcommit_memory", 9) + sysctl("d", "vm.swapiness", 1));
  expect(folder.failedApply()).toMatch(/kernel refuses the value[^]*kernel has no such setting/);
  expect(sh("sysctl -n vm.swappiness; ls /etc/sysctl.d | grep -c cairn")).toBe("7\n2");
  folder.write(good);
  folder.settled();
  sh("sysctl vm.swappiness=30 net.ipv4.ip_local_port_range='2000 3000'");
  expect(folder.apply().stdout).toContain('"30" -> "7"');
  folder.destroy();
  const left = sh("sysctl -n vm.swappiness net.ipv4.ip_local_port_range; ls /etc/sysctl.d | grep cairn || true");
  expect(left).toBe("60\n32768\t60999");
});

test("a mount comes before its files, follows its options, is mended, and goes; a bad one is never saved", () => {
  afterwards("umount /mnt/old; sed -i /old/d /etc/fstab; rm -rf /tmp/disk /mnt/*");
  sh(
    "mkfs.ext4 -q -L spare /tmp/disk 8M; mkdir /mnt/old; echo 'none\t/mnt/old  tmpfs  size=1m' >>/etc/fstab; mount /mnt/old",
  );
  const fstab = sh("cat /etc/fstab");
  const blocks = (options) =>
    file("f", { path: '"/mnt/my data/f"', content: '"x"' }) +
    mount("data", "/mnt/my data", "/tmp/disk", "ext4", options) +
    mount("bound", "/mnt/bound", "/srv/apt", "none", ["bind", "ro"]) +
    mount("old", "/mnt/old", "none", "tmpfs", ["size=1m"]);
  const folder = new OnMachine(blocks(["noexec"]) + mount("bad", "/mnt/bad", "/dev/missing", "ext4", ["nofail"]));
  expect(folder.failedApply()).toMatch(/Error: (Nothing was mounted|mount failed)[^]*with host_mount.bad/);
  expect(sh("cat '/mnt/my data/f' /etc/fstab")).not.toContain("missing");
  expect([mountOf("/mnt/my data"), mountOf("/mnt/bound")]).toEqual([
    expect.stringMatching(/^ext4 .*noexec/),
    expect.stringMatching(/^ext4 +ro,/),
  ]);
  sh("mount -o remount,bind,rw /mnt/bound");
  folder.write(blocks(["nodev"]));
  folder.apply();
  expect(mountOf("/mnt/my data")).toMatch(/rw,nodev,relatime/);
  expect(mountOf("/mnt/bound")).toMatch(/ ro,/);
  folder.settled();
  folder.destroy();
  expect([sh("cat /etc/fstab"), sh("ls /mnt"), mountOf("/mnt/old")]).toEqual([
    fstab,
    "old",
    expect.stringMatching(/^tmpfs/),
  ]);
});

test("a notification reboots the machine once, what was set holds, and the run goes on", () => {
  const before = bootId();
  const folder = new OnMachine(
    block("host_sysctl", "a", { name: '"vm.swappiness"', value: 7 }, "lifecycle { notify = [host_reboot.now] }") +
      mount("m", "/mnt/kept", "tmpfs", "tmpfs") +
      block("host_reboot", "now", { depends_on: "[host_mount.m]" }) +
      block("host_reboot", "never", { only_if: '"false"' }) +
      block("host_exec", "after", { script: '"touch /run/after"', depends_on: "[host_reboot.now]" }),
  );
  expect(folder.apply().stdout.match(/\(rebooted/g)).toHaveLength(1);
  expect(bootId()).not.toBe(before);
  expect(sh("test -e /run/after; findmnt /mnt/kept >/dev/null; sysctl -n vm.swappiness")).toBe("7");
  folder.settled();
  folder.destroy();
});

test("run on the machine itself, cairn manages it, and refuses to reboot it by either way", () => {
  afterwards("rm -rf /opt/cairn");
  const project = dirname(dirname(CAIRN));
  const query = ["query", "#fs-native-extensions, #fs-native-extensions *"];
  const libraries = JSON.parse(execFileSync("npm", query, { cwd: project })).map(({ name }) => `node_modules/${name}`);
  const pack = `tar -ch -C "$1" dist package.json ${libraries.join(" ")} -C "$2" node -C "$3" key`;
  const send = `{ ${pack}; } | (shift 3; ssh "$@")`;
  const unpack = sshArguments(inject("machinePort"), "mkdir /opt/cairn && tar -xC /opt/cairn");
  execFileSync("sh", ["-c", send, "sh", project, dirname(process.execPath), dirname(KEY_FILE), ...unpack]);
  const itself = `provider "host" {\n alias = "self"\n ssh {\n host = "127.0.0.1"\n private_key_file = "key"\n host_key = "${hostKey()}"\n}\n}\n`;
  const main =
    itself +
    sysctl("a", "vm.swappiness", 9) +
    mount("m", "/mnt/own", "tmpfs", "tmpfs") +
    block("host_package", "p", { name: '"libmnl0"', hold: true }) +
    block("host_service", "s", { name: '"ssh"', enable: true }) +
    block("host_reboot", "direct", { only_if: '"true"' }) +
    block("host_reboot", "login", { only_if: '"true"', provider: "host.self" });
  const cairn = `cd /opt/cairn; ./node ${join("dist", "cairn.js")}`;
  const before = bootId();
  const applied = attempt(`cat >/opt/cairn/main.tf; ${cairn} apply -auto-approve -no-color 2>&1`, main).stdout;
  for (const name of ["direct", "login"])
    expect(applied).toMatch(new RegExp(`cairn runs on\\s+with host_reboot.${name}`));
  expect([bootId(), sh("sysctl -n vm.swappiness; apt-mark showhold; ls /mnt")]).toEqual([before, "9\nlibmnl0\nown"]);
  sh(`sed -i '/^resource "host_reboot"/,$d' /opt/cairn/main.tf; ${cairn} destroy -auto-approve`);
  expect(sh("sysctl -n vm.swappiness; apt-mark showhold; ls /mnt")).toBe("60");
});
