// A stack's plan in the store.
import type { ObjectId } from "../addresses/resource.ts";
import { loadPlan, storePlan } from "../plan/plan-file-content.ts";
import type { Plan } from "../plan/plan.ts";
import { standingErrors } from "../plan/policy-results.ts";
import { sha256 } from "../platform/files/digest.ts";
import { packOutputs, type StackOutputs } from "../repository/outputs.ts";
import { deferredWork } from "../repository/rounds.ts";
import type { Approved, PlanFacts } from "./history.ts";
import type { RunStore } from "./store.ts";

/** What a review left out, by stack. */
export type LeftOut = readonly (readonly [stack: string, objects: readonly ObjectId[]])[];

export async function putPlan(store: RunStore, stack: string, plan: Plan, outputs: StackOutputs): Promise<PlanFacts> {
  return {
    plan: await store.putJson(storePlan(plan)),
    outputs: await store.putJson(packOutputs(outputs)),
    refused: standingErrors(plan).length > 0,
    deferred: deferredWork(stack, plan).map((line) => sha256(line).slice(0, 16)),
  };
}

export async function getPlan(store: RunStore, stack: string, { plan: digest, leftOut }: Approved): Promise<Plan> {
  const plan = loadPlan(await store.getJson(digest));
  if (leftOut === undefined) return plan;
  return { ...plan, leftOut: new Set(new Map(await store.getJson<LeftOut>(leftOut)).get(stack)) };
}
