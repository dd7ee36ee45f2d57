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

  /**
   * The chosen objects and all that need them, each with the chosen one that took it along. Whatever remains waits
   * for nothing that is left out, and no replacement is left half done.
   */
  leftOut(chosen: readonly ObjectId[]): Map<ObjectId, ObjectId> {
    const causes = new Map<ObjectId, ObjectId>();
    const reached = new Uint8Array(this.#operations.length);
    const pending: number[] = [];
    const reach = (all: readonly number[]): void => {
      for (const at of all) {
        reached[at] = 1;
        pending.push(at);
      }
    };
    const starts = chosen.map((object) => this.#ofObject.get(object) ?? []);
    for (const own of starts) for (const at of own) reached[at] = 1;
    chosen.forEach((cause, position) => {
      causes.set(cause, cause);
      reach(starts[position]!);
      for (let at = pending.pop(); at !== undefined; at = pending.pop()) {
        for (const follower of this.#followers[at]!) {
          if (reached[follower]) continue;
          reach(this.#siblings[follower]!);
          const { object } = this.#operations[follower]!;
          if (object !== undefined) causes.set(object, cause);
        }
      }
    });
    return causes;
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
