// The plans of many stacks as one, for whatever shows them together. It is never applied or saved.
import { posix } from "node:path";
import { addressIn, blockId, blockOf, inStackId, objectId, stackStep } from "../addresses/resource.ts";
import type { Mode, ModuleInstance, ObjectId } from "../addresses/resource.ts";
import type { ResourceSchema } from "../schema/schema.ts";
import { emptyState } from "../state/state.ts";
import { getOrAdd, groupBy } from "../values/maps.ts";
import type { Cause, RootCause } from "./causes.ts";
import type { Change, Location, Operation, OutputChange, Plan, Schemas } from "./plan.ts";
import { mapPlans, plannedStacks, type PlannedStack, type StacksPlan } from "./stacks-plan.ts";
import { readsAny } from "./stacks.ts";

/** Each address has its stack in front, and causes and operations lead from one stack to another. */
export function combinePlans(all: StacksPlan): Plan {
  const combiner = new Combiner();
  const parts = plannedStacks(all).map((each) => combiner.add(each));
  const joined = <T>(list: (part: Part) => Iterable<T> | undefined): T[] =>
    parts.flatMap((part) => [...(list(part) ?? [])]);
  const held = all.stacks.filter((each) => each.status !== "planned" && each.status !== "stored");
  const nextApplies = parts.flatMap(({ nextApply }) => nextApply ?? []);
  return {
    ...NOTHING,
    mode: all.mode,
    priorState: { ...emptyState(), objects: new Map(joined((part) => part.priorState.objects)) },
    changes: joined((part) => part.changes),
    drift: joined((part) => part.drift),
    outputChanges: joined((part) => part.outputChanges),
    relevantAttributes: joined((part) => part.relevantAttributes),
    checks: joined((part) => part.checks),
    warnings: joined((part) => part.warnings),
    renames: joined((part) => part.renames),
    rollouts: joined((part) => part.rollouts),
    leftOut: new Set(joined((part) => part.leftOut)),
    copies: joined((part) => part.copies),
    schemas: combineSchemas(parts.map(({ schemas }) => schemas)),
    operations: combiner.operations,
    rootCauses: combiner.rootCauses,
    causeGroups: combiner.groups,
    policies: parts.some(({ policies }) => policies)
      ? {
          files: [],
          names: [...new Set(joined((part) => part.policies?.names))],
          results: joined((part) => part.policies?.results),
        }
      : undefined,
    nextApply: nextApplies[0] && {
      changes: nextApplies.flatMap(({ changes }) => changes),
      waiting: nextApplies.flatMap(({ waiting }) => waiting),
      errors: nextApplies.flatMap(({ errors }) => errors),
    },
    deferred: [
      ...joined((part) => part.deferred),
      ...held.flatMap((each) => {
        if (each.status !== "deferred") return [];
        const detail = `the whole stack waits for deferred work in ${each.because}`;
        return { address: { module: [stackStep(each.stack.name)] }, reason: "deferred_prereq" as const, detail };
      }),
    ],
    unplanned: [
      ...joined((part) => part.unplanned),
      ...held.flatMap((each) => {
        const address = inStackId(each.stack.name, "*");
        if (each.status === "skipped") return { address, diagnostics: [], because: each.because };
        return each.status === "failed" ? { address, diagnostics: [STACK_FAILED] } : [];
      }),
    ],
  };
}

/** Gives each stack its share of what a reviewer left out of the combined plan. */
export function withLeftOut(all: StacksPlan, leftOut: ReadonlySet<ObjectId>): StacksPlan {
  const narrowed = mapPlans(all, (plan, { name }) => {
    const own = plan.changes.map(({ address }) => objectId(address)).filter((id) => leftOut.has(inStackId(name, id)));
    return { ...plan, leftOut: new Set(own) };
  });
  return all.mode === "destroy" ? keepingOutputs(narrowed) : narrowed;
}

/** What stays of a stack still reads those upstream, even one that has nothing but outputs. */
function keepingOutputs(all: StacksPlan): StacksPlan {
  const needed = new Set<string>();
  for (const { stack, after, plan } of plannedStacks(all).reverse())
    if (plan.leftOut.size > 0 || needed.has(stack.name)) for (const name of after) needed.add(name);
  return mapPlans(all, (plan, { name }) => (needed.has(name) ? { ...plan, outputChanges: [] } : plan));
}

const STACK_FAILED = { severity: "error", summary: "The stack has errors", detail: "" } as const;

const NOTHING = {
  timestamp: "",
  sources: new Map(),
  moduleDirectories: new Map(),
  backend: { type: "", config: {} },
  workspace: "",
  targets: [],
  excludes: [],
  filesRead: new Map(),
  variables: new Map(),
  providerVersions: new Map(),
  stateDigest: "",
  notifications: [],
} satisfies Partial<Plan>;

/** A stack's plan with its addresses changed. Its operations and its lists of causes are in the combiner's. */
type Part = Plan;

type Caused = Pick<Change, "causedBy" | "rootCause">;

class Combiner {
  readonly operations: Operation[] = [];
  readonly rootCauses: RootCause[] = [];
  readonly groups: (readonly Cause[])[] = [];
  readonly #plain = new Map<RootCause["kind"], number>();
  /** By `stack:output`. Under `stack:` is the first that changes. */
  readonly #outputs = new Map<string, Caused>();
  /** For each stack, a barrier for each changing output that follows all that may give it its value. */
  readonly #sources = new Map<string, Map<string, number>>();
  /** For each stack, the barrier that follows all of its operations. */
  readonly #ends = new Map<string, number>();
  /** In a destroy, the barrier that each stack's operations wait for. */
  readonly #starts = new Map<string, number[]>();

  /** Upstream first. */
  add(planned: PlannedStack): Part {
    const { stack, plan } = planned;
    const id = <T extends string>(name: T): T => inStackId(stack.name, name);
    const address = <T extends { readonly module: ModuleInstance }>(own: T): T => addressIn(stack.name, own);
    const located = <T extends { readonly location?: Location }>(item: T): T =>
      item.location
        ? { ...item, location: { ...item.location, file: posix.join(stack.directory, item.location.file) } }
        : item;
    const caused = this.#causesOf(plan, id, located);
    const change = (each: Change): Change => ({
      ...located(each),
      ...caused(each),
      address: address(each.address),
      previousAddress: each.previousAddress && address(each.previousAddress),
      refreshedBy: each.refreshedBy?.map(id),
      differences: each.differences?.map(located),
    });
    const output = (each: OutputChange): OutputChange => {
      const made = { ...each, ...caused(each), name: id(each.name), reads: each.reads?.map(id) };
      if (each.action !== "no-op") for (const key of [made.name, id("")]) getOrAdd(this.#outputs, key, () => made);
      return made;
    };
    this.#addOperations(planned);
    const { priorState, policies, nextApply } = plan;
    const objects = Array.from(priorState.objects, ([key, object]) => {
      const moved = { ...object, address: address(object.address), dependencies: object.dependencies.map(id) };
      return [id(key), moved] as const;
    });
    return {
      ...plan,
      priorState: { ...priorState, objects: new Map(objects) },
      changes: plan.changes.map(change),
      drift: plan.drift.map(change),
      outputChanges: plan.outputChanges.map(output),
      relevantAttributes: plan.relevantAttributes.map((each) => ({ ...each, resource: id(each.resource) })),
      checks: plan.checks.map((check) => ({
        ...check,
        instances: check.instances.map((each) => ({ ...each, address: id(each.address) })),
      })),
      warnings: plan.warnings?.map((each) => ({ ...located(each), address: id(each.address ?? "*") })),
      rollouts: plan.rollouts?.map((each) => ({
        ...located(each),
        address: id(each.address),
        batches: each.batches.map((batch) => batch.map((member) => ({ ...member, objects: member.objects.map(id) }))),
      })),
      renames: plan.renames?.map((each) => ({
        ...each,
        stack: stack.name,
        objects: each.objects.map(([deleted, created]) => [id(deleted), id(created)]),
      })),
      leftOut: new Set(Array.from(plan.leftOut, id)),
      deferred: plan.deferred.map((each) => ({ ...located(each), address: address(each.address) })),
      unplanned: plan.unplanned.map((each) => ({
        ...each,
        address: id(each.address),
        because: each.because && id(each.because),
      })),
      policies: policies && {
        ...policies,
        results: policies.results.map((each) => ({ ...located(each), object: id(each.object) })),
      },
      nextApply: nextApply && {
        changes: nextApply.changes.map((each) => ({
          ...each,
          address: address(each.address),
          drifted: each.drifted && id(each.drifted),
        })),
        waiting: nextApply.waiting.map(id),
        errors: nextApply.errors.map(located),
      },
    };
  }

  /** What follows from another stack's output gets the causes of that output. */
  #causesOf(
    plan: Plan,
    id: <T extends string>(name: T) => T,
    located: (cause: RootCause) => RootCause,
  ): (item: Caused) => Caused {
    const { length: offset } = this.groups;
    const cause = (each: Cause): Cause => (typeof each === "number" ? each + offset : id(each));
    for (const group of plan.causeGroups ?? []) this.groups.push(group.map(cause));
    const roots = (plan.rootCauses ?? []).map((root): Caused => {
      const upstream = root.kind === "stack" ? this.#outputs.get(root.subject) : undefined;
      if (upstream && (upstream.causedBy ?? upstream.rootCause) !== undefined) return upstream;
      const add = (own: RootCause): number => this.rootCauses.push(own) - 1;
      if (root.subject === "") return { rootCause: getOrAdd(this.#plain, root.kind, () => add(root)) };
      return { rootCause: add({ ...located(root), subject: root.kind === "stack" ? root.subject : id(root.subject) }) };
    });
    return ({ causedBy = [], rootCause }) => {
      const root = rootCause === undefined ? undefined : roots[rootCause];
      const all = [...(root?.causedBy ?? []), ...causedBy.map(cause)];
      return { causedBy: all.length > 0 ? all : undefined, rootCause: root?.rootCause };
    };
  }

  /**
   * A stack is planned on its upstream's outputs as a whole. So leaving out what an output comes from leaves out the
   * stacks that read it. Under `depends_on` any change does, and in a destroy, keeping any of a stack keeps those upstream.
   */
  #addOperations({ stack, after: before, plan }: PlannedStack): void {
    const { operations } = this;
    const barrier = (after: readonly number[]): number => operations.push({ kind: "barrier", after }) - 1;
    const waits = stack.links.flatMap((link) =>
      link.whole
        ? (this.#ends.get(link.stack) ?? [])
        : [...(this.#sources.get(link.stack) ?? [])].flatMap(([output, at]) => (readsAny(link, [output]) ? at : [])),
    );
    const start = barrier(waits);
    const own = plan.operations.map((operation) => {
      const after = [...operation.after.map((at) => at + start + 1), start];
      const moved =
        operation.kind === "barrier" ? operation : { ...operation, object: inStackId(stack.name, operation.object) };
      return operations.push({ ...moved, after }) - 1;
    });
    const end = barrier([start, ...own]);
    if (plan.mode === "destroy") {
      this.#starts.set(stack.name, waits);
      for (const name of before) this.#starts.get(name)?.push(end);
      return;
    }
    this.#ends.set(stack.name, end);
    const blocks = new Map(plan.changes.map(({ address }) => [objectId(address), blockId(blockOf(address))]));
    const byBlock = groupBy(own, (at) => blocks.get(plan.operations[at - start - 1]?.object as ObjectId));
    const sources = plan.outputChanges
      .filter(({ action }) => action !== "no-op")
      .map(
        ({ name, reads = [] }) =>
          [name, barrier([start, ...reads.flatMap((block) => byBlock.get(block) ?? [])])] as const,
      );
    this.#sources.set(stack.name, new Map(sources));
  }
}

/** Where stacks have two versions of a provider, the later stack's schema of a type draws both. */
function combineSchemas(all: readonly Schemas[]): Schemas {
  const bySource = groupBy(
    all.flatMap((schemas) => [...schemas]),
    ([source]) => source,
  );
  return new Map(
    Array.from(bySource, ([source, some]) => {
      const types = (mode: Mode): Map<string, ResourceSchema> =>
        new Map(some.flatMap(([, schema]) => [...schema[mode]]));
      return [
        source,
        { config: some[0][1].config, managed: types("managed"), data: types("data"), ephemeral: types("ephemeral") },
      ];
    }),
  );
}
