import type { Num } from "../../values/numbers/number.ts";
import { indexStep, type PathStep } from "../../values/path.ts";
import { problem, type Problem } from "../../values/problem.ts";
import { describeType, DYNAMIC, NUMBER, STRING, type Type } from "../../values/type.ts";
import type { NumberValue, StringValue, Value } from "../../values/value.ts";
import type { CallContext } from "./context.ts";

/** What a function deals with itself. Everything else is settled before it runs. */
export interface Takes {
  /** Otherwise null is refused. */
  readonly null?: true;
  /** Otherwise an unknown argument makes the result unknown. A known one may still hold unknown values. */
  readonly unknown?: true;
  /** Otherwise an argument whose very type is unknown makes the result unknown, and of unknown type. */
  readonly untyped?: true;
  /** Otherwise every mark on or in the argument moves to the result as a whole. */
  readonly marks?: true;
}

export interface Parameter<T = unknown> {
  readonly name: string;
  /** Arguments are converted to it. */
  readonly type: Type;
  readonly takes: Takes;
  /** No message shows the argument, even where nobody marked it as sensitive. */
  readonly secret?: true;
  /** The form in which `run` gets the argument. */
  read(value: Value): T | Problem;
}

export function text(name: string): Parameter<string> {
  return { name, type: STRING, takes: {}, read: (value) => (value as StringValue).value };
}

export function number(name: string): Parameter<Num> {
  return { name, type: NUMBER, takes: {}, read: (value) => (value as NumberValue).value };
}

const INT64_BITS = 63n;

/** A whole number of 64 bits. Past 2^53 it is rounded, which no count or position can tell. */
export function integer(name: string): Parameter<number> {
  return { name, type: NUMBER, takes: {}, read: (value) => readInteger((value as NumberValue).value) };
}

export function readInteger(value: Num): number | Problem {
  if (typeof value === "number") return Number.isFinite(value) ? value : problem("a whole number is required");
  if (value.exponent < 0) return problem("a whole number is required");
  const whole = value.mantissa << BigInt(value.exponent);
  return whole >> INT64_BITS === 0n || whole >> INT64_BITS === -1n ? Number(whole) : problem("the number is too large");
}

/** An argument that stays a value. `T` names the kinds that `type`, `takes` and `returns` leave possible. */
export function value<T extends Value = Value>(name: string, type: Type = DYNAMIC, takes: Takes = {}): Parameter<T> {
  return { name, type, takes, read: (given) => given as T };
}

/** One call of a function. */
export interface Call {
  readonly context: CallContext;
  /** What `returns` gave. */
  readonly type: Type;
  /** The arguments, converted and with their marks. */
  readonly given: readonly Value[];
}

/** A string or boolean stands for the value that holds it. */
export type Outcome = Value | Problem | string | boolean;

type Arguments<Fixed extends readonly Parameter[], Rest> = readonly [
  ...{ [At in keyof Fixed]: Fixed[At] extends Parameter<infer T> ? T : never },
  ...Rest[],
];

export interface Definition<Fixed extends readonly Parameter[] = readonly Parameter[], Rest = unknown> {
  readonly params: Fixed;
  /** Takes any further arguments: at least `least` of them, and at most `most`. */
  readonly rest?: Parameter<Rest> & { readonly least?: number; readonly most?: number };
  /** The result's type. As a function it also sees unknown arguments, so its refusals come as early as they can. */
  readonly returns: Type | ((args: readonly Value[]) => Type | Problem);
  /** Without this, an unknown result is promised not to be null. */
  readonly mayBeNull?: true;
  run(args: Arguments<Fixed, Rest>, call: Call): Outcome;
}

export type Family = Readonly<Record<string, Definition>>;

/** Gives `run` the types of its parameters. */
export function define<const Fixed extends readonly Parameter[], Rest = never>(
  definition: Definition<Fixed, Rest>,
): Definition {
  return definition;
}

/** A function from one string to another. */
export function textFunction(name: string, run: (text: string, call: Call) => string | Problem): Definition {
  return define({ params: [text(name)], returns: STRING, run: ([given], call) => run(given, call) });
}

/** A problem with one argument, or with something inside it. */
export function badArgument(at: number, message: string, ...inside: PathStep[]): Problem {
  return problem(message, [indexStep(at), ...inside]);
}

/** `wanted` reads as in `a list or tuple`. */
export function wrongType(at: number, wanted: string, given: Value): Problem {
  return badArgument(
    at,
    `${wanted} is required, but have ${given.kind === "null" ? "null" : describeType(given.type)}`,
  );
}

/** A function's own message never quotes an argument. What does is kept apart, to be shown if none is a secret. */
export interface RevealingProblem extends Problem {
  readonly revealed?: string;
}

export function revealing(plain: Problem, revealed: string): RevealingProblem {
  return { ...plain, revealed };
}

export function isProblem(outcome: unknown): outcome is Problem {
  return typeof outcome === "object" && (outcome as Partial<Problem> | null)?.kind === "problem";
}
