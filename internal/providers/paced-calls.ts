import PQueue from "p-queue";
import { isError } from "../diagnostics/diagnostic.ts";
import { delegate } from "./delegate.ts";
import { USUAL_CALLS, type Pace } from "./pace.ts";
import type { Provider, Reply } from "./provider.ts";

/** One plan's calls to one provider, as many at once as its `Pace` allows. None of them changes anything. */
export class PacedCalls {
  /** Reads mostly wait for an API, and the other calls mostly compute, so neither waits behind the other. */
  readonly reads = new PQueue({ concurrency: USUAL_CALLS });
  readonly others = new PQueue({ concurrency: USUAL_CALLS });
  /** In one queue with the plans, too few calls would be under way to keep both the provider and cairn busy. */
  readonly validations = new PQueue({ concurrency: USUAL_CALLS });
  /** After trouble, all that may reach the API passes through here as well. */
  readonly #together = new PQueue({ concurrency: USUAL_CALLS });
  readonly #sleepers = new Set<() => void>();
  #usualUnderWay = 0;
  #stopped = false;

  constructor(private readonly pace: Pace) {}

  /** The provider with its calls timed and tried again. Equal configurations have the same `key`. */
  around(provider: Provider, key: string): Provider {
    const read = <T extends Reply>(kind: string, call: () => Promise<T>): Promise<T> =>
      this.#ask(`${key} ${kind}`, call);
    const importing = provider.import?.bind(provider);
    return delegate(() => provider, {
      read: (type, ...rest) => read(type, () => provider.read(type, ...rest)),
      readData: (type, ...rest) => read(`data.${type}`, () => provider.readData(type, ...rest)),
      plan: (request) => this.#ask(undefined, () => provider.plan(request)),
      import: importing && ((...all) => this.#ask(undefined, () => importing(...all))),
    });
  }

  /** Ends the pauses, and tries nothing again. */
  stop(): void {
    this.#stopped = true;
    this.pace.wanting.delete(this);
    for (const wake of this.#sleepers) wake();
  }

  async #ask<T extends Reply>(kind: string | undefined, call: () => Promise<T>): Promise<T> {
    const { pace } = this;
    const attempt = (): Promise<T | undefined> => this.#attempt(kind, call);
    for (;;) {
      const reply = await (pace.hasFallenBack ? this.#together.add(attempt) : attempt());
      this.reads.concurrency = this.#together.concurrency = USUAL_CALLS + pace.share;
      if (reply) return reply;
    }
  }

  /** Gives nothing if the call is to be made again. */
  async #attempt<T extends Reply>(kind: string | undefined, call: () => Promise<T>): Promise<T | undefined> {
    const { pace } = this;
    while (pace.pausedUntil > performance.now() && !this.#stopped) await this.#sleep();
    const isExtra = this.#usualUnderWay === USUAL_CALLS;
    if (!isExtra) this.#usualUnderWay++;
    const attempt = pace.begin(kind, isExtra);
    const reply = await call();
    if (!isExtra) this.#usualUnderWay--;
    if (this.reads.size > 0 && !this.#stopped) pace.wanting.add(this);
    else pace.wanting.delete(this);
    const errors = reply.messages.filter(isError);
    if (errors.length === 0) pace.succeeded(attempt);
    else if (this.#stopped || errors.some(({ isFault }) => isFault)) pace.ended(attempt);
    else if (pace.failed(attempt)) return undefined;
    return reply;
  }

  #sleep(): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.ceil(this.pace.pausedUntil - performance.now()));
      this.#sleepers.add(wake);
    });
  }
}
