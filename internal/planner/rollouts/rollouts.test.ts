import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { World } from "../../../testdata/world.js";
import { objectId } from "../../addresses/resource.ts";
import { unfinishedMembers } from "../../objects/rollout-notes.ts";
import { batchSentence } from "../../render/rollouts.ts";
import { OperationGraph } from "../../ui/review/operation-graph.ts";
import { Review } from "../../ui/review/review.ts";
import { subjectOf } from "../../ui/review/subject.ts";

const SEED = Number(process.env.CAIRN_TEST_SEED ?? 18);
const RUNS = 20 * Number(process.env.CAIRN_TEST_RUNS ?? 1);

interface Fleet {
  /** The version of each member. */
  readonly versions: Record<string, number>;
  readonly settings?: string;
  readonly link?: "reference" | "depends_on" | "module";
  readonly createFirst?: boolean;
  readonly extra?: string;
}

/** Each member is a node and a check of it, both replaced by a new version. They are named as in `node a`. */
function fleet({ versions, settings = "batch = 1", link = "depends_on", createFirst = false, extra = "" }: Fleet) {
  const blocks = (head, key, version, order) => `
    resource "cloud_thing" "node" {
      ${head}
      name = "node \${${key}}"
      zone = ${version}
      lifecycle { create_before_destroy = ${createFirst} }
    }
    resource "cloud_thing" "check" {
      ${head}
      name = "check \${${key}}"
      zone = ${version}
      ${order}
    }`;
  const each = `for_each = ${JSON.stringify(versions)}`;
  const rollout = (resources) => `rollout "web" {\nresources = [${resources}]\n${settings}\n}\n${extra}`;
  if (link === "module") {
    const call = `module "m" {\nsource = "./m"\n${each}\nkey = each.key\nrelease = each.value\n}\n`;
    const inner = blocks("", "var.key", "var.release", "uses = [cloud_thing.node.id]");
    return { "main.tf": call + rollout("module.m"), "m/main.tf": `variable "key" {}\nvariable "release" {}${inner}` };
  }
  const order = link === "reference" ? "uses = [cloud_thing.node[each.key].id]" : "depends_on = [cloud_thing.node]";
  return `${blocks(each, "each.key", "each.value", order)}\n${rollout("cloud_thing.node, cloud_thing.check")}`;
}

const all = (version, keys = "abcd") => Object.fromEntries(keys.split("").map((key) => [key, version]));
const batchesOf = ({ rollouts }) => rollouts?.[0].batches.map((batch) => batch.map(({ key }) => key).join("")) ?? [];
const touched = (world) => [...new Set(world.cloud.calls.map((call) => call.at(-1)))].join("");
const unfinished = (world) => [...world.state.objects.values()].flatMap(unfinishedMembers);
const refuse = () => ({ error: "refused" });

async function deployed(files) {
  const world = new World();
  await world.apply(files);
  world.cloud.calls = [];
  return world;
}

const KEYS = "abcdef";
const versions = fc.dictionary(fc.constantFrom(...KEYS.split("")), fc.integer({ min: 1, max: 2 }), { minKeys: 3 });
const scenario = fc.record({
  before: versions,
  after: versions,
  sizes: fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 1, maxLength: 2 }),
  link: fc.constantFrom("reference", "depends_on", "module"),
  createFirst: fc.boolean(),
  mode: fc.constantFrom("normal", "normal", "normal", "destroy"),
  delays: fc.array(fc.nat(3), { minLength: 5, maxLength: 5 }),
});

test("no more than a batch is ever under way, and each member keeps its own order", async () => {
  const holds = async ({ before, after, sizes, mode, delays, ...shape }) => {
    const settings = `batch = ${JSON.stringify(sizes)}`;
    const world = await deployed(fleet({ ...shape, settings, versions: before }));
    world.cloud.strict = true;
    let flushes = 0;
    const flush = async () => {
      for (let turn = delays[flushes++ % delays.length]; turn > 0; turn--) await setImmediate();
    };
    await world.apply(fleet({ ...shape, settings, versions: after }), { mode, parallelism: 10, flush });

    const wanted = mode === "destroy" ? {} : after;
    const changed = KEYS.split("").filter((key) => before[key] !== wanted[key]);
    const queue = [...changed.filter((key) => wanted[key]), ...changed.filter((key) => !wanted[key])];
    const batchOf = {};
    for (let at = 0; queue.length > 0; at++)
      for (const key of queue.splice(0, sizes[at] ?? sizes.at(-1))) batchOf[key] = at;
    const { calls } = world.cloud;
    const order = calls.map((call) => batchOf[call.at(-1)]);
    expect(order).toEqual(order.toSorted((a, b) => a - b));
    expect(touched(world).split("").sort()).toEqual(changed);
    for (const key of changed.filter((each) => wanted[each]))
      expect(calls.indexOf(`create node ${key}`)).toBeLessThan(calls.indexOf(`create check ${key}`));
    expect(unfinished(world)).toEqual([]);
  };
  await fc.assert(fc.asyncProperty(scenario, holds), { seed: SEED, numRuns: RUNS });
});

test.each(["depends_on", "module"])(
  "after a crash at any point, that member goes first and alone (%s)",
  async (link) => {
    const world = await deployed(fleet({ link, versions: all(1, "abc") }));
    await world.apply(fleet({ link, versions: all(2, "abc") }));
    expect(world.secured).toHaveLength(12);
    for (const [at, state] of world.secured.entries()) {
      const resumed = Object.assign(new World(), { state, cloud: world.cloud });
      const plan = await resumed.plan(fleet({ link, versions: all(3, "abc"), settings: "batch = 3" }), {
        refresh: false,
      });
      const key = world.cloud.calls[at].at(-1);
      expect(batchesOf(plan)).toEqual([key, "abc".replace(key, "")]);
    }
  },
);

test.each([
  ['[1, "50%"]', ["a", "bcd", "ef"]],
  ['"10%"', "abcdef".split("")],
  ['"100%"', ["abcdef"]],
  ["local.size", ["abcd", "ef"]],
])("batch = %s", async (batch, expected) => {
  const files = fleet({ versions: all(1, KEYS), settings: `batch = ${batch}`, extra: "locals { size = 4 }" });
  expect(batchesOf(await new World().plan(files))).toEqual(expected);
});

test("a member without a change takes no place, and a percentage still counts it", async () => {
  const world = await deployed(fleet({ versions: all(1) }));
  const plan = await world.plan(fleet({ versions: { a: 1, b: 2, c: 2, d: 2 }, settings: 'batch = "50%"' }));
  expect(batchesOf(plan)).toEqual(["bc", "d"]);
});

test.each([
  [0, "a", "a"],
  [1, "a", "abcd"],
  [1, "ac", "abc"],
  ['"50%"', "abc", "abc"],
])("with max_failures = %s and %s failing, %s are touched", async (most, failing, expected) => {
  const world = await deployed(fleet({ versions: all(1) }));
  for (const key of failing) world.cloud.faults[`create check ${key}`] = refuse;
  await world.tryApply(fleet({ versions: all(2), settings: `batch = 1\nmax_failures = ${most}` }));
  expect(touched(world)).toBe(expected);
  expect(unfinished(world).sort()).toEqual(failing.split("").map((key) => `rollout.web["${key}"]`));
});

test("a member that failed stops the next run too, until it passes", async () => {
  const world = await deployed(fleet({ versions: all(1) }));
  world.cloud.faults["create check c"] = refuse;
  await world.tryApply(fleet({ versions: all(2) }));
  world.cloud.calls = [];
  const next = fleet({ versions: all(3), settings: "batch = 2" });
  await world.tryApply(next, { parallelism: 10 });
  expect(touched(world)).toBe("c");
  world.cloud.faults = {};
  await world.apply(next);
  expect([touched(world), unfinished(world)]).toEqual([expect.stringMatching(/^c(ab|ba)d$/), []]);
});

test("a member that fails before it changes anything stops the rollout too", async () => {
  const world = new World();
  await world.tryApply(`
    resource "cloud_thing" "gate" { name = "x" }
    resource "cloud_thing" "node" {
      count = 2
      name  = count.index
      lifecycle {
        precondition {
          condition     = cloud_thing.gate.id == (count.index == 0 ? "none" : "id-1")
          error_message = "No."
        }
      }
    }
    rollout "web" {
      resources = [cloud_thing.node]
      batch     = 1
    }`);
  expect(world.cloud.calls).toEqual(["create x"]);
});

test("a member that the review leaves out holds up no later batch", async () => {
  const world = await deployed(fleet({ versions: all(1) }));
  const plan = await world.plan(fleet({ versions: all(2) }));
  const chosen = plan.changes.filter(({ address }) => address.key === "a").map(({ address }) => objectId(address));
  await world.execute({ ...plan, leftOut: new OperationGraph(plan.operations).leftOut(chosen) });
  expect([touched(world), world.errors]).toEqual(["bcd", ""]);
});

test("the review shows each change's batch, and lists those that remain before it applies", async () => {
  const plan = await new World().plan(fleet({ versions: all(1), settings: "batch = [1, 3]" }));
  const review = new Review(subjectOf(plan), "apply");
  const textOf = (lines) => lines.map((line) => line.map(({ text }) => text).join("")).join("\n");
  expect(textOf(review.details.entry(review.changes.get('cloud_thing.node["b"]')))).toContain("web: batch 2 of 2");
  expect(textOf(review.confirmation(['cloud_thing.node["c"]'], 80))).toMatch(/batch 1: a\n +batch 2: b, d/);
});

test("a notification between its blocks stays within each member", async () => {
  const files = (versions) => `
    resource "cloud_thing" "conf" {
      for_each = ${JSON.stringify(versions)}
      name     = "\${each.value} \${each.key}"
      lifecycle { notify = [cloud_thing.app] }
    }
    resource "cloud_thing" "app" {
      for_each = ${JSON.stringify(versions)}
      name     = each.key
    }
    rollout "web" {
      resources = [cloud_thing.conf, cloud_thing.app]
      batch     = 1
    }`;
  const world = await deployed(files(all(1)));
  await world.apply(files({ ...all(1), b: 2, d: 2 }), { parallelism: 10 });
  expect(touched(world)).toBe("bd");
});

const NODES = (shared, lifecycle = "") => `
  resource "cloud_thing" "shared" {
    ${shared}
  }
  resource "cloud_thing" "node" {
    count = 3
    name  = count.index
    zone  = "\${cloud_thing.shared.name}\${cloud_thing.shared.zone}"
    uses  = [cloud_thing.shared.id]
    ${lifecycle}
  }
  rollout "web" {
    resources = [cloud_thing.node]
    batch     = 1
  }`;

test("what all members use is updated before the first of them is replaced", async () => {
  const world = await deployed(NODES('name = "old"\nzone = 1'));
  await world.apply(NODES('name = "new"\nzone = 1'));
  expect(world.cloud.calls.filter((call) => call !== "update new").join()).toBe(
    "delete 0,create 0,delete 1,create 1,delete 2,create 2",
  );
  expect(world.warnings).toBe("");
});

test("what all members use can be replaced only if it is created first", async () => {
  const world = await deployed(NODES('name = "s"\nzone = 1'));
  world.cloud.strict = true;
  await world.tryPlan(NODES('name = "s"\nzone = 2'));
  expect(world.errors).toMatch(/contradict a dependency[^]*destroy of cloud_thing.shared waits for the destroy of/);
  await world.apply(NODES('name = "s"\nzone = 2\nlifecycle { create_before_destroy = true }'));
  expect(world.cloud.calls.at(-1)).toBe("delete s");
});

const READER = 'resource "cloud_thing" "dns" {\nname = "dns"\nuses = values(cloud_thing.node)[*].id\n}';
const behindDns = (version) =>
  fleet({ versions: all(version, "abc"), link: "reference", createFirst: true, extra: READER });
const ofNodes = ({ cloud }) => cloud.calls.filter((call) => !call.includes("check")).sort(byDeletes);
const byDeletes = (a, b) => (a.startsWith("delete") && b.startsWith("delete") ? a.localeCompare(b) : 0);

test("old members that one resource uses go after it has changed, and stay if a batch fails", async () => {
  const world = await deployed(behindDns(1));
  world.cloud.strict = true;
  world.cloud.faults["create check b"] = refuse;
  await world.tryApply(behindDns(2), { parallelism: 10 });
  expect([ofNodes(world), unfinished(world)]).toEqual([["create node a", "create node b"], ['rollout.web["b"]']]);
  Object.assign(world.cloud, { faults: {}, calls: [] });
  await world.plan(behindDns(2));
  expect(world.warnings).toContain("cloud_thing.dns uses the members of rollout.web");
  await world.apply(behindDns(2), { parallelism: 10 });
  expect(ofNodes(world).join()).toBe("create node c,update dns,delete node a,delete node b,delete node c");
  expect(unfinished(world)).toEqual([]);
});

const named = (name, rollout = true) => `
  resource "cloud_thing" "${name}" {
    count = 3
    name  = "${name} \${count.index}"
  }
  ${rollout ? `rollout "web" {\nresources = [cloud_thing.${name}]\nbatch = 1\n}` : ""}`;

test.each([
  ["created", [named("old")]],
  ["unchanged", [named("old", false), named("old")]],
])("a block that is removed goes in the batches of the rollout in which it was %s", async (_how, history) => {
  const world = new World();
  for (const files of history) await world.apply(files);
  Object.assign(world.cloud, { calls: [], faults: { "create new 1": refuse } });
  await world.tryApply(named("new"), { parallelism: 10 });
  expect(touched(world)).toBe("01");
  Object.assign(world.cloud, { calls: [], faults: {} });
  await world.apply(named("new"), { parallelism: 10 });
  const [first, ...rest] = world.cloud.calls;
  expect([first, new Set(rest)]).toEqual(["create new 1", new Set(["create new 2", "delete old 2"])]);
});

test("a module call that is removed does too, and a block that had left the rollout does not", async () => {
  const world = await deployed(fleet({ versions: all(1, "ab"), link: "module" }));
  expect(batchesOf(await world.plan(named("new")))).toEqual(["0", "1", "2", "a", "b"]);
  const left = await deployed(named("old"));
  await left.apply(named("old", false));
  const [{ batches }] = (await left.plan(named("new"))).rollouts;
  expect(batches[0][0].objects).toEqual(["cloud_thing.new[0]"]);
});

test("each batch is announced as it begins, and so is a stop", async () => {
  const world = await deployed(fleet({ versions: all(1) }));
  world.cloud.faults["create check c"] = refuse;
  const lines = [];
  const listener = (event) => event.type === "batch" && lines.push(batchSentence(event));
  await world.tryApply(fleet({ versions: all(2), settings: "batch = [1, 2]" }), { listener });
  expect(lines).toEqual([
    "rollout.web: Starting batch 1 of 3: a",
    "rollout.web: Starting batch 2 of 3: b, c",
    "rollout.web: Stopped at batch 2 of 3, since c did not succeed",
  ]);
});

test("a member that reads all the others is an error at that reference", async () => {
  const world = new World();
  await world.tryPlan(
    fleet({ versions: all(1), link: "reference" }).replace(
      "[cloud_thing.node[each.key].id]",
      "values(cloud_thing.node)[*].id",
    ),
  );
  expect(world.errors).toMatch(/check\["a"\] waits for cloud_thing.node\["b"\]: a reference, at main.tf:12/);
});

test("a batch with a deferred part ends in the next round, before another begins", async () => {
  const files = `
    resource "cloud_thing" "node" {
      for_each = toset(["a", "b"])
      name     = "node \${each.key}"
    }
    provider "cloud" {
      alias    = "on"
      for_each = toset(["a", "b"])
      endpoint = cloud_thing.node[each.key].id
    }
    resource "cloud_thing" "setup" {
      for_each = toset(["a", "b"])
      provider = cloud.on[each.key]
      name     = "setup \${each.key}"
    }
    rollout "web" {
      resources = [cloud_thing.node, cloud_thing.setup]
      batch     = 1
    }`;
  const world = new World();
  for (let round = 0; round < 3; round++) await world.apply(files);
  expect(world.cloud.calls).toEqual([
    "create node a",
    "create setup a at id-1",
    "create node b",
    "create setup b at id-3",
  ]);
  expect(unfinished(world)).toEqual([]);
});

test("an action that follows a change belongs to its batch", async () => {
  const world = new World();
  world.cloud.faults["ping 1"] = refuse;
  await world.tryApply(`
    action "cloud_ping" "check" {
      count = 3
      config { text = count.index }
    }
    resource "cloud_thing" "node" {
      count = 3
      name  = count.index
      lifecycle {
        action_trigger {
          events  = [after_create]
          actions = [action.cloud_ping.check[count.index]]
        }
      }
    }
    rollout "web" {
      resources = [cloud_thing.node]
      batch     = 1
    }`);
  expect(world.cloud.calls).toEqual(["create 0", "ping 0", "create 1", "ping 1"]);
});

test("the edges grow linearly with the members", async () => {
  const edges = async (count) => {
    const versions = (version) => Object.fromEntries(Array.from({ length: count }, (_, at) => [at, version]));
    const world = await deployed(fleet({ versions: versions(1), settings: 'batch = "50%"' }));
    const { operations } = await world.plan(fleet({ versions: versions(2), settings: 'batch = "50%"' }));
    return operations.flatMap(({ after }) => after).length;
  };
  expect(await edges(80)).toBeLessThan(4.2 * (await edges(20)));
});

test.each([
  ["resources = []\nbatch = 1", "Name at least one"],
  ["resources = [cloud_thing.many]", '"batch" is required'],
  ["resources = [cloud_thing.one]\nbatch = 1", "neither count nor for_each"],
  ["resources = [cloud_thing.many[0]]\nbatch = 1", "without a key"],
  ["resources = [cloud_thing.many, cloud_thing.many]\nbatch = 1", "already"],
  ["resources = [cloud_thing.many, cloud_thing.named]\nbatch = 1", "share no key"],
  ["resources = [cloud_thing.many]\nbatch = cloud_thing.one.id", "Invalid reference in a rollout"],
  ["resources = [cloud_thing.many]\nbatch = local.later", "must be known during the plan"],
  ["resources = [cloud_thing.many]\nbatch = 1\nmax_failures = -1", "Invalid max_failures"],
  ...["0", "1.5", '"0%"', '"101%"', "[]", "null", '"half"'].map((batch) => [
    `resources = [cloud_thing.many]\nbatch = ${batch}`,
    "Invalid batch",
  ]),
])("refuses %j", async (body, message) => {
  const world = new World();
  await world.tryPlan(`
    locals { later = cloud_thing.one.id }
    resource "cloud_thing" "one" {}
    resource "cloud_thing" "many" { count = 2 }
    resource "cloud_thing" "named" { for_each = { a = 1 } }
    rollout "web" {\n${body}\n}`);
  expect(world.errors).toContain(message);
});
