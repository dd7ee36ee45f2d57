import type { Conditional, Expression } from "../../syntax/tree.ts";
import { convert } from "../../values/convert.ts";
import { deepMarks, withMarks } from "../../values/marks.ts";
import { compareNumbers } from "../../values/numbers/number.ts";
import { attributeStep, formatPath, indexStep, type Path } from "../../values/path.ts";
import { describeProblem } from "../../values/problem.ts";
import { isNotNull, lengthRange, numberRange, refinedValue } from "../../values/refinements.ts";
import { BOOL, DYNAMIC, isCollection, typesEqual, type Type } from "../../values/type.ts";
import { unify } from "../../values/unify.ts";
import {
  nullValue,
  unknownValue,
  type Bound,
  type BoolValue,
  type UnknownValue,
  type Value,
} from "../../values/value.ts";
import type { Evaluation } from "../evaluation.ts";
import { aType } from "../wording.ts";

/** Both arms give the result their types and marks; only the chosen arm's failures count. */
export function evaluateConditional(evaluation: Evaluation, conditional: Conditional): Value {
  const whenTrue = evaluation.attempt(conditional.whenTrue);
  const whenFalse = evaluation.attempt(conditional.whenFalse);
  const joined = join(whenTrue.value, whenFalse.value);
  const { type } = joined;
  const secret = (): boolean => (concealed | deepMarks(whenTrue.value) | deepMarks(whenFalse.value)) !== 0;
  const { concealed } = evaluation;
  if (!type) {
    const detail = (): string => describeMismatch(whenTrue.value.type, whenFalse.value.type, secret());
    return evaluation.fail("Inconsistent conditional result types", detail, conditional.range);
  }
  const condition = evaluateCondition(evaluation, conditional.condition, true);
  if (!condition) return unknownValue(type);
  const marks = condition.marks | whenTrue.value.marks | whenFalse.value.marks;
  if (condition.kind === "unknown") return withMarks(eitherOf(whenTrue.value, whenFalse.value, type), marks);

  const chosen = condition.value ? whenTrue : whenFalse;
  evaluation.keep(chosen.failures);
  const result = joined.converted(chosen.value, type);
  if (result.kind !== "problem") return withMarks(result, marks);
  const detail = (): string =>
    `This result does not convert to the type that the two results share: ${secret() ? result.message : describeProblem(result)}.`;
  const { range } = condition.value ? conditional.whenTrue : conditional.whenFalse;
  evaluation.fail("Inconsistent conditional result types", detail, range);
  return unknownValue(type);
}

/** Nothing when the value is no bool. With `anyUnknown`, the type of an unknown value is not looked at. */
export function evaluateCondition(
  evaluation: Evaluation,
  expression: Expression,
  anyUnknown = false,
): BoolValue | UnknownValue | undefined {
  const value = evaluation.evaluate(expression);
  const condition = anyUnknown && value.kind === "unknown" ? value : convert(value, BOOL);
  if (condition.kind === "bool" || condition.kind === "unknown") return condition;
  const given = value.kind === "null" ? "null" : aType(value.type);
  evaluation.fail("Invalid condition", `A condition must be true or false, but this is ${given}.`, expression.range);
  return undefined;
}

interface Joined {
  readonly arms: readonly [Type, Type];
  readonly type: Type | undefined;
  readonly converted: typeof convert;
}

const MANY_ELEMENTS = 32;
const JOINED = new WeakMap<Value, Joined>();

function isLarge({ type }: Value): boolean {
  return (
    (type.kind === "tuple" ? type.elements.length : type.kind === "object" ? type.attributes.size : 0) > MANY_ELEMENTS
  );
}

/** `on ? local.many : []` in a block with as many instances would convert all the elements for each of them. */
function join(a: Value, b: Value): Joined {
  const [large, other] = isLarge(a) ? [a, b] : [b, a];
  const arms = [a.type, b.type] as const;
  if (!isLarge(large) || other.type.kind === "dynamic") return { arms, type: resultType(a, b), converted: convert };
  let joined = JOINED.get(large);
  if (joined?.arms.every((type, at) => typesEqual(type, arms[at]!))) return joined;
  let result: ReturnType<typeof convert> | undefined;
  joined = {
    arms,
    type: resultType(a, b),
    converted: (value, type) => (value === large ? (result ??= convert(value, type)) : convert(value, type)),
  };
  JOINED.set(large, joined);
  return joined;
}

function resultType(a: Value, b: Value): Type | undefined {
  // A bare null takes the other arm's type, unless a mark hides that it is one.
  const isBareNull = ({ kind, type, marks }: Value): boolean => kind === "null" && type.kind === "dynamic" && !marks;
  if (isBareNull(a)) return b.type;
  if (isBareNull(b)) return a.type;
  return a.type.kind === "dynamic" || b.type.kind === "dynamic" ? DYNAMIC : unify([a.type, b.type]);
}

/** What is certain about a value that will be one of two. */
function eitherOf(a: Value, b: Value, type: Type): Value {
  if (a.kind === "null" && b.kind === "null") return nullValue(type);
  const notNull = isNotNull(a) && isNotNull(b);
  if (a.kind === "null" || b.kind === "null" || !typesEqual(a.type, b.type)) return unknownValue(type, { notNull });
  if (type.kind === "number") {
    const [first, second] = [numberRange(a), numberRange(b)];
    const [lower, upper] = [outermost(first.lower, second.lower, -1), outermost(first.upper, second.upper, 1)];
    return refinedValue(type, { notNull, lower, upper });
  }
  if (!isCollection(type)) return unknownValue(type, { notNull });
  const [first, second] = [lengthRange(a), lengthRange(b)];
  const longest = Math.max(first.maxLength ?? Infinity, second.maxLength ?? Infinity);
  const minLength = Math.min(first.minLength, second.minLength);
  return refinedValue(type, { notNull, minLength, maxLength: longest === Infinity ? undefined : longest });
}

function outermost(a: Bound | undefined, b: Bound | undefined, side: number): Bound | undefined {
  if (!a || !b) return undefined;
  const order = compareNumbers(a.value, b.value) * side;
  return order > 0 || (order === 0 && a.inclusive) ? a : b;
}

function describeMismatch(whenTrue: Type, whenFalse: Type, secret: boolean): string {
  const difference = secret ? inKind(whenTrue, whenFalse, []) : firstDifference(whenTrue, whenFalse, []);
  return `The two results must have types that convert to one another, but ${difference}.`;
}

function inKind(a: Type, b: Type, path: Path): string {
  const where = path.length === 0 ? "" : `at ${formatPath(path)} `;
  if (a.kind === b.kind && !isCollection(a)) return `${where}these ${a.kind}s differ in what they hold`;
  return `${where}the true result is ${aType(a)} and the false result is ${aType(b)}`;
}

function firstDifference(a: Type, b: Type, path: Path): string {
  const where = path.length === 0 ? "" : `at ${formatPath(path)} `;
  if (a.kind === "object" && b.kind === "object") {
    for (const [name, type] of a.attributes) {
      const other = b.attributes.get(name);
      if (!other) return `${where}only the true result has the attribute "${name}"`;
      if (!unify([type, other])) return firstDifference(type, other, [...path, attributeStep(name)]);
    }
    const extra = [...b.attributes.keys()].find((name) => !a.attributes.has(name));
    if (extra !== undefined) return `${where}only the false result has the attribute "${extra}"`;
  }
  if (a.kind === "tuple" && b.kind === "tuple") {
    if (a.elements.length !== b.elements.length) {
      return `${where}the tuples have ${a.elements.length} and ${b.elements.length} elements, which share no type`;
    }
    const at = a.elements.findIndex((type, index) => !unify([type, b.elements[index]!]));
    if (at >= 0) return firstDifference(a.elements[at]!, b.elements[at]!, [...path, indexStep(at)]);
  }
  return inKind(a, b, path);
}
