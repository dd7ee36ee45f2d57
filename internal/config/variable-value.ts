import { Diagnostics, isError, withoutLine } from "../diagnostics/diagnostic.ts";
import type { Range, SourceFile } from "../diagnostics/source.ts";
import { evaluateConstant } from "../lang/evaluate.ts";
import { applyConstraint } from "../lang/type-constraint.ts";
import { parseFile } from "../syntax/parse.ts";
import { deepMarks, withMarks } from "../values/marks.ts";
import { problem, type Problem } from "../values/problem.ts";
import { EPHEMERAL, NO_MARKS, SENSITIVE, type Value } from "../values/value.ts";
import { argumentsOf } from "./content.ts";
import type { Variable } from "./module.ts";

/** The value that `var.NAME` has when the variable is given this one, or none. */
export function prepareVariable(variable: Variable, given: Value | undefined): Value | Problem {
  const { constraint, nullable, sensitive, ephemeral } = variable;
  const chosen = !given || (given.kind === "null" && !nullable) ? variable.default : given;
  if (!chosen) return problem(given ? "it must not be null" : "it has no value and no default");
  if (!ephemeral && deepMarks(chosen) & EPHEMERAL) {
    return problem("the value is ephemeral, which takes ephemeral = true in the variable");
  }
  const value = constraint ? applyConstraint(chosen, constraint) : chosen;
  // A path into a secret may spell a part of it.
  if (value.kind === "problem") return sensitive || ephemeral ? problem(value.message) : value;
  return withMarks(value, (sensitive ? SENSITIVE : NO_MARKS) | (ephemeral ? EPHEMERAL : NO_MARKS));
}

/** Stands in for the evaluator's advice, which may quote a secret that lacks its quotes. */
const ONLY_CONSTANTS =
  "A variables file holds only constant values. Put text in double quotes, and write a literal ${ as $${.";

const DECLARED_ELSEWHERE = "Declare a variable in a .tf file. A variables file only sets it: NAME = VALUE";

/** The settings in a `.tfvars` or `.tfvars.json` file. */
export function readVariableFile(
  file: SourceFile,
  diagnostics: Diagnostics,
): Map<string, { value: Value; range: Range }> {
  const [reading, evaluating] = [new Diagnostics(), new Diagnostics()];
  const settings = new Map<string, { value: Value; range: Range }>();
  const body = parseFile(file, reading);
  for (const { type, typeRange } of body.blocks) {
    if (type === "variable") reading.error('Unexpected "variable" block', DECLARED_ELSEWHERE, typeRange);
  }
  const blocks = body.blocks.filter(({ type }) => type !== "variable");
  for (const { name, expression } of argumentsOf({ ...body, blocks }, "a variables file", reading)) {
    settings.set(name, { value: evaluateConstant(expression, evaluating), range: expression.range });
  }
  const faults = [...reading.all, ...evaluating.all.map((fault) => ({ ...fault, detail: ONLY_CONSTANTS }))];
  diagnostics.addAll(faults.map(withoutLine));
  return faults.some(isError) ? new Map() : settings;
}
