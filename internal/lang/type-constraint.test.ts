import { expect, test } from "vitest";
import { evaluateText } from "../../testdata/functions/answers.js";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { SourceFile } from "../diagnostics/source.ts";
import { parseExpression } from "../syntax/parse.ts";
import { identical } from "../values/equality.ts";
import { evaluateConstant } from "./evaluate.ts";
import { applyConstraint, readTypeConstraint } from "./type-constraint.ts";

function read(text: string) {
  const diagnostics = new Diagnostics();
  const constraint = readTypeConstraint(
    parseExpression(new SourceFile("main.tf", text), diagnostics),
    diagnostics,
    evaluateConstant,
  );
  return { constraint, errors: diagnostics.all.map(({ detail }) => detail) };
}

test.each([
  ["list", '[1, "a"]', 'tolist(["1", "a"])'],
  ["tuple([string, any])", "[1, 1]", '["1", 1]'],
  ["object({ a = string })", "{ a = 1, extra = 2 }", '{ a = "1" }'],
  ["object({ a = optional(string) })", "{}", "{ a = tostring(null) }"],
  ["object({ a = optional(number, 5) })", "{ a = null }", "{ a = 5 }"],
  ["object({ a = optional(object({ b = optional(number, 5) }), {}) })", "{}", "{ a = { b = 5 } }"],
  ["map(object({ a = optional(number, 5) }))", "{ x = {}, y = { a = 1 } }", "tomap({ x = { a = 5 }, y = { a = 1 } })"],
  ["set(object({ a = optional(number, 5) }))", "[{}, { a = 5 }]", "toset([{ a = 5 }])"],
  ["object({ a = optional(number, 5) })", "null", "true ? null : { a = 5 }"],
])("%s makes %s into %s", (type, given, expected) => {
  const result = applyConstraint(evaluateText(given).value, read(type).constraint!);
  expect(identical(result, evaluateText(expected).value)).toBe(true);
});

test.each([
  ['"string"', "without quotes: string"],
  ["int", 'Did you mean "number"?'],
  ["list(list)", "as in list(string)"],
  ["optional(string)", "Only an object's attribute can be optional"],
  ['object({ a = optional(number, "x") })', "not of the type number"],
])("%s is no type", (type, advice) => {
  expect(read(type)).toEqual({ constraint: undefined, errors: [expect.stringContaining(advice)] });
});
