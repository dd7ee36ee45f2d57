// The part of a tree that is unfolded, as the rows of the list.
import { isChange, type Entry } from "./entries.ts";
import type { Node } from "./tree.ts";

/**
 * A node that is `closed` has nothing below it. In `part`, a group shows its share of the first screen, and a block's
 * instances stay in one row, above what follows from them. In `whole`, a group shows all, and each instance has a row.
 */
export type Fold = "closed" | "part" | "whole";

export interface Row {
  readonly node: Node;
  readonly parent: Row | undefined;
  readonly depth: number;
  /** No sibling follows it. */
  readonly isLast: boolean;
  readonly fold: Fold;
  /** Only the row that ends a group which is shown in part has this: the entries that it stands for. */
  readonly rest?: readonly Entry[];
}

/** What the reviewer has folded or unfolded. As a class, it keeps immer from freezing the plan behind its nodes. */
export class Folds {
  static readonly NONE = new Folds(new Map());

  private constructor(private readonly folds: ReadonlyMap<Node, Fold>) {}

  get(node: Node): Fold | undefined {
    return this.folds.get(node);
  }

  with(node: Node, fold: Fold): Folds {
    return new Folds(new Map(this.folds).set(node, fold));
  }

  /** Brings one of `allRows` into sight. */
  revealing(row: Row): Folds {
    const folds = new Map(this.folds);
    for (let above = row.parent; above; above = above.parent) folds.set(above.node, "whole");
    return new Folds(folds);
  }
}

const usualFold = ({ type }: Node, unfolded: boolean): Fold => (type === "instances" && !unfolded ? "part" : "whole");

/** Appends a node's row and those below it, up to `most` in all. A chain of causes may be too long for recursion. */
function unfold(rows: Row[], top: Node, folds: Folds, unfolded: boolean, most = Infinity): void {
  const rowOf = (node: Node, parent: Row | undefined, isLast: boolean): Row => {
    const fold = folds.get(node) ?? usualFold(node, unfolded);
    return { node, parent, depth: parent ? parent.depth + 1 : 0, isLast, fold };
  };
  const open: { row: Row; below: readonly Node[]; next: number }[] = [];
  const add = (row: Row): void => {
    rows.push(row);
    if (row.fold === "closed") return;
    const below = (row.fold === "whole" ? row.node.instances?.() : undefined) ?? row.node.children();
    if (below.length > 0) open.push({ row, below, next: 0 });
  };
  add(rowOf(top, undefined, true));
  for (let level = open.at(-1); level && rows.length < most; level = open.at(-1)) {
    const node = level.below[level.next++];
    if (node) add(rowOf(node, level.row, level.next === level.below.length));
    else open.pop();
  }
}

/** Every entry in a row of its own, except for what is folded by hand. */
export function allRows(tree: readonly Node[], folds = Folds.NONE): Row[] {
  const rows: Row[] = [];
  for (const node of tree) unfold(rows, node, folds, true);
  return rows;
}

/** A group that shows anything shows at least this much, the row for the rest included. */
const LEAST_SHARE = 3;

/**
 * How many rows each group gets below its heading, so that all headings fit in `room`. Small groups get what they
 * need, large ones share the rest, and the last stay closed if nothing is left.
 */
function sharesOf(tree: readonly Node[], room: number): Map<Node, number> {
  const groups = tree.filter(({ type }) => type === "group");
  const changes = groups.filter(({ entries }) => isChange(entries[0]));
  // Notes and outputs stay closed, unless they are all that there is.
  const sharing = changes.length > 0 ? changes : groups;
  if (sharing.length === 1) return new Map(sharing.map((node) => [node, Infinity]));
  let spare = room - tree.length;
  if (spare <= 0) return new Map();
  const needs = sharing.map((node) => {
    const rows: Row[] = [];
    unfold(rows, node, Folds.NONE, false, room + 2);
    return { node, need: rows.length - 1 };
  });
  const total = (cap: number): number => needs.reduce((sum, { need }) => sum + Math.min(need, cap), 0);
  let cap = LEAST_SHARE;
  while (cap < room && total(cap + 1) <= spare) cap++;
  const shares = new Map<Node, number>();
  for (const { node, need } of needs) {
    if (Math.min(need, cap) > spare) break;
    spare -= Math.min(need, cap);
    shares.set(node, need <= cap ? Infinity : cap);
  }
  return shares;
}

/** The rows for a screen with `room` of them, on which a large group must not push the others out of sight. */
export function overviewRows(tree: readonly Node[], folds: Folds, room: number): Row[] {
  const shares = sharesOf(tree, room);
  const rows: Row[] = [];
  for (const node of tree) {
    const share = node.type !== "group" || folds.get(node) ? Infinity : shares.get(node);
    if (share === Infinity) unfold(rows, node, folds, false);
    else if (share === undefined) rows.push({ node, parent: undefined, depth: 0, isLast: true, fold: "closed" });
    else rows.push(...inPart(node, folds, share));
  }
  return rows;
}

function inPart(node: Node, folds: Folds, share: number): Row[] {
  const rows: Row[] = [];
  unfold(rows, node, folds, false, share);
  const [heading, ...below] = rows;
  const shown = new Set(below.flatMap((row) => (row.node.type === "group" ? [] : row.node.entries)));
  const rest = node.entries.filter((entry) => !shown.has(entry));
  return [
    ...rows.map((row): Row => (row === heading ? { ...row, fold: "part" } : row)),
    { node, parent: heading, depth: 1, isLast: true, fold: "part", rest },
  ];
}

export const entriesIn = ({ rest, node }: Row): readonly Entry[] => rest ?? node.entries;
