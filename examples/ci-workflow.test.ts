// The workflow's handling of rounds. Its other steps run against moto, in aws.servers.test.ts.
import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { CAIRN, Folder } from "../testdata/harness.js";

const { env, jobs } = parse(readFileSync(join(import.meta.dirname, "ci-workflow/workflow.yml"), "utf8"));

/** The policy here passes a plan unless an instance has the key "forbidden". */
function runSteps(main: string, names: string[], variables = {}) {
  const folder = new Folder({
    "infrastructure/main.tf": main,
    "bin/cairn": `#!/bin/sh\nexec node "${CAIRN}" "$@"`,
    "policy/keys.tf": `policy "keys" {
      match         = ["*.each[\\"forbidden\\"]"]
      condition     = false
      error_message = "No."
    }`,
  });
  chmodSync(folder.path("bin/cairn"), 0o755);
  const PATH = [folder.path("bin"), dirname(process.execPath), process.env.PATH].join(":");
  const script = jobs.infrastructure.steps
    .flatMap(({ name, run }) => (names.includes(name) ? `(${run})` : []))
    .join("\n");
  const { status, stdout } = spawnSync("bash", ["-eo", "pipefail", "-c", script], {
    cwd: folder.path("infrastructure"),
    env: { ...env, PATH, HOME: folder.dir, GITHUB_STEP_SUMMARY: "summary.md", ...variables },
    encoding: "utf8",
  });
  const made = folder.cairn("-chdir=infrastructure", "state", "list").stdout.split("\n").filter(Boolean);
  return { status, stdout, made };
}

const merge = (main: string) => runSteps(main, ["Plan", "Apply"]);

const staged = (key: string): string => `
resource "terraform_data" "names" { input = ["${key}"] }
resource "terraform_data" "each" { for_each = toset(terraform_data.names.output) }`;

test("a merge applies deferred work too", () => {
  expect(merge(staged("x"))).toMatchObject({ status: 0, made: ['terraform_data.each["x"]', "terraform_data.names"] });
});

test("a later round must pass the policy", () => {
  expect(merge(staged("forbidden"))).toMatchObject({ status: 1, made: ["terraform_data.names"] });
});

test("a merge fails while deferred work remains", () => {
  const endless = `
resource "terraform_data" "always" { input = timestamp() }
resource "terraform_data" "never" { count = length(timestamp()) }`;
  expect(merge(endless)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("::error::Deferred work remains"),
  });
});

test("cairn is not installed from a branch", () => {
  const { status, stdout } = runSteps("", ["Install cairn"], { CAIRN_COMMIT: "main" });
  expect([status, stdout]).toEqual([1, expect.stringContaining("full hash")]);
});
