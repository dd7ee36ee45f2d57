// A policy's result as a diagnostic, which every format can show.
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { SourceFile } from "../diagnostics/source.ts";
import { getOrAdd } from "../values/maps.ts";
import type { Plan } from "./plan.ts";
import { standingResults, type PolicyResult } from "./policy-results.ts";

type FileNamed = (name: string) => SourceFile | undefined;

/** One for each standing result that is decided. */
export function policyDiagnostics(plan: Plan): Diagnostic[] {
  const files = policyFiles(plan);
  return standingResults(plan).flatMap((result) =>
    result.status === "unknown" ? [] : policyDiagnostic(result, files),
  );
}

export function policyDiagnostic(result: PolicyResult, fileNamed: FileNamed): Diagnostic {
  const { policy, object, status, severity, message, location } = result;
  return {
    severity,
    summary: `Policy "${policy}" ${status === "fail" ? "failed" : "could not be decided"}`,
    detail: message,
    range: fileNamed(location.file)?.range(location.start, location.end),
    address: object,
    rule: `policy/${policy}`,
  };
}

/** The files as the plan has them, whatever the folders hold now. */
export function policyFiles({ sources, policies }: Plan): FileNamed {
  const [texts, files] = [new Map(policies?.files), new Map<string, SourceFile>()];
  return (name) => {
    const text = texts.get(name) ?? sources.get(name);
    return text === undefined ? undefined : getOrAdd(files, name, () => new SourceFile(name, text));
  };
}
