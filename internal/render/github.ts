import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { printable } from "../diagnostics/safe-text.ts";
import type { Range } from "../diagnostics/source.ts";
import { failureSummary } from "./failure.ts";

/** A longer message may be cut off before its cause. */
const LONGEST_MESSAGE = 4000;

type PathOf = (name: string) => string;

/** One workflow command a line. `pathOf` names a file from the root of the repository. */
export function toGithubAnnotations(diagnostics: readonly Diagnostic[], pathOf: PathOf): string {
  return diagnostics.map((diagnostic) => annotation(diagnostic, pathOf)).join("");
}

function annotation({ severity, summary, detail, range, address }: Diagnostic, pathOf: PathOf): string {
  const title = address === undefined ? summary : `${address}: ${summary}`;
  const properties = Object.entries({ ...(range && position(range, pathOf)), title });
  const list = properties.map(([name, value]) => `${name}=${escape(String(value), /[%\n:,]/g)}`).join(",");
  const message = detail.length > LONGEST_MESSAGE ? failureSummary(detail) : detail || summary;
  return `::${severity} ${list}::${escape(message, /[%\n]/g)}\n`;
}

/** GitHub takes columns only for a range within one line. */
function position({ file, start, end }: Range, pathOf: PathOf): Record<string, string | number> {
  const [from, to] = [file.position(start), file.position(end)];
  const lines = { file: pathOf(file.name), line: from.line, endLine: to.line };
  return from.line === to.line ? { ...lines, col: from.column, endColumn: to.column } : lines;
}

/** A command starts only at the start of a line, and no text that passes through here can end one. */
function escape(text: string, special: RegExp): string {
  return printable(text).replace(special, encodeURIComponent);
}
