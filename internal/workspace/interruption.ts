const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The reason of both signals. `throwIfAborted` throws it, so it is named as Node names its own. */
export class Interrupted extends Error {
  override readonly name = "AbortError";

  constructor(readonly signal: NodeJS.Signals) {
    super(`Interrupted by ${signal}`);
  }
}

/** Turns the first signal into `stop`, and the second into `abort`. After that, signals act as they always do. */
export class Interruption {
  readonly #stop = new AbortController();
  readonly #abort = new AbortController();

  constructor() {
    for (const signal of SIGNALS) process.on(signal, this.#hear);
  }

  get stop(): AbortSignal {
    return this.#stop.signal;
  }

  get abort(): AbortSignal {
    return this.#abort.signal;
  }

  release(): void {
    for (const signal of SIGNALS) process.off(signal, this.#hear);
  }

  readonly #hear = (signal: NodeJS.Signals): void => {
    if (!this.stop.aborted) return this.#stop.abort(new Interrupted(signal));
    // A terminal that closes sends its hangup more than once, and nobody is left to mean it.
    if (signal === "SIGHUP") return;
    // Ink's listener comes after this one, and kills the process if it finds itself the only one left.
    process.nextTick(() => this.release());
    this.#abort.abort(new Interrupted(signal));
  };
}

/** Calls `action` when the signal aborts during `work`. */
export async function whileWatching<T>(signal: AbortSignal, action: () => void, work: () => Promise<T>): Promise<T> {
  signal.addEventListener("abort", action);
  try {
    return await work();
  } finally {
    signal.removeEventListener("abort", action);
  }
}
