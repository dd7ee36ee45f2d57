// One attempt at a task, on a worker. It never rejects, since Temporal would keep the error's words in its history.
import { hostname } from "node:os";
import { Diagnostics, isError, type Diagnostic } from "../diagnostics/diagnostic.ts";
import { CAIRN_VERSION } from "../diagnostics/version.ts";
import type { CommonCall } from "../repository/open.ts";
import { RunCheckout, type Checkouts, type WorkerContext } from "./checkouts.ts";
import type { Attempt, Ended, Said, Tasks } from "./history.ts";
import { openKey } from "./keys.ts";
import { Lease, type Heartbeat } from "./lease.ts";
import { Outbox } from "./messages.ts";
import type { Place } from "./place.ts";
import { RunStore, StoreError } from "./store.ts";
import { TASKS } from "./tasks.ts";

export interface Worker extends WorkerContext {
  readonly place: Place;
  readonly checkouts: Checkouts;
  /** The worker is to end: once what is under way has finished, or at once. */
  readonly drain: AbortSignal;
  readonly abort: AbortSignal;
  /** Takes names only. */
  readonly log: (line: string) => void;
}

/** What an attempt needs of Temporal. */
export interface Connection {
  readonly run: string;
  readonly cancelled: AbortSignal;
  /** Tells the command that there are new messages, and waits for no answer. */
  report(said: Said): void;
  heartbeat(said: Said): ReturnType<Heartbeat>;
}

const REPORT_MILLISECONDS = 250;

export class Activity<Name extends keyof Tasks> {
  readonly #plain: RunStore;
  readonly #lease: Lease;
  readonly #diagnostics = new Diagnostics();
  #outbox: Outbox | undefined;

  constructor(
    private readonly name: Name,
    private readonly attempt: Attempt,
    private readonly worker: Worker,
    private readonly temporal: Connection,
  ) {
    this.#plain = new RunStore(worker.place, temporal.run);
    this.#lease = new Lease(() => temporal.heartbeat(this.#said), this.#plain, attempt.owner.name);
    temporal.cancelled.addEventListener("abort", () => this.#lease.cancel());
  }

  get #said(): Said {
    return { messages: this.#outbox?.last };
  }

  async perform(task: Tasks[Name][0]): Promise<Ended<Tasks[Name][1]>> {
    const { name, attempt, worker, temporal } = this;
    const log = (text: string): void => worker.log(`${temporal.run}: ${name} ${attempt.stack}: ${text}`);
    const reporting = setInterval(() => {
      this.#outbox?.flush().catch(() => {});
      temporal.report(this.#said);
    }, REPORT_MILLISECONDS);
    log("started");
    const ended = await this.#inCheckout(task).catch((error: unknown): Ended<never> => {
      const words =
        error instanceof StoreError
          ? error.message
          : `It cannot unpack the run: ${(error as NodeJS.ErrnoException).code ?? "unknown error"}`;
      log(words);
      return { ...this.#said, problem: `On ${hostname()}: ${words}.` };
    });
    clearInterval(reporting);
    await this.#lease.end();
    const failed = ended.value === undefined || this.#diagnostics.hasErrors;
    log(ended.unfinished ? "handed back" : this.#lease.cancelled.aborted ? "cancelled" : failed ? "failed" : "done");
    return ended;
  }

  async #inCheckout(task: Tasks[Name][0]): Promise<Ended<Tasks[Name][1]>> {
    const { attempt, worker, temporal } = this;
    const { version, keys, request } = attempt.contents;
    if (version !== CAIRN_VERSION)
      return {
        problem: `The worker on ${hostname()} has cairn ${CAIRN_VERSION}, and the command has ${version}. They need the same.`,
      };
    const open = async (): Promise<RunCheckout | undefined> => {
      const key =
        keys === undefined
          ? undefined
          : await openKey(await this.#plain.getJson(keys), attempt.stack, worker, this.#diagnostics);
      return this.#diagnostics.hasErrors ? undefined : RunCheckout.open(this.#plain.withKey(key), request, worker);
    };
    const ended = await worker.checkouts.use(temporal.run, open, (run) => this.#work(run, task));
    return ended ?? { locked: await this.#plain.putJson(this.#diagnostics.all) };
  }

  async #work(run: RunCheckout, task: Tasks[Name][0]): Promise<Ended<Tasks[Name][1]>> {
    const [{ name, attempt, worker }, lease, diagnostics] = [this, this.#lease, this.#diagnostics];
    const { stack } = run.requested(attempt.stack);
    const outbox = (this.#outbox = new Outbox(run.store));
    const abort = AbortSignal.any([worker.abort, lease.expired]);
    const drain = AbortSignal.any([worker.drain, lease.doubtful]);
    const anyEnd = AbortSignal.any([lease.cancelled, abort, drain]);
    const call: CommonCall = {
      ...run.request.call,
      diagnostics,
      lockOwner: attempt.owner,
      drain,
      // Only an apply has anything to finish.
      stop: name === "apply" ? AbortSignal.any([lease.cancelled, abort]) : anyEnd,
      abort,
      onEvent: (event) => outbox.event(event),
      onNotice: (text, from) => outbox.notice(text, from),
    };
    await lease.confirm(anyEnd);
    await lease.outlive(attempt.owner.dead, anyEnd, () =>
      outbox.notice(
        `${stack.name}: its last worker was cut off, and may still be at work. Waiting for it.`,
        stack.name,
      ),
    );
    const report = (summary: string, detail: string): void =>
      diagnostics.add({ severity: "error", summary, detail, stack: stack.name });
    let value: Tasks[Name][1] | undefined;
    let begun = false;
    try {
      begun = !anyEnd.aborted && (await run.init(stack.name, { ...call, stop: anyEnd })) && !anyEnd.aborted;
      if (begun) value = await TASKS[name]({ run, stack, attempt, call }, task);
    } catch (error) {
      if (error instanceof StoreError) report("A worker cannot use the store", `On ${hostname()}: ${error.message}.`);
      else
        report(
          "cairn has a bug",
          `What it had finished is recorded in the state. Please report this:\n${(error as Error).stack}`,
        );
    }

    const rescued = run.rescued(stack.name);
    if (rescued) {
      worker.log(`${run.store.run}: ${stack.name}: kept ${rescued}, which has a rescue file`);
      report(
        "A rescue file is on the worker",
        `It is in ${rescued} on ${hostname()}. Push it from there, and then delete that copy.`,
      );
    }
    const wasCutShort = (drain.aborted || abort.aborted) && !lease.cancelled.aborted && !rescued;
    const hasFailed = begun && name === "apply" && !abort.aborted && diagnostics.all.some(isOwnFailure);
    const unfinished = wasCutShort && !hasFailed ? (abort.aborted && begun ? "crash" : "drained") : undefined;
    if (!unfinished) outbox.diagnostics(diagnostics.all);
    outbox.passwords(run.checkout.shared.passwords);
    await outbox.flush();
    return unfinished ? { ...this.#said, unfinished } : { ...this.#said, value };
  }
}

/** An operation that had its turn just as the apply began to drain is reported as not begun. */
const isOwnFailure = (diagnostic: Diagnostic): boolean => isError(diagnostic) && diagnostic.summary !== "Not begun";
