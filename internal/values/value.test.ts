import fc from "fast-check";
import { expect, test } from "vitest";
import { partlyKnownValues } from "../../testdata/functions/values.js";
import { secondsIn } from "./duration.ts";
import { parseJson, sameJson } from "./encodings/json-text.ts";
import { identical, sameContent } from "./equality.ts";
import { deepMarks, markPaths, unmarkDeep } from "./marks.ts";
import { attributeStep, indexStep } from "./path.ts";
import { unknownAsNull } from "./transform.ts";
import { formatType, listOf, NUMBER, STRING, typesEqual } from "./type.ts";
import { childrenOf, depthOf, isWhollyKnown, nullValue, objectValue, SENSITIVE } from "./value.ts";

const RUNS = { seed: 1, numRuns: 500 };
const step = fc.oneof(fc.constantFrom("a", "b", "é").map(attributeStep), fc.nat(2).map(indexStep));
const paths = fc.array(fc.array(step, { maxLength: 3 }), { maxLength: 6 });

const everyPart = (value) => [value, ...[...childrenOf(value)].flatMap(everyPart)];
const nesting = (value) => (value.items || value.entries ? 1 + Math.max(0, ...[...childrenOf(value)].map(nesting)) : 0);

test("what a collection notes of its content is what a walk finds, however it was made", () => {
  const property = fc.property(partlyKnownValues, paths, (plain, secret) => {
    const marked = markPaths(plain, secret, SENSITIVE);
    for (const value of [plain, marked, unmarkDeep(marked), unknownAsNull(marked)].flatMap(everyPart)) {
      const parts = everyPart(value);
      expect(deepMarks(value)).toBe(parts.reduce((all, { marks }) => all | marks, 0));
      expect(isWhollyKnown(value)).toBe(parts.every(({ kind }) => kind !== "unknown"));
      expect(depthOf(value)).toBe(nesting(value));
    }
  });
  fc.assert(property, RUNS);
});

test("values are identical exactly when both their types and their contents are the same", () => {
  const property = fc.property(partlyKnownValues, partlyKnownValues, (a, other) =>
    [other, structuredClone(a), unknownAsNull(a)].every(
      (b) => identical(a, b) === (typesEqual(a.type, b.type) && sameContent(a, b)),
    ),
  );
  fc.assert(property, RUNS);
  const holding = (type) => objectValue([["a", nullValue(type)]]);
  expect(identical(holding(listOf(STRING)), holding(listOf(NUMBER)))).toBe(false);
});

test.each([
  ['{"a":1,"b":[2]}', '{"b":[2],"a":1}', true],
  ['{"a":null}', '{"b":null}', false],
  ['{"0":1}', "[1]", false],
  ["[9007199254740993]", "[9007199254740993]", true],
  ["[9007199254740993]", "[9007199254740992]", false],
  ["[9007199254740993]", '[{"text":"9007199254740993"}]', false],
])("%s and %s are the same JSON: %s", (a, b, same) => {
  expect(sameJson(parseJson(a), parseJson(b))).toBe(same);
});

// From the documentation of Go's time.ParseDuration.
test.each([
  ["0", 0],
  ["300ms", 0.3],
  ["1.5h", 5400],
  ["2h45m", 9900],
  ["", undefined],
  ["5", undefined],
  ["1d", undefined],
])("the duration %j is %s seconds", (text, seconds) => {
  expect(secondsIn(text)).toBe(seconds);
});

test("an object has the type of its own attributes, whatever was made before it", () => {
  const property = fc.property(partlyKnownValues, (value) => {
    for (const part of everyPart(value)) {
      const wrapped = objectValue([["a", part]]);
      expect([...wrapped.type.attributes.keys()]).toEqual(["a"]);
      expect(formatType(wrapped.type.attributes.get("a"))).toBe(formatType(part.type));
    }
  });
  fc.assert(property, RUNS);
});

test("objects that are made alike share their type", () => {
  const [first, second] = [1, 2].map(() => objectValue([["names", nullValue(listOf(STRING))]]));
  expect(second.type).toBe(first.type);
});
