import { existsSync, readdirSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Cloud } from "../../testdata/cloud.js";
import { sourcesOf, textOf } from "../../testdata/config.js";
import { Folder } from "../../testdata/harness.js";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { renderDiagnostics } from "../render/text/diagnostic.ts";
import { PLAIN } from "../render/text/style.ts";
import { openStack } from "../stack/stack.ts";
import { toJunit } from "./reports/junit.ts";
import { cleanUp, runTests } from "./run-tests.ts";

const run = (name, ...body) => `run "${name}" {\n${body.join("\n")}\n}\n`;
const holds = (condition, message = "No.") => `assert {\ncondition = ${condition}\nerror_message = "${message}"\n}`;
const override = (target) => `override_resource {\ntarget = ${target}\n}`;
const PLAN = "command = plan";
const THING = 'variable "name" { default = "a" }\nresource "cloud_thing" "a" { name = var.name }';

/** Files and a cloud in memory, and a scratch folder for the states. */
function bench(files) {
  const [cloud, folder] = [new Cloud(), new Folder()];
  const providers = new Map([[cloud.source, cloud]]);
  const stack = openStack({ directory: folder.dir, environment: {}, sources: sourcesOf(files), providers });
  async function perform(work, call = {}) {
    const diagnostics = new Diagnostics();
    const result = await stack.perform({ ...call, diagnostics }, work);
    const runs = result?.files?.flatMap((file) => file.runs) ?? [];
    const all = [diagnostics.all, ...[...runs, ...(result?.files ?? [])].map((part) => part.diagnostics)].flat();
    return {
      result,
      verdicts: runs.map(({ status }) => status),
      said: textOf(all),
      shown: renderDiagnostics(all, PLAIN),
    };
  }
  const statesFolder = folder.path(".terraform/test-states");
  return {
    cloud,
    folder,
    test: (call, listener) => perform((each) => runTests(each, {}, listener), call),
    cleanUp: () => perform(cleanUp),
    states: () => (existsSync(statesFolder) ? readdirSync(statesFolder) : []),
  };
}

describe("what a test made", () => {
  test("is destroyed in reverse order, each with its own run's provider, whatever prevent_destroy says", async () => {
    const { cloud, test, states } = bench({
      "main.tf": 'resource "cloud_thing" "a" {\nname = "main"\nlifecycle { prevent_destroy = true }\n}',
      "stage/main.tf": 'resource "cloud_thing" "a" { name = "stage" }\noutput "id" { value = cloud_thing.a.id }',
      "a.tftest.hcl": [
        'provider "cloud" {\nalias = "staged"\nendpoint = run.stage.id\n}\n',
        run("stage", 'module { source = "./stage" }'),
        run("main", "providers = { cloud = cloud.staged }"),
      ].join(""),
    });
    expect((await test()).verdicts).toEqual(["pass", "pass"]);
    expect(cloud.calls).toEqual(["create stage", "create main at id-1", "delete main at id-1", "delete stage"]);
    expect(states()).toEqual([]);
  });

  test("is destroyed exactly once, whichever runs override it, and nothing that a mock made up is", async () => {
    const step = fc.record({ a: fc.boolean(), b: fc.boolean(), count: fc.nat(2) });
    const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 4 }), async (steps) => {
      const blockOf = ({ a, b, count }, at) =>
        run(
          `r${at}`,
          `variables { n = ${count} }`,
          a ? override("cloud_thing.a") : "",
          b ? override("cloud_thing.b") : "",
        );
      const { cloud, test } = bench({
        "main.tf": `${THING}\nvariable "n" {}\nresource "cloud_thing" "b" {\ncount = var.n\nname = "b"\n}`,
        "a.tftest.hcl": steps.map(blockOf).join(""),
      });
      expect((await test()).result.status).toBe("pass");
      const count = (verb) => cloud.calls.filter((call) => call.startsWith(verb)).length;
      expect([cloud.things.size, count("delete")]).toEqual([0, count("create")]);
    });
    await fc.assert(property, { seed: 1, numRuns: 12 });
  });

  test("does not include what it imported", async () => {
    const { cloud, test } = bench({
      "main.tf": `${THING}\nimport {\nto = cloud_thing.a\nid = "old"\n}`,
      "a.tftest.hcl": run("imports") + run("again"),
    });
    cloud.things.set("old", { id: "old", name: "a", rule: [] });
    expect((await test()).verdicts).toEqual(["pass", "pass"]);
    expect(cloud.calls).toEqual([]);
  });

  test("is destroyed after an interruption, and the rest is skipped", async () => {
    const { cloud, test } = bench({ "main.tf": THING, "a.tftest.hcl": run("a") + run("b"), "b.tftest.hcl": run("c") });
    const stop = new AbortController();
    cloud.faults["create a"] = () => stop.abort();
    const { result, verdicts } = await test({ stop: stop.signal });
    expect([result.status, verdicts]).toEqual(["error", ["skip", "skip", "skip"]]);
    expect(cloud.calls).toEqual(["create a", "delete a"]);
  });

  test("is named until a cleanup, if its create never answered", async () => {
    const { cloud, test, cleanUp, states } = bench({ "main.tf": THING, "a.tftest.hcl": run("a") });
    cloud.faults["create a"] = () => ({ error: "Crashed", lost: true });
    for (const { said } of [await test(), await cleanUp()]) expect(said).toMatch(/delete any by hand: cloud_thing.a/);
    expect(states()).toEqual([]);
  });

  test("fails the file if it cannot be destroyed, is named by the next test, and goes with the cleanup", async () => {
    const { cloud, test, cleanUp, states } = bench({
      "main.tf": THING,
      "stage/main.tf": 'output "url" { value = "there" }',
      "a.tftest.hcl": [
        'provider "cloud" { endpoint = run.stage.url }\n',
        run("stage", 'module { source = "./stage" }'),
        run("main"),
      ].join(""),
    });
    cloud.faults["delete a"] = () => ({ error: "Busy" });
    const first = await test();
    expect([first.result.status, first.verdicts]).toEqual(["error", ["pass", "pass"]]);
    expect(first.said).toMatch(/Busy[^]*a.tftest.hcl made these: cloud_thing.a/);
    expect(toJunit(first.result)).toContain('errors="1"');
    cloud.faults = {};
    expect((await test()).said).toContain("An earlier test has left objects behind");
    expect((await cleanUp()).said).toBe("");
    expect([cloud.things.size, cloud.calls.at(-1), states()]).toEqual([0, "delete a at there", []]);
  });
});

describe("order", () => {
  /** Reads wait until this many are under way. */
  function meetInReads(cloud, wanted) {
    const create = cloud.create.bind(cloud);
    const waiting = [];
    cloud.create = () => {
      const provider = create();
      const meet = () =>
        new Promise((go) => waiting.push(go) >= wanted && waiting.toReversed().forEach((each) => each()));
      return { ...provider, readData: (...request) => meet().then(() => provider.readData(...request)) };
    };
  }
  const READS = 'data "cloud_plain" "a" { name = "a" }';

  test("files that only plan go side by side, and are reported by name", async () => {
    const { cloud, test } = bench({ "main.tf": READS, "b.tftest.hcl": run("b", PLAN), "a.tftest.hcl": run("a", PLAN) });
    meetInReads(cloud, 2);
    const heard = [];
    await test({}, { fileBegan: (path) => heard.push(path), runEnded: (_, { name }) => heard.push(name) });
    expect(heard).toEqual(["a.tftest.hcl", "a", "b.tftest.hcl", "b"]);
  });

  test("a file that changes real things runs alone", async () => {
    const named = (name) => run(name, `variables { name = "${name}" }`);
    const { cloud, test } = bench({ "main.tf": THING, "a.tftest.hcl": named("a"), "b.tftest.hcl": named("b") });
    await test();
    expect(cloud.calls).toEqual(["create a", "delete a", "create b", "delete b"]);
  });

  test("parallel runs with states of their own overlap", async () => {
    const text = `test { parallel = true }\n${run("a", 'state_key = "a"')}${run("b", 'state_key = "b"')}`;
    const { cloud, test } = bench({ "main.tf": READS, "a.tftest.hcl": text });
    meetInReads(cloud, 2);
    expect((await test()).verdicts).toEqual(["pass", "pass"]);
  });
});

test("a provider with for_each that only the test file has serves each instance", async () => {
  const { cloud, test } = bench({
    "main.tf":
      'resource "cloud_thing" "a" {\nfor_each = toset(["x"])\nprovider = cloud.by[each.key]\nname = each.key\n}',
    "a.tftest.hcl": `provider "cloud" {\nalias = "by"\nfor_each = { x = "east" }\nendpoint = each.value\n}\n${run("a")}`,
  });
  expect((await test()).said).toBe("");
  expect(cloud.calls).toEqual(["create x at east", "delete x at east"]);
});

describe("mocks", () => {
  test("a mocked host touches no machine, under any alias, and still refuses two owners of one path", async () => {
    const { folder, test, states } = bench({
      "main.tf": `variable "other" { default = "other" }
        provider "host" { alias = "far" }
        data "host_facts" "here" {}
        resource "host_file" "a" { path = "a-\${data.host_facts.here.os.id}" }
        resource "host_file" "b" { path = var.other }
        resource "host_exec" "far" {
          provider = host.far
          command = ["touch", "ran"]
          lifecycle { subscribe = [host_file.b] }
        }`,
      "a.tftest.hcl": [
        'mock_provider "host" {\nmock_data "host_facts" { defaults = { os = { id = "debian" } } }\n}\n',
        run("applies", holds('host_file.a.path == "a-debian"')),
        run("refreshes", 'variables { other = "new" }'),
        run("clashes", 'variables { other = "a-debian" }'),
      ].join(""),
    });
    const { verdicts, said } = await test();
    expect(verdicts).toEqual(["pass", "pass", "error"]);
    expect(said).toContain("a-debian");
    expect([readdirSync(folder.dir), states()]).toEqual([[], []]);
  });

  test("nothing runs in an overridden module instance, and its siblings are real", async () => {
    const overridden = (target) => `override_module {\ntarget = ${target}\noutputs = { ids = { k = "given" } }\n}`;
    const { cloud, test } = bench({
      "main.tf": `module "m" {
          source = "./m"
          for_each = { a = null, b = "b" }
          name = each.value
        }
        resource "cloud_thing" "user" {
          for_each = toset(["a"])
          name = module.m[each.key].ids["k"]
        }`,
      "m/main.tf": `variable "name" {}
        locals { name = upper(var.name) }
        module "inner" { source = "./inner" }
        resource "cloud_thing" "a" { name = local.name }
        output "ids" { value = { k = "\${cloud_thing.a.id} \${local.name}" } }
        output "other" { value = module.inner }`,
      "m/inner/main.tf": 'resource "cloud_plain" "a" { name = "inner" }',
      "a.tftest.hcl": run("one", overridden('module.m["a"]'), holds('module.m["a"].other == null')),
      "b.tftest.hcl": run("all", overridden("module.m"), holds('module.m["b"].ids.k == "given"')),
    });
    expect(await test()).toMatchObject({ verdicts: ["pass", "pass"], said: "" });
    const created = cloud.calls.filter((call) => call.startsWith("create"));
    expect(created.toSorted((a, b) => a.localeCompare(b))).toEqual([
      "create B",
      "create given",
      "create given",
      "create inner",
    ]);
  });

  test("the actions of a mocked provider are not invoked", async () => {
    const { cloud, test } = bench({
      "main.tf": `action "cloud_ping" "a" {}
        resource "terraform_data" "a" {
          lifecycle {
            action_trigger {
              events = [before_create, after_create]
              actions = [action.cloud_ping.a]
            }
          }
        }`,
      "mocked.tftest.hcl": `mock_provider "cloud" {}\n${run("a")}`,
      "planned.tftest.hcl": run("a", PLAN),
    });
    expect([(await test()).verdicts, cloud.calls]).toEqual([["pass", "pass"], []]);
  });

  test("each instance gets text of its own, which stays the same from the plan to the apply", async () => {
    const { test } = bench({
      "main.tf": 'resource "cloud_thing" "a" { count = 3 }\noutput "ids" { value = cloud_thing.a[*].id }',
      "a.tftest.hcl": `mock_provider "cloud" {}\n${run("a", PLAN)}${run("b", holds("output.ids == run.a.ids && length(toset(output.ids)) == 3"))}`,
    });
    expect((await test()).verdicts).toEqual(["pass", "pass"]);
  });
});

test("a false assertion shows what it read, and no secret", async () => {
  const { test } = bench({
    "main.tf": `variable "list" { default = ["x"] }
      variable "passed" { default = "" }
      variable "pin" {
        default = 7
        sensitive = true
      }
      output "secret" {
        value = base64decode("aHVudGVyLXR3bw==")
        sensitive = true
      }`,
    "a.tftest.hcl":
      run("a", holds('length(var.list) == 2 || nonsensitive(var.pin) + 40 == 0 || nonsensitive(output.secret) == ""')) +
      run("b", "variables { passed = run.a.secret }", holds('upper(var.passed) == ""')),
  });
  const { verdicts, shown } = await test();
  expect(verdicts).toEqual(["fail", "fail"]);
  expect(shown).toMatch(/length\(var.list\) is 1[^]*var.list is \[[^]*"x"[^]*var.pin is \(sensitive value\)/);
  expect(shown).not.toMatch(/hunter|47/i);
});

test("a policy holds in a test, can be expected to fail, and does not keep the cleanup from its work", async () => {
  const { cloud, test } = bench({
    "main.tf": `${THING}\npolicy "keep" {\ncondition = change.action == "create"\nerror_message = "Kept."\n}`,
    "a.tftest.hcl":
      run("a") +
      run("b", PLAN, 'variables { name = "b" }', "expect_failures = [policy.keep]") +
      run("c", 'variables { name = "b" }'),
  });
  expect((await test()).verdicts).toEqual(["pass", "pass", "error"]);
  expect(cloud.things.size).toBe(0);
});

test.each([
  [run("a", "comand = plan"), ':2: Unsupported argument. There is no argument named "comand"'],
  [run("a", 'backend "local" {}'), ':2: Unsupported block type. There is no block type named "backend"'],
  ["test { skip_cleanup = true }", ':1: Unsupported argument. There is no argument named "skip_cleanup"'],
  ['mock_provider "cloud" { endpoint = "x" }', ':1: Unsupported argument. There is no argument named "endpoint"'],
  [run("a") + run("a"), ":4: Duplicate run block"],
  ['provider "cloud" {}\nmock_provider "cloud" {}', ":2: Duplicate provider configuration"],
  [run("a", "providers = { cloud = cloud.b }"), ":2: Provider configuration not present"],
  [run("a", "expect_failures = [local.a]"), ":2: Invalid expect_failures reference"],
  [override("data.cloud_plain.a"), ":2: Invalid override target. It names a data source"],
  [run("a", "variables { name = run.b.id }") + run("b"), ':2: Reference to an unavailable run. The run "b" has not'],
  [run("a", holds("output.nope")), ":3: Reference to undeclared output"],
])("%j is refused", async (text, message) => {
  expect((await bench({ "main.tf": THING, "a.tftest.hcl": text }).test()).said).toContain(`a.tftest.hcl${message}`);
});

test("JUnit XML keeps any message as text", () => {
  const property = fc.property(fc.string({ unit: "binary" }), (text) => {
    const diagnostics = [{ severity: "error", summary: "", detail: `${text}]]><x a="&">` }];
    const runs = [{ name: "a", status: "fail", diagnostics, milliseconds: 0 }];
    const xml = toJunit({ files: [{ path: text, runs, diagnostics: [] }] });
    const tags = Array.from(xml.matchAll(/<(\/?\w+)(?: \w+="[^"<]*")*>/g), ([, name]) => name);
    expect(tags.join()).toBe("testsuites,testsuite,testcase,failure,/failure,/testcase,/testsuite,/testsuites");
    expect(xml).not.toMatch(/&(?!#\d+;)|\]\]>|[^\P{Cc}\t\n]/u);
  });
  fc.assert(property, { seed: 1 });
});
