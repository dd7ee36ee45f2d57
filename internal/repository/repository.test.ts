import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openStacks } from "../../index.ts";
import { Folder } from "../../testdata/harness.js";
import { objectId } from "../addresses/resource.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { causeTrees } from "../plan/cause-tree.ts";
import { combinePlans, withLeftOut } from "../plan/combined.ts";
import { doesSomething } from "../plan/plan.ts";
import { CausesJson } from "../render/json/causes.ts";
import { stacksToMarkdown } from "../render/markdown.ts";
import { stacksPlanText } from "../render/text/stacks.ts";
import { patternOf } from "../ui/review/names.ts";
import { OperationGraph } from "../ui/review/operation-graph.ts";
import { Repository } from "./repository.ts";

const reads = (name, more = "") => `data "terraform_remote_state" "${name}" {
  backend = "local"
  config  = { path = "../${name}/terraform.tfstate" }
  ${more}
}\n`;
const from = (name, output = "value") => `data.terraform_remote_state.${name}.outputs.${output}`;
const passes = (input) => `resource "terraform_data" "it" { input = ${input} }
output "value" { value = terraform_data.it.output }\n`;
const CHAIN = {
  "network/main.tf": passes('"one"'),
  "db/main.tf": reads("network") + passes(from("network")),
  "app/main.tf": reads("db") + passes(from("db")),
  "docs/main.tf": passes('"text"'),
};

function open(files, environment = {}) {
  const folder = new Folder(files);
  const repository = new Repository({
    directory: folder.dir,
    environment: { PATH: process.env.PATH, HOME: folder.dir, ...environment },
  });
  const perform = async (work, more = {}) => {
    const diagnostics = new Diagnostics();
    const result = await work({ diagnostics, ...more });
    const said = diagnostics.all.map(({ stack = "", summary, detail }) => `${stack}: ${summary}: ${detail}`).join("\n");
    return { result, said, diagnostics: diagnostics.all };
  };
  const settings = (mode = "normal") => ({ mode, refresh: true, defer: true });
  return {
    folder,
    repository,
    perform,
    plan: ({ mode, ...more } = {}) => perform((call) => repository.plan(settings(mode), call), more),
    apply: ({ mode, ...more } = {}) => perform((call) => repository.applyInRounds(settings(mode), call), more),
    init: () => perform((call) => repository.init({}, call)),
    list: async (more) => {
      const { result, said } = await perform((call) => repository.stacks(call), more);
      const chosen = result?.stacks.filter(({ name }) => result.selected.has(name));
      return chosen
        ? Object.fromEntries(chosen.map(({ name, links }) => [name, links.map(({ stack }) => stack)]))
        : said;
    },
    output: (path, name = "value") =>
      JSON.parse(folder.read(path.endsWith("tfstate") ? path : `${path}/terraform.tfstate`)).outputs[name]?.value,
  };
}

const statuses = ({ result }) =>
  Object.fromEntries(result.stacks.map((each) => [each.name ?? each.stack.name, each.status]));
const changed = (plan) =>
  combinePlans(plan)
    .changes.filter(doesSomething)
    .map(({ address }) => objectId(address));
const backend = (type, body) => `terraform {\nbackend "${type}" {\n${body}\n}\n}\n`;

function commit(folder) {
  for (const words of ["init -q", "add .", "-c user.name=t -c user.email=t@example.org commit -qm start"])
    execFileSync("git", words.split(" "), { cwd: folder.dir });
}

describe("discovery", () => {
  test("modules, examples and hidden folders are no stacks, and with a backend anywhere only a backend or a state makes one", async () => {
    const files = {
      "a/main.tf": 'module "m" { source = "../lib" }',
      "lib/main.tf": "",
      "b/main.tf": "",
      "examples/x/main.tf": "",
      ".old/main.tf": "",
    };
    expect(await open(files).list()).toEqual({ a: [], b: [] });
    expect(await open({ ...files, "c/main.tf": backend("local", ""), "b/terraform.tfstate": "" }).list()).toEqual({
      b: [],
      c: [],
    });
  });

  const CLOUD = 'terraform {\ncloud {\norganization = "o"\nworkspaces { name = "net" }\n}\n}';
  test.each([
    [
      "s3",
      'bucket = "b"\nkey = "net"\nregion = "eu-west-1"',
      '{ bucket = "b", key = "net", profile = terraform_data.p.id }',
    ],
    ["gcs", 'bucket = "b"\nprefix = "net/"', '{ bucket = "b", prefix = "net" }'],
    [
      "azurerm",
      'storage_account_name = "s"\ncontainer_name = "c"\nkey = "net"',
      '{ storage_account_name = "s", container_name = "c", key = "net" }',
    ],
    [
      "pg",
      'conn_str = "postgres://writer@127.0.0.1/db"\nschema_name = "net"',
      '{ conn_str = "host=localhost user=reader dbname=db", schema_name = "net" }',
    ],
    ["http", 'address = "https://states.example/net"', '{ address = "https://states.example:443/net" }'],
    ["consul", 'path = "net"', '{ path = "net" }'],
    ["kubernetes", 'secret_suffix = "net"', '{ secret_suffix = "net", namespace = "default" }'],
    ["remote", undefined, '{ organization = "o", workspaces = { name = "net" } }'],
  ])("a read of %s names the stack with that place, whatever the credentials", async (type, body, config) => {
    const reader = (settings) =>
      `${backend("local", "")}data "terraform_remote_state" "n" {\nbackend = "${type}"\nconfig = ${settings}\n}`;
    const { list } = open({
      "net/main.tf": body ? backend(type, body) : CLOUD,
      "a/main.tf": reader(config),
      "b/main.tf": reader(config.replace('net"', 'other"')),
    });
    expect(await list()).toEqual({ net: [], a: ["net"], b: [] });
  });

  test("a state is the same through a link", async () => {
    const { folder, list } = open({ "real/net/main.tf": "", "app/main.tf": reads("net") });
    symlinkSync("real/net", join(folder.dir, "net"));
    expect((await list()).app).toEqual(["real/net"]);
  });

  test("clusters are told apart by the address in their kubeconfig", async () => {
    const kubeconfig = (port) =>
      JSON.stringify({
        "current-context": "c",
        contexts: [{ name: "c", context: { cluster: "c" } }],
        clusters: [{ name: "c", cluster: { server: `https://127.0.0.1:${port}` } }],
      });
    const stack = (file) => backend("kubernetes", `secret_suffix = "net"\nconfig_path = "../${file}"`);
    const { list } = open({
      one: kubeconfig(1),
      two: kubeconfig(2),
      copy: kubeconfig(2),
      "a/main.tf": stack("one"),
      "b/main.tf": stack("two"),
      "c/main.tf": `${backend("local", "")}data "terraform_remote_state" "n" {\nbackend = "kubernetes"\nconfig = { secret_suffix = "net", config_path = "../copy" }\n}`,
    });
    expect(await list()).toEqual({ a: [], b: [], c: ["b"] });
  });

  test("a read is followed through modules, for_each, locals and variables", async () => {
    const { list } = open({
      ...CHAIN,
      "modules/read/main.tf":
        'variable "name" {}\ndata "terraform_remote_state" "it" {\ncount = var.name == "docs" ? 0 : 1\nbackend = "local"\nconfig = { path = "${path.root}/../${var.name}/terraform.tfstate" }\n}',
      "app/main.tf":
        'variable "all" {}\nlocals { names = toset(var.all) }\nmodule "read" {\nfor_each = local.names\nsource = "../modules/read"\nname = each.value\n}',
      "app/terraform.tfvars": 'all = ["db", "docs", "network"]',
    });
    expect((await list()).app).toEqual(["db", "network"]);
  });

  test("a read whose target cannot be told is an error at its line, unless depends_on answers for it", async () => {
    const untold = `resource "terraform_data" "p" { input = "../db/terraform.tfstate" }\n${reads("db").replace('"../db/terraform.tfstate"', "terraform_data.p.output")}`;
    const { folder, plan, apply, output } = open({ ...CHAIN, "app/main.tf": untold + passes(from("db")) });
    const [{ summary, range }] = (await plan()).diagnostics;
    expect([summary, range.file.name, range.file.lineOf(range.start)]).toEqual([
      "Cannot tell which state is read",
      "app/main.tf",
      2,
    ]);
    folder.write({ "cairn.hcl": 'stack "db" {}\nstack "app" { depends_on = [stack.db] }' });
    expect([(await apply()).said, output("app")]).toEqual(["", "one"]);
  });

  test.each([
    [
      { "a/main.tf": backend("local", 'path = "../s"'), "b/main.tf": `\n${backend("local", 'path = "../s"')}` },
      /one state[^]*a\/main.tf:2[^]*b\/main.tf:3/,
    ],
    [
      { "a/main.tf": "", "cairn.hcl": 'stack "a" { for_each = toset(["x", "y"]) }' },
      /one state[^]*a\["x"\]: cairn.hcl:1/,
    ],
    [
      { "a/main.tf": reads("b"), "b/main.tf": `\n${reads("a")}` },
      /Cycle[^]*a needs b, at a\/main.tf:1|Cycle[^]*b needs a, at b\/main.tf:2/,
    ],
    [
      { "a/main.tf": `variable "name" {}\n${reads("a").replace("/a/", "/${var.name}/")}` },
      /No value is given for var.name/,
    ],
    [{ "a/main.tf": backend("s3", 'key = "k"') }, /Cannot tell where the state is.*"bucket"/],
    [{ "a/main.tf": "", "cairn.hcl": 'stack "a" { variables = { x = stack.b.outputs.id } }' }, /undeclared stack/],
    [{ "a/main.tf": "", "cairn.hcl": 'stack "b" {}' }, /The stack b has no configuration/],
    [{ "a/main.tf": "", "cairn.HCL": 'stack "a" {}' }, /Cannot use cairn.HCL/],
    [{ "a/main.tf": backend("local", ""), "b/main.tf": `${backend("local", "")}resource {` }, /^b: /],
  ])("mistake %# is reported", async (files, message) => expect(await open(files).list()).toMatch(message));
});

describe("one plan", () => {
  test("a change upstream is the root cause of those downstream, and a stack that does not read it has none", async () => {
    const { folder, apply, plan } = open({ ...CHAIN, "docs/more.tf": reads("network") });
    await apply();
    folder.write({ "network/main.tf": `variable "range" { default = "two" }\n${passes("var.range")}` });
    const { result } = await plan();
    const trees = causeTrees(combinePlans(result)).map(({ cause, changes }) => [
      cause.subject,
      changes.map(({ address }) => objectId(address)),
    ]);
    expect(trees).toEqual([
      ["network:var.range", ["network:terraform_data.it", "db:terraform_data.it", "app:terraform_data.it"]],
    ]);
    const causes = result.stacks.flatMap(({ plan: own }) =>
      own.changes.filter(({ action }) => action === "update").map((change) => new CausesJson(own).causedBy(change)),
    );
    expect(causes).toEqual([[], ["network:terraform_data.it"], ["db:terraform_data.it"]]);
    expect(stacksToMarkdown(result)).toMatch(/3 to change[^]* {2}docs +no changes[^]*@@ db @@/);
  });

  test("what is deferred in one stack is deferred downstream, and rounds finish both", async () => {
    const { apply, plan, output } = open({
      "a/main.tf": passes('["x", "y"]'),
      "b/main.tf": `${reads("a")}resource "terraform_data" "each" { for_each = toset(${from("a")}) }\noutput "value" { value = length(terraform_data.each) }`,
      "c/main.tf": reads("b") + passes(from("b")),
    });
    expect(statuses(await plan())).toEqual({ a: "planned", b: "planned", c: "deferred" });
    expect([(await apply()).said, output("c")]).toEqual(["", 2]);
  });

  test("a secret stays hidden downstream, through a remote state and through variables", async () => {
    const { apply, plan, output } = open({
      "a/main.tf": 'output "value" {\nvalue = "hunter2-secret"\nsensitive = true\n}',
      "b/main.tf": reads("a") + passes(from("a")),
      "c/main.tf": 'variable "v" {}\nresource "terraform_data" "it" { input = var.v }',
      "d/main.tf": reads("b") + passes(from("b")),
      "cairn.hcl": 'stack "a" {}\nstack "c" { variables = { v = stack.a.outputs.value } }',
    });
    const { result } = await plan();
    const shown = [
      ...stacksPlanText(result, { style: { color: false }, concise: false }),
      stacksToMarkdown(result),
    ].join("");
    expect([shown.includes("hunter2"), shown.includes("(sensitive value)")]).toEqual([false, true]);
    expect([(await apply()).said, output("d")]).toEqual(["", "hunter2-secret"]);
  });

  test("a policy error downstream refuses the whole apply", async () => {
    const { folder, apply, output } = open({
      ...CHAIN,
      "modules/policy/p.tf":
        'policy "p" {\ncondition = change.action != "update" || var.frozen == false\nerror_message = "Frozen."\n}',
    });
    for (const name of ["network", "db", "app", "docs"])
      folder.write({ [`${name}/v.tf`]: `variable "frozen" { default = ${name === "app"} }` });
    await apply();
    folder.write({ "network/main.tf": passes('"two"') });
    expect([(await apply({ policyFolders: ["modules/policy"] })).said, output("network")]).toEqual([
      'app: Policy "p" failed: Frozen.',
      "one",
    ]);
  });

  test("a saved plan hides what its stack encrypts, and gives variables their real values", async () => {
    const encryption = `terraform {\nencryption {\nkey_provider "pbkdf2" "k" {\npassphrase = var.phrase\niterations = 200000\n}\nmethod "aes_gcm" "m" { keys = key_provider.pbkdf2.k }\nplan { method = method.aes_gcm.m }\n}\n}\nvariable "phrase" {}\n`;
    const { folder, repository, perform, plan, output } = open(
      {
        "a/main.tf": passes('"one"'),
        "b/main.tf": `${encryption}variable "v" {}\n${passes('"${var.v}!"')}`,
        "cairn.hcl": 'stack "a" {}\nstack "b" { variables = { v = stack.a.outputs.value } }',
      },
      { TF_VAR_phrase: "correct horse battery staple" },
    );
    const { result } = await plan();
    await perform((call) => repository.savePlan("saved", result, call));
    const stranger = new Repository({
      directory: folder.dir,
      environment: { TF_VAR_phrase: "another long enough passphrase" },
    });
    expect((await perform((call) => stranger.openPlan("saved", call))).said).toMatch(/^b: Cannot use the plan file/);
    const below = new Repository({ directory: join(folder.dir, "a"), environment: {} });
    expect((await perform((call) => below.openPlan("../saved", call))).said).toMatch(/no folder a here/);
    const { said } = await perform(async (call) => repository.apply(await repository.openPlan("saved", call), call));
    expect([said, output("b")]).toEqual(["", "one!"]);
  });

  test("stacks of one folder are refused until init has given each its state", async () => {
    const { folder, apply, init, output } = open({
      "app/main.tf": `${backend("local", "")}variable "v" {}\n${passes("var.v")}`,
      "cairn.hcl":
        'stack "app" {\nfor_each = { x = 1, y = 2 }\nvariables = { v = each.value }\nbackend_config = { path = "${each.key}.tfstate" }\n}',
    });
    expect([(await apply()).said, folder.has("app/terraform.tfstate")]).toEqual([
      expect.stringContaining("init -all"),
      false,
    ]);
    await init();
    expect([(await apply()).said, output("app/x.tfstate"), output("app/y.tfstate")]).toEqual(["", 1, 2]);
  });

  test("-force-copy does not give a folder's one state to the first of its stacks", async () => {
    const { folder, repository, perform, apply, output } = open({ "app/main.tf": passes(1) });
    await apply();
    folder.write({
      "app/backend.tf": backend("local", ""),
      "cairn.hcl": 'stack "app" {\nfor_each = toset(["x", "y"])\nbackend_config = { path = "${each.key}.tfstate" }\n}',
    });
    const { said } = await perform((call) => repository.init({ forceCopy: true }, call));
    expect([said, folder.has("app/x.tfstate"), output("app")]).toEqual([
      expect.stringContaining("whose state"),
      false,
      1,
    ]);
  });
});

describe("variables from upstream", () => {
  const withMachine = () => {
    const opened = open({
      "a/main.tf": 'output "value" { value = "${path.cwd}/../one" }',
      "b/main.tf":
        'variable "root" { ephemeral = true }\nprovider "host" { root = var.root }\nresource "host_file" "it" {\npath = "/file"\ncontent = ""\n}',
      "cairn.hcl": 'stack "a" {}\nstack "b" { variables = { root = stack.a.outputs.value } }',
    });
    for (const name of ["one", "two"]) mkdirSync(join(opened.folder.dir, name));
    return opened;
  };

  test.each([[[]], [["b"]]])("an ephemeral one has its value in a destroy of %j", async (patterns) => {
    const { folder, apply } = withMachine();
    expect([(await apply()).said, folder.has("one/file")]).toEqual(["", true]);
    expect([(await apply({ mode: "destroy", selection: { patterns } })).said, folder.has("one/file")]).toEqual([
      "",
      false,
    ]);
  });

  test("-var wins over an ephemeral one in the apply too", async () => {
    const { folder, apply } = withMachine();
    const { said } = await apply({ variables: [{ name: "var", value: `root=${folder.dir}/two` }] });
    expect([said, folder.has("one/file"), folder.has("two/file")]).toEqual(["", false, true]);
  });

  test("one that is known only after apply is sensitive if it is declared so", async () => {
    const { folder, apply } = open({
      "a/main.tf": passes('"one"'),
      "b/main.tf": 'variable "v" { sensitive = true }\nresource "terraform_data" "it" { input = var.v }',
      "cairn.hcl": 'stack "a" {}\nstack "b" { variables = { v = stack.a.outputs.value } }',
    });
    await apply();
    const [{ instances }] = JSON.parse(folder.read("b/terraform.tfstate")).resources;
    expect(instances[0].sensitive_attributes).toContainEqual([{ type: "get_attr", value: "input" }]);
  });
});

test("the library plans and applies what the command does", async () => {
  const folder = new Folder(CHAIN);
  const heard = new Set();
  const all = await openStacks({
    directory: folder.dir,
    env: { HOME: folder.dir },
    onEvent: ({ stack }) => heard.add(stack),
  });
  expect((await all.list({ stacks: ["a*"] })).stacks).toEqual([{ name: "app", directory: "app", dependsOn: ["db"] }]);
  const { plan } = await all.plan();
  expect(plan.stacks.app.plan.changes).toMatchObject([{ action: "create", after: { input: "(known after apply)" } }]);
  const applied = await all.apply(plan);
  expect([applied.complete, applied.stacks.app.outputs.value.value, heard.size]).toEqual([true, "one", 4]);
  expect((await all.apply(plan)).diagnostics).toMatchObject([{ summary: "Saved plan is stale" }]);
  await all.close();
  expect((await all.plan()).ok).toBe(false);
});

describe("one apply", () => {
  test("a stack that cannot be planned skips only what is downstream", async () => {
    const { apply } = open({ ...CHAIN, "db/bad.tf": 'output "bad" { value = tonumber("x") }' });
    expect(statuses(await apply())).toEqual({ network: "applied", db: "failed", app: "skipped", docs: "applied" });
  });

  test("a stack that cannot be destroyed keeps those upstream", async () => {
    const { apply, output } = open({
      ...CHAIN,
      "db/kept.tf": 'resource "terraform_data" "kept" {\nlifecycle { prevent_destroy = true }\n}',
    });
    await apply();
    expect(statuses(await apply({ mode: "destroy" }))).toMatchObject({
      network: "skipped",
      db: "failed",
      docs: "applied",
    });
    expect(output("network")).toBe("one");
  });

  test("leaving out a change leaves out what follows from it in other stacks", async () => {
    const { folder, apply, plan } = open(CHAIN);
    await apply();
    folder.write({ "network/main.tf": passes('"two"'), "docs/main.tf": passes('"more"') });
    const beforeApply = async (all) =>
      withLeftOut(all, new OperationGraph(combinePlans(all).operations).leftOut(["network:terraform_data.it"]));
    expect((await apply({ beforeApply })).said).toBe("");
    expect(changed((await plan()).result)).toEqual([
      "network:terraform_data.it",
      "db:terraform_data.it",
      "app:terraform_data.it",
    ]);
  });

  test("leaving out a change that no new output comes from holds up no other stack", async () => {
    const { apply, output } = open({ ...CHAIN, "network/more.tf": 'resource "terraform_data" "more" {}' });
    const beforeApply = async (all) => withLeftOut(all, new Set(["network:terraform_data.more"]));
    expect((await apply({ beforeApply })).said).toBe("");
    expect(output("app")).toBe("one");
  });

  test("leaving out a change leaves out the stacks whose depends_on names its stack", async () => {
    const { plan } = open({
      "a/main.tf": 'resource "terraform_data" "it" {}',
      "b/main.tf": passes(1),
      "cairn.hcl": 'stack "a" {}\nstack "b" { depends_on = [stack.a] }',
    });
    const graph = new OperationGraph(combinePlans((await plan()).result).operations);
    expect([...graph.leftOut(["a:terraform_data.it"])].sort()).toEqual(["a:terraform_data.it", "b:terraform_data.it"]);
  });

  test("what is left out of a destroy keeps its outputs, and so do the stacks upstream", async () => {
    const { apply, output } = open({
      ...CHAIN,
      "network/main.tf": 'output "value" { value = "one" }',
      "db/more.tf": 'resource "terraform_data" "more" {}\noutput "more" { value = terraform_data.more.id }',
    });
    await apply();
    const beforeApply = async (all) => withLeftOut(all, new Set(["db:terraform_data.it"]));
    expect((await apply({ mode: "destroy", beforeApply })).said).toBe("");
    expect([output("network"), output("db"), output("db", "more"), output("app")]).toEqual([
      "one",
      "one",
      undefined,
      undefined,
    ]);
  });

  test("a likely rename is shown with its stack", async () => {
    const { folder, apply, plan } = open({ "a/main.tf": passes(1) });
    await apply();
    folder.write({ "a/main.tf": passes(1).replace(/\bit\b/g, "new") });
    const { renames, changes } = combinePlans((await plan()).result);
    expect(renames).toMatchObject([
      { stack: "a", from: "terraform_data.it", objects: [["a:terraform_data.it", "a:terraform_data.new"]] },
    ]);
    const instances = [0, 1].map((key) => ({ ...changes[0].address, name: "it", key }));
    expect(patternOf(instances)).toBe("a:terraform_data.it[*]");
  });

  test.each([3, 52])("of %i stacks none is applied if the last one's state has changed", async (count) => {
    const { folder, repository, perform, plan, apply } = open(
      Object.fromEntries(Array.from({ length: count }, (_, at) => [`s${at}/main.tf`, passes(at)])),
    );
    const { result } = await plan();
    await apply({ selection: { patterns: ["s2"] } });
    expect([
      (await perform((call) => repository.apply(result, call))).said,
      folder.has("s0/terraform.tfstate"),
    ]).toEqual([expect.stringMatching(/^s2: Saved plan is stale/), false]);
  });
});

describe("selection", () => {
  const only = (...patterns) => ({ selection: { patterns } });

  test("a stack that is not selected gives its stored outputs, which must be there and stay", async () => {
    const { folder, repository, perform, apply, plan } = open(CHAIN);
    expect((await plan(only("db"))).said).toMatch(/^network: The stack is not selected, and has no state/);
    await apply();
    folder.write({ "network/main.tf": passes('"two"') });
    const { result } = await plan(only("db"));
    expect([statuses({ result }), changed(result)]).toEqual([{ network: "stored", db: "planned" }, []]);
    expect((await apply(only("net*"))).said).toMatch(/not selected[^]*db reads network/);
    expect((await perform((call) => repository.apply(result, call))).said).toMatch(/^network: Saved plan is stale/);
  });

  test("a destroy is refused while a stack that is not selected rests on it", async () => {
    const { apply, output } = open(CHAIN);
    await apply();
    expect([(await apply({ mode: "destroy", ...only("db") })).said, output("db")]).toEqual([
      expect.stringMatching(/^app: A stack still rests/),
      "one",
    ]);
    for (const name of ["app", "db"]) expect((await apply({ mode: "destroy", ...only(name) })).said).toBe("");
    expect([output("db"), output("network")]).toEqual([undefined, "one"]);
  });

  test("-changed follows variables files, files that are read, and blocks of cairn.hcl", async () => {
    const declared =
      'stack "web" {\nfor_each = toset(["x", "y"])\nvar_files = ["${each.key}.tfvars"]\nworkspace = each.key\n}\nstack "db" {}\n';
    const files = {
      ...CHAIN,
      "web/main.tf": "",
      "web/x.tfvars": "",
      "web/y.tfvars": "",
      "cairn.hcl": declared,
      "docs/read.tf": 'locals { text = file("../notes.txt") }',
      "notes.txt": "",
    };
    const { folder, list } = open(files);
    commit(folder);
    for (const [edit, expected] of [
      [{ "web/x.tfvars": "#" }, ['web["x"]']],
      [{ "notes.txt": "new" }, ["docs"]],
      [{ "cairn.hcl": declared.replace("{}", '{ queue = "q" }') }, ["db", "app"]],
      [{ "web/script.sh": "" }, ['web["x"]', 'web["y"]']],
    ]) {
      for (const each of [files, edit]) folder.write(each);
      expect(Object.keys(await list({ selection: { changed: "HEAD" } }))).toEqual(expected);
    }
    expect(await list({ selection: { changed: "--output=x" } })).toMatch(/Cannot tell what has changed/);
  });

  const SINCE_HEAD = { selection: { changed: "HEAD" } };
  const INPUT = (text) => `resource "terraform_data" "it" {\nfor_each = toset(["x"])\ninput = ${text}\n}`;
  test.each([
    ["a path with a computed end", { "a/main.tf": INPUT('file("${path.module}/../common/${each.key}.txt")') }],
    ["a path that only a provider reads", { "a/main.tf": INPUT('"${path.module}/../common"') }],
    ["a path in JSON", { "a/more.tf.json": '{ "locals": { "source": "../common" } }' }],
    ["a path in a variables file", { "a/main.tf": 'variable "v" {}', "a/terraform.tfvars": 'v = ["../common"]' }],
    [
      "a file that cairn.hcl reads",
      { "a/main.tf": 'variable "v" {}', "cairn.hcl": 'stack "a" { variables = { v = file("common/x.txt") } }' },
    ],
  ])("-changed follows %s", async (_, files) => {
    const { folder, list } = open({ "a/main.tf": "", "b/main.tf": reads("gone"), "common/x.txt": "", ...files });
    commit(folder);
    folder.write({ "README.md": "", "a/terraform.tfstate.backup": "" });
    expect(await list(SINCE_HEAD)).toEqual({});
    folder.write({ "common/x.txt": "new" });
    expect(await list(SINCE_HEAD)).toEqual({ a: [] });
  });

  test("-changed compares what cairn.hcl says of each stack, and warns of those that are gone", async () => {
    const web = (keys) => `stack "web" {\nfor_each = toset(${keys})\nworkspace = each.key\n}\n`;
    const { folder, repository, perform } = open({
      ...CHAIN,
      "web/main.tf": "",
      "cairn.hcl": `${web('["x", "y"]')}stack "app" { workspace = "other" }`,
    });
    commit(folder);
    folder.write({ "cairn.hcl": `# moved down\n${web('["x", "z"]')}`, "db/remote.tfstate.tf": "" });
    rmSync(join(folder.dir, "docs"), { recursive: true });
    const { result, said } = await perform((call) => repository.stacks(call), SINCE_HEAD);
    expect(result.selected).toEqual(new Set(["app", "db", 'web["z"]']));
    expect(said).toContain('any more: web["y"], docs.');
  });
});
