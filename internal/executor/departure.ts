import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Run } from "./run.ts";

export const STILL_UNKNOWN = "A part of its configuration is still unknown.";

/** The error for an object that would now be treated otherwise than the plan said. */
export function departure(address: string, faults: readonly string[], { request: { changedFiles } }: Run): Diagnostic {
  const cause =
    changedFiles.size > 0
      ? `These files have changed since the plan: ${[...changedFiles].join(", ")}.`
      : "Either something that it is made from has changed since the plan, or its provider is at fault.";
  const detail = [
    `${address} was left as it is:`,
    ...faults.slice(0, 10).map((fault) => `  ${fault}`),
    `${cause} Plan again.`,
  ];
  return {
    severity: "error",
    summary: "The change is no longer the one that was planned",
    detail: detail.join("\n"),
    address,
  };
}
