import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import yazl from "yazl";
import { Folder } from "../../../testdata/harness.js";
import { archiveEntries } from "../../platform/files/archive.ts";
import { ArchiveIndex } from "./archive-index.ts";

/** Each entry is `folder/`, `file`, `link -> target` or `hard link = target`. */
function indexOf(entries: string[], strip = 0) {
  const parsed = entries.map((entry) => {
    const [name, sign, target] = entry.split(" ");
    const kind = { "->": "link", "=": "hard link" }[sign] ?? (name.endsWith("/") ? "folder" : "file");
    return { name, kind, target, mode: 0, content: [Buffer.from(name)] };
  });
  return ArchiveIndex.of(Readable.from(parsed), strip);
}

const pathsOf = ({ folders }: ArchiveIndex) =>
  [...folders].flatMap(([folder, entries]) => [...entries.keys()].map((name) => `${folder}/${name}`)).sort();

test.each([
  [["./", "./a/b", "./c"], 0, ["/a", "/a/b", "/c"]],
  [["./", "./a/b", "./c"], 1, ["/a", "/a/b", "/c"]],
  [["README", "v/", "v//a", "v/a", "v/b = README"], 1, ["/a", "/b"]],
  [["d/up -> ..", "gone -> d/up/nowhere"], 0, ["/d", "/d/up", "/gone"]],
])("%j without %i components is %j", async (entries, strip, paths) => {
  expect(pathsOf(await indexOf(entries, strip))).toEqual(paths);
});

test.each([
  [["../a"], 1, "leads outside"],
  [["a/../../b"], 0, "leads outside"],
  [["/etc/a"], 0, "leads outside"],
  [["a -> /etc"], 0, "leads outside"],
  [["v/a -> ../b"], 1, "leads outside"],
  [["d/up -> ..", "a -> d/up/.."], 0, "leads outside"],
  [["a -> b", "b -> a"], 0, "in a loop"],
  [["a -> d", "a/b"], 0, "an earlier one makes it a link"],
  [["a/b", "a -> d"], 0, "an earlier one makes it a folder"],
  [["a = b"], 0, "does not have"],
  [["a = ../b"], 0, "leads outside"],
  [["v/a"], 2, "leaves none"],
])("%j without %i components is refused", async (entries, strip, message) => {
  await expect(indexOf(entries, strip)).rejects.toThrow(message);
});

test("a zip file is read, unless its content is damaged", async () => {
  const zip = new yazl.ZipFile();
  zip.addBuffer(Buffer.from("stored text"), "v/run", { compress: false, mode: 0o100750 });
  zip.end();
  const bytes = await buffer(zip.outputStream);
  const folder = new Folder({
    good: bytes,
    bad: Buffer.from(bytes.toString("latin1").replace("stored", "broken"), "latin1"),
  });
  const read = (name: string) => ArchiveIndex.of(archiveEntries(folder.path(name), "zip"), 1);
  expect((await read("good")).entryAt("/run")).toMatchObject({ kind: "file", mode: 0o750, size: 11 });
  await expect(read("bad")).rejects.toThrow("checksum");
});
