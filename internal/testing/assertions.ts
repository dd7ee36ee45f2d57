// Evaluates a run's assertions against its finished plan or state.
import { blockId, blockOf, objectId, type ObjectId } from "../addresses/resource.ts";
import type { Condition } from "../config/module.ts";
import { Diagnostics, type Diagnostic } from "../diagnostics/diagnostic.ts";
import { sourceText } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { CheckLog, judge, type Verdict } from "../evaluator/conditions.ts";
import type { EvaluatorOptions } from "../evaluator/context.ts";
import { settleReferences } from "../evaluator/decisions.ts";
import { Evaluator, everyInstance, type Phase } from "../evaluator/evaluator.ts";
import { answered } from "../evaluator/providers/functions.ts";
import { storedPhase } from "../evaluator/stored-phase.ts";
import { evaluate } from "../lang/evaluate.ts";
import { referencesIn } from "../lang/references.ts";
import type { Scope } from "../lang/scope.ts";
import { storedValue } from "../objects/record.ts";
import type { Change } from "../plan/plan.ts";
import { renderValue } from "../render/text/value.ts";
import type { StateObject } from "../state/state.ts";
import type { Expression, Reference } from "../syntax/tree.ts";
import { deepMarks, withMarks } from "../values/marks.ts";
import { unknownAsNull } from "../values/transform.ts";
import { EPHEMERAL, isWhollyKnown, NO_MARKS, UNKNOWN, type ObjectValue, type Value } from "../values/value.ts";
import { worstStatus, type Status } from "./results.ts";
import { nameIn } from "./variables.ts";

/** What a run has come to. */
export interface Outcome {
  readonly objects: ReadonlyMap<ObjectId, StateObject>;
  /** Those of a run that only planned. */
  readonly changes: readonly Change[];
  /** Every output of its module. */
  readonly outputs: ObjectValue;
  /** It had targets or only refreshed, so a block may have other instances than its configuration says. */
  readonly isPartial: boolean;
  /** What its apply evaluated, by module instance and node. A second `uuid()` or `file()` could give another value. */
  readonly values: ReadonlyMap<string, ReadonlyMap<string, Value>>;
}

type Options = Omit<EvaluatorOptions, "checks" | "diagnostics" | "defer">;

export interface Assertions {
  readonly asserts: readonly Condition[];
  /** Knows the test file's variables and the earlier runs. */
  readonly outer: Scope;
  readonly forTerraform: boolean;
}

export async function checkAssertions(
  { asserts, outer, forTerraform }: Assertions,
  outcome: Outcome,
  options: Options,
  diagnostics: Diagnostics,
): Promise<Status> {
  const scope = await scopeOf(asserts, outcome, outer, options);
  const hasUnknownOutputs = !isWhollyKnown(outcome.outputs);
  const results: { status: Status }[] = [];
  for (const assertion of asserts) {
    const { condition } = assertion;
    const report = async (severity: Diagnostic["severity"], summary: string, detail: string): Promise<void> => {
      const values = await answered(() => valuesRead(condition, scope));
      diagnostics.add({ severity, summary, detail, range: condition.range, values });
    };
    let verdict = await verdictOn(assertion, scope, diagnostics);
    if ((verdict.status === "unknown" || verdict.status === "fail") && hasUnknownOutputs && !forTerraform) {
      verdict = await verdictOn(assertion, withUnknownOutputsNull(scope), diagnostics);
      if (verdict.status === "pass") await report("warning", "An assertion took an unknown output for null", UNDECIDED);
    }
    const { status, messages } = verdict;
    if (status === "fail") await report("error", "Test assertion failed", messages.join("\n"));
    if (status === "unknown") await report("error", "Unknown condition value", UNDECIDED);
    results.push({ status: status === "unknown" ? "error" : status });
  }
  return worstStatus(results);
}

async function verdictOn(assertion: Condition, scope: Scope, diagnostics: Diagnostics): Promise<Verdict> {
  return answered(() => {
    const found = new Diagnostics();
    // A mistake in the message should not wait for the day on which the condition is false.
    evaluate(assertion.errorMessage, scope, found);
    const verdict = judge([assertion], scope, found, () => {});
    diagnostics.addAll(found.all);
    return found.hasErrors ? { status: "error", messages: [] } : verdict;
  });
}

/** OpenTofu reads outputs so, and suites that pass there rely on it. */
function withUnknownOutputsNull(scope: Scope): Scope {
  const resolve: Scope["resolve"] = (reference, diagnostics) => {
    const found = scope.resolve(reference, diagnostics);
    return found && reference.root === "output" ? { ...found, value: unknownAsNull(found.value) } : found;
  };
  return { ...scope, resolve };
}

const UNDECIDED =
  "The condition reads a value that this run did not come to know. Use command = apply, or override that value.";

function phaseOf({ objects, changes, isPartial, values }: Outcome, { providers }: Options): Phase {
  const planned = new Map(changes.map(({ address, after }) => [objectId(address), after]));
  const plannedBlocks = new Set(changes.map(({ address }) => blockId(blockOf(address))));
  const existing = isPartial ? storedPhase(objects.values(), providers, () => true) : undefined;
  return {
    stored: (node, module) => (plannedBlocks.has(node.id) ? undefined : existing?.stored?.(node, module)),
    named(node, module) {
      const value = ["local", "variable", "output"].includes(node.kind) && values.get(module.id)?.get(node.name);
      return value && isWhollyKnown(value) ? Promise.resolve(value) : undefined;
    },
    value: (block) =>
      everyInstance(block, async ({ id, schema, unknown }) => {
        const object = objects.get(id);
        return planned.get(id) ?? (object && storedValue(object, schema)) ?? unknown;
      }),
    open: async () => withMarks(UNKNOWN, EPHEMERAL),
  };
}

async function scopeOf(
  asserts: readonly Condition[],
  outcome: Outcome,
  outer: Scope,
  options: Options,
): Promise<Scope> {
  // Whatever is wrong with the module, the run has said already.
  const quiet = { checks: new CheckLog(), diagnostics: new Diagnostics(), defer: true };
  const evaluator = new Evaluator(phaseOf(outcome, options), { ...options, ...quiet });
  const inner = evaluator.root.scope();
  const references = asserts.flatMap(({ condition, errorMessage }) => [condition, errorMessage].flatMap(referencesIn));
  const unsettled = new Set<string>();
  for (const reference of references.filter(({ root }) => !["var", "run", "output"].includes(root))) {
    if (await settleReferences([reference], evaluator.root, evaluator)) unsettled.add(sourceText(reference.range));
  }
  const resolve: Scope["resolve"] = (reference, diagnostics) => {
    const { root, steps, range } = reference;
    if (root === "var" || root === "run") return outer.resolve(reference, diagnostics);
    if (root === "output") return outputNamed(reference, outcome.outputs, diagnostics);
    const found = inner.resolve(reference, diagnostics);
    return found && unsettled.has(sourceText(range)) ? { value: UNKNOWN, steps: steps.length } : found;
  };
  return { functions: inner.functions, moduleFunctions: inner.moduleFunctions, resolve };
}

function outputNamed(
  reference: Reference,
  { entries }: ObjectValue,
  diagnostics: Diagnostics,
): ReturnType<Scope["resolve"]> {
  const name = nameIn(reference);
  const value = entries.get(name);
  if (value) return { value, steps: 1 };
  const detail = `The module declares no output named "${name}".${didYouMean(name, entries.keys())}`;
  return diagnostics.error("Reference to undeclared output", detail, reference.range);
}

const MOST_VALUES = 10;
const MOST_LINES = 20;
const LONGEST_OPERAND = 80;

/** What a condition refers to, and what its comparisons came to on each side. */
function valuesRead(condition: Expression, scope: Scope): Diagnostic["values"] {
  const valueOf = (expression: Expression): Value | undefined => {
    const faults = new Diagnostics();
    const value = evaluate(expression, scope, faults);
    return faults.hasErrors ? undefined : (scope.functions.secrets?.markCopies(value) ?? value);
  };
  // What is computed from a secret may give it away, and `nonsensitive` is there to compare it, not to print it.
  const isPlain = (operand: Expression): boolean =>
    referencesIn(operand).every((reference) => deepMarks(valueOf(reference) ?? UNKNOWN) === NO_MARKS);
  const operands = operandsOf(condition).filter((operand) => {
    const text = sourceText(operand.range);
    return (
      text.length <= LONGEST_OPERAND && !text.includes("\n") && referencesIn(operand).length > 0 && isPlain(operand)
    );
  });
  const parts = new Map([...operands, ...referencesIn(condition)].map((part) => [writtenAs(part), part]));
  return [...parts].slice(0, MOST_VALUES).flatMap(([expression, part]) => {
    const value = valueOf(part);
    if (!value) return [];
    const lines = renderValue(value).split("\n");
    // Beside the sides of a comparison, a whole resource would only bury them.
    if (lines.length > MOST_LINES && operands.length > 0 && !operands.some((each) => writtenAs(each) === expression))
      return [];
    const rest = lines.length > MOST_LINES ? [`  ... (${lines.length - MOST_LINES} more lines)`] : [];
    return [{ expression, value: [...lines.slice(0, MOST_LINES), ...rest].join("\n") }];
  });
}

const writtenAs = ({ range }: Expression): string => sourceText(range).replace(/\s*\n\s*/g, "");

function operandsOf(expression: Expression): Expression[] {
  if (expression.kind === "parentheses") return operandsOf(expression.inner);
  if (expression.kind === "unary") return operandsOf(expression.operand);
  if (expression.kind !== "binary") return [];
  const sides = [expression.left, expression.right];
  return expression.operator === "&&" || expression.operator === "||" ? sides.flatMap(operandsOf) : sides;
}
