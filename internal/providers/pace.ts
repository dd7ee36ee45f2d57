// How hard the plans of one process may press on a provider's API when no `-parallelism` is given. It follows TCP:
// grow fast while all goes well, fall back at the first sign of trouble, and from then on grow only slowly.
import type { performance as nodePerformance } from "node:perf_hooks";
import type { ProviderSource } from "../addresses/provider.ts";
import { getOrAdd } from "../values/maps.ts";

/** What a plan always has, and falls back to. */
export const USUAL_CALLS = 10;
const MOST_EXTRA = 64 - USUAL_CALLS;

/** Beside the fastest answer of its kind. The fixed parts keep the noise of a near API from counting. */
const isLate = (milliseconds: number, fastest: number): boolean => milliseconds > 1.25 * fastest + 100;
const isSlow = (milliseconds: number, fastest: number): boolean => milliseconds > 1.5 * fastest + 350;

/** For each quick answer. More would overshoot a limit by so much that the provider's backing off costs all the gain. */
const GROWTH = 0.7;

/** After a slowdown, so many answers must be quick before the next extra read, and then so many for each further one. */
const [ANSWERS_TO_RECOVER, ANSWERS_TO_GROW] = [300, 10];

const FIRST_PAUSE_MS = 500;

/** The quotas of APIs count by the second or by the minute. */
const LONGEST_MEMORY_MS = 60_000;

/** One call that may reach the API. */
export interface Attempt {
  /** Calls of one kind should take about as long as each other. Only reads have one. */
  readonly kind: string | undefined;
  /** It runs beside the ten that its plan would have anyway. */
  readonly isExtra: boolean;
  readonly began: number;
  readonly idleAtBegin: number;
}

/** How long cairn has waited in all. By this clock, its own work is not taken for an API's slowness. */
const idleTime = (): number => (performance as unknown as typeof nodePerformance).nodeTiming.idleTime;

export class Pace {
  /** The plans that have more reads than their ten. They share the extra ones. */
  readonly wanting = new Set<object>();
  /** No call may begin before this time. */
  pausedUntil = 0;
  #trouble: "slowdown" | "error" | undefined;
  #extra = 0;
  /** The milliseconds by which the plans are ahead of ones that make ten calls at once. */
  #lead = 0;
  #nextPause = FIRST_PAUSE_MS;
  #lastEvent = performance.now();
  readonly #underWay = { usual: 0, extra: 0 };
  /** The calls under way that have not been found slow yet. */
  readonly #watched = new Set<Attempt>();
  readonly #fastest = new Map<Attempt["kind"], number>();

  constructor(private readonly idle = idleTime) {}

  /** How many reads one plan may add to its ten. */
  get share(): number {
    return Math.max(0, Math.floor(this.#extra / Math.max(1, this.wanting.size)));
  }

  get hasFallenBack(): boolean {
    return this.#trouble !== undefined;
  }

  get isStale(): boolean {
    const { usual, extra } = this.#underWay;
    return usual + extra === 0 && performance.now() - Math.max(this.#lastEvent, this.pausedUntil) > LONGEST_MEMORY_MS;
  }

  begin(kind: string | undefined, isExtra: boolean): Attempt {
    const attempt = { kind, isExtra, began: this.#count(isExtra, 1), idleAtBegin: this.idle() };
    if (kind !== undefined) this.#watched.add(attempt);
    return attempt;
  }

  /** For a call that says nothing of how quick the API is. */
  ended(attempt: Attempt): void {
    this.#count(attempt.isExtra, -1);
    this.#watched.delete(attempt);
  }

  succeeded(attempt: Attempt): void {
    if (attempt.kind === undefined) return this.ended(attempt);
    const took = performance.now() - attempt.began;
    const fastest = Math.min(took, this.#fastest.get(attempt.kind) ?? Infinity);
    this.#fastest.set(attempt.kind, fastest);
    this.#adjust(isLate(took, fastest));
    this.ended(attempt);
  }

  /**
   * Tells whether to try again, which is so while the extra calls may be to blame. Then all calls pause, for longer each
   * time, until the lead is given back. By then the API has had no more calls than ten at once would have made.
   */
  failed(attempt: Attempt): boolean {
    this.ended(attempt);
    [this.#trouble, this.#extra] = ["error", 0];
    if (attempt.began < this.pausedUntil) return true;
    if (this.#lead === 0) return false;
    const pause = Math.min(this.#lead, this.#nextPause);
    this.#lead -= pause;
    this.#nextPause *= 2;
    this.pausedUntil = performance.now() + pause;
    return true;
  }

  /** A provider that is throttled tries again by itself, so the first sign of that is an answer that fails to come. */
  #adjust(wasLate: boolean): void {
    if (this.#trouble === "error") return;
    const idle = this.idle();
    let isAnyLate = false;
    for (const attempt of this.#watched) {
      const [waited, fastest] = [idle - attempt.idleAtBegin, this.#fastest.get(attempt.kind) ?? Infinity];
      isAnyLate ||= isLate(waited, fastest);
      if (!isSlow(waited, fastest)) continue;
      this.#watched.delete(attempt);
      [this.#trouble, this.#extra] = ["slowdown", -ANSWERS_TO_RECOVER / ANSWERS_TO_GROW];
    }
    if (wasLate && this.#extra > 0) this.#extra = Math.max(0, this.#extra - 0.5);
    if (wasLate || isAnyLate || this.wanting.size === 0) return;
    this.#extra = Math.min(MOST_EXTRA, this.#extra + (this.#trouble ? 1 / ANSWERS_TO_GROW : GROWTH));
  }

  /** Brings the lead up to date first, and gives the time. */
  #count(isExtra: boolean, change: number): number {
    const [now, { usual, extra }] = [performance.now(), this.#underWay];
    const gained = ((now - this.#lastEvent) * extra) / Math.max(usual, USUAL_CALLS);
    this.#lead = Math.min(LONGEST_MEMORY_MS, this.#lead + gained);
    this.#lastEvent = now;
    this.#underWay[isExtra ? "extra" : "usual"] += change;
    return now;
  }
}

/** Aliases and stacks often use one account, whose limits they share. So there is one pace for each provider. */
export class Paces {
  readonly #bySource = new Map<ProviderSource, Pace>();

  constructor(private readonly idle?: () => number) {}

  of(source: ProviderSource): Pace {
    if (this.#bySource.get(source)?.isStale) this.#bySource.delete(source);
    return getOrAdd(this.#bySource, source, () => new Pace(this.idle));
  }
}
