import { readFileSync, statSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Folder } from "../../testdata/harness.js";
import { address, mutate, object, quietly, said, stateOf } from "../../testdata/state/fixtures.js";
import { TERRAFORM_PROVIDER } from "../addresses/provider.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { SourceFile } from "../diagnostics/source.ts";
import { blockSchema } from "../schema/schema.ts";
import { ExactNumber } from "../values/encodings/json-text.ts";
import { withMarks } from "../values/marks.ts";
import { parseNumber } from "../values/numbers/number-text.ts";
import { divide, fromDouble } from "../values/numbers/number.ts";
import { setValue } from "../values/set.ts";
import { listOf, NUMBER, objectOf, STRING } from "../values/type.ts";
import { FALSE, listValue, mapValue, NULL, nullValue, numberValue, objectValue, SENSITIVE } from "../values/value.ts";
import { stringValue, tupleValue, UNKNOWN, unknownValue } from "../values/value.ts";
import { encodePlan, looksLikePlanFile, readPlanFile, writePlanBytes } from "./plan-file.ts";
import type { Plan } from "./plan.ts";

const VALUE = objectValue([
  ["__proto__", withMarks(stringValue("secret"), SENSITIVE)],
  ["10", tupleValue([FALSE, withMarks(FALSE, SENSITIVE), NULL, UNKNOWN, nullValue(listOf(STRING))])],
  [
    "9",
    withMarks(setValue(STRING, [stringValue("a"), unknownValue(STRING, { notNull: true, prefix: "arn:" })]), SENSITIVE),
  ],
  [
    "numbers",
    listValue(
      NUMBER,
      [7, -Infinity, divide(1, 3)!, fromDouble(0.1), parseNumber("9007199254740993")!].map(numberValue),
    ),
  ],
  ["ranged", mapValue(NUMBER, [["n", unknownValue(NUMBER, { lower: { value: divide(1, 3)!, inclusive: false } })]])],
]);

function samplePlan(): Plan {
  const file = new SourceFile("main.tf", "# source");
  const block = blockSchema(
    {
      a: {
        type: objectOf([["b", STRING]], new Set(["b"])),
        nested: { nesting: "single", attributes: new Map([["b", { type: STRING }]]) },
      },
    },
    { rule: { nesting: "list", maxItems: 1, block: blockSchema({ c: { type: NUMBER, sensitive: true } }) } },
  );
  const provider = { module: [], source: TERRAFORM_PROVIDER };
  const change = {
    address: address('module.m["k"].t.a[0]'),
    provider,
    action: "create",
    before: NULL,
    after: VALUE,
    replacePaths: [],
  } as const;
  const outputs = new Map([["o", { value: numberValue(divide(2, 3)!), sensitive: true }]]);
  return {
    mode: "normal",
    timestamp: "2026-01-01T00:00:00Z",
    sources: new Map([[file.name, file.text]]),
    moduleDirectories: new Map([["m", ".terraform/modules/m"]]),
    backend: { type: "local", config: { path: "x" } },
    workspace: "default",
    targets: [{ module: [{ name: "m", key: undefined }] }],
    excludes: [],
    filesRead: new Map([["a.txt", "00"]]),
    variables: new Map([["v", VALUE]]),
    providerVersions: new Map([[TERRAFORM_PROVIDER, "1.0.0"]]),
    stateDigest: "absent",
    priorState: stateOf([object("t.a", { attributes: { n: new ExactNumber("9007199254740993") } })], { outputs }),
    drift: [change],
    changes: [{ ...change, preview: { acts: true, existing: FALSE } }],
    outputChanges: [{ name: "o", action: "update", before: FALSE, after: VALUE }],
    operations: [{ kind: "barrier", after: [] }],
    notifications: [],
    relevantAttributes: [],
    checks: [],
    unplanned: [
      { address: "t.b", diagnostics: [{ severity: "error", summary: "s", detail: "d", range: file.range(2, 8) }] },
    ],
    deferred: [],
    leftOut: new Set(stateOf(["t.a"]).objects.keys()),
    schemas: new Map([
      [
        TERRAFORM_PROVIDER,
        { config: block, managed: new Map([["t", { version: 1, block }]]), data: new Map(), ephemeral: new Map() },
      ],
    ]),
  };
}

async function saved(plan: object = samplePlan()) {
  const folder = new Folder({ plan: "readable by all" });
  const path: string = folder.path("plan");
  await quietly((found: Diagnostics) => writePlanBytes("/", path, encodePlan(plan as Plan), found));
  return { folder, path, bytes: readFileSync(path) };
}

test("a plan reads back as it was written, and only its owner can read it", async () => {
  const plan = { ...samplePlan(), aLaterField: { plain: ["data"] } };
  const { path, bytes } = await saved(plan);
  const read = await quietly((found: Diagnostics) => readPlanFile("/", path, found));
  expect(read).toEqual(plan);
  expect([...read.changes[0].after.entries.keys()]).toEqual(["10", "9", "__proto__", "numbers", "ranged"]);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect([looksLikePlanFile(bytes), looksLikePlanFile(Buffer.from('{"version":4}'))]).toEqual([true, false]);
});

const withHeader = (header: string) => (bytes: Buffer) =>
  Buffer.concat([Buffer.from(header), bytes.subarray(bytes.indexOf("\n"))]);

test("another release's plan in the same format is read", async () => {
  const { folder, path, bytes } = await saved();
  folder.write({ plan: withHeader("cairn-plan 1 0.0.1")(bytes) });
  expect(await quietly((found: Diagnostics) => readPlanFile("/", path, found))).toEqual(samplePlan());
});

test.for([
  ["no plan", () => "resource", /is not a plan file/],
  ["empty", () => "", /is not a plan file/],
  ["cut off", (bytes: Buffer) => bytes.subarray(0, -3), /is cut off or damaged/],
  ["OpenTofu's", () => "PK\x03\x04tfplan", /OpenTofu/],
  ["newer", withHeader("cairn-plan 3 9.0.0"), /version 3, which is newer/],
] as const)("a file that is %s is refused by name", async ([, change, message]) => {
  const { folder, path, bytes } = await saved();
  folder.write({ plan: change(bytes) });
  const text = await said((found: Diagnostics) => readPlanFile("/", path, found));
  expect(text).toMatch(message);
  expect(text).toContain(path);
});

test("any damage gives a diagnostic, or else the very same plan", async () => {
  const { folder, path, bytes } = await saved();
  const holds = async (seeds: number[]): Promise<void> => {
    folder.write({ plan: mutate(bytes, seeds) });
    const diagnostics = new Diagnostics();
    expect(await readPlanFile("/", path, diagnostics)).toEqual(diagnostics.hasErrors ? undefined : samplePlan());
  };
  await fc.assert(fc.asyncProperty(fc.tuple(fc.nat(), fc.nat(), fc.nat(), fc.nat()), holds), { seed: 1, numRuns: 500 });
});
