import type { SourceFile } from "../../diagnostics/source.ts";
import type { Problem } from "../../values/problem.ts";
import type { Secrets } from "../../values/secrets.ts";
import type { Value } from "../../values/value.ts";

/** Whether a copy may lack the file at an absolute path, or a file or folder below it that is `wanted`. */
export type LeftBehind = (path: string, wanted?: (below: string, isFolder: boolean) => boolean) => boolean;

/** What functions may know of the run that calls them. */
export interface FunctionContext {
  /** The working folder, as an absolute path. Relative paths start here. */
  readonly directory: string;
  /** What `~` stands for. */
  readonly home: string;
  /** False during validate and plan: `timestamp`, `uuid` and `bcrypt` are then unknown. */
  readonly applying: boolean;
  /** What `plantimestamp` returns. It is unknown without this. */
  readonly planTimestamp?: string;
  /**
   * Called by every function that reads a file's content, with the path as normalised from the argument, so that
   * apply can name a file that changed since the plan.
   */
  readonly onFileRead?: (path: string, content: Uint8Array) => void;
  /** Where only a copy of the user's files is at hand. */
  readonly leftBehind?: LeftBehind;
  /** Told of each secret that an evaluation comes across. */
  readonly secrets?: Secrets;
}

export interface CallContext extends FunctionContext {
  /** Evaluates a template, for `templatefile` and `templatestring`. */
  render(file: SourceFile, variables: ReadonlyMap<string, Value>): Value | Problem;
}
