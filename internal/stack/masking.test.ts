import { expect, test } from "vitest";
import { Folder } from "../../testdata/harness.js";
import { attempt, initialising } from "../../testdata/in-process.js";
import { diagnosticToJson } from "../render/json/diagnostic.ts";
import { renderDiagnostics } from "../render/text/diagnostic.ts";

async function shown(files) {
  const { all } = await attempt(new Folder(files), initialising);
  return renderDiagnostics(all, { color: false }) + JSON.stringify(all.map(diagnosticToJson));
}

const BLOCKS = {
  encryption: (line) => `terraform {\n encryption {\n  key_provider "pbkdf2" "a" {\n   ${line}\n  }\n }\n}\n`,
  backend: (line) => `\uFEFFterraform {\r\nbackend "http" {\r\n${line}\r\n}\r\n}\r\n`,
  cloud: (line) => `terraform {\n cloud {\n  ${line}\n }\n}\n`,
};

const SLIPS = [
  '= "hunter2',
  '= "hunter2",',
  '= "a"hunter2"',
  "= 'hunter2'",
  "= a hunter2 b",
  '= "hunter2\\q"',
  '= "${hunter2"',
  ' "hunter2"',
  ': "hunter2"',
  '= "a\nhunter2"',
  "= <<EOT\nhunter2${\nEOT",
];

test.each(Object.entries(BLOCKS))("a syntax error in the %s block shows its place and no value", async (_, block) => {
  for (const slip of SLIPS) {
    const text = await shown(block(`password ${slip}`));
    expect([slip, text]).toEqual([slip, expect.stringContaining("on main.tf line")]);
    expect(text).not.toContain("hunter2");
  }
});

test.each([
  [BLOCKS.backend('pasword = "hunter2"'), "pasword = *********"],
  [BLOCKS.backend("password = hunter2"), "password = *******"],
  [BLOCKS.backend("password = var.none"), "password = var.none"],
  ['terraform {\n backend "none" { password = "hunter2" }\n}', 'backend "none" { password = ***'],
  [{ "main.tf.json": '{"terraform": {"cloud": {"token": "hunter2",}}}' }, '{"cloud": {"token": ***'],
  ['locals {\n passphrase = "hunter2\n}', 'passphrase = "*******'],
  ['module "a" { source = "oci://ann:hunter2@a.test/b" }', "oci://ann:*******@a.test/b"],
  ['module "a" { source = "s3://a/b?aws_access_key_secret=hunter2" }', "aws_access_key_secret=*******"],
  [`${BLOCKS.cloud("")}resource "a" "b" {\n backend {\n port = "80\n }\n}`, 'port = "80'],
])("an error in %j quotes %j", async (files, line) => {
  const text = await shown(files);
  expect(text).toContain(line);
  expect(text).not.toContain("hunter2");
});
