import { expect, test } from "vitest";
import { load } from "../../../testdata/config.js";
import { World } from "../../../testdata/world.js";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { causeItems } from "../../render/causes.ts";
import { planToJson } from "../../render/json/plan.ts";
import { stringifyJson } from "../../values/encodings/json-text.ts";
import { Review } from "../review/review.ts";
import { subjectFromJson } from "./plan.ts";

const document = (rest: object): string => JSON.stringify({ format_version: "1.2", planned_values: {}, ...rest });

function details(bytes: Buffer): string[] {
  const review = new Review(subjectFromJson(bytes, "plan.json", new Diagnostics())!, "read");
  return review.entries.map((entry) =>
    review.details
      .entry(entry)
      .map((line) => line.map(({ text }) => text).join(""))
      .join("\n"),
  );
}

test("Terraform's actions are shown with the change that triggers them, without their secrets", () => {
  const text = document({
    resource_changes: [{ address: "a.b", change: { actions: ["create"], after: { name: "b" } } }],
    action_invocations: [
      {
        address: "action.local_command.n[0]",
        config_values: { command: "sh", stdin: "hunter2" },
        config_sensitive: { stdin: true },
        lifecycle_action_trigger: { triggering_resource_address: "a.b", action_trigger_event: "AfterCreate" },
      },
    ],
  });
  const [shown] = details(Buffer.from(text));
  expect(shown).toMatch(/action.local_command.n\[0\] will be invoked after this change[^]*command += "sh"/);
  expect(shown).not.toContain("hunter2");
});

test.each([
  ["", "is not a plan"],
  ['resource "a" "b" {}', "is not a plan"],
  [document({}).slice(0, -5), "is cut off"],
  ["[]", "is JSON, but not a plan"],
  ['{"format_version": "1.0", "values": {}}', "is JSON, but not a plan"],
  [document({ resource_changes: {} }), "is JSON, but not a plan"],
  [document({ format_version: "2.0" }), "has format version 2.0, which is newer"],
  [document({ resource_changes: [null] }), "has a change whose address"],
  [
    document({ resource_changes: [{ address: "a.b", change: { actions: ["explode"] } }] }),
    'gives a.b the action "explode"',
  ],
])("%j is refused by name", (text, reason) => {
  const diagnostics = new Diagnostics();
  expect(subjectFromJson(Buffer.from(text), "plan.json", diagnostics)).toBeUndefined();
  expect(diagnostics.all[0].detail).toContain(`plan.json ${reason}`);
});

test("values are put together from their three trees, also from UTF-16", () => {
  const change = {
    actions: ["create"],
    after: { list: ["known", null], keys: { a: "hunter2" } },
    after_unknown: { id: true, list: [false, true] },
    after_sensitive: { keys: { a: true } },
  };
  const [text] = details(
    Buffer.from(`\ufeff${document({ resource_changes: [{ address: "a.b", change }] })}`, "utf16le"),
  );
  expect(text).toMatch(
    /a = \(sensitive value\)[^]*"known",\n +\+ \(known after apply\),[^]*id += \(known after apply\)/,
  );
});

test("links lead through a module's variables and outputs", () => {
  const refers = (...references: string[]) => ({ references });
  const inner = {
    resources: [{ address: "a.middle", expressions: { x: refers("var.v") } }],
    outputs: { o: { expression: refers("a.middle.id", "a.middle") } },
  };
  const configuration = {
    root_module: {
      resources: [
        { address: "a.first" },
        { address: "a.last", expressions: { rule: [{ x: refers("module.m[0].o", "module.m[0]") }] } },
      ],
      module_calls: { m: { expressions: { v: refers("a.first.id", "a.first") }, module: inner } },
    },
  };
  const changes = ["a.first", "a.last", "module.m[0].a.middle"].map((address) => ({
    address,
    change: { actions: ["create"] },
  }));
  const middle = details(Buffer.from(document({ resource_changes: changes, configuration })))[2];
  expect(middle).toMatch(/\+ a\.first\n[^]*What depends on it\n +\+ a\.last$/);
});

test("a plan that ended in an error says that it is incomplete", () => {
  expect(details(Buffer.from(document({ errored: true })))[0]).toContain("changes are missing");
});

test("causes are worked out from the references, down to the variable", () => {
  const replaced = (address: string, name: string, after: object, unknown = {}) => ({
    address,
    change: {
      actions: ["delete", "create"],
      before: { id: "1", [name]: "old" },
      after,
      after_unknown: { id: true, ...unknown },
      replace_paths: [[name]],
    },
  });
  const reads = (address: string) => replaced(address, "on", {}, { on: true });
  const block = (address: string, name: string, ...references: string[]) => ({
    address,
    expressions: { [name]: { references } },
  });
  const text = document({
    variables: { other: { value: "o" }, range: { value: "new" } },
    resource_changes: [
      replaced("a.net", "range", { range: "new" }),
      reads("a.sub[0]"),
      reads("a.sub[1]"),
      reads("a.vm[1]"),
    ],
    configuration: {
      root_module: {
        resources: [
          block("a.net", "range", "var.other", "var.range"),
          block("a.sub", "on", "a.net.id", "a.net"),
          block("a.vm", "on", "a.sub", "count.index"),
        ],
      },
    },
  });
  const { plan } = subjectFromJson(Buffer.from(text), "plan.json", new Diagnostics())!;
  expect(plan.rootCauses).toEqual([{ kind: "variable", subject: "var.range" }]);
  expect(plan.changes.map(({ causedBy }) => causedBy)).toEqual([[], ["a.net"], ["a.net"], ["a.sub[1]"]]);
});

test("cairn's own JSON gives back its causes and renames", async () => {
  const site = (zone: string, name: string) => `resource "cloud_thing" "a" { zone = "${zone}" }
    resource "cloud_thing" "b" { name = cloud_thing.a.id }
    resource "cloud_plain" "${name}" {}`;
  const world = new World();
  await world.apply(site("x", "old"));
  const own = await world.plan(site("y", "new"));
  const json = stringifyJson(planToJson(own, await load(site("y", "new"), new Diagnostics())));
  const { plan } = subjectFromJson(Buffer.from(json), "plan.json", new Diagnostics())!;
  expect(causeItems(own)).toHaveLength(3);
  expect([causeItems(plan), plan.renames]).toEqual([causeItems(own), own.renames]);
});
