import { quote } from "../../addresses/quote.ts";
import type { Expression, ObjectLiteral } from "../../syntax/tree.ts";
import { convert } from "../../values/convert.ts";
import { inKeyOrder } from "../../values/entries.ts";
import { withMarks } from "../../values/marks.ts";
import { STRING } from "../../values/type.ts";
import {
  NO_MARKS,
  sortedObjectValue,
  UNKNOWN,
  type StringValue,
  type UnknownValue,
  type Value,
} from "../../values/value.ts";
import type { Evaluation } from "../evaluation.ts";
import { aType } from "../wording.ts";

/** The values of those that are written out in full, as tags often are. All instances share them. */
const constants = new WeakMap<ObjectLiteral, Value>();

const isConstant = (expression: Expression): boolean =>
  expression.kind === "literal" || (expression.kind === "object" && constants.has(expression));

export function evaluateObject(evaluation: Evaluation, literal: ObjectLiteral): Value {
  const known = constants.get(literal);
  if (known) return known;
  const { faults } = evaluation;
  const value = objectFrom(evaluation, literal);
  const isKept = literal.items.every((item) => isConstant(item.key) && isConstant(item.value));
  if (isKept && evaluation.faults === faults) constants.set(literal, value);
  return value;
}

function objectFrom(evaluation: Evaluation, { items, json }: ObjectLiteral): Value {
  const entries = new Map<string, Value>();
  let known = true;
  let marks = NO_MARKS;
  for (const item of items) {
    const key = evaluateKey(evaluation, item.key);
    const value = evaluation.evaluate(item.value);
    marks |= key.marks;
    if (key.kind === "unknown") known = false;
    else if (json && entries.has(key.value)) {
      const detail = `This object has ${key.marks ? "the same key" : `the key ${quote(key.value)}`} twice. Remove one.`;
      evaluation.fail("Duplicate object key", detail, item.key.range);
    } else entries.set(key.value, value);
  }
  return withMarks(known ? sortedObjectValue(inKeyOrder(entries)) : UNKNOWN, marks);
}

/** A key that fails is unknown. So is a value of the wrong type that `overlooks` accepts. */
export function evaluateKey(
  evaluation: Evaluation,
  expression: Expression,
  overlooks?: (value: Value) => boolean,
): StringValue | UnknownValue {
  const failuresBefore = evaluation.failures.length;
  const value = evaluation.evaluate(expression);
  if (evaluation.failures.length > failuresBefore) return UNKNOWN;
  const key = convert(value, STRING);
  if (key.kind === "string" || key.kind === "unknown") return key;
  if (overlooks?.(value)) return withMarks(UNKNOWN, value.marks);
  const given = value.kind === "null" ? "null" : aType(value.type);
  return evaluation.fail("Invalid object key", `A key must be a string, but this is ${given}.`, expression.range);
}
