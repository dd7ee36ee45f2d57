// The public API, from a process whose own folder holds no configuration.
import { symlinkSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { openStack } from "../../index.ts";
import { Folder } from "../../testdata/harness.js";

async function opened(files, options = {}) {
  const folder = files instanceof Folder ? files : new Folder(files);
  const env = { PATH: process.env.PATH, HOME: folder.dir, ...options.env };
  const stack = await openStack({ directory: folder.dir, ...options, env });
  onTestFinished(() => stack.close());
  return { folder, stack };
}

async function converge(stack, options) {
  const planned = await stack.plan(options);
  expect(planned).toMatchObject({ ok: true, diagnostics: [] });
  const applied = await stack.apply(planned.plan);
  expect(applied).toMatchObject({ ok: true, diagnostics: [] });
  return { ...applied, plan: planned.plan };
}

const errorsOf = ({ ok, diagnostics }) => (ok ? [] : diagnostics.map(({ summary }) => summary));
const actionsOf = ({ changes }) => changes.map(({ action, address }) => `${action} ${address}`);
const valuesOf = (outputs) => Object.fromEntries(Object.entries(outputs).map(([name, { value }]) => [name, value]));

const ONE = 'resource "terraform_data" "a" { input = 1 }\n';

const team = (name, other) => ({
  "main.tf": `
    variable "automatic" {}
    variable "listed" {}
    variable "inherited" {}
    module "inner" { source = "./inner" }
    resource "terraform_data" "meet" {
      provisioner "local-exec" {
        command = "echo $TEAM$OF_THE_PROCESS > here; until test -e $OTHER/here; do sleep 0.05; done"
        environment = { OTHER = "${other}" }
      }
    }
    resource "host_exec" "run" { script = "echo $TEAM$OF_THE_PROCESS > ran" }
    resource "host_file" "copy" {
      path   = "copy"
      source = "name.txt"
    }
    data "terraform_remote_state" "shared" {
      backend = "local"
      config  = { path = "shared.tfstate" }
    }
    output "found" {
      value = [
        var.automatic, var.listed, var.inherited, module.inner.text, file("name.txt"), file("~/name.txt"),
        one(fileset(".", "*.mine")), data.terraform_remote_state.shared.outputs.name, terraform.workspace,
      ]
    }
    output "folders" { value = [abspath("."), path.cwd] }`,
  "inner/main.tf": 'output "text" { value = templatefile("${path.module}/text.tftpl", {}) }',
  "inner/text.tftpl": name,
  "name.txt": name,
  [`${name}.mine`]: "",
  "terraform.tfvars": `automatic = "${name}"`,
  "more.tfvars": `listed = "${name}"`,
  "shared.tfstate": JSON.stringify({
    version: 4,
    serial: 1,
    lineage: name,
    outputs: { name: { value: name, type: "string" } },
    resources: [],
  }),
});

test("two stacks apply at once, and each finds only its own files and environment", async () => {
  vi.stubEnv("OF_THE_PROCESS", "leaked");
  vi.stubEnv("TF_VAR_inherited", "leaked");
  onTestFinished(() => void vi.unstubAllEnvs());
  const ofTheProcess = () => [process.cwd(), { ...process.env }, process.eventNames(), process.umask()];
  const before = ofTheProcess();
  const folders = { red: new Folder(), blue: new Folder() };
  const run = async (name, other) => {
    const folder = folders[name];
    folder.write(team(name, folders[other].dir));
    const { stack } = await opened(folder, { env: { TEAM: name, TF_VAR_inherited: name, TF_WORKSPACE: name } });
    expect(await stack.init()).toEqual({ ok: true, diagnostics: [] });
    const { outputs } = await converge(stack, { varFiles: ["more.tfvars"] });
    expect(valuesOf(outputs)).toEqual({
      found: [name, name, name, name, name, name, `${name}.mine`, name, name],
      folders: [folder.dir, folder.dir],
    });
    expect(["here", "ran", "copy"].map((file) => folder.read(file).trim())).toEqual([name, name, name]);
    expect(folder.has(`terraform.tfstate.d/${name}/terraform.tfstate`)).toBe(true);
  };
  await Promise.all([run("red", "blue"), run("blue", "red")]);
  expect(ofTheProcess()).toEqual(before);
});

test("the command and the library go on from each other's state, also through a link to the folder", async () => {
  const folder = new Folder({ "real/main.tf": `resource "terraform_data" "a" { input = abspath(".") }` });
  symlinkSync("real", folder.path("link"));
  folder.cairn("-chdir=link", "apply", "-auto-approve");
  const { stack } = await opened(folder, { directory: folder.path("link") });
  expect((await stack.plan()).plan).toEqual({
    hasChanges: false,
    actions: [],
    policyResults: [],
    rootCauses: [],
    renames: [],
    rollouts: [],
    changes: [],
    drift: [],
    outputChanges: [],
    deferred: [],
  });
  await converge(stack, { mode: "destroy" });
  expect(folder.cairn("-chdir=link", "state", "list").stdout).toBe("");
});

test("values go in and come out as plain JavaScript", async () => {
  const { stack } = await opened('variable "v" {}\noutput "v" { value = var.v }');
  const v = { list: [1, 0.1, "${x}", null, true], big: 2n ** 70n + 1n, ["__proto__"]: { a: -3 } };
  const { outputs } = await converge(stack, { variables: { v: { ...v, unset: undefined } } });
  expect(outputs).toEqual({ v: { value: v, sensitive: false } });
  expect(await stack.outputs()).toEqual({ ok: true, diagnostics: [], outputs });
});

test("a plan describes updates, replacements, moves and drift", async () => {
  const file = 'resource "host_file" "f" {\n path = "f"\n content = "x"\n}\n';
  const { stack, folder } = await opened(`${ONE}${file}resource "terraform_data" "b" {}`);
  await converge(stack);
  folder.remove("f");
  folder.write(`${ONE.replace("1", "2")}${file}resource "terraform_data" "c" {}
    moved {
      from = terraform_data.b
      to   = terraform_data.c
    }`);
  const { plan } = await stack.plan();
  expect(plan.changes).toMatchObject([
    { address: "host_file.f", action: "create", before: null },
    { action: "update", before: { input: 1, output: 1 }, after: { input: 2, output: "(known after apply)" } },
    { address: "terraform_data.c", action: "no-op", previousAddress: "terraform_data.b" },
  ]);
  expect(actionsOf({ changes: plan.drift })).toEqual(["delete host_file.f"]);
  await stack.apply(plan);
  const chosen = await stack.plan({ targets: ["terraform_data.a"], replace: ["terraform_data.a"] });
  expect(chosen.plan.changes).toMatchObject([{ action: "delete-then-create", reason: "replace_by_request" }]);
});

test("no plan, event or diagnostic holds a secret, and an output that holds one is flagged", async () => {
  const events = [];
  const { stack, folder } = await opened(
    `variable "password" { sensitive = true }
    resource "terraform_data" "a" { input = { password = var.password, user = "app" } }
    resource "terraform_data" "copy" { input = terraform_data.a.output }
    resource "host_file" "hidden" {
      path      = "hidden"
      content   = "hunter2-of-the-file"
      show_diff = false
    }
    output "flagged" {
      value     = var.password
      sensitive = true
    }
    output "copy" { value = terraform_data.a.output }`,
    { env: { TF_VAR_password: "hunter2-first" }, onEvent: (event) => events.push(event) },
  );
  const { outputs, ...first } = await converge(stack);
  expect(outputs).toEqual({
    flagged: { value: "hunter2-first", sensitive: true },
    copy: { value: { password: "hunter2-first", user: "app" }, sensitive: true },
  });
  folder.write({
    "loud.tf": `resource "terraform_data" "loud" {
      provisioner "local-exec" { command = "echo $TF_VAR_password; exit 1" }
    }`,
  });
  const { plan } = await stack.plan({ variables: { password: "hunter2-second" } });
  expect(plan.changes[0].after.input).toEqual({ password: "(sensitive value)", user: "app" });
  const { diagnostics, resources } = await stack.apply(plan);
  expect(events.map(({ line }) => line)).toContain("(sensitive value)");
  const destroying = await (await opened(folder)).stack.plan({ mode: "destroy", variables: { password: "other" } });
  expect(destroying.ok).toBe(true);
  expect(JSON.stringify([first, plan, diagnostics, resources, events, destroying])).not.toContain("hunter2");
});

test("an ephemeral variable lasts from the plan to its apply, and is not stored", async () => {
  const { stack, folder } = await opened(`variable "token" { ephemeral = true }
    resource "terraform_data" "a" {
      provisioner "local-exec" { command = "echo \${var.token} > token" }
    }`);
  await converge(stack, { variables: { token: "t-123" } });
  expect(folder.read("token")).toBe("t-123\n");
  expect(folder.read("terraform.tfstate")).not.toContain("t-123");
});

test("what is deferred is done by the next plan and apply", async () => {
  const { stack } = await opened(`${ONE}resource "terraform_data" "b" { count = terraform_data.a.output }`);
  const first = await converge(stack);
  expect([first.plan.deferred.map(({ address }) => address), first.complete]).toEqual([["terraform_data.b"], false]);
  const second = await converge(stack);
  expect([actionsOf(second.plan), second.complete]).toEqual([["create terraform_data.b[0]"], true]);
});

test("an apply that fails says what became of each instance", async () => {
  const { stack } = await opened(`${ONE}resource "host_exec" "bad" { script = "exit 3" }
    resource "terraform_data" "later" { depends_on = [host_exec.bad] }`);
  const { resources, ...rest } = await stack.apply((await stack.plan()).plan);
  expect(rest).toMatchObject({ ok: false, complete: false, diagnostics: [{ address: "host_exec.bad" }] });
  expect(Object.fromEntries(resources.map(({ address, result }) => [address, result]))).toEqual({
    "terraform_data.a": "changed",
    "host_exec.bad": "failed",
    "terraform_data.later": "skipped",
  });
});

test("a plan is applied as it was made, once, and only by its own stack", async () => {
  const { stack, folder } = await opened(ONE);
  const [{ plan }, { plan: second }] = [await stack.plan(), await stack.plan()];
  const other = await opened(ONE);
  expect(errorsOf(await other.stack.apply(plan))).toEqual(["Not a plan of this stack"]);
  for (const wrong of [undefined, "plan", { ...plan }])
    expect(errorsOf(await stack.apply(wrong))).toEqual(["Not a plan of this stack"]);

  plan.changes.length = 0;
  folder.write(`${ONE}resource "terraform_data" "unreviewed" {}`);
  expect((await stack.apply(plan)).resources).toMatchObject([{ address: "terraform_data.a", result: "changed" }]);
  for (const stale of [plan, second]) expect(errorsOf(await stack.apply(stale))).toEqual(["Saved plan is stale"]);
});

const SLOW = `${ONE}resource "host_exec" "slow" {
    script     = "touch begun; sleep 600"
    depends_on = [terraform_data.a]
  }
  resource "terraform_data" "last" { depends_on = [host_exec.slow] }`;

test.each(["an abort", "close"])("%s ends what runs, keeps what was done and frees the lock", async (how) => {
  const { stack, folder } = await opened(SLOW);
  const { stack: rival } = await opened(folder);
  const stop = new AbortController();
  const applying = stack.apply((await stack.plan()).plan, { signal: stop.signal });
  await vi.waitFor(() => expect(folder.has("begun")).toBe(true), { timeout: 30_000 });
  for (const each of [stack, rival]) expect(errorsOf(await each.plan())).toEqual(["Error acquiring the state lock"]);

  if (how === "an abort") stop.abort();
  await (how === "close" ? stack.close() : applying);
  expect(actionsOf((await rival.plan()).plan)).toEqual(["create host_exec.slow", "create terraform_data.last"]);
  expect(errorsOf(await applying)).toContain("Interrupted");
});

test("a signal that has already aborted changes nothing", async () => {
  const { stack, folder } = await opened('resource "host_exec" "a" { script = "touch ran" }');
  const { plan } = await stack.plan();
  expect(errorsOf(await stack.apply(plan, { signal: AbortSignal.abort() }))).toEqual(["Interrupted"]);
  expect(folder.has("ran")).toBe(false);
});

test("a stack may be closed twice, and then refuses work", async () => {
  const { stack } = await opened(ONE);
  await Promise.all([stack.close(), stack.close()]);
  expect(errorsOf(await stack.plan())).toEqual(["The stack is closed"]);
});

test.each([
  ["throws", () => JSON.parse("")],
  ["rejects", () => Promise.reject(new Error("no"))],
])("a listener that %s is a warning, and the work is done", async (_, onEvent) => {
  const { stack, folder } = await opened(ONE, { onEvent });
  const applied = await stack.apply((await stack.plan()).plan);
  expect(applied).toMatchObject({ ok: true, diagnostics: [{ severity: "warning", summary: "onEvent failed" }] });
  expect(folder.stateList()).toEqual(["terraform_data.a"]);
});

test("a mistake in the configuration has its place", async () => {
  const { stack } = await opened({ "main.tf": 'module "m" { source = "./m" }', "m/a.tf": "\nlocals { é = var.no }" });
  const range = { filename: "m/a.tf", start: { line: 2, column: 14, byte: 15 }, end: { line: 2, column: 20 } };
  for (const result of [await stack.validate(), await stack.plan()])
    expect(result).toMatchObject({ ok: false, diagnostics: [{ severity: "error", range }] });
});

const circular = { self: [] };
circular.self.push(circular, circular);

test.each([
  [null, "Invalid options"],
  [{ target: ["terraform_data.a"] }, 'Unknown option "target"'],
  [{ targets: "terraform_data.a" }, 'Invalid option "targets"'],
  [{ targets: [] }, "No targets"],
  [{ targets: ["a b"] }, "Invalid address in targets: a b"],
  [{ replace: ["module.m"] }, "Invalid address in replace: module.m"],
  [{ mode: "delete" }, 'Invalid option "mode"'],
  [{ mode: "destroy", replace: ["terraform_data.a"] }, "Incompatible options"],
  [{ parallelism: 0 }, 'Invalid option "parallelism"'],
  [{ signal: new AbortController() }, 'Invalid option "signal"'],
  [{ variables: new Map() }, 'Invalid option "variables"'],
  [{ variables: { other: 1 } }, "Value for undeclared variable"],
  ...["text", NaN, new Date(), [undefined], circular].map((n) => [
    { variables: { n } },
    'Invalid value for variable "n"',
  ]),
])("wrong options of a plan are a diagnostic (%#)", async (options, summary) => {
  const { stack } = await opened(`${ONE}variable "n" {\n type = number\n default = 1\n}`);
  expect(errorsOf(await stack.plan(options))).toEqual([summary]);
});

test.each([
  [undefined, "Invalid options"],
  [{}, 'Cannot open the folder ""'],
  [{ directory: 3 }, 'Invalid option "directory"'],
  [{ directory: "no-such-folder" }, 'Cannot open the folder "no-such-folder"'],
  [{ directory: import.meta.filename }, `Cannot open the folder "${import.meta.filename}"`],
  [{ directory: ".", env: { PORT: 80 } }, 'Invalid option "env"'],
  [{ directory: ".", environment: {} }, 'Unknown option "environment"'],
])("wrong options of a stack are a diagnostic of every call (%#)", async (options, summary) => {
  const stack = await openStack(options);
  for (const call of ["init", "validate", "plan", "outputs"]) expect(errorsOf(await stack[call]())).toEqual([summary]);
});

test("a call does not go by what an earlier one took for a secret, or for none", async () => {
  const events = [];
  const secret = 'variable "word" { sensitive = true }\n';
  const { folder, stack } = await opened(`${secret}output "shown" { value = nonsensitive(var.word) }`, {
    env: { TF_VAR_word: "hunter2-secret" },
    onEvent: (event) => events.push(event),
  });
  await stack.plan();
  folder.write(`${secret}resource "terraform_data" "a" {
    input = var.word
    provisioner "local-exec" { command = "echo $TF_VAR_word" }
  }`);
  await converge(stack);
  expect(events.map(({ line }) => line)).toContain("(sensitive value)");

  await converge(stack, { mode: "destroy" });
  folder.write('output "plain" { value = "hunter2-secret" }');
  expect((await converge(stack)).outputs.plain).toMatchObject({ value: "hunter2-secret", sensitive: false });
});
