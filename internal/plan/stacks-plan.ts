import { hasChanges, type Plan } from "./plan.ts";
import type { Held, LinkedStack } from "./stacks.ts";

/** A stack's place in a run. */
export interface Scheduled {
  readonly stack: LinkedStack;
  /** The stacks of the run that come before it, also by way of stacks that are not in the run. */
  readonly after: readonly string[];
}

export type StackPlan = Scheduled &
  (
    | { readonly status: "planned"; readonly plan: Plan }
    // It was not selected, and others were planned on its stored outputs.
    | { readonly status: "stored"; readonly stateDigest: string }
    | { readonly status: "failed" }
    | Held
  );

export type PlannedStack = Extract<StackPlan, { status: "planned" }>;

/** One plan for many stacks. */
export interface StacksPlan {
  readonly mode: Plan["mode"];
  /** Upstream first. */
  readonly stacks: readonly StackPlan[];
}

export function plannedStacks({ stacks }: StacksPlan): PlannedStack[] {
  return stacks.filter((each) => each.status === "planned");
}

export function stacksHaveChanges({ stacks }: StacksPlan): boolean {
  return stacks.some((each) => (each.status === "planned" ? hasChanges(each.plan) : each.status === "deferred"));
}

/** Whether something could not be planned. */
export function hasFailures({ stacks }: StacksPlan): boolean {
  return stacks.some((each) =>
    each.status === "planned" ? each.plan.unplanned.length > 0 : each.status === "failed" || each.status === "skipped",
  );
}

/** The same, with each stack's plan as `change` gives it. */
export function mapPlans(all: StacksPlan, change: (plan: Plan, stack: LinkedStack) => Plan): StacksPlan {
  const stacks = all.stacks.map((each) =>
    each.status === "planned" ? { ...each, plan: change(each.plan, each.stack) } : each,
  );
  return { ...all, stacks };
}
