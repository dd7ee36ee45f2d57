import { expect, test } from "vitest";
import { answerOf } from "../../testdata/functions/answers.js";
import { REFUSED } from "../../testdata/functions/cases.js";
import { generateExpressions } from "../../testdata/functions/generate.js";
import { askOpenTofu } from "../../testdata/functions/reference.js";
import { Folder } from "../../testdata/harness.js";
import { functionNames } from "./functions/index.ts";

const SEED = Number(process.env.CAIRN_TEST_SEED ?? 1);

/** The differences that docs/compatibility.md lists and the generator can reach. */
function isDeliberate(expression: string, theirs: string, ours: string): boolean {
  const keepsSensitive = /!sensitive\(local/.test(expression) && ours.includes("sensitive(unknown");
  const waitsForType = theirs === REFUSED && /to(?:list|set)\(\[/.test(expression) && ours.includes("unknown(");
  return keepsSensitive || waitsForType;
}

test("generated expressions have OpenTofu's value, type, marks and refinements, or are refused alike", async () => {
  const expressions = generateExpressions(SEED, 1000);
  const answers = await askOpenTofu(expressions);
  const differing = expressions
    .map((expression, at) => ({ expression, theirs: answers[at], ours: answerOf(expression) }))
    .filter(({ theirs, ours }) => theirs !== ours);
  expect(differing.filter(({ expression, theirs, ours }) => !isDeliberate(expression, theirs, ours))).toEqual([]);
  expect(differing.length).toBeLessThan(10);
  expect(answers.filter((answer) => answer !== REFUSED).length).toBeGreaterThan(500);
});

test("every function that OpenTofu lists is built in", () => {
  const { stdout } = new Folder().tofu("metadata", "functions", "-json");
  const listed = Object.keys(JSON.parse(stdout).function_signatures).filter((name) => !name.startsWith("core::"));
  expect([...functionNames(), "can", "try"].sort()).toEqual([...listed, "deepmerge"].sort());
});
