import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { knownValues, partlyKnownValues } from "../../../testdata/functions/values.js";
import { identical } from "../equality.ts";
import { parseNumber } from "../numbers/number-text.ts";
import { describeProblem } from "../problem.ts";
import { DYNAMIC, listOf, NUMBER, objectOf, STRING, typesEqual } from "../type.ts";
import { numberValue, stringValue, unknownValue } from "../value.ts";
import { parseJson, stringifyJson } from "./json-text.ts";
import { typeFromJson, typeToJson, valueFromJson, valueToJson } from "./json.ts";
import { valueFromMsgpack, valueToMsgpack } from "./msgpack.ts";

const RUNS = { seed: 1, numRuns: 500 };
const number = (text: string) => numberValue(parseNumber(text)!);
const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

describe("msgpack", () => {
  test("any value comes back, by its own type or as a dynamic one", () => {
    const property = fc.property(partlyKnownValues, fc.boolean(), (value, dynamic) => {
      const type = dynamic ? DYNAMIC : value.type;
      return identical(valueFromMsgpack(valueToMsgpack(value, type), type), value);
    });
    fc.assert(property, RUNS);
  });

  // The bytes follow from the MessagePack specification and the plugin protocol's wire format.
  test.each([
    ["a small integer", number("1"), NUMBER, "01"],
    ["an integer that a double would round", number("9007199254740993"), NUMBER, "cf0020000000000001"],
    ["a fraction that a double holds", number("0.5"), NUMBER, "cb3fe0000000000000"],
    ["any other fraction, as text", number("0.1"), NUMBER, "a3302e31"],
    ["an unknown value", unknownValue(STRING), STRING, "d40000"],
    ["a refined one", unknownValue(STRING, { notNull: true, prefix: "a" }), STRING, "c7060c8201c202a161"],
    ["a dynamic value beside its type", stringValue("a"), DYNAMIC, "92c40822737472696e6722a161"],
  ])("writes %s", (_, value, type, bytes) => {
    expect(hex(valueToMsgpack(value, type))).toBe(bytes);
  });

  test.each([
    [NUMBER, { notNull: true, lower: { value: 1, inclusive: true }, upper: { value: 2 ** 40, inclusive: false } }],
    [listOf(STRING), { minLength: 1, maxLength: 3 }],
    [STRING, { prefix: "é-" }],
  ])("keeps the refinements of an unknown %j", (type, refinements) => {
    const value = unknownValue(type, refinements);
    expect(valueFromMsgpack(valueToMsgpack(value, type), type)).toEqual(value);
  });

  test("says where a value has the wrong type", () => {
    const type = objectOf([["a", listOf(STRING)]]);
    expect(describeProblem(valueFromMsgpack(Buffer.from("81a1619101", "hex"), type))).toBe("a[0]: string required");
  });

  test("takes damaged bytes for a problem", () => {
    const property = fc.property(knownValues, fc.nat(), (value, at) => {
      const bytes = valueToMsgpack(value, DYNAMIC);
      return valueFromMsgpack(bytes.subarray(0, at % bytes.length), DYNAMIC).kind === "problem";
    });
    fc.assert(property, RUNS);
  });
});

describe("JSON", () => {
  test("any known value comes back through text, by its own type or as a dynamic one", () => {
    const property = fc.property(knownValues, fc.boolean(), (value, dynamic) => {
      const type = dynamic ? DYNAMIC : value.type;
      return identical(valueFromJson(parseJson(stringifyJson(valueToJson(value, type))), type), value);
    });
    fc.assert(property, RUNS);
  });

  test("any type comes back", () => {
    fc.assert(
      fc.property(knownValues, ({ type }) => typesEqual(typeFromJson(typeToJson(type))!, type)),
      RUNS,
    );
  });

  test("text keeps every digit, and leaves digits in strings alone", () => {
    const text = '{"a":[9007199254740993,0.12345678901234567890123,1e400],"b":"x: 9007199254740993"}';
    expect(stringifyJson(parseJson(text))).toBe(text);
  });
});
