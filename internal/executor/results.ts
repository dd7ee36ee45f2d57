import { objectId } from "../addresses/resource.ts";
import { isError, type Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Change, Plan, Totals } from "../plan/plan.ts";
import type { ApplyResult, ResourceResult } from "../plan/results.ts";

/** The result of one operation. */
export type OperationResult = Pick<ResourceResult, "result" | "comment" | "because" | "values">;

export function failed(diagnostics: readonly Diagnostic[]): OperationResult {
  const error = diagnostics.find(isError);
  return { result: "failed", comment: [error?.summary, error?.detail].filter(Boolean).join(": ") };
}

export function skipped(because: string | undefined): OperationResult {
  return {
    result: "skipped",
    because,
    comment: because === undefined ? "the run was interrupted" : `${because} did not succeed`,
  };
}

/** Of the two halves of a replacement, the result that comes later here is reported. */
const WEIGHT: readonly ResourceResult["result"][] = ["unchanged", "changed", "skipped", "failed"];

/** What became of each resource. The two halves of a replacement make one result. */
export class Results {
  readonly totals: { -readonly [Name in keyof Totals]: number } = {
    import: 0,
    add: 0,
    change: 0,
    destroy: 0,
    forget: 0,
  };
  readonly #resources = new Map<string, ResourceResult>();

  add({ address, action }: Change, outcome: OperationResult, start?: Date): void {
    const id = objectId(address);
    const earlier = this.#resources.get(id);
    const kept =
      earlier &&
      (WEIGHT.indexOf(earlier.result) > WEIGHT.indexOf(outcome.result) ||
        (earlier.values && outcome.result === "changed"))
        ? earlier
        : outcome;
    const milliseconds = (earlier?.milliseconds ?? 0) + (start ? Date.now() - start.getTime() : 0);
    this.#resources.delete(id);
    const { result, comment, because, values } = kept;
    // Not a spread: V8 gives each object that grows after one a layout of its own, of 300 bytes.
    this.#resources.set(id, {
      result,
      comment,
      because,
      values,
      address: id,
      action,
      start: earlier?.start ?? start,
      milliseconds,
    });
  }

  finish({ changes, unplanned, leftOut, machines }: Plan, interrupted: boolean): ApplyResult {
    const resources = [...this.#resources.values()];
    for (const { address, diagnostics, because } of unplanned) {
      const outcome = because === undefined ? failed(diagnostics) : skipped(because);
      resources.push({ ...outcome, address, action: "no-op", milliseconds: 0 });
    }
    for (const { address, action, importing } of changes) {
      const id = objectId(address);
      if (importing && !leftOut.has(id)) this.totals.import++;
      if (this.#resources.has(id)) continue;
      const comment = leftOut.has(id) ? "left out in the review" : "";
      resources.push({ address: id, action, result: "unchanged", comment, milliseconds: 0 });
    }
    const names = new Map(machines?.flatMap(({ name, resources: own }) => own.map((address) => [address, name])));
    const placed = machines ? resources.map((each) => ({ ...each, machine: names.get(each.address) })) : resources;
    return { resources: placed, totals: this.totals, interrupted };
  }
}
