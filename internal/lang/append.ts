import type { Append, Expression } from "../syntax/tree.ts";
import { inKindOf } from "../values/convert.ts";
import { deepMarks, withMarks } from "../values/marks.ts";
import { isPrimitive } from "../values/type.ts";
import { isMapping, isSequence, objectValue, tupleValue, UNKNOWN, type Value } from "../values/value.ts";
import type { Evaluation } from "./evaluation.ts";
import { isMappingType } from "./functions/collections/shapes.ts";
import { aType } from "./wording.ts";

/** Lists and sets grow, maps merge with the added keys winning, and null gives way. */
export function evaluateAppend(evaluation: Evaluation, append: Append): Value {
  const base = evaluation.evaluate(append.base);
  const added = evaluation.evaluate(append.added);
  const single = [base, added].find((value) => value.kind !== "null" && isPrimitive(value.type));
  if (single) {
    const why = `${single === base ? "the value so far" : "this"} is ${aType(single.type)}, which cannot grow`;
    return reject(evaluation, append.added, `Only lists, sets and maps can be appended to, and ${why}`);
  }
  if (added.kind === "null") return base;
  if (base.kind === "null") return added;

  const typed = base.type.kind !== "dynamic" && added.type.kind !== "dynamic";
  if (typed && isMappingType(base.type) !== isMappingType(added.type)) {
    const form = isMappingType(base.type) ? "{ key = value }" : "[value]";
    const why = `The value so far is ${aType(base.type)}, but this is ${aType(added.type)}. Write ${form}`;
    return reject(evaluation, append.added, why);
  }
  const joined = join(base, added);
  if (!joined) return withMarks(UNKNOWN, deepMarks(base) | deepMarks(added));
  return withMarks(inKindOf(base, joined), base.marks | added.marks);
}

function join(base: Value, added: Value): Value | undefined {
  if (isSequence(base) && isSequence(added)) return tupleValue([...base.items, ...added.items]);
  return isMapping(base) && isMapping(added) ? objectValue([...base.entries, ...added.entries]) : undefined;
}

function reject(evaluation: Evaluation, { range }: Expression, why: string): Value {
  return evaluation.fail("Invalid append", `${why}.`, range);
}
