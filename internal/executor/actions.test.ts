// The events, their order and the refusals are those of Terraform 1.15. Pending actions are cairn's own.
import { expect, test } from "vitest";
import { World } from "../../testdata/world.js";
import { hasChanges } from "../plan/plan.ts";
import { reportToJson } from "../render/json/report.ts";
import { planToMarkdown } from "../render/markdown.ts";
import { planText } from "../render/text/plan.ts";
import { PLAIN } from "../render/text/style.ts";

const action = (name, text = `"${name}"`, more = "") =>
  `action "cloud_ping" "${name}" {\n${more}\nconfig {\ntext = ${text}\n}\n}\n`;
const trigger = (events, names, more = "") =>
  `action_trigger {\nevents = [${events}]\nactions = [${names.map((name) => `action.cloud_ping.${name}`).join()}]\n${more}\n}\n`;
const thing = (name, body = "", lifecycle = "") =>
  `resource "cloud_thing" "${name}" {\nname = "${name}"\n${body}\nlifecycle {\n${lifecycle}\n}\n}\n`;

const EVENTS = ["before_create", "after_create", "before_update", "after_update"];
const everyEvent = (body, lifecycle = "") =>
  EVENTS.map((event) => action(event)).join("") +
  thing("a", body, EVENTS.map((event) => trigger(event, [event])).join("") + lifecycle);

async function callsOf(world, text, options = {}) {
  world.cloud.calls.length = 0;
  await world.tryApply(text, options);
  return [...world.cloud.calls];
}

test("each event brackets its change, a replacement counts as a create, and a destroy invokes nothing", async () => {
  const world = new World();
  const changed = everyEvent(`tags = { k = "v" }`);
  expect(await callsOf(world, everyEvent(""))).toEqual(["ping before_create", "create a", "ping after_create"]);
  expect(await callsOf(world, everyEvent(""))).toEqual([]);
  expect(await callsOf(world, changed)).toEqual(["ping before_update", "update a", "ping after_update"]);
  expect(await callsOf(world, everyEvent(`zone = "b"`))).toEqual([
    "ping before_create",
    "delete a",
    "create a",
    "ping after_create",
  ]);
  expect(await callsOf(world, changed, { mode: "destroy" })).toEqual(["delete a"]);
});

test("an action that follows a change may use its resource, and what depends on that", async () => {
  const text =
    `locals { both = "\${cloud_thing.a.id} \${cloud_thing.b.id}" }\n` +
    action("x", "local.both") +
    thing("a", "", trigger("after_create", ["x"])) +
    thing("b", "uses = [cloud_thing.a.id]");
  expect(await callsOf(new World(), text)).toEqual(["create a", "create b", "ping id-1 id-2"]);
});

test("the report tells which actions succeeded, failed and were skipped, and no secret", async () => {
  const world = new World();
  world.cloud.faults["ping hunter2-hunter2"] = () => ({ error: "hunter2-hunter2 is wrong" });
  const text =
    action("x") +
    action("y", 'sensitive("hunter2-hunter2")') +
    action("z") +
    thing("a", "", trigger("after_create", ["x", "y", "z"]));
  const report = reportToJson(await world.tryApply(text));
  const by = { resource: "cloud_thing.a", event: "after_create" };
  expect(report.actions).toEqual([
    { ...by, address: "action.cloud_ping.x", result: "succeeded" },
    { ...by, address: "action.cloud_ping.y", result: "failed", comment: expect.stringContaining("is wrong") },
    { ...by, address: "action.cloud_ping.z", result: "skipped" },
  ]);
  expect(JSON.stringify(report)).not.toContain("hunter");
});

test("a change waits for what the actions before it use, even where that is replaced too", async () => {
  const world = new World();
  const text = (zone) =>
    action("x", "cloud_thing.b.id") +
    thing("a", `zone = "${zone}"`, trigger("before_create", ["x"])) +
    thing("b", `zone = "${zone}"`);
  expect(await callsOf(world, text("1"))).toEqual(["create b", "ping id-1", "create a"]);
  expect(await callsOf(world, text("2"))).toEqual(["delete a", "delete b", "create b", "ping id-3", "create a"]);
});

test("each instance names its own action and decides its own condition, in modules too", async () => {
  const inner =
    `variable "site" {}\n` +
    action("x", `"\${var.site} \${count.index}"`, "count = 3") +
    thing("a", "count = 3", trigger("after_create", ["x[count.index]"], "condition = count.index != 1"));
  const main = `module "m" {\nsource = "./m"\nfor_each = toset(["p", "q"])\nsite = each.key\n}`;
  const calls = await callsOf(new World(), { "main.tf": main, "m/main.tf": inner });
  expect(calls.filter((call) => call.startsWith("ping")).sort((a, b) => a.localeCompare(b))).toEqual([
    "ping p 0",
    "ping p 2",
    "ping q 0",
    "ping q 2",
  ]);
});

test.each([{}, { target: ["cloud_thing.a"] }])(
  "actions wait for the instances that they use, with %j",
  async (options) => {
    const text =
      action("x", "local.ids[count.index]", "count = 2") +
      action("y", `"y \${cloud_thing.a[count.index].id}"`, "count = 2") +
      thing(
        "a",
        "count = 2",
        trigger("before_create", ["x[count.index]"]) + trigger("after_create", ["y[count.index]"]),
      ) +
      thing("b", "count = 2") +
      "locals { ids = convert(cloud_thing.b[*].id, list(string)) }";
    expect(await callsOf(new World(), text, options)).toEqual([
      "create b",
      "create b",
      "ping id-1",
      "create a",
      "ping id-2",
      "create a",
      "ping y id-3",
      "ping y id-4",
    ]);
  },
);

test("an action before a change holds no slot while it waits for instances that it does not use", async () => {
  const text =
    action("x", "cloud_thing.b.id") +
    thing("a", "", trigger("before_create", ["x"])) +
    thing("b", "uses = [cloud_thing.c[0].id]") +
    thing("c", "count = 2");
  expect((await callsOf(new World(), text)).filter((call) => call !== "create c")).toEqual([
    "create b",
    expect.stringContaining("ping"),
    "create a",
  ]);
}, 20000);

test("an action whose input has failed is not invoked, and stays pending", async () => {
  const world = new World();
  const text = action("x", "cloud_thing.b.name") + thing("a", "", trigger("after_create", ["x"])) + thing("b");
  world.cloud.faults["create b"] = () => ({ error: "Down" });
  expect(await callsOf(world, text)).toEqual(["create a", "create b"]);
  world.cloud.faults = {};
  expect(await callsOf(world, text)).toEqual(["create b", "ping b"]);
});

test("a failure before a change leaves the object as it is", async () => {
  const world = new World();
  await world.apply(everyEvent(""));
  world.cloud.faults["ping before_create"] = () => ({ error: "No backup" });
  expect(await callsOf(world, everyEvent(`zone = "b"`))).toEqual(["ping before_create"]);
  expect(world.errors).toContain("No backup");
  expect(world.addresses).toEqual(["cloud_thing.a"]);
});

const THREE = action("x") + action("y") + action("z") + thing("a", "", trigger("after_create", ["x", "y", "z"]));

test("an action that fails after a change stays pending with those behind it, until it succeeds", async () => {
  const world = new World();
  world.cloud.faults["ping y"] = () => ({ error: "Down" });
  expect(await callsOf(world, THREE)).toEqual(["create a", "ping x", "ping y"]);
  expect(world.warnings).toContain("the next apply invokes it");
  expect(await callsOf(world, THREE)).toEqual(["ping y"]);
  world.cloud.faults = {};
  expect(hasChanges(await world.plan(THREE))).toBe(true);
  expect(await callsOf(world, THREE)).toEqual(["ping y", "ping z"]);
  expect(hasChanges(await world.plan(THREE))).toBe(false);
});

test("a pending action is given up with its trigger", async () => {
  const world = new World();
  world.cloud.faults["ping x"] = () => ({ error: "Down" });
  await world.tryApply(THREE);
  await world.apply(thing("a"));
  expect(await callsOf(world, THREE)).toEqual([]);
});

test("a crash during an update loses no action, and an update that fails leaves none", async () => {
  const world = new World();
  const changed = everyEvent(`tags = { k = "v" }`);
  await world.apply(everyEvent(""));
  await world.apply(changed);
  [world.state] = world.secured;
  expect(await callsOf(world, changed)).toEqual(["ping after_update"]);

  const [{ before: value }] = (await world.plan(changed)).changes;
  world.cloud.faults["update a"] = () => ({ error: "Denied", value });
  await world.tryApply(everyEvent(""));
  expect(await callsOf(world, changed)).toEqual([]);
});

test("a change that is left out invokes nothing", async () => {
  const world = new World();
  await world.execute({ ...(await world.plan(everyEvent(""))), leftOut: new Set(["cloud_thing.a"]) });
  expect(world.cloud.calls).toEqual([]);
});

test("-invoke runs one action on what exists, and changes nothing else", async () => {
  const world = new World();
  const actions = action("x", `"\${each.key} \${cloud_thing.a.id}"`, `for_each = toset(["p", "q"])`);
  await world.tryPlan(actions + thing("a"), { invoke: "action.cloud_ping.x" });
  expect(world.errors).toContain("apply first");
  await world.apply(`${actions + thing("a")}output "o" { value = 1 }`);
  const edited = actions + thing("a", `zone = "b"`) + thing("b");
  expect(await callsOf(world, edited, { invoke: "action.cloud_ping.x" })).toEqual(["ping p id-1", "ping q id-1"]);
  expect(await callsOf(world, edited, { invoke: `action.cloud_ping.x["q"]` })).toEqual(["ping q id-1"]);
  expect(world.output("o")).toBe(1);
  await world.tryPlan(edited, { invoke: `action.cloud_ping.x["r"]` });
  expect(world.errors).toContain("Nothing to invoke");
});

test("a plan shows its actions, and no secret of theirs", async () => {
  const text = action("x", `sensitive("hunter2-secret")`) + thing("a", "", trigger("after_create", ["x"]));
  for (const options of [{}, { invoke: "action.cloud_ping.x" }]) {
    const plan = await new World().plan(text, options);
    for (const shown of [[...planText(plan, { style: PLAIN })].join(""), planToMarkdown(plan)]) {
      expect(shown).toContain("action.cloud_ping.x will be invoked");
      expect(shown).toContain("Actions: 1 to invoke.");
      expect(shown).not.toContain("hunter2");
    }
  }
});

test.each([
  [thing("a", "", trigger("after_create", ["x"])), "Reference to undeclared action"],
  [action("x") + thing("a", "", trigger("after_destroy", ["x"])), "Invalid event"],
  [action("x") + thing("a", "", trigger("", ["x"])), "events needs at least one"],
  [action("x", "1", "count = 1") + thing("a", "", trigger("after_create", ["x"])), "Missing action instance key"],
  [action("x", "1", "count = 1") + thing("a", "", trigger("after_create", ["x[1]"])), "no action.cloud_ping.x[1]"],
  [action("x", "cloud_thing.a.id") + thing("a", "", trigger("before_create", ["x"])), "Dependency cycle"],
  [action("x") + thing("a", "", trigger("after_create", ["x"], `condition = timestamp() != ""`)), "only after apply"],
  [action("x") + thing("a", "", trigger("after_update", ["x"], "condition = var.none")), "undeclared input variable"],
  [action("x") + thing("a", "", trigger("after_create", ["x"], "condition = self.id")), "cannot use self"],
  [action("x", "terraform.applying"), "ephemeral"],
  [action("x", "1", "depends_on = []"), "Unsupported argument"],
  [`action "cloud_pin" "x" {}`, 'Did you mean "cloud_ping"'],
  [`${action("x")}output "o" { value = action.cloud_ping.x }`, "An action has no value"],
])("refusal %#", async (text, message) => {
  const world = new World();
  expect(await world.tryPlan(text)).toBeUndefined();
  expect(world.errors).toContain(message);
});
