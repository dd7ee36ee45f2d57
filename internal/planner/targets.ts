// Which instances the targets read. A key may rest on a resource, so the answer may take a pass to find.
import { blockId, blockOf, objectId, type AddressPattern, type ObjectId } from "../addresses/resource.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { CheckLog } from "../evaluator/conditions.ts";
import { Evaluator, type Phase } from "../evaluator/evaluator.ts";
import { reachable } from "../evaluator/graph/digraph.ts";
import { actionNodeOf, hasInstances, nodesIn, type Graph, type Node } from "../evaluator/graph/graph.ts";
import { nodeNames } from "../evaluator/graph/referent.ts";
import type { Targeting } from "../evaluator/graph/targeting.ts";
import type { ModuleScope } from "../evaluator/module-scope.ts";
import { answered } from "../evaluator/providers/functions.ts";
import { providerBlockOf } from "../evaluator/reads/namespaces.ts";
import type { Source } from "../evaluator/reads/source.ts";
import { unknownOf, type ResourceInstance } from "../evaluator/resource-instance.ts";
import { storedValue } from "../objects/record.ts";
import type { State } from "../state/state.ts";
import { UNKNOWN, type Value } from "../values/value.ts";
import { Limit } from "./limit.ts";
import type { Pass, PlanRequest } from "./pass.ts";

/** An instance that was needed only to learn a key is dropped again. That could go in circles, so it has a limit. */
const MOST_DROPS = 2;

/** Runs passes until one has planned just the instances that the targets turn out to read. */
export async function planTargets<T extends { readonly pass: Pass }>(
  request: PlanRequest,
  targeting: Targeting,
  objects: State["objects"],
  run: () => Promise<T>,
): Promise<T> {
  let { read: along } = await instancesRead(request, targeting, objects, new Map());
  for (let drops = 0; ;) {
    targeting.instancesAlong = along;
    const takeBack = request.diagnostics.checkpoint();
    const result = await run();
    if (request.signal.aborted) return result;
    const instances = [...result.pass.evaluator.tables.resourceInstances()];
    const { read, limit } = await instancesRead(
      request,
      targeting,
      objects,
      new Map(instances.map(({ id, latest, failure }) => [id, failure ? undefined : latest])),
    );
    const both = new Set([...along, ...read]);
    const mayDrop = read.size < both.size && drops++ < MOST_DROPS;
    if (!mayDrop && both.size === along.size) {
      limit?.report(request.diagnostics);
      return result;
    }
    along = mayDrop ? read : both;
    takeBack();
  }
}

/** Asks no provider about any object: all that is not in `values` is unknown. */
async function instancesRead(
  request: PlanRequest,
  targeting: Targeting,
  objects: State["objects"],
  values: ReadonlyMap<ObjectId, Value | undefined>,
): Promise<{ read: Set<ObjectId>; limit?: Limit }> {
  const { graph, targets } = request;
  const evaluator: Evaluator = keyEvaluator(request, {
    // A machine's host may come from a resource that is planned only if that machine is chosen.
    provisional: (instance) =>
      values.get(instance.id) ?? (request.limit && storedValueOf(instance, objects)) ?? unknownOf(instance),
    narrow: (block) => evaluator.missing.narrow(block, targeting, objects),
  });
  const { reads, tables, provisional, root } = evaluator;
  const limit = request.limit && new Limit(request.limit, evaluator, objects);
  const instanceOf = ({ kind, node, module, key }: Source): ResourceInstance | undefined =>
    kind === "instance" && node.kind === "resource" ? tables.ofResource(node, module)?.get(key) : undefined;
  const behind = (source: Source): Source[] => {
    const { node, module } = source;
    provisional.refresh(node, module);
    const instance = instanceOf(source);
    if (!instance) return reads.behind(source);
    if (limit && targeting.limits(instance.node.id)) {
      if (limit.hasInstance(instance) === false) {
        limit.noteRead(instance);
        return [];
      }
    } else if (!targeting.follows(instance.node) && !targeting.wants(instance.address))
      return [reads.expansion(node, module)];
    const actions = instance.node.resource.actionTriggers.flatMap((trigger) => trigger.actions);
    const nodes = actions.flatMap((action) => actionNodeOf(graph, module.config, action) ?? []);
    return [...reads.behind(source), ...nodes.map((action) => reads.whole(action, module))];
  };

  const isWithinLimit = (source: Source): boolean => {
    const instance = instanceOf(source);
    if (!limit || source.node.kind !== "resource" || !targeting.limits(source.node.id)) return true;
    return instance ? limit.hasInstance(instance) !== false : limit.needsExpansion(source.node, source.module);
  };

  return answered(() => {
    const starts = targets.flatMap((pattern) => sourcesNamed(pattern, graph, evaluator)).filter(isWithinLimit);
    const declared = new Set(Array.from(limit ? tables.resourceInstances() : [], ({ id }) => id));
    const read = new Set<ObjectId>();
    // An object that is to be deleted has no instance, and needs its provider all the same.
    for (const object of objects.values()) {
      const { address, provider } = object;
      if (!targeting.names(address)) continue;
      if (limit && targeting.limits(blockId(blockOf(address)))) {
        const id = objectId({ ...address, deposed: undefined });
        if (declared.has(id) || !limit.hasObject(object)) continue;
        read.add(id);
      }
      const block = providerBlockOf(provider, graph, root);
      if (block) provisional.refresh(block.node, block.module);
      const source = block && reads.provider(provider);
      if (source) starts.push(source);
    }
    for (const instance of Array.from(reachable(starts, behind), instanceOf)) {
      if (!instance) continue;
      const isLimited = limit && targeting.limits(instance.node.id);
      if (isLimited ? limit.hasInstance(instance) : targeting.follows(instance.node)) read.add(instance.id);
    }
    return { read, limit };
  });
}

export function storedValueOf({ id, schema }: ResourceInstance, objects: State["objects"]): Value | undefined {
  const object = objects.get(id);
  return object && storedValue(object, schema);
}

/** One that only tells what instances read. It plans nothing, and reports nothing. */
export function keyEvaluator(
  request: PlanRequest,
  instances: Pick<NonNullable<Phase["instances"]>, "provisional" | "narrow">,
): Evaluator {
  const unknown = (): Promise<Value> => Promise.resolve(UNKNOWN);
  const phase: Phase = { value: unknown, instances: { ...instances, finish: unknown } };
  return new Evaluator(phase, { ...request, checks: new CheckLog(), diagnostics: new Diagnostics() });
}

/** The instances that a pattern names, and every expansion on the way to them. */
export function sourcesNamed(
  { module: calls, resource }: AddressPattern,
  graph: Graph,
  evaluator: Evaluator,
): Source[] {
  const { reads, provisional, root } = evaluator;
  const found: Source[] = [];
  const enter = (node: Node | undefined, module: ModuleScope, only?: string | number): ModuleScope[] => {
    if (!node || !hasInstances(node) || node.kind === "provider") return [];
    provisional.refresh(node, module);
    found.push(reads.expansion(node, module));
    const instances = reads.instancesOf(node, module);
    const keys = only === undefined ? [...(instances?.keys() ?? [])] : instances?.has(only) ? [only] : [];
    if (node.kind === "expansion") return keys.flatMap((key) => module.children.get(node.call.name)?.get(key) ?? []);
    for (const key of keys) found.push(reads.instance(node, module, key));
    return [];
  };
  const nodeIn = ({ config }: ModuleScope, name: string): Node | undefined => graph.modules.get(config)?.get(name);

  let scopes = [root];
  for (const { name, key } of calls)
    scopes = scopes.flatMap((scope) => enter(nodeIn(scope, nodeNames.expansion(name)), scope, key));
  for (const scope of scopes) {
    if (resource) enter(nodeIn(scope, nodeNames.resource(resource)), scope, resource.key);
    else for (const node of nodesIn(graph, scope.config)) for (const child of enter(node, scope)) scopes.push(child);
  }
  return found;
}
