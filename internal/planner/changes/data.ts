// Whether a data source is read now or during apply.
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { failure, isFailure, type Failure } from "../../evaluator/failure.ts";
import { dependenciesOf } from "../../evaluator/graph/dependencies.ts";
import type { Edge, Graph, Node, ResourceNode } from "../../evaluator/graph/graph.ts";
import { nodeNames } from "../../evaluator/graph/referent.ts";
import { markLike } from "../../evaluator/objects/marks.ts";
import { addAsWarnings, dataObject, readData } from "../../evaluator/objects/read-data.ts";
import type { ResourceInstance } from "../../evaluator/resource-instance.ts";
import { deferredRead } from "../../lifecycle/proposed-state.ts";
import { locationOf } from "../../plan/location.ts";
import type { Reason } from "../../plan/plan.ts";
import { impliedType } from "../../schema/implied-type.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { isWhollyKnown, nullValue, unknownValue, type Value } from "../../values/value.ts";
import type { Walk } from "../walk.ts";
import { warnOfConditions } from "./conditions.ts";

export async function planData(instance: ResourceInstance, walk: Walk): Promise<Value | Failure> {
  const { diagnostics } = walk.request;
  if (instance.node.resource.check === undefined) return planRead(instance, walk, diagnostics);
  const found = new Diagnostics();
  const value = await planRead(instance, walk, found);
  addAsWarnings(found, diagnostics);
  return value;
}

async function planRead(instance: ResourceInstance, walk: Walk, diagnostics: Diagnostics): Promise<Value | Failure> {
  const { request, ledger, evaluator } = walk;
  const { id, address, node, module } = instance;
  const { block } = instance.schema;
  const connection = await instance.connect(diagnostics);
  if (isFailure(connection)) return connection;
  const enforced = request.mode !== "refresh-only";
  if (request.signal.aborted || (enforced && !(await instance.checkPreconditions(diagnostics)))) return failure(id);
  const config = await instance.config(diagnostics);
  if (!config || !(await instance.validate(connection.provider, config, diagnostics))) return failure(id);

  const readLater = (reason: Reason, after: Value): void => {
    const [before, location] = [nullValue(impliedType(block)), locationOf(node.resource.range)];
    const change = {
      address,
      provider: connection.address,
      action: "read",
      reason,
      before,
      after,
      replacePaths: [],
      location,
    } as const;
    if (request.mode === "normal") ledger.add({ id: instance.id, change, node, module, acts: false });
  };
  const unread = (): Value => markLike(block, deferredRead(block, unmarkDeep(config)), config);
  let value: Value | undefined;
  const known = isWhollyKnown(config);
  if (!known || waitsForChange(instance, walk)) {
    if (request.mode === "destroy") return unknownValue(impliedType(block));
    value = unread();
    readLater(known ? "read_because_dependency_pending" : "read_because_config_unknown", value);
    ledger.objects.delete(id);
  } else {
    const { source } = connection.address;
    const question = { config, meta: evaluator.providerMeta(node.config, source) };
    value = await request.providers.limit(source, () =>
      readData(instance, connection.provider, question, request.listener, diagnostics),
    );
    // A check reads again after the apply, which may be what makes the read succeed.
    if (node.resource.check !== undefined) readLater("read_because_check_nested", value ?? unread());
    if (!value) return failure(id);
    ledger.objects.set(id, dataObject(instance, connection, value));
  }
  if (enforced) return (await instance.checkPostconditions(value, diagnostics)) ? value : failure(id);
  await warnOfConditions(instance, value, diagnostics);
  return value;
}

function waitsForChange({ node, module }: ResourceInstance, { ledger, request }: Walk): boolean {
  return watchedBy(node, request.graph).some(({ id, config: { path } }) => {
    // A change in another instance of a module that holds both is none of its business.
    let shared = module;
    while (!shared.config.path.every((name, at) => path[at] === name)) shared = shared.parent!;
    return ledger.changesWithin(id, shared);
  });
}

const ORDERING = new Set<Edge["origin"]>(["depends_on", "before", "notify", "subscribe", "chain"]);
const watched = new WeakMap<ResourceNode, ResourceNode[]>();

/**
 * The resources whose changes the read waits for: those that its block names, and all behind a module that it comes
 * after or behind what its own module comes after. With conditions, it waits for everything that it depends on.
 */
function watchedBy(node: ResourceNode, graph: Graph): ResourceNode[] {
  if (watched.has(node)) return watched.get(node)!;
  const holders: Node[] = [node];
  for (let { parent } = node.config; parent; { parent } = parent.config) {
    holders.push(graph.modules.get(parent.config)!.get(nodeNames.expansion(parent.call.name))!);
  }
  const ordered = holders.flatMap((holder) =>
    holder.edges.flatMap(({ origin, to }) =>
      ORDERING.has(origin) && (holder !== node || to.kind !== "resource") ? [to] : [],
    ),
  );
  const direct = node.edges.filter(({ origin }) => origin === "a reference" || ORDERING.has(origin));
  const named = direct.map(({ to }) => to);
  const { preconditions, postconditions } = node.resource;
  const deep = preconditions.length + postconditions.length > 0 ? [node, ...ordered] : ordered;
  const all = new Set([...named, ...ordered, ...deep.flatMap(dependenciesOf).map((id) => graph.resources.get(id)!)]);
  watched.set(
    node,
    [...all].filter((other) => other.kind === "resource"),
  );
  return watched.get(node)!;
}
