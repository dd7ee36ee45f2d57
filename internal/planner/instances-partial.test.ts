// What a target brings, an exclusion takes and a reviewer leaves out, instance by instance.
import { describe, expect, test } from "vitest";
import { Folder } from "../../testdata/harness.js";
import { World } from "../../testdata/world.js";
import { compareStrings } from "../addresses/order.ts";
import { formatPattern } from "../addresses/resource.ts";
import { OperationGraph } from "../ui/review/operation-graph.ts";
import { STRING } from "../values/type.ts";
import { mapValue, objectValue, stringValue } from "../values/value.ts";

const thing = (name, ...lines) => `resource "cloud_thing" "${name}" {\n${lines.join("\n")}\n}\n`;
const keyed = (name, ...lines) => thing(name, 'for_each = toset(["x", "y"])', `name = "${name}\${each.key}"`, ...lines);
const counted = (name, ...lines) => thing(name, "count = 2", `name = "${name}\${count.index}"`, ...lines);
const READS_A = "uses = [cloud_thing.a[each.key].id]";

/** As in `ax bx`. */
const short = (ids) =>
  [...ids]
    .map((id) => id.replace(/cloud_thing\.|module\.|\W/g, ""))
    .sort(compareStrings)
    .join(" ");
const planned = async (files, options, world = new World()) => short(Object.keys(await world.actions(files, options)));

describe("a target brings the instances that it reads", () => {
  const provider = `provider "cloud" {\nalias = "at"\nfor_each = cloud_thing.a\nendpoint = each.value.name\n}\n`;
  const run = (line) => `provisioner "local-exec" {\ncommand = "true"\n${line}\n}`;
  const data = 'data "cloud_plain" "key" { name = "x" }\n';

  test.each([
    ["in a provisioner", keyed("b", run("environment = { A = cloud_thing.a[each.key].id }")), "ax bx"],
    ["in a connection", keyed("b", run(""), "connection { host = cloud_thing.a[each.key].id }"), "ax bx"],
    ["through its provider", provider + keyed("b", "provider = cloud.at[each.key]"), "ax bx"],
    [
      "from a defaults block",
      `defaults "cloud_plain" { name = cloud_thing.a["y"].id }\nresource "cloud_plain" "p" {}\n${keyed("b", "zone = cloud_plain.p.id")}`,
      "ay bx cloud_plainp",
    ],
    ["as a trigger", keyed("b", "lifecycle { replace_triggered_by = [cloud_thing.a[each.key]] }"), "ax bx"],
    ["by a written depends_on", keyed("b", 'depends_on = [cloud_thing.a["y"]]'), "ay bx"],
    ["by a before", keyed("b") + keyed("c", "lifecycle { before = [cloud_thing.b[each.key]] }"), "bx cx"],
    ["with a key from a data source", data + keyed("b", "zone = cloud_thing.a[data.cloud_plain.key.name].id"), "ax bx"],
    [
      "with instances from a data source",
      data + thing("b", "for_each = toset([data.cloud_plain.key.name])", READS_A),
      "ax bx",
    ],
    [
      "with a key from a resource",
      keyed("c", 'zone = "y"') + keyed("b", "zone = cloud_thing.a[cloud_thing.c[each.key].zone].id"),
      "ay bx cx",
    ],
    [
      "and all where the key is not known yet",
      keyed("c") + keyed("b", "zone = cloud_thing.a[cloud_thing.c[each.key].id].id"),
      "ax ay bx cx",
    ],
    [
      "and all that a block without instances refers to",
      thing("c", "count = 0", 'zone = cloud_thing.a[["x"][count.index]].id') +
        keyed("b", 'zone = try(cloud_thing.c[0].id, "")'),
      "ax ay bx",
    ],
  ])("%s", async (_name, text, expected) => {
    expect(await planned(keyed("a") + text, { target: ['cloud_thing.b["x"]'] })).toBe(expected);
  });

  test.each([
    ["cloud_thing.a[count.index].id", "a1 b1"],
    ["cloud_thing.a[1 - count.index].id", "a0 b1"],
    ["local.ids[count.index]", "a1 b1"],
    ["element(cloud_thing.a[*].id, count.index)", "a0 a1 b1"],
  ])("by its index, in %s", async (expression, expected) => {
    const text = `locals { ids = cloud_thing.a[*].id }\n${counted("a")}${counted("b", `zone = ${expression}`)}`;
    expect(await planned(text, { target: ["cloud_thing.b[1]"] })).toBe(expected);
  });

  test("in JSON", async () => {
    const b = { for_each: "${cloud_thing.a}", zone: "${cloud_thing.a[each.key].id}" };
    const files = { "main.tf": keyed("a"), "b.tf.json": JSON.stringify({ resource: { cloud_thing: { b } } }) };
    expect(await planned(files, { target: ['cloud_thing.b["x"]'] })).toBe("ax bx");
  });

  test("and of a block that is named, only those that are", async () => {
    const text = keyed("a") + thing("b", "uses = values(cloud_thing.a)[*].id");
    expect(await planned(text, { target: ['cloud_thing.a["x"]', "cloud_thing.b"] })).toBe("ax b");
  });

  test("and refuses to pass over a sibling that has moved", async () => {
    const world = new World();
    await world.apply(keyed("old"));
    const text = `moved {\nfrom = cloud_thing.old\nto = cloud_thing.a\n}\n${keyed("a")}${keyed("b", READS_A)}`;
    await world.tryPlan(text, { target: ['cloud_thing.b["x"]'] });
    expect(world.errors).toContain('cloud_thing.old["y"] to cloud_thing.a["y"]');
  });
});

describe("a targeted destroy", () => {
  const destroyed = async (before, after = before, target = 'cloud_thing.a["x"]') => {
    const world = new World();
    await world.apply(before);
    world.cloud.strict = true;
    await world.apply(after, { mode: "destroy", target: [target] });
    return short(world.began.map((each) => each.replace("delete ", "")));
  };
  const chained = (name, from) => thing(name, `for_each = cloud_thing.${from}`, "uses = [each.value.id]");
  const inModule = {
    "main.tf": keyed("a") + 'module "m" {\nsource = "./m"\nfor_each = cloud_thing.a\nid = each.value.id\n}',
    "m/main.tf": 'variable "id" {}\n' + thing("b", "uses = [var.id]"),
  };
  const data = 'data "cloud_plain" "d" {\nfor_each = cloud_thing.a\nname = each.value.id\n}\n';

  test.each([
    ["by key", keyed("a") + keyed("b", READS_A) + chained("c", "b"), "ax bx cx"],
    ["in a module", inModule, "ax mxb"],
    ["through a data source", keyed("a") + data + keyed("b", "zone = data.cloud_plain.d[each.key].id"), "ax bx"],
    ["with depends_on", keyed("a") + keyed("b", "depends_on = [cloud_thing.a[each.key]]"), "ax bx"],
    ["as a whole", keyed("a") + keyed("b", "depends_on = [cloud_thing.a]"), "ax bx by"],
  ])("takes just the instances that read its target %s", async (_name, files, expected) => {
    expect(await destroyed(files)).toBe(expected);
  });

  test.each([
    ["was made from the target", keyed("b", 'uses = [cloud_thing.a["x"].id]'), keyed("b", READS_A)],
    ["no longer reads its block", keyed("b", "zone = cloud_thing.a[each.key].name"), keyed("b")],
    ["is no longer configured", keyed("b", "zone = cloud_thing.a[each.key].name"), ""],
  ])("takes a sibling that %s", async (_name, before, after) => {
    expect(await destroyed(keyed("a") + before, keyed("a") + after)).toBe("ax bx by");
  });
});

describe("an exclusion", () => {
  const all = thing("all", "uses = values(cloud_thing.a)[*].id");

  test("of an object that is to be deleted takes what reads its whole block", async () => {
    const world = new World();
    await world.apply(thing("a", 'for_each = toset(["z"])'));
    expect(await planned(keyed("a") + all, { exclude: ['cloud_thing.a["z"]'] }, world)).toBe("ax ay");
  });

  test("leaves outputs that are true, and reports nothing", async () => {
    const world = new World();
    const output = 'output "names" { value = values(cloud_thing.b)[*].name }\n';
    await world.apply(keyed("a") + keyed("b", READS_A) + all + output, { exclude: ['cloud_thing.a["x"]'] });
    expect([short(world.addresses), world.output("names"), world.warnings]).toEqual(["ay by", ["by"], ""]);
  });
});

describe("a refresh is kept for just the target of the instance that changed", () => {
  test.each([
    ["notify", "lifecycle { notify = [cloud_thing.b[each.key]] }", ""],
    ["subscribe", "", "lifecycle { subscribe = [cloud_thing.a[each.key]] }"],
  ])("with %s, where the target is left out", async (_name, source, target) => {
    const world = new World();
    const text = (tag) => keyed("a", `tags = { t = ${tag} }`, source) + keyed("b", target);
    await world.apply(text(1));
    await world.apply(text(2), { target: ['cloud_thing.a["x"]'] });
    expect(short([...world.state.objects].flatMap(([id, { tainted }]) => (tainted ? [id] : [])))).toBe("bx");
  });
});

describe("leaving out a replacement", () => {
  const leftOut = async (before, after, chosen) => {
    const world = new World();
    await world.apply(before);
    const plan = await world.plan(after);
    const ids = new Set(new OperationGraph(plan.operations).leftOut([chosen]).keys());
    world.cloud.strict = JSON.stringify(after).includes("zone = cloud");
    await world.execute({ ...plan, leftOut: ids });
    expect(world.errors).toBe("");
    return short(ids);
  };
  const REPLACED = `${READS_A}\nzone = cloud_thing.a[each.key].id`;
  const FIRST = "lifecycle { create_before_destroy = true }";

  test.each([
    ["takes the update that reads it", "", READS_A, "a", "ax bx"],
    ["takes the replacement that reads it", "", REPLACED, "a", "ax bx"],
    ["keeps what the old object uses", "", REPLACED, "b", "ax bx"],
    ["keeps what an object that is not updated uses", FIRST, READS_A, "b", "ax bx"],
  ])("%s, and no sibling", async (_name, a, b, chosen, expected) => {
    const text = (zone) => keyed("a", `zone = ${zone}`, a) + keyed("b", b);
    expect(await leftOut(text(1), text(2), `cloud_thing.${chosen}["x"]`)).toBe(expected);
  });

  test("or a delete keeps to its instance of a module", async () => {
    const call = (keys) => `module "m" {\nsource = "./m"\nfor_each = toset(${keys})\n}`;
    const files = (keys) => ({
      "main.tf": call(keys),
      "m/main.tf": thing("a") + thing("b", "uses = [cloud_thing.a.id]"),
    });
    expect(await leftOut(files('["x", "y"]'), files("[]"), 'module.m["x"].cloud_thing.b')).toBe("mxa mxb");
  });

  test("keeps the instance that the old object was made from", async () => {
    const before = keyed("a", "zone = 1") + keyed("b", REPLACED.replaceAll("each.key", '"y"'));
    expect(await leftOut(before, keyed("a", "zone = 2") + keyed("b", REPLACED), 'cloud_thing.b["x"]')).toBe(
      "ax ay bx by",
    );
  });
});

test("an instance whose provider is not known yet defers only what reads it", async () => {
  const endpoint = 'each.key == "x" ? "here" : cloud_thing.server.id';
  const provider = `provider "cloud" {\nalias = "at"\nfor_each = toset(["x", "y"])\nendpoint = ${endpoint}\n}\n`;
  const text = thing("server") + provider + keyed("a", "provider = cloud.at[each.key]") + keyed("b", READS_A);
  const world = new World();
  const plan = await world.plan(text);
  expect(short(plan.deferred.map(({ address }) => formatPattern(address)))).toBe("ay by");
  await world.execute(plan);
  expect([short(world.addresses), world.errors]).toEqual(["ax bx server", ""]);
});

test("a condition that fails on an unchanged instance during the apply skips only its reader", async () => {
  const holds = 'each.key == "y" || cloud_thing.new.id == ""';
  const condition = `lifecycle {\npostcondition {\ncondition = ${holds}\nerror_message = "No."\n}\n}`;
  const world = new World();
  await world.apply(keyed("a"));
  await world.tryApply(thing("new") + keyed("a", condition) + keyed("b", READS_A));
  expect([short(world.addresses), world.errors]).toEqual(["ax ay by new", expect.stringContaining("No.")]);
});

test.each([
  ["names no instance", '"${each.key}z"', 'There is no instance cloud_thing.a["xz"]'],
  ["is not known", 'cloud_thing.a["x"].id', "must be a string that is known during the plan"],
])("a key in depends_on that %s is an error", async (_name, key, message) => {
  const world = new World();
  await world.tryPlan(keyed("a") + keyed("b", `depends_on = [cloud_thing.a[${key}]]`));
  expect(world.errors).toContain(message);
});

const pinging = (tag) => `action "cloud_ping" "p" {}
  ${thing("c", `name = ${tag}`, "lifecycle {\naction_trigger {\nevents = [after_update]\nactions = [action.cloud_ping.p]\n}\n}")}`;

test.each([
  ["without actions", () => ""],
  ["with an action", pinging],
])("a key from a file that has changed since the plan ends an apply %s with an error", async (_name, more) => {
  const [world, folder] = [new World(), new Folder({ key: "x" })];
  const text = (tag) => `locals { key = file("${folder.path("key")}") }
    ${more(tag)}
    ${thing("b", `tags = { t = ${tag} }`, "zone = cloud_thing.a[local.key].id")}
    ${keyed("a", `tags = { t = each.key == "y" ? ${tag} : 0 }`)}`;
  await world.apply(text(1));
  const plan = await world.plan(text(2));
  folder.write({ key: "y" });
  await world.execute(plan);
  expect(world.errors).toContain("These files have changed since the plan");
});

test("so does a key that a provider on the old SDK gives otherwise than it planned", async () => {
  const world = new World();
  const create = world.cloud.create.bind(world.cloud);
  world.cloud.create = () => {
    const provider = create();
    return { ...provider, apply: async (request) => ({ ...(await provider.apply(request)), legacy: true }) };
  };
  const text = (tag) => `${thing("key", 'name = "key"', `tags = { k = "x", t = ${tag} }`)}
    ${thing("b", `tags = { t = ${tag} }`, "zone = cloud_thing.a[cloud_thing.key.tags.k].id")}
    ${keyed("a", `tags = { t = each.key == "y" ? ${tag} : 0 }`, "depends_on = [cloud_thing.key]")}`;
  await world.apply(text(1));
  const tags = mapValue(STRING, [["k", stringValue("y")]]);
  world.cloud.faults["update key"] = (value) => ({ value: objectValue([...value.entries, ["tags", tags]]) });
  await world.tryApply(text(2));
  expect(world.errors).toContain('Something now reads cloud_thing.a["y"]');
});
