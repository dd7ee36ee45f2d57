// Whether a data source is read now or during apply.
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { failure, isFailure, type Failure } from "../../evaluator/failure.ts";
import { dependenciesOf } from "../../evaluator/graph/dependencies.ts";
import { nodeNamed, type Edge, type Graph, type Node, type ResourceNode } from "../../evaluator/graph/graph.ts";
import { nodeNames } from "../../evaluator/graph/referent.ts";
import type { ScopedBlocks } from "../../evaluator/module-scope.ts";
import type { ResourceInstance } from "../../evaluator/resource-instance.ts";
import { deferredRead } from "../../lifecycle/proposed-state.ts";
import { dataObject, markLike } from "../../objects/record.ts";
import { readData } from "../../objects/refresh.ts";
import { locationOf, type Change, type Reason } from "../../plan/plan.ts";
import { impliedType } from "../../schema/implied-type.ts";
import { getOrAdd } from "../../values/maps.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { isWhollyKnown, nullValue, type Value } from "../../values/value.ts";
import type { Pass } from "../pass.ts";
import { waitsForUpstream } from "./upstream.ts";

export async function planData(instance: ResourceInstance, pass: Pass): Promise<Value | Failure> {
  const { diagnostics } = pass.request;
  if (instance.node.resource.check === undefined) return planRead(instance, pass, diagnostics);
  const found = new Diagnostics();
  const value = await planRead(instance, pass, found);
  instance.reportToCheck(found);
  return value;
}

async function planRead(instance: ResourceInstance, pass: Pass, diagnostics: Diagnostics): Promise<Value | Failure> {
  const { request, results, evaluator } = pass;
  const { id, address, node, module } = instance;
  const { block } = instance.schema;
  const connection = await instance.connect(diagnostics);
  if (isFailure(connection)) return connection;
  const readLater = (reason: Reason, after: Value): void => {
    const [before, location] = [nullValue(impliedType(block)), locationOf(node.resource.range)];
    const provider = connection.address;
    const change: Change = { address, provider, action: "read", reason, before, after, replacePaths: [], location };
    const upstream = results.upstream.get(id);
    if (request.mode === "normal")
      results.add({ id, change: upstream ? { ...change, upstream } : change, node, module, acts: false });
  };
  // A check reads again after the apply, which may be what makes the read succeed.
  const fail = (unread: Value = instance.unknown): Failure => {
    if (node.resource.check !== undefined) {
      readLater("read_because_check_nested", unread);
      results.objects.delete(id);
    }
    return failure(id);
  };
  const enforced = request.mode !== "refresh-only";
  if (request.signal.aborted || (enforced && !(await instance.checkPreconditions(diagnostics)))) return fail();
  const said = new Diagnostics();
  const config = await instance.config(said);
  if (!config && !enforced && evaluator.missing.excuse(node, module)) return instance.unknown;
  diagnostics.addAll(said.all);
  if (!config || !(await instance.validate(connection.provider, config, diagnostics))) return fail();

  const unread = (): Value => markLike(block, deferredRead(block, unmarkDeep(config)), config);
  let value: Value | undefined;
  const known = isWhollyKnown(config);
  if (!known || waitsForAny(instance, results.changing, request.graph) || waitsForUpstream(instance, config, pass)) {
    if (request.mode === "destroy") return instance.unknown;
    value = unread();
    readLater(known ? "read_because_dependency_pending" : "read_because_config_unknown", value);
    results.objects.delete(id);
  } else {
    const handle = instance.handle(connection);
    const replies = new Diagnostics();
    value = await request.providers.limitRead(connection.address.source, () =>
      readData(handle, config, request.listener, replies, (stack) => {
        results.upstream.set(id, stack);
        if (request.upstream?.changing.has(stack)) results.readingChanges.add(node);
      }),
    );
    if (node.resource.check === undefined) pass.report(id, connection, replies);
    else diagnostics.addAll(replies.all);
    if (!value) return fail(unread());
    if (node.resource.check !== undefined) readLater("read_because_check_nested", value);
    else if (!isWhollyKnown(value)) readLater("read_because_dependency_pending", value);
    if (isWhollyKnown(value))
      results.objects.set(id, dataObject(handle, value, request.expressionContext.functions.secrets));
    else results.objects.delete(id);
  }
  if (enforced) return (await instance.checkPostconditions(value, diagnostics)) ? value : failure(id);
  await instance.warnOfConditions(value, diagnostics);
  return value;
}

/** Whether a data source or an ephemeral resource must wait for the apply, though its configuration is known. */
export function waitsForAny({ node, module }: ResourceInstance, blocks: ScopedBlocks, graph: Graph): boolean {
  return (
    blocks.size > 0 && getOrAdd(watched, node, () => watchedBy(node, graph)).some((other) => blocks.has(other, module))
  );
}

const ORDERING = new Set<Edge["origin"]>(["depends_on", "before", "notify", "subscribe", "chain"]);
const watched = new WeakMap<ResourceNode, ResourceNode[]>();

/**
 * The resources whose changes the read waits for: those that its block names, and all behind a module that it comes
 * after or behind what its own module comes after. With conditions, it waits for everything that it depends on.
 */
function watchedBy(node: ResourceNode, graph: Graph): ResourceNode[] {
  const holders: Node[] = [node];
  for (let { parent } = node.config; parent; { parent } = parent.config) {
    holders.push(nodeNamed(graph, parent.config, nodeNames.expansion(parent.call.name)));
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
  return [...all].filter((other) => other.kind === "resource");
}
