import { blockOf, objectId, type InstanceKey } from "../addresses/resource.ts";
import type { Config, Provisioner } from "../config/module.ts";
import { removalOf } from "../config/tree.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { resourceNodeOf } from "../evaluator/graph/graph.ts";
import { applyingValue, type ExpressionContext } from "../evaluator/module-scope.ts";
import { withVariable, type Scope } from "../lang/scope.ts";
import { Activity } from "../objects/activity.ts";
import { applyDelete } from "../objects/apply.ts";
import type { Connection } from "../objects/object.ts";
import { pendingCauses, placeholder } from "../objects/pending-refreshes.ts";
import { planDelete } from "../objects/plan.ts";
import { toStateObject } from "../objects/record.ts";
import { isReplace, type Change } from "../plan/plan.ts";
import type { Outcome, Preview } from "../providers/capabilities.ts";
import type { StateObject } from "../state/state.ts";
import { numberValue, objectValue, stringValue, type Value } from "../values/value.ts";
import type { ApplyRun } from "./apply-run.ts";
import { provision } from "./provision.ts";
import { failed, type OperationResult } from "./results.ts";

/** Deletes the object of a delete, or the old one of a replacement. */
export async function performDelete(change: Change, connection: Connection, run: ApplyRun): Promise<OperationResult> {
  const said = new Diagnostics();
  const mayBegin = await run.actions.beforeDelete(change, said);
  run.request.diagnostics.addAll(said.all);
  if (!mayBegin) return failed(said.all);
  const address = run.deposed.get(objectId(change.address)) ?? change.address;
  const object = run.records.objects.get(objectId(address))!;
  const activity = new Activity(address, "delete", run.request.listener, change.before);
  const outcome =
    (await provisionFirst(change, object, activity, run)) && (await remove(change, object, connection, activity, run));
  if (!activity.end(undefined, run.request.diagnostics, outcome || undefined) || !outcome)
    return failed(activity.diagnostics.all);
  run.results.totals.destroy++;
  const values = change.action === "delete" ? { before: change.before, after: change.after } : undefined;
  return { result: "changed", comment: outcome.comment ?? "destroyed", values };
}

/** Leaves in place a thing that another object manages by now. That one inherits what was known about the thing. */
function handOver(
  change: Change,
  object: StateObject,
  preview: Preview | undefined,
  run: ApplyRun,
): Partial<Outcome> | undefined {
  const id = run.successors.of(change, preview);
  const successor = id && run.records.objects.get(id);
  const rules = run.request.providers.packageOf(change.provider.source).claims;
  if (!successor || !rules) return undefined;
  const put = [{ ...successor, private: rules.inherit(successor.private, object.private) }];
  run.records.record({ remove: [object.address], put });
  return { changed: false, comment: `left in place for ${id}` };
}

async function remove(
  change: Change,
  object: StateObject,
  connection: Connection,
  { diagnostics }: Activity,
  run: ApplyRun,
): Promise<Partial<Outcome> | undefined> {
  const { address } = object;
  const { providers, graph } = run.request;
  const { source } = change.provider;
  const id = objectId(address);
  const node = resourceNodeOf(graph, address);
  const [schema, meta] = [providers.schemaOf(source, address)!, run.evaluator.providerMeta(node?.config, source)];
  const handle = { id, address, schema, connection, block: node?.resource, meta };
  const approved = { parts: change.preview?.parts ?? [], isReplacement: isReplace(change.action) };
  const options = { before: change.before, context: { ...run.changeContext(false), approved } };
  const prior = { value: change.before, private: object.private, identity: object.identity };
  const planned = await planDelete(handle, prior, options, diagnostics);
  if (!planned) return undefined;
  const handedOver = handOver(change, object, planned.preview, run);
  if (handedOver) return handedOver;

  // The write of a replacement is what notifies, unless it may adopt a thing and so change nothing.
  const notifier = change.action === "delete" || connection.capabilities.adopts ? objectId(change.address) : undefined;
  if (notifier) run.refreshes.announce(notifier);
  if (!(await run.begin(change, { address, action: "delete" }, diagnostics))) {
    if (notifier) run.refreshes.settle(notifier, false);
    return undefined;
  }
  const { result, lost, outcome } = await applyDelete(handle, planned.planned, options, diagnostics);
  const settles = lost ? undefined : address;
  if (notifier) run.refreshes.settle(notifier, lost === true || (outcome?.changed ?? !diagnostics.hasErrors));
  if (diagnostics.hasErrors) {
    const left = { ...result, private: result.private ?? object.private };
    run.records.record({ put: left.value.kind === "null" ? [] : [toStateObject(object, left, schema)], settles });
    return undefined;
  }
  const pending = change.action === "delete-then-create" ? pendingCauses(run.records.objects.get(id), providers) : [];
  const put = pending.length > 0 ? [placeholder(object, pending, providers)] : [];
  run.records.record({ remove: [address], put, settles });
  return outcome ?? {};
}

/** As in OpenTofu, an object that is tainted or deposed gets no destroy-time provisioners. */
async function provisionFirst(
  change: Change,
  { address, tainted }: StateObject,
  activity: Activity,
  run: ApplyRun,
): Promise<boolean> {
  if (address.deposed !== undefined || (tainted && run.request.plan.priorState.objects.get(objectId(address))?.tainted))
    return true;
  const { graph } = run.request;
  const node = resourceNodeOf(graph, address);
  const holder: { config: Config; provisioners: readonly Provisioner[] } | undefined = node
    ? { config: node.config, provisioners: node.resource.provisioners }
    : removalOf(graph.root, blockOf(address));
  const provisioners = holder?.provisioners.filter(({ when }) => when === "destroy") ?? [];
  if (!holder || provisioners.length === 0) return true;
  const scope = destroyScope(holder.config, address.key, change.before, run.request.expressionContext);
  return provision(provisioners, scope, objectId(address), activity, run);
}

function destroyScope({ staticScope }: Config, key: InstanceKey, self: Value, context: ExpressionContext): Scope {
  const engine = objectValue([
    ["applying", applyingValue(context)],
    ["workspace", stringValue(context.workspace)],
  ]);
  const scope = withVariable(
    withVariable(withVariable(staticScope, "terraform", engine), "tofu", engine),
    "self",
    self,
  );
  if (typeof key === "number") return withVariable(scope, "count", objectValue([["index", numberValue(key)]]));
  return key === undefined ? scope : withVariable(scope, "each", objectValue([["key", stringValue(key)]]));
}
