// What `var` and `run` stand for in a test file, and what a run's module is given.
import { StaticScope, type StaticInputs } from "../config/loading/static-scope.ts";
import type { Module, Variable } from "../config/module.ts";
import type { RunBlock, TestFile } from "../config/tests/test-file.ts";
import { prepareVariable } from "../config/variable-value.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { fileAndLine, type Range } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { judge } from "../evaluator/conditions.ts";
import { evaluate } from "../lang/evaluate.ts";
import { referencesIn, referencesInBody } from "../lang/references.ts";
import { withVariable, type Scope } from "../lang/scope.ts";
import type { Inputs } from "../stack/variables.ts";
import type { Expression, Reference } from "../syntax/tree.ts";
import { deepMarks, secretsIn, unmarkDeep } from "../values/marks.ts";
import { describeProblem } from "../values/problem.ts";
import { isWhollyKnown, objectValue, SENSITIVE, type Value } from "../values/value.ts";

/** The name after `var.` or `run.`. */
export function nameIn({ steps: [step] }: Reference): string {
  if (step?.kind !== "index") return step?.name ?? "";
  return step.key.kind === "literal" && step.key.value.kind === "string" ? step.key.value.value : "";
}

/** Every reference that a run may come to evaluate: its own, and those of its file's variables and providers. */
export function referencesOf(file: TestFile, block: RunBlock): Reference[] {
  const providers = [...file.providers.values()];
  const mocks = providers.flatMap(({ mock }) => (mock ? [...mock.types, ...mock.overrides] : []));
  const expressions = [
    ...file.variables.values(),
    ...block.variables.values(),
    ...block.asserts.flatMap(({ condition, errorMessage }) => [condition, errorMessage]),
    ...[...mocks, ...file.overrides, ...block.overrides].flatMap(({ values }) => values ?? []),
    ...providers.flatMap(({ forEach }) => forEach ?? []),
  ];
  return [...expressions.flatMap(referencesIn), ...providers.flatMap(({ body }) => referencesInBody(body))];
}

/** What the runs of one file share. */
export class FileVariables {
  /** The outputs of each run that has ended, as an object. */
  readonly outputs = new Map<string, Value>();
  /** Each is evaluated once, so that a `uuid()` is the same in every run, and only when a run needs it. */
  readonly #values = new Map<string, Value>();
  readonly #evaluating = new Set<string>();

  constructor(
    readonly file: TestFile,
    private readonly inputs: Inputs,
    readonly known: StaticInputs,
  ) {}

  /** From the file's `variables` block, or else from outside. Nothing if it is not set, and after an error. */
  get(name: string, module: Module, range: Range, diagnostics: Diagnostics): Value | undefined {
    const expression = this.file.variables.get(name);
    // In `region = var.region`, the second is the one from outside.
    if (!expression || this.#evaluating.has(name)) return this.#fromOutside(name, module, range, diagnostics);
    if (this.#values.has(name)) return this.#values.get(name);
    this.#evaluating.add(name);
    const value = evaluated(expression, this.scope(module), diagnostics);
    this.#evaluating.delete(name);
    if (value) this.#values.set(name, value);
    return value;
  }

  /** A name that the file does not know is looked up among the module's variables and constant locals. */
  scope(module: Module, own?: ReadonlyMap<string, Value>): Scope {
    const rule = "A test file's variables, providers and overrides are evaluated before its module runs.";
    const rootVariable = (variable: Variable): Value | undefined => own?.get(variable.name);
    const constants = new StaticScope(module, undefined, { ...this.known, rootVariable, rule });
    const resolve: Scope["resolve"] = (reference, diagnostics) => {
      const [{ root, range }, name] = [reference, nameIn(reference)];
      if (root !== "var" && root !== "run") return constants.resolve(reference, diagnostics);
      const value = root === "run" ? this.#outputsOf(name, range, diagnostics) : variable(name, range, diagnostics);
      return value && { value, steps: 1 };
    };
    const variable = (name: string, range: Range, diagnostics: Diagnostics): Value | undefined => {
      const [errors, declared] = [diagnostics.errorsSeen, module.variables.get(name)];
      const value = own?.get(name) ?? this.get(name, module, range, diagnostics) ?? declared?.default;
      if (diagnostics.errorsSeen > errors) return undefined;
      const prepared = value && declared ? prepareVariable(declared, value) : value;
      if (prepared) return prepared.kind === "problem" ? value : prepared;
      const detail = `Nothing sets "${name}".${didYouMean(
        name,
        [...this.file.variables.keys(), ...module.variables.keys()].filter((other) => other !== name),
      )}`;
      return diagnostics.error("Reference to undeclared input variable", detail, range);
    };
    return {
      functions: { ...this.known.functions, applying: true },
      moduleFunctions: constants.moduleFunctions,
      resolve,
    };
  }

  #outputsOf(name: string, range: Range, diagnostics: Diagnostics): Value | undefined {
    const outputs = this.outputs.get(name);
    if (outputs) return outputs;
    const names = this.file.runs.map((run) => run.name);
    const detail = names.includes(name)
      ? `The run "${name}" has not ended yet. Only an earlier run's outputs can be used.`
      : `This file has no run named "${name}".${didYouMean(name, names)}`;
    return diagnostics.error("Reference to an unavailable run", detail, range);
  }

  #fromOutside(name: string, module: Module, range: Range, diagnostics: Diagnostics): Value | undefined {
    const untyped = { name, range, sensitive: false, ephemeral: false, nullable: true, validations: [] };
    const declared = this.file.declared.get(name);
    const given = this.inputs.given(declared ?? module.variables.get(name) ?? untyped, diagnostics);
    const value = declared && prepareVariable(declared, given);
    if (!declared || !value || value.kind === "problem") return given;
    const scope = withVariable(this.scope(module), "var", objectValue([[name, value]]));
    judge(declared.validations, scope, diagnostics, (_, message) =>
      diagnostics.error(`Invalid value for variable "${name}"`, message, declared.range),
    );
    return value;
  }
}

function evaluated(expression: Expression, scope: Scope, diagnostics: Diagnostics): Value | undefined {
  const errors = diagnostics.errorsSeen;
  const value = evaluate(expression, scope, diagnostics);
  return diagnostics.errorsSeen > errors ? undefined : value;
}

export interface RunVariables {
  /** For its module. */
  readonly given: ReadonlyMap<string, Value>;
  /** For its providers, overrides and assertions. */
  readonly scope: Scope;
}

export function variablesOf(
  block: RunBlock,
  module: Module,
  shared: FileVariables,
  diagnostics: Diagnostics,
): RunVariables {
  const [own, given, outer] = [new Map<string, Value>(), new Map<string, Value>(), shared.scope(module)];
  for (const [name, expression] of block.variables) {
    const value = evaluated(expression, outer, diagnostics);
    if (value) own.set(name, value);
    if (module.variables.has(name) || referencesOf(shared.file, block).some((used) => nameIn(used) === name)) continue;
    const detail = `The module declares no variable "${name}".${didYouMean(name, module.variables.keys())}`;
    diagnostics.warn("Value for undeclared variable", detail, expression.range);
  }
  for (const variable of diagnostics.hasErrors ? [] : module.variables.values()) {
    const { name, range } = variable;
    const errors = diagnostics.errorsSeen;
    const value = own.get(name) ?? shared.get(name, module, range, diagnostics) ?? variable.default;
    if (diagnostics.errorsSeen > errors) continue;
    const written = block.variables.get(name) ?? shared.file.variables.get(name);
    if (!value) {
      const detail = `"${name}" is declared at ${fileAndLine(range)}, and has no default. Set it in a variables block, or with -var.`;
      diagnostics.error("No value for required variable", detail, block.range);
    } else if (checkValue(variable, value, written?.range ?? range, diagnostics)) {
      own.set(name, value);
      given.set(name, shared.file.forTerraform || variable.sensitive ? value : asOpenTofuPasses(value, shared.known));
    }
  }
  return { given, scope: shared.scope(module, own) };
}

function checkValue(variable: Variable, value: Value, range: Range, diagnostics: Diagnostics): boolean {
  const prepared = prepareVariable(variable, value);
  if (prepared.kind !== "problem" && isWhollyKnown(value)) return true;
  const detail =
    prepared.kind === "problem"
      ? `It does not fit the declaration at ${fileAndLine(variable.range)}: ${describeProblem(prepared)}.`
      : "It is known only after apply, and comes from a run that only planned.";
  diagnostics.error(`Invalid value for variable "${variable.name}"`, detail, range);
  return false;
}

/** There a sensitive output loses its mark on the way to the next run, and modules rely on that. Its text stays hidden. */
function asOpenTofuPasses(value: Value, { functions: { secrets } }: StaticInputs): Value {
  if (deepMarks(value) !== SENSITIVE) return value;
  secrets?.addCopies(secretsIn(value));
  return unmarkDeep(value);
}
