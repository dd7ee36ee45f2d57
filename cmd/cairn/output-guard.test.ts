import { spawnSync } from "node:child_process";
import { linkSync, lstatSync, readdirSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Diagnostics } from "../../internal/diagnostics/diagnostic.ts";
import { rolesOf } from "../../internal/stack/protected-files.ts";
import { openStack } from "../../internal/stack/stack.ts";
import { CAIRN, Folder } from "../../testdata/harness.js";

const MAIN = 'resource "terraform_data" "a" {}\n';
const STATE = '{"version":4,"terraform_version":"1.11.5","serial":1,"lineage":"x","outputs":{},"resources":[]}';
const ELSEWHERE = `${MAIN}variable "at" { default = "kept/app.json" }
terraform {
  backend "local" { path = var.at }
}`;

function contents(folder: Folder): Record<string, string> {
  const names = readdirSync(folder.dir, { recursive: true, encoding: "utf8" });
  const own = names.filter((name) => !name.startsWith(".cache"));
  return Object.fromEntries(own.map((name) => [name, lstatSync(folder.path(name)).isFile() ? folder.read(name) : ""]));
}

function expectRefusal(folder: Folder, line: string, role: string): void {
  const before = contents(folder);
  const { status, text } = folder.run(...line.split(" "));
  expect([status, text]).toEqual([1, expect.stringContaining(`would overwrite ${role}`)]);
  expect(contents(folder)).toEqual(before);
}

test.each([
  ["terraform.tfstate", "a state"],
  ["missing/../terraform.tfstate", "a state"],
  ["terraform.tfstate/plan", "a state"],
  ["terraform.tfstate.d/other/terraform.tfstate", "a state"],
  ["terraform.tfstate.d", "the folder of the workspaces"],
  ["terraform.tfstate.backup", "a state's backup"],
  ["terraform.tfstate.1700000000-2.backup", "a state's backup"],
  ["terraform.tfstate.journal", "a state's journal"],
  [".terraform/states/0123.tfstate.journal.kept-1", "a state's journal"],
  [".terraform.tfstate.lock.info", "a state's lock information"],
  ["errored-2.tfstate", "a rescued state"],
  [".terraform.lock.hcl", "the dependency lock file"],
  [".terraform/environment", "a record that init keeps"],
  ["plan.tf", "a configuration file"],
  ["modules/net/main.tofu.json", "a configuration file"],
  ["prod.auto.tfvars.json", "a variables file"],
  ["pulled.json", "a state, or a copy of one"],
  ["dangling", "a state"],
  ["linked/../../terraform.tfstate.journal", "a state's journal"],
  ["linked/../../hard", "a state's backup"],
  ["shared.hcl", "a variables file"],
  ["tfplan", undefined],
  ["prod.tfstate.plan", undefined],
  ["plan.backup", undefined],
  [".terraform/plan", undefined],
  ["loop", undefined],
  ["/dev/null", undefined],
])("%s is %s", async (path, role) => {
  const folder = new Folder({ "pulled.json": STATE, "terraform.tfstate.backup": "", "shared.hcl": "", "a/b/c": "" });
  const links = { dangling: "terraform.tfstate", linked: "a/b", "x.auto.tfvars": "shared.hcl", loop: "no/../loop" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, folder.path(name));
  linkSync(folder.path("terraform.tfstate.backup"), folder.path("hard"));
  const stack = openStack({ directory: folder.dir, environment: {} });
  const roles = await stack.perform({ diagnostics: new Diagnostics() }, (run) =>
    rolesOf(run, path, { files: [], backends: [] }),
  );
  expect(roles[0]).toBe(role);
});

describe("nothing at all is written by", () => {
  test.each([
    ["plan -out=kept/app.json", "a state"],
    ["plan -var=at=other -out=./other", "a state"],
    ["apply -auto-approve -report=kept/app.json.journal", "a state's journal"],
    ["destroy -auto-approve -state=mine -report=mine", "a state"],
    ["plan -var-file=values -out=values", "a variables file"],
    ["plan -target-file=targets -out=targets", "a file that this command reads"],
    ["apply -auto-approve -state=new.tf", "a configuration file"],
    ["-chdir=net plan -out=../main.tf", "a configuration file"],
    ["plan -out=copy", "a configuration file"],
    ["state mv -state-out=kept/app.json.backup terraform_data.a terraform_data.b", "a state's backup"],
    ["providers mirror kept/app.json", "a state"],
  ])("%s", (line, role) => {
    const main = `${ELSEWHERE}\nmodule "net" { source = "./net" }`;
    const folder = new Folder({ "main.tf": main, "net/main.tf": MAIN, values: "", targets: "terraform_data.a" });
    linkSync(folder.path("net/main.tf"), folder.path("copy"));
    expectRefusal(folder, line, role);
  });

  test("a report in place of a saved plan, or of its state", () => {
    const folder = new Folder(MAIN);
    folder.cairn("plan", "-state=mine", "-out=saved");
    expectRefusal(folder, "apply -report=./saved saved", "the plan that is being applied");
    expectRefusal(folder, "apply -report=mine saved", "a state");
  });

  test("a log that would be appended to the configuration", () => {
    const folder = new Folder(MAIN);
    folder.env = { TF_LOG: "debug", TF_LOG_PATH: "main.tf" };
    expectRefusal(folder, "plan", "a configuration file");
  });
});

test("init keeps its record out of a state's place", () => {
  const folder = new Folder({ "main.tf": MAIN, "terraform.tfstate": STATE });
  folder.env.TF_DATA_DIR = ".";
  expect(folder.run("init", "-reconfigure")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("is a state"),
  });
  expect(folder.read("terraform.tfstate")).toBe(STATE);
});

test("-state-out that names the state itself moves within it", () => {
  const folder = new Folder(MAIN);
  folder.apply();
  symlinkSync(".", folder.path("here"));
  folder.cairn(
    "state",
    "mv",
    "-lock=false",
    "-state-out=here/terraform.tfstate",
    "terraform_data.a",
    "terraform_data.b",
  );
  expect(folder.stateList()).toEqual(["terraform_data.b"]);
});

test("the guard leaves a variables file that is a pipe to the command", () => {
  const folder = new Folder(`${ELSEWHERE}\nvariable "v" {}`);
  const script = `echo 'v = 1' | "$0" "$1" plan -input=false -var-file=/dev/stdin -out=saved`;
  const { status } = spawnSync("sh", ["-c", script, process.execPath, CAIRN], { cwd: folder.dir });
  expect([status, folder.has("saved")]).toEqual([0, true]);
});

test("a file that a function reads is not overwritten", () => {
  const folder = new Folder({
    "main.tf": 'resource "terraform_data" "a" { input = templatefile("motd.txt", {}) }',
    "motd.txt": "Welcome",
  });
  symlinkSync("motd.txt", folder.path("link"));
  folder.cairn("plan", "-out=plan");
  for (const line of ["plan -out=link", "apply -auto-approve -report=./motd.txt", "apply -report=motd.txt plan"])
    expectRefusal(folder, line, "a file that the configuration reads");
});
