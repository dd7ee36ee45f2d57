import { readdirSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { Folder } from "../../testdata/harness.js";
import { tarballOf, zipOf } from "../../testdata/install/registry.js";
import type { ArchiveFormat } from "../platform/files/archive.ts";
import { unpack } from "./unpack.ts";

const LIMITS = { bytes: 2 ** 20, entries: 5 };

function unpacking(archive: Buffer, format: ArchiveFormat) {
  const folder = new Folder({ archive });
  return {
    folder,
    done: unpack(folder.path("archive"), format, folder.path("out"), new AbortController().signal, LIMITS),
  };
}

const link = (name: string, linkname: string, type = "symlink") => ({ name, linkname, type });

/** The zip library refuses to write such a name, so it is put in afterwards. */
async function zipNamed(name: string): Promise<Buffer> {
  const standIn = "x".repeat(name.length);
  return Buffer.from((await zipOf({ [standIn]: "" })).toString("latin1").replaceAll(standIn, name), "latin1");
}

test("a tarball keeps its files, its links and what is executable, but no other mode", async () => {
  const entries = [
    { name: "a/run", content: "text", mode: 0o4777 },
    link("b/soft", "../a/run"),
    link("hard", "a/run", "link"),
  ];
  const { folder, done } = unpacking(await tarballOf(entries), "tar.gz");
  await done;
  expect(["a/run", "b/soft", "hard"].map((name) => folder.read(`out/${name}`))).toEqual(["text", "text", "text"]);
  expect(statSync(folder.path("out/a/run")).mode & 0o7722).toBe(0o700);
});

test.for([
  ["a parent step", "tar.gz", () => tarballOf([{ name: "a/../../escaped" }])],
  ["a link to a parent", "tar.gz", () => tarballOf([link("up", ".."), { name: "up/escaped" }])],
  ["a hard link to a parent's file", "tar.gz", () => tarballOf([link("copy", "../archive", "link")])],
  ["links that leave together", "tar.gz", () => tarballOf([link("here", "."), link("up", "here/..")])],
  ["a parent step in a zip", "zip", () => zipNamed("../escaped")],
  ["a link in a zip", "zip", () => zipOf({ up: "../archive" }, { mode: 0o120777 })],
] as const)("%s is refused as leading outside", async ([, format, make]) => {
  const { folder, done } = unpacking(await make(), format);
  await expect(done).rejects.toThrow(/leads outside/);
  expect(readdirSync(folder.dir).sort()).toEqual(["archive", "out"]);
});

test.for([
  ["too many bytes", "zip", () => zipOf({ a: Buffer.alloc(600_000), b: Buffer.alloc(600_000) }), /limit of 1 MB/],
  ["too many entries", "tar.gz", () => tarballOf(Array.from("abcdef", (name) => ({ name }))), /limit of 5 entries/],
  ["its end cut off", "tar.gz", async () => (await tarballOf([{ name: "a" }])).subarray(0, 30), /not a valid tar\.gz/],
  ["other content", "zip", async () => Buffer.from("<html>"), /not a valid zip/],
] as const)("an archive with %s is refused", async ([, format, make, message]) => {
  await expect(unpacking(await make(), format).done).rejects.toThrow(message);
});
