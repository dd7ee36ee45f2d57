import { compareStrings } from "../addresses/order.ts";
import { formatKey, formatResourceName, within } from "../addresses/resource.ts";
import { compareAddresses, formatPattern, objectId, type ObjectId } from "../addresses/resource.ts";
import { pathOf } from "../config/static-forms.ts";
import { createsBeforeDestroy, dependenciesOf, outputsReading } from "../evaluator/graph/dependencies.ts";
import type { Node } from "../evaluator/graph/graph.ts";
import { nodeNames } from "../evaluator/graph/referent.ts";
import { keptOutputs } from "../evaluator/kept-outputs.ts";
import type { ModuleScope } from "../evaluator/module-scope.ts";
import { notifiedBy, pendingCauses, withNotified, withRefreshRecord } from "../objects/pending-refreshes.ts";
import { isReplace, type Change, type Operation, type OutputChange, type Plan } from "../plan/plan.ts";
import type { StateObject } from "../state/state.ts";
import { identical } from "../values/equality.ts";
import { unmarkDeep, withMarks } from "../values/marks.ts";
import { formatPath, selector } from "../values/path.ts";
import { isWhollyKnown, NO_MARKS, NULL, SENSITIVE, type Value } from "../values/value.ts";
import { addCauses } from "./causes/index.ts";
import type { ChangeFinder } from "./change-finder.ts";
import { noteSuccessions, ownersOf } from "./claims.ts";
import { possiblyKept, successorsOf } from "./handovers.ts";
import { holdBack } from "./hold-back.ts";
import { machinesOf } from "./machines.ts";
import { inDeclarationOrder } from "./operations/declaration-order.ts";
import { buildOperations } from "./operations/index.ts";
import { lateDeletes } from "./operations/late-deletes.ts";
import type { Planned } from "./pass-results.ts";
import { type Pass } from "./pass.ts";
import { targetNames, type Channel } from "./relationships/channels.ts";
import { findRenames } from "./renames/index.ts";
import { updateMemberships, updateUnfinished } from "./rollouts/notes.ts";
import { schemasInUse } from "./schemas.ts";

/** The part of a plan that follows from the configuration and the state. The caller adds where those came from. */
export type Findings = Pick<
  Plan,
  | "priorState"
  | "drift"
  | "changes"
  | "opened"
  | "invoked"
  | "outputChanges"
  | "keptOutputs"
  | "operations"
  | "notifications"
  | "rollouts"
  | "machines"
  | "targets"
  | "excludes"
  | "limit"
  | "limitedBlocks"
  | "instancesAlong"
  | "relevantAttributes"
  | "checks"
  | "rootCauses"
  | "causeGroups"
  | "renames"
  | "nextApply"
  | "unplanned"
  | "deferred"
  | "schemas"
>;

/** Decides what can be decided only once all changes are known, such as their order. */
export function conclude({ pass, invoked, rollouts: scoped, notifications: { channels } }: ChangeFinder): Findings {
  const { results, request, evaluator, checks } = pass;
  const { graph, state, providers, diagnostics } = request;
  const all = [...results.planned.values()];
  const late = lateDeletes(all, graph);
  for (const planned of possiblyKept(all, late, providers)) late.add(planned);
  for (const planned of late) {
    if (isReplace(planned.change.action)) planned.change = { ...planned.change, action: "create-then-delete" };
  }
  const keptDeposed = holdBack(results, late, graph);
  const planned = inDeclarationOrder(results.planned.values(), graph.root);
  const owners = ownersOf(planned, diagnostics);
  const successors = successorsOf(planned, providers);
  noteSuccessions(planned, owners, late, successors);
  const { root, reads } = evaluator;
  const work = { planned, late, keptDeposed, channels, owners, successors, rollouts: scoped, root, reads, providers };
  const { operations, notifications, rollouts } = buildOperations(work, diagnostics);

  finishChanges(planned, channels, pass);
  const outputChanges = invoked ? [] : outputChangesOf(pass);
  const causes = addCauses(planned, outputChanges, pass);
  const objects = priorObjects(pass, operations);
  updateMemberships(objects, scoped, pass);
  updateUnfinished(objects, scoped, rollouts, pass);
  const byAddress = (a: Change, b: Change): number => compareAddresses(a.address, b.address);
  const changes = planned.map(({ change }) => change).sort(byAddress);
  const drift = [...results.drift.values()].sort(byAddress);
  const uses = [
    ...Array.from(graph.resources.values(), ({ resource, provider }) => ({ address: resource, provider })),
    ...changes,
    ...drift,
    ...objects.values(),
  ].map(({ address: { mode, type }, provider: { source } }) => ({ mode, type, source }));
  return {
    priorState: { ...state, objects },
    drift,
    changes,
    opened: evaluator.ephemerals.used.toSorted((a, b) => compareAddresses(a.address, b.address)),
    outputChanges,
    keptOutputs: keptOutputs(evaluator.root),
    operations,
    notifications,
    rollouts: rollouts.length > 0 ? rollouts : undefined,
    machines: machinesOf(pass),
    targets: request.targets,
    excludes: request.excludes,
    limit: request.limit,
    limitedBlocks: request.limitedBlocks,
    instancesAlong: pass.targeting.instancesAlong && [...pass.targeting.instancesAlong].sort(compareStrings),
    relevantAttributes: relevantAttributes(pass, outputChanges),
    invoked,
    checks: invoked ? state.checks : checks.results(graph),
    ...causes,
    renames: findRenames(pass, causes.causeGroups),
    unplanned: results.unplanned.sort((a, b) => compareStrings(a.address, b.address)),
    deferred: results.deferred.sort((a, b) => compareStrings(formatPattern(a.address), formatPattern(b.address))),
    schemas: schemasInUse(uses, (source) => providers.packageOf(source).schema, providers.packages.keys()),
  };
}

/** Adds whom each object notifies, for state to remember, and drops what served only to order the changes. */
function finishChanges(all: readonly Planned[], channels: readonly Channel[], { results, request }: Pass): void {
  const configured = targetNames(channels);
  // Such a plan may not have met every target.
  const isPartial = [request.targets, request.excludes, results.deferred, results.unplanned].some(
    ({ length }) => length > 0,
  );
  for (const planned of all) {
    const { id, change, prior, refreshesInPlace } = planned;
    if (!refreshesInPlace && !change.preview) continue;
    const names = new Set([...(configured.get(id) ?? []), ...(isPartial ? notifiedBy(prior, request.providers) : [])]);
    planned.change = {
      ...change,
      notifies: names.size > 0 && change.after.kind !== "null" ? [...names].sort(compareStrings) : undefined,
      preview: change.preview && { ...change.preview, aliases: undefined, resolved: undefined, found: undefined },
    };
  }
}

/** No operation writes an unchanged object, so what state notes about it is brought up to date here. */
function priorObjects({ results, moved, request }: Pass, operations: readonly Operation[]): Map<ObjectId, StateObject> {
  const objects = new Map(results.objects);
  const { graph, providers } = request;
  const spread = createsBeforeDestroy(graph);
  const operated = new Set(operations.map(({ object }) => object));
  for (const { id, change, node, prior } of results.planned.values()) {
    if (change.action !== "no-op") continue;
    const ordered = { ...prior!, dependencies: dependenciesOf(node!), createBeforeDestroy: spread.has(node!.id) };
    const skipDestroy = node?.resource.skipDestroy || undefined;
    const object = withNotified({ ...ordered, skipDestroy }, change.notifies, providers);
    const isUpToDate = pendingCauses(object, providers).length > 0 && !operated.has(id);
    objects.set(id, isUpToDate ? withRefreshRecord(object, { pending: [] }, providers) : object);
  }
  // Only a provider can give an object another type, so one that was not read stays what it was.
  for (const [id, origin] of moved.origins) {
    const object = objects.get(id);
    if (object !== moved.objects.get(id) || object?.address.type === origin.address.type) continue;
    objects.delete(id);
    objects.set(objectId(origin.address), origin);
  }
  return objects;
}

type Relevant = Plan["relevantAttributes"][number];

/** The parts of resources that the changing resources and outputs refer to, directly or through named values. */
function relevantAttributes(
  { results, evaluator, request: { graph } }: Pass,
  outputs: readonly OutputChange[],
): Relevant[] {
  const seen = new Map<ModuleScope, Set<Node>>();
  const open: [Node, ModuleScope][] = [];
  const enter = (node: Node | undefined, scope: ModuleScope | undefined): void => {
    if (!node || !scope || seen.get(scope)?.has(node)) return;
    seen.set(scope, (seen.get(scope) ?? new Set()).add(node));
    open.push([node, scope]);
  };
  for (const { change, node, module } of results.planned.values()) if (change.action !== "no-op") enter(node, module);
  for (const { name, action } of outputs) {
    if (action !== "no-op") enter(graph.modules.get(graph.root)!.get(nodeNames.output(name)), evaluator.root);
  }

  const found = new Map<string, Relevant>();
  for (const [node, from] of open) {
    for (const { to, reference, origin } of node.edges) {
      if (!reference && (origin !== "its contents" || to.kind !== "output")) continue;
      for (const scope of from.instancesOf(to)) {
        if (to.kind !== "resource") enter(to, scope);
        else {
          const steps = pathOf(reference!)?.slice(reference!.root === to.resource.type ? 2 : 3) ?? [];
          const key = steps[0] && steps[0].kind !== "attribute" ? selector(steps[0]) : undefined;
          const resource = within(scope.id, formatResourceName(to.resource)) + formatKey(key);
          const path = key === undefined ? steps : steps.slice(1);
          found.set(`${resource} ${formatPath(path)}`, { resource, path });
        }
      }
    }
  }
  return [...found.values()];
}

/** An output that is deferred, or outside the targets, has no change. */
function outputChangesOf(pass: Pass): OutputChange[] {
  const { request, evaluator, targeting, results } = pass;
  const { state, graph, mode } = request;
  const declared = graph.root.module.outputs;
  const names = [...new Set([...declared.keys(), ...state.outputs.keys()])].sort(compareStrings);
  const kept = new Set(Array.from(outputsReading(results.unaddressable, graph), ({ output }) => output.name));
  return names.flatMap((name): OutputChange[] => {
    const [stored, output] = [state.outputs.get(name), declared.get(name)];
    const marks = stored?.sensitive || output?.sensitive ? SENSITIVE : NO_MARKS;
    const node = graph.modules.get(graph.root)?.get(nodeNames.output(name));
    const change = (action: OutputChange["action"], after: Value): OutputChange[] => {
      const reads = node && action !== "no-op" ? dependenciesOf(node) : undefined;
      return [{ name, action, before: withMarks(stored?.value ?? NULL, marks), after: withMarks(after, marks), reads }];
    };
    if (mode === "destroy" || !output) return stored && !targeting.active ? change("delete", NULL) : [];
    const settled = evaluator.root.values.get(nodeNames.output(name));
    if (!settled) return [];
    if (stored && kept.has(name)) return change("no-op", stored.value);
    const after = unmarkDeep(settled);
    if (!stored) return change(after.kind === "null" ? "no-op" : "create", after);
    const same = isWhollyKnown(after) && identical(stored.value, after) && stored.sensitive === output.sensitive;
    return change(same ? "no-op" : "update", after);
  });
}
