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

type Steps<T> = (run: Follower, call: RepositoryCall) => Promise<T | undefined>;

export class RepositoryOnWorkers extends Repository {
  constructor(
    override readonly checkout: Checkout,
    private readonly destination: Destination,
  ) {
    super(checkout);
  }

  override plan(settings: StacksSettings, call: RepositoryCall): Promise<StacksPlan | undefined> {
    return this.#follow(this.#selecting("plan", settings, call), call, ({ input }, own) =>
      super.plan(input.settings, own),
    );
  }

  override apply(saved: StacksPlan, call: RepositoryCall): Promise<StacksApplied | undefined> {
    return this.#follow(
      async () => ({ kind: "automatic", saved }),
      call,
      (run, own) => this.#applySaved(run, own),
    );
  }

  override applyInRounds(settings: StacksSettings, call: RepositoryCall): Promise<StacksApplied | undefined> {
    const kind = "automatic" in this.destination && this.destination.automatic ? "automatic" : "apply";
    return this.#follow(this.#selecting(kind, settings, call), call, (run, own) =>
      run.input.saved ? this.#applySaved(run, own) : super.applyInRounds(run.input.settings, own),
    );
  }

  async #applySaved(run: Follower, call: RepositoryCall): Promise<StacksApplied | undefined> {
    const plan = await run.saved(call);
    return plan && super.apply(plan, call);
  }

  #selecting(kind: RunInput["kind"], settings: StacksSettings, call: RepositoryCall): () => Promise<Job | undefined> {
    return async () => {
      const found = await this.stacks(call);
      return found && { kind, settings, found };
    };
  }

  /** A signal at any moment cancels the run, so that nothing stays in the store. */
  async #follow<T>(
    jobOf: () => Promise<Job | undefined>,
    call: RepositoryCall,
    steps: Steps<T>,
  ): Promise<T | undefined> {
    const { destination, checkout } = this;
    const { guard = (work) => work(), diagnostics } = call;
    if ("attached" in destination) {
      const { attached: run, show } = destination;
      const beforeApply = async (plan: StacksPlan): Promise<StacksPlan | undefined> =>
        run.isDecided ? show(plan).then(() => plan) : call.beforeApply?.(plan);
      return guard(() => goThrough(run, { ...call, beforeApply }, steps));
    }
    const job = diagnostics.hasErrors ? undefined : await jobOf();
    const runs = job && (await Runs.connect(destination.temporal, checkout, diagnostics));
    if (!job || !runs) return undefined;
    try {
      return await guard(async () => {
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

async function goThrough<T>(run: Follower, call: RepositoryCall, steps: Steps<T>): Promise<T | undefined> {
  const { stacks, selected } = run.input;
  const result = await steps(run, {
    ...call,
    runner: run,
    stop: run.cancelled,
    found: { stacks, selected: new Set(selected) },
  });
  await run.close(call);
  return result;
}
