import { objectId } from "../addresses/resource.ts";
import { isAboutCall, type Event } from "../plan/events.ts";

const REPORT_SECONDS = 10;

export type Started = Extract<Event, { type: "started" }>;

/** Reports each provider call every ten seconds for as long as it runs. It never keeps the process alive. */
export class Progress {
  readonly #running = new Map<string, { readonly call: Started; seconds: number }>();
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly report: (call: Started, seconds: number) => void) {}

  follow(event: Event): void {
    if (!isAboutCall(event)) return;
    const key = (event.stack ?? "") + objectId(event.address);
    if (event.type !== "started") return void this.#running.delete(key);
    this.#running.set(key, { call: event, seconds: 0 });
    this.#timer ??= setInterval(() => this.#tick(), 1000).unref();
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#running.clear();
  }

  #tick(): void {
    for (const running of this.#running.values()) {
      if (++running.seconds % REPORT_SECONDS === 0) this.report(running.call, running.seconds);
    }
  }
}

/** As in `9s`, `1m0s` and `1h0m5s`. */
export function duration(seconds: number): string {
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  return `${hours > 0 ? `${hours}h` : ""}${minutes > 0 ? `${minutes % 60}m` : ""}${seconds % 60}s`;
}

/** A recheck is worth a word only if it turns out to do something, which shows at its end. So is an update. */
export function isQuiet(event: Event): boolean {
  if (!isAboutCall(event)) return false;
  if (event.type === "finished" && event.unneeded) return true;
  return event.activity === "recheck" && (event.type === "started" || (event.type === "finished" && !event.changed));
}

export function skippedSentence(because: string | undefined): string {
  return `Skipped, because ${because === undefined ? "the run was interrupted" : `${because} failed`}`;
}
