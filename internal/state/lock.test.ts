import { expect, test } from "vitest";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { forceRecords, takeRecords } from "./backends/lock-records.ts";
import { acquire } from "./lock.ts";

test.each([
  ["run attempt 1", ["run attempt 1"], true],
  ["run attempt 1", [], false],
  ["run attempt 11", ["run attempt 1"], false],
  ["run attempt 3", ["run attempt 1"], false],
  ["other-run attempt 1", ["run attempt 1"], false],
  [undefined, ["run attempt 1"], false],
])("the lock of %s, where %j are dead, is taken over: %s", async (holder, dead, isTaken) => {
  let text;
  const record = {
    create: async (next) => text === undefined && Boolean((text = next)),
    read: async () => text,
    delete: async () => void (text = undefined),
  };
  const slot = {
    name: "memory",
    lock: (info) => takeRecords([record], info),
    forceUnlock: (id) => forceRecords([record], id),
  };
  const take = (owner, stop) =>
    acquire(slot, { lock: true, timeoutMilliseconds: 0, operation: "apply", owner, stop }, () => {}, new Diagnostics());
  await take(holder && { name: holder, dead: [] });
  const first = text;
  await take({ name: "run attempt 2", dead }, isTaken ? undefined : AbortSignal.abort());
  expect(text).toEqual(isTaken ? expect.stringContaining("run attempt 2") : first);
});
