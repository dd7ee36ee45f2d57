import { expect, onTestFinished, test, vi } from "vitest";
import { renewing } from "./sources.ts";

test("a value is renewed before it expires, and a failure is not kept", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let calls = 0;
  const value = renewing(async () => {
    if (++calls === 2) throw new Error("away");
    return { value: calls, expires: Date.now() + 3_600_000 };
  });
  expect(await Promise.all([value(), value()])).toEqual([1, 1]);
  vi.advanceTimersByTime(3_400_000);
  expect(await value()).toBe(1);
  vi.advanceTimersByTime(150_000);
  await expect(value()).rejects.toThrow("away");
  expect(await value()).toBe(3);
});
