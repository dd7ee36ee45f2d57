import { objectId, type ObjectId } from "../addresses/resource.ts";
import type { Policy } from "../config/module.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Change, Plan } from "../plan/plan.ts";
import { policyDiagnostic, policyFiles } from "../plan/policy-diagnostics.ts";
import type { PolicyResult } from "../plan/policy-results.ts";
import type { Policies } from "../policy/policies.ts";
import { groupBy } from "../values/maps.ts";
import type { Value } from "../values/value.ts";

const STILL_UNKNOWN =
  "The condition is still unknown just before the operation. It reads a value that the provider gives only afterwards.";

/** Decides, just before each operation, the policies that the plan could not. Each is decided once for a change. */
export class PolicyGate {
  readonly #undecided = new Map<ObjectId, readonly Policy[]>();
  readonly #files: ReturnType<typeof policyFiles>;

  constructor(
    plan: Plan,
    private readonly policies: Policies | undefined,
  ) {
    this.#files = policyFiles(plan);
    const unknown = plan.policies?.results.filter(({ status }) => status === "unknown") ?? [];
    const isOf = ({ condition: { range } }: Policy, { location }: PolicyResult): boolean =>
      range.file.name === location.file && range.start === location.start;
    for (const [id, results] of groupBy(unknown, ({ object }) => object))
      this.#undecided.set(id, policies?.all.filter((policy) => results.some((each) => isOf(policy, each))) ?? []);
  }

  /** For a delete or a forget. A replacement's warnings can wait for its write. */
  allowsDelete(change: Change, after: Value, diagnostics: Diagnostics): boolean {
    const isDue = ({ severity }: Policy): boolean => severity === "error" || change.action !== "delete-then-create";
    return this.#decide({ ...change, after }, this.#undecidedFor(change).filter(isDue), diagnostics);
  }

  /** An object that the plan found unchanged may have an update after all, which no policy has seen. */
  allowsWrite(change: Change, after: Value, diagnostics: Diagnostics): boolean {
    return change.action === "no-op"
      ? this.#decide({ ...change, action: "update", after }, this.policies?.all ?? [], diagnostics)
      : this.#decide({ ...change, after }, this.#undecidedFor(change), diagnostics);
  }

  #undecidedFor({ address }: Change): readonly Policy[] {
    return this.#undecided.size === 0 ? [] : (this.#undecided.get(objectId(address)) ?? []);
  }

  #decide(change: Change, due: readonly Policy[], diagnostics: Diagnostics): boolean {
    if (!this.policies || due.length === 0) return true;
    const later = this.#undecidedFor(change).filter((policy) => !due.includes(policy));
    this.#undecided.set(objectId(change.address), later);
    const errors = diagnostics.errorsSeen;
    for (const { result } of this.policies.judge(change, due)) {
      const decided: PolicyResult =
        result.status === "unknown" ? { ...result, status: "error", message: STILL_UNKNOWN } : result;
      diagnostics.add(policyDiagnostic(decided, this.#files));
    }
    return diagnostics.errorsSeen === errors;
  }
}
