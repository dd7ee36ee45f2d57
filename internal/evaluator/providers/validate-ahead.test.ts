import { expect, test } from "vitest";
import { World } from "../../../testdata/world.js";

/** A world whose provider is shared as a plugin is, and notes what it is asked about its configuration. */
function pluginWorld(messages = []) {
  const world = new World();
  const asked = [];
  const create = world.cloud.create.bind(world.cloud);
  const noting = (call, answer) => async (config) => {
    asked.push(`${call} ${config.entries.get("endpoint").value}`);
    return { messages: answer };
  };
  world.cloud.sharesConfigurations = true;
  world.cloud.create = () => ({
    ...create(),
    validateConfig: noting("validate", messages),
    configure: noting("configure", []),
    validateResource: async () => (asked.push("block"), { messages: [] }),
  });
  return { world, asked };
}

const config = (endpoint, more = "") => `
variable "host" { default = "one" }
locals { url = "https://\${var.host}" }
provider "cloud" { endpoint = ${endpoint} }
resource "cloud_plain" "a" { count = 0 }
${more}`;

const ONE = 'resource "cloud_plain" "b" {}';

test("a configuration from variables is validated before the blocks are, and only once", async () => {
  const { world, asked } = pluginWorld();
  await world.plan(config("local.url", ONE));
  expect(asked).toEqual(["validate https://one", "block", "configure https://one", "block"]);
});

test("one that waits for a resource is validated only when that has its value", async () => {
  const { world, asked } = pluginWorld();
  await world.plan(config("terraform_data.url.input", `${ONE}\nresource "terraform_data" "url" { input = "two" }`));
  expect(asked).toEqual(["block", "validate two", "configure two", "block"]);
});

test("a mistake in a block still keeps the provider from being configured", async () => {
  const { world, asked } = pluginWorld();
  await world.tryPlan(config("local.url", 'resource "cloud_plain" "b" { name = [] }'));
  expect(world.errors).toContain("main.tf:6");
  expect(asked).not.toContain("configure https://one");
});

test.each([{ exclude: ["cloud_plain.a", "cloud_plain.b"] }, { target: ["terraform_data.c"] }])(
  "a provider that %j leaves out is not sent its configuration",
  async (selection) => {
    const { world, asked } = pluginWorld();
    await world.plan(config("local.url", `${ONE}\nresource "terraform_data" "c" {}`), selection);
    expect(asked).toEqual(["block"]);
  },
);

test("a refusal is reported only if an instance needs the provider", async () => {
  const { world } = pluginWorld([{ severity: "error", summary: "Bad endpoint", detail: "" }]);
  expect(await world.actions(config("local.url"))).toEqual({});
  await world.tryPlan(config("local.url", ONE));
  expect(world.diagnostics.all.map(({ summary }) => summary)).toEqual(["Bad endpoint"]);
});
