// What every command shares: its name and flags, the environment, and the pipes that it writes to.
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { CAIRN, Folder } from "../../testdata/harness.js";

const ECHO = 'variable "v" { default = "default" }\noutput "v" { value = var.v }';

test.each([
  ["plna", 'Did you mean "plan"?'],
  ["state lst", 'Did you mean "state list"?'],
  ["providers shema", 'Did you mean "providers schema"?'],
  ["unlock", 'Did you mean "force-unlock"?'],
  ["mv a b", 'Did you mean "state mv"?'],
  ["env", '"env" is not supported'],
  ["state identities", '"state identities" is not supported'],
  ["plan -json-into=x", "-json-into is not supported"],
  ["-json plan", "A command must come before -json"],
  ["plan -ot=x", "Did you mean -out?"],
  ["apply --auto", "Did you mean -auto-approve?"],
  ["plan -chdir=x", "-chdir goes before the command"],
  ["-chdir=nowhere plan", 'Cannot change to the folder "nowhere"'],
  ["graph -format=png", "one of: dot, mermaid"],
  ["apply -input=false", "Apply a saved plan, or add -auto-approve"],
])("cairn %s is refused with advice", (line, advice) => {
  const outcome = new Folder(ECHO).run(...line.split(" "));
  expect(outcome).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining(advice) });
});

test("TF_CLI_ARGS comes first, then the command's own variable, then the command line", () => {
  const folder = new Folder(ECHO);
  folder.env = { TF_CLI_ARGS: "-var v=all", TF_CLI_ARGS_plan: "-var 'v=a $b'", TF_CLI_ARGS_state_list: '"open' };
  expect(folder.cairn("plan").stdout).toContain('v = "a $b"');
  expect(folder.cairn("plan", "--var", "v=typed").stdout).toContain('v = "typed"');
  expect(folder.apply().stdout).toContain('v = "all"');
  expect(folder.run("state", "list").stderr).toContain("Cannot read TF_CLI_ARGS_state_list");
});

test("TF_IN_AUTOMATION leaves out the command to type next", () => {
  const folder = new Folder(ECHO);
  folder.env = { TF_IN_AUTOMATION: "" };
  expect(folder.cairn("plan", "-out=saved").stdout).toContain("cairn apply");
  folder.env = { TF_IN_AUTOMATION: "1" };
  expect(folder.cairn("plan", "-out=saved").stdout).not.toContain("cairn apply");
});

test("under -chdir every path starts in that folder, TF_DATA_DIR too, and only path.cwd stays", () => {
  const folder = new Folder({
    "site/main.tf": 'variable "v" {}\noutput "all" { value = [var.v, path.root, path.cwd, terraform.workspace] }',
    "site/inputs.tfvars": 'v = "inner"',
  });
  folder.env = { TF_DATA_DIR: "data" };
  folder.cairn("-chdir=site", "workspace", "new", "blue");
  folder.cairn("-chdir=site", "apply", "-auto-approve", "-var-file=inputs.tfvars");
  const { outputs } = JSON.parse(folder.read("site/terraform.tfstate.d/blue/terraform.tfstate"));
  expect(outputs.all.value).toEqual(["inner", ".", folder.dir, "blue"]);
  expect([folder.read("site/data/environment"), folder.has("site/.terraform")]).toEqual(["blue", false]);
});

/** Runs a line of bash, in which `cairn` is the command. */
function shell(folder: Folder, line: string) {
  const script = `cairn() { timeout 30 "${process.execPath}" "${CAIRN}" "$@"; }; ${line}`;
  return spawnSync("bash", ["-c", script], { cwd: folder.dir, encoding: "utf8" });
}

test("a closed pipe is not mentioned, and does not cut an apply short", () => {
  const folder = new Folder('resource "terraform_data" "a" { count = 800 }');
  const line = 'cairn apply -auto-approve | head -c 1 >/dev/null; echo "${PIPESTATUS[0]}"';
  expect(shell(folder, line)).toMatchObject({ stdout: "0\n", stderr: "" });
  expect(folder.stateList()).toHaveLength(800);
});

test("a slow reader gets the whole plan, and its exit code", () => {
  const folder = new Folder('resource "terraform_data" "a" { count = 5000 }');
  const line =
    'cairn plan -detailed-exitcode | (sleep 1; grep -c -e "will be created" -e "^Plan:"); echo "${PIPESTATUS[0]}"';
  expect(shell(folder, line)).toMatchObject({ stdout: "5001\n2\n", stderr: "" });
});

test("the console ends when nobody reads its answers", () => {
  const line = 'yes 1 2>/dev/null | cairn console | head -1; echo "${PIPESTATUS[1]}"';
  expect(shell(new Folder(), line)).toMatchObject({ stdout: "1\n0\n", stderr: "" });
});

test("output that cannot be written is an error", () => {
  expect(shell(new Folder(), "cairn version >/dev/full")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Cannot write the output.*no space/),
  });
});
