import type { Repetition } from "../config/module.ts";

/** Stands in for a value that could not be had. What `because` names has reported the error, or is deferred. */
export interface Failure {
  readonly kind: "failure";
  readonly because: string;
  /** Nothing is wrong: this is known only after apply. */
  readonly unknown?: Repetition["kind"] | "provider";
  /** Nothing is wrong: `-target` or `-exclude` leaves it out. */
  readonly leftOut?: true;
}

export const failure = (because: string, unknown?: Failure["unknown"]): Failure => ({
  kind: "failure",
  because,
  unknown,
});

export const leftOut = (because: string): Failure => ({ kind: "failure", because, leftOut: true });

export function isFailure(result: object | undefined): result is Failure {
  return result !== undefined && "because" in result;
}

/** An error outweighs a deferral, since a later round would not mend it. What is left out is not reported at all. */
export function worseOf(first: Failure | undefined, second: Failure | undefined): Failure | undefined {
  const weight = ({ unknown, leftOut: isLeftOut }: Failure): number => (isLeftOut ? 2 : unknown ? 0 : 1);
  return !first || (second && weight(second) > weight(first)) ? second : first;
}

export function worstOf(results: readonly (object | undefined)[]): Failure | undefined {
  return results.filter(isFailure).reduce<Failure | undefined>(worseOf, undefined);
}
