// Evaluating expressions against a configuration and its state.
import { blockId, blockOf } from "../addresses/resource.ts";
import { Diagnostics, type Diagnostic } from "../diagnostics/diagnostic.ts";
import { SourceFile } from "../diagnostics/source.ts";
import { CheckLog } from "../evaluator/conditions.ts";
import { Evaluator } from "../evaluator/evaluator.ts";
import { worstOf } from "../evaluator/failure.ts";
import { nodeNamed } from "../evaluator/graph/graph.ts";
import { referentOf } from "../evaluator/graph/referent.ts";
import { answered } from "../evaluator/providers/functions.ts";
import { storedPhase } from "../evaluator/stored-phase.ts";
import { evaluate } from "../lang/evaluate.ts";
import { referencesIn } from "../lang/references.ts";
import { withCopiesMarked } from "../lifecycle/copies.ts";
import { Scanner } from "../syntax/native/scanner.ts";
import { parseExpression } from "../syntax/parse.ts";
import type { Expression } from "../syntax/tree.ts";
import { formatType } from "../values/type.ts";
import { UNKNOWN, type Value } from "../values/value.ts";
import { expressionContextOf, withCompiled } from "./compile.ts";
import type { Run } from "./run.ts";
import { readState } from "./state-access.ts";

/** The diagnostics are masked. The answer is absent after an error, and is a text for `type(VALUE)`. */
export type Evaluate = (text: string) => Promise<{ diagnostics: Diagnostic[]; answer?: Value | string }>;

/** Resources are what the state says, and a variable that is not set is unknown. */
export async function withConsole<T>(run: Run, work: (evaluate: Evaluate) => Promise<T>): Promise<T | undefined> {
  const { context } = run;
  const state = (await readState(run))?.state;
  if (!state) return undefined;
  return withCompiled(run, async ({ folder: { inputs, workspace }, graph, providers }) => {
    const variables = new Map<string, Value>();
    for (const [name, variable] of graph.root.module.variables)
      variables.set(name, inputs.given(variable, run.diagnostics) ?? variable.default ?? UNKNOWN);
    if (run.diagnostics.hasErrors) return undefined;
    const objects = withCopiesMarked(context.secrets, [...state.objects.values()], ({ address, provider }) => {
      // The block is asked first, since the state may name the provider by another registry.
      const { source } = graph.resources.get(blockId(blockOf(address)))?.provider ?? provider;
      return providers.schemaOf(source, address)?.block;
    });
    const phase = storedPhase(objects, providers);
    const expressionContext = { ...expressionContextOf(context, workspace, { applying: true }), inConsole: true };
    const options = { graph, variables, expressionContext, providers, defer: true };
    return work(async (text) => {
      const diagnostics = new Diagnostics();
      const typed = parseExpression(new SourceFile("<console-input>", text), diagnostics);
      const inner =
        typed.kind === "call" && typed.name === "type" && typed.args.length === 1 ? typed.args[0] : undefined;
      const evaluator = new Evaluator(phase, { ...options, checks: new CheckLog(), diagnostics });
      const value = diagnostics.hasErrors ? undefined : await ask(inner ?? typed, evaluator, diagnostics);
      await evaluator.close();
      const answer = value && inner ? formatType(value.type) : value;
      return { diagnostics: context.mask.diagnostics(diagnostics.all), answer };
    });
  });
}

/** An expression goes on in the next line while a bracket is open, unless a string in it has no end. */
export function isUnfinished(text: string): boolean {
  const scanner = new Scanner(text, "expression");
  for (; scanner.kind !== "end"; scanner.next()) {
    if (scanner.kind === "unclosed" && scanner.start < text.length) return false;
  }
  return scanner.open.some(({ kind }) => kind === "(" || kind === "[" || kind === "{");
}

/** Evaluates an expression that is no part of the configuration, in its root module. Nothing after an error. */
async function ask(expression: Expression, evaluator: Evaluator, diagnostics: Diagnostics): Promise<Value | undefined> {
  const { root, options } = evaluator;
  const settling = referencesIn(expression).flatMap((reference) => {
    const referent = referentOf(reference, root.config, diagnostics);
    if (!referent || referent.kind === "context") return [];
    return [evaluator.settle(nodeNamed(options.graph, root.config, referent.node), root)];
  });
  const failed = worstOf(await Promise.all(settling));
  if (failed?.unknown) return UNKNOWN;
  if (failed || diagnostics.hasErrors) return undefined;
  const value = await answered(() => evaluate(expression, root.scope(), diagnostics));
  return diagnostics.hasErrors ? undefined : value;
}
