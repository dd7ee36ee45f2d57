// The stacks under one folder, planned and applied on workers.
import type { StacksPlan } from "../plan/stacks-plan.ts";
import type { Checkout } from "../repository/open.ts";
import { Repository, type RepositoryCall, type StacksApplied } from "../repository/repository.ts";
import type { StacksSettings } from "../repository/tasks.ts";
import type { Follower } from "./follower.ts";
import type { RunInput } from "./history.ts";
import { Runs, type Job } from "./runs.ts";
import type { Temporal } from "./sdk.ts";

/** Each call begins a run, or goes through one that was `attached` to, whatever its own settings say. */
export type Destination =
  | { readonly temporal: Temporal; readonly store: string; readonly automatic: boolean }
  | { readonly attached: Follower; readonly show: (plan: StacksPlan) => Promise<void> };

type Steps<T> = (call: RepositoryCall, run: Follower) => Promise<T | undefined>;

export class RepositoryOnWorkers extends Repository {
  constructor(
    override readonly checkout: Checkout,
    private readonly destination: Destination,
  ) {
    super(checkout);
  }

  override plan(settings: StacksSettings, call: RepositoryCall): Promise<StacksPlan | undefined> {
    return this.#ofSelection("plan", settings, call, (own, run) => super.plan(run?.input.settings ?? settings, own));
  }

  override applyInRounds(settings: StacksSettings, call: RepositoryCall): Promise<StacksApplied | undefined> {
    const kind = "automatic" in this.destination && this.destination.automatic ? "automatic" : "apply";
    return this.#ofSelection(kind, settings, call, (own, run) =>
      run?.input.saved ? this.#applySaved(own, run) : super.applyInRounds(run?.input.settings ?? settings, own),
    );
  }

  override apply(saved: StacksPlan, call: RepositoryCall): Promise<StacksApplied | undefined> {
    if (saved.stacks.length === 0) return super.apply(saved, call);
    return this.#begin({ kind: "automatic", saved }, call, (own, run) => this.#applySaved(own, run));
  }

  async #applySaved(call: RepositoryCall, run: Follower): Promise<StacksApplied | undefined> {
    const plan = await run.saved(call);
    return plan && super.apply(plan, call);
  }

  /** Where no stack is selected there is no run, since no queue would be known to have a worker. */
  async #ofSelection<T>(
    kind: RunInput["kind"],
    settings: StacksSettings,
    call: RepositoryCall,
    steps: (call: RepositoryCall, run?: Follower) => Promise<T | undefined>,
  ): Promise<T | undefined> {
    if ("attached" in this.destination) {
      const { attached: run, show } = this.destination;
      const beforeApply = async (plan: StacksPlan): Promise<StacksPlan | undefined> =>
        run.isDecided ? show(plan).then(() => plan) : call.beforeApply?.(plan);
      return guarded(call, () => goThrough(run, { ...call, beforeApply }, steps));
    }
    const found = await this.stacks(call);
    if (found?.selected.size === 0) return steps({ ...call, found });
    return found && this.#begin({ kind, settings, found }, call, steps);
  }

  async #begin<T>(job: Job, call: RepositoryCall, steps: Steps<T>): Promise<T | undefined> {
    const { destination, checkout } = this;
    if ("attached" in destination || call.diagnostics.hasErrors) return undefined;
    const runs = await Runs.connect(destination.temporal, checkout, call.diagnostics);
    if (!runs) return undefined;
    try {
      return await guarded(call, async () => {
        const run = await runs.start(job, destination.store, call);
        if (!run) return undefined;
        call.onNotice?.(
          `The run goes on if this command is lost. To find it again: cairn attach -temporal=${runs.address} ${run.id}`,
        );
        return goThrough(run, call, steps);
      });
    } finally {
      await runs.close();
    }
  }
}

/** A signal at any moment cancels the run, so that nothing stays in the store. */
const guarded = <T>({ guard }: RepositoryCall, work: () => Promise<T>): Promise<T> => guard?.(work) ?? work();

async function goThrough<T>(run: Follower, call: RepositoryCall, steps: Steps<T>): Promise<T | undefined> {
  const found = { stacks: run.input.stacks, selected: new Set(run.input.selected) };
  const result = await steps({ ...call, runner: run, stop: run.cancelled, found }, run);
  await run.close(call);
  return result;
}
