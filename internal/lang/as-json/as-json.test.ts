import { expect, test } from "vitest";
import { generateFiles } from "../../../testdata/syntax/generate.js";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { SourceFile, sourceText } from "../../diagnostics/source.ts";
import { fileAsJson } from "./index.ts";

async function convert(text: string, name = "main.tf") {
  const diagnostics = new Diagnostics();
  const json = await fileAsJson(new SourceFile(name, text), diagnostics);
  return { json, faults: diagnostics.all.map(({ severity, range }) => `${severity}: ${sourceText(range!)}`) };
}

test.each([
  ['locals {\n  z = "a${b}"\n  a = [1, f(x)]\n}', { locals: [{ z: "a${b}", a: [1, "${f(x)}"] }] }],
  ["locals { provider = a.b }", { locals: [{ provider: "${a.b}" }] }],
  [
    'variable "v" {\n  type = list(string)\n  default = ["$${x}", 60 * 60]\n}',
    { variable: { v: [{ type: "list(string)", default: ["${x}", 3600] }] } },
  ],
  [
    'module "m" {\n  providers = { aws.a = aws.b }\n  depends_on = [a.b]\n}',
    { module: { m: [{ providers: { "aws.a": "aws.b" }, depends_on: ["a.b"] }] } },
  ],
  [
    'resource "t" "n" {\n  lifecycle { ignore_changes = all }\n}',
    { resource: { t: { n: [{ lifecycle: [{ ignore_changes: "all" }] }] } } },
  ],
  [
    'defaults "t" {\n  provisioner "file" { when = destroy }\n}',
    { defaults: { t: [{ provisioner: { file: [{ when: "destroy" }] } }] } },
  ],
  ["chain { notify = 1 < 2 }", { chain: [{ notify: true }] }],
  ["moved {\n  from = a.b\n  to = a.c[0]\n}", { moved: [{ from: "a.b", to: "a.c[0]" }] }],
])("%j is written as JSON syntax reads it", async (text, json) => {
  expect(await convert(text)).toEqual({ json, faults: [] });
});

test("a variables file holds plain values", async () => {
  expect((await convert('a = "$${x}"\n', "prod.tfvars")).json).toEqual({ a: "${x}" });
});

test("blocks keep the order of the source", async () => {
  const { json } = await convert('resource "t" "z" {}\nresource "t" "a" {}\nlocals {}\n');
  expect(JSON.stringify(json)).toBe('{"resource":{"t":{"z":[{}],"a":[{}]}},"locals":[{}]}');
});

test.each([
  ["a rounded number", "a = 9007199254740993", "9007199254740993"],
  ["a rounded fraction", "a = [0.12345678901234567890]", "[0.12345678901234567890]"],
  ["text that would become an interpolation", 'a = "${"$"}{x}"', '"${"$"}{x}"'],
  ["a block under an argument's name", "b = 1\nb {}", "b"],
  ["blocks with and without labels", 'b {}\nb "x" {}', 'b "x"'],
  ["provisioners that would swap", 'r {\n  p "a" {}\n  p "b" {}\n  p "a" {}\n}', 'p "b"'],
  ["a block among dynamic ones", 'r {\n  dynamic "b" {}\n  b {}\n  dynamic "b" {}\n}', "b"],
])("refuses %s", async (_, text, culprit) => {
  expect(await convert(text)).toEqual({ json: undefined, faults: [`error: ${culprit}`] });
});

test("warns where resources on a machine would run in another order", async () => {
  const { faults } = await convert(
    'resource "host_file" "a" {}\nresource "host_exec" "b" {}\nresource "host_file" "c" {}',
  );
  expect(faults).toEqual(['warning: resource "host_exec" "b"']);
});

test("the parser and hcl2json find the same structure in generated files", async () => {
  // hcl2json turns an interpolated null into text, where it is an error.
  for (const text of generateFiles(1, 100).filter((each) => !/\$\{\s*null\s*\}/.test(each))) {
    expect((await convert(text)).faults, text).toEqual([]);
  }
});
