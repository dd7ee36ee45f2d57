// Where a backend holds only small states, a plan finds out whether its result fits, before anything is changed.
import { objectId } from "../addresses/resource.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { doesSomething, type Plan } from "../plan/plan.ts";
import type { SizeLimit } from "../state/backend.ts";
import type { State } from "../state/state.ts";
import { valueToJson } from "../values/encodings/json.ts";
import { unmarkDeep } from "../values/marks.ts";
import { unknownAsNull } from "../values/transform.ts";
import type { Value } from "../values/value.ts";

/** Above this share of the limit, what the plan does not know yet may well take the rest. */
const NEARLY_FULL = 0.8;

/** False after an error. A plan that changes nothing stores nothing, and so always fits. */
export async function checkStateSize(plan: Plan, limit: SizeLimit, diagnostics: Diagnostics): Promise<boolean> {
  const share = await limit.shareOf(stateAfter(plan));
  if (share <= NEARLY_FULL) return true;
  const detail = `After this plan it takes at least ${Math.ceil(100 * share)}% of the limit. ${limit.advice}.`;
  const changes = plan.changes.some(doesSomething) || plan.outputChanges.some(({ action }) => action !== "no-op");
  const fits = share <= 1 || !changes;
  if (fits) diagnostics.warn("The state is near its backend's limit", detail);
  else diagnostics.error("The state would not fit in its backend", detail);
  return fits;
}

const known = (value: Value): Value => unknownAsNull(unmarkDeep(value));

/** As far as the plan knows it. */
function stateAfter({ priorState, changes, outputChanges }: Plan): State {
  const [objects, outputs] = [new Map(priorState.objects), new Map(priorState.outputs)];
  for (const { address, provider, action, after } of changes) {
    const id = objectId(address);
    if (action === "delete" || action === "forget") objects.delete(id);
    else if (action !== "no-op")
      objects.set(id, { ...NEW_OBJECT, ...objects.get(id), address, provider, attributes: valueToJson(known(after)) });
  }
  for (const { name, action, after } of outputChanges) {
    if (action === "delete") outputs.delete(name);
    else outputs.set(name, { value: known(after), sensitive: false });
  }
  return { ...priorState, objects, outputs };
}

const NEW_OBJECT = {
  tainted: false,
  schemaVersion: 0,
  sensitivePaths: [],
  dependencies: [],
  createBeforeDestroy: false,
};
