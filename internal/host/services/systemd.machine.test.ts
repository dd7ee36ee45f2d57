import { expect, test } from "vitest";
import { afterwards, attempt, OnMachine, sh } from "../../../testdata/host/machine.js";
import { block } from "../../../testdata/host/scenarios.js";

const UNITS = "/etc/systemd/system";
const show = (unit, property) => sh(`systemctl show --value -p ${property} ${unit}`);
const service = (name, args = {}) => block("host_service", name, { name: `"${name}"`, ...args });
const text = (label, path, content, rest) =>
  block("host_file", label, { path: `"${path}"`, content: `<<EOT\n${content}\nEOT` }, rest);
const unit = (name, lines) => text(name, `${UNITS}/${name}.service`, `[Service]\n${lines}`);
const notify = (name) => `lifecycle { notify = [host_service.${name}] }`;

function cleanUp(name) {
  afterwards(`systemctl stop '${name}.*'; rm -rf ${UNITS}/${name}.* /tmp/${name}*; systemctl daemon-reload`);
}

test("a new drop-in and a timer's service are loaded, with or without a notification", () => {
  cleanUp("app");
  const blocks = (word) =>
    service("app", { min_uptime: 0 }) +
    unit("app", "ExecStart=/bin/sleep 1000") +
    block("host_service", "tick", { name: '"tick.timer"' }) +
    text("timer", `${UNITS}/tick.timer`, "[Timer]\nOnCalendar=yearly") +
    unit("tick", `Type=oneshot\nExecStart=/bin/echo ${word}`);
  const folder = new OnMachine(blocks("one"));
  folder.apply();
  folder.write(blocks("two") + text("more", `${UNITS}/app.service.d/a.conf`, "[Service]\nNice=7", notify("app")));
  folder.apply();
  expect(sh("ps -o ni= -p $(systemctl show --value -p MainPID app)")).toBe("7");
  expect(show("tick", "ExecStart")).toContain("echo two");
  folder.settled();
  folder.destroy();
  expect([show("app", "ActiveState"), show("tick", "LoadState")]).toEqual(["inactive", "not-found"]);
});

test("a start that does not last fails with the log, and a crash loop is neither running nor stopped", () => {
  cleanUp("loop");
  const crashing = unit("loop", "ExecStart=/bin/sh -c 'echo bad port; sleep 2; exit 1'\nRestart=always\nRestartSec=3");
  const folder = new OnMachine(crashing + service("loop"));
  expect(folder.failedApply()).toMatch(/The service did not keep running[^]*last lines of its log[^]*bad port/);
  folder.cairn("untaint", "host_service.loop");
  sh("until [ $(systemctl show --value -p NRestarts loop) -ge 2 ]; do sleep 1; done");
  expect(folder.plan()).toContain("keeps failing, and will be restarted");
  folder.write(
    crashing + text("conf", "/tmp/loop.conf", "bad", notify("loop")) + service("loop", { check: '"false"' }),
  );
  expect(folder.failedApply()).toContain("The check script failed");
  folder.write(crashing + service("loop", { ensure: '"stopped"' }));
  folder.apply();
  expect(attempt("systemctl is-active loop").stdout).toMatch(/^(inactive|failed)/);
});

test("a misspelt unit is an error, even where it is to be stopped", () => {
  const said = new OnMachine(service("shh", { ensure: '"stopped"' }) + service("ngnix")).failedApply();
  expect(said).toContain("systemd has no unit shh.service");
  expect(said).toContain("systemd has no unit ngnix.service");
});

test("a unit that is activating is waited for, or stopped", () => {
  for (const name of ["slow", "stuck"]) {
    cleanUp(name);
    const waiting = `ExecStartPre=/bin/sh -c 'until [ -e /tmp/${name} ]; do sleep 1; done'`;
    sh(
      `cat >${UNITS}/${name}.service; systemctl start --no-block ${name}`,
      `[Service]\nTimeoutStartSec=0\n${waiting}\nExecStart=/bin/sleep 1000`,
    );
  }
  const run = show("slow", "InvocationID");
  const folder = new OnMachine(service("slow", { min_uptime: 0 }) + service("stuck", { ensure: '"stopped"' }));
  expect(folder.plan("-out=saved")).toMatch(/is starting, and will be waited for[^]*will be stopped/);
  // It goes on only once cairn is waiting for it.
  sh(`systemd-run --quiet sh -c 'until pgrep -f "^systemctl .*start -- slow"; do sleep 1; done; touch /tmp/slow'`);
  folder.cairn("apply", "saved");
  expect([show("slow", "ActiveState"), show("slow", "InvocationID")]).toEqual(["active", run]);
  expect(show("stuck", "SubState")).toMatch(/dead|failed/);
});

test("a refresh reloads, and only once its check passes", () => {
  cleanUp("web");
  const blocks = (word) =>
    unit("web", "ExecStart=/bin/sleep 1000\nExecReload=/bin/cp /tmp/web.conf /tmp/web.loaded") +
    text("conf", "/tmp/web.conf", word, notify("web")) +
    service("web", { reload: true, check: '"grep good /tmp/web.conf"', min_uptime: 0 });
  const folder = new OnMachine(blocks("good"));
  folder.apply();
  const pid = show("web", "MainPID");
  folder.write(blocks("bad"));
  expect(folder.failedApply()).toContain("The check script failed");
  expect(attempt("test -e /tmp/web.loaded").status).toBe(1);
  folder.write(blocks("good again"));
  expect(folder.apply().stdout).toContain("reloaded");
  expect([sh("cat /tmp/web.loaded"), show("web", "MainPID")]).toEqual(["good again", pid]);
});

test("a masked unit is stopped, its drift is mended, and a destroy unmasks it", () => {
  afterwards("systemctl unmask spare; systemctl stop spare; rm /lib/systemd/system/spare.service");
  sh("cat >/lib/systemd/system/spare.service; systemctl start spare", "[Service]\nExecStart=/bin/sleep 1000");
  const folder = new OnMachine(service("spare", { masked: true }));
  folder.apply();
  expect([show("spare", "LoadState"), show("spare", "ActiveState")]).toEqual(["masked", "inactive"]);
  folder.settled();
  sh("systemctl unmask spare");
  expect(folder.apply().stdout).toMatch(/masked += false -> true/);
  folder.destroy();
  expect(show("spare", "LoadState")).toBe("loaded");
});
