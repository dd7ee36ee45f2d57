// Arguments that decide something for a plan, and are evaluated only when that question comes up.
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { evaluate } from "../lang/evaluate.ts";
import { referencesIn } from "../lang/references.ts";
import type { Scope } from "../lang/scope.ts";
import type { Expression } from "../syntax/tree.ts";
import { convert } from "../values/convert.ts";
import { BOOL } from "../values/type.ts";
import type { EvaluatorContext } from "./context.ts";
import { failure, worseOf, type Failure } from "./failure.ts";
import { nodeNamed } from "./graph/graph.ts";
import { referentOf } from "./graph/referent.ts";
import type { ModuleScope } from "./module-scope.ts";
import { answered } from "./providers/functions.ts";

/** Settles what these expressions refer to, and nothing else of their block. */
export async function settleReferences(
  expressions: readonly (Expression | undefined)[],
  module: ModuleScope,
  evaluator: EvaluatorContext,
): Promise<Failure | undefined> {
  const { graph, diagnostics } = evaluator.options;
  let failed: Failure | undefined;
  for (const reference of expressions.flatMap((expression) => (expression ? referencesIn(expression) : []))) {
    const referent = referentOf(reference, module.config, diagnostics);
    if (!referent) return failure(reference.root);
    if (referent.kind === "context") continue;
    failed = worseOf(failed, await evaluator.settle(nodeNamed(graph, module.config, referent.node), module));
  }
  return failed;
}

/** The value of an argument that is true or false. Nothing after an error. */
export async function decide(
  expression: Expression,
  name: string,
  scope: Scope,
  diagnostics: Diagnostics,
): Promise<boolean | "unknown" | undefined> {
  return answered(() => {
    const errors = diagnostics.errorsSeen;
    const value = convert(evaluate(expression, scope, diagnostics), BOOL);
    if (diagnostics.errorsSeen > errors) return undefined;
    if (value.kind === "bool") return value.value;
    if (value.kind === "unknown") return "unknown";
    return diagnostics.error(`Invalid ${name}`, `${name} must be true or false.`, expression.range);
  });
}
