// The entries as a tree, for each view. A node's children are made only when it is unfolded.
import { formatModule } from "../../addresses/resource.ts";
import { causeTrees } from "../../plan/cause-tree.ts";
import type { Change } from "../../plan/plan.ts";
import { rootCauseTitle } from "../../render/causes.ts";
import { oneLine } from "../../render/prose.ts";
import { groupBy } from "../../values/maps.ts";
import { HEADINGS, isChange, KINDS } from "./entries.ts";
import type { ChangeEntry, Entry, Kind, Note } from "./entries.ts";
import { PLACES } from "./search.ts";
import type { Subject } from "./subject.ts";

export const VIEWS = ["cause", "module", "type", "action"] as const;

export type View = (typeof VIEWS)[number];

export type Some<T> = readonly [T, ...T[]];

const isSome = <T>(items: readonly T[]): items is Some<T> => items.length > 0;

/** A `group` is a heading, and `instances` is one row for a block. Neither includes what follows from its entries. */
export interface Node {
  readonly type: "group" | "instances" | "entry";
  readonly entries: Some<Entry>;
  /** Of a group. */
  readonly title?: string;
  /** A group's members, or else what follows from the entries. */
  readonly children: () => readonly Node[];
  /** A node for each of the instances, with what follows from that one. */
  readonly instances?: () => readonly Node[];
}

const NONE: readonly never[] = [];
const none = (): readonly never[] => NONE;

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

const leaf = (entry: Entry): Node => ({ type: "entry", entries: [entry], children: none });

function group<T extends Entry>(title: string, entries: readonly T[], members: (all: Some<T>) => Node[]): Node[] {
  return isSome(entries) ? [{ type: "group", title, entries, children: once(() => members(entries)) }] : [];
}

type Consequences = ReadonlyMap<Entry, readonly ChangeEntry[]>;

/** One node for each block and action, the most destructive first. */
export function folded(entries: readonly ChangeEntry[], consequences?: Consequences): Node[] {
  const below = (some: Some<ChangeEntry>): Node["children"] =>
    consequences && some.some((entry) => consequences.has(entry))
      ? once(() =>
          folded(
            some.flatMap((entry) => consequences.get(entry) ?? NONE),
            consequences,
          ),
        )
      : none;
  const nodeOf = (some: Some<ChangeEntry>): Node =>
    some.length === 1
      ? { type: "entry", entries: some, children: below(some) }
      : {
          type: "instances",
          entries: some,
          children: below(some),
          instances: once(() => some.map((one) => nodeOf([one]))),
        };
  const byKind = groupBy(groupBy(entries, ({ fold }) => fold).values(), ([{ kind }]) => kind);
  return KINDS.flatMap((kind) => byKind.get(kind) ?? []).map(nodeOf);
}

/** Each change under its root cause, or under the change that it follows from. */
export class Causes {
  readonly roots: readonly { title: string; direct: ChangeEntry[]; all: ChangeEntry[] }[];
  readonly consequences = new Map<Entry, readonly ChangeEntry[]>();
  /** The title of each change's root cause. */
  readonly titles = new Map<Entry, string>();

  constructor(plan: Subject["plan"], changes: readonly ChangeEntry[]) {
    const entries = new Map<Change, ChangeEntry>(changes.map((entry) => [entry.change, entry]));
    const entriesIn = (nodes: readonly { change: Change }[]): ChangeEntry[] =>
      nodes.flatMap(({ change }) => entries.get(change) ?? NONE);
    const trees = causeTrees(plan);
    const roots = trees.map(({ cause, nodes }) => {
      const title = cause.kind === "unknown" && trees.length === 1 ? "changes" : rootCauseTitle(cause);
      const reached = [...nodes];
      for (const { change, consequences } of reached) {
        const entry = entries.get(change);
        if (entry && consequences.length > 0) this.consequences.set(entry, entriesIn(consequences));
        if (entry && cause.kind !== "unknown") this.titles.set(entry, title);
        for (const next of consequences) reached.push(next);
      }
      return { title, direct: entriesIn(nodes), all: entriesIn(reached) };
    });
    const placed = new Set(roots.flatMap(({ all }) => all));
    const rest = changes.filter((entry) => !placed.has(entry));
    this.roots = [...roots, { title: "read again for check blocks", direct: rest, all: rest }];
  }

  /** All that follows from the entries, however far down. */
  below(entries: readonly Entry[]): ChangeEntry[] {
    const all = entries.flatMap((entry) => this.consequences.get(entry) ?? NONE);
    for (const entry of all) for (const next of this.consequences.get(entry) ?? NONE) all.push(next);
    return all;
  }
}

/** A filter leaves gaps in the chains, so what passes it stands directly under its root cause. */
function byCause({ roots, consequences }: Causes, passes: ((entry: Entry) => boolean) | undefined): Node[] {
  return roots.flatMap(({ title, direct, all }) =>
    passes ? group(title, all.filter(passes), folded) : group(title, all, () => folded(direct, consequences)),
  );
}

/** The calls that the module at `depth` makes. One with several instances is a group of them. */
function byModule(entries: readonly ChangeEntry[], depth: number): Node[] {
  const callOf = ({ change }: ChangeEntry): Change["address"]["module"][number] | undefined =>
    change.address.module[depth];
  const inside = (all: readonly ChangeEntry[]): Node[] => byModule(all, depth + 1);
  const instancesOf = (all: readonly ChangeEntry[]): Node[] =>
    [...groupBy(all, (entry) => callOf(entry)?.key).values()].flatMap((some) =>
      group(oneLine(formatModule(some[0].change.address.module.slice(0, depth + 1))), some, inside),
    );
  const calls = groupBy(entries, (entry) => callOf(entry)?.name);
  const own = calls.get(undefined) ?? NONE;
  const called = [...calls].flatMap(([name, all]) => {
    if (name === undefined) return [];
    if (all.every((entry) => callOf(entry)?.key === callOf(all[0])?.key)) return instancesOf(all);
    const path = [...all[0].change.address.module.slice(0, depth), { name, key: undefined }];
    return group(`${oneLine(formatModule(path))}[*]`, all, instancesOf);
  });
  return [...(depth === 0 ? group("root module", own, folded) : folded(own)), ...called];
}

function byType(entries: readonly ChangeEntry[]): Node[] {
  const worst = (all: readonly ChangeEntry[]): number =>
    KINDS.findIndex((kind) => all.some((each) => each.kind === kind));
  return Array.from(groupBy(entries, ({ change }) => change.address.type))
    .map(([type, all]) => ({ type, all, rank: worst(all) }))
    .sort((a, b) => a.rank - b.rank || b.all.length - a.all.length)
    .flatMap(({ type, all }) => group(oneLine(type), all, folded));
}

export const ACTION_TITLES: Readonly<Record<Kind, string>> = {
  delete: "Deleted",
  replace: "Replaced",
  update: "Updated",
  create: "Created",
  other: "Read, moved, imported or forgotten",
};

function byAction(entries: readonly ChangeEntry[]): Node[] {
  const kinds = groupBy(entries, ({ kind }) => kind);
  return KINDS.flatMap((kind) => group(ACTION_TITLES[kind], kinds.get(kind) ?? NONE, folded));
}

/** Up to this many notes have a row each. With more, those of one kind share a row, so that every kind is seen. */
const MOST_NOTES = 4;

/** The notes, the changes as the view groups them, and the outputs. */
export function treeOf(view: View, all: readonly Entry[], causes: Causes, passes?: (entry: Entry) => boolean): Node[] {
  const entries = passes ? all.filter(passes) : all;
  const changes = entries.filter(isChange);
  const notes = groupBy(
    entries.filter((entry): entry is Note => !isChange(entry)),
    ({ heading }) => heading,
  );
  const outputs = notes.get("outputs") ?? NONE;
  notes.delete("outputs");
  const leaves = (some: readonly Entry[]): Node[] => some.map(leaf);
  const areFew = entries.length - changes.length - outputs.length <= MOST_NOTES;
  const order = Object.keys(HEADINGS);
  const views: Readonly<Record<View, () => Node[]>> = {
    cause: () => byCause(causes, passes),
    module: () => byModule(changes, 0),
    type: () => byType(changes),
    action: () => byAction(changes),
  };
  return [
    ...[...notes]
      .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b))
      .flatMap(([heading, some]) => (areFew || some.length === 1 ? leaves(some) : group(heading, some, leaves))),
    ...views[view](),
    ...group("outputs", outputs, leaves),
  ];
}

/** What a search found, with nothing folded. */
export function treeOfMatches(found: readonly (readonly Entry[])[]): Node[] {
  return PLACES.flatMap((place, at) => group(place, found[at] ?? NONE, (some) => some.map(leaf)));
}
