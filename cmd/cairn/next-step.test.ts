// The mistakes of a first afternoon. Each message must say what to do next.
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { CAIRN, Folder } from "../../testdata/harness.js";

const APPLY = "apply -auto-approve";
const PROVIDER = { "provider.tf": 'provider "host" {\n root = "image"\n}' };

const resource = (type, body, name = "a") => `resource "${type}" "${name}" {\n${body}\n}\n`;
const file = (body = "", name = "a") => resource("host_file", `path = "/a"\ncontent = "x"\n${body}`, name);
const lifecycle = (body) => file(`lifecycle {\n${body}\n}`);
const windowsScript = resource("host_file", 'path = "/etc/init.d/a"\ncontent = "#!/bin/sh\\r\\n"\nmode = "0755"');

// oxfmt-ignore
test.each([
  ["Puppet's require", file("require = []"), "plan", "Write depends_on = [...]"],
  ["Salt's watch_in", lifecycle("watch_in = []"), "plan", "Write notify = [...]"],
  ["depends_on in a lifecycle", lifecycle("depends_on = []"), "plan", "in the resource itself"],
  ["a string for a list", resource("host_exec", 'command = "make"'), "plan", "in brackets: command = ["],
  ["a whole line as a program", resource("host_exec", 'command = ["echo hi"]'), APPLY, "or use script"],
  ["a service with no script", resource("host_service", 'name = "a"\nmanager = "init"'), APPLY, "add the host_file or host_package"],
  ["a service that dies", resource("host_service", 'name = "a"\nstart = "true"\nstop = "true"\nstatus = "exit 3"\ntimeout = 1'), APPLY, "See the service's own log"],
  ["explaining a variable", file(), "explain var.port", "cairn console"],
  ["a user in an empty root", resource("host_user", 'name = "a"'), APPLY, "Add a host_directory for /etc"],
  ["importing a host resource", file(), "import host_file.a /a", "an apply adopts what is there"],
  ["importing with no block", file(), "import terraform_data.b 1", "Write a resource block for it first"],
  ["moving what the state lacks", file(), "state mv host_file.a host_file.b", "cairn state list"],
  ["selecting a missing workspace", file(), "workspace select other", "cairn workspace new"],
  ["the schema of a provider", file(), "schema host", "host_cron, host_directory"],
  ["the schema of part of a name", file(), "schema cron", 'Did you mean "host_cron"?'],
  ["a whole line as a validate_command", file('validate_command = ["sh -n"]'), APPLY, "Give each word on its own"],
  ["an init script with CRLF", windowsScript + resource("host_service", 'name = "a"'), APPLY, "with LF line ends"],
  ["a program with CRLF", windowsScript + resource("host_exec", 'command = ["image/etc/init.d/a"]'), APPLY, "with LF line ends"],
  ["a script that calls one with CRLF", windowsScript + resource("host_exec", 'script = "./a x"\ncwd = "/etc/init.d"'), APPLY, "with LF line ends"],
  ["a path in ~", resource("host_file", 'path = "~/.profile"'), "validate", "Write the full path"],
  ["the schema of a type that its provider lacks", file(), "schema host_folder", '"cairn schema host_" lists'],
  ["planning one file", file(), "plan main.tf", "reads all .tf files"],
  ["applying one file", file(), "apply main.tf", "reads all .tf files"],
  ["applying a folder", file(), "apply .", "-chdir=FOLDER"],
  ["a variable without its equals sign", file(), "plan -var port 80", "-var NAME=VALUE"],
  ["a declaration in a variables file", 'variable "a" {}', "plan -var-file=main.tf", "Declare a variable in a .tf file"],
  ["a missing module folder", 'module "m" { source = "./m" }', "plan", "no such file or directory. A local source starts at"],
  ["a program in a folder with a space, which lacks a tool", resource("host_file", 'path = "/a b/c"\ncontent = "#!/bin/sh\\nno-such-tool"\nmode = "0755"') + resource("host_exec", 'command = ["image/a b/c"]'), APPLY, "no-such-tool"],
])("%s", (_, text, line, advice) => {
  const { status, stderr } = new Folder({ ...PROVIDER, "main.tf": text }).run(...line.split(" "));
  expect(stderr).toContain(advice);
  expect(status).toBe(1);
});

test("the review of another engine's plan file asks for its JSON", () => {
  expect(new Folder({ saved: "PK\u0003\u0004" }).run("review", "saved").stderr).toContain("tofu show -json");
});

test("a plan in the wrong folder points to -chdir", () => {
  expect(new Folder().run("plan").stderr).toContain("-chdir=FOLDER");
});

test("a missing CLI configuration names the variable that chose it", () => {
  const folder = new Folder(file());
  folder.env = { TF_CLI_CONFIG_FILE: "gone.tfrc" };
  expect(folder.cairn("init", "-plugin-dir=.").stderr).toContain("unset TF_CLI_CONFIG_FILE");
});

test.each(["target", "exclude"])("a mistyped -%s is a warning, with the nearest name", (flag) => {
  const folder = new Folder({ ...PROVIDER, "main.tf": file("", "page") });
  expect(folder.cairn("plan", `-${flag}=host_file.paeg`).stderr).toMatch(/Nothing matches[^]*"host_file.page"/);
  expect(folder.cairn("plan", `-${flag}=host_file.page`).stderr).not.toContain("Nothing matches");
});

test("a link in a file's place is not said to be adopted, since the old resource removes that first", () => {
  const folder = new Folder({ ...PROVIDER, "main.tf": file() });
  folder.apply();
  folder.write(resource("host_link", 'path = "/a"\ntarget = "."'));
  const { stdout } = folder.apply();
  expect(stdout).toContain("host_file.a is destroyed first");
  expect(stdout).not.toContain("adopted");
  folder.destroy();
  expect(folder.has("image/a")).toBe(false);
});

test("a renamed file that was adopted still outlives a destroy", () => {
  const folder = new Folder({ ...PROVIDER, "main.tf": file(), "image/a": "x" });
  folder.apply();
  folder.write(file("", "b"));
  expect(folder.apply().stdout).toContain("host_file.a has moved to host_file.b");
  folder.destroy();
  expect(folder.read("image/a")).toBe("x");
});

test("a second import gives the whole command that makes room for it", () => {
  const folder = new Folder(resource("terraform_data", ""));
  folder.apply();
  expect(folder.run("import", "terraform_data.a", "1").stderr).toContain("cairn state rm 'terraform_data.a'");
});

test("the summary gives a command's output as words", () => {
  const folder = new Folder(resource("host_exec", 'script = "echo one; echo two; exit 3"'));
  expect(folder.run(...APPLY.split(" ")).stdout).toMatch(/failed host_exec.a: .*Its output: one two\n/);
});

test("after a crash, nobody is told to import a host resource", () => {
  const header = { cairn_journal: 1, lineage: "first" };
  const intent = { kind: "intent", action: "create", address: { mode: "managed", type: "host_file", name: "a" } };
  const journal = `${JSON.stringify(header)}\n${JSON.stringify(intent)}\n`;
  const { stderr } = new Folder({ ...PROVIDER, "main.tf": file(), "terraform.tfstate.journal": journal }).cairn("plan");
  expect(stderr).toMatch(/during the create of host_file.a\s+It may have been done in part. Apply again/);
});

test("a damaged state says where its backup is", () => {
  expect(new Folder({ "main.tf": file(), "terraform.tfstate": '{"vers' }).run("plan").stderr).toContain(".backup");
});

test("the console answers help", () => {
  const options = { cwd: new Folder().dir, input: "help\n1 + 1\n", encoding: "utf8" };
  expect(spawnSync(process.execPath, [CAIRN, "console"], options).stdout).toMatch(/"exit" leaves.\n2\n/);
});
