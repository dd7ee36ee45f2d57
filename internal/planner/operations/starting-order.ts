import { leavesFirst } from "../../evaluator/graph/digraph.ts";
import { awaited, type Node } from "../../evaluator/graph/graph.ts";
import type { ModuleScope } from "../../evaluator/module-scope.ts";
import { NodeMap } from "../../evaluator/reads/source.ts";
import { groupBy } from "../../values/maps.ts";
import type { Step } from "./draft.ts";

/** Enough to come after a place, and so little that no chain of blocks reaches the next. */
const JUST_AFTER = 2 ** -24;

const isWrite = ({ kind }: Step): boolean => kind === "write" || kind === "recheck";

/**
 * Moves what refers to a block with several writes behind all of those, so that it starts only when that block has
 * nothing left to start. Were the two to take turns, every value between them would be evaluated again each time.
 */
export function putInStartingOrder(steps: Step[], root: ModuleScope): void {
  const writes = groupBy(steps.filter(isWrite), ({ planned }): Node | undefined => planned?.node);
  const nodes = leavesFirst<Node>(
    [...writes.keys()].filter((node) => node !== undefined),
    awaited,
  );
  const hasSeveral = (node: Node): boolean => (writes.get(node)?.length ?? 0) > 1;
  const following = new Set<Node>();
  for (const node of nodes) if (node.edges.some(({ to }) => hasSeveral(to) || following.has(to))) following.add(node);
  if (following.size === 0) return;

  const scopes = groupBy(root.descendants(), ({ config }) => config);
  const lastPlaces = new NodeMap<number>();
  for (const node of nodes.filter((each) => writes.has(each) || following.has(each))) {
    const own = groupBy(writes.get(node) ?? [], ({ planned }) => planned?.module);
    const sources = new Set(following.has(node) ? awaited(node) : []);
    for (const scope of scopes.get(node.config) ?? []) {
      let earliest = -1;
      for (const source of sources)
        for (const at of scope.instancesOf(source)) earliest = Math.max(earliest, lastPlaces.get(source, at) ?? -1);
      let last = earliest;
      for (const step of own.get(scope) ?? []) {
        step.place = Math.max(step.place, earliest + JUST_AFTER);
        last = Math.max(last, step.place);
      }
      lastPlaces.set(node, scope, last);
    }
  }
  steps.sort((a, b) => a.place - b.place);
  steps.forEach((step, at) => (step.place = at));
}
