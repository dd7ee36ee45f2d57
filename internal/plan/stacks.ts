// Many stacks in one plan. A stack's description is plain data, so that it can be saved or sent to another process.
import type { Location } from "../diagnostics/source.ts";
import type { StateOutput } from "../state/state.ts";
import type { ApplyResult } from "./results.ts";
import type { StackVariables } from "./stack-variables.ts";

/** How to open one stack of a repository. */
export interface StackDefinition {
  /** Its folder, or else its block in `cairn.hcl`, as in `app["staging"]`. */
  readonly name: string;
  /** From the top of the repository. */
  readonly directory: string;
  /** Its folder may hold other stacks, so it has a data folder of its own. */
  readonly sharesFolder?: boolean;
  readonly workspace?: string;
  /** From its folder. */
  readonly varFiles?: readonly string[];
  readonly variables?: StackVariables;
  /** As `-backend-config` takes them. */
  readonly backendConfig?: readonly string[];
  readonly queue?: string;
}

/** That one stack needs another, which is *upstream* of it. */
export interface Link {
  readonly stack: string;
  /** The outputs that are read. Absent where that may be any. */
  readonly outputs?: readonly string[];
  /** From `depends_on`: all of the other stack's work comes first. */
  readonly whole?: boolean;
  /** From the top of the repository. */
  readonly location: Location;
}

export interface LinkedStack extends StackDefinition {
  /** Equal for all settings that name one state. */
  readonly stateId: string;
  /** Its state is a file. */
  readonly isLocal: boolean;
  readonly links: readonly Link[];
}

/** A stack that did not get its turn. `because` is the stack that held it up, or absent after an interruption. */
export type Held =
  | { readonly status: "skipped"; readonly because?: string }
  | { readonly status: "deferred"; readonly because: string };

export interface StackApplied {
  readonly name: string;
  readonly status: "applied" | "failed" | Held["status"];
  readonly because?: string;
  /** Absent where the apply did not begin. */
  readonly result?: ApplyResult;
  /** With the copies of secrets marked. */
  readonly outputs?: ReadonlyMap<string, StateOutput>;
}

export function readsAny({ outputs }: Link, names: readonly string[]): boolean {
  return outputs ? outputs.some((name) => names.includes(name)) : names.length > 0;
}
