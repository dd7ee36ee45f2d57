import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { SILENCE_MILLISECONDS } from "./history.ts";
import { Lease } from "./lease.ts";

vi.mock("node:timers/promises", () => ({ setTimeout: (time) => new Promise((resolve) => setTimeout(resolve, time)) }));
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A worker that loses Temporal, and the store, after so many seconds. Its successor begins as Temporal's wait ends. */
async function cutOff({ temporal, store, finishes = Infinity }) {
  const start = Date.now();
  const now = () => (Date.now() - start) / 1000;
  let [sign, heard] = [undefined, 0];
  const signs = {
    giveSign: async () => (now() < store ? void (sign = `${now()}`) : Promise.reject(new Error("away"))),
    withdrawSign: async () => now() < store && (sign = undefined),
    lastSign: async () => sign,
  };
  const lease = new Lease(
    async () => (now() < temporal ? ((heard = now()), "go on") : new Promise(() => {})),
    signs,
    "first",
  );
  const times = {};
  for (const name of ["doubtful", "expired"]) lease[name].addEventListener("abort", () => (times[name] = now()));
  const successor = new Lease(async () => "go on", signs, "second");
  let waiting;
  while (now() < 400) {
    await vi.advanceTimersByTimeAsync(1000);
    if (now() === finishes) await lease.end();
    if (now() - heard < SILENCE_MILLISECONDS / 1000) continue;
    waiting ??= successor
      .outlive(["first"], new AbortController().signal, () => {})
      .then(() => (times.succeeded = now()));
  }
  return times;
}

test("a worker that Temporal hears goes on", async () => {
  expect(await cutOff({ temporal: Infinity, store: 0 })).toEqual({});
});

test.each([0, 15, 25, 40, 50, 65, 200])(
  "one that loses the store too, after %i s, has ended 10 s before its successor begins",
  async (store) => {
    const { expired, succeeded } = await cutOff({ temporal: 10, store });
    expect(succeeded - expired).toBeGreaterThan(10);
  },
);

test("one that still has the store begins nothing new, and is waited for", async () => {
  const { doubtful, expired, succeeded } = await cutOff({ temporal: 10, store: Infinity, finishes: 300 });
  expect([Math.round(doubtful), expired]).toEqual([39, undefined]);
  expect(succeeded).toBeGreaterThanOrEqual(300);
  expect(succeeded).toBeLessThan(303);
});

test.each([
  ["go on", false],
  ["not yours", true],
  [undefined, true],
])("no work begins before Temporal's answer, %s", async (answer, givesUp) => {
  let [say, confirmed] = [undefined, false];
  const lease = new Lease(() => new Promise((resolve) => (say = resolve)), { giveSign: async () => {} }, "first");
  void lease.confirm(new AbortController().signal).then(() => (confirmed = true));
  await vi.advanceTimersByTimeAsync(1000);
  expect(confirmed).toBe(false);
  if (answer) say(answer);
  await vi.advanceTimersByTimeAsync(answer ? 0 : 30_000);
  expect([confirmed, lease.doubtful.aborted]).toEqual([true, givesUp]);
});
