// What a plan keeps of why it has its changes.
import type { ObjectId } from "../addresses/resource.ts";
import type { Location } from "../diagnostics/source.ts";

/** Another change, or by its position one of the plan's `causeGroups`. */
export type Cause = ObjectId | number;

/** Each comment says what the cause's `subject` is. */
export type RootCauseKind =
  // A variable of the root module, or several that cannot be told apart.
  | "variable"
  // The block, local, output or module call whose text gives the new value.
  | "edit"
  // A data source that was read during the plan.
  | "data"
  // The block or module that is new, or gone, or whose `count`, `for_each` or `enabled` gives other instances.
  | "added"
  | "removed"
  | "instances"
  // The block that the changes belong to. What is unfinished is a deposed object or a pending refresh.
  | "drift"
  | "tainted"
  | "requested"
  | "moved"
  | "imported"
  | "unfinished"
  // None: there is no state yet, all is to be destroyed, or nothing is known.
  | "first"
  | "destroy"
  | "unknown";

/** What set some changes off, where no other change did. */
export interface RootCause {
  readonly kind: RootCauseKind;
  readonly subject: string;
  readonly location?: Location;
  /** For a variable that has no place in a file: `-var` or `TF_VAR_name`. */
  readonly setBy?: string;
}

/** An argument that differs, and whose new value comes from no other change. */
export interface Difference {
  readonly attribute: string;
  /** Absent when the block does not set it. */
  readonly location?: Location;
  /** The variables, locals, outputs and data sources that feed it, nearest first. */
  readonly fedBy: readonly string[];
}

/** A delete and a create that look like one object, or many that one `moved` block covers. */
export interface Rename {
  /** Addresses from the root module, as the block takes them. */
  readonly from: string;
  readonly to: string;
  /** Each deleted object, with the one that is created in its place. */
  readonly objects: readonly (readonly [ObjectId, ObjectId])[];
}

/** For a file of the root module. It ends in a newline. */
export function movedBlock({ from, to }: Rename): string {
  return `moved {\n  from = ${from}\n  to   = ${to}\n}\n`;
}
