import { objectId, type BlockId, type ObjectAddress, type ObjectId } from "../addresses/resource.ts";
import type { Diagnostic, Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { CheckLog } from "../evaluator/conditions.ts";
import type { EvaluatorOptions } from "../evaluator/context.ts";
import { Evaluator } from "../evaluator/evaluator.ts";
import { createsBeforeDestroy } from "../evaluator/graph/dependencies.ts";
import { Targeting } from "../evaluator/graph/targeting.ts";
import { storedPhase } from "../evaluator/stored-phase.ts";
import { claimedBy, managedClaims } from "../objects/claims.ts";
import type { Listener } from "../plan/events.ts";
import type { Change, Plan } from "../plan/plan.ts";
import type { Policies } from "../policy/policies.ts";
import type { ChangeContext, Claim } from "../providers/capabilities.ts";
import type { Intent, State, StateWriter } from "../state/state.ts";
import { Actions } from "./actions.ts";
import { AppliedValues } from "./applied-values.ts";
import { PendingRefreshes } from "./pending-refreshes.ts";
import { PolicyGate } from "./policy-gate.ts";
import { Records } from "./records.ts";
import { Results } from "./results.ts";
import { Rollouts } from "./rollouts.ts";
import { Successors } from "./successors.ts";

export interface ApplyRequest extends Omit<EvaluatorOptions, "checks" | "defer"> {
  readonly plan: Plan;
  readonly policies?: Policies;
  readonly writer: StateWriter;
  readonly listener: Listener;
  readonly parallelism: number;
  /** What provisioners inherit. */
  readonly environment: NodeJS.ProcessEnv;
  /** Once it aborts, nothing more is begun: the run was interrupted, or its results can no longer be recorded. */
  readonly stop: AbortSignal;
  /** Aborts when the user interrupts the run, which also ends provisioners. */
  readonly interrupted: AbortSignal;
  /** The files that functions have read with other content than during the plan. */
  readonly changedFiles: ReadonlySet<string>;
}

/** One apply: what its operations share. */
export class ApplyRun {
  readonly changes: ReadonlyMap<ObjectId, Change>;
  readonly records: Records;
  readonly refreshes: PendingRefreshes;
  readonly rollouts: Rollouts;
  readonly successors: Successors;
  readonly gate: PolicyGate;
  readonly values: AppliedValues;
  readonly targeting: Targeting;
  readonly evaluator: Evaluator;
  /** Sees the objects as they were before the apply. */
  readonly priorEvaluator: Evaluator;
  readonly checks = new CheckLog();
  readonly results = new Results();
  readonly actions: Actions = new Actions(this);
  readonly createsBeforeDestroy: ReadonlySet<BlockId>;
  /** Where the old object of each replacement that creates first has gone. */
  readonly deposed = new Map<ObjectId, ObjectAddress>();
  readonly #wasManaged: ChangeContext["wasManaged"];
  #claims?: Set<Claim>;

  constructor(
    readonly request: ApplyRequest,
    start: State,
  ) {
    const { plan, graph, providers, writer, stop } = request;
    this.changes = new Map(plan.changes.map((change) => [objectId(change.address), change]));
    this.#wasManaged = claimedBy(start.objects, providers);
    this.records = new Records(start, writer, stop);
    this.refreshes = new PendingRefreshes(plan.notifications, this.records, request);
    this.rollouts = new Rollouts(plan, this.records, request.listener);
    this.successors = new Successors(plan.changes, providers);
    this.gate = new PolicyGate(plan, request.policies);
    this.targeting = new Targeting(plan, graph, start.objects.values(), plan.mode === "destroy");
    this.values = new AppliedValues(plan, this, { ...request, checks: this.checks, defer: true });
    this.createsBeforeDestroy = createsBeforeDestroy(graph);
    this.evaluator = this.values.evaluator;
    const prior = storedPhase(start.objects.values(), providers);
    this.priorEvaluator = new Evaluator(prior, { ...request, checks: new CheckLog(), defer: false });
  }

  /** All that objects claim or keep. A write adds what was not known when it was planned. */
  get claims(): Set<Claim> {
    const { plan, providers } = this.request;
    return (this.#claims ??= managedClaims(
      plan.changes.filter(({ address }) => !plan.leftOut.has(objectId(address))),
      [...plan.priorState.objects].flatMap(([id, object]) =>
        this.changes.has(id) && !plan.leftOut.has(id) ? [] : [object],
      ),
      providers,
    ));
  }

  /** Records the intent before a provider call, and tells whether the call may be made. */
  begin({ address, provider }: Change, intent: Intent, diagnostics: Diagnostics): Promise<boolean> | boolean {
    this.rollouts.begin(objectId(address));
    return this.request.providers.packageOf(provider.source).stateOnly === true || this.secure(diagnostics, intent);
  }

  /** Nothing touches the world while an earlier result could still be lost. */
  async secure(diagnostics: Diagnostics, intent?: Intent): Promise<boolean> {
    if (await this.records.secure(intent)) return true;
    const why = this.request.interrupted.aborted ? "The run was interrupted" : "The state can no longer be recorded";
    diagnostics.error("Not begun", `${why}, so nothing more is changed.`);
    return false;
  }

  changeContext(refresh: boolean): ChangeContext {
    return {
      refresh,
      isManaged: (claim) => this.claims.has(claim),
      managed: () => this.claims,
      wasManaged: this.#wasManaged,
    };
  }

  /** The error for an object that would now be treated otherwise than the plan said. */
  planMismatch(address: string, faults: readonly string[], range?: Range): Diagnostic {
    const { changedFiles } = this.request;
    const cause =
      changedFiles.size > 0
        ? `These files have changed since the plan: ${[...changedFiles].join(", ")}.`
        : "Either something that it is made from has changed since the plan, or its provider is at fault.";
    const lines = faults.slice(0, 10).map((fault) => `  ${fault}`);
    const detail = [`${address} was left as it is:`, ...lines, `${cause} Plan again.`].join("\n");
    return { severity: "error", summary: "The change is no longer the one that was planned", detail, range, address };
  }
}
