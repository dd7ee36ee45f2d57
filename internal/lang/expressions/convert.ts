import type { Call } from "../../syntax/tree.ts";
import { describeProblem, problem } from "../../values/problem.ts";
import { sizeOf, UNKNOWN, type Value } from "../../values/value.ts";
import type { Evaluation } from "../evaluation.ts";
import { checked } from "../limits.ts";
import { applyConstraint, readTypeConstraint } from "../type-constraint.ts";
import { spend } from "../work.ts";

const BYTES_PER_STEP = 16;

/** `convert(value, type)`, whose second argument is a type as in a variable, and is never evaluated. */
export function evaluateConvert(evaluation: Evaluation, { args, expandLast, range }: Call): Value {
  const [argument, written, more] = args;
  if (!argument || !written || more || expandLast) {
    const detail = "convert takes a value and a type, as in convert(var.ports, set(number)).";
    return evaluation.fail("Error in function call", detail, range);
  }
  const constraint = readTypeConstraint(written, evaluation.diagnostics, (expression, diagnostics) =>
    evaluation.nested(undefined, diagnostics).run(expression),
  );
  const value = evaluation.evaluate(argument);
  if (!constraint) return UNKNOWN;
  spend(Math.ceil(sizeOf(value) / BYTES_PER_STEP));
  const converted = applyConstraint(value, constraint);
  if (converted.kind !== "problem") return checked(converted);
  // Inside a sensitive collection the value comes unmarked, and a path may spell a part of it.
  const reason = describeProblem(evaluation.concealed ? problem(converted.message) : converted);
  return evaluation.fail("Invalid function argument", `Argument 1 of convert: ${reason}.`, argument.range);
}
