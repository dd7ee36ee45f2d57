import { once } from "node:events";
import { expect, test } from "vitest";
import { block, Image } from "../../../testdata/host/scenarios.js";

const healthy = (tries: number, args) =>
  new Image(
    "",
    block("host_exec", "a", { script: `"echo try >>log; echo not yet; test $(wc -l <log) = ${tries}"`, ...args }),
  );

test("a command is tried until it succeeds", () => {
  const folder = healthy(3, { retries: 5, retry_wait: 0.01 });
  expect(folder.apply().stdout.match(/Try \d of 6 failed/g)).toEqual(["Try 1 of 6 failed", "Try 2 of 6 failed"]);
  expect(folder.lines("log")).toHaveLength(3);
});

test("the last try fails with its output", () => {
  const folder = healthy(3, { retries: 1, retry_wait: 0 });
  expect(folder.failedApply()).toMatch(/last of 2 tries[^]*not yet/);
  expect(folder.lines("log")).toHaveLength(2);
});

test("an interruption ends the wait between tries", async () => {
  const folder = healthy(2, { retries: 1, retry_wait: 3600 });
  const child = folder.start("apply", "-auto-approve");
  child.stdout.on("data", (text) => String(text).includes("Try 1") && child.kill("SIGINT"));
  const [status] = await once(child, "exit");
  expect([status, folder.lines("log")]).toEqual([1, ["try"]]);
});
