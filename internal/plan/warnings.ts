import { isError, type Diagnostic } from "../diagnostics/diagnostic.ts";
import { locationOf, type Plan, type Warning } from "./plan.ts";

export function keptForm({ summary, detail, address, range }: Diagnostic): Warning {
  return { summary, detail, address, location: range && locationOf(range) };
}

/** What a plan keeps of a run's diagnostics. A false condition is left out, since the checks have its message. */
export function warningsAmong(diagnostics: readonly Diagnostic[], checks: Plan["checks"]): Warning[] | undefined {
  const failures = new Set(checks.flatMap(({ instances }) => instances.flatMap(({ messages }) => messages)));
  const warnings = diagnostics.filter((each) => !isError(each) && !failures.has(each.detail));
  return warnings.length > 0 ? warnings.map(keptForm) : undefined;
}
