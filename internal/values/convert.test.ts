import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { evaluateText } from "../../testdata/functions/answers.js";
import { knownValues, partlyKnownValues } from "../../testdata/functions/values.js";
import { convert } from "./convert.ts";
import { identical } from "./equality.ts";
import { equals } from "./equals-operator.ts";
import { markedPaths, markPaths, unmarkDeep } from "./marks.ts";
import { formatPath } from "./path.ts";
import { describeProblem } from "./problem.ts";
import { fingerprint, setValue } from "./set.ts";
import { DYNAMIC, listOf, mapOf, NUMBER, objectOf, typesEqual } from "./type.ts";
import { mayConvert } from "./unify.ts";
import { SENSITIVE } from "./value.ts";

const RUNS = { seed: 1, numRuns: 200 };
const valueOf = (text: string) => evaluateText(text).value;

describe("conversion", () => {
  test("gives exactly the wanted type, and only where the types allow it", () => {
    const property = fc.property(partlyKnownValues, knownValues, (value, { type }) => {
      const result = convert(value, type);
      return result.kind === "problem" || (typesEqual(result.type, type) && mayConvert(value.type, type));
    });
    fc.assert(property, RUNS);
  });

  test("to a dynamic type changes nothing", () => {
    fc.assert(
      fc.property(partlyKnownValues, (value) => convert(value, DYNAMIC) === value),
      RUNS,
    );
  });

  test.each([
    ['[1, "x"]', listOf(NUMBER), "[1]: a number is required"],
    ["{ a = { b = [] } }", mapOf(objectOf([["b", NUMBER]])), '["a"].b: number required, but have tuple'],
    ["{}", objectOf([["b", NUMBER]]), 'attribute "b" is required'],
    ['sensitive({ hunter2 = "x" })', mapOf(NUMBER), "a number is required"],
  ])("says where %s is at fault, and gives no secret away", (text, type, message) => {
    expect(describeProblem(convert(valueOf(text), type))).toBe(message);
  });
});

describe("sets", () => {
  const lists = knownValues.filter(({ kind }) => kind === "list");

  test("are the same whatever the order and the repeats of their elements", () => {
    const property = fc.property(lists, ({ type, items }) =>
      identical(setValue(type.element, items), setValue(type.element, [...items, ...items].reverse())),
    );
    fc.assert(property, RUNS);
  });

  test("tell two elements apart exactly when they are not equal", () => {
    const pairs = lists.filter(({ items }) => items.length > 1);
    fc.assert(
      fc.property(pairs, ({ items: [a, b] }) => (fingerprint(a) === fingerprint(b)) === equals(a, b)),
      RUNS,
    );
  });
});

test("marks come off for a provider, and go back on by their paths", () => {
  const value = valueOf(
    "{ a = [1, sensitive(2)], b = tomap({ k = sensitive({ c = 1 }) }), d = toset([sensitive(1)]) }",
  );
  const paths = markedPaths(value, SENSITIVE);
  expect(paths.map(formatPath)).toEqual(["a[1]", 'b["k"]', "d"]);
  expect(markedPaths(unmarkDeep(value), SENSITIVE)).toEqual([]);
  expect(markPaths(unmarkDeep(value), paths, SENSITIVE)).toEqual(value);
});
