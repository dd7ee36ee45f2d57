import { Diagnostics, isError, type Diagnostic } from "../../diagnostics/diagnostic.ts";
import { sourceText } from "../../diagnostics/source.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { evaluate } from "../../lang/evaluate.ts";
import type { FunctionContext } from "../../lang/functions/context.ts";
import type { ModuleFunctions, Scope } from "../../lang/scope.ts";
import type { Reference } from "../../syntax/tree.ts";
import { describeProblem, problem, type Problem } from "../../values/problem.ts";
import { stringValue, type Value } from "../../values/value.ts";
import type { Config, Module, Variable } from "../module.ts";
import { rootOf } from "../tree.ts";
import { prepareVariable } from "../variable-value.ts";

export interface StaticInputs {
  /** Asked only for a variable that a module's source or the backend uses. */
  rootVariable(variable: Variable): Value | undefined;
  readonly functions: FunctionContext;
  readonly workspace: string;
  readonly startDirectory: string;
  /** The sentence that says why a reference must be known so early. */
  readonly rule?: string;
}

interface Outcome {
  readonly value: Value | Problem;
  readonly faults: readonly Diagnostic[];
}

/** What expressions can use before any provider runs. */
export class StaticScope implements Scope {
  readonly functions: FunctionContext;
  readonly moduleFunctions: ModuleFunctions;
  readonly #outcomes = new Map<string, Outcome>();

  constructor(
    private readonly module: Module,
    private readonly parent: Config["parent"],
    private readonly inputs: StaticInputs,
  ) {
    this.functions = inputs.functions;
    this.moduleFunctions = { own: module.functions };
  }

  resolve(
    { root, steps: [step], range }: Reference,
    diagnostics: Diagnostics,
  ): { value: Value; steps: number } | undefined {
    const { value, faults } = this.#settle(root, step?.kind === "attribute" ? step.name : "");
    diagnostics.addAll(faults);
    if (value.kind !== "problem") return faults.some(isError) ? undefined : { value, steps: 1 };
    const { rule = "A module's source and the backend are settled before the plan." } = this.inputs;
    const detail = `${rule} ${sourceText(range)} cannot be: ${describeProblem(value)}`;
    return diagnostics.error("Value not available before the plan", detail.replace(/(?<![.?])$/, "."), range);
  }

  /** Computes each name once. A failure is kept too, and reported to all who ask. */
  #settle(root: string, name: string): Outcome {
    const key = `${root}.${name}`;
    if (!this.#outcomes.has(key)) {
      this.#outcomes.set(key, { value: problem("it depends on itself"), faults: [] });
      const faults = new Diagnostics();
      const value = this.#compute(root, name, faults);
      this.#outcomes.set(key, { value, faults: faults.all });
    }
    return this.#outcomes.get(key)!;
  }

  #compute(root: string, name: string, diagnostics: Diagnostics): Value | Problem {
    const { locals, variables, directory } = this.module;
    if (root === "local") {
      const local = locals.get(name);
      return local ? evaluate(local.expression, this, diagnostics) : undeclared(name, locals.keys());
    }
    if (root === "var") {
      const variable = variables.get(name);
      return variable ? this.#variable(variable, diagnostics) : undeclared(name, variables.keys());
    }
    const text = new Map([
      ["path.module", directory],
      ["path.root", this.parent ? rootOf(this.parent.config).module.directory : directory],
      ["path.cwd", this.inputs.startDirectory],
      ["terraform.workspace", this.inputs.workspace],
      ["tofu.workspace", this.inputs.workspace],
    ]).get(`${root}.${name}`);
    return text === undefined
      ? problem("only variables, locals, path and terraform.workspace are known so early")
      : stringValue(text);
  }

  #variable(variable: Variable, diagnostics: Diagnostics): Value | Problem {
    if (variable.constant === false) return problem("it is declared with const = false");
    if (!this.parent) return prepareVariable(variable, this.inputs.rootVariable(variable));
    const input = this.parent.call.inputs.get(variable.name);
    return prepareVariable(variable, input && evaluate(input.expression, this.parent.config.staticScope, diagnostics));
  }
}

function undeclared(name: string, declared: Iterable<string>): Problem {
  return problem(`it is not declared.${didYouMean(name, declared)}`);
}
