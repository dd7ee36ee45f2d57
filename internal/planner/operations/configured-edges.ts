import { formatProvider } from "../../addresses/provider.ts";
import { leavesFirst } from "../../evaluator/graph/digraph.ts";
import { awaited, nodesOf, type Graph, type Node } from "../../evaluator/graph/graph.ts";
import type { ModuleScope } from "../../evaluator/module-scope.ts";
import { groupBy } from "../../values/maps.ts";
import type { Draft, Step } from "./draft.ts";

/**
 * If B depends on A, write A before B. The graph of blocks is laid out once for each instance of its module, and
 * whatever has nothing to do passes on what it waits for.
 */
export function addConfiguredEdges(draft: Draft, graph: Graph, root: ModuleScope): void {
  if (draft.writes.size === 0) return;
  const scopes = groupBy(root.descendants(), ({ config }) => config);
  const writes = groupBy(draft.writes.values(), ({ planned }) => planned!.node as Node);
  const exits = new Map<Node, Map<ModuleScope, Step | undefined>>();

  for (const node of leavesFirst(nodesOf(graph), awaited)) {
    const sources = [...new Set(awaited(node))].filter((source) => exits.has(source));
    if (sources.length === 0 && !writes.has(node)) continue;
    const own = groupBy(writes.get(node) ?? [], ({ planned }) => planned!.module);
    const found = new Map<ModuleScope, Step | undefined>();
    for (const scope of scopes.get(node.config) ?? []) {
      const entry = draft.join(
        sources.flatMap((source) => Array.from(scope.instancesOf(source), (at) => exits.get(source)!.get(at))),
      );
      if (entry) for (const step of own.get(scope) ?? []) step.after.add(entry);
      found.set(scope, draft.join(own.get(scope) ?? [entry]));
    }
    exits.set(node, found);
  }

  // A delete needs its provider too, whose configuration may wait for writes.
  for (const [{ change }, step] of draft.deletes) {
    const provider = graph.providers.get(formatProvider({ ...change.provider, key: undefined }));
    for (const exit of (provider && exits.get(provider)?.values()) ?? []) draft.prefer(step, exit, "provider");
  }
}
