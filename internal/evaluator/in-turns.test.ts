import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { mapInTurns } from "./in-turns.ts";

/** Each item waits as `wait` does. Gives the results, and the most that were under way. */
async function run(length, wait) {
  let [underWay, most] = [0, 0];
  const results = await mapInTurns([...Array(length).keys()], async (item) => {
    most = Math.max(most, ++underWay);
    await wait(item);
    underWay--;
    return item;
  });
  expect(results).toEqual([...Array(length).keys()]);
  return most;
}

test("work that never waits for the event loop has few items under way", async () => {
  expect(await run(5000, async () => {})).toBe(16);
});

test.each([
  [0, 0],
  [17, 17],
  [300, 300],
  [2500, 1000],
])("of %i items that wait, %i are under way", async (length, most) => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const result = run(length, () => released);
  // Two turns of the event loop, however slow the machine is.
  await sleep(0).then(() => sleep(0));
  release();
  expect(await result).toBe(most);
});

test("the failure of an item that began late is the failure of all", async () => {
  const wait = (item) => (item === 40 ? Promise.reject(new Error("broken")) : sleep(1));
  await expect(run(50, wait)).rejects.toThrow("broken");
});
