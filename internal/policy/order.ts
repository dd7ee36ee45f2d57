// A replacement usually deletes before the values of its new object are known. A policy that needs them comes first.
import type { ObjectId } from "../addresses/resource.ts";
import { cyclicComponents, leavesFirst } from "../evaluator/graph/digraph.ts";
import type { Operation } from "../plan/plan.ts";

export interface Order {
  readonly operations: readonly Operation[];
  /** Those whose new values come from an object that is replaced after them, and which so cannot wait. */
  readonly undecidable: ReadonlySet<ObjectId>;
}

/**
 * Adds a `judge` operation for each of these replacements, after the writes that its create waits for. No replacement
 * whose create a refusal would skip deletes its old object before that.
 */
export function judgeBeforeDeletes(operations: readonly Operation[], replaced: ReadonlySet<ObjectId>): Order {
  const waiting = new Set(replaced);
  while (waiting.size > 0) {
    const graph = new OperationGraph(operations);
    const judges = graph.addJudges(waiting);
    let inLoops = graph.loosenLoops();
    if (inLoops.size === 0) {
      graph.holdDeletes(new Set(judges.values()));
      inLoops = graph.loosenLoops();
    }
    if (inLoops.size === 0) return { operations: graph.operations, undecidable: without(replaced, waiting) };
    for (const [id, at] of judges) if (inLoops.has(at)) waiting.delete(id);
  }
  return { operations, undecidable: replaced };
}

const without = <T>(all: ReadonlySet<T>, some: ReadonlySet<T>): Set<T> =>
  new Set([...all].filter((each) => !some.has(each)));

/** A copy of the operations, which keep their positions. New ones go at the end. */
class OperationGraph {
  readonly operations: Operation[];
  readonly #deletes = new Map<ObjectId, number>();
  readonly #writes = new Map<ObjectId, number>();
  /** Those of a saved plan, by the policies that it was made with. */
  readonly #judged = new Set<ObjectId>();

  constructor(operations: readonly Operation[]) {
    this.operations = [...operations];
    for (const [at, operation] of operations.entries()) {
      if (operation.kind === "delete") this.#deletes.set(operation.object, at);
      else if (operation.kind === "judge") this.#judged.add(operation.object);
      else if (operation.kind === "write" || operation.kind === "recheck") this.#writes.set(operation.object, at);
    }
  }

  addJudges(replaced: ReadonlySet<ObjectId>): Map<ObjectId, number> {
    const writes = new Set(this.#writes.values());
    const onlyWrites = this.#filter((at) => writes.has(at));
    const judges = new Map<ObjectId, number>();
    for (const object of replaced) {
      const [remove, write] = [this.#deletes.get(object), this.#writes.get(object)];
      if (remove === undefined || write === undefined || this.#judged.has(object)) continue;
      const judge = this.operations.push({ kind: "judge", object, after: onlyWrites(this.#after(write)) }) - 1;
      this.#setAfter(remove, [...this.#after(remove), judge]);
      judges.set(object, judge);
    }
    return judges;
  }

  /** Has each replacement that deletes first wait with that for the `judges` that its create waits for. */
  holdDeletes(judges: ReadonlySet<number>): void {
    // For each operation, one that stands for the judges behind it.
    const behind = new Map<number, number>();
    for (const at of leavesFirst([...this.operations.keys()], (each) => this.#after(each))) {
      const after = judges.has(at) ? [at] : [...new Set(this.#after(at).flatMap((each) => behind.get(each) ?? []))];
      const [first] = after;
      if (first === undefined) continue;
      behind.set(at, after.length === 1 && !this.operations[at]?.ordersOnly ? first : this.#barrierLike(at, after));
    }
    for (const [id, remove] of this.#deletes) {
      const write = this.#writes.get(id);
      const held = write !== undefined && this.#after(write).includes(remove) ? behind.get(write) : undefined;
      if (held !== undefined) this.#setAfter(remove, [...new Set([...this.#after(remove), held])]);
    }
  }

  /** Gives what is still in a loop. */
  loosenLoops(): Set<number> {
    this.#writeBeforeDeletes(this.#inLoops());
    return this.#inLoops();
  }

  /** A write in a loop no longer waits for the deletes of other objects in one. Deletes keep their order. */
  #writeBeforeDeletes(inLoops: ReadonlySet<number>): void {
    const deletes = new Set([...this.#deletes.values()].filter((at) => inLoops.has(at)));
    const others = this.#filter((at) => !deletes.has(at));
    for (const [id, write] of this.#writes) {
      if (!inLoops.has(write)) continue;
      const own = this.#after(write).filter((at) => at === this.#deletes.get(id));
      this.#setAfter(write, [...new Set([...own, ...others(this.#after(write))])]);
    }
  }

  #inLoops(): Set<number> {
    return new Set(cyclicComponents(this.operations.keys(), (at) => this.#after(at)).flat());
  }

  /** Narrows lists of what is waited for, through barriers too. Each barrier is copied once, however many share it. */
  #filter(keep: (at: number) => boolean): (after: readonly number[]) => number[] {
    const copies = new Map<number, number>();
    // What parts two batches of a rollout holds whatever else gives way.
    const isGate = (at: number): boolean => this.operations[at]?.gate !== undefined;
    const isBarrier = (at: number): boolean => this.operations[at]?.kind === "barrier" && !isGate(at);
    const uncopied = (after: readonly number[]): number[] => after.filter((at) => isBarrier(at) && !copies.has(at));
    const narrowed = (after: readonly number[]): number[] =>
      after.flatMap((at) => copies.get(at) ?? (keep(at) || isGate(at) ? at : []));
    return (after) => {
      for (const at of leavesFirst(uncopied(after), (each) => uncopied(this.#after(each))))
        copies.set(at, this.#barrierLike(at, narrowed(this.#after(at))));
      return narrowed(after);
    };
  }

  #barrierLike(at: number, after: readonly number[]): number {
    const model = this.operations[at];
    return this.operations.push({ ...(model?.kind === "barrier" ? model : { kind: "barrier" }), after }) - 1;
  }

  #after(at: number): readonly number[] {
    return this.operations[at]?.after ?? [];
  }

  #setAfter(at: number, after: readonly number[]): void {
    const operation = this.operations[at];
    if (operation) this.operations[at] = { ...operation, after };
  }
}
