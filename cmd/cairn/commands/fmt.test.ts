import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { CAIRN, Folder } from "../../../testdata/harness.js";

const [UNTIDY, TIDY] = ["a=1\n", "a = 1\n"];
const FILES = {
  "a.tf": UNTIDY,
  "b.tf": TIDY,
  "c.tfvars": `\ufeff${TIDY}`,
  ".d.tf": UNTIDY,
  "e.txt": UNTIDY,
  "sub/f.tofu": UNTIDY,
};

test("rewrites and lists the files of a folder, and with -recursive those below", () => {
  const folder = new Folder(FILES);
  expect(folder.cairn("fmt").stdout).toBe("a.tf\nc.tfvars\n");
  expect(folder.cairn("fmt", "-recursive", "-list=false").stdout).toBe("");
  expect(Object.keys(FILES).map(folder.read)).toEqual([TIDY, TIDY, TIDY, UNTIDY, UNTIDY, TIDY]);
});

test("-check and -write=false change nothing, and only -check fails", () => {
  const folder = new Folder(FILES);
  const diff = "a.tf\n--- old/a.tf\n+++ new/a.tf\n@@ -1 +1 @@\n-a=1\n+a = 1\n";
  expect(folder.run("fmt", "-check", "-diff", "a.tf")).toMatchObject({ status: 3, stdout: diff });
  expect(folder.run("fmt", "-write=false", "a.tf")).toMatchObject({ status: 0, stdout: "a.tf\n" });
  expect(folder.run("fmt", "-check", "b.tf")).toMatchObject({ status: 0, stdout: "" });
  expect(folder.read("a.tf")).toBe(UNTIDY);
});

test("with nothing to write, list or compare, it prints every file formatted", () => {
  const folder = new Folder(FILES);
  expect(folder.cairn("fmt", "-write=false", "-list=false", "a.tf", "b.tf").stdout).toBe(TIDY + TIDY);
  expect(folder.read("a.tf")).toBe(UNTIDY);
});

test("what cannot be formatted is named and left alone, and the rest goes on", () => {
  const folder = new Folder({ "a.tf": "a = [\n", "b.tf.json": "{}", "c.tf": UNTIDY });
  const { status, stderr } = folder.run("fmt", "a.tf", "b.tf.json", "missing.tf", "c.tf");
  expect(status).toBe(2);
  expect(stderr).toMatch(/a\.tf line 1[^]*b\.tf\.json[^]*missing\.tf/);
  expect(["a.tf", "c.tf"].map(folder.read)).toEqual(["a = [\n", TIDY]);
});

test("formats standard input to standard output", () => {
  const run = (...flags: string[]) =>
    spawnSync(process.execPath, [CAIRN, "fmt", ...flags, "-"], { input: UNTIDY, encoding: "utf8" });
  expect(run()).toMatchObject({ status: 0, stdout: TIDY });
  expect(run("-check")).toMatchObject({ status: 3, stdout: "" });
});
