import { expect, test } from "vitest";
import { isLocked, passwordSteps } from "./passwords.ts";

test.each([
  ["$6$a$b", "", false],
  ["!", "", false],
  ["$6$a$b", "30000", false],
  ["!$6$a$b", "1", true],
  ["!$6$a$b", "", null],
  ["$6$a$b", "1", null],
])("an account with the hash %j that expires on day %j is locked: %j", (hash, expiry, locked) => {
  expect(isLocked({ hash, expiry })).toBe(locked);
});

/** Plans to lock a user, on a machine that cairn works on as `uid`, and through sudo if there is a `sudoer`. */
function planLock(user: number, uid: number, sudoer = "") {
  const machine = {
    namespace: { name: "web1" },
    system: { uid },
    accounts: { password: async () => ({ hash: "*", expiry: "" }) },
    runOrFail: async () => `${sudoer}\n`,
  };
  return passwordSteps({ args: { name: "kim", locked: true }, machine }, { name: "kim", uid: user });
}

test("cairn locks anyone but root and the user that it works as", async () => {
  expect(await planLock(1001, 0, "1000")).toMatchObject([{ done: "locked" }]);
  await expect(planLock(1000, 0, "1000")).rejects.toThrow("Refusing to lock");
  await expect(planLock(1000, 1000)).rejects.toThrow("Refusing to lock");
  await expect(planLock(0, 1000)).rejects.toThrow("Refusing to lock");
});
