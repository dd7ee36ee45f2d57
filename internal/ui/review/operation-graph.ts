import type { ObjectId } from "../../addresses/resource.ts";
import type { Operation } from "../../plan/plan.ts";
import { getOrAdd } from "../../values/maps.ts";

/** Behind one barrier may be the whole plan, and a key must not wait for that. */
export const MOST_NEIGHBOURS = 500;

/** A plan's operations, to be walked in both directions. */
export class OperationGraph {
  readonly #followers: number[][];
  readonly #ofObject = new Map<ObjectId, number[]>();
  /** For each operation, all those of its object. */
  readonly #siblings: (readonly number[])[] = [];
  readonly #changing = new Set<ObjectId>();
  readonly #operations: readonly Operation[];

  constructor(all: readonly Operation[]) {
    // What only waits its turn does not need what comes before it.
    const operations = all.map((operation) => (operation.ordersOnly ? { ...operation, after: [] } : operation));
    this.#operations = operations;
    this.#followers = operations.map(() => []);
    for (const [at, { object, after }] of operations.entries()) {
      for (const earlier of after) this.#followers[earlier]!.push(at);
      const siblings = object === undefined ? [] : getOrAdd(this.#ofObject, object, () => []);
      siblings.push(at);
      this.#siblings.push(siblings);
      if (object !== undefined && this.#isChange(at)) this.#changing.add(object);
    }
  }

  /** Whether apply does anything to the object itself. */
  has(object: ObjectId): boolean {
    return this.#changing.has(object);
  }

  /** The position of one of its operations, if it has any. */
  positionOf(object: ObjectId): number | undefined {
    return this.#ofObject.get(object)?.[0];
  }

  /**
   * For each operation that is left out, the chosen object that took it along. Whatever remains waits for nothing that
   * is left out, and no replacement is left half done.
   */
  reasons(chosen: readonly ObjectId[]): readonly (ObjectId | undefined)[] {
    const reasons = this.#operations.map((): ObjectId | undefined => undefined);
    const pending: number[] = [];
    const reach = (all: readonly number[], reason: ObjectId | undefined): void => {
      for (const at of all) {
        reasons[at] = reason;
        pending.push(at);
      }
    };
    for (const object of chosen) reach(this.#ofObject.get(object) ?? [], object);
    for (const at of pending) {
      for (const follower of this.#followers[at]!)
        if (!reasons[follower]) reach(this.#siblings[follower]!, reasons[at]);
    }
    return reasons;
  }

  /** The chosen objects, and all that need them. */
  leftOut(chosen: readonly ObjectId[]): Set<ObjectId> {
    const reasons = this.reasons(chosen);
    return new Set(this.#operations.flatMap(({ object }, at) => (object && reasons[at] ? [object] : [])));
  }

  /** The nearest changes that the object depends on. Deletes run the other way round. */
  dependenciesOf(object: ObjectId): ObjectId[] {
    return this.#nearest(object, "write", (at) => this.#operations[at]!.after);
  }

  dependentsOf(object: ObjectId): ObjectId[] {
    return [
      ...this.#nearest(object, "write", (at) => this.#followers[at]!),
      ...this.#nearest(object, "delete", (at) => this.#operations[at]!.after),
    ];
  }

  #isChange(at: number): boolean {
    const { kind } = this.#operations[at]!;
    return kind === "write" || kind === "delete" || kind === "forget";
  }

  /** Passes through barriers and rechecks, and stops at each change. */
  #nearest(object: ObjectId, kind: Operation["kind"], neighbours: (at: number) => readonly number[]): ObjectId[] {
    const starts = (this.#ofObject.get(object) ?? []).filter((at) => this.#operations[at]!.kind === kind);
    const passed = new Set(starts);
    const found = new Set<ObjectId>();
    for (const from of passed) {
      for (const at of neighbours(from)) {
        const other = this.#operations[at]!;
        if (!this.#isChange(at)) passed.add(at);
        else if (other.kind === kind && other.object !== undefined && other.object !== object) found.add(other.object);
        if (found.size === MOST_NEIGHBOURS) return [...found];
      }
    }
    return [...found];
  }
}
