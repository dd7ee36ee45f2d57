import type { Config } from "../config/module.ts";
import type { TestFile } from "../config/tests/test-file.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Plan, Schemas } from "../plan/plan.ts";
import type { State } from "../state/state.ts";

/** A run fails when an assertion is false. An error is anything else that goes wrong, and ends its file. */
export type Status = "pass" | "fail" | "error" | "skip";

/** All diagnostics in a result are masked. */
export interface RunResult {
  readonly name: string;
  readonly status: Status;
  readonly diagnostics: readonly Diagnostic[];
  /** When it began, in milliseconds since 1970. Absent if it never did. */
  readonly began?: number;
  readonly milliseconds: number;
  /** What it planned, or what it left in the state, where that was asked for. */
  readonly shown?:
    | { readonly plan: Plan; readonly config: Config }
    | { readonly state: State; readonly schemas: Schemas };
}

export interface FileResult {
  readonly path: string;
  readonly status: Status;
  readonly runs: readonly RunResult[];
  /** Of its cleanup. */
  readonly diagnostics: readonly Diagnostic[];
}

export interface SuiteResult {
  readonly status: Status;
  readonly files: readonly FileResult[];
}

/** Hears of files and runs in the order in which they are written, whichever ends first. */
export interface TestListener {
  found?(files: readonly TestFile[]): void;
  fileBegan?(path: string): void;
  runEnded?(path: string, result: RunResult): void;
  fileEnded?(result: FileResult): void;
}

const WORST_FIRST: readonly Status[] = ["error", "fail", "skip"];

export function worstStatus(parts: readonly { readonly status: Status }[]): Status {
  return WORST_FIRST.find((worst) => parts.some(({ status }) => status === worst)) ?? "pass";
}

export function countOf(runs: readonly RunResult[], wanted: Status): number {
  return runs.filter(({ status }) => status === wanted).length;
}
