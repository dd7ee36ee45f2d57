import { Diagnostics, withoutLine } from "../../diagnostics/diagnostic.ts";
import { evaluateConstant } from "../../lang/evaluate.ts";
import { referencesIn } from "../../lang/references.ts";
import { applyConstraint, readTypeConstraint, type TypeConstraint } from "../../lang/type-constraint.ts";
import type { Block, Expression, Reference } from "../../syntax/tree.ts";
import { describeProblem } from "../../values/problem.ts";
import type { Value } from "../../values/value.ts";
import { Content, nameOf, type Shape } from "../content.ts";
import type { Variable } from "../module.ts";
import { readConditions } from "./meta-arguments.ts";

const SHAPE: Shape = {
  name: "a variable block",
  arguments: ["type", "default", "description", "sensitive", "ephemeral", "nullable", "deprecated", "const"],
  blocks: { validation: [] },
};

/** A module block could not set these, since it gives them a meaning of its own. */
const RESERVED = [
  "source",
  "version",
  "providers",
  "count",
  "for_each",
  "lifecycle",
  "depends_on",
  "locals",
  "provider",
  "_",
];

export function readVariable(block: Block, diagnostics: Diagnostics): Variable {
  const name = nameOf(block, diagnostics);
  const range = block.headerRange;
  if (RESERVED.includes(name)) {
    diagnostics.error("Invalid variable name", `"${name}" has a meaning of its own in a module block.`, range);
  }
  const content = new Content(block.body, SHAPE, diagnostics);
  const [type, fallback] = [content.optional("type"), content.optional("default")];
  const constraint = type && readTypeConstraint(type, diagnostics, evaluateConstant);
  const nullable = content.bool("nullable") ?? true;
  const validations = readConditions(content.all("validation"), diagnostics);
  for (const { condition } of validations) {
    if (referencesIn(condition).some((reference) => namesVariable(reference, name))) continue;
    diagnostics.error("Invalid validation condition", `The condition must refer to var.${name}.`, condition.range);
  }
  const [sensitive, ephemeral] = [content.bool("sensitive") ?? false, content.bool("ephemeral") ?? false];
  const found = new Diagnostics();
  const value = fallback && readDefault(fallback, constraint, nullable, found);
  diagnostics.addAll(sensitive || ephemeral ? found.all.map(withoutLine) : found.all);
  return {
    name,
    range,
    constraint,
    default: value,
    description: content.string("description"),
    deprecated: content.deprecated(),
    sensitive,
    ephemeral,
    nullable,
    constant: content.bool("const"),
    validations,
  };
}

export function namesVariable({ root, steps: [step] }: Reference, name: string): boolean {
  return root === "var" && step?.kind === "attribute" && step.name === name;
}

function readDefault(
  expression: Expression,
  constraint: TypeConstraint | undefined,
  nullable: boolean,
  diagnostics: Diagnostics,
): Value {
  const written = evaluateConstant(expression, diagnostics);
  const value = constraint ? applyConstraint(written, constraint) : written;
  const refuse = (detail: string): void =>
    diagnostics.error("Invalid default value for variable", detail, expression.range);
  if (value.kind === "problem") refuse(`It does not fit the variable's type: ${describeProblem(value)}.`);
  if (value.kind === "null" && !nullable) refuse("With nullable = false, the default cannot be null.");
  return value.kind === "problem" ? written : value;
}
