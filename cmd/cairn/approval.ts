// Asking whether to apply a plan, of one stack or of many. Each of these reports a refusal.
import { once } from "node:events";
import type { Plan } from "../../internal/plan/plan.ts";
import type { Carried, Decision } from "../../internal/ui/index.ts";
import type { Invocation } from "./command.ts";
import type { Interrupted } from "./signals.ts";
import { confirms } from "./terminal.ts";

export async function saysYes({ ask, diagnostics }: Invocation): Promise<boolean> {
  if (await confirms(ask, '\nOnly "yes" applies this plan. Apply it? ')) return true;
  const detail =
    'This plan was not applied, since no line of input said "yes". Where nobody can answer, apply a saved plan or add -auto-approve.';
  diagnostics.error("Apply cancelled", detail);
  return false;
}

/** Opens the review. A signal counts as a no. */
export async function decide(
  plan: Plan,
  carried: Carried | undefined,
  stop: AbortSignal,
  invocation: Invocation,
): Promise<Decision | undefined> {
  const stopped = once(stop, "abort").then(() => undefined);
  const { reviewPlan } = await import("../../internal/ui/index.ts");
  const decision = await Promise.race([reviewPlan(plan, invocation.terminal.style, carried), stopped]);
  // The review still holds the terminal. Once the lock is released, the signal may take its course.
  if (!decision && stop.aborted)
    invocation.afterwards(() => process.kill(process.pid, (stop.reason as Interrupted).signal));
  return decision ?? invocation.diagnostics.error("Apply cancelled", "This plan was not applied.");
}
