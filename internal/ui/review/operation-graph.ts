import type { ObjectId } from "../../addresses/resource.ts";
import type { Operation } from "../../plan/plan.ts";
import { getOrAdd } from "../../values/maps.ts";

/** A plan's operations, to be walked in both directions. */
export class OperationGraph {
  readonly #followers: number[][];
  readonly #ofObject = new Map<ObjectId, number[]>();

  constructor(private readonly operations: readonly Operation[]) {
    this.#followers = operations.map(() => []);
    for (const [at, { object, after }] of operations.entries()) {
      for (const earlier of after) this.#followers[earlier]!.push(at);
      if (object !== undefined) getOrAdd(this.#ofObject, object, () => []).push(at);
    }
  }

  /** Whether apply does anything to the object itself. */
  has(object: ObjectId): boolean {
    return this.#ofObject.get(object)?.some((at) => this.#isChange(at)) ?? false;
  }

  /**
   * The chosen objects and all that need them, each with the chosen one that took it along. Whatever remains waits
   * for nothing that is left out, and no replacement is left half done.
   */
  leftOut(chosen: readonly ObjectId[]): Map<ObjectId, ObjectId> {
    const causes = new Map(chosen.map((object) => [object, object]));
    const reached = new Uint8Array(this.operations.length);
    for (const cause of chosen) {
      const pending = [...(this.#ofObject.get(cause) ?? [])];
      for (let at = pending.pop(); at !== undefined; at = pending.pop()) {
        if (reached[at]) continue;
        reached[at] = 1;
        for (const follower of this.#followers[at]!) pending.push(follower);
        const { object } = this.operations[at]!;
        if (object === undefined || causes.has(object)) continue;
        causes.set(object, cause);
        pending.push(...this.#ofObject.get(object)!);
      }
    }
    return causes;
  }

  /** The nearest changes that the object depends on. Deletes run the other way round. */
  dependenciesOf(object: ObjectId): ObjectId[] {
    return this.#nearest(object, "write", (at) => this.operations[at]!.after);
  }

  dependentsOf(object: ObjectId): ObjectId[] {
    return [
      ...this.#nearest(object, "write", (at) => this.#followers[at]!),
      ...this.#nearest(object, "delete", (at) => this.operations[at]!.after),
    ];
  }

  #isChange(at: number): boolean {
    const { kind } = this.operations[at]!;
    return kind === "write" || kind === "delete" || kind === "forget";
  }

  /** Passes through barriers and rechecks, and stops at each change. */
  #nearest(object: ObjectId, kind: Operation["kind"], neighbours: (at: number) => readonly number[]): ObjectId[] {
    const starts = (this.#ofObject.get(object) ?? []).filter((at) => this.operations[at]!.kind === kind);
    const reached = new Set(starts.flatMap(neighbours));
    const found: ObjectId[] = [];
    for (const at of reached) {
      const other = this.operations[at]!;
      if (!this.#isChange(at)) for (const next of neighbours(at)) reached.add(next);
      else if (other.kind === kind && other.object !== undefined && other.object !== object) found.push(other.object);
    }
    return found;
  }
}
