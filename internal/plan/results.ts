import type { Value } from "../values/value.ts";
import type { Action, Change, Deferred, Totals } from "./plan.ts";

/** What became of one resource instance in an apply. */
export interface ResourceResult {
  readonly address: string;
  readonly action: Action;
  readonly result: "changed" | "unchanged" | "failed" | "skipped";
  /** What was done, why it failed, or why it was skipped. */
  readonly comment: string;
  /** For one that was skipped: the address of what failed. */
  readonly because?: string;
  /** The name of the machine that it is on, where the plan was about several. */
  readonly machine?: string;
  /** Absent when it never started. */
  readonly start?: Date;
  readonly milliseconds: number;
  /** The marked values from before and after the apply, when it changed. */
  readonly values?: Pick<Change, "before" | "after">;
}

/** What became of one invocation of an action. */
export interface ActionResult {
  readonly address: string;
  /** Both are absent under `-invoke`. */
  readonly resource?: string;
  readonly event?: string;
  readonly result: "succeeded" | "failed" | "skipped";
  /** Why it failed. */
  readonly comment?: string;
}

export interface ApplyResult {
  /** In the order in which they ended, then those that needed nothing. */
  readonly resources: readonly ResourceResult[];
  /** In the order of the plan. */
  readonly actions?: readonly ActionResult[];
  /** What was really done. */
  readonly totals: Totals;
  readonly interrupted: boolean;
  /** The run has errors, perhaps of no resource: in an output, in a later round, or in saving the state. */
  readonly errors?: boolean;
  /** Absent when the run left nothing for another. */
  readonly remaining?: Remaining;
}

/** What even an apply without errors can leave for the next one. */
export interface Remaining {
  readonly deferred: readonly Deferred[];
  /** How many changes were left out in the review. */
  readonly leftOut: number;
  /** A resource was notified, and is still to be refreshed. */
  readonly pendingRefresh: boolean;
}

/** What `explain` tells of one resource instance. A place is as in `main.tf:12`. */
export interface Explanation {
  readonly address: string;
  readonly place: string;
  /** After overrides, defaults and appends. One that was appended to has several origins. */
  readonly arguments: readonly { readonly name: string; readonly value: Value; readonly origins: readonly string[] }[];
  readonly waits: readonly { readonly address: string; readonly origin: string; readonly place?: string }[];
}

export interface GraphDrawing {
  readonly nodes: readonly string[];
  /** `from` waits for `to`. The label says why, and where that is written. */
  readonly edges: readonly {
    readonly from: string;
    readonly to: string;
    readonly label?: string;
    readonly inCycle?: boolean;
  }[];
}
