import { setImmediate } from "node:timers/promises";

/** What an item holds while it waits should die young. The rest begin only if these outlast a turn of the event loop. */
const AT_FIRST = 16;

/** More than any provider takes at once. */
const MOST_AT_ONCE = 1000;

/** `Promise.all` over a list, with only so many under way. No item may wait for a later one to be begun by this call. */
export function mapInTurns<T, Result>(items: readonly T[], work: (item: T) => Promise<Result>): Promise<Result[]> {
  return items.length <= AT_FIRST ? Promise.all(items.map((item) => work(item))) : inTurns(items, work);
}

async function inTurns<T, Result>(items: readonly T[], work: (item: T) => Promise<Result>): Promise<Result[]> {
  const results: Result[] = Array.from({ length: items.length });
  let begun = 0;
  const takeTurns = async (): Promise<void> => {
    for (let at = begun++; at < items.length; at = begun++) results[at] = await work(items[at]!);
  };
  const workers = (length: number): Promise<unknown> => Promise.all(Array.from({ length }, takeTurns));
  const first = workers(AT_FIRST);
  await Promise.race([first, setImmediate()]);
  const left = Math.max(0, items.length - begun);
  await Promise.all([first, workers(Math.min(left, MOST_AT_ONCE - AT_FIRST))]);
  return results;
}
