import { describe, expect, test } from "vitest";
import { World } from "../../testdata/world.js";
import { formatPattern } from "../addresses/resource.ts";
import { SENSITIVE } from "../values/value.ts";

const thing = (name, ...lines) =>
  `resource "cloud_thing" "${name}" {\n${[`name = "${name}"`, ...lines].join("\n")}\n}\n`;
const lifecycle = (line) => `lifecycle {\n${line}\n}`;

async function after(files) {
  const world = new World();
  await world.apply(files);
  return world;
}

test.each([
  ["an argument changes", thing("a"), thing("a", `tags = { a = "1" }`), { "cloud_thing.a": "update" }],
  [
    "an argument forces a replacement",
    thing("a"),
    thing("a", `zone = "b"`),
    { "cloud_thing.a": "delete-then-create (replace_because_cannot_update)" },
  ],
  ["the change is ignored", thing("a"), thing("a", `zone = "b"`, lifecycle("ignore_changes = [zone]")), {}],
  [
    "a value becomes sensitive",
    thing("a", `zone = "b"`),
    thing("a", `zone = sensitive("b")`),
    { "cloud_thing.a": "update" },
  ],
  ["the block goes", thing("a"), "", { "cloud_thing.a": "delete (delete_because_no_resource_config)" }],
  [
    "count shrinks",
    thing("a", "count = 2"),
    thing("a", "count = 1"),
    { "cloud_thing.a[1]": "delete (delete_because_count_index)" },
  ],
  ["count is added", thing("a"), thing("a", "count = 1"), {}],
  ["count is removed", thing("a", "count = 1"), thing("a"), {}],
  [
    "it is disabled",
    thing("a"),
    thing("a", lifecycle("enabled = false")),
    { "cloud_thing.a": "delete (delete_because_enabled_false)" },
  ],
  [
    "it is removed",
    thing("a"),
    `removed {\nfrom = cloud_thing.a\n${lifecycle("destroy = false")}\n}`,
    { "cloud_thing.a": "forget (delete_because_no_resource_config)" },
  ],
  [
    "it moves twice",
    `resource "cloud_plain" "a" {}`,
    `resource "cloud_plain" "c" { for_each = { k = 1 } }\nmoved {\nfrom = cloud_plain.b\nto = cloud_plain.c["k"]\n}\nmoved {\nfrom = cloud_plain.a\nto = cloud_plain.b\n}`,
    {},
  ],
  [
    "create_before_destroy spreads to what it depends on",
    thing("a") + thing("b", "zone = cloud_thing.a.id"),
    thing("a", `zone = "new"`) + thing("b", "zone = cloud_thing.a.id", lifecycle("create_before_destroy = true")),
    {
      "cloud_thing.a": "create-then-delete (replace_because_cannot_update)",
      "cloud_thing.b": "create-then-delete (replace_because_cannot_update)",
    },
  ],
  [
    "only the attribute that is watched triggers",
    thing("a") + thing("b") + thing("c"),
    thing("a", `tags = { k = "v" }`) +
      thing("b", lifecycle("replace_triggered_by = [cloud_thing.a.tags]")) +
      thing("c", lifecycle("replace_triggered_by = [cloud_thing.a.id]")),
    { "cloud_thing.a": "update", "cloud_thing.b": "delete-then-create (replace_by_triggers)" },
  ],
])("when %s", async (_name, before, now, expected) => {
  expect(await (await after(before)).actions(now)).toEqual(expected);
});

test("what changed outside is drift, and what is gone is created again", async () => {
  const text = thing("a") + thing("b");
  const world = await after(text);
  world.cloud.named("a").tags = { stray: "1" };
  world.cloud.things.delete(world.cloud.named("b").id);
  expect((await world.plan(text)).drift.map(({ action }) => action)).toEqual(["update", "delete"]);
  expect(await world.actions(text)).toEqual({ "cloud_thing.a": "update", "cloud_thing.b": "create" });
  expect(await world.actions(text, { refresh: false })).toEqual({});
  await world.apply(text, { mode: "refresh-only" });
  expect([world.addresses, world.began]).toEqual([["cloud_thing.a"], []]);
});

test("state from a newer provider is refused", async () => {
  const world = await after(thing("a"));
  world.state.objects.get("cloud_thing.a").schemaVersion = 2;
  await world.tryPlan(thing("a"));
  expect(world.errors).toMatch(/newer provider version/);
});

test.each([
  ["a replacement", thing("a", `zone = "b"`, lifecycle("prevent_destroy = true")), {}],
  ["a count of zero", thing("a", "count = 0", lifecycle("prevent_destroy = true")), {}],
  ["a destroy", thing("a", lifecycle("prevent_destroy = true")), { mode: "destroy" }],
])("prevent_destroy stops %s", async (_name, text, options) => {
  const world = await after(thing("a"));
  expect(await world.tryPlan(text, options)).toBeUndefined();
  expect(world.errors).toMatch(/main.tf:1: Instance cannot be destroyed/);
});

describe("a data source", () => {
  const data = (line) => `data "cloud_plain" "d" {\n${line}\n}\n`;
  test.each([
    ["is read at once when it can be", `name = "x"`, undefined],
    ["waits for an unknown argument", "name = cloud_thing.a.id", "read (read_because_config_unknown)"],
    ["waits for a resource that it names", "name = cloud_thing.a.name", "read (read_because_dependency_pending)"],
    ["does not wait for one behind a local", "name = local.name", undefined],
    ["waits for depends_on", "depends_on = [cloud_thing.a]", "read (read_because_dependency_pending)"],
  ])("%s", async (_name, line, expected) => {
    const actions = await new World().actions(`${thing("a")}${data(line)}locals { name = cloud_thing.a.name }`);
    expect(actions["data.cloud_plain.d"]).toBe(expected);
  });
});

describe("targeting", () => {
  const text =
    thing("a") +
    thing("b", "count = 2", "uses = [cloud_thing.a.id]") +
    thing("c", "uses = cloud_thing.b[*].id") +
    thing("d");
  test.each([
    [{ target: ["cloud_thing.b[1]"] }, ["a", "b[1]"]],
    [{ exclude: ["cloud_thing.b"] }, ["a", "d"]],
    [{ mode: "destroy", target: ["cloud_thing.b"] }, ["b[0]", "b[1]", "c"]],
    [{ mode: "destroy", exclude: ["cloud_thing.b"] }, ["c", "d"]],
  ])("%j", async (options, expected) => {
    const world = options.mode ? await after(text) : new World();
    expect(Object.keys(await world.actions(text, options))).toEqual(expected.map((name) => `cloud_thing.${name}`));
  });
});

describe("an import", () => {
  const block = (id) => `import {\nfor_each = { k = "${id}" }\nto = cloud_plain.a[each.key]\nid = each.value\n}\n`;
  const resource = (keys) => `resource "cloud_plain" "a" {\nfor_each = toset(${keys})\nname = "outside"\n}\n`;
  const populated = () => {
    const world = new World();
    world.cloud.things.set("id-9", { id: "id-9", name: "outside" });
    return world;
  };

  test("takes the object over without a call to change it", async () => {
    const world = populated();
    expect((await world.apply(block("id-9") + resource(`["k"]`))).totals).toMatchObject({
      import: 1,
      add: 0,
      change: 0,
    });
    expect([world.addresses, world.cloud.calls]).toEqual([[`cloud_plain.a["k"]`], []]);
  });

  test.each([
    [block("id-8") + resource(`["k"]`), /main.tf:1: Cannot import non-existent/],
    [block("id-9") + resource(`["other"]`), /main.tf:1: Configuration for import target does not exist/],
  ])("is refused when it cannot be done", async (text, message) => {
    const world = populated();
    await world.tryPlan(text);
    expect(world.errors).toMatch(message);
  });
});

test.each([
  [`moved {\nfrom = cloud_thing.a\nto = cloud_thing.b\n}`, /Moved object still exists/],
  [
    `moved {\nfrom = cloud_thing.x\nto = cloud_thing.a\n}\nmoved {\nfrom = cloud_thing.y\nto = cloud_thing.a\n}`,
    /Ambiguous moved blocks/,
  ],
  [
    `moved {\nfrom = cloud_thing.x\nto = cloud_thing.y\n}\nmoved {\nfrom = cloud_thing.y\nto = cloud_thing.x\n}`,
    /Cycle in moved blocks/,
  ],
])("a wrong moved block is refused", async (text, message) => {
  const world = new World();
  await world.tryPlan(thing("a") + text);
  expect(world.errors).toMatch(message);
});

describe("deferral", () => {
  const deferredIn = ({ deferred }) =>
    Object.fromEntries(deferred.map(({ address, reason }) => [formatPattern(address), reason]));
  const keyed = (zone) => thing("seed", `zone = "${zone}"`) + thing("each", "for_each = toset([cloud_thing.seed.id])");

  test("spreads along references and relationships, and is an error when turned off", async () => {
    const text =
      keyed("1") +
      thing("user", "uses = keys(cloud_thing.each)") +
      thing("later", lifecycle("subscribe = [cloud_thing.each]"));
    const world = new World();
    expect(deferredIn(await world.plan(text))).toEqual({
      "cloud_thing.each": "instance_count_unknown",
      "cloud_thing.later": "deferred_prereq",
      "cloud_thing.user": "deferred_prereq",
    });
    await world.tryPlan(text, { defer: false });
    expect(world.errors).toMatch(/Invalid for_each argument/);
  });

  test("keeps the block's objects, and what they depend on, until it is planned", async () => {
    const old =
      thing("seed", `zone = "1"`) +
      thing("base") +
      thing("each", `for_each = toset(["k"])`, "uses = [cloud_thing.base.id]");
    const world = await after(old);
    await world.apply(keyed("2"));
    expect(world.addresses).toEqual(["cloud_thing.base", `cloud_thing.each["k"]`, "cloud_thing.seed"]);
    world.cloud.strict = true;
    await world.apply(keyed("2"));
    expect(world.addresses).toEqual([`cloud_thing.each["id-4"]`, "cloud_thing.seed"]);
  });

  test("waits for a provider's configuration, which a destroy takes from the state", async () => {
    const text = `${thing("server")}provider "cloud" {\nalias = "inner"\nendpoint = cloud_thing.server.id\n}\n${thing("database", "provider = cloud.inner")}`;
    const world = new World();
    expect(deferredIn(await world.plan(text))).toEqual({ "cloud_thing.database": "provider_config_unknown" });
    await world.apply(text);
    await world.apply(text);
    await world.apply(text, { mode: "destroy" });
    expect(world.cloud.calls).toEqual([
      "create server",
      "create database at id-1",
      "delete database at id-1",
      "delete server",
    ]);
  });
});

test("an ephemeral value reaches a write-only argument, and neither the plan nor the state", async () => {
  const text = `ephemeral "cloud_plain" "key" { name = "hunter2" }\n${thing("a", "password = ephemeral.cloud_plain.key.id")}`;
  const world = new World();
  expect((await world.planned(text, "cloud_thing.a")).password).toBeNull();
  world.cloud.calls = [];
  await world.apply(text);
  expect(world.cloud.calls).toEqual(["open", "close", "open", "create a", "close"]);
  expect(JSON.stringify([...world.state.objects.values()])).not.toContain("hunter2");
  await world.tryPlan(text.replace("password", "zone"));
  expect(world.errors).toMatch(/main.tf:4: .*ephemeral/i);
});

test.each([
  [`sensitive("old")`, `"new"`],
  [`"old"`, `sensitive("new")`],
])("an ignored argument that goes from %s to %s is hidden in a replacement", async (before, now) => {
  const ignoring = (zone) => thing("a", `zone = ${zone}`, lifecycle("ignore_changes = [zone]"));
  const world = await after(ignoring(before));
  const plan = await world.plan(ignoring(now), { replace: ["cloud_thing.a"] });
  const [{ action, after: planned }] = plan.changes;
  expect(action).toBe("delete-then-create");
  expect(planned.entries.get("zone")).toMatchObject({ value: "new", marks: SENSITIVE });
});

test("no more ephemeral resources are opened at once than other calls are made", async () => {
  const world = new World();
  const provider = world.cloud.create();
  const { open } = provider.ephemeral;
  let [underWay, most] = [0, 0];
  provider.ephemeral.open = async (...all) => {
    most = Math.max(most, ++underWay);
    await new Promise((resolve) => setTimeout(resolve, 5));
    underWay--;
    return open(...all);
  };
  world.cloud.create = () => provider;
  const keys = 'ephemeral "cloud_plain" "key" {\n count = 40\n name = "k${count.index}"\n}';
  await world.plan(`${keys}\n${thing("a", 'password = join("", ephemeral.cloud_plain.key[*].id)')}`);
  expect([world.cloud.calls.filter((call) => call === "open").length, most]).toEqual([40, 10]);
});
