// What a targeted destroy takes along. The state names whole blocks, so the configuration must tell the instances apart.
import { PatternSet } from "../addresses/pattern-set.ts";
import { blockId, blockOf, objectId, type ObjectId } from "../addresses/resource.ts";
import type { Evaluator } from "../evaluator/evaluator.ts";
import { dependenciesOf } from "../evaluator/graph/dependencies.ts";
import { reachable } from "../evaluator/graph/digraph.ts";
import type { Graph } from "../evaluator/graph/graph.ts";
import { Targeting } from "../evaluator/graph/targeting.ts";
import { answered } from "../evaluator/providers/functions.ts";
import { sourceId, type Source } from "../evaluator/reads/source.ts";
import { unknownOf } from "../evaluator/resource-instance.ts";
import { storedValue } from "../objects/record.ts";
import { Identifiers } from "../plan/identifiers.ts";
import type { State, StateObject } from "../state/state.ts";
import { getOrAdd } from "../values/maps.ts";
import { NULL, type Value } from "../values/value.ts";
import { Limit } from "./limit.ts";
import type { PlanRequest } from "./pass.ts";
import { keyEvaluator, sourcesNamed, storedValueOf } from "./targets.ts";

/**
 * The instances that read a target or name it, directly or not. Nothing where the configuration no longer describes
 * all the objects in question: the blocks then go as a whole.
 */
export async function destroyedAlong(
  request: PlanRequest,
  targeting: Targeting,
  objects: State["objects"],
): Promise<Set<ObjectId> | undefined> {
  const targets = new PatternSet(request.targets);
  const candidates = [...objects.values()].filter(({ address }) => targeting.wants(address));
  if (candidates.every(({ address }) => targets.covers(address))) return undefined;
  const valueOf = (object: StateObject | undefined): Value | undefined => {
    const schema = object && request.providers.schemaOf(object.provider.source, object.address);
    return schema && storedValue(object, schema);
  };
  const evaluator = keyEvaluator(request, {
    provisional: (instance) => valueOf(objects.get(instance.id)) ?? unknownOf(instance),
    narrow: (block) => block,
  });

  return answered(() => {
    const placed: Placed[] = [];
    for (const object of candidates) {
      const source = instanceOf(object, request.graph, evaluator);
      if (!source) return undefined;
      placed.push({ source, object, value: valueOf(object) ?? NULL });
    }
    const users = usersAmong(placed, evaluator);
    if (!users) return undefined;
    const starts = placed.filter(({ object }) => targets.covers(object.address)).map(({ source }) => source);
    const reached = reachable(starts, (source) => users.get(source) ?? []);
    return new Set(placed.flatMap(({ source }) => (reached.has(source) ? sourceId(source) : [])));
  });
}

/** The same on the chosen machines. Whatever is elsewhere stays, even if it depends on them. */
export async function destroyedWithinLimit(request: PlanRequest, objects: State["objects"]): Promise<Set<ObjectId>> {
  const unlimited = new Targeting({ ...request, limitedBlocks: undefined }, request.graph, objects.values(), true);
  unlimited.instancesAlong = await destroyedAlong(request, unlimited, objects);
  const evaluator = keyEvaluator(request, {
    provisional: (instance) => storedValueOf(instance, objects) ?? unknownOf(instance),
    narrow: (block) => block,
  });
  const blocks = new Set(request.limitedBlocks);
  const limit = new Limit(request.limit ?? [], evaluator, objects);
  const chosen = await answered(() =>
    [...objects.values()].filter(
      (object) =>
        blocks.has(blockId(blockOf(object.address))) && unlimited.wants(object.address) && limit.hasObject(object),
    ),
  );
  limit.report(request.diagnostics);
  return new Set(chosen.map(({ address }) => objectId({ ...address, deposed: undefined })));
}

/** A stored object, at its instance in the configuration. */
interface Placed {
  readonly source: Source;
  readonly object: StateObject;
  readonly value: Value;
}

/** Nothing if it has none, or if that has lost a dependency since the last apply. */
function instanceOf({ address, dependencies }: StateObject, graph: Graph, evaluator: Evaluator): Source | undefined {
  const id = objectId({ ...address, deposed: undefined });
  const source = sourcesNamed({ module: address.module, resource: address }, graph, evaluator).at(-1);
  if (source?.kind !== "instance" || sourceId(source) !== id) return undefined;
  const configured = new Set(dependenciesOf(source.node));
  return dependencies.every((block) => configured.has(block)) ? source : undefined;
}

/** For each source, those that use it directly. Nothing if the instances of a block on the way are unknown. */
function usersAmong(placed: readonly Placed[], { reads, provisional }: Evaluator): Map<Source, Source[]> | undefined {
  const users = new Map<Source, Source[]>();
  const link = (used: Source, user: Source): void => void getOrAdd(users, used, () => []).push(user);
  const all = reachable(
    placed.map(({ source }) => source),
    (source) => {
      provisional.refresh(source.node, source.module);
      const behind = reads.behind(source);
      for (const used of behind) link(used, source);
      return behind;
    },
  );
  for (const { kind, node, module } of all)
    if (kind === "expansion" && !reads.instancesOf(node, module)) return undefined;

  // An object may have been made from another instance than it reads now.
  const identifiers = new Identifiers<Source>();
  for (const { source, object, value } of placed) identifiers.add(source, object.address, value);
  for (const { source, object, value } of placed)
    for (const used of identifiers.namedIn(value, object.dependencies)) link(used, source);
  return users;
}
