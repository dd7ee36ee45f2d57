import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { asTemplate } from "../syntax/json/forms.ts";
import type { Expression, Reference } from "../syntax/tree.ts";
import { stringValue, tupleValue, UNKNOWN, type Value } from "../values/value.ts";
import { evaluateAppend } from "./append.ts";
import { Evaluation } from "./evaluation.ts";
import { evaluateCall } from "./expressions/call.ts";
import { evaluateConditional } from "./expressions/conditional.ts";
import { evaluateFor } from "./expressions/for-expression.ts";
import { evaluateObject } from "./expressions/object-literal.ts";
import { evaluateBinary, evaluateUnary } from "./expressions/operators.ts";
import { evaluateSplat } from "./expressions/splat.ts";
import { applySteps } from "./expressions/steps.ts";
import { evaluateTemplate, evaluateTemplateFor } from "./expressions/template.ts";
import { stepsPerKey } from "./functions/cost.ts";
import { checked, withinSize } from "./limits.ts";
import { evaluateOrReuse } from "./reuse.ts";
import type { Scope } from "./scope.ts";
import { spend } from "./work.ts";

const STEPS_PER_TUPLE = 4;

/** An expression that fails reports why, once, and gives `UNKNOWN`. */
export function evaluate(expression: Expression, scope: Scope, diagnostics: Diagnostics): Value {
  return expression.kind === "literal" ? expression.value : new Interpreter(scope, diagnostics).run(expression);
}

/** Evaluates where neither references nor functions are allowed. JSON strings are plain text there. */
export function evaluateConstant(expression: Expression, diagnostics: Diagnostics): Value {
  return new Interpreter(undefined, diagnostics).run(expression);
}

/** Sends each kind of expression to the function that evaluates it. */
class Interpreter extends Evaluation {
  nested(scope: Scope | undefined, diagnostics: Diagnostics): Evaluation {
    return new Interpreter(scope, diagnostics, this);
  }

  evaluate(expression: Expression): Value {
    spend(1);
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
        return evaluateOrReuse(this, expression, evaluateCall);
      case "binary":
        return expression.operator === "==" || expression.operator === "!="
          ? evaluateOrReuse(this, expression, evaluateBinary)
          : evaluateBinary(this, expression);
      case "unary":
        return evaluateUnary(this, expression);
      case "conditional":
        return checked(evaluateConditional(this, expression));
      case "parentheses":
        return this.evaluate(expression.inner);
      case "tuple":
        return this.#tuple(expression.items);
      case "object":
        spend((expression.items.length + 1) * stepsPerKey(0));
        return withinSize(evaluateObject(this, expression));
      case "for":
        return evaluateOrReuse(this, expression, evaluateFor);
      case "template":
        return evaluateTemplate(this, expression);
      case "template-for":
        return evaluateTemplateFor(this, expression);
      case "json-string":
        return this.scope ? this.evaluate(asTemplate(expression, this.diagnostics)) : stringValue(expression.text);
      case "append":
        return evaluateAppend(this, expression);
      case "invalid":
        this.unresolved++;
        return UNKNOWN;
    }
  }

  #tuple(items: readonly Expression[]): Value {
    spend(STEPS_PER_TUPLE);
    return withinSize(tupleValue(items.map((item) => this.evaluate(item))));
  }

  #resolve(reference: Reference): Value {
    const bound = this.bound(reference);
    if (bound) return applySteps(this, bound, reference, 0);
    if (!this.scope) {
      const hint = reference.steps.length === 0 ? ` If text is meant, put it in quotes: "${reference.root}"` : "";
      return this.fail("Variables not allowed", `This value must be a constant.${hint}`, reference.range);
    }
    const resolved = this.scope.resolve(reference, this.diagnostics);
    if (resolved) return applySteps(this, resolved.value, reference, resolved.steps);
    this.unresolved++;
    return UNKNOWN;
  }
}
