import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { TESTDATA } from "../../../testdata/harness.js";
import { generateFiles } from "../../../testdata/syntax/generate.js";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { SourceFile } from "../../diagnostics/source.ts";
import { formatFile } from "./format.ts";

const format = (text: string) => formatFile(new SourceFile("main.tf", text), new Diagnostics());
const fixture = (name: string) => readFileSync(join(TESTDATA, "syntax", name), "utf8");

test("gives the bytes that tofu fmt gave", () => {
  expect(format(fixture("untidy.hcl"))).toBe(fixture("tidy.hcl"));
});

test.each([
  ["keeps CRLF", "a=1\r\nbb=2 # c\r\n", "a  = 1\r\nbb = 2 # c\r\n"],
  [
    "aligns no heredoc that leaves brackets open",
    "long=1\na=<<E\n${f([\n  1\n])}\nE\n",
    "long = 1\na = <<E\n${f([\n1\n])}\nE\n",
  ],
  ["adds no final line end", "a=1", "a = 1"],
  ["keeps blanks that end the file", "a=1\n  ", "a = 1\n  "],
  ["leaves an empty file empty", "", ""],
])("%s", (_, untidy, tidy) => {
  expect(format(untidy)).toBe(tidy);
});

test.each([
  ["a keyword as an index", "a = x[true]\n"],
  ["a label with an escape", 'b "$${a}" {\n}\n'],
  ["a comment between labels", 'b "c" /* why */ "d" {\n}\n'],
  ["an interpolation that holds lines together", 'a = "${(a)\n+ (b)}"\n'],
])("keeps %s, which tofu fmt drops", (_, text) => {
  expect(format(text)).toBe(text);
});

test("gives nothing for a file with a syntax error", () => {
  expect(format("a = [\n")).toBeUndefined();
});

test("shows no line of a variables file, which may hold a secret", () => {
  const diagnostics = new Diagnostics();
  formatFile(new SourceFile("a.tfvars", 'password = "hunter2" x'), diagnostics);
  expect(diagnostics.all.map(({ summary, range }) => [summary, range])).toEqual([
    ["Expected the end of the line at a.tfvars:1", undefined],
  ]);
});

test("settles on one layout, and keeps every comment", () => {
  const comments = (text: string) => text.match(/# c|\/\/ c|\/\* c/g);
  for (const untidy of generateFiles(1, 60)) {
    // Each pass takes off one layer of "${...}", and a file may have several.
    const settled = [1, 2, 3, 4].reduce((text) => format(text)!, untidy);
    expect(format(settled)).toBe(settled);
    expect(comments(settled)).toEqual(comments(untidy));
  }
});
