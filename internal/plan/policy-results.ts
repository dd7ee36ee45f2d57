// What the policies said about a plan. All of it is plain data, which a saved plan keeps as it is.
import type { ObjectId } from "../addresses/resource.ts";

/** One policy on one change. A change that a policy passes has no result. */
export interface PolicyResult {
  /** The label of the `policy` block. */
  readonly policy: string;
  /** The change, by the id that `leftOut` would hold, which is also its address as text. */
  readonly object: ObjectId;
  /** `error` is a mistake in the policy. One that is `unknown` is decided just before the operation. */
  readonly status: "fail" | "error" | "unknown";
  /** The policy's own, except that a mistake is always an error. */
  readonly severity: "error" | "warning";
  /** Its `error_message`, or what the mistake is, without secrets. Empty while it is unknown. */
  readonly message: string;
  /** Its condition, or the mistake. `start` and `end` are offsets in the file. */
  readonly location: { readonly file: string; readonly line: number; readonly start: number; readonly end: number };
}

export interface PlanPolicies {
  /** The path and the text of each file from a `-policy` folder. Those of the root module are in `sources`. */
  readonly files: readonly (readonly [path: string, text: string])[];
  /** Every policy that judged the plan. */
  readonly names: readonly string[];
  readonly results: readonly PolicyResult[];
}

interface Judged {
  readonly policies?: PlanPolicies;
  readonly leftOut: ReadonlySet<ObjectId>;
}

/** The results for the changes that are not left out. */
export function standingResults({ policies, leftOut }: Judged): PolicyResult[] {
  return policies?.results.filter(({ object }) => !leftOut.has(object)) ?? [];
}

/** While there is one, the plan cannot be applied. */
export function standingErrors(plan: Judged): PolicyResult[] {
  return standingResults(plan).filter(({ status, severity }) => status !== "unknown" && severity === "error");
}
