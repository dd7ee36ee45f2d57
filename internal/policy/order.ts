// A replacement usually deletes before the values of its new object are known. A policy that needs them comes first.
import type { ObjectId } from "../addresses/resource.ts";
import { cyclicComponents, leavesFirst } from "../evaluator/graph/digraph.ts";
import type { Operation } from "../plan/plan.ts";

export interface Order {
  readonly operations: readonly Operation[];
  /** Those whose new values come from an object that is replaced after them, and which so cannot wait. */
  readonly undecidable: ReadonlySet<ObjectId>;
}

/** Has the delete of each of these replacements wait for the writes that its create waits for. */
export function deleteOnceKnown(operations: readonly Operation[], replaced: ReadonlySet<ObjectId>): Order {
  const waiting = new Set(replaced);
  while (waiting.size > 0) {
    const graph = new OperationGraph(operations);
    const waits = graph.waitForInputs(waiting);
    graph.writeBeforeDeletes(graph.inLoops());
    const inLoops = graph.inLoops();
    if (inLoops.size === 0) return { operations: graph.operations, undecidable: without(replaced, waiting) };
    for (const [id, at] of waits) if (inLoops.has(at)) waiting.delete(id);
  }
  return { operations, undecidable: replaced };
}

const without = <T>(all: ReadonlySet<T>, some: ReadonlySet<T>): Set<T> =>
  new Set([...all].filter((each) => !some.has(each)));

/** A copy of the operations, which keep their positions. New barriers go at the end. */
class OperationGraph {
  readonly operations: Operation[];
  readonly #deletes = new Map<ObjectId, number>();
  readonly #writes = new Map<ObjectId, number>();

  constructor(operations: readonly Operation[]) {
    this.operations = [...operations];
    for (const [at, operation] of operations.entries()) {
      if (operation.kind === "delete") this.#deletes.set(operation.object, at);
      else if (operation.kind === "write" || operation.kind === "recheck") this.#writes.set(operation.object, at);
    }
  }

  /** Gives the barrier that each delete now waits for. */
  waitForInputs(replaced: ReadonlySet<ObjectId>): Map<ObjectId, number> {
    const writes = new Set(this.#writes.values());
    const onlyWrites = this.#filter((at) => writes.has(at));
    const waits = new Map<ObjectId, number>();
    for (const id of replaced) {
      const [remove, write] = [this.#deletes.get(id), this.#writes.get(id)];
      if (remove === undefined || write === undefined) continue;
      const barrier = this.#barrier(onlyWrites(this.#after(write)));
      this.#setAfter(remove, [...this.#after(remove), barrier]);
      waits.set(id, barrier);
    }
    return waits;
  }

  /** A write in a loop no longer waits for the deletes of other objects in one. Deletes keep their order. */
  writeBeforeDeletes(inLoops: ReadonlySet<number>): void {
    const deletes = new Set([...this.#deletes.values()].filter((at) => inLoops.has(at)));
    const others = this.#filter((at) => !deletes.has(at));
    for (const [id, write] of this.#writes) {
      if (!inLoops.has(write)) continue;
      const own = this.#after(write).filter((at) => at === this.#deletes.get(id));
      this.#setAfter(write, [...new Set([...own, ...others(this.#after(write))])]);
    }
  }

  inLoops(): Set<number> {
    return new Set(cyclicComponents(this.operations.keys(), (at) => this.#after(at)).flat());
  }

  /** Narrows lists of what is waited for, through barriers too. Each barrier is copied once, however many share it. */
  #filter(keep: (at: number) => boolean): (after: readonly number[]) => number[] {
    const copies = new Map<number, number>();
    const isBarrier = (at: number): boolean => this.operations[at]?.kind === "barrier";
    const uncopied = (after: readonly number[]): number[] => after.filter((at) => isBarrier(at) && !copies.has(at));
    const narrowed = (after: readonly number[]): number[] =>
      after.flatMap((at) => copies.get(at) ?? (keep(at) ? at : []));
    return (after) => {
      for (const at of leavesFirst(uncopied(after), (each) => uncopied(this.#after(each))))
        copies.set(at, this.#barrier(narrowed(this.#after(at))));
      return narrowed(after);
    };
  }

  #barrier(after: readonly number[]): number {
    return this.operations.push({ kind: "barrier", after }) - 1;
  }

  #after(at: number): readonly number[] {
    return this.operations[at]?.after ?? [];
  }

  #setAfter(at: number, after: readonly number[]): void {
    const operation = this.operations[at];
    if (operation) this.operations[at] = { ...operation, after };
  }
}
