import { blockId, blockOf, objectId, type BlockId } from "../../addresses/resource.ts";
import type { ObjectAddress, ObjectId } from "../../addresses/resource.ts";
import type { Change, Plan } from "../../plan/plan.ts";
import { secretsOfPlan } from "../../render/diff/change.ts";
import type { ShownPlan } from "../../render/shown-plan.ts";
import { getOrAdd } from "../../values/maps.ts";
import type { Secrets } from "../../values/secrets.ts";
import { OperationGraph } from "./operation-graph.ts";

/** What a review is about: cairn's own plan, or as much as another engine's JSON tells. */
export interface Subject {
  readonly plan: ShownPlan &
    Pick<Plan, "schemas"> &
    Partial<Pick<Plan, "policies" | "priorState" | "leftOut" | "nextApply" | "rollouts">>;
  readonly secrets: Secrets;
  /** Absent for another engine's plan, of which nothing can be left out. */
  readonly operations: OperationGraph | undefined;
  /** Both may name objects that do not change, and one object twice. */
  dependenciesOf(change: Change): ObjectAddress[];
  dependentsOf(change: Change): ObjectAddress[];
}

/** The operations know what changes, and state knows what depends on what among the rest. */
export function subjectOf(plan: Plan): Subject {
  const operations = new OperationGraph(plan.operations);
  const addresses = new Map(plan.changes.map(({ address }) => [objectId(address), address]));
  const addressesOf = (ids: readonly ObjectId[]): ObjectAddress[] =>
    ids.map((id) => addresses.get(id)).filter((address) => address !== undefined);
  const unchanged = new Map<BlockId, ObjectAddress[]>();
  for (const [id, { address, dependencies }] of plan.priorState.objects) {
    if (!operations.has(id)) for (const block of dependencies) getOrAdd(unchanged, block, () => []).push(address);
  }
  return {
    plan,
    secrets: secretsOfPlan(plan),
    operations,
    dependenciesOf: ({ address }) => addressesOf(operations.dependenciesOf(objectId(address))),
    dependentsOf: ({ address }) =>
      addressesOf(operations.dependentsOf(objectId(address))).concat(unchanged.get(blockId(blockOf(address))) ?? []),
  };
}
