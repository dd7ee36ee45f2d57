import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { answerOf } from "../../../testdata/functions/answers.js";
import { CASES, families, readCases } from "../../../testdata/functions/cases.js";
import { functionNames } from "./index.ts";

describe.each(families())("as OpenTofu answered in %s", (family) => {
  test.each(readCases(family))("$expression", ({ expression, answer }) => {
    expect(answerOf(expression)).toBe(answer);
  });
});

test("every function has a recorded case, except cairn's own and the one whose answer is the time of the plan", () => {
  const recorded = families()
    .map((family) => readFileSync(join(CASES, family), "utf8"))
    .join("");
  expect(functionNames().filter((name) => !new RegExp(`\\b${name}\\(`).test(recorded))).toEqual([
    "deepmerge",
    "plantimestamp",
  ]);
});
