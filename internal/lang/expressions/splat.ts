import type { Expression, Splat } from "../../syntax/tree.ts";
import { withMarks } from "../../values/marks.ts";
import { isNotNull, lengthRange, refinedValue } from "../../values/refinements.ts";
import { listOf, tupleOf, typesEqual, type Type } from "../../values/type.ts";
import { isSequence, listValue, tupleValue, UNKNOWN, unknownValue } from "../../values/value.ts";
import type { Sequence, UnknownValue, Value } from "../../values/value.ts";
import type { Evaluation } from "../evaluation.ts";
import { excerpt } from "../wording.ts";
import { splatOverKeyedObjects } from "./shape-hints.ts";

/** Each instance of a block may write `element(a.b[*].id, count.index)`, so a long result is kept for the next. */
const WORTH_REMEMBERING = 32;
const remembered = new WeakMap<Sequence, Map<Splat, Value>>();

export function evaluateSplat(evaluation: Evaluation, splat: Splat): Value {
  const { value: source, failures } = evaluation.attempt(splat.source);
  evaluation.keep(failures);
  if (failures.length > 0) return UNKNOWN;
  const { splatItem, concealed } = evaluation;
  evaluation.concealed |= source.marks;
  const result = project(evaluation, splat, source);
  evaluation.splatItem = splatItem;
  evaluation.concealed = concealed;
  return withMarks(result, source.marks);
}

function project(evaluation: Evaluation, splat: Splat, source: Value): Value {
  const { kind } = source.type;
  if (kind !== "list" && kind !== "set" && kind !== "tuple") return projectSingle(evaluation, splat, source);
  if (isSequence(source)) return projectRemembering(evaluation, splat, source);
  if (source.kind === "unknown") return projectUnknown(evaluation, splat, source);
  const text = excerpt(splat.source.range, "x");
  const detail = `This ${kind} is null, so it has no elements. Guard it: ${text} == null ? [] : ${text}[*]`;
  return evaluation.fail("Splat of a null value", detail, splat.source.range);
}

function projectItem(evaluation: Evaluation, { each }: Splat, item: Value): Value {
  evaluation.splatItem = item;
  return evaluation.evaluate(each);
}

/** Anything but a list counts as a list of one, or of none if it is null. */
function projectSingle(evaluation: Evaluation, splat: Splat, source: Value): Value {
  if (source.kind === "null") return tupleValue([]);
  if (source.type.kind === "dynamic") return UNKNOWN;
  const failuresBefore = evaluation.failures.length;
  const item = projectItem(evaluation, splat, source);
  const failed = evaluation.failures.length > failuresBefore;
  const better = failed && splatOverKeyedObjects(splat, source);
  if (better) evaluation.failures.splice(failuresBefore, Infinity, better);
  if (!isNotNull(source)) return UNKNOWN;
  return failed ? unknownValue(tupleOf([item.type])) : tupleValue([item]);
}

function projectRemembering(evaluation: Evaluation, splat: Splat, source: Sequence): Value {
  if (source.items.length < WORTH_REMEMBERING || !isFixedPath(splat.each))
    return projectKnown(evaluation, splat, source);
  const results = remembered.get(source) ?? new Map<Splat, Value>();
  const result = results.get(splat) ?? projectKnown(evaluation, splat, source);
  if (result.kind !== "unknown") remembered.set(source, results.set(splat, result));
  return result;
}

/** Whether the result depends on the element alone. */
function isFixedPath(each: Expression): boolean {
  if (each.kind === "splat") return isFixedPath(each.source) && isFixedPath(each.each);
  if (each.kind !== "access") return each.kind === "splat-item";
  return (
    isFixedPath(each.source) && each.steps.every((step) => step.kind === "attribute" || step.key.kind === "literal")
  );
}

function projectKnown(evaluation: Evaluation, splat: Splat, source: Sequence): Value {
  const failuresBefore = evaluation.failures.length;
  const items = source.items.map((item) => projectItem(evaluation, splat, item));
  if (evaluation.failures.length > failuresBefore) {
    const failuresSoFar = evaluation.failures.length;
    const type = projectType(evaluation, splat, source.type);
    evaluation.failures.length = failuresSoFar;
    return unknownValue(type);
  }
  if (source.kind === "tuple") return tupleValue(items);
  const element = items[0]?.type ?? projectItem(evaluation, splat, unknownValue(source.type.element)).type;
  return items.every(({ type }) => typesEqual(type, element)) ? listValue(element, items) : tupleValue(items);
}

function projectUnknown(evaluation: Evaluation, splat: Splat, source: UnknownValue): Value {
  const type = projectType(evaluation, splat, source.type);
  return refinedValue(type, { notNull: true, ...(type.kind === "list" && lengthRange(source)) });
}

function projectType(evaluation: Evaluation, splat: Splat, source: Type): Type {
  const typeFor = (element: Type): Type => projectItem(evaluation, splat, unknownValue(element)).type;
  if (source.kind === "tuple") return tupleOf(source.elements.map(typeFor));
  return source.kind === "list" || source.kind === "set" ? listOf(typeFor(source.element)) : source;
}
