import { objectId } from "../addresses/resource.ts";
import { StaticScope } from "../config/loading/static-scope.ts";
import type { Module, Policy } from "../config/module.ts";
import { Diagnostics, isError } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { judge } from "../evaluator/conditions.ts";
import type { ExpressionContext } from "../evaluator/module-scope.ts";
import { withVariable, type Scope } from "../lang/scope.ts";
import { locationOf, type Change } from "../plan/plan.ts";
import type { PolicyResult } from "../plan/policy-results.ts";
import type { Value } from "../values/value.ts";
import { appliesTo, changeValue, reads } from "./change.ts";

/** What a policy can use beside `change`. It waits for no resource, so a deleted block cannot take it away. */
export function policyScope(
  root: Module,
  rootVariable: (name: string) => Value | undefined,
  context: ExpressionContext,
): Scope {
  return new StaticScope(root, undefined, {
    ...context,
    rootVariable: ({ name }) => rootVariable(name),
    rule: "A policy reads change, and what is settled before the plan.",
  });
}

/** A run's policies, with the variables and the functions of one phase. */
export class Policies {
  constructor(
    readonly all: readonly Policy[],
    private readonly scope: Scope,
  ) {}

  /** The results of those that apply to the change, and do not pass it. */
  judge(change: Change, among = this.all): { policy: Policy; result: PolicyResult }[] {
    const policies = among.filter((policy) => appliesTo(policy, change));
    if (policies.length === 0) return [];
    const scope = withVariable(this.scope, "change", changeValue(change, this.scope.functions.secrets));
    return policies.flatMap((policy) => {
      const result = judgeOne(policy, change, scope);
      return result ? { policy, result } : [];
    });
  }
}

function judgeOne(policy: Policy, change: Change, scope: Scope): PolicyResult | undefined {
  const found = new Diagnostics();
  const { status, messages } = judge([policy], scope, found, () => {});
  const about = { policy: policy.name, object: objectId(change.address) };
  const mistake = found.all.find(isError);
  if (mistake) {
    const text = `${mistake.summary}: ${mistake.detail}${nullAdvice(policy, change, mistake.detail)}`;
    const [message, range] = [scope.functions.secrets?.redact(text) ?? text, mistake.range ?? policy.range];
    return { ...about, status: "error", severity: "error", message, location: placeOf(range) };
  }
  if (status === "pass") return undefined;
  const [message = ""] = messages;
  return { ...about, status, severity: policy.severity, message, location: placeOf(policy.condition.range) };
}

/** The commonest mistake is to forget that one side of a create or a delete has no object. */
function nullAdvice(policy: Policy, change: Change, detail: string): string {
  const side = (["before", "after"] as const).find((each) => change[each].kind === "null" && reads(policy, each));
  if (!side || !detail.includes("null")) return "";
  return ` A ${change.action} has no change.${side}. To pass it, write: change.${side} == null || ...`;
}

const placeOf = (range: Range): PolicyResult["location"] => ({
  ...locationOf(range),
  start: range.start,
  end: range.end,
});
