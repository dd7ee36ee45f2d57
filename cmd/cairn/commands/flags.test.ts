// The flags and commands of OpenTofu that pipelines and editors use now and then.
import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Folder } from "../../../testdata/harness.js";

const count = (text, part) => text.split(part).length - 1;

test("-show-sensitive shows the values of a plan, a state and the outputs, but never in Markdown", () => {
  const folder = new Folder(`
resource "terraform_data" "a" { input = sensitive("hunter2") }
output "o" {
  value     = "swordfish"
  sensitive = true
}`);
  const both = /input\s+= "hunter2"[^]*o = "swordfish"/;
  expect(folder.cairn("plan", "-out=saved", "-show-sensitive").stdout).toMatch(both);
  expect(folder.cairn("show", "saved").stdout).not.toMatch(/hunter2|swordfish/);
  expect(folder.run("show", "-format=markdown", "-show-sensitive", "saved")).toMatchObject({ status: 1, stdout: "" });
  expect(folder.cairn("apply", "-show-sensitive", "saved").stdout).toContain('o = "swordfish"');
  expect(folder.cairn("show", "-state", "-show-sensitive").stdout).toMatch(both);
  expect(folder.cairn("state", "show", "-show-sensitive", "terraform_data.a").stdout).toContain('"hunter2"');
  expect(folder.cairn("output", "-show-sensitive").stdout).toBe('o = "swordfish"\n');
});

describe("init -from-module", () => {
  test("copies all but hidden files, and then installs what the copy needs", () => {
    const source = new Folder({
      "main.tf": `module "m" { source = "./m" }`,
      "m/main.tf": "",
      ".git/x": "",
      "m/.y": "",
    });
    const folder = new Folder({});
    folder.cairn("init", `-from-module=${source.dir}`);
    expect([folder.has("main.tf"), folder.has(".git"), readdirSync(folder.path("m"))]).toEqual([
      true,
      false,
      ["main.tf"],
    ]);
    folder.cairn("validate");
  });

  test("takes a relative path with a subdirectory, and overwrites nothing", () => {
    const folder = new Folder({ "from/sub/main.tf": "# theirs", "to/.keep": "" });
    folder.cairn("-chdir=to", "init", "-from-module=../from//sub");
    expect(folder.read("to/main.tf")).toBe("# theirs");
    folder.write({ "to/main.tf": "# mine" });
    expect(folder.run("-chdir=to", "init", "-from-module=../from//sub").stderr).toContain("The folder is not empty");
    expect(folder.read("to/main.tf")).toBe("# mine");
  });
});

test("init needs no provider block, and validate does", () => {
  const folder = new Folder(`resource "terraform_data" "a" { provider = terraform.far }`);
  folder.cairn("init");
  expect(folder.run("validate").stderr).toContain("No provider block gives terraform.far");
});

test("-deprecation and -consolidate-warnings choose the warnings", () => {
  const old = `variable "old" {\n  default = 1\n  deprecated = "Gone soon."\n}`;
  const call = (name, source) => `module "${name}" {\n  source = "${source}"\n  old = 2\n}\n`;
  const far = new Folder(old);
  const near = ["a", "b", "c", "d"].map((name) => call(name, "./m"));
  const folder = new Folder({ "main.tf": near.join("") + call("far", far.dir), "m/main.tf": old });
  folder.cairn("init");
  const warnings = (...flags) => count(folder.cairn("validate", ...flags).stderr, "Gone soon.");
  expect(warnings()).toBe(3);
  expect(warnings("-consolidate-warnings=false")).toBe(5);
  expect(warnings("-consolidate-warnings=false", "-deprecation=module:local")).toBe(4);
  expect(warnings("-deprecation=module:none")).toBe(0);
});

test("-consolidate-errors counts the errors past the tenth of one summary", () => {
  const folder = new Folder(Array.from({ length: 12 }, (_, at) => `output "o${at}" { value = var.x }`).join("\n"));
  expect(count(folder.run("validate").stderr, "Error:")).toBe(12);
  expect(folder.run("validate", "-consolidate-errors").stderr).toContain("(and 2 more similar errors)");
});

describe("graph", () => {
  const reading = (name, other) => `resource "terraform_data" "${name}" { input = terraform_data.${other}.id }\n`;

  test("draws a destroy in reverse, and a saved plan's operations", () => {
    const folder = new Folder(`resource "terraform_data" "a" {}\n${reading("b", "a")}`);
    expect(folder.cairn("graph", "-type=plan-destroy").stdout).toContain('"terraform_data.a" -> "terraform_data.b"');
    folder.cairn("plan", "-out=saved");
    folder.write("");
    expect(folder.cairn("graph", "-plan=saved").stdout).toContain('"terraform_data.b (write)" -> ');
    expect(folder.cairn("graph", "-plan=saved", "-type=plan").stdout).toContain(
      '"terraform_data.b" -> "terraform_data.a"',
    );
  });

  test("-draw-cycles marks the edges of a cycle, and only those", () => {
    const folder = new Folder(reading("a", "b") + reading("b", "a") + reading("c", "a"));
    expect(folder.run("graph").status).toBe(1);
    const red = folder
      .cairn("graph", "-draw-cycles")
      .stdout.split("\n")
      .filter((line) => line.includes('"red"'));
    expect(red.map((line) => line.match(/\.(\w)" ->/)[1])).toEqual(["a", "b"]);
  });
});

test("metadata functions gives the signatures that OpenTofu gives", () => {
  const all = JSON.parse(new Folder().cairn("metadata", "functions", "-json").stdout).function_signatures;
  expect(all["core::join"]).toMatchObject({
    return_type: "string",
    parameters: [{ type: "string" }],
    variadic_parameter: { type: ["list", "string"] },
  });
  expect(all.can).toEqual({ return_type: "bool", parameters: [{ name: "expression", type: "dynamic" }] });
});

describe("the files of a local state", () => {
  const SIZED = `variable "size" { default = 1 }\nresource "terraform_data" "a" { count = var.size }`;
  const objectsIn = (folder, name) => JSON.parse(folder.read(name)).resources[0].instances.length;

  test("-backup names the backup or turns it off, and never names the state", () => {
    const folder = new Folder(SIZED);
    folder.apply();
    folder.apply("-var=size=2", "-backup=-");
    expect(folder.has("terraform.tfstate.backup")).toBe(false);
    folder.cairn("state", "rm", "-backup=kept", "terraform_data.a[1]");
    expect(objectsIn(folder, "kept")).toBe(2);
    expect(folder.run("apply", "-auto-approve", "-backup=terraform.tfstate").stderr).toContain(
      "would overwrite a state",
    );
  });

  test("-state holds in any workspace, and -state-out does not undo an earlier run", () => {
    const folder = new Folder(SIZED);
    folder.cairn("workspace", "new", "blue");
    folder.apply("-state=old");
    folder.apply("-var=size=2", "-state=old", "-state-out=new");
    expect([objectsIn(folder, "old"), objectsIn(folder, "new")]).toEqual([1, 2]);
    expect(folder.run("apply", "-auto-approve", "-state=old", "-state-out=new").stderr).toContain("is newer");
    folder.apply("-var=size=3", "-state=new", "-state-out=./new");
    expect(objectsIn(folder, "new")).toBe(3);
  });
});

test("a backup that is a folder stops an apply before it begins, and a rescue file goes back to its -state", () => {
  const blocking = 'resource "terraform_data" "a" {\n provisioner "local-exec" { command = "mkdir kept" }\n}';
  const folder = new Folder({ "main.tf": blocking, "folder/file": "" });
  expect(folder.run("apply", "-auto-approve", "-backup=folder").stderr).toContain("is a folder");
  expect(folder.has("kept")).toBe(false);
  folder.write({ "own.tfstate": JSON.stringify({ version: 4, serial: 1, lineage: "own", resources: [] }) });
  const { stderr } = folder.run("apply", "-auto-approve", "-state=own.tfstate", "-backup=kept");
  folder.cairn(.../cairn (state push .*)/.exec(stderr)[1].split(" "));
  expect([folder.read("own.tfstate"), folder.has("terraform.tfstate")]).toEqual([
    expect.stringContaining("terraform_data"),
    false,
  ]);
});
