// The properties are those of org.freedesktop.systemd1(5). systemd.machine.test.ts runs the real thing.
import { expect, test } from "vitest";
import { stateOf, unitPaths } from "./systemd.ts";

const Now = String(Date.UTC(2026, 0, 5, 9, 30) / 1000);

test.each([
  ["active", "running", 0, "09:29:59", "running"],
  ["reloading", "reload", 0, "09:00:00", "running"],
  ["inactive", "dead", 0, "09:00:00", "stopped"],
  ["failed", "failed", 5, "09:29:59", "stopped"],
  ["activating", "start-pre", 0, "09:00:00", "starting"],
  ["deactivating", "stop-sigterm", 0, "09:00:00", "stopping"],
  ["activating", "auto-restart", 0, "09:29:59", "failing"],
  ["activating", "auto-restart-queued", 3, "09:29:59", "failing"],
  ["activating", "start", 7, "09:29:50", "failing"],
  ["active", "running", 7, "09:29:58", "failing"],
  ["active", "running", 1, "09:29:58", "running"],
  ["active", "running", 7, "09:00:00", "running"],
])("%s (%s) after %i restarts, active since %s, is %s at 09:30", (ActiveState, SubState, restarts, since, state) => {
  const ActiveEnterTimestamp = `Mon 2026-01-05 ${since} UTC`;
  expect(stateOf({ ActiveState, SubState, NRestarts: String(restarts), ActiveEnterTimestamp, Now })).toBe(state);
});

test("an instance waits for its template's unit file too", () => {
  expect(unitPaths("getty@tty1")).toContain("/etc/systemd/system/getty@.service");
});
