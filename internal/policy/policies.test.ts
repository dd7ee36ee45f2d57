import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { World } from "../../testdata/world.js";
import { parseInstanceAddress } from "../addresses/parse.ts";
import { parseWildcardPattern } from "../addresses/wildcards.ts";
import { cyclicComponents, reachable } from "../evaluator/graph/digraph.ts";
import { judgeBeforeDeletes } from "./order.ts";

const policy = (condition, more = "", message = "No.") => `
policy "p" {
  condition     = ${condition}
  error_message = "${message}"
  ${more}
}`;

const resultsOf = async (world, files, options) =>
  (await world.plan(files, options)).policies.results.map(({ object, status, message }) => [object, status, message]);

describe("patterns", () => {
  test.each([
    ["aws_db.*", 'module.a["x"].module.b.aws_db.main[0]', true],
    ["aws_db.*", "aws_db_group.main", false],
    ["aws_*", "module.a.aws_db.main", true],
    ["*", "aws_db.main", true],
    ["*.db*", 'x_y.db_old["a.b"]', true],
    ["*.db", 'x_y.cache["a.db"]', false],
    ["x_y.a[0]", 'x_y.a["0"]', false],
    ["x_y.a[0]", "x_y.a[0]", true],
    ['x_y.a["prod-*"]', 'x_y.a["prod-eu"]', true],
    ['x_y.a["prod-*"]', 'x_y.a["test-eu"]', false],
    ["module.ledger.*", "module.ledger[1].module.inner.x_y.a", true],
    ["module.ledger", "module.ledger.x_y.a", true],
    ["module.ledger.*", "module.ledger2.x_y.a", false],
    ["module.ledger.*", "module.outer.module.ledger.x_y.a", false],
    ["module.*", "x_y.a", false],
    ["module.site[*].x_y.*", 'module.site["a"].x_y.b', true],
  ])("%s and %s: %s", (pattern, address, expected) => {
    expect(parseWildcardPattern(pattern).matches(parseInstanceAddress(address))).toBe(expected);
  });

  test.each(["", "aws_db", "module", "a.b.c", "a.", "a..b", "a[0].b", "a.b[", "data.*", "data.a.b", "a.b "])(
    "%j is none",
    (pattern) => expect(parseWildcardPattern(pattern)).toBeUndefined(),
  );
});

describe("a mistake is found before any change is planned", () => {
  test.each([
    [policy("null"), "condition must be a bool"],
    [policy('"yes"'), "condition must be a bool"],
    [policy("[change.type]"), "condition must be a bool"],
    [policy('try(change.acton == "create", true)'), 'Did you mean "action"'],
    [policy('change.action != "destroy"'), 'no action "destroy"'],
    [policy('!contains(["delete", "recreate"], change.action)'), 'no action "recreate"'],
    [policy("true || var.missing"), "not declared"],
    [policy('cloud_thing.a.id != ""'), "A policy reads change"],
    [policy("nosuch(change.type)"), "no function named"],
    [policy('change.after.nam == ""', 'match = ["cloud_thing.*"]'), '"nam"'],
    [policy("true", "", "${upper(change.type, 1)}"), "upper"],
    [policy("true", 'match = ["cloud_thing"]'), 'write "cloud_thing.*"'],
    [policy("true", 'match = ["cloud_thng.*"]'), 'Did you mean "cloud_thing"'],
    [policy("true", "match = []"), "matches nothing"],
    [policy("true", "match = [null]"), "Invalid pattern"],
    [policy("true", 'match = "cloud_thing.*"'), "list in brackets"],
    [policy("true", 'severity = "warn"'), "Invalid severity"],
    [policy("true") + policy("true"), "Duplicate policy"],
    ['policy "p" { condition = true }', '"error_message" is required'],
  ])("%s", async (text, expected) => {
    const world = new World();
    expect(await world.tryPlan(`resource "cloud_thing" "a" { count = 0 }\n${text}`)).toBeUndefined();
    expect(world.errors).toContain(expected);
  });

  test("in a child module, and in an override file", async () => {
    const world = new World();
    await world.tryPlan({ "main.tf": 'module "m" { source = "./m" }', "m/main.tf": policy("true") });
    expect(world.errors).toContain("m/main.tf:2: Invalid policy block");
    await world.tryPlan({ "main.tf": policy("false"), "override.tf": policy("true") });
    expect(world.errors).toContain('Cannot override "policy"');
  });
});

describe("in a plan", () => {
  test("each action has its name, and what does not change is not judged", async () => {
    const world = new World();
    const things = (names) => names.map((name) => `resource "cloud_thing" "${name}" {}\n`).join("");
    await world.apply(things(["same", "update", "replace", "delete", "forget"]));
    const edited = `${things(["same", "create"])}
      resource "cloud_thing" "update" { name = "new" }
      resource "cloud_thing" "replace" { zone = "b" }
      data "cloud_plain" "late" { name = cloud_thing.create.id }
      removed { from = cloud_thing.forget }
      ${policy('change.module != ""', "", "${change.action}")}`;
    expect(await resultsOf(world, edited)).toEqual(
      ["create", "delete", "forget", "replace", "update"].map((action) => [`cloud_thing.${action}`, "fail", action]),
    );
  });

  test("variables, locals and functions count", async () => {
    const text = `
      variable "zones" { default = ["a"] }
      locals { zones = concat(var.zones, ["b"]) }
      function "known" {
        params = [zones, zone]
        result = contains(zones, zone)
      }
      resource "cloud_thing" "it" {
        for_each = toset(["a", "b", "c"])
        zone     = each.key
      }${policy("fn::known(local.zones, change.after.zone)")}`;
    expect(await resultsOf(new World(), text)).toEqual([['cloud_thing.it["c"]', "fail", "No."]]);
  });

  test("a mistake on one change is an error, even in a policy that only warns", async () => {
    const world = new World();
    await world.apply('resource "cloud_thing" "a" {}');
    const plan = await world.plan(policy('change.after.name != ""', 'severity = "warning"'));
    expect(await world.execute(plan)).toBeUndefined();
    expect(world.errors).toContain("change.after == null ||");
    expect(world.addresses).toEqual(["cloud_thing.a"]);
  });

  test("a move takes an object out of no policy", async () => {
    const world = new World();
    await world.apply('resource "cloud_thing" "db" {}');
    const text = `resource "cloud_thing" "other" { zone = "b" }
      moved {
        from = cloud_thing.db
        to   = cloud_thing.other
      }${policy('change.action != "replace"', 'match = ["cloud_thing.db"]')}`;
    expect(await resultsOf(world, text)).toEqual([["cloud_thing.other", "fail", "No."]]);
  });

  test("an error stops all of the apply, until its change is left out. A warning stops nothing", async () => {
    const text = (severity) =>
      `resource "cloud_thing" "a" {}\nresource "cloud_thing" "b" {}${policy("false", `match = ["*.a"]\nseverity = "${severity}"`)}`;
    const [world, other] = [new World(), new World()];
    await world.tryApply(text("error"));
    expect([world.errors, world.addresses]).toEqual([expect.stringContaining('Policy "p" failed'), []]);
    await world.execute({ ...(await world.plan(text("error"))), leftOut: new Set(["cloud_thing.a"]) });
    expect([world.errors, world.addresses]).toEqual(["", ["cloud_thing.b"]]);
    await other.apply(text("warning"));
    expect([other.warnings, other.addresses.length]).toEqual([expect.stringContaining('Policy "p" failed'), 2]);
  });

  test.each(["${change.before.input}", "${strrev(change.before.output)}", "${tonumber(change.before.output)}"])(
    "%s gives no secret away",
    async (message) => {
      const world = new World();
      await world.apply('resource "terraform_data" "a" { input = sensitive("hunter2") }');
      const results = await resultsOf(world, policy("false", "", message));
      expect(results).toEqual([["terraform_data.a", expect.any(String), expect.not.stringMatching(/hunter2|2retnuh/)]]);
    },
  );
});

describe("what the plan cannot decide", () => {
  const ruled = (zone, { source = "", rule = "", condition = 'change.after.zone != "open"', more = "" } = {}) => `
    resource "terraform_data" "source" {
      input = "${zone}"
      ${source}
    }
    resource "cloud_thing" "rule" {
      zone = terraform_data.source.output
      ${rule}
    }${policy(condition, `match = ["cloud_thing.rule"]\n${more}`)}`;
  const zones = ({ cloud }) => [...cloud.things.values()].map(({ zone }) => zone);

  test("is decided before a create", async () => {
    const world = new World();
    expect(await resultsOf(world, ruled("open"))).toEqual([["cloud_thing.rule", "unknown", ""]]);
    await world.tryApply(ruled("open"));
    expect([world.errors, zones(world)]).toEqual([expect.stringContaining("No."), []]);
  });

  test.each(["", "lifecycle { create_before_destroy = true }"])(
    "and before a replacement deletes: %s",
    async (rule) => {
      const world = new World();
      await world.apply(ruled("a", { rule }));
      await world.apply(ruled("b", { rule }));
      expect(zones(world)).toEqual(["b"]);
      await world.tryApply(ruled("open", { rule }));
      expect([world.errors, zones(world)]).toEqual([expect.stringContaining("No."), ["b"]]);
      expect(world.addresses).toEqual(["cloud_thing.rule", "terraform_data.source"]);
    },
  );

  test("and before the replacements that depend on it delete", async () => {
    const world = new World();
    const text = (zone) => `${ruled(zone)}
      resource "cloud_thing" "user" { zone = cloud_thing.rule.id }
      resource "cloud_thing" "far" { zone = cloud_thing.user.id }`;
    await world.apply(text("a"));
    await world.apply(text("b"));
    const before = zones(world);
    await world.tryApply(text("open"), { parallelism: 4 });
    expect([world.errors, zones(world)]).toEqual([expect.stringContaining("No."), before]);
    expect(before).toHaveLength(3);
  });

  test("a value that comes only after the delete is an error in the plan, unless the policy only warns", async () => {
    const world = new World();
    await world.apply(ruled("a"));
    const source = "triggers_replace = 1";
    expect(await resultsOf(world, ruled("open", { source }))).toEqual([
      ["cloud_thing.rule", "error", expect.stringContaining("create_before_destroy")],
    ]);
    await world.apply(ruled("open", { source, more: 'severity = "warning"' }));
    expect([world.warnings, zones(world)]).toEqual([expect.stringContaining("No."), ["open"]]);
  });

  test("one that only the provider's answer could decide is no pass", async () => {
    const world = new World();
    await world.tryApply(ruled("a", { condition: 'change.after.id != "x"' }));
    expect([world.errors, zones(world)]).toEqual([expect.stringContaining("still unknown"), []]);
  });

  test("a delete is held to the time of the apply", async () => {
    const world = new World();
    await world.apply('resource "cloud_thing" "a" {}');
    await world.tryApply(policy('timecmp(timestamp(), "2001-01-01T00:00:00Z") < 0'), { mode: "destroy" });
    expect([world.errors, world.addresses]).toEqual([expect.stringContaining("No."), ["cloud_thing.a"]]);
  });

  test("waiting deletes make no loop, and lose no order among writes or among deletes", () => {
    const things = fc.array(fc.record({ replaced: fc.boolean(), waits: fc.boolean(), uses: fc.nat(63) }), {
      maxLength: 6,
    });
    const check = (all) => {
      const uses = (a, b) => b < a && (all[a].uses >> b) & 1;
      const positions = (kind, fits) => all.flatMap((_, at) => (fits(at) ? 3 * at + kind : []));
      const operations = all.flatMap(({ replaced }, at) => {
        const users = positions(0, (other) => uses(other, at));
        return [
          replaced ? { kind: "delete", object: `${at}`, after: users } : { kind: "barrier", after: users },
          { kind: "barrier", after: positions(2, (other) => uses(at, other)) },
          { kind: "write", object: `${at}`, after: [3 * at, 3 * at + 1] },
        ];
      });
      const waiting = new Set(all.flatMap(({ replaced, waits }, at) => (replaced && waits ? `${at}` : [])));
      const { operations: ordered, undecidable } = judgeBeforeDeletes(operations, waiting);
      const before = (at) => reachable([at], (each) => ordered[each].after);
      expect(cyclicComponents(ordered.keys(), (at) => ordered[at].after)).toEqual([]);
      for (const [at, { replaced }] of all.entries()) {
        if (replaced) expect(before(3 * at + 2)).toContain(3 * at);
        for (const used of all.keys()) {
          if (!uses(at, used)) continue;
          expect(before(3 * at + 2)).toContain(3 * used + 2);
          const judge = ordered.findIndex(({ kind, object }) => kind === "judge" && object === `${used}`);
          if (replaced && judge !== -1) expect(before(3 * at)).toContain(judge);
          if (replaced && all[used].replaced) expect(before(3 * used)).toContain(3 * at);
          if (waiting.has(`${at}`) && !undecidable.has(`${at}`)) expect(before(3 * at)).toContain(3 * used + 2);
        }
      }
    };
    fc.assert(fc.property(things, check), { seed: 1, numRuns: 300 });
  });
});
