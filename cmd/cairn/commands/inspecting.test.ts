// The commands that answer questions about a configuration or its state.
import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { CAIRN, Folder } from "../../../testdata/harness.js";

const SITE = `function "fqdn" {
  params = [name]
  result = "\${name}.example.org"
}
defaults "host_file" { mode = "0640" }
resource "host_directory" "etc" { path = "etc" }
resource "host_file" "key" {
  path    = "etc/key"
  content = sensitive("hunter2")
  lifecycle { notify = [terraform_data.app] }
}
resource "terraform_data" "app" {
  for_each = toset(["a"])
  input    = fn::fqdn(host_directory.etc.path)
}
`;

const refusal = (message: RegExp): object => ({ status: 1, stdout: "", stderr: expect.stringMatching(message) });

test("explain gives each argument's value and origin, and each reason to wait", () => {
  const folder = new Folder(SITE);
  const { stdout } = folder.cairn("explain", "host_file.key");
  expect(stdout).toContain('mode = "0640"  # main.tf:5, defaults "host_file"');
  expect(stdout).toContain("content = (sensitive value)  # main.tf:9");
  expect(stdout).toMatch(/host_directory.etc: an automatic edge/);
  expect(folder.cairn("explain", "terraform_data.app").stdout).toMatch(
    /app\["a"\][^]*"etc.example.org"[^]*host_file.key: notify, at main.tf:10/,
  );
  expect(folder.run("explain", "host_file.kye")).toMatchObject(refusal(/Did you mean "host_file.key"/));
  expect([folder.has("etc"), folder.has("terraform.tfstate")]).toEqual([false, false]);
});

test("graph gives each edge its origin, in DOT and in Mermaid", () => {
  const folder = new Folder(SITE);
  expect(
    folder
      .cairn("graph")
      .stdout.match(/".*->.*/g)
      ?.sort(),
  ).toEqual([
    '"terraform_data.app" -> "host_directory.etc" [label = "a reference (main.tf:14)"];',
    '"terraform_data.app" -> "host_file.key" [label = "notify (main.tf:10)"];',
  ]);
  expect(folder.cairn("graph", "-format=mermaid").stdout).toMatch(
    /^flowchart [^]*(\w+)\["host_file.key"\][^]*(\w+)\["terraform_data.app"\][^]*\2 -->\|"notify \(main.tf:10\)"\| \w*\1\n/,
  );
});

test("schema tells arguments from what is only read, and needs no configuration", () => {
  const folder = new Folder();
  expect(folder.cairn("schema", "terraform_data").stdout).toMatch(
    /Arguments:[^]*input = any[^]*Read-only[^]*id = string/,
  );
  expect(folder.cairn("schema", "data.terraform_remote_state").stdout).toContain("backend = string  # required");
});

test("console answers from the state and the module's functions, and stops at the first mistake in a pipe", () => {
  const folder = new Folder(SITE);
  folder.apply();
  const input = [
    'terraform_data.app["a"].output',
    "fn::fqdn(",
    '"db")',
    "host_file.key.content",
    "type(1)",
    "fn::fqd()",
    "2",
  ];
  expect(
    spawnSync(process.execPath, [CAIRN, "console"], { cwd: folder.dir, input: input.join("\n"), encoding: "utf8" }),
  ).toMatchObject({
    status: 1,
    stdout: '"etc.example.org"\n"db.example.org"\n(sensitive value)\nnumber\n',
    stderr: expect.stringContaining('Did you mean "fqdn"?'),
  });
});

test("console is no apply, though uuid() has a value in it", () => {
  const input = "length(uuid())\n[1][terraform.applying ? 1 : 0]";
  expect(
    spawnSync(process.execPath, [CAIRN, "console"], { cwd: new Folder().dir, input, encoding: "utf8" }),
  ).toMatchObject({ status: 0, stdout: expect.stringMatching(/^36\n/) });
});

test("console takes no bracket in a string or a comment for one that opens or closes", () => {
  const input = ['"${upper("(")}"', "1 // (", "2 /* [ */", "[", '"${upper(")")}",', "]", 'upper("a', "3"].join("\n");
  expect(
    spawnSync(process.execPath, [CAIRN, "console"], { cwd: new Folder().dir, input, encoding: "utf8" }),
  ).toMatchObject({ stdout: '"("\n1\n2\n[\n  ")",\n]\n', stderr: expect.stringContaining("Unclosed string") });
});

describe("a secret that a provider echoed", () => {
  const ECHO = `
resource "terraform_data" "source" { input = { password = sensitive("hunter2"), pin = sensitive(42), user = "admin" } }
resource "terraform_data" "user" { input = ["db://\${terraform_data.source.output.password}@db", "plain"] }`;

  test.each(["explain", "state show"])("is masked by %s in the object that it flowed on to", (command) => {
    const folder = new Folder(ECHO);
    folder.apply();
    const { stdout } = folder.cairn(...command.split(" "), "terraform_data.user");
    expect(stdout).toMatch(/\(sensitive value\),\s+"plain"/);
    expect(stdout).not.toContain("hunter2");
  });

  test("is sensitive in the console, until nonsensitive is asked for", () => {
    const folder = new Folder(ECHO);
    folder.apply();
    const answers = {
      "terraform_data.source.output.password": "(sensitive value)",
      "upper(terraform_data.source.output.password)": "(sensitive value)",
      "terraform_data.source.output.pin": "(sensitive value)",
      "terraform_data.user.input[0]": "(sensitive value)",
      "terraform_data.source.output.user": '"admin"',
      "nonsensitive(terraform_data.source.output.password)": '"hunter2"',
    };
    const options = { cwd: folder.dir, input: Object.keys(answers).join("\n"), encoding: "utf8" };
    const { stdout } = spawnSync(process.execPath, [CAIRN, "console"], options);
    expect(stdout.trim().split("\n")).toEqual(Object.values(answers));
  });

  test("is masked in a plan when a data source echoed it", () => {
    const folder = new Folder({
      "other.tfstate": JSON.stringify({
        version: 4,
        serial: 1,
        lineage: "other",
        outputs: { password: { value: "hunter2", type: "string" } },
        resources: [],
      }),
      "main.tf": `
data "terraform_remote_state" "other" {
  backend  = "local"
  config   = { path = "other.tfstate" }
  defaults = { password = sensitive("hunter2") }
}
resource "terraform_data" "user" { input = data.terraform_remote_state.other.outputs.password }`,
    });
    expect(folder.cairn("plan").stdout).toMatch(/input += \(sensitive value\)/);
  });
});

test("import records one instance and nothing else, and state show prints it", () => {
  const folder = new Folder(SITE);
  folder.cairn("import", 'terraform_data.app["a"]', "known");
  expect(folder.stateList()).toEqual(['terraform_data.app["a"]']);
  expect(folder.cairn("state", "show", 'terraform_data.app["a"]').stdout).toBe(
    '# terraform_data.app["a"]:\nresource "terraform_data" "app" {\n    id = "known"\n}\n',
  );
  expect(folder.run("state", "show", "terraform_data.app")).toMatchObject(
    refusal(/Add a key, as in 'terraform_data.app\["a"\]'/),
  );
  expect(folder.run("import", 'terraform_data.app["b"]', "other")).toMatchObject(refusal(/has no instance/));
});

test("output hides a secret unless it is asked for by name or as JSON", () => {
  const folder = new Folder(
    'output "o" { value = { a = 1 } }\noutput "secret" {\n value = "a\\nb"\n sensitive = true\n}',
  );
  folder.apply();
  const output = (...args: string[]): string => folder.cairn("output", ...args).stdout;
  expect(output()).toBe('o = {\n  "a" = 1\n}\nsecret = <sensitive>\n');
  expect(output("-raw", "secret")).toBe("a\nb");
  expect(output("-json", "o")).toBe('{"a":1}\n');
  expect(JSON.parse(output("-json")).secret).toEqual({ sensitive: true, type: "string", value: "a\nb" });
  expect(folder.run("output", "-raw", "o")).toMatchObject(refusal(/is an object/));
});

test("version -json names the providers that the lock file selects", () => {
  const source = "registry.opentofu.org/hashicorp/random";
  const folder = new Folder({ ".terraform.lock.hcl": `provider "${source}" {\n version = "3.9.0"\n}` });
  expect(JSON.parse(folder.cairn("version", "-json").stdout).provider_selections).toEqual({ [source]: "3.9.0" });
});

test("show repeats the failed checks and the warnings of a saved plan", () => {
  const folder = new Folder(`resource "terraform_data" "a" { input = "x" }
    check "named" {
      assert {
        condition     = terraform_data.a.input == "y"
        error_message = "Not y."
      }
    }`);
  folder.cairn("plan", "-out=saved", "-exclude=terraform_data.b");
  expect(folder.cairn("show", "saved").stdout).toMatch(
    /Failed checks:\s+# check\.named: Not y\.\s+Warnings:[^]*# Nothing matches -exclude=terraform_data\.b/,
  );
});
