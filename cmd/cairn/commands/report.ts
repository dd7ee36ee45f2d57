// The file of `-report`.
import { readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { causeOf } from "../../../internal/diagnostics/diagnostic.ts";
import type { ApplyResult } from "../../../internal/plan/results.ts";
import { stringifyJson } from "../../../internal/values/encodings/json-text.ts";
import type { Invocation } from "../command.ts";

const START_OF_REPORT = /^\{\s*"format_version": "[\d.]+",\s*"success":/;

/** However this run ends, nobody must take an earlier report for its own. A file named by mistake is left whole. */
export function clearReport({ args, diagnostics }: Invocation): void {
  const path = args.text("report");
  try {
    if (path === undefined || !statSync(path, { throwIfNoEntry: false })?.isFile()) return;
    if (START_OF_REPORT.test(readFileSync(path, "utf8"))) truncateSync(path);
  } catch (error) {
    diagnostics.error(`Cannot write the report to ${path}`, causeOf(error));
  }
}

export async function writeReport(result: ApplyResult, { args, diagnostics }: Invocation): Promise<void> {
  const path = args.text("report");
  if (path === undefined) return;
  const { reportToJson } = await import("../../../internal/render/json/report.ts");
  try {
    writeFileSync(path, `${stringifyJson(reportToJson(result), 2)}\n`);
  } catch (error) {
    diagnostics.error(`Cannot write the report to ${path}`, causeOf(error));
  }
}
