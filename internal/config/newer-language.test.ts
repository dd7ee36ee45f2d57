// The expected values are Terraform 1.15's, or from the manual of OpenTofu 1.12.
import { expect, test } from "vitest";
import { World } from "../../testdata/world.js";

const language = (body) => `language {\n${body}\n}`;
const calling = (argument, more = "") => ({
  "main.tf": `${more}\nmodule "m" {\nsource = "./m"\nv = ${argument}\n}`,
  "m/main.tf": `variable "v" { const = true }`,
});
const importing = (key, type = "cloud_thing") => `resource "${type}" "a" {}\nimport {\nto = ${type}.a\n${key}\n}`;

test.each([
  [`terraform { required_version = "~> 1.15.0" }`],
  [{ "main.tofu": `terraform { required_version = "~> 1.12.0" }` }],
  [language(`edition = tofu2024\nexperiments = []\ncompatible_with {\nopentofu = ">= 1.12"\nother = what.ever\n}`)],
  [{ "main.tf.json": `{"language": {"edition": "tofu2024", "compatible_with": {"opentofu": ">= 1.12"}}}` }],
  [calling("local.l", `variable "r" { default = 1 }\nlocals { l = "\${var.r}\${path.root}\${terraform.workspace}" }`)],
])("accepts case %#", async (files) => {
  const world = new World();
  await world.tryPlan(files);
  expect(world.errors).toBe("");
});

test.each([
  [{ "main.tofu": `terraform { required_version = "1.5.7" }` }, "main.tofu:1: Unsupported language version"],
  [{ "a.tofu.json": `{"terraform": {"required_version": "< 1"}}` }, "Unsupported language version"],
  [language(`compatible_with { opentofu = ">= 2" }`), "main.tf:2: Unsupported language version"],
  [language("edition = tofu2099"), "Unsupported language edition"],
  [language("experiments = [x]"), "experiments are not supported"],
  [
    calling("local.l", `resource "cloud_thing" "a" {}\nlocals { l = cloud_thing.a.name }`),
    "rests on cloud_thing.a.name",
  ],
  [`variable "v" {\nconst = false\ndefault = "./m"\n}\nmodule "m" { source = var.v }`, "const = false"],
  [`output "o" {\ntype = number\nvalue = "many"\n}`, 'main.tf:3: Invalid value for output "o"'],
  [`output "o" { value = convert("many", number) }`, "Argument 1 of convert"],
  [`output "o" { value = try(convert(1, int), 1) }`, 'Did you mean "number"'],
  [`output "o" { value = terraform.applying }`, "ephemeral"],
  [importing(`id = "x"\nidentity = { id = "x" }`), "not by both"],
  [importing(`identity = { zone = "x" }`), 'needs "id"'],
  [importing(`identity = { id = "x", zome = "y" }`), 'Did you mean "zone"'],
  [importing(`identity = { id = sensitive("x") }`), "not sensitive"],
  [importing(`identity = { id = "x" }`), 'with the identity {"id":"x","zone":null}'],
  [importing(`identity = { id = "x" }`, "cloud_plain"), "Import it by id"],
])("refuses case %#", async (files, message) => {
  const world = new World();
  await world.tryPlan(files);
  expect(world.errors).toContain(message);
});

test.each([
  [`convert({ p = ["443", 80, "80"] }, map(set(number)))`, { p: [80, 443] }],
  [`convert({}, object({ a = optional(string) }))`, { a: null }],
  [`convert([1, "a"], list(any))`, ["1", "a"]],
  [`issensitive(convert(sensitive(1), string))`, true],
  [`try(convert("many", number), 0)`, 0],
  [`[for string in [1] : convert(string, string)]`, ["1"]],
  [`issensitive({ a = sensitive(1) } == null)`, false],
  [`issensitive(sensitive({ a = 1 }) == null)`, true],
  [`yamldecode("<<: [{p: 1}, {p: 2, q: 2, r: 2}]\\nr: 3")`, { p: 1, q: 2, r: 3 }],
])("%s", async (expression, expected) => {
  const world = new World();
  await world.apply(`output "o" { value = ${expression} }`);
  expect(world.output("o")).toEqual(expected);
});

test("a module's output has its type for the caller", async () => {
  const world = new World();
  await world.apply({
    "main.tf": `module "m" { source = "./m" }\noutput "o" { value = module.m.o }`,
    "m/main.tf": `output "o" {\ntype = object({ name = string, port = optional(number, 80) })\nvalue = { name = 7 }\n}`,
  });
  expect(world.output("o")).toEqual({ name: "7", port: 80 });
});

test("terraform.applying gives a provider other settings in the apply", async () => {
  const world = new World();
  await world.apply(
    `provider "cloud" { endpoint = tofu.applying ? "write" : "read" }\nresource "cloud_thing" "a" { name = "a" }`,
  );
  expect(world.cloud.calls).toEqual(["create a at write"]);
});

test("an import by identity takes the object over", async () => {
  const world = new World();
  world.cloud.things.set("x", { id: "x", rule: [] });
  expect((await world.apply(importing(`identity = { id = "x" }`))).totals).toMatchObject({ import: 1, add: 0 });
});
