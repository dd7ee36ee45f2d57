// Passwords, locks and keys, with the real account tools and sshd, under a root. They need to run as root.
import { readFileSync, renameSync, symlinkSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { block, Image } from "../../testdata/host/scenarios.js";
import { filesWith } from "../../testdata/host/shared-files.js";
import { useSshd } from "../../testdata/host/sshd.js";

const sshd = useSshd();

const ACCOUNTS = {
  "image/etc/passwd": "old:x:900:900::/home/old:/bin/sh\n",
  "image/etc/group": "old:x:900:\ntheirs:x:901:old\nweb:x:902:\nops:x:903:\n",
  "image/etc/shadow": "old:$6$salt$first:19000:0:99999:7::30000:\n",
};
const KEYS = "image/home/old/.ssh/authorized_keys";

const user = (name, args) =>
  `variable "hash" {\n ephemeral = true\n default = "$6$salt$hunter2"\n}\n${block("host_user", "u", { name: `"${name}"`, ...args })}`;
const keys = (list, args?) =>
  block("host_authorized_keys", "k", { user: '"old"', keys: JSON.stringify(list), ...args });

/** The hash and the day of expiry. */
function shadow(folder, name) {
  const row = folder
    .lines("image/etc/shadow")
    .find((line) => line.startsWith(`${name}:`))
    .split(":");
  return [row[1], row[7]];
}

describe.each([
  ["on this machine", () => ""],
  ["over SSH", () => sshd.block()],
])("%s", (_where, ssh) => {
  const image = (text) => new Image(ssh(), { "main.tf": text, ...ACCOUNTS });

  test("a password is set and mended, and a new user can start out locked", () => {
    const folder = image(user("new", { password_hash_wo: "var.hash", locked: true }));
    const said = folder.apply().text;
    expect(shadow(folder, "new")).toEqual(["!$6$salt$hunter2", "1"]);
    folder.settled();
    folder.write({
      "main.tf": user("new", { password_hash_wo: "var.hash", locked: false }),
      "image/etc/shadow": folder.read("image/etc/shadow").replace("hunter2", "other"),
    });
    expect(said + folder.apply().text).not.toContain("hunter2");
    expect(shadow(folder, "new")).toEqual(["$6$salt$hunter2", ""]);
    expect(filesWith(folder, "hunter2").filter((name) => !name.startsWith("image/etc/shadow"))).toEqual(["main.tf"]);
    folder.settled();
  });

  test("with a version, another hash is set only when that changes", () => {
    const versioned = (version) => user("old", { password_hash_wo: "var.hash", password_hash_wo_version: version });
    const folder = image(versioned(1));
    folder.apply();
    folder.settled("-var=hash=$6$salt$next");
    folder.write(versioned(2));
    folder.apply("-var=hash=$6$salt$next");
    expect(shadow(folder, "old")[0]).toBe("$6$salt$next");
  });

  test("an account that is unlocked gets its password and its expiry back", () => {
    const folder = image(user("old", { locked: true }));
    folder.apply();
    expect(shadow(folder, "old")).toEqual(["!$6$salt$first", "1"]);
    folder.write(user("old", { locked: false }));
    folder.apply();
    expect(shadow(folder, "old")).toEqual(["$6$salt$first", "30000"]);
  });

  test("a user leaves only the extra groups that cairn put it in", () => {
    const folder = image(user("old", { extra_groups: '["theirs", "web"]' }));
    folder.apply();
    folder.write(user("old", { extra_groups: '["ops"]' }));
    folder.apply();
    expect(folder.lines("image/etc/group").filter((line) => line.endsWith(":old"))).toEqual([
      "theirs:x:901:old",
      "ops:x:903:old",
    ]);
    folder.settled();
  });

  test("a key that is not listed goes, and so does a file that cairn created", () => {
    const [own, other] = ["client.pub", "other.pub"].map(sshd.read);
    const folder = image(keys([`command="a \\"b\\"",no-pty ${own}`]));
    folder.apply();
    const written = folder.read(KEYS);
    expect([written, folder.mode(KEYS), folder.mode("image/home/old/.ssh")]).toEqual([
      `command="a \\"b\\"",no-pty ${own}`,
      "600",
      "700",
    ]);
    folder.settled();
    folder.write({ [KEYS]: written + other });
    expect(folder.apply().stdout).toContain(`- ${other}`);
    expect(folder.read(KEYS)).toBe(written);
    folder.destroy();
    expect(folder.has(KEYS)).toBe(false);
  });
});

test("a whole file of keys and a single key of the same user are an error", () => {
  const key = sshd.read("other.pub");
  const single = block("host_authorized_key", "one", { user: '"old"', key: JSON.stringify(key) });
  expect(new Image("", { "main.tf": keys([key]) + single, ...ACCOUNTS }).failedApply()).toMatch(
    /host_authorized_key.one and host_authorized_keys.k/,
  );
});

test("a file that no longer lets cairn in is put back", () => {
  const [accepted, own, other] = [sshd.path("client.pub"), sshd.read("client.pub"), sshd.read("other.pub")];
  const folder = new Image(sshd.block(), { "main.tf": keys([other]), ...ACCOUNTS, [KEYS]: own });
  renameSync(accepted, `${accepted}.aside`);
  onTestFinished(() => renameSync(`${accepted}.aside`, accepted));
  symlinkSync(folder.path(KEYS), accepted);
  expect(folder.failedApply()).toContain("Refusing to lock cairn out");
  expect(readFileSync(accepted, "utf8")).toBe(own);
  folder.write(keys([other, own]));
  folder.apply();
  expect(folder.read(KEYS)).toBe(other + own);
});
