// One run, as Temporal's workflow. It runs in a sandbox, without the engine, and decides only whose turn it is.
import { ActivityFailure, CancellationScope, condition, isCancellation, TimeoutFailure } from "@temporalio/workflow";
import {
  defineQuery,
  defineSignal,
  proxyActivities,
  scheduleActivity,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import type { Scheduled } from "../plan/stacks-plan.ts";
import type { LinkedStack } from "../plan/stacks.ts";
import { inOrder, reversed, type Outcome } from "../repository/order.ts";
import { nextRound, sparingUpstream, stillDeferred, type Left } from "../repository/rounds.ts";
import { schedule } from "../repository/select.ts";
import { queueOf, SILENCE_MILLISECONDS } from "./history.ts";
import type {
  Activities,
  Applied,
  Attempt,
  Decision,
  Digest,
  Ended,
  Entry,
  HandedOn,
  Log,
  Planned,
} from "./history.ts";
import type { RunInput, Said, Summary, Tasks } from "./history.ts";

/** How long a plan waits for its review, and a result for someone to see it. */
const PATIENCE = "24 hours";
/** An automatic apply lets its command show the plan first, unless that command has gone. */
const TIME_TO_SHOW = "15 seconds";
/** A stack that takes so many workers with it may be what ends them. */
const MOST_CRASHES = 3;

export async function cairnRun(input: RunInput): Promise<Summary> {
  const run = new Run(input);
  let [seen, attached] = [false, false];
  setHandler(defineQuery<Log, [number]>("log"), (from) => ({ entries: run.log.slice(from), attached }));
  setHandler(defineSignal<[Decision]>("decide"), (decision) => run.decide(decision));
  setHandler(defineSignal("attached"), () => void (attached = true));
  setHandler(defineSignal("seen"), () => void (seen = true));
  const summary = await run.carryOut();
  run.log.push({ kind: "ended" });
  await CancellationScope.nonCancellable(async () => {
    // A command that has seen the end has emptied the store.
    if (await condition(() => seen, PATIENCE)) return;
    await proxyActivities<Activities>({ startToCloseTimeout: "10 minutes", scheduleToCloseTimeout: "7 days" }).clean();
  });
  return summary;
}

class Run {
  readonly log: Entry[] = [];
  readonly #scope = CancellationScope.current();
  readonly #stacks: ReadonlyMap<string, LinkedStack>;
  readonly #decisions = new Map<number, Decision>();
  #attempts = 0;

  constructor(private readonly input: RunInput) {
    this.#stacks = new Map(input.stacks.map((stack) => [stack.name, stack]));
    this.#scope.cancelRequested.catch(() => this.log.push({ kind: "cancelled" }));
  }

  /** The first decision on a round stands. */
  decide(decision: Decision): void {
    if (!this.#decisions.has(decision.round)) this.#decisions.set(decision.round, decision);
  }

  /** The same rounds as `Repository` makes, which the command goes through beside it. */
  async carryOut(): Promise<Summary> {
    const { kind, stacks, saved } = this.input;
    const found = { stacks, selected: new Set(this.input.selected) };
    const results = new Map<string, Applied & { left: Left }>();
    const summary = (ok: boolean, all: Summary["stacks"] = [...results.values()]): Summary => ({
      ok:
        ok &&
        !this.#scope.consideredCancelled &&
        all.every(({ status }) => status !== "failed" && status !== "skipped"),
      stacks: all.map(({ name, status, counts }) => ({ name, status, counts })),
    });
    if (!(await this.#dependentsAreEmpty())) return summary(false);
    let [selected, deferred]: [ReadonlySet<string>, string[]] = [found.selected, []];
    for (let round = 1; ; round++) {
      const planned = saved ?? (await this.#plan(selected));
      if (kind === "plan") return summary(!planned.some(isRefused), planned);
      const before = deferred;
      deferred = planned.flatMap((each) =>
        each.status === "planned" ? each.deferred : each.status === "deferred" ? each.name : [],
      );
      const decision = stillDeferred(before, deferred) ? undefined : await this.#approval(round, planned);
      if (!decision?.approved) return summary(false);
      const applied = await this.#apply(planned, decision.leftOut);
      this.log.push({ kind: "applied", stacks: applied });
      if (!applied) return summary(false);
      for (const each of applied)
        results.set(each.name, { ...each, counts: sum(results.get(each.name)?.counts, each.counts) });
      selected = nextRound(
        found,
        Array.from(results.values(), ({ left }) => left),
        round,
      );
      if (saved || selected.size === 0 || this.#scope.consideredCancelled) return summary(true);
    }
  }

  async #dependentsAreEmpty(): Promise<boolean> {
    const { dependents } = this.input;
    if (dependents.length === 0) return true;
    const read = dependents.map(async (name) => {
      const stored = await this.#task("read", name, {});
      return stored ? [[name, stored.objects] as const] : [];
    });
    const objects = (await Promise.all(read)).flat();
    this.log.push({ kind: "dependents", objects });
    return objects.length === dependents.length && objects.every(([, count]) => count === 0);
  }

  async #plan(selected: ReadonlySet<string>): Promise<Planned[]> {
    const { settings } = this.input;
    const jobs = schedule(this.input.stacks, selected);
    const waits = new Map(jobs.map(({ stack, after }) => [stack.name, after]));
    const made = new Map<string, Planned>();
    const outcomes = await inOrder<Digest>(waits, async (name, before) => {
      const after = waits.get(name) ?? [];
      if (!selected.has(name)) {
        const stored = await this.#task("read", name, { forPlan: settings });
        if (!stored) return this.#failure();
        made.set(name, { name, after, status: "stored", stateDigest: stored.stateDigest });
        return { status: "done", value: stored.outputs };
      }
      const outcome = await this.#task("plan", name, { settings, upstream: [...before] });
      if (outcome?.status !== "planned") return outcome ?? this.#failure();
      made.set(name, { name, after, ...outcome });
      return { status: "done", value: outcome.outputs };
    });
    const stacks = Array.from(outcomes).flatMap(([name, outcome]): Planned | Planned[] =>
      outcome.status === "done" ? (made.get(name) ?? []) : { name, after: waits.get(name) ?? [], ...outcome },
    );
    this.log.push({ kind: "planned", stacks });
    if (settings.mode !== "destroy") return stacks;
    const scheduled = stacks.map((each): Planned & Scheduled => ({ ...each, stack: this.#stack(each.name) }));
    return sparingUpstream(scheduled).map((each) => ({ ...each, name: each.stack.name }));
  }

  async #approval(round: number, planned: readonly Planned[]): Promise<Decision> {
    const automatic = this.input.kind === "automatic";
    const waited = condition(() => this.#decisions.has(round), automatic ? TIME_TO_SHOW : PATIENCE);
    await waited.catch((error: unknown) => (isCancellation(error) ? false : Promise.reject(error)));
    const decision = this.#decisions.get(round) ?? { round, approved: automatic && !planned.some(isRefused) };
    const standing = { ...decision, approved: decision.approved && !this.#scope.consideredCancelled };
    this.log.push({ kind: "decided", ...standing });
    return standing;
  }

  /** Nothing is applied unless the plan fits every state. */
  async #apply(planned: readonly Planned[], leftOut?: Digest): Promise<(Applied & { left: Left })[] | undefined> {
    const stored = new Map<string, Digest>();
    const checks = planned.map(async (each) => {
      if (each.status === "planned")
        return this.#task("check", each.name, { plan: each.plan, files: each.files, leftOut });
      if (each.status !== "stored") return true;
      const read = await this.#task("read", each.name, { stateDigest: each.stateDigest });
      return read && stored.set(each.name, read.outputs);
    });
    if (!(await Promise.all(checks)).every(Boolean)) return undefined;

    const destroys = this.input.settings.mode === "destroy";
    const plans = new Map(planned.map((each) => [each.name, each]));
    const waits = new Map(planned.map(({ name, after }) => [name, after]));
    const results = new Map<string, Applied & { left: Left }>();
    const outcomes = await inOrder<Digest>(destroys ? reversed(waits) : waits, async (name, before) => {
      const [each, outputs] = [plans.get(name), stored.get(name)];
      if (outputs !== undefined) return { status: "done", value: outputs };
      if (each?.status !== "planned") return each && each.status !== "stored" ? each : { status: "failed" };
      const upstream = destroys ? await this.#stillStored(each.after, plans) : [...before];
      const applied = await this.#task("apply", name, { plan: each.plan, files: each.files, leftOut, upstream });
      if (!applied) return this.#failure();
      results.set(name, applied);
      if (applied.outputs !== undefined) return { status: "done", value: applied.outputs };
      return { status: applied.status === "skipped" ? "skipped" : "failed" };
    });
    return planned.flatMap((each) => {
      const { name } = each;
      const outcome = each.status === "planned" ? outcomes.get(name) : each;
      if (!outcome || outcome.status === "stored" || outcome.status === "done" || results.has(name))
        return results.get(name) ?? [];
      const { status } = outcome;
      return { name, status, because: "because" in outcome ? outcome.because : undefined, left: { name, status } };
    });
  }

  /** A destroy goes downstream first, so what a stack's `variables` take from those upstream is still in their states. */
  async #stillStored(names: readonly string[], plans: ReadonlyMap<string, Planned>): Promise<HandedOn> {
    const all = names.map(async (name) => {
      const each = plans.get(name);
      const outputs = (each?.status === "planned" ? each : await this.#task("read", name, {}))?.outputs;
      return outputs === undefined ? [] : [[name, outputs] as const];
    });
    return (await Promise.all(all)).flat();
  }

  /**
   * Temporal tries each activity once. Only here is a task tried again, and then the new attempt is told of the old
   * ones: it must wait until they are dead, and an apply must not simply be repeated.
   */
  async #task<Name extends keyof Tasks>(
    name: Name,
    stack: string,
    task: Tasks[Name][0],
  ): Promise<Tasks[Name][1] | undefined> {
    const dead: string[] = [];
    for (let crashes = 0; ;) {
      const owner = { name: `${workflowInfo().workflowId} attempt ${++this.#attempts}`, dead: [...dead] };
      const attempt = { contents: this.input.contents, stack, owner, crash: crashes > 0 };
      const { value, unfinished, ...said } = await this.#attempt<Tasks[Name][1]>(name, attempt, task);
      if (unfinished === "crash") crashes++;
      const givesUp = crashes === MOST_CRASHES || this.#scope.consideredCancelled;
      const fate = unfinished && (unfinished === "drained" ? "handed back" : givesUp ? "given up" : "lost");
      this.log.push({ kind: "attempt", stack, fate, ...said });
      if (!unfinished || givesUp) return value;
      dead.push(owner.name);
    }
  }

  async #attempt<T>(name: string, attempt: Attempt, task: unknown): Promise<Ended<T>> {
    try {
      return await scheduleActivity<Ended<T>>(name, [attempt, task], {
        taskQueue: queueOf(this.#stack(attempt.stack)),
        summary: attempt.stack,
        startToCloseTimeout: "7 days",
        heartbeatTimeout: SILENCE_MILLISECONDS,
        retry: { maximumAttempts: 1 },
        cancellationType: "WAIT_CANCELLATION_COMPLETED",
        // Otherwise the worker that runs the workflow would take all that it can.
        allowEagerDispatch: false,
      });
    } catch (error) {
      if (isCancellation(error)) return {};
      if (!(error instanceof ActivityFailure)) throw error;
      const last =
        error.cause instanceof TimeoutFailure ? (error.cause.lastHeartbeatDetails as Said | undefined) : undefined;
      return { messages: last?.messages, unfinished: "crash" };
    }
  }

  #failure(): Outcome<never> {
    return { status: this.#scope.consideredCancelled ? "skipped" : "failed" };
  }

  #stack(name: string): LinkedStack {
    const stack = this.#stacks.get(name);
    if (!stack) throw new Error(`The run has no stack ${name}`);
    return stack;
  }
}

const isRefused = (each: Planned): boolean => each.status === "planned" && each.refused;

function sum(a: Applied["counts"], b: Applied["counts"]): Applied["counts"] {
  return a && b ? { add: a.add + b.add, change: a.change + b.change, destroy: a.destroy + b.destroy } : (a ?? b);
}
