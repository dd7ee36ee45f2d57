import { formatModule, type BlockId } from "../../addresses/resource.ts";
import { dependenciesOf } from "../../evaluator/graph/dependencies.ts";
import { leavesFirst } from "../../evaluator/graph/digraph.ts";
import type { Reads } from "../../evaluator/reads/reads.ts";
import type { Source } from "../../evaluator/reads/source.ts";
import { Identifiers } from "../../plan/identifiers.ts";
import { getOrAdd, groupBy } from "../../values/maps.ts";
import type { Planned } from "../pass-results.ts";
import { membershipsOf, type Membership, type ScopedRollout } from "../rollouts/members.ts";
import { mayReadResources } from "./configured-edges.ts";
import type { Draft, Step } from "./draft.ts";
import { blockIdOf } from "./late-deletes.ts";

type Kind = "early" | "late" | "delete" | "write";

/** For an object and a block that it depended on: which operations of the one wait for which of the other. */
const RULES: readonly { waiter: "object" | "dependency"; waits: Kind; awaited: Kind }[] = [
  { waiter: "dependency", waits: "delete", awaited: "delete" },
  { waiter: "dependency", waits: "write", awaited: "early" },
  { waiter: "dependency", waits: "late", awaited: "write" },
  { waiter: "object", waits: "write", awaited: "early" },
  { waiter: "object", waits: "late", awaited: "write" },
];

const RULES_FOR_DEPENDENCY = RULES.filter(({ waiter }) => waiter === "dependency");

type StepOf = (planned: Planned, kind: Kind) => Step | undefined;

/** Some objects' operations, with one step to wait for, and one to make wait, for each kind. */
class Group {
  readonly #steps = new Map<Kind, Step[]>();
  readonly #entries: Partial<Record<Kind, Step>> = {};
  readonly #exits: Partial<Record<Kind, Step>> = {};
  readonly #orderingExits: Partial<Record<Kind, Step>> = {};
  readonly #parts = new Map<unknown, Map<unknown, Group>>();

  constructor(
    readonly members: readonly [Planned, ...Planned[]],
    private readonly stepOf: StepOf,
    private readonly draft: Draft,
  ) {}

  has(kind: Kind): boolean {
    return this.#of(kind).length > 0;
  }

  entry(kind: Kind): Step | undefined {
    return (this.#entries[kind] ??= this.draft.gate(this.#of(kind)));
  }

  exit(kind: Kind, ordersOnly = false): Step | undefined {
    if (!ordersOnly) return (this.#exits[kind] ??= this.draft.join(this.#of(kind)));
    return (this.#orderingExits[kind] ??= Object.assign(this.draft.add("barrier", undefined, this.#of(kind)), {
      ordersOnly,
    }));
  }

  /** Its members by the instance that they are in, of the module at this depth. */
  byModule(depth: number): ReadonlyMap<unknown, Group> {
    return this.#split(depth, ({ change }) => formatModule(change.address.module.slice(0, depth)));
  }

  byMember(rollout: Membership): ReadonlyMap<unknown, Group> {
    return this.#split(rollout, (planned) => rollout.get(planned));
  }

  #split(way: unknown, partOf: (planned: Planned) => unknown): ReadonlyMap<unknown, Group> {
    return getOrAdd(this.#parts, way, () => {
      const parts = groupBy(this.members, partOf);
      return new Map(Array.from(parts, ([part, own]) => [part, new Group(own, this.stepOf, this.draft)]));
    });
  }

  #of(kind: Kind): Step[] {
    return getOrAdd(this.#steps, kind, () => this.members.flatMap((planned) => this.stepOf(planned, kind) ?? []));
  }
}

/**
 * If B depended on A, delete B before A. Between the two, and within one object, an early delete precedes the write
 * and a late one follows it. State names blocks, so this orders all of B against all of A. Where the configuration
 * or a module's key tells which instances belong together, only those need each other.
 */
export function addStoredEdges(
  draft: Draft,
  late: ReadonlySet<Planned>,
  reads: Reads,
  rollouts: readonly ScopedRollout[],
): void {
  if (draft.deletes.size === 0) return;
  for (const [planned, remove] of draft.deletes) {
    const write = draft.writes.get(planned);
    if (write && late.has(planned)) remove.after.add(write);
    else write?.after.add(remove);
  }

  const stepOf: StepOf = (planned, kind) => {
    if (kind === "write") return draft.writes.get(planned);
    return kind === "delete" || late.has(planned) === (kind === "late") ? draft.deletes.get(planned) : undefined;
  };
  const active = new Set(
    [...draft.deletes.keys(), ...draft.writes.keys()].filter(({ change }) => change.address.mode === "managed"),
  );
  const stays = (planned: Planned): boolean => draft.writes.has(planned);
  const groupsBy = (nameOf: (planned: Planned) => string): Group[] =>
    Array.from(
      groupBy(active, (planned) => `${stays(planned)} ${nameOf(planned)}`).values(),
      (members) => new Group(members, stepOf, draft),
    );
  const blocks = groupBy(groupsBy(blockIdOf), ({ members }) => blockIdOf(members[0]));
  const readers = new Set<Group>();
  const memberships = membershipsOf(rollouts);
  // The instances of a block mostly share one list, and so one set of edges.
  for (const object of groupsBy((planned) => `${blockIdOf(planned)} ${planned.prior?.dependencies.join(" ")}`)) {
    const [first] = object.members;
    const stored = first.prior?.dependencies ?? [];
    const isAsConfigured = stays(first) && first.node && String(stored) === String(dependenciesOf(first.node));
    for (const dependency of stored.flatMap((id) => (id === blockIdOf(first) ? [] : (blocks.get(id) ?? [])))) {
      const [other] = dependency.members;
      const isByInstance = (isAsConfigured && stays(other) && (hasKey(first) || hasKey(other))) === true;
      const rollout = memberships.findLast((members) => members.has(first) && members.has(other));
      const depth = isByInstance || rollout ? 0 : sharedDepth(first, other);
      // Its write already waits for the instances that it reads, and its late delete for its write.
      for (const { waiter, waits, awaited } of isByInstance ? RULES_FOR_DEPENDENCY : RULES) {
        const [from, to] = waiter === "object" ? [object, dependency] : [dependency, object];
        if (!from.has(waits) || !to.has(awaited)) continue;
        for (const [own, partner] of pairs(from, to, rollout)) {
          if (!own.has(waits) || !partner.has(awaited)) continue;
          const done = partner.exit(awaited, !rollout && (isByInstance || depth > 0));
          draft.preferStored(own.entry(waits), done, "stored", awaited === "early");
        }
        if (isByInstance) readers.add(object);
        for (const [module, own] of depth > 0 ? from.byModule(depth) : []) {
          const done = own.has(waits) ? to.byModule(depth).get(module)?.exit(awaited) : undefined;
          if (done) draft.preferStored(own.entry(waits), done, "needed", awaited === "early");
        }
      }
    }
    if (!object.has("delete")) continue;
    for (const dependency of unappliedDependencies(first).flatMap((id) => blocks.get(id) ?? [])) {
      const rollout = memberships.findLast((members) => members.has(first) && members.has(dependency.members[0]));
      for (const [own, partner] of pairs(dependency, object, rollout))
        if (own.has("delete")) draft.prefer(own.entry("delete"), partner.exit("delete"), "unapplied");
    }
  }
  if (readers.size === 0) return;
  const [all, staying] = [[...readers].flatMap(({ members }) => members), [...active].filter(stays)];
  addReaderEdges(draft, all, staying, stepOf, reads);
  addHolderEdges(draft, all, staying, stepOf);
}

/** Within a rollout, each member stands alone. An object that has no key yet belongs to none, and goes with all. */
function pairs(from: Group, to: Group, rollout: Membership | undefined): (readonly [Group, Group])[] {
  if (!rollout) return [[from, to]];
  const partners = to.byMember(rollout);
  return [...from.byMember(rollout)].flatMap(([member, own]) =>
    (member ? [partners.get(member), partners.get(undefined)] : [to]).flatMap((partner) =>
      partner ? [[own, partner] as const] : [],
    ),
  );
}

const hasKey = ({ change: { address } }: Planned): boolean =>
  [address, ...address.module].some(({ key }) => key !== undefined);

/** How deep the innermost module with several instances lies that holds both objects' blocks. 0 if there is none. */
function sharedDepth({ change: { address: a } }: Planned, { change: { address: b } }: Planned): number {
  const apart = a.module.findIndex(({ name }, at) => b.module[at]?.name !== name);
  return a.module.slice(0, apart === -1 ? undefined : apart).findLastIndex(({ key }) => key !== undefined) + 1;
}

/** The same rules between each of the `readers` and just the instances that it reads, directly or not. */
function addReaderEdges(
  draft: Draft,
  readers: readonly Planned[],
  staying: readonly Planned[],
  stepOf: StepOf,
  reads: Reads,
): void {
  const bySource = (all: readonly Planned[]): Map<Source, Planned> =>
    new Map(
      all.flatMap((planned) => {
        const { node, module, change } = planned;
        return node && module ? [[reads.instance(node, module, change.address.key), planned]] : [];
      }),
    );
  const [readerAt, objectAt] = [bySource(readers), bySource(staying)];
  const known = new Map<Source, Source[]>();
  const behind = (source: Source): Source[] =>
    getOrAdd(known, source, () => reads.behind(source).filter(mayReadResources));
  const order = leavesFirst(readerAt.keys(), behind);

  for (const { waits, awaited } of RULES_FOR_DEPENDENCY) {
    const stepAt = (all: ReadonlyMap<Source, Planned>, source: Source, kind: Kind): Step | undefined => {
      const planned = all.get(source);
      return planned && stepOf(planned, kind);
    };
    // What the readers of each source must have done, for the sources behind which something waits for that.
    const due = new Map<Source, Step[]>();
    for (const source of order)
      if (stepAt(objectAt, source, waits) ?? behind(source).some((each) => due.has(each))) due.set(source, []);
    for (const source of order.toReversed()) {
      const done = draft.join(due.get(source) ?? []);
      draft.preferStored(stepAt(objectAt, source, waits), done, "needed", awaited === "early");
      const next = behind(source).filter((each) => due.has(each));
      const passedOn = next.length > 0 ? draft.join([done, stepAt(readerAt, source, awaited)]) : undefined;
      if (passedOn) for (const each of next) due.get(each)?.push(passedOn);
    }
  }
}

/** An object may have been made from another instance than it reads now. It then tends to name that one. */
function addHolderEdges(draft: Draft, readers: readonly Planned[], staying: readonly Planned[], stepOf: StepOf): void {
  const replaced = new Identifiers<Planned>();
  for (const planned of staying)
    if (draft.deletes.has(planned)) replaced.add(planned, planned.change.address, planned.change.before);
  for (const reader of readers) {
    for (const held of replaced.namedIn(reader.change.before, reader.prior?.dependencies ?? [])) {
      for (const { waits, awaited } of RULES_FOR_DEPENDENCY)
        draft.preferStored(stepOf(held, waits), stepOf(reader, awaited), "needed", awaited === "early");
    }
  }
}

/** Those that only the configuration has, such as a `depends_on` that was added to make a destroy succeed. */
function unappliedDependencies({ node, prior }: Planned): BlockId[] {
  const stored = new Set(prior?.dependencies);
  return node ? dependenciesOf(node).filter((id) => !stored.has(id)) : [];
}
