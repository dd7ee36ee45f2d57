import { blockId, blockOf, objectId, type BlockId } from "../addresses/resource.ts";
import { outputsReading } from "../evaluator/graph/dependencies.ts";
import { resourceNodeOf, rootOutputs } from "../evaluator/graph/graph.ts";
import { nodeNames } from "../evaluator/graph/referent.ts";
import { storedOutputs } from "../evaluator/stored-phase.ts";
import { isReplace, type Change, type Plan } from "../plan/plan.ts";
import type { State, StateOutput } from "../state/state.ts";
import { unmarkDeep } from "../values/marks.ts";
import { textsIn } from "../values/secrets.ts";
import { unknownAsNull } from "../values/transform.ts";
import { attributeOf, isWhollyKnown, NULL, type Value } from "../values/value.ts";
import type { ApplyRun } from "./apply-run.ts";

/** An output that cannot be had, since something behind it failed or was left out, keeps its value. */
export async function outputsAfter(run: ApplyRun): Promise<Map<string, StateOutput>> {
  const { plan, graph } = run.request;
  const outputs = new Map(plan.priorState.outputs);
  for (const [name, settled] of [...plannedOutputs(run), ...(await untargetedOutputs(run))]) {
    // What is still unknown comes from an instance that does not exist, and that the run was not to create.
    const value = unknownAsNull(unmarkDeep(settled));
    const declared = graph.root.module.outputs.get(name);
    if (declared && value.kind !== "null") outputs.set(name, { value, sensitive: declared.sensitive });
    else outputs.delete(name);
  }
  return outputs;
}

/** Like a targeted destroy, it keeps the outputs of what stays, since other states may read them. */
const isNarrowedDestroy = ({ mode, leftOut }: Plan): boolean => mode === "destroy" && leftOut.size > 0;

function plannedOutputs({ request: { plan }, evaluator }: ApplyRun): Map<string, Value> {
  const values = new Map<string, Value>();
  if (isNarrowedDestroy(plan)) return values;
  for (const { name, action, after } of plan.outputChanges) {
    const evaluated = plan.mode === "normal" && action !== "delete";
    const value = evaluated ? evaluator.root.values.get(nodeNames.output(name)) : after;
    if (value) values.set(name, value);
  }
  return values;
}

/** An output outside the targets follows what the run has changed, and never goes on naming a deleted object. */
async function untargetedOutputs({ request, targeting, records }: ApplyRun): Promise<Map<string, Value>> {
  const { plan, graph } = request;
  const values = new Map<string, Value>();
  if (!targeting.active && !isNarrowedDestroy(plan)) return values;
  const destroying = plan.mode === "destroy";
  const done = plan.changes.filter(({ address, action }) => {
    const id = objectId(address);
    return action !== "no-op" && records.objects.get(id) !== plan.priorState.objects.get(id);
  });
  const deleted = done.filter(({ action }) => action === "delete" || isReplace(action));
  const holding = outputsHoldingIds(deleted, plan.priorState);

  // Nothing tells what an output was made from once its block is gone, but it often goes with its resource.
  const removes = deleted.some(({ address }) => !resourceNodeOf(graph, address));
  for (const name of plan.priorState.outputs.keys())
    if (!graph.root.module.outputs.has(name) && (removes || holding.has(name))) values.set(name, NULL);

  const [changed, broken] = [outputsReading(blocksOf(done), graph), outputsReading(blocksOf(deleted), graph)];
  const planned = new Set(plan.outputChanges.map(({ name }) => name));
  const nodes = rootOutputs(graph)
    .filter((node) => (destroying ? plan.priorState.outputs.has(node.output.name) : !planned.has(node.output.name)))
    .filter((node) => changed.has(node) || holding.has(node.output.name));
  const found = await storedOutputs(nodes, records.objects.values(), blocksOf(destroying ? deleted : []), request);
  for (const node of nodes) {
    const { name } = node.output;
    const value = found.get(name);
    if (value && (!destroying || isWhollyKnown(value))) values.set(name, value);
    else if (broken.has(node) || holding.has(name)) values.set(name, NULL);
  }
  return values;
}

const blocksOf = (changes: readonly Change[]): Set<BlockId> =>
  new Set(changes.map(({ address }) => blockId(blockOf(address))));

/** An output may have been stored from another expression than it has now, so its references do not tell all. */
function outputsHoldingIds(changes: readonly Change[], { outputs }: State): Set<string> {
  const ids = new Set(changes.flatMap(({ before }) => textsIn(attributeOf(before, "id") ?? NULL)));
  const holding = [...outputs].filter(([, { value }]) => textsIn(value).some((text) => ids.has(text)));
  return new Set(holding.map(([name]) => name));
}
