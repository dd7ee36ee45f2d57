// What a plan keeps of why it has its changes.
import type { ObjectId } from "../addresses/resource.ts";
import type { Location } from "../diagnostics/source.ts";

/** Another change, or by its position one of the plan's `causeGroups`. */
export type Cause = ObjectId | number;

/** Each comment says what the cause's `subject` is. */
const ROOT_CAUSE_KINDS = [
  // A variable of the root module.
  "variable",
  // The block, local, output or module call whose text gives the new value.
  "edit",
  // A file that a function reads, or a data source that was read during the plan.
  "file",
  "data",
  // An output of another stack of the run, as in `network:id`. Without a name it is any of them.
  "stack",
  // The block or module that is new, or gone, or whose `count`, `for_each` or `enabled` gives other instances.
  "added",
  "removed",
  "instances",
  // The object that changed outside cairn.
  "drift",
  // The block that the changes belong to. What is unfinished is a deposed object or a pending refresh.
  "tainted",
  "requested",
  "moved",
  "imported",
  "unfinished",
  // The same, where no argument differs.
  "provider",
  // None: there is no state yet, all is to be destroyed, or nothing is known.
  "first",
  "destroy",
  "unknown",
] as const;

export type RootCauseKind = (typeof ROOT_CAUSE_KINDS)[number];

export function isRootCauseKind(kind: unknown): kind is RootCauseKind {
  return ROOT_CAUSE_KINDS.some((each) => each === kind);
}

/** What set some changes off, where no other change did. */
export interface RootCause {
  readonly kind: RootCauseKind;
  readonly subject: string;
  readonly location?: Location;
  /** For a variable that has no place in a file: `-var` or `TF_VAR_name`. */
  readonly setBy?: string;
  /** For an output of another stack: the changes that give it its new value, each with its stack in front. */
  readonly upstream?: readonly ObjectId[];
  /** Something else that feeds the same values is as likely to have changed. */
  readonly uncertain?: true;
}

/** An argument that differs, and whose new value comes from no other change. */
export interface Difference {
  readonly attribute: string;
  /** Absent when the block does not set it. */
  readonly location?: Location;
  /** The variables, locals, outputs and data sources that feed it, nearest first. */
  readonly fedBy: readonly string[];
}

/** Addresses from the root module, as a `moved` block takes them. */
export interface Move {
  readonly from: string;
  readonly to: string;
}

/** A delete and a create that look like one object, or many that one `moved` block covers. */
export interface Rename extends Move {
  /** Where many stacks are shown together. The addresses of the move count from that stack's root module. */
  readonly stack?: string;
  /** The moves to or from `[0]` that need no block now, and would once this one names their resource or module. */
  readonly implied?: readonly Move[];
  /** Each deleted object, with the one that is created in its place. */
  readonly objects: readonly (readonly [ObjectId, ObjectId])[];
}

/** For a file of the root module. It ends in a newline. */
export function movedBlock(rename: Rename): string {
  const moves = [rename, ...(rename.implied ?? [])];
  return moves.map(({ from, to }) => `moved {\n  from = ${from}\n  to   = ${to}\n}\n`).join("\n");
}
