// The objects in state that no instance owns: deposed ones, those whose instance is gone, and in a destroy all.
import { objectId } from "../../addresses/resource.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { failure, isFailure, type Failure } from "../../evaluator/failure.ts";
import type { ResourceNode } from "../../evaluator/graph/graph.ts";
import type { ModuleScope } from "../../evaluator/module-scope.ts";
import { fitsRepetition } from "../../evaluator/stored-phase.ts";
import { footprintOf } from "../../objects/claims.ts";
import { isPlaceholder } from "../../objects/pending-refreshes.ts";
import { planDelete } from "../../objects/plan.ts";
import { locationOf, type Change, type Reason } from "../../plan/plan.ts";
import { impliedType } from "../../schema/implied-type.ts";
import type { StateObject } from "../../state/state.ts";
import { nullValue } from "../../values/value.ts";
import type { Pass } from "../pass.ts";
import { forgetting, refuseDestroy } from "./protection.ts";

interface Orphaned {
  readonly reason?: Reason;
  readonly module?: ModuleScope;
}

/** Does nothing for an object that has an instance. The instances of a block must be planned before this is called. */
export async function planOrphans(objects: Iterable<StateObject>, pass: Pass): Promise<void> {
  const planning: Promise<void>[] = [];
  for (const object of objects) {
    const id = objectId(object.address);
    if (!pass.orphans.has(id)) {
      if (pass.results.planned.has(id) || !isWanted(object, pass)) continue;
      pass.orphans.set(id, planOrphan(object, pass));
    }
    planning.push(pass.orphans.get(id)!);
  }
  await Promise.all(planning);
}

function isWanted({ address }: StateObject, { targeting, request }: Pass): boolean {
  return request.mode === "normal" && address.mode === "managed"
    ? targeting.wantsDeleted(address)
    : targeting.wants(address);
}

async function planOrphan(object: StateObject, pass: Pass): Promise<void> {
  const { results, request } = pass;
  const { address } = object;
  const id = objectId(address);
  const destroying = request.mode === "destroy";
  // A destroy keeps data sources until its end, since a provider's configuration may use them.
  if (address.mode !== "managed" && destroying) return;
  const node = pass.nodeOf(object);
  const orphaned = destroying ? {} : await whyOrphaned(object, node, pass);
  if (!orphaned || isFailure(orphaned)) {
    if (address.mode === "managed" && results.objects.has(id)) results.waiting.push(object);
    return;
  }
  if (address.mode !== "managed" || isPlaceholder(object, request.providers)) return void results.objects.delete(id);
  const unnameable = orphaned.reason === "delete_because_no_module" || (node && !fitsRepetition(address.key, node));
  if (request.mode === "refresh-only" && node && unnameable) results.unaddressable.add(node.id);
  const failed = pass.held.get(id) ?? (await planRemoval(object, node, orphaned, pass));
  if (!failed) return;
  results.waiting.push(object);
  if (failed.because !== id) results.skip({ module: address.module, resource: address }, failed);
}

/** Nothing when it has an instance, and a failure when nobody can tell. */
async function whyOrphaned(
  { address }: StateObject,
  node: ResourceNode | undefined,
  { evaluator, moved }: Pass,
): Promise<Orphaned | Failure | undefined> {
  const module = await evaluator.moduleAt(address.module);
  if (isFailure(module)) return module;
  const block = node && module && (await evaluator.block(node, module));
  if (isFailure(block)) return block;
  if (address.deposed !== undefined) return { module };
  if (!node) {
    const hasMoved = moved.origins.has(objectId(address));
    return { reason: hasMoved ? "delete_because_no_move_target" : "delete_because_no_resource_config" };
  }
  if (!block) return { reason: "delete_because_no_module" };
  if (block.instances.has(address.key)) return undefined;
  const expected = KEY_RULES[node.resource.repetition?.kind ?? "enabled"];
  return { module, reason: typeof address.key === expected.type ? expected.reason : "delete_because_wrong_repetition" };
}

const KEY_RULES = {
  count: { type: "number", reason: "delete_because_count_index" },
  for_each: { type: "string", reason: "delete_because_each_key" },
  enabled: { type: "undefined", reason: "delete_because_enabled_false" },
} as const;

async function planRemoval(
  object: StateObject,
  node: ResourceNode | undefined,
  { reason, module }: Orphaned,
  pass: Pass,
): Promise<Failure | undefined> {
  const { results, request, moved } = pass;
  const { providers } = request;
  const { address } = object;
  const id = objectId(address);
  const connection = await pass.connectionOf(object, node);
  if (isFailure(connection)) return connection;
  const refreshed = await pass.refresh(object, connection, node);
  if (isFailure(refreshed)) return refreshed;
  const { current, schema } = refreshed;
  if (request.mode === "refresh-only") return undefined;
  if (current.value.kind === "null") {
    // As in OpenTofu, a destroy does not report what is gone already.
    if (request.mode === "destroy") results.drift.delete(id);
    return undefined;
  }

  const after = nullValue(impliedType(schema.block));
  const forgotten = forgetting(object, node, pass);
  let change: Change = {
    address,
    previousAddress: request.mode === "destroy" ? undefined : moved.origins.get(id)?.address,
    provider: connection.address,
    action: forgotten ? "forget" : "delete",
    reason: forgotten?.reason ?? reason,
    before: current.value,
    after,
    replacePaths: [],
    location: node && locationOf(node.resource.range),
  };
  if (change.action === "delete") {
    if (address.deposed === undefined && (await refuseDestroy(node, address, pass))) return failure(id);
    const { source } = connection.address;
    const meta = pass.evaluator.providerMeta(node?.config, source);
    const handle = { id, address, schema, connection, block: node?.resource, meta };
    const said = new Diagnostics();
    const reply = await planDelete(handle, current, { context: pass.changeContext(false), pool: providers }, said);
    pass.report(id, connection, said);
    if (!reply) return failure(id);
    change = { ...change, preview: reply.preview };
  }
  const acts = change.action === "delete" && address.deposed === undefined && (change.preview?.acts ?? true);
  const before = footprintOf(change, current.value, providers);
  const refreshesInPlace = connection.capabilities.refreshes !== undefined;
  const prior = results.objects.get(id);
  results.add({ id, change, node, module, prior, acts, footprints: before && { before }, refreshesInPlace });
  return undefined;
}
