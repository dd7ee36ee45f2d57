import { expect, test } from "vitest";
import { afterwards, awaitBoot, attempt, OnMachine, sh } from "../../../testdata/host/machine.js";
import { block } from "../../../testdata/host/scenarios.js";

const status = (name) => attempt(`dpkg-query -Wf '\${db:Status-Status}' ${name}`).stdout;
const wanted = (name, args = {}) => block("host_package", "p", { name: `"${name}"`, ...args });

/** Adds a package to the machine's repository, and leaves the machine's index as it is. */
function publish(name, { control = "", postinst = "" } = {}) {
  afterwards(`dpkg --purge ${name}`);
  const fields = `Package: ${name}\nVersion: 1\nArchitecture: all\nMaintainer: T <t@example.org>\nDescription: t\n${control}`;
  const script = `cd $(mktemp -d); mkdir -m 755 DEBIAN; printf '${fields}' >DEBIAN/control
    cat >DEBIAN/postinst; chmod 755 DEBIAN/postinst; dpkg-deb -Znone --build . /srv/apt
    cd /srv/apt; apt-ftparchive packages . >Packages`;
  sh(script, `#!/bin/sh\n${postinst}\n`);
}

test("an install outlives its connection and its login, and the next run finds it", () => {
  const logind = "/etc/systemd/logind.conf.d/kill.conf";
  afterwards(`rm -f ${logind} /tmp/slow.*; systemctl restart systemd-logind`);
  sh(`install -D /dev/stdin ${logind}; systemctl restart systemd-logind`, "[Login]\nKillUserProcesses=yes\n");
  const postinst =
    "pkill -KILL -u admin sshd; until [ -e /tmp/slow.go ]; do echo waiting; sleep 1; done; echo ran >>/tmp/slow.log";
  publish("slow", { postinst });
  const folder = new OnMachine(wanted("slow"));
  expect(folder.failedApply()).toContain("goes on to its end on the machine");
  sh("sleep 4; touch /tmp/slow.go; while pgrep apt-get; do sleep 1; done");
  expect([status("slow"), sh("dpkg --audit")]).toEqual(["installed", ""]);
  expect(folder.apply().stdout).toContain("found installed");
  expect(sh("cat /tmp/slow.log; test ! -e /var/lib/cairn-installing")).toBe("ran");
  folder.destroy();
  expect(status("slow")).not.toBe("installed");
});

test("after a power cut in the middle of an install, the next run finishes it and goes on", async () => {
  afterwards("rm /var/tmp/cut");
  publish("cut", { postinst: "[ -e /var/tmp/cut ] || { touch /var/tmp/cut; sync; echo b >/proc/sysrq-trigger; }" });
  const after = block("host_exec", "after", { script: '"touch /run/cut"', depends_on: "[host_package.p]" });
  const folder = new OnMachine(wanted("cut") + after);
  expect(folder.failedApply()).toContain("Lost sight of the package manager");
  await awaitBoot();
  expect(status("cut")).toBe("half-configured");
  folder.apply();
  expect([status("cut"), sh("rm /run/cut; dpkg --audit")]).toEqual(["installed", ""]);
  folder.destroy();
  expect(status("cut")).not.toBe("installed");
});

test("an install waits for the lock", async () => {
  publish("holder", { postinst: "touch /tmp/holder.in; until [ -e /tmp/holder.go ]; do sleep 1; done" });
  publish("late");
  afterwards("touch /tmp/holder.go; sleep 2; rm /tmp/holder.*");
  sh("systemd-run --quiet dpkg -i /srv/apt/holder_1_all.deb; until [ -e /tmp/holder.in ]; do sleep 1; done");
  const folder = new OnMachine(wanted("late"));
  const child = folder.start("apply", "-auto-approve", "-no-color");
  let said = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (said += text));
  await expect
    .poll(() => said, { timeout: 300_000, interval: 500 })
    .toMatch(/release the package manager's lock|Error/);
  sh("touch /tmp/holder.go");
  await expect.poll(() => child.exitCode, { timeout: 300_000, interval: 500 }).not.toBeNull();
  expect([child.exitCode, status("late")], said).toEqual([0, "installed"]);
});

test("the plan shows what an install removes, and the apply removes that", () => {
  afterwards("apt-get -y purge chrony");
  const folder = new OnMachine(wanted("chrony"));
  expect(folder.plan("-out=saved")).toContain("will be installed, which removes systemd-timesyncd");
  folder.cairn("apply", "saved");
  expect([status("chrony"), status("systemd-timesyncd")]).toEqual(["installed", "config-files"]);
  folder.settled();
});
