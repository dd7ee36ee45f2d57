// The values of variables, outputs and module calls, once all that they refer to is settled.
import { within } from "../addresses/resource.ts";
import type { Condition, Output } from "../config/module.ts";
import { prepareVariable } from "../config/variable-value.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { fileAndLine } from "../diagnostics/source.ts";
import { evaluate } from "../lang/evaluate.ts";
import { applyConstraint } from "../lang/type-constraint.ts";
import { deepMarks, hasSensitive, withMarks } from "../values/marks.ts";
import { describeProblem, problem } from "../values/problem.ts";
import { listOf, mapOf } from "../values/type.ts";
import {
  attributeOf,
  EPHEMERAL,
  NO_MARKS,
  NULL,
  objectValue,
  SENSITIVE,
  UNKNOWN,
  unknownValue,
  type Value,
} from "../values/value.ts";
import { addAsWarnings, judge, type CheckLog } from "./conditions.ts";
import type { EvaluatorOptions } from "./context.ts";
import { collect } from "./expansion.ts";
import type { CallNode, CheckNode, Node, OutputNode, VariableNode } from "./graph/graph.ts";
import { nodeNames } from "./graph/referent.ts";
import type { ModuleScope } from "./module-scope.ts";

export type Context = Pick<EvaluatorOptions, "keptOutputs" | "variables" | "diagnostics"> & {
  readonly checks: Pick<CheckLog, "record">;
};

export function variableValue(node: VariableNode, module: ModuleScope, context: Context): Value | undefined {
  const { variable, config } = node;
  const { diagnostics } = context;
  const argument = config.parent?.call.inputs.get(variable.name)?.expression;
  const given = config.parent
    ? argument && evaluate(argument, module.callerScope(), diagnostics)
    : context.variables.get(variable.name);
  const value = prepareVariable(variable, given);
  if (value.kind !== "problem") return value;
  const detail = `It does not fit the declaration at ${fileAndLine(variable.range)}: ${describeProblem(value)}.`;
  return refuseValue(node, detail, diagnostics);
}

export function validateVariable(node: VariableNode, module: ModuleScope, context: Context): void {
  checkConditions(node, node.variable.validations, module, context, (rule, message) => {
    refuseValue(node, `${message}\n\nThe rule is at ${fileAndLine(rule.range)}.`, context.diagnostics);
  });
}

function refuseValue({ variable, config }: VariableNode, detail: string, diagnostics: Diagnostics): undefined {
  const { range } = config.parent?.call.inputs.get(variable.name)?.expression ?? variable;
  return diagnostics.error(`Invalid value for variable "${variable.name}"`, detail, range);
}

/**
 * What validation lets the rest of a module see of a variable. It also covers blocks that will have no instance, and
 * a module need not make sense of its arguments there: a default of null is for `count` to test.
 */
export function anyValueOf({ variable }: VariableNode): Value {
  const value = prepareVariable(variable, UNKNOWN);
  return value.kind === "problem" ? UNKNOWN : value;
}

/** The output of an overridden module. One that the test leaves out is null. */
export function givenOutput({ output }: OutputNode, outputs: Value): Value {
  return withMarks(attributeOf(outputs, output.name) ?? NULL, output.sensitive ? SENSITIVE : NO_MARKS);
}

export function outputValue(node: OutputNode, module: ModuleScope, context: Context): Value {
  const { output } = node;
  const { diagnostics } = context;
  const holds = checkConditions(node, output.preconditions, module, context, ({ condition }, message) => {
    diagnostics.error("Output precondition failed", message, condition.range);
  });
  if (!holds) return UNKNOWN;
  const evaluated = ofItsType(output, evaluate(output.expression, module.scope(), diagnostics), diagnostics);
  const value = context.keptOutputs?.get(within(module.id, node.name)) ?? evaluated;
  if (!output.ephemeral && deepMarks(value) & EPHEMERAL) {
    const advice = module.parent ? "Add to the block: ephemeral = true" : "Leave that part out with ephemeralasnull().";
    diagnostics.error(
      "Output refers to an ephemeral value",
      `Output "${output.name}" would store it. ${advice}`,
      output.expression.range,
    );
  }
  const lasting = output.ephemeral ? EPHEMERAL : NO_MARKS;
  if (output.sensitive) return withMarks(value, SENSITIVE | lasting);
  if (!module.parent && hasSensitive(value)) {
    const detail = `Output "${output.name}" holds a sensitive value, and would show it on the screen. To export it all the same, add this to the block:\n  sensitive = true`;
    diagnostics.error("Output refers to sensitive values", detail, output.range);
  }
  return withMarks(value, lasting);
}

function ofItsType(output: Output, given: Value, diagnostics: Diagnostics): Value {
  const value = output.constraint ? applyConstraint(given, output.constraint) : given;
  if (value.kind !== "problem") return value;
  // A path into a secret may spell a part of it.
  const fault = describeProblem(output.sensitive || output.ephemeral ? problem(value.message) : value);
  const detail = `It does not fit the output's type: ${fault}.`;
  diagnostics.error(`Invalid value for output "${output.name}"`, detail, output.expression.range);
  return UNKNOWN;
}

/** A `check` block only ever warns. */
export function checkAssertions(node: CheckNode, module: ModuleScope, context: Context): void {
  const found = new Diagnostics();
  checkConditions(node, node.check.asserts, module, { ...context, diagnostics: found }, ({ condition }, message) => {
    found.warn("Check block assertion failed", message, condition.range);
  });
  addAsWarnings(found, context.diagnostics);
}

/** Judges a block's conditions, logs the verdict, and tells whether none failed. */
export function checkConditions(
  node: Node,
  conditions: readonly Condition[],
  module: ModuleScope,
  { checks, diagnostics }: Context,
  onFalse: (condition: Condition, message: string) => void,
): boolean {
  if (conditions.length === 0) return true;
  const verdict = judge(conditions, module.scope(), diagnostics, onFalse);
  checks.record(node, within(module.id, node.name), verdict);
  return verdict.status === "pass" || verdict.status === "unknown";
}

export function callValue({ call, output, config }: CallNode, module: ModuleScope, validating: boolean): Value {
  const names = output === undefined ? [...config.children.get(call.name)!.module.outputs.keys()] : [output];
  if (validating) {
    // As with variables, what crosses a module's border may be anything.
    const outputs = objectValue(names.map((name) => [name, UNKNOWN]));
    const kind = call.repetition?.kind;
    if (kind !== "count" && kind !== "for_each") return outputs;
    return unknownValue((kind === "count" ? listOf : mapOf)(outputs.type));
  }
  const instances = module.children.get(call.name);
  if (!instances) return UNKNOWN;
  const values = Array.from(instances.values(), (child) =>
    objectValue(names.map((name) => [name, child.values.get(nodeNames.output(name)) ?? UNKNOWN])),
  );
  return collect(call.repetition, [...instances.keys()], values);
}
