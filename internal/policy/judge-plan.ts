import type { Policy } from "../config/module.ts";
import type { Change, Plan } from "../plan/plan.ts";
import type { PlanPolicies, PolicyResult } from "../plan/policy-results.ts";
import { isWhollyKnown } from "../values/value.ts";
import { reads } from "./change.ts";
import { judgeBeforeDeletes } from "./order.ts";
import type { Policies } from "./policies.ts";

const UNDECIDABLE =
  "The condition needs a value that is known only after this object is deleted, since it comes from one that is replaced too. Set create_before_destroy, or have the condition read what the plan knows.";

/** The plan with these policies' results, after any that it has already. `files` are those that they came from. */
export function judgePlan(plan: Plan, policies: Policies, files: PlanPolicies["files"]): Plan {
  const judged = plan.changes.flatMap((change) =>
    policies.judge(change).map(({ policy, result }) => ({
      result,
      waits: result.status === "unknown" && holdsDelete(policy, change),
    })),
  );
  const waiting = new Set(judged.flatMap(({ result, waits }) => (waits ? result.object : [])));
  const { operations, undecidable } = judgeBeforeDeletes(plan.operations, waiting);
  const results = judged.map(({ result, waits }): PolicyResult =>
    waits && undecidable.has(result.object) ? { ...result, status: "error", message: UNDECIDABLE } : result,
  );
  const earlier = plan.policies ?? { files: [], names: [], results: [] };
  return {
    ...plan,
    operations,
    policies: {
      files: [...earlier.files, ...files],
      names: [...earlier.names, ...policies.all.map(({ name }) => name)],
      results: [...earlier.results, ...results],
    },
  };
}

/** Whether the delete of a replacement must wait for the new object's values, while this policy is undecided. */
function holdsDelete(policy: Policy, { action, after }: Change): boolean {
  return (
    action === "delete-then-create" && policy.severity === "error" && !isWhollyKnown(after) && reads(policy, "after")
  );
}
