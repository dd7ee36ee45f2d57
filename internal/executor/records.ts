import { objectId, type ObjectId } from "../addresses/resource.ts";
import type { Intent, State, StateObject, StateUpdate, StateWriter } from "../state/state.ts";

/** The state during an apply. */
export class Records {
  readonly objects: Map<ObjectId, StateObject>;
  /** Adds what must stay on an object, whoever writes it. */
  amend?: (update: StateUpdate) => StateUpdate;
  readonly #waiting = new Set<() => void>();

  constructor(
    start: State,
    private readonly writer: StateWriter,
    private readonly stop: AbortSignal,
  ) {
    this.objects = new Map(start.objects);
    stop.addEventListener("abort", () => this.#waiting.forEach((resolve) => resolve()));
  }

  /** Whatever depends on this calls `secure` before it touches the world. */
  record(given: StateUpdate): void {
    const update = this.amend?.(given) ?? given;
    for (const address of update.remove ?? []) this.objects.delete(objectId(address));
    for (const object of update.put ?? []) this.objects.set(objectId(object.address), object);
    this.writer.record(update);
  }

  /** Waits until everything so far, and this intent, would survive a crash. False if the run has stopped by then. */
  async secure(intent?: Intent): Promise<boolean> {
    const { writer, stop } = this;
    if (stop.aborted) return false;
    if (intent) writer.intend(intent);
    // A backend that is silent must not keep a stopped run waiting here.
    await new Promise<void>((resolve, reject) => {
      this.#waiting.add(resolve);
      void writer
        .flush()
        .then(resolve, reject)
        .finally(() => this.#waiting.delete(resolve));
    });
    if (stop.aborted && intent) writer.record({ settles: intent.address });
    return !stop.aborted;
  }
}
