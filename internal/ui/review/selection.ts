import { blockId, blockOf, type BlockId, type ObjectId } from "../../addresses/resource.ts";
import { remainingOutput } from "../../plan/left-out.ts";
import { getOrAdd } from "../../values/maps.ts";
import { isChange, type Entry } from "./entries.ts";
import type { Counts } from "./names.ts";
import type { Subject } from "./subject.ts";

/** The part of a plan that remains, once the chosen changes and all that needs them are left out. */
export class Selection {
  /** While there is one, it can be neither applied nor saved. */
  readonly policyErrors: readonly Entry[];
  readonly #reasons: readonly (ObjectId | undefined)[];
  readonly #counts = new WeakMap<readonly Entry[], Counts>();
  #leftOutBlocks?: ReadonlySet<BlockId>;

  constructor(
    { operations }: Subject,
    private readonly entries: readonly Entry[],
    chosen: readonly ObjectId[],
  ) {
    this.#reasons = operations?.reasons(chosen) ?? [];
    this.policyErrors = entries.filter(
      (entry) => entry.type === "policy" && entry.heading === "policy errors" && !this.reasonFor(entry),
    );
  }

  /** The chosen object for whose sake an entry is left out, if it is. */
  reasonFor({ operation }: Entry): ObjectId | undefined {
    return operation === undefined ? undefined : this.#reasons[operation];
  }

  /** An output no longer has its planned value once something that it reads is left out. */
  remaining(entry: Entry): Entry {
    if (entry.type !== "output") return entry;
    this.#leftOutBlocks ??= new Set(
      this.entries.flatMap((each) =>
        isChange(each) && this.reasonFor(each) ? blockId(blockOf(each.change.address)) : [],
      ),
    );
    return this.#leftOutBlocks.size > 0
      ? { ...entry, output: remainingOutput(entry.output, this.#leftOutBlocks) }
      : entry;
  }

  /** Only changes count. */
  countsOf(entries: readonly Entry[]): Counts {
    return getOrAdd(this.#counts, entries, () => {
      const counts = { create: 0, update: 0, replace: 0, delete: 0, other: 0, "left out": 0 };
      for (const entry of entries) if (isChange(entry)) counts[this.reasonFor(entry) ? "left out" : entry.kind]++;
      return counts;
    });
  }
}
