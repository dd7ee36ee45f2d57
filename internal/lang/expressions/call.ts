import { didYouMean } from "../../diagnostics/suggest.ts";
import type { Call, Expression } from "../../syntax/tree.ts";
import { isSameValue } from "../../values/large.ts";
import { withMarks } from "../../values/marks.ts";
import { describeProblem, problem, type Problem } from "../../values/problem.ts";
import { BOOL } from "../../values/type.ts";
import { FALSE, isSequence, isWhollyKnown, TRUE, UNKNOWN, unknownValue, type Value } from "../../values/value.ts";
import type { Evaluation, Failure } from "../evaluation.ts";
import { invoke } from "../functions/call.ts";
import type { CallContext, FunctionContext } from "../functions/context.ts";
import { STEPS_PER_PROVIDER_CALL, stepsForArguments, stepsForResult } from "../functions/cost.ts";
import { callFunction, functionNames, hasFunction } from "../functions/index.ts";
import { providerDefinition } from "../functions/provider.ts";
import { checked } from "../limits.ts";
import { OWN_PREFIX } from "../references.ts";
import { renderTemplate } from "../render-template.ts";
import { aType } from "../wording.ts";
import { spend, Suspension } from "../work.ts";
import { evaluateConvert } from "./convert.ts";
import { callOwnFunction, evaluateReduce, findOwnFunction } from "./own-functions.ts";

/** The functions that take their arguments unevaluated. */
const SPECIAL_FORMS = new Map([
  ["can", evaluateCan],
  ["convert", evaluateConvert],
  ["reduce", evaluateReduce],
  ["try", evaluateTry],
]);

/** The functions that give another result each time. */
const VOLATILE = new Set(["bcrypt", "timestamp", "uuid"]);

const READS_FILES = /^(?:template)?file/;

/** Whether a built-in function may give another result for the same arguments. */
export function mayVary(written: string): boolean {
  const name = written.replace(/^core::/, "");
  return VOLATILE.has(name) || READS_FILES.test(name) || name === "templatestring";
}

/** During an apply each instance reads its files anew, but need not decode the same text again. */
const DECODERS = new Set(["csvdecode", "jsondecode", "yamldecode"]);
const decoded = new WeakMap<Call, { context: FunctionContext; text: Value; result: Value }>();

type Callee = (args: readonly Value[], context: CallContext) => Value | Problem;

export function evaluateCall(evaluation: Evaluation, call: Call): Value {
  const { scope } = evaluation;
  if (!scope) return evaluation.fail("Function calls not allowed", "This value must be a constant.", call.range);
  const name = call.name.startsWith("core::") ? call.name.slice("core::".length) : call.name;
  const special = SPECIAL_FORMS.get(name);
  if (special) return special(evaluation, call);
  if (call.name.startsWith(OWN_PREFIX)) return evaluateOwnCall(evaluation, call);
  const callee = findCallee(evaluation, call, name);
  const given = callee && evaluateArguments(evaluation, call);
  if (!given) return UNKNOWN;

  const { directory, home, applying, planTimestamp, onFileRead, leftBehind, secrets } = scope.functions;
  const context: CallContext = {
    directory,
    home,
    applying,
    planTimestamp,
    onFileRead,
    leftBehind,
    render: (file, variables) => renderTemplate(file, variables, scope, evaluation),
    secrets,
  };
  if (VOLATILE.has(name)) evaluation.work.volatileCalls++;
  if (applying && READS_FILES.test(name)) evaluation.work.fileCalls++;
  const [text] = given.values;
  const decodes = text && given.values.length === 1 && DECODERS.has(name);
  const earlier = decodes ? decoded.get(call) : undefined;
  if (decodes && earlier?.context === scope.functions && isSameValue(earlier.text, text)) return earlier.result;

  spend(stepsForArguments(name, given.values));
  const result = callee(given.values, context);
  if (result.kind !== "problem") {
    if (decodes) decoded.set(call, { context: scope.functions, text, result: checked(result) });
    spend(stepsForResult(name, result));
    return checked(result);
  }

  const [first, ...inside] = result.path;
  const culprit = first?.kind === "index" ? given.expressions[first.index] : undefined;
  const { concealed } = evaluation;
  const detail = (): string => {
    // Inside a sensitive collection the arguments come unmarked, so the function is asked again to word it safely.
    const marked = given.values.map((argument) => withMarks(argument, concealed));
    const safe = concealed ? callee(marked, context) : result;
    const message = safe.kind === "problem" ? safe.message : "the call failed";
    const reason = problem(message, concealed ? [] : culprit ? inside : result.path);
    const subject =
      culprit && first?.kind === "index" ? `Argument ${first.index + 1} of ${name}` : `Call to ${name} failed`;
    return `${subject}: ${describeProblem(reason)}`.replace(/(?<![.?])$/, ".");
  };
  const summary = culprit ? "Invalid function argument" : "Error in function call";
  return evaluation.fail(summary, detail, (culprit ?? call).range);
}

function evaluateOwnCall(evaluation: Evaluation, call: Call): Value {
  const own = findOwnFunction(evaluation, call.name.slice(OWN_PREFIX.length), call.nameRange);
  const given = own && evaluateArguments(evaluation, call);
  return given ? callOwnFunction(evaluation, own, given.values, call.range) : UNKNOWN;
}

function findCallee(evaluation: Evaluation, call: Call, name: string): Callee | undefined {
  if (call.name.startsWith("provider::")) return findProviderFunction(evaluation, call);
  if (hasFunction(name)) return (args, context) => callFunction(name, args, context);
  const detail = (): string => {
    const hint = evaluation.scope?.moduleFunctions?.own.has(name)
      ? ` To call this module's own, write ${OWN_PREFIX}${name}(...).`
      : didYouMean(name, [...functionNames(), ...SPECIAL_FORMS.keys()]);
    return `There is no function named "${call.name}".${hint}`;
  };
  return void evaluation.fail("Call to unknown function", detail, call.nameRange);
}

/** A function that is not there is an error that `try` does not take back: another value would give a wrong plan. */
function findProviderFunction({ scope, diagnostics, work }: Evaluation, { name, nameRange }: Call): Callee | undefined {
  const found =
    scope?.moduleFunctions?.provider?.(name) ?? problem(`No provider runs here, so ${name} cannot be called.`);
  if (found.kind === "problem") {
    diagnostics.error("Call to unknown function", found.message, nameRange);
    return undefined;
  }
  return (args, context) => {
    spend(STEPS_PER_PROVIDER_CALL);
    try {
      return invoke(name, providerDefinition(found), args, context);
    } catch (error) {
      if (!(error instanceof Suspension)) throw error;
      work.awaited.push(error.answer);
      work.volatileCalls++;
      return UNKNOWN;
    }
  };
}

/** Nothing when one of them fails, or when it is unknown how many there are. */
function evaluateArguments(
  evaluation: Evaluation,
  call: Call,
): { expressions: readonly Expression[]; values: Value[] } | undefined {
  const failuresBefore = evaluation.failures.length;
  const expressions = expandedArguments(evaluation, call);
  if (!expressions) return undefined;
  const values = expressions.map((argument) => evaluation.evaluate(argument));
  return evaluation.failures.length > failuresBefore ? undefined : { expressions, values };
}

/** The arguments with a final `...` spelled out, or nothing when it is unknown how many there are. */
function expandedArguments(evaluation: Evaluation, { args, expandLast }: Call): readonly Expression[] | undefined {
  if (!expandLast) return args;
  const { range } = args.at(-1)!;
  const last = evaluation.evaluate(args.at(-1)!);
  if (isSequence(last)) {
    spend(last.items.length);
    const spread = last.items.map((item): Expression => ({
      kind: "literal",
      value: withMarks(item, last.marks),
      range,
    }));
    return [...args.slice(0, -1), ...spread];
  }
  if (last.kind !== "unknown" || !["list", "set", "tuple", "dynamic"].includes(last.type.kind)) {
    const detail = `"..." expands a list, set or tuple, but this is ${last.kind === "null" ? "null" : aType(last.type)}.`;
    evaluation.fail("Invalid expanding argument", detail, range);
  }
  return undefined;
}

function evaluateTry(evaluation: Evaluation, call: Call): Value {
  const args = expandedArguments(evaluation, call);
  if (!args) return UNKNOWN;
  const reasons: Failure[] = [];
  for (const argument of args) {
    const { value, failures } = evaluation.attempt(argument);
    // What is unknown now may yet fail, and then a later argument is the result.
    if (failures.length === 0) return isWhollyKnown(value) ? value : UNKNOWN;
    reasons.push(failures[0]!);
  }
  const detail = (): string => {
    if (reasons.length === 0) return "try needs at least one argument.";
    const lines = reasons.map(({ detail: why }) => `- ${typeof why === "string" ? why : why()}`);
    return ["Every argument of try failed:", ...lines].join("\n");
  };
  return evaluation.fail("Error in function call", detail, call.range);
}

function evaluateCan(evaluation: Evaluation, call: Call): Value {
  const args = expandedArguments(evaluation, call);
  if (!args) return UNKNOWN;
  if (args.length !== 1)
    return evaluation.fail("Error in function call", "can takes exactly one argument.", call.range);
  const { value, failures } = evaluation.attempt(args[0]!);
  return failures.length > 0 ? FALSE : isWhollyKnown(value) ? TRUE : unknownValue(BOOL);
}
