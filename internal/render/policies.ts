// What the policies said about a plan, in each format.
import { counted } from "../lang/wording.ts";
import type { Plan } from "../plan/plan.ts";
import { standingErrors, standingResults, type PolicyResult } from "../plan/policy-results.ts";
import type { Json } from "../values/encodings/json-text.ts";
import { oneLine } from "./prose.ts";
import { paint, type Style } from "./text/style.ts";

const KINDS = ["error", "warning", "pending"] as const;
const COLORS = { error: "red", warning: "yellow", pending: "gray" } as const;

const kindOf = ({ status, severity }: PolicyResult): (typeof KINDS)[number] =>
  status === "unknown" ? "pending" : severity;

/** The errors first. */
function ranked(plan: Plan): PolicyResult[] {
  return standingResults(plan).sort((a, b) => KINDS.indexOf(kindOf(a)) - KINDS.indexOf(kindOf(b)));
}

export function policySentence({ policy, object, status, message, location: { file, line } }: PolicyResult): string {
  const said = status === "unknown" ? "It is decided just before the operation." : message.replace(/\s*\n\s*/g, " ");
  return oneLine(`${object}: ${said} (policy "${policy}", ${file}:${line})`);
}

/** As in `3 policies: 1 error, 2 decided during the apply`. Nothing for a plan that no policy judged. */
function policySummary(plan: Plan): string | undefined {
  if (!plan.policies) return undefined;
  const kinds = standingResults(plan).map(kindOf);
  const counts = KINDS.flatMap((kind) => {
    const { length } = kinds.filter((each) => each === kind);
    return length === 0 ? [] : kind === "pending" ? `${length} to be decided during the apply` : counted(length, kind);
  });
  const { length } = plan.policies.names;
  return `${length} ${length === 1 ? "policy" : "policies"}: ${counts.join(", ") || "passed"}.`;
}

export function* policyText(plan: Plan, style: Style): Generator<string> {
  const [summary, results] = [policySummary(plan), ranked(plan)];
  if (summary) yield `\n${paint(style, "bold", summary)}\n${results.length > 0 ? "\n" : ""}`;
  for (const result of results) {
    const kind = kindOf(result);
    yield `  ${paint(style, COLORS[kind], kind.padEnd("warning".length))} ${policySentence(result)}\n`;
  }
}

/** The lines go into a `diff` fence, which colours them by their first character. */
export function policyMarkdown(plan: Plan): { alert: string[]; title: string; lines: string[] } {
  const { length } = standingErrors(plan);
  const symbols = { error: "-", warning: "!", pending: "#" };
  return {
    alert:
      length > 0 ? [`> [!CAUTION]\n> This plan cannot be applied: it has ${counted(length, "policy error")}.`] : [],
    title: policySummary(plan)?.slice(0, -1) ?? "",
    lines: ranked(plan).map((result) => `${symbols[kindOf(result)]} ${kindOf(result)}: ${policySentence(result)}\n`),
  };
}

export function policyResultToJson({ policy, object, status, severity, message, location }: PolicyResult): Json {
  return { policy, address: object, status, severity, message, filename: location.file, line: location.line };
}

export function policiesToJson(plan: Plan): Json | undefined {
  return plan.policies && { names: plan.policies.names, results: standingResults(plan).map(policyResultToJson) };
}
