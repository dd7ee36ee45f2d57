import type { StackApplied } from "../../plan/stacks.ts";
import type { Json, JsonObject } from "../../values/encodings/json-text.ts";
import { reportToJson } from "./report.ts";

/** `apply -all -report`. A stack whose apply did not begin has only its status. */
export function stacksReportToJson(stacks: readonly StackApplied[], errors: boolean): Json {
  const success = !errors && stacks.every(({ status }) => status === "applied" || status === "deferred");
  const reports = stacks.map(({ name, status, because, result }) => [
    name,
    { status, because, ...(result && (reportToJson(result) as JsonObject)) },
  ]);
  return {
    format_version: "1.0",
    success,
    complete: success && stacks.every(({ result }) => result && !result.remaining),
    stacks: Object.fromEntries(reports),
  };
}
