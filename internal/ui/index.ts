// The only way into Ink. Load it with `import()`, and only on a terminal.
import type { Plan } from "../plan/plan.ts";
import { openReview, type Decision } from "./review/app.tsx";
import { Review } from "./review/review.ts";
import type { Carried } from "./review/state.ts";
import { subjectOf, type Subject } from "./review/subject.ts";

export { startProgress, type ProgressView } from "./progress/start.tsx";
export type { Carried, Decision };

interface Style {
  readonly color: boolean;
}

/** What to leave out of the apply, or which `moved` blocks to write first. Nothing if the reviewer quits. */
export function reviewPlan(plan: Plan, { color }: Style, carried?: Carried): Promise<Decision | undefined> {
  return openReview(new Review(subjectOf(plan), "apply"), color, carried);
}

/** The plan to save, with what the reviewer left out of it. Nothing if they quit. */
export async function narrowPlan(plan: Plan, { color }: Style): Promise<Plan | undefined> {
  const decision = await openReview(new Review(subjectOf(plan), "save"), color);
  return decision && !decision.renames ? { ...plan, leftOut: decision.leftOut } : undefined;
}

/** Shows a plan that cannot be applied from here. */
export async function browsePlan(subject: Subject, { color }: Style): Promise<void> {
  await openReview(new Review(subject, "read"), color);
}
