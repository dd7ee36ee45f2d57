import { formatKey, formatResourceName, within, type InstanceKey, type ObjectId } from "../../addresses/resource.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { evaluateKey } from "../../evaluator/expansion.ts";
import { readTrigger, type Trigger } from "../../evaluator/graph/trigger.ts";
import type { ResourceInstance } from "../../evaluator/resource-instance.ts";
import { evaluate } from "../../lang/evaluate.ts";
import type { Scope } from "../../lang/scope.ts";
import { isReplace, type Change } from "../../plan/plan.ts";
import { identical } from "../../values/equality.ts";
import { getOrAdd } from "../../values/maps.ts";
import { isWhollyKnown, NULL, type Value } from "../../values/value.ts";
import type { PassResults, Planned } from "../pass-results.ts";

/** By a block's changes, which are all planned by then. Each of many instances may watch the whole of a large block. */
const firingBlocks = new WeakMap<readonly Planned[], boolean>();

/** Whether an entry of `replace_triggered_by` names something that is updated or replaced. */
export async function isTriggered(
  { node, module, each }: ResourceInstance,
  results: PassResults,
  diagnostics: Diagnostics,
): Promise<boolean> {
  for (const expression of node.resource.replaceTriggeredBy) {
    const trigger = readTrigger(expression, node, diagnostics)!;
    const scope = module.scope(each);
    const resource = within(module.id, formatResourceName(trigger.source.resource));
    const { repetition } = trigger.source.resource;
    if (repetition && repetition.kind !== "enabled" && !trigger.key && trigger.steps.length > 0) {
      const detail = `${resource} has ${repetition.kind}, so a key must come before the attribute.`;
      diagnostics.error("Invalid replace_triggered_by entry", detail, expression.range);
      continue;
    }
    const key: InstanceKey = trigger.key && (await evaluateKey(trigger.key, repetition, scope, diagnostics));
    const id = resource + formatKey(key);
    const watched = trigger.key
      ? [results.planned.get(id as ObjectId) ?? []].flat()
      : results.byAddress.under(resource);
    if (key !== undefined && watched.length === 0 && !results.instances.has(id)) {
      diagnostics.error("Invalid replace_triggered_by entry", `There is no instance ${id}.`, expression.range);
    }
    const anyFires = (): boolean => watched.some(({ change }) => fires(trigger, change, scope));
    const isWhole = !trigger.key && trigger.steps.length === 0;
    if (isWhole ? getOrAdd(firingBlocks, watched, anyFires) : anyFires()) return true;
  }
  return false;
}

function fires({ steps, reference: { range } }: Trigger, { action, before, after }: Change, scope: Scope): boolean {
  if (action !== "update" && action !== "forget-then-create" && !isReplace(action)) return false;
  if (steps.length === 0) return true;
  // A key that only one side has is a difference too.
  const partOf = (value: Value): Value => {
    const faults = new Diagnostics();
    const part = evaluate({ kind: "access", source: { kind: "literal", value, range }, steps, range }, scope, faults);
    return faults.hasErrors ? NULL : part;
  };
  const planned = partOf(after);
  return !isWhollyKnown(planned) || !identical(partOf(before), planned);
}
