import { randomBytes } from "node:crypto";
import { describe, expect, test } from "vitest";
import { Folder } from "../../../testdata/harness.js";
import { fileDigest, fileDigestInThread, sha256 } from "./digest.ts";

describe.each([fileDigest, fileDigestInThread])("%o", (digest) => {
  test.each([0, 2 ** 22, 2 ** 23 + 5])("hashes %i bytes", async (size) => {
    const content = randomBytes(size);
    expect(await digest(new Folder({ file: content }).path("file"))).toBe(sha256(content));
  });

  test("passes on the system's error", async () => {
    await expect(digest(new Folder({}).path("absent"))).rejects.toMatchObject({ code: "ENOENT" });
  });
});
