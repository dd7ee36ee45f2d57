import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { asTemplate } from "../syntax/json/forms.ts";
import type { Expression, Reference } from "../syntax/tree.ts";
import { depthOf } from "../values/survey.ts";
import {
  NO_MARKS,
  stringValue,
  tupleValue,
  UNKNOWN,
  type Marks,
  type UnknownValue,
  type Value,
} from "../values/value.ts";
import { evaluateAppend } from "./append.ts";
import { evaluateCall } from "./expressions/call.ts";
import { evaluateConditional } from "./expressions/conditional.ts";
import { evaluateFor } from "./expressions/for-expression.ts";
import { evaluateObject } from "./expressions/object-literal.ts";
import { evaluateBinary, evaluateUnary } from "./expressions/operators.ts";
import { evaluateSplat } from "./expressions/splat.ts";
import { applySteps } from "./expressions/steps.ts";
import { evaluateTemplate, evaluateTemplateFor } from "./expressions/template.ts";
import type { Scope } from "./scope.ts";

/** Everything that walks a value recurses, and locals that wrap one another could nest without end. */
const DEEPEST_VALUE = 500;

/** Templates and functions of a module that call one another. */
const DEEPEST_CALLS = 128;

/** Ends the whole expression. As a failure it could be discarded, and a template that branches would never finish. */
class CallsTooDeep extends Error {}

/** An error that `try`, a conditional or a logical operator may still discard, so its text is made only on demand. */
export interface Failure {
  readonly summary: string;
  readonly detail: string | (() => string);
  readonly range: Range;
}

/** A variable of a `for`, and the ones around it. */
export interface Binding {
  readonly name: string;
  readonly value: Value;
  readonly outer: Binding | undefined;
}

/**
 * The state of evaluating one expression. A part that fails still gives a value of the type that it would have had,
 * because the arm that a conditional does not choose has a say in the type of the result.
 */
export class Evaluation {
  readonly failures: Failure[] = [];
  bindings: Binding | undefined;
  /** The element that the innermost splat is at. */
  splatItem: Value = UNKNOWN;
  /** The marks of the collections being iterated. Their elements come unmarked, yet no message may quote them. */
  concealed: Marks = NO_MARKS;

  /** Without a scope the expression must be constant. `diagnostics` takes the errors that nothing may discard. */
  constructor(
    readonly scope: Scope | undefined,
    readonly diagnostics: Diagnostics,
    /** How many templates and functions of a module are being evaluated around this expression. */
    readonly callDepth = 0,
  ) {
    if (callDepth > DEEPEST_CALLS) throw new CallsTooDeep();
  }

  #unresolved = false;

  /** Evaluates a whole expression and reports its failures: one for each place, however often a loop came by. */
  run(expression: Expression): Value {
    const errorsBefore = this.diagnostics.errorsSeen;
    const value = this.#evaluateWhole(expression);
    this.checkDepth(value, expression.range);
    if (this.failures.length > 0) this.#report();
    return this.#unresolved || this.diagnostics.errorsSeen > errorsBefore ? UNKNOWN : value;
  }

  #evaluateWhole(expression: Expression): Value {
    try {
      return this.evaluate(expression);
    } catch (error) {
      if (!(error instanceof CallsTooDeep) || this.callDepth > 0) throw error;
      const detail = `Templates and functions may call one another at most ${DEEPEST_CALLS} levels deep. A condition does not end a recursion, because both its results are evaluated.`;
      return this.fail("Calls nested too deeply", detail, expression.range);
    }
  }

  checkDepth(value: Value, range: Range): void {
    if (depthOf(value) <= DEEPEST_VALUE) return;
    this.fail("Value nested too deeply", `A value may nest at most ${DEEPEST_VALUE} levels.`, range);
  }

  #report(): void {
    const reported = new Set<string>();
    for (const { summary, detail, range } of this.failures) {
      const place = `${range.file.name}:${range.start}-${range.end}`;
      if (!reported.has(place)) this.diagnostics.error(summary, typeof detail === "string" ? detail : detail(), range);
      reported.add(place);
    }
  }

  fail(summary: string, detail: Failure["detail"], range: Range): UnknownValue {
    this.failures.push({ summary, detail, range });
    return UNKNOWN;
  }

  /** Evaluates without committing to the failures: the caller keeps or drops them. */
  attempt(expression: Expression): { value: Value; failures: readonly Failure[] } {
    const before = this.failures.length;
    const value = this.evaluate(expression);
    return { value, failures: this.failures.length > before ? this.failures.splice(before) : NO_FAILURES };
  }

  keep(failures: readonly Failure[]): void {
    for (const failure of failures) this.failures.push(failure);
  }

  evaluate(expression: Expression): Value {
    switch (expression.kind) {
      case "literal":
        return expression.value;
      case "reference":
        return this.#resolve(expression);
      case "access":
        return applySteps(this, this.evaluate(expression.source), expression, 0);
      case "splat":
        return evaluateSplat(this, expression);
      case "splat-item":
        return this.splatItem;
      case "call":
        return evaluateCall(this, expression);
      case "binary":
        return evaluateBinary(this, expression);
      case "unary":
        return evaluateUnary(this, expression);
      case "conditional":
        return evaluateConditional(this, expression);
      case "parentheses":
        return this.evaluate(expression.inner);
      case "tuple":
        return tupleValue(expression.items.map((item) => this.evaluate(item)));
      case "object":
        return evaluateObject(this, expression);
      case "for":
        return evaluateFor(this, expression);
      case "template":
        return evaluateTemplate(this, expression);
      case "template-for":
        return evaluateTemplateFor(this, expression);
      case "json-string":
        return this.scope ? this.evaluate(asTemplate(expression, this.diagnostics)) : stringValue(expression.text);
      case "append":
        return evaluateAppend(this, expression);
      case "invalid":
        this.#unresolved = true;
        return UNKNOWN;
    }
  }

  #resolve(reference: Reference): Value {
    for (let binding = this.bindings; binding; binding = binding.outer) {
      if (binding.name === reference.root) return applySteps(this, binding.value, reference, 0);
    }
    if (!this.scope) {
      const hint = reference.steps.length === 0 ? ` If text is meant, put it in quotes: "${reference.root}"` : "";
      return this.fail("Variables not allowed", `This value must be a constant.${hint}`, reference.range);
    }
    const resolved = this.scope.resolve(reference, this.diagnostics);
    if (resolved) return applySteps(this, resolved.value, reference, resolved.steps);
    this.#unresolved = true;
    return UNKNOWN;
  }
}

const NO_FAILURES: readonly Failure[] = [];
