import type { Binary, BinaryOperator, Expression, Unary } from "../../syntax/tree.ts";
import { convert } from "../../values/convert.ts";
import { equals } from "../../values/equals-operator.ts";
import { deepMarks, withMarks } from "../../values/marks.ts";
import {
  add,
  compareNumbers,
  divide,
  multiply,
  negate,
  remainder,
  subtract,
  type Num,
} from "../../values/numbers/number.ts";
import { NOT_NULL, numberRange } from "../../values/refinements.ts";
import { BOOL, NUMBER, type Type } from "../../values/type.ts";
import { boolValue, numberValue, sizeOf, unknownValue, type Value } from "../../values/value.ts";
import type { Evaluation } from "../evaluation.ts";
import { aType } from "../wording.ts";
import { spend } from "../work.ts";

const STEPS_TO_COMPARE_A_BYTE = 1 / 256;

const SOME_BOOL = unknownValue(BOOL, NOT_NULL);
const SOME_NUMBER = unknownValue(NUMBER, NOT_NULL);
const FAILED_BOOL = unknownValue(BOOL);
const FAILED_NUMBER = unknownValue(NUMBER);

const ARITHMETIC = { "+": add, "-": subtract, "*": multiply, "/": divide, "%": remainder } satisfies Partial<
  Record<BinaryOperator, (a: Num, b: Num) => Num | undefined>
>;

type Comparison = "<" | "<=" | ">" | ">=";

const answer = (result: boolean | undefined): Value => (result === undefined ? SOME_BOOL : boolValue(result));

export function evaluateBinary(evaluation: Evaluation, binary: Binary): Value {
  const { operator } = binary;
  if (operator === "&&" || operator === "||") return evaluateLogic(evaluation, binary);
  const failuresBefore = evaluation.failures.length;
  const left = evaluation.evaluate(binary.left);
  const right = evaluation.evaluate(binary.right);
  // What failed may be the arm that a conditional drops, and then its marks still count.
  const operandFailed = evaluation.failures.length > failuresBefore;
  if (operator !== "==" && operator !== "!=")
    return evaluateNumeric(evaluation, binary, operator, [left, right], operandFailed);
  if (operandFailed) return withMarks(FAILED_BOOL, left.marks | right.marks);
  spend(Math.min(sizeOf(left), sizeOf(right)) * STEPS_TO_COMPARE_A_BYTE);
  const same = equals(left, right);
  // Whether a value is null tells nothing of the secrets inside it.
  const hasNull = left.kind === "null" || right.kind === "null";
  const marks = hasNull ? left.marks | right.marks : deepMarks(left) | deepMarks(right);
  return withMarks(answer(same === undefined ? same : same === (operator === "==")), marks);
}

function evaluateNumeric(
  evaluation: Evaluation,
  binary: Binary,
  operator: keyof typeof ARITHMETIC | Comparison,
  given: readonly [Value, Value],
  operandFailed: boolean,
): Value {
  const failuresBefore = evaluation.failures.length;
  const left = operand(evaluation, binary.left, given[0], NUMBER, operator);
  const right = operand(evaluation, binary.right, given[1], NUMBER, operator);
  const compares = operator === "<" || operator === "<=" || operator === ">" || operator === ">=";
  const marks = given[0].marks | given[1].marks;
  if (operandFailed) return withMarks(compares ? FAILED_BOOL : FAILED_NUMBER, marks);
  if (evaluation.failures.length > failuresBefore) return compares ? FAILED_BOOL : FAILED_NUMBER;
  if (compares) return withMarks(answer(compare(operator, left, right)), marks);
  if (left.kind !== "number" || right.kind !== "number") return withMarks(SOME_NUMBER, marks);
  const result = ARITHMETIC[operator](left.value, right.value);
  if (result !== undefined) return withMarks(numberValue(result), marks);
  const detail = `The result of "${operator}" is not a number here, as with zero divided by zero.`;
  evaluation.fail("Operation failed", detail, binary.range);
  return FAILED_NUMBER;
}

export function evaluateUnary(evaluation: Evaluation, { operator, operand: expression }: Unary): Value {
  const failuresBefore = evaluation.failures.length;
  const value = operand(
    evaluation,
    expression,
    evaluation.evaluate(expression),
    operator === "!" ? BOOL : NUMBER,
    operator,
  );
  if (evaluation.failures.length > failuresBefore) return operator === "!" ? FAILED_BOOL : FAILED_NUMBER;
  if (operator === "!") return withMarks(value.kind === "bool" ? boolValue(!value.value) : SOME_BOOL, value.marks);
  return withMarks(value.kind === "number" ? numberValue(negate(value.value)) : SOME_NUMBER, value.marks);
}

function operand(evaluation: Evaluation, expression: Expression, value: Value, type: Type, operator: string): Value {
  const converted = convert(value, type);
  if (converted.kind !== "problem" && converted.kind !== "null") return converted;
  return rejectOperand(evaluation, expression, value, type, operator);
}

function rejectOperand(
  evaluation: Evaluation,
  { range }: Expression,
  value: Value,
  type: Type,
  operator: string,
): Value {
  const detail = (): string => {
    const text = value.kind === "string" ? `a string that does not spell ${aType(type)}` : aType(value.type);
    return `"${operator}" needs ${aType(type)}, but this is ${value.kind === "null" ? "null" : text}.${insteadOf(operator, value)}`;
  };
  return evaluation.fail("Invalid operand", detail, range);
}

function insteadOf(operator: string, { kind }: Value): string {
  if (operator !== "+") return "";
  if (kind === "string") return ' To join strings, write "${a}${b}".';
  if (kind === "list" || kind === "tuple") return " To join lists, write concat(a, b).";
  return kind === "map" || kind === "object" ? " To join maps, write merge(a, b)." : "";
}

function compare(operator: Comparison, left: Value, right: Value): boolean | undefined {
  const [low, high] = operator.startsWith("<") ? [left, right] : [right, left];
  const below = isBelow(low, high);
  if (operator.length === 1 || below) return below;
  const same = equals(left, right);
  return same || (same === undefined ? undefined : below);
}

/** The ranges of unknown numbers settle it when they do not touch. */
function isBelow(a: Value, b: Value): boolean | undefined {
  if (a.kind === "number" && b.kind === "number") return compareNumbers(a.value, b.value) < 0;
  const [first, second] = [numberRange(a), numberRange(b)];
  if (first.upper && second.lower && compareNumbers(first.upper.value, second.lower.value) < 0) return true;
  if (first.lower && second.upper && compareNumbers(first.lower.value, second.upper.value) > 0) return false;
  return undefined;
}

/**
 * Both sides are evaluated, and both give their marks. The side that settles the result is the only one whose
 * failures count, and an unknown left side hides those of the right, which it may yet turn out to guard.
 */
function evaluateLogic(evaluation: Evaluation, binary: Binary): Value {
  const { operator } = binary;
  const sides = [binary.left, binary.right].map((expression) => {
    const { value, failures } = evaluation.attempt(expression);
    return { expression, given: value, value: convert(value, BOOL), failures };
  });
  const [left, right] = sides as [(typeof sides)[0], (typeof sides)[0]];
  if (left.value.kind !== "problem" && right.value.kind !== "problem") {
    const marks = left.value.marks | right.value.marks;
    const decisive = operator === "||";
    // Null passes for false wherever that settles the result.
    const settling = sides.find(
      ({ value }) => value.kind !== "unknown" && (value.kind === "bool" && value.value) === decisive,
    );
    const deciding = settling ?? sides.find(({ value }) => value.kind === "unknown");
    if (deciding) {
      evaluation.keep(deciding.failures);
      return withMarks(settling ? boolValue(decisive) : SOME_BOOL, marks);
    }
    if (
      left.value.kind === "bool" &&
      right.value.kind === "bool" &&
      left.failures.length + right.failures.length === 0
    ) {
      return withMarks(boolValue(!decisive), marks);
    }
  }
  for (const { expression, given, value, failures } of sides) {
    evaluation.keep(failures);
    if (value.kind === "problem" || value.kind === "null") rejectOperand(evaluation, expression, given, BOOL, operator);
  }
  return FAILED_BOOL;
}
