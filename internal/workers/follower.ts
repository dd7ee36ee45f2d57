// The runner of a command whose run is on workers. The workflow decides what happens: this waits for each of its steps,
// and gives what came of it, so that a command which attaches later goes through the same steps as the first.
import { setTimeout as sleep } from "node:timers/promises";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { plannedStacks, type StackPlan, type StacksPlan } from "../plan/stacks-plan.ts";
import type { LinkedStack, StackApplied } from "../plan/stacks.ts";
import type { CommonCall } from "../repository/open.ts";
import { storedOutputs } from "../repository/outputs.ts";
import type { PlanJob, Runner } from "../repository/runner.ts";
import type { StoredStack } from "../repository/tasks.ts";
import { inParallel } from "../state/backends/object-journal.ts";
import { emptyState } from "../state/state.ts";
import type { Decision, Entry, Planned, RunInput } from "./history.ts";
import { Inbox, unpackResult } from "./messages.ts";
import { getPlan, type LeftOut } from "./plans.ts";
import { StoreError, type RunStore } from "./store.ts";
import type { Watcher } from "./watcher.ts";

const POLL_MILLISECONDS = 100;
/** For another command to read the end, before the store is emptied. */
const LINGER_MILLISECONDS = 3000;

const FATES = {
  lost: "its worker was lost. Another will go on.",
  "handed back": "its worker has handed it back. Another will go on.",
};

export class Follower implements Runner {
  readonly #cancelled = new AbortController();
  /** It aborts where the workflow's log says so, and so not while a step that came before is being shown. */
  readonly cancelled = this.#cancelled.signal;
  readonly #inbox: Inbox;
  #position = 0;
  #round = 0;
  #dependents: Promise<ReadonlyMap<string, number>> | undefined;
  #cancelSent = false;
  #ended = false;
  /** This command can follow no further, though the run may go on. */
  #left = false;

  constructor(
    readonly input: RunInput,
    private readonly store: RunStore,
    private readonly watcher: Watcher,
    passwords: Set<string>,
    /** `stop` cancels the run, and `abort` ends the wait for that. */
    private readonly signals: Pick<CommonCall, "stop" | "abort">,
  ) {
    this.#inbox = new Inbox(store, passwords);
  }

  get id(): string {
    return this.store.run;
  }

  /** Whether the plan that was given last needs no review any more. */
  get isDecided(): boolean {
    return this.input.kind === "automatic" || this.#decision !== undefined;
  }

  get #decision(): Decision | undefined {
    return this.watcher.entries.find(
      (entry): entry is Entry & Decision => entry.kind === "decided" && entry.round === this.#round,
    );
  }

  /** Only the count of objects comes back from the workers. */
  async read({ name }: LinkedStack, call: CommonCall): Promise<StoredStack | undefined> {
    this.#dependents ??= this.#step(call, async () => (await this.#next("dependents", call))?.objects).then(
      (all) => new Map(all),
    );
    const objects = (await this.#dependents).get(name);
    return objects === undefined
      ? undefined
      : { objects, exists: true, stateDigest: "", outputs: storedOutputs(emptyState()) };
  }

  plan(_job: PlanJob, call: CommonCall): Promise<StacksPlan | undefined> {
    return this.#step(call, async () => {
      const entry = await this.#next("planned", call);
      return entry && this.#load(entry.stacks);
    });
  }

  /** The plan of a run that applies a saved one. */
  saved(call: CommonCall): Promise<StacksPlan | undefined> {
    return this.#step(call, () => this.#load(this.input.saved ?? []));
  }

  apply(plan: StacksPlan, call: CommonCall): Promise<StackApplied[] | undefined> {
    return this.#step(call, async () => {
      const all: LeftOut = plannedStacks(plan).map((each) => [each.stack.name, [...each.plan.leftOut]]);
      const leftOut =
        !this.#decision && all.some(([, ids]) => ids.length > 0) ? await this.store.putJson(all) : undefined;
      const known = this.#decision;
      await this.#decide({ round: this.#round, approved: true, leftOut });
      const decision = await this.#next("decided", call);
      if (decision && !decision.approved && !this.cancelled.aborted)
        call.diagnostics.error(
          "Apply cancelled",
          "This plan was declined elsewhere, or waited too long for its review.",
        );
      if (!decision?.approved) return undefined;
      if (!known && decision.leftOut !== leftOut)
        call.diagnostics.warn(
          "The plan was approved elsewhere first",
          "What was left out there counts, and not what was left out here.",
        );
      const stacks = (await this.#next("applied", call))?.stacks;
      return (
        stacks &&
        inParallel(stacks, async ({ name, status, because, result }) => ({
          name,
          status,
          because,
          ...(result === undefined ? {} : unpackResult(await this.store.getJson(result))),
        }))
      );
    });
  }

  /** Declines a plan that still waits, and empties the store once the run has ended. */
  async close(call: CommonCall): Promise<void> {
    await this.#step(call, async () => {
      const waits = !this.#ended && !this.#left && this.input.kind !== "plan" && this.#round > 0 && !this.#decision;
      if (waits) await this.#decide({ round: this.#round, approved: false });
      if (waits && (await this.#next("decided", call))?.approved) this.#leave("The plan was approved elsewhere", call);
      await this.#next("ended", call);
      if (this.#left) return;
      if (this.watcher.attached) await sleep(LINGER_MILLISECONDS);
      await this.store.remove();
      if (!this.watcher.closed) await this.watcher.call(() => this.watcher.handle.signal("seen"));
    });
  }

  async #load(planned: readonly Planned[]): Promise<StacksPlan> {
    this.#round++;
    const { leftOut } = this.#decision ?? {};
    const byName = new Map(this.input.stacks.map((stack) => [stack.name, stack]));
    const stacks = await inParallel(planned, async ({ name, ...each }): Promise<StackPlan[]> => {
      const [stack, { after }] = [byName.get(name), each];
      if (!stack) return [];
      if (each.status !== "planned") return [{ stack, ...each }];
      return [{ stack, after, status: "planned", plan: await getPlan(this.store, name, { plan: each.plan, leftOut }) }];
    });
    return { mode: this.input.settings.mode, stacks: stacks.flat() };
  }

  async #decide(decision: Decision): Promise<void> {
    const { watcher, signals } = this;
    const send = async (): Promise<boolean> => watcher.handle.signal("decide", decision).then(() => true);
    while (!this.#decision && !watcher.closed && !signals.stop?.aborted && !(await watcher.call(send)));
  }

  /** Passes on all that comes before the next entry of this kind. Nothing if there will be none. */
  async #next<Kind extends Entry["kind"]>(
    kind: Kind,
    call: CommonCall,
  ): Promise<Extract<Entry, { kind: Kind }> | undefined> {
    const { watcher } = this;
    while (!this.#ended && !this.#left) {
      const entry = watcher.entries[this.#position];
      if (!entry) {
        await this.#wait(call);
        continue;
      }
      this.#position++;
      if (entry.kind === "attempt") await this.#tell(entry, call);
      if (entry.kind === "cancelled") this.#cancelled.abort();
      if (entry.kind === "ended") this.#ended = true;
      if (entry.kind === kind) return entry as Extract<Entry, { kind: Kind }>;
    }
    return undefined;
  }

  async #wait(call: CommonCall): Promise<void> {
    const { watcher, signals } = this;
    if (signals.abort?.aborted)
      return this.#leave(
        this.#cancelSent ? "The run is still being cancelled" : "The run could not be cancelled",
        call,
      );
    if (watcher.closed) {
      this.#ended = true;
      return call.diagnostics.error(
        `The run has ${watcher.closed === "terminated" ? "been terminated" : "ended elsewhere"}`,
        "What it finished is recorded in the states.",
      );
    }
    if (signals.stop?.aborted) await this.#cancel();
    if (this.#ended) return;
    await watcher.look();
    if (this.#position < watcher.entries.length) return;
    for (const { messages } of watcher.underWay) await this.#inbox.deliver(messages, call);
    await sleep(POLL_MILLISECONDS);
  }

  /** A cancellation needs a worker to carry it out. Without one there is nothing to wait for. */
  async #cancel(): Promise<void> {
    const { watcher } = this;
    this.#cancelSent ||= (await watcher.call(() => watcher.handle.cancel())) !== undefined;
    if (!watcher.isUnattended || !(await watcher.call(() => watcher.handle.terminate("Interrupted, with no worker"))))
      return;
    [this.#ended, watcher.closed] = [true, "terminated"];
    this.#cancelled.abort();
  }

  async #tell(
    { stack, fate, messages, locked, problem }: Extract<Entry, { kind: "attempt" }>,
    call: CommonCall,
  ): Promise<void> {
    const report = (summary: string, detail: string): void =>
      call.diagnostics.add({ severity: "error", summary, detail, stack });
    await this.#inbox.deliver(messages, call);
    if (fate) this.#inbox.abandon(stack, call);
    if (problem !== undefined) report("A worker cannot take the run", problem);
    for (const each of locked === undefined ? [] : await this.store.withKey(undefined).getJson<Diagnostic[]>(locked))
      report("A worker cannot decrypt the run", each.detail);
    if (fate === "given up")
      report("The stack's worker was lost", "No other will go on with it. It recovers as after any crash: plan again.");
    else if (fate && !this.cancelled.aborted) call.onNotice?.(`${stack}: ${FATES[fate]}`, stack);
  }

  /** Gives nothing if the store fails. */
  async #step<T>(call: CommonCall, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      call.diagnostics.error("Cannot use the store", `${error.message}.`);
      if (!this.#ended) this.#leave("The run goes on without this command", call);
      return undefined;
    }
  }

  #leave(summary: string, { diagnostics }: CommonCall): void {
    this.#left = true;
    diagnostics.error(summary, `To follow it again, run: cairn attach ${this.id}`);
  }
}
