import { compareStrings } from "../addresses/order.ts";
import type { Module, Variable } from "../config/module.ts";
import { prepareVariable, readVariableFile } from "../config/variable-value.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { fileAndLine, SourceFile, type Range } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { evaluateConstant } from "../lang/evaluate.ts";
import type { RootCause } from "../plan/causes.ts";
import { locationOf } from "../plan/plan.ts";
import { parseExpression } from "../syntax/parse.ts";
import { withMarks } from "../values/marks.ts";
import { describeProblem } from "../values/problem.ts";
import { formatType, isPrimitive } from "../values/type.ts";
import { SENSITIVE, stringValue, type Value } from "../values/value.ts";
import type { Files } from "./files.ts";

/** One `-var` or `-var-file` by the flag's name and its text, or one variable's value. */
export type VariableSource = (
  | { readonly name: string; readonly value: string }
  | { readonly variable: string; readonly value: Value }
) & {
  /** One from `cairn.hcl` counts as the folder's own files do. One for all stacks may set what this one lacks. */
  readonly scope?: "cairn.hcl" | "all stacks";
};

/** Gives nothing at the end of the input, or after a signal. A `secret` answer is not echoed. */
export type Ask = (question: string, secret?: boolean) => Promise<string | undefined>;

/** Text becomes a value only once the variable's type is known. */
type Setting =
  | { readonly from: "a file"; readonly value: Value; readonly range: Range }
  | { readonly from: "the caller" | "cairn.hcl"; readonly value: Value }
  | { readonly from: "-var" | "the environment" | "the answer"; readonly text: string };

/** What the root module's variables are set to. Later sources win: the environment, tfvars files, then the call's. */
export class Inputs {
  readonly #settings = new Map<string, Setting>();
  readonly #files: Files;
  readonly #setByCall = new Set<string>();
  readonly #isForAllStacks: boolean;

  constructor(
    sources: readonly VariableSource[],
    files: Files,
    environment: NodeJS.ProcessEnv,
    diagnostics: Diagnostics,
  ) {
    this.#files = files;
    for (const [name, text] of Object.entries(environment)) {
      if (name.startsWith("TF_VAR_") && text !== undefined)
        this.#settings.set(name.slice(7), { from: "the environment", text });
    }
    for (const name of automaticFiles(this.#files.list(".", diagnostics) ?? [])) this.#readFile(name, diagnostics);
    for (const source of sources) if (source.scope === "cairn.hcl") this.#read(source, diagnostics);
    const standing = new Map(this.#settings);
    for (const source of sources) if (source.scope !== "cairn.hcl") this.#read(source, diagnostics);
    for (const [name, setting] of this.#settings) if (standing.get(name) !== setting) this.#setByCall.add(name);
    this.#isForAllStacks = sources.some(({ scope }) => scope === "all stacks");
  }

  /** Nothing when it is not set, or not to a value of its type. */
  given(variable: Variable, diagnostics: Diagnostics): Value | undefined {
    const setting = this.#settings.get(variable.name);
    if (!setting) return undefined;
    const value = "value" in setting ? setting.value : parseSetting(setting.text, variable);
    const prepared = value && prepareVariable(variable, value);
    if (value && prepared?.kind !== "problem") return variable.sensitive ? withMarks(value, SENSITIVE) : value;
    const fault =
      prepared?.kind === "problem"
        ? describeProblem(prepared)
        : `write a ${formatType(variable.constraint!.type)} as in a .tfvars file, with its strings in double quotes`;
    const origin = setting.from === "a file" ? fileAndLine(setting.range) : setting.from;
    const detail = `The value from ${origin} does not fit the declaration at ${fileAndLine(variable.range)}: ${fault}.`;
    // A line of a variables file is never shown, since it may set a secret too.
    diagnostics.error(`Invalid value for variable "${variable.name}"`, detail, variable.range);
    return undefined;
  }

  /** A cause that is a variable, with the place that gives its value. */
  located(cause: RootCause): RootCause {
    const name = cause.subject.slice("var.".length);
    const setting = cause.kind === "variable" ? this.#settings.get(name) : undefined;
    if (!setting) return cause;
    if (setting.from === "a file") return { ...cause, location: locationOf(setting.range) };
    return { ...cause, setBy: setting.from === "the environment" ? `TF_VAR_${name}` : setting.from };
  }

  isSetByCall(name: string): boolean {
    return this.#setByCall.has(name);
  }

  /** A value for each variable: the given one, its default, or the answer to a question. */
  async complete(
    variables: Iterable<Variable>,
    ask: Ask | undefined,
    diagnostics: Diagnostics,
  ): Promise<Map<string, Value>> {
    const values = new Map<string, Value>();
    for (const variable of variables) {
      const { name, description, sensitive, ephemeral } = variable;
      if (ask && !this.#settings.has(name) && !variable.default) {
        const question = `var.${name}${description ? ` (${description.trim()})` : ""}: `;
        const text = await ask(question, sensitive || ephemeral);
        if (text !== undefined) this.#settings.set(name, { from: "the answer", text });
      }
      if (variable.deprecated !== undefined && this.#settings.has(name))
        diagnostics.warn(`The variable "${name}" is deprecated`, variable.deprecated, variable.range);
      const value = this.#settings.has(name) ? this.given(variable, diagnostics) : variable.default;
      if (value) values.set(name, sensitive ? withMarks(value, SENSITIVE) : value);
      else if (!this.#settings.has(name)) {
        const detail = `"${name}" has no default. Set it with -var '${name}=...', in terraform.tfvars, or as TF_VAR_${name}.`;
        diagnostics.error("No value for required variable", detail, variable.range);
      }
    }
    return values;
  }

  /** A file may serve several configurations, so a name too many is only a warning there. */
  reportUndeclared({ variables }: Module, diagnostics: Diagnostics): void {
    for (const [name, setting] of this.#settings) {
      if (variables.has(name) || setting.from === "the environment") continue;
      if (this.#isForAllStacks && this.#setByCall.has(name)) continue;
      const origin = setting.from === "a file" ? fileAndLine(setting.range) : setting.from;
      const detail = `${origin} sets "${name}", which the root module does not declare.${didYouMean(name, variables.keys())}`;
      diagnostics.add({
        severity: setting.from === "a file" ? "warning" : "error",
        summary: "Value for undeclared variable",
        detail,
      });
    }
  }

  #read(source: VariableSource, diagnostics: Diagnostics): void {
    const from = source.scope === "cairn.hcl" ? source.scope : "the caller";
    if ("variable" in source) this.#settings.set(source.variable, { from, value: source.value });
    else if (source.name === "var-file") this.#readFile(source.value, diagnostics);
    else this.#readFlag(source.value, diagnostics);
  }

  #readFile(path: string, diagnostics: Diagnostics): void {
    const file = this.#files.read(path, diagnostics);
    if (!file) return;
    for (const [name, { value, range }] of readVariableFile(file, diagnostics))
      this.#settings.set(name, { from: "a file", value, range });
  }

  #readFlag(assignment: string, diagnostics: Diagnostics): void {
    const [, name, text = ""] = /^([^=\s]+)=(.*)$/s.exec(assignment) ?? [];
    if (name !== undefined) this.#settings.set(name, { from: "-var", text });
    else
      diagnostics.error(
        "Invalid -var",
        "Write a name, an equals sign and a value, with no space between: -var 'size=3'.",
      );
  }
}

/** Which of a folder's files are variables files that need no flag, in the order in which they are read. */
export function automaticFiles(names: readonly string[]): string[] {
  const patterns = [/^terraform\.tfvars(\.json)?$/, /\.auto\.tfvars(\.json)?$/];
  return patterns.flatMap((pattern) => names.filter((name) => pattern.test(name)).sort(compareStrings));
}

/** Text is taken as it is for a string, a number, a bool or no declared type, and otherwise read as an expression. */
function parseSetting(text: string, { constraint }: Variable): Value | undefined {
  if (!constraint || isPrimitive(constraint.type)) return stringValue(text);
  const diagnostics = new Diagnostics();
  const value = evaluateConstant(parseExpression(new SourceFile("", text), diagnostics), diagnostics);
  return diagnostics.hasErrors ? undefined : value;
}
