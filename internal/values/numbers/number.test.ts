import fc from "fast-check";
import { expect, test } from "vitest";
import { formatNumber, numbersEqual, parseNumber } from "./number-text.ts";
import {
  add,
  compareNumbers,
  divide,
  fromBigInt,
  fromDouble,
  multiply,
  remainder,
  subtract,
  toDouble,
  truncate,
} from "./number.ts";

const RUNS = { seed: 1, numRuns: 500 };
const wholes = fc.oneof(fc.bigInt(-(2n ** 200n), 2n ** 200n), fc.bigInt(-(2n ** 54n), 2n ** 54n), fc.bigInt(-9n, 9n));
const doubles = fc.double({ noNaN: true, noDefaultInfinity: true }).map((double) => double + 0);

test("whole numbers add, subtract, multiply and compare as integers do", () => {
  const property = fc.property(wholes, wholes, (a, b) => {
    const [x, y] = [fromBigInt(a), fromBigInt(b)];
    expect([add, subtract, multiply].map((operate) => truncate(operate(x, y)!))).toEqual([a + b, a - b, a * b]);
    expect(compareNumbers(x, y)).toBe(Math.sign(Number(a - b)));
    fc.pre(b !== 0n);
    expect([divide, remainder].map((operate) => truncate(operate(x, y)!))).toEqual([a / b, a % b]);
  });
  fc.assert(property, RUNS);
});

test("decimal text of up to a hundred digits prints as it was written", () => {
  const decimals = fc.stringMatching(/^-?(0|[1-9]\d{0,49})\.\d{0,49}[1-9]$/, { size: "medium" });
  fc.assert(
    fc.property(decimals, (text) => formatNumber(parseNumber(text)!) === text),
    RUNS,
  );
});

test("a double survives the way there and back", () => {
  fc.assert(
    fc.property(doubles, (double) => toDouble(fromDouble(double)) === double),
    RUNS,
  );
});

test("a provider's double equals the same decimal in a file", () => {
  const property = fc.property(fc.integer(), (cents) =>
    numbersEqual(fromDouble(cents / 100), parseNumber(`${cents}e-2`)!),
  );
  fc.assert(property, RUNS);
});

test.each(["", ".", "1e", "0x10", "1_000", " 1", "1,5", "NaN", "1e99999999"])("%j is no number", (text) => {
  expect(parseNumber(text)).toBeUndefined();
});
