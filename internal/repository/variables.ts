// The `variables` of a block in `cairn.hcl`, which may take the outputs of other stacks.
import { formatKey } from "../addresses/resource.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { SourceFile } from "../diagnostics/source.ts";
import { evaluate, evaluateConstant } from "../lang/evaluate.ts";
import type { Scope } from "../lang/scope.ts";
import { ValueReader } from "../plan/plan-file-values.ts";
import type { StackVariables } from "../plan/stack-variables.ts";
import type { RunEnvironment } from "../platform/environment.ts";
import { parseExpression } from "../syntax/parse.ts";
import type { Expression, Reference } from "../syntax/tree.ts";
import { withMarks } from "../values/marks.ts";
import { isMapping, objectValue, UNKNOWN, type Value } from "../values/value.ts";
import { DECLARATIONS_FILE, nameInStep, scopeOf, stackReferences, textOf } from "./declarations.ts";

function restore({ text, line, each }: StackVariables): { expression: Expression; each?: Value } {
  // It stands on its old line, for messages.
  const file = new SourceFile(DECLARATIONS_FILE, `${"\n".repeat(line - 1)}${text}\n`);
  return {
    expression: parseExpression(file, new Diagnostics()),
    each: each && new ValueReader(each.types).value(each.value),
  };
}

/** The outputs of each stack by its name, or nothing for one of which nothing is known. */
type OutputsByStack = ReadonlyMap<string, Value>;

/** What `stack` stands for, as far as one reference looks into it. */
function stacksValue({ steps: [first] }: Reference, scope: Scope, outputs: OutputsByStack): Value {
  const label = nameInStep(first, scope) ?? "";
  const stackValue = (values: Value): Value => objectValue([["outputs", values]]);
  const only = outputs.get(label);
  const instances = [...outputs].flatMap(([name, values]) =>
    name.startsWith(`${label}[`) ? [[keyIn(name), stackValue(values)] as const] : [],
  );
  return objectValue([[label, only ? stackValue(only) : objectValue(instances)]]);
}

function keyIn(name: string): string {
  const quoted = new SourceFile("", name.slice(name.indexOf("[") + 1, -1));
  const unheard = new Diagnostics();
  return textOf(evaluateConstant(parseExpression(quoted, unheard), unheard)) ?? "";
}

/** Without `outputs`, all that comes from another stack is unknown. Nothing after an error. */
export function evaluateVariables(
  variables: StackVariables | undefined,
  top: RunEnvironment,
  outputs: OutputsByStack | undefined,
  diagnostics: Diagnostics,
): Map<string, Value> | undefined {
  if (!variables) return new Map();
  const { expression, each } = restore(variables);
  const scope = scopeOf(top, each, (reference, own) => (outputs ? stacksValue(reference, own, outputs) : UNKNOWN));
  const errors = diagnostics.errorsSeen;
  const value = evaluate(expression, scope, diagnostics);
  if (diagnostics.errorsSeen > errors) return undefined;
  if (isMapping(value))
    return new Map(Array.from(value.entries, ([name, item]) => [name, withMarks(item, value.marks)]));
  if (value.kind === "null" || (value.kind === "unknown" && !outputs)) return new Map();
  const detail =
    "It takes an object whose names are known during the plan, as in { network = stack.network.outputs.id }.";
  return diagnostics.error("Invalid variables", detail, expression.range);
}

/** Which outputs each variable is written with. It tells nothing unless they are written as an object. */
export function outputsInVariables(
  variables: StackVariables,
  top: RunEnvironment,
): { variable: string; stack: string; output?: string }[] {
  const { expression, each } = restore(variables);
  const scope = scopeOf(top, each);
  return (expression.kind === "object" ? expression.items : []).flatMap(({ key, value }) => {
    const variable = key.kind === "reference" ? key.root : (textOf(evaluate(key, scope, new Diagnostics())) ?? "");
    return stackReferences(value).map(({ steps }) => {
      const [label = "", ...rest] = steps.map((step) => nameInStep(step, scope));
      const instance = rest[0] === "outputs" ? undefined : rest.shift();
      return { variable, stack: label + formatKey(instance), output: rest[1] };
    });
  });
}
