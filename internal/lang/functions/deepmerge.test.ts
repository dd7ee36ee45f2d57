import fc from "fast-check";
import { expect, test } from "vitest";
import { answerOf, evaluateText } from "../../../testdata/functions/answers.js";
import { isWhollyKnown } from "../../values/value.ts";

test.each([
  ["", "{}"],
  ["null, { a = 1 }, null", "{ a = 1 }"],
  ["{ a = { x = 1, y = [1] } }, { a = { y = [2], z = 3 } }", "{ a = { x = 1, y = [2], z = 3 } }"],
  ['tomap({ a = tomap({ x = "1" }) }), { a = { y = 2 } }', '{ a = { x = "1", y = 2 } }'],
  ["{ a = { x = 1 } }, { a = null }", "{ a = null }"],
  ["{ a = { x = 1 } }, { a = 1 }, { a = { y = 2 } }", "{ a = { y = 2 } }"],
  ["{ a = { x = sensitive(1), y = 1 } }, { a = { y = 2 } }", "{ a = { x = sensitive(1), y = 2 } }"],
  ["{ a = sensitive({ x = 1 }), b = 1 }, { a = { y = 2 } }", "{ a = sensitive({ x = 1, y = 2 }), b = 1 }"],
  ["{ a = sensitive(1) }, { a = 2 }", "{ a = 2 }"],
  ["{ a = local.unknown.map }, { a = 2 }", "{ a = 2 }"],
  ["{ a = { x = 1 }, b = 1 }, { a = local.unknown.string }", "{ a = local.unknown.string, b = 1 }"],
])("deepmerge(%s) is %s", (args, result) => {
  expect(evaluateText(result).errors).toEqual([]);
  expect(answerOf(`deepmerge(${args})`)).toBe(answerOf(result));
});

test("an unknown map makes only its own place unknown, and that keeps the secrets of the others", () => {
  const merged = "deepmerge({ a = { x = sensitive(1) }, b = 1 }, { a = local.unknown.map })";
  expect(answerOf(`${merged}.a`)).toMatch(/^sensitive\(/);
  expect([".a", ".b"].map((key) => isWhollyKnown(evaluateText(merged + key).value))).toEqual([false, true]);
});

test("an argument that is no map is refused", () => {
  expect(evaluateText("deepmerge({}, [1])").errors[0].detail).toContain("Argument 2 of deepmerge");
});

test("merging all layers at once is merging them one by one", () => {
  const mapOf = (item: fc.Arbitrary<string>) =>
    fc.dictionary(fc.constantFrom("a", "b"), item).map(
      (map) =>
        `{${Object.entries(map)
          .map(([key, text]) => `${key} = ${text}`)
          .join()}}`,
    );
  const leaf = fc.constantFrom("1", "2", "null", "[1]");
  const layer = mapOf(fc.oneof(leaf, mapOf(fc.oneof(leaf, mapOf(leaf)))));
  fc.assert(
    fc.property(layer, layer, layer, (a, b, c) => {
      expect(answerOf(`deepmerge(${a}, ${b}, ${c})`)).toBe(answerOf(`deepmerge(deepmerge(${a}, ${b}), ${c})`));
    }),
    { seed: 1, numRuns: 40 },
  );
});
