// What keeps an object from being destroyed: `prevent_destroy`, and `destroy = false`.
import { blockOf, instanceId, type InstanceAddress } from "../../addresses/resource.ts";
import { removalOf } from "../../config/tree.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { decide, settleReferences } from "../../evaluator/decisions.ts";
import { isFailure } from "../../evaluator/failure.ts";
import type { ResourceNode } from "../../evaluator/graph/graph.ts";
import type { Change } from "../../plan/plan.ts";
import type { StateObject } from "../../state/state.ts";
import type { Expression } from "../../syntax/tree.ts";
import type { Pass } from "../pass.ts";

/**
 * Whether an object is forgotten where another would be deleted. State remembers `destroy = false` until an apply
 * has seen it go, since an object that was forgotten can be imported again.
 */
export function forgetting(
  { address, skipDestroy }: StateObject,
  node: ResourceNode | undefined,
  { request }: Pass,
): Pick<Change, "reason"> | undefined {
  const removal = removalOf(request.graph.root, blockOf(address));
  if (removal) return removal.destroy ? undefined : {};
  if (node?.resource.skipDestroy) return { reason: "forgot_because_lifecycle_destroy_in_config" };
  return skipDestroy ? { reason: "forgot_because_lifecycle_destroy_in_state" } : undefined;
}

/** Reports a destroy that `prevent_destroy` forbids, or may forbid, and tells whether it did. */
export async function refuseDestroy(
  node: ResourceNode | undefined,
  instance: InstanceAddress,
  pass: Pass,
): Promise<boolean> {
  if (!node?.resource.preventDestroy) return false;
  const { preventDestroy, range } = node.resource;
  const prevents = preventDestroy === true || (await evaluated(preventDestroy, node, instance, pass));
  if (prevents === false) return false;
  const address = instanceId(instance);
  const detail =
    prevents === true
      ? `The plan would destroy ${address}, which has prevent_destroy. Take that off, or leave it out with -exclude.`
      : `The plan would destroy ${address}, and its prevent_destroy ${prevents}`;
  pass.request.diagnostics.add({ severity: "error", summary: "Instance cannot be destroyed", detail, range, address });
  return true;
}

const NOT_KNOWN = "is not known during the plan.";

/** Text says why there is no answer. */
async function evaluated(
  expression: Expression,
  node: ResourceNode,
  instance: InstanceAddress,
  { evaluator, request }: Pass,
): Promise<boolean | string> {
  const module = await evaluator.moduleAt(instance.module);
  if (isFailure(module)) return NOT_KNOWN;
  if (!module) {
    // Its instance of the module is gone, so only what is the same in all instances is known.
    const answer = await decide(expression, "prevent_destroy", node.config.staticScope, new Diagnostics());
    return typeof answer === "boolean"
      ? answer
      : "rests on an instance of the module that is gone. Put that back, and destroy it with -target first.";
  }
  const failed = await settleReferences([expression], module, evaluator);
  const answer = failed ?? (await decide(expression, "prevent_destroy", module.scope(), request.diagnostics));
  return typeof answer === "boolean" ? answer : NOT_KNOWN;
}
