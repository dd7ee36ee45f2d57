import { describe, expect, test } from "vitest";
import { load, textOf } from "../../testdata/config.js";
import { World } from "../../testdata/world.js";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { configurationFiles } from "./load.ts";
import { resolveProvider } from "./providers.ts";
import { openEnded, satisfies } from "./version-constraint.ts";

const call = (text = "") => `module "m" {\nsource = "./m"\n${text}\n}\n`;

test.each([
  ["a misspelt block type", `resorce "a" "b" {}`, /main.tf:1: Unsupported block type.*"resource"/],
  ["a missing label", `resource "a" {}`, /main.tf:1: Missing label.*resource "TYPE" "NAME"/],
  ["a name that no expression could spell", `resource "a" "1st" {}`, /main.tf:1: Invalid resource name/],
  [
    "a second resource of one name",
    `resource "a" "b" {}\nresource "a" "b" {}`,
    /main.tf:2: Duplicate resource.*main.tf:1/,
  ],
  ["a local set twice", { "a.tf": `locals { x = 1 }`, "b.tf": `locals { x = 2 }` }, /b.tf:1: Duplicate local.*a.tf:1/],
  ["count beside for_each", `resource "a" "b" {\ncount = 1\nfor_each = {}\n}`, /main.tf:3: Invalid combination/],
  ["lifecycle with an equals sign", `variable "v" {\nvalidation = {}\n}`, /main.tf:2: "validation" is a block/],
  ["a computed depends_on", `resource "a" "b" {\ndepends_on = concat([])\n}`, /main.tf:2: Invalid depends_on/],
  ["a default of the wrong type", `variable "v" {\ntype = number\ndefault = "x"\n}`, /main.tf:3: Invalid default/],
  ["a reserved variable name", `variable "count" {}`, /main.tf:1: Invalid variable name/],
  ["a version that is none", `terraform { required_version = "new" }`, /main.tf:1: Invalid version constraint/],
  ["cloud beside a backend", `terraform {\nbackend "s3" {}\ncloud {}\n}`, /main.tf:3: Duplicate cloud block/],
  [
    "an unknown provisioner",
    `resource "a" "b" {\nprovisioner "chef" {}\n}`,
    /main.tf:2: Unsupported provisioner "chef"/,
  ],
  [
    "a variable in a destroy provisioner",
    `resource "a" "b" {\nprovisioner "local-exec" {\nwhen = destroy\ncommand = var.x\n}\n}`,
    /main.tf:4: Invalid reference from destroy/,
  ],
  [
    "an alias that nothing declares",
    `resource "a_b" "c" { provider = a.east }`,
    /main.tf:1: Provider configuration not present/,
  ],
  [
    "a move between a module and a resource",
    `moved {\nfrom = module.a\nto = a.b\n}`,
    /main.tf:1: Invalid moved addresses/,
  ],
  [
    "a removed block beside its resource",
    `resource "a" "b" {}\nremoved { from = a.b }`,
    /main.tf:2: Removed resource still exists/,
  ],
  [
    "an argument that the module lacks",
    { "main.tf": call("nmae = 1"), "m/v.tf": `variable "name" { default = 1 }` },
    /main.tf:3: Unsupported argument.*"name"/,
  ],
  [
    "a required argument left out",
    { "main.tf": call(), "m/v.tf": `variable "name" {}` },
    /main.tf:1: Missing required argument.*m\/v.tf:1/,
  ],
  [
    "a provider block under count",
    { "main.tf": call("count = 1"), "m/p.tf": `provider "a" { x = 1 }` },
    /main.tf:3: Module is incompatible with count/,
  ],
  ["a module that calls itself", `module "m" { source = "./" }`, /main.tf:1: A module calls itself/],
  [
    "a source that needs a resource",
    `module "m" { source = a.b.id }`,
    /main.tf:1: Value not available before the plan/,
  ],
  [
    "a source whose locals need each other twice",
    `locals {\na = "\${local.b}\${local.b}"\nb = "\${local.a}\${local.a}"\n}\nmodule "m" { source = local.a }`,
    /main.tf:3: Value not available before the plan.*depends on itself/,
  ],
  [
    "an input set twice in JSON",
    { "main.tf.json": `{"module": {"m": {"source": "./m", "v": 1,\n"v": 2}}}` },
    /main.tf.json:2: Duplicate argument/,
  ],
  [
    "a provider passed twice",
    { "main.tf": call("providers = { a = a, a = a }"), "m/main.tf": "" },
    /main.tf:3: Duplicate provider address/,
  ],
  [
    "a key on a module's name for a provider",
    { "main.tf": call("providers = { a.x[0] = a }"), "m/main.tf": "" },
    /main.tf:3: Unexpected provider instance key/,
  ],
  [
    "a second provider_meta",
    `terraform {\nprovider_meta "a" {}\nprovider_meta "a" {}\n}`,
    /main.tf:3: Duplicate provider_meta/,
  ],
  [
    "the old wildcard",
    `resource "a" "b" {\nlifecycle { ignore_changes = ["*"] }\n}`,
    /^main.tf:2: Invalid ignore_changes.*= all$/,
  ],
  [
    "a second lifecycle block under an override",
    {
      "main.tf": `resource "a" "b" {\nlifecycle {}\nlifecycle {}\n}`,
      "override.tf": `resource "a" "b" {\nlifecycle {}\n}`,
    },
    /main.tf:3: Duplicate lifecycle/,
  ],
  ["an override of nothing", { "override.tf": `resource "a" "b" {}` }, /override.tf:1: Missing resource to override/],
  [
    "an override of depends_on",
    { "main.tf": `resource "a" "b" {}`, "x_override.tf": `resource "a" "b" { depends_on = [a.c] }` },
    /x_override.tf:1: Unsupported override/,
  ],
  ["a function that reaches outside", `function "f" { result = var.x }`, /main.tf:1: Reference outside the function/],
  [
    "functions that call each other",
    `function "f" { result = fn::g() }\nfunction "g" { result = fn::f() }`,
    /Recursive function[^]*f calls g, at main.tf:1[^]*g calls f, at main.tf:2/,
  ],
])("refuses %s", async (_name, files, message) => {
  const diagnostics = new Diagnostics();
  expect(await load(files, diagnostics)).toBeUndefined();
  expect(textOf(diagnostics.all)).toMatch(message);
});

test("a .tofu file takes the place of its .tf, and overrides come last", () => {
  const names = ["z.tf", "main.tf", "main.tofu", "a_override.tf", "b.tf.json", ".hidden.tf", "c.tf~", "notes.md"];
  expect(configurationFiles(names)).toEqual({
    primary: ["b.tf.json", "main.tofu", "z.tf"],
    overrides: ["a_override.tf"],
  });
});

test("an override replaces arguments and all blocks of a type, and merges lifecycle", async () => {
  const files = {
    "main.tf": `resource "cloud_thing" "a" {
      name = "kept"
      zone = "old"
      rule { port = "1" }
      rule { port = "2" }
      lifecycle { prevent_destroy = true }
    }`,
    "override.tf.json": JSON.stringify({
      resource: {
        cloud_thing: { a: { zone: "new", rule: [{ port: "3" }], lifecycle: { create_before_destroy: true } } },
      },
    }),
  };
  expect(await new World().planned(files, "cloud_thing.a")).toMatchObject({
    name: "kept",
    zone: "new",
    rule: [{ port: "3" }],
  });
  const config = await load(files, new Diagnostics());
  expect(config.module.resources.get("cloud_thing.a")).toMatchObject({
    preventDestroy: true,
    createBeforeDestroy: true,
  });
});

// What OpenTofu 1.11 plans for each.
test.each([
  ["an empty depends_on", "depends_on = [a.c]", "depends_on = []", { dependsOn: [{}] }],
  [
    "an empty ignore_changes",
    "lifecycle { ignore_changes = [x] }",
    "lifecycle { ignore_changes = [] }",
    { ignoreChanges: [{}] },
  ],
  [
    "a list over all",
    "lifecycle { ignore_changes = all }",
    "lifecycle { ignore_changes = [x] }",
    { ignoreChanges: "all" },
  ],
  ["replace_triggered_by", "", "lifecycle { replace_triggered_by = [a.c] }", { replaceTriggeredBy: [] }],
  ["enabled", "", "lifecycle { enabled = false }", { repetition: undefined }],
])("%s in an override changes nothing, and a warning says so", async (_name, base, override, expected) => {
  const resource = (body: string) => `resource "a" "b" {\n${body}\n}`;
  const diagnostics = new Diagnostics();
  const config = await load({ "main.tf": resource(base), "override.tf": resource(override) }, diagnostics);
  expect(config.module.resources.get("a.b")).toMatchObject(expected);
  expect(textOf(diagnostics.all)).toMatch(/^override.tf:2: This override has no effect/);
});

test("an override may set a module's input that is named like a guard", async () => {
  const files = {
    "main.tf": call(),
    "override.tf": `module "m" { validation = 2 }`,
    "m/v.tf": `variable "validation" {}`,
  };
  expect([...(await load(files, new Diagnostics())).module.calls.get("m").inputs.keys()]).toEqual(["validation"]);
});

test("a module's source may come from variables and locals", async () => {
  const files = {
    "main.tf": `variable "v" { default = "m" }\nlocals { path = "./\${var.v}" }\nmodule "m" { source = local.path }`,
    "m/main.tf": "",
  };
  expect((await load(files, new Diagnostics())).children.get("m").module.directory).toBe("m");
});

describe("a provider in a module", () => {
  const root = `provider "a" {}\nprovider "a" { alias = "east" }\n`;
  test.each([
    ["is inherited", "", "", [], undefined],
    ["is the one that is passed", "providers = { a = a.east }", "", [], "east"],
    ["is passed through an empty block", "providers = { a = a.east }", `provider "a" {}`, [], "east"],
    ["is its own when it has one", "", `provider "a" { x = 1 }`, ["m"], undefined],
  ])("%s", async (_name, argument, inner, path, alias) => {
    const config = await load({ "main.tf": root + call(argument), "m/main.tf": inner }, new Diagnostics());
    const resolved = resolveProvider(config.children.get("m"), { localName: "a" });
    expect([resolved.config.path, resolved.alias]).toEqual([path, alias]);
  });
});

// From OpenTofu's page on version constraints.
test.each([
  ["1.0.10", "~> 1.0.4", true],
  ["1.1.0", "~> 1.0.4", false],
  ["1.10.0", "~> 1.1", true],
  ["2.0.0", "~> 1.1", false],
  ["1.5.0", ">= 1.2.0, < 2.0.0", true],
  ["1.2.0", "!= 1.2.0", false],
  ["1.2.0", "1.2", true],
  ["1.3.0-beta", ">= 1.2.0", false],
  ["1.3.0-beta", "= 1.3.0-beta", true],
])("%s against %s is %s", (version, constraint, expected) => {
  expect(satisfies(version, constraint)).toBe(expected);
});

test("a lone number after ~> sets no upper bound for a module or the language, as in OpenTofu", async () => {
  expect(["~> 5", "~> 5.0", "~>5, < 6"].map((each) => satisfies("6.0.0", openEnded(each)))).toEqual([
    true,
    false,
    false,
  ]);
  expect(await load(`terraform { required_version = "~> 0" }`, new Diagnostics())).toBeDefined();
});
