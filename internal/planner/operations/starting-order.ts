import { dependenciesOf } from "../../evaluator/graph/dependencies.ts";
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
 * Moves a block's writes behind those of the blocks that it refers to, so that it starts only when those have nothing
 * left to start. Were the two to take turns, every value between them would be evaluated again for each instance.
 */
export function putInStartingOrder(steps: Step[], root: ModuleScope): void {
  const writes = groupBy(steps.filter(isWrite), ({ planned }): Node | undefined => planned?.node);
  const several = [...writes].flatMap(([node, own]) =>
    node && own.length > 1 && dependenciesOf(node).length > 0 ? [node] : [],
  );
  if (several.length === 0) return;

  const scopes = groupBy(root.descendants(), ({ config }) => config);
  const lastPlaces = new NodeMap<number>();
  for (const node of leavesFirst<Node>(several, awaited)) {
    if (node.kind !== "resource" && dependenciesOf(node).length === 0) continue;
    const all = writes.get(node) ?? [];
    const [own, sources] = [groupBy(all, ({ planned }) => planned?.module), new Set(awaited(node))];
    for (const scope of scopes.get(node.config) ?? []) {
      let earliest = 0;
      for (const source of sources)
        for (const at of scope.instancesOf(source)) earliest = Math.max(earliest, lastPlaces.get(source, at) ?? 0);
      let last = earliest;
      for (const step of own.get(scope) ?? []) {
        const place = Math.max(step.place, earliest + JUST_AFTER);
        last = Math.max(last, place);
        if (all.length > 1 && earliest > step.place) step.place = place;
      }
      lastPlaces.set(node, scope, last);
    }
  }
  steps.sort((a, b) => a.place - b.place);
  steps.forEach((step, at) => (step.place = at));
}
