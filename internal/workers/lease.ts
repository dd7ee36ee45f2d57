// Only one worker at a time may work on a stack. Temporal gives a task to another after a silence, which a worker that
// is alive but cut off cannot know. So a worker goes on only for as long as it can show that it is alive, to Temporal or
// else in the store, and its successor waits until it has been silent in both for longer than that.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { SILENCE_MILLISECONDS } from "./history.ts";
import type { RunStore } from "./store.ts";

export const TIMES = {
  /** Between two heartbeats or signs. */
  beat: 3000,
  /** So long without an answer from Temporal, and the signs in the store begin. */
  doubt: 10_000,
  /** The rest of the silence is for the run to end in. */
  lease: 30_000,
  silence: SILENCE_MILLISECONDS,
};

/** What Temporal says to a heartbeat. It rejects if there is no answer. */
export type Heartbeat = () => Promise<"go on" | "cancel" | "not yours">;

export class Lease {
  readonly #confirmed = new AbortController();
  readonly #cancelled = new AbortController();
  readonly #doubtful = new AbortController();
  readonly #expired = new AbortController();
  /** The run has been cancelled. */
  readonly cancelled = this.#cancelled.signal;
  /** Temporal may have given the task to another. What is under way can finish, since that one waits. */
  readonly doubtful = this.#doubtful.signal;
  /** Nobody knows any more that this worker is alive, so it must end at once. */
  readonly expired = this.#expired.signal;
  readonly #timers: NodeJS.Timeout[];
  /** By the wall clock, which also counts the time for which a machine was suspended. */
  #answered = Date.now();
  #signed = 0;
  #signing: Promise<void> | undefined;
  #hasSign = false;

  constructor(
    private readonly heartbeat: Heartbeat,
    private readonly store: RunStore,
    private readonly owner: string,
    private readonly times = TIMES,
  ) {
    this.#timers = [setInterval(() => this.#renew(), times.beat), setInterval(() => this.#check(), times.beat / 10)];
  }

  cancel(): void {
    this.#cancelled.abort();
  }

  /** Once the state is saved and unlocked. A sign that stays only makes the successor wait. */
  async end(): Promise<void> {
    this.#timers.forEach(clearInterval);
    await this.#signing;
    if (this.#hasSign) await this.store.withdrawSign(this.owner).catch(() => {});
  }

  /** Waits for Temporal's first answer. A worker that wakes from a suspend may find a task that has gone to another. */
  async confirm(stop: AbortSignal): Promise<void> {
    this.#renew();
    const ended = AbortSignal.any([this.#confirmed.signal, this.doubtful, stop]);
    if (!ended.aborted) await once(ended, "abort");
  }

  /** Resolves once none of these earlier attempts can be at work, or on `stop`. */
  async outlive(earlier: readonly string[], stop: AbortSignal, onWait: () => void): Promise<void> {
    for (const owner of earlier) {
      let [last, since] = [await this.store.lastSign(owner), performance.now()];
      if (last !== undefined) onWait();
      while (last !== undefined && performance.now() - since < this.times.silence && !stop.aborted) {
        await sleep(this.times.beat / 3);
        const sign = await this.store.lastSign(owner);
        if (sign !== last) [last, since] = [sign, performance.now()];
      }
    }
  }

  #check(): void {
    const now = Date.now();
    if (now - this.#answered > this.times.lease) this.#doubtful.abort();
    if (now - Math.max(this.#answered, this.#signed) > this.times.lease) this.#expired.abort();
  }

  /** Each counts from when it was sent. One that fails only lets the lease run on. */
  #renew(): void {
    this.#check();
    const sent = Date.now();
    this.heartbeat().then(
      (answer) => {
        if (answer === "not yours") return this.#doubtful.abort();
        this.#answered = Math.max(this.#answered, sent);
        if (answer === "cancel") this.cancel();
        this.#confirmed.abort();
      },
      () => {},
    );
    if (sent - this.#answered < this.times.doubt || this.#signing || this.expired.aborted) return;
    this.#hasSign = true;
    this.#signing = this.store
      .giveSign(this.owner)
      .then(
        () => void (this.#signed = sent),
        () => {},
      )
      .finally(() => (this.#signing = undefined));
  }
}
