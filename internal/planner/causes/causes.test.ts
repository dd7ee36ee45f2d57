import fc from "fast-check";
import { expect, test } from "vitest";
import { World } from "../../../testdata/world.js";
import { objectId } from "../../addresses/resource.ts";
import { causeTrees, expandCauses } from "../../plan/cause-tree.ts";
import { CausesJson } from "../../render/json/causes.ts";

/** Applies the configuration with `@` as 1, and plans it with `@` as 2. */
async function edited(files, options = {}, between = (_world) => {}) {
  const at = (version: string) =>
    Object.fromEntries(
      Object.entries(typeof files === "string" ? { "main.tf": files } : files).map(([name, text]) => [
        name,
        String(text).replaceAll("@", version),
      ]),
    );
  const world = new World();
  await world.apply(at("1"));
  between(world);
  return world.plan(at("2"), options);
}

const short = (id: string) => id.replaceAll("cloud_thing.", "");
const causesIn = (plan) =>
  Object.fromEntries(
    plan.changes
      .filter(({ action }) => action !== "no-op")
      .map(({ address, causedBy = [] }) => [
        short(objectId(address)),
        expandCauses(causedBy, plan.causeGroups).map(short),
      ]),
  );
const rootsIn = (plan) =>
  causeTrees(plan).map(({ cause, changes }) => `${cause.kind} ${short(cause.subject)}: ${changes.length}`);
const thing = (name: string, ...lines: string[]) => `resource "cloud_thing" "${name}" {\n${lines.join("\n")}\n}\n`;

const REPLACED = thing("a", "count = 3", 'name = "n${count.index}"', 'zone = "z@"');

test.each([
  ["cloud_thing.a[1].id", [1]],
  ["cloud_thing.a[local.one].id", [1]],
  ["element(cloud_thing.a[*].id, 4)", [1]],
  ["local.ids[1]", [1]],
  ["local.by_name.n1.id", [1]],
  ['lookup(local.by_name, "n2", null).id', [2]],
  ['[for a in cloud_thing.a : a.id if a.name != "n0"][0]', [1]],
  ['join(",", [for a in cloud_thing.a : a.id if a.name != "n0"])', [1, 2]],
  ["flatten([[cloud_thing.a[2].id], local.ids])[1]", [0]],
  ['concat(["x"], local.ids)[3]', [2]],
  ["merge({ k = cloud_thing.a[0].id }, { k = cloud_thing.a[2].id }).k", [2]],
  ['zipmap(["p", "q", "r"], local.ids).q', [1]],
  ["values(local.by_name)[2].id", [2]],
  ["try(cloud_thing.a[7].id, cloud_thing.a[0].id)", [0]],
  ["local.one == 1 ? cloud_thing.a[0].id : cloud_thing.a[1].id", [0]],
  ['"${cloud_thing.a[0].name}-${cloud_thing.a[2].id}"', [2]],
  ['"${length(cloud_thing.a)}-${cloud_thing.a[2].zone}"', [2]],
  ['join(",", local.ids)', [0, 1, 2]],
  ["module.pass[1].out", [1]],
  // Which arm was taken would give the secret away.
  ["sensitive(true) ? cloud_thing.a[0].id : cloud_thing.a[1].id", [0, 1]],
])("%s is caused by the instances %j", async (expression, keys) => {
  const plan = await edited({
    "main.tf": `${REPLACED}${thing("b", `name = ${expression}`)}
      locals {
        one     = 1
        ids     = cloud_thing.a[*].id
        by_name = { for a in cloud_thing.a : a.name => a }
      }
      module "pass" {
        source = "./pass"
        count  = 3
        in     = local.ids[count.index]
      }`,
    "pass/main.tf": 'variable "in" {}\noutput "out" { value = var.in }',
  });
  expect(causesIn(plan).b).toEqual(keys.map((key) => `a[${key}]`));
});

test("each.value, a dynamic block, a trigger and a notification lead to their own instance", async () => {
  const keyed = 'for_each = toset(["x", "y"])';
  const plan = await edited(
    thing("a", keyed, 'zone = "z@"') +
      thing("each", "for_each = cloud_thing.a", "name = each.value.id") +
      thing("rules", 'dynamic "rule" {', 'for_each = [cloud_thing.a["y"]]', "content { port = rule.value.id }", "}") +
      thing("triggered", keyed, "lifecycle { replace_triggered_by = [cloud_thing.a[each.key]] }") +
      thing("told", 'lifecycle { subscribe = [cloud_thing.a["x"]] }'),
  );
  expect(causesIn(plan)).toMatchObject({
    'each["y"]': ['a["y"]'],
    rules: ['a["y"]'],
    'triggered["x"]': ['a["x"]'],
    told: ['a["x"]'],
  });
});

test("neither an order nor a value that stays the same is a cause", async () => {
  const plan = await edited(
    thing("a", 'name = "n@"') + thing("b", 'name = "b@"', "uses = [cloud_thing.a.id]", "depends_on = [cloud_thing.a]"),
  );
  expect(causesIn(plan)).toEqual({ a: [], b: [] });
});

test.each([
  ["zone = var.env", "zone = upper(var.env)", { kind: "edit" }],
  ['zone = upper("${var.env}x")', 'zone = lower("${var.env}x")', { kind: "variable", uncertain: true }],
  ["", "zone = var.env", { kind: "variable", uncertain: true }],
])("an edit from %j to %j is not put down to the variable for certain", async (before, after, cause) => {
  const world = new World();
  await world.apply(variable("env", '"prod"') + thing("a", before));
  expect((await world.plan(variable("env", '"prod"') + thing("a", after))).rootCauses).toMatchObject([cause]);
});

const variable = (name: string, value: string) => `variable "${name}" { default = ${value} }\n`;

test.each([
  [
    "a variable behind many",
    variable("v", '"v@"') + thing("a", "count = 50", 'name = "${var.v}-${count.index}"'),
    ["variable var.v: 50"],
  ],
  [
    "the one of two variables",
    variable("p", '"shop"') + variable("q", '"v@"') + thing("a", 'name = "${var.p}-${var.q}"'),
    ["variable var.q: 1"],
  ],
  ["the text beside a variable", variable("p", '"shop"') + thing("a", 'name = "${var.p}-v@"'), ["edit a: 1"]],
  [
    "a variable that chooses",
    variable("v", "@") + thing("a", 'name = var.v > 1 ? "large" : "small"'),
    ["variable var.v: 1"],
  ],
  [
    "a variable that is unchanged elsewhere",
    variable("net", '"10.0.0.0/16"') + thing("a", "name = var.net") + thing("b", "name = cidrsubnet(var.net, 8, @)"),
    ["edit b: 1"],
  ],
  [
    "one key of a local",
    `${variable("env", '"prod"')}locals { tags = { env = var.env, team = "t@" } }\n${thing("a", "count = 2", 'tags = merge(local.tags, { n = "x" })')}`,
    ["edit local.tags: 2"],
  ],
  ["a lowered count", thing("a", "count = 3 - @"), ["instances a: 1"]],
  [
    "a count from a variable",
    variable("n", "@") + thing("a", "count = var.n") + thing("b", "count = length(cloud_thing.a)"),
    ["variable var.n: 2"],
  ],
  ["a switch", variable("on", "@") + thing("z") + thing("a", "count = var.on > 1 ? 2 : 0"), ["variable var.on: 2"]],
  ["a new and a removed block", thing("a@", 'name = "n@"'), ["removed a1: 1", "added a2: 1"]],
  [
    "a data source's argument",
    `${variable("v", '"v@"')}data "cloud_plain" "d" { name = var.v }\n${thing("a", "name = data.cloud_plain.d.id")}`,
    ["variable var.v: 1"],
  ],
  [
    "a read that is put off",
    `${thing("a", 'zone = "z@"')}data "cloud_plain" "d" {\nname = "d"\ndepends_on = [cloud_thing.a]\n}\n${thing("b", "name = data.cloud_plain.d.id")}`,
    ["edit a: 3"],
  ],
  [
    "a replacement of its own, beside another's change",
    variable("v", '"v@"') + thing("a", 'name = "n@"') + thing("b", "name = cloud_thing.a.name", "zone = var.v"),
    ["variable var.v: 1", "edit a: 1"],
  ],
])("the root cause: %s", async (_, text, roots) => {
  expect(rootsIn(await edited(text))).toEqual(roots);
});

test("a root cause has its attribute, its line and what feeds it", async () => {
  const plan = await edited({
    "main.tf": `${variable("v", '"v@"')}locals { l = var.v }\nmodule "m" {\nsource = "./m"\nzone = local.l\n}`,
    "m/main.tf": `variable "zone" {}\n${thing("a", 'name = "a"', "zone = var.zone")}`,
  });
  expect(plan.rootCauses).toEqual([{ kind: "variable", subject: "var.v", location: { file: "main.tf", line: 1 } }]);
  expect(plan.changes[0].differences).toEqual([
    { attribute: "zone", location: { file: "m/main.tf", line: 4 }, fedBy: ["module.m.var.zone", "local.l", "var.v"] },
  ]);
});

const PAIR =
  thing("a", 'name = "a"', 'zone = "z"', "lifecycle { ignore_changes = [tags] }") +
  thing("b", "uses = [cloud_thing.a.id]", "tags = cloud_thing.a.tags");

test.each([
  ["undone", (cloud) => (cloud.named("a").zone = "other"), ["drift a: 2"]],
  ["a delete", (cloud) => cloud.things.delete(cloud.named("a").id), ["drift a: 2"]],
  ["ignored, and read by another", (cloud) => (cloud.named("a").tags = { k: "v" }), ["drift a: 1"]],
])("drift that is %s", async (_, drift, roots) => {
  expect(rootsIn(await edited(PAIR, {}, ({ cloud }) => drift(cloud)))).toEqual(roots);
});

test("-replace, a taint, and a data source's new result", async () => {
  expect(rootsIn(await edited(PAIR, { replace: ["cloud_thing.a"] }))).toEqual(["requested a: 2"]);
  const rewrite =
    (id: string, change) =>
    ({ state: { objects } }) =>
      objects.set(id, change(objects.get(id)));
  const taint = rewrite("cloud_thing.a", (object) => ({ ...object, tainted: true }));
  expect(rootsIn(await edited(PAIR, {}, taint))).toEqual(["tainted a: 2"]);

  const reading = `data "cloud_plain" "d" { name = "d" }\n${thing("a", "name = data.cloud_plain.d.id")}`;
  const older = (world) => {
    rewrite("data.cloud_plain.d", (object) => ({ ...object, attributes: { name: "d", id: "old" } }))(world);
    rewrite("cloud_thing.a", (object) => ({ ...object, attributes: { ...object.attributes, name: "old" } }))(world);
  };
  expect(rootsIn(await edited(reading, { refresh: false }, older))).toEqual(["data data.cloud_plain.d: 1"]);
});

test("a first plan has one root cause, and a plan without changes has none", async () => {
  const world = new World();
  expect(rootsIn(await world.plan(PAIR + REPLACED.replace('"a"', '"c"')))).toEqual(["first : 5"]);
  await world.apply(PAIR);
  expect((await world.plan(PAIR)).rootCauses).toBeUndefined();
});

test("many readers of many changes share one list, in the plan and in its JSON", async () => {
  const text = thing("a", "count = 400") + thing("b", "count = 400", 'name = join(",", cloud_thing.a[*].id)');
  const plan = await new World().plan(text);
  expect(plan.causeGroups.map(({ length }) => length)).toEqual([400]);
  const [json, reader] = [new CausesJson(plan), plan.changes.at(-1)];
  expect([json.causedBy(reader), json.details(reader).caused_by_groups]).toEqual([["cloud_thing.a[0]"], [0]]);
  expect(json.overview.cause_groups[0]).toHaveLength(400);
});

test("a long chain of locals does not overflow the stack", async () => {
  const chain = Array.from({ length: 5000 }, (_, at) => `l${at + 1} = local.l${at}`).join("\n");
  const plan = await new World().plan(
    `${thing("a")}locals {\nl0 = cloud_thing.a\n${chain}\n}\n${thing("b", "name = local.l5000.id")}`,
  );
  expect(causesIn(plan).b).toEqual(["a"]);
});

test("nested loops are traced without doubling the work at each", async () => {
  const loops = Array.from({ length: 30 }).reduce<string>(
    (inner) => `[for x in ${inner} : coalesce(x, x) if x != "" || true]`,
    "[cloud_thing.a.name]",
  );
  expect(causesIn(await edited(thing("a", 'name = "n@"') + thing("b", `uses = ${loops}`))).b).toEqual(["a"]);
});

test("a configuration in JSON has causes too", async () => {
  const things = { a: { zone: "z@" }, b: { rule: [{ port: "${cloud_thing.a.id}" }], tags: { k: "v" } } };
  const plan = await edited({ "main.tf.json": JSON.stringify({ resource: { cloud_thing: things } }) });
  expect([causesIn(plan), rootsIn(plan)]).toEqual([{ a: [], b: ["a"] }, ["edit a: 2"]]);
});

test("in any graph, a change is caused by exactly the replaced objects that it uses", async () => {
  const node = fc.record({ uses: fc.uniqueArray(fc.nat(5)), isEdited: fc.boolean(), isBound: fc.boolean() });
  const property = fc.asyncProperty(fc.array(node, { minLength: 2, maxLength: 6 }), async (nodes) => {
    const [replaced, expected] = [new Set<string>(), {}];
    const blocks = nodes.map(({ uses, isEdited, isBound }, at) => {
      const used = uses.filter((other) => other < at).map((other) => `t${other}`);
      const causes = used.filter((name) => replaced.has(name));
      if (isEdited || causes.length > 0) expected[`t${at}`] = causes;
      if (isEdited || (isBound && causes.length > 0)) replaced.add(`t${at}`);
      const ids = `[${used.map((name) => `cloud_thing.${name}.id`).join()}]`;
      return thing(`t${at}`, `uses = ${ids}`, `zone = "z${isEdited ? "@" : ""}\${join(",", ${isBound ? ids : "[]"})}"`);
    });
    const plan = await edited(blocks.join(""));
    expect(causesIn(plan)).toEqual(expected);
    expect(causeTrees(plan).flatMap(({ changes }) => changes)).toHaveLength(Object.keys(expected).length);
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});
