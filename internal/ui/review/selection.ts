import type { ObjectId } from "../../addresses/resource.ts";
import { standingErrors, type PolicyResult } from "../../plan/policy-results.ts";
import { getOrAdd } from "../../values/maps.ts";
import { isChange, type Entry } from "./entries.ts";
import type { Counts } from "./names.ts";
import type { Subject } from "./subject.ts";

/** The part of a plan that remains, once the chosen changes and all that needs them are left out. */
export class Selection {
  /** Each object that is left out, with the chosen one that took it along. */
  readonly leftOut: ReadonlyMap<ObjectId, ObjectId>;
  /** While there is one, it can be neither applied nor saved. */
  readonly policyErrors: readonly PolicyResult[];
  readonly #counts = new WeakMap<readonly Entry[], Counts>();

  constructor({ plan: { policies }, operations }: Subject, chosen: readonly ObjectId[]) {
    this.leftOut = operations?.leftOut(chosen) ?? new Map();
    this.policyErrors = policies?.results.length
      ? standingErrors({ policies, leftOut: new Set(this.leftOut.keys()) })
      : [];
  }

  /** The chosen object for whose sake an entry is left out, if it is. */
  reasonFor({ id }: Entry): ObjectId | undefined {
    return id && this.leftOut.get(id);
  }

  /** Only changes count. */
  countsOf(entries: readonly Entry[]): Counts {
    return getOrAdd(this.#counts, entries, () => {
      const counts = { create: 0, update: 0, replace: 0, delete: 0, other: 0, "left out": 0 };
      for (const entry of entries) if (isChange(entry)) counts[this.leftOut.has(entry.id) ? "left out" : entry.kind]++;
      return counts;
    });
  }
}
