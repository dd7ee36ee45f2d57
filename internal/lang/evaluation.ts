import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import type { Expression, Reference } from "../syntax/tree.ts";
import { NO_MARKS, UNKNOWN, type Marks, type UnknownValue, type Value } from "../values/value.ts";
import { checked, LimitExceeded } from "./limits.ts";
import type { Scope } from "./scope.ts";
import { counting, spend, Suspension, Work } from "./work.ts";

/** Templates and functions of a module that call one another. */
const DEEPEST_CALLS = 128;

/** A failure keeps what its text will be made of. */
const STEPS_PER_FAILURE = 64;

/** It takes seconds to reach some limits. Once one instance of a block has, the others fail with it. */
const refused = new WeakMap<Expression, { limit: LimitExceeded; context: Scope["functions"] | undefined }>();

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
export abstract class Evaluation {
  readonly failures: Failure[] = [];
  bindings: Binding | undefined;
  /** The element that the innermost splat is at. */
  splatItem: Value = UNKNOWN;
  /** The marks of the collections being iterated. Their elements come unmarked, yet no message may quote them. */
  concealed: Marks = NO_MARKS;

  readonly work: Work;
  /** How many templates and functions of a module are being evaluated around this expression. */
  readonly #callDepth: number;
  protected unresolved = 0;

  /**
   * Without a scope the expression must be constant. `diagnostics` takes the errors that nothing may discard. A
   * template or a function of a module has a `caller`.
   */
  constructor(
    readonly scope: Scope | undefined,
    readonly diagnostics: Diagnostics,
    caller?: Evaluation,
  ) {
    this.work = caller?.work ?? new Work();
    this.#callDepth = caller ? caller.#callDepth + 1 : 0;
    if (this.#callDepth <= DEEPEST_CALLS) return;
    const detail = `Templates and functions may call one another at most ${DEEPEST_CALLS} levels deep. A condition does not end a recursion, because both its results are evaluated.`;
    throw new LimitExceeded("Calls nested too deeply", detail);
  }

  /** Grows with whatever goes wrong and is not discarded. */
  get faults(): number {
    return this.failures.length + this.unresolved + this.diagnostics.errorsSeen;
  }

  /** Evaluates a whole expression and reports its failures: one for each place, however often a loop came by. */
  run(expression: Expression): Value {
    const errorsBefore = this.diagnostics.errorsSeen;
    const value = this.#callDepth > 0 ? this.evaluate(expression) : this.#evaluateWithinLimits(expression);
    if (this.failures.length > 0) this.#report();
    return this.unresolved > 0 || this.diagnostics.errorsSeen > errorsBefore ? UNKNOWN : value;
  }

  #evaluateWithinLimits(expression: Expression): Value {
    const context = this.scope?.functions;
    try {
      const earlier = refused.get(expression);
      if (earlier && earlier.context === context) throw earlier.limit;
      const value = counting(this.work, () => checked(this.evaluate(expression)));
      if (this.work.awaited.length > 0) throw new Suspension(Promise.all(this.work.awaited));
      return value;
    } catch (error) {
      if (!(error instanceof LimitExceeded)) throw error;
      refused.set(expression, { limit: error, context });
      // The failures so far may be ones that `try` was about to discard.
      this.failures.length = 0;
      return this.fail(error.summary, error.detail, expression.range);
    }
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
    spend(STEPS_PER_FAILURE);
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

  abstract evaluate(expression: Expression): Value;

  /** For a template or a function of a module that this expression calls. */
  abstract nested(scope: Scope | undefined, diagnostics: Diagnostics): Evaluation;

  /** The variable, local, resource or the like that a reference starts from. */
  rootOf(reference: Reference, diagnostics: Diagnostics): Value | undefined {
    return this.bound(reference) ?? this.scope?.resolve(reference, diagnostics)?.value;
  }

  protected bound({ root }: Reference): Value | undefined {
    for (let binding = this.bindings; binding; binding = binding.outer) if (binding.name === root) return binding.value;
    return undefined;
  }
}

const NO_FAILURES: readonly Failure[] = [];
