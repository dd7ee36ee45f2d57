// What waits for what, in a configuration or in a saved plan.
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { fileAndLine } from "../diagnostics/source.ts";
import { isCycleError } from "../evaluator/graph/cycles.ts";
import { blockEdges } from "../evaluator/graph/dependencies.ts";
import { cyclicComponents } from "../evaluator/graph/digraph.ts";
import { describeOrigin, type Graph, type ResourceNode } from "../evaluator/graph/graph.ts";
import type { Plan } from "../plan/plan.ts";
import type { GraphDrawing } from "../plan/results.ts";
import { link } from "./compile.ts";
import { loadFolder, loadSaved } from "./load.ts";
import { withProviders } from "./providers.ts";
import type { Run } from "./run.ts";

export interface GraphSettings {
  /** Draws this plan's configuration, and not the folder's. */
  readonly plan?: Plan;
  /** The order of a destroy. */
  readonly reversed: boolean;
  /** A cycle is then a warning, and its edges are marked. */
  readonly drawCycles: boolean;
}

export function resourceGraph(
  run: Run,
  { plan, reversed, drawCycles }: GraphSettings,
): Promise<GraphDrawing | undefined> {
  const { context, diagnostics } = run;
  return withProviders(run, async (providers) => {
    const config = plan ? await loadSaved(plan, context, diagnostics) : (await loadFolder(run))?.config;
    const found = new Diagnostics();
    const graph = config && (await link(config, providers, found));
    for (const each of found.all)
      diagnostics.add(drawCycles && isCycleError(each) ? { ...each, severity: "warning" } : each);
    if (!graph || diagnostics.hasErrors) return undefined;
    const { nodes, edges } = drawingOf(graph);
    return { nodes, edges: reversed ? edges.map((edge) => ({ ...edge, from: edge.to, to: edge.from })) : edges };
  });
}

function drawingOf({ resources }: Graph): GraphDrawing {
  const awaited = new Map(Array.from(resources.values(), (node) => [node, blockEdges(node)]));
  const cycles = cyclicComponents<ResourceNode>(awaited.keys(), (node) => awaited.get(node)?.map(({ to }) => to) ?? []);
  const cycleOf = new Map(cycles.flatMap((cycle) => cycle.map((node) => [node, cycle])));
  const edges = [...awaited].flatMap(([node, all]) =>
    all.map(({ to, edge }) => ({
      from: node.id,
      to: to.id,
      label: `${describeOrigin(edge)} (${fileAndLine(edge.range)})`,
      inCycle: cycleOf.has(node) && cycleOf.get(node) === cycleOf.get(to),
    })),
  );
  return { nodes: [...resources.keys()], edges };
}

/** The operations that an apply of the plan would run. */
export function operationGraph({ operations }: Plan): GraphDrawing {
  const nodes = operations.map(({ kind, object }, at) => (object ? `${object} (${kind})` : `barrier ${at}`));
  const edges = nodes.flatMap((from, at) => operations[at]!.after.map((other) => ({ from, to: nodes[other]! })));
  return { nodes, edges };
}
