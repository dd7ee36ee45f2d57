// A plan's changes, each under its cause.
import { objectId, type ObjectId } from "../addresses/resource.ts";
import { getOrAdd } from "../values/maps.ts";
import type { Cause, RootCause } from "./causes.ts";
import { doesSomething, isReplace, type Change, type Plan } from "./plan.ts";

/** The changes that some causes stand for, each once and in order. */
export function expandCauses(causes: readonly Cause[], groups: Plan["causeGroups"] = []): ObjectId[] {
  const seen = new Set<Cause>();
  const open = causes.toReversed();
  for (let cause = open.pop(); cause !== undefined; cause = open.pop()) {
    if (seen.has(cause)) continue;
    seen.add(cause);
    if (typeof cause === "number") for (const member of groups[cause]?.toReversed() ?? []) open.push(member);
  }
  return [...seen].filter((cause) => typeof cause === "string");
}

export interface CauseNode {
  readonly change: Change;
  /** The changes that have this one as their main cause. */
  readonly consequences: readonly CauseNode[];
}

export interface CauseTree {
  readonly cause: RootCause;
  /** The changes that it makes directly. */
  readonly nodes: readonly CauseNode[];
  /** Those and all that follows from them, causes first. A chain may be too long for recursion. */
  readonly changes: readonly Change[];
}

export function destroys({ action }: Pick<Change, "action">): boolean {
  return action === "delete" || isReplace(action);
}

interface GrowingNode extends CauseNode {
  readonly consequences: GrowingNode[];
}

const UNKNOWN_CAUSE: RootCause = { kind: "unknown", subject: "" };

/**
 * Every change that does something, once: under its root cause, or else under the first of its causes that is in the
 * plan. The root causes that destroy most come first, and then the largest.
 */
export function causeTrees(plan: Pick<Plan, "changes" | "rootCauses" | "causeGroups">): CauseTree[] {
  const nodes = new Map<ObjectId, GrowingNode>();
  for (const change of plan.changes) {
    if (doesSomething(change)) nodes.set(objectId(change.address), { change, consequences: [] });
  }
  // A group names only earlier groups.
  const firstOfGroup: (GrowingNode | undefined)[] = [];
  const nodeOf = (cause: Cause): GrowingNode | undefined =>
    typeof cause === "number" ? firstOfGroup[cause] : nodes.get(cause);
  const firstOf = (causes: readonly Cause[] = []): GrowingNode | undefined => causes.map(nodeOf).find(Boolean);
  for (const group of plan.causeGroups ?? []) firstOfGroup.push(firstOf(group));

  const tops = new Map<RootCause, GrowingNode[]>();
  for (const node of nodes.values()) {
    const { rootCause, causedBy } = node.change;
    const cause = rootCause === undefined ? undefined : plan.rootCauses?.[rootCause];
    const parent = cause ? undefined : firstOf(causedBy);
    (parent?.consequences ?? getOrAdd(tops, cause ?? UNKNOWN_CAUSE, () => [])).push(node);
  }
  breakLoops(nodes.values(), tops);

  const trees = Array.from(tops, ([cause, direct]) => {
    const changes = withConsequences(direct).map(({ change }) => change);
    return { tree: { cause, nodes: direct, changes }, destroyed: changes.filter(destroys).length };
  });
  trees.sort((a, b) => b.destroyed - a.destroyed || b.tree.changes.length - a.tree.changes.length);
  return trees.map(({ tree }) => tree);
}

function withConsequences(nodes: readonly GrowingNode[]): GrowingNode[] {
  const all = [...nodes];
  for (const node of all) for (const next of node.consequences) all.push(next);
  return all;
}

/** Only a damaged or foreign plan has changes that cause each other. They must not go missing. */
function breakLoops(all: Iterable<GrowingNode>, tops: Map<RootCause, GrowingNode[]>): void {
  const reached = new Set(withConsequences([...tops.values()].flat()));
  for (const node of all) {
    if (!reached.has(node)) getOrAdd(tops, UNKNOWN_CAUSE, () => []).push({ change: node.change, consequences: [] });
  }
}
