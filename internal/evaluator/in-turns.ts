/** More than any provider takes at once, and few enough that what each holds while it waits dies young. */
const MOST_AT_ONCE = 1000;

/** `Promise.all` over a list, with only so many under way. No item may wait for a later one to be begun by this call. */
export async function mapInTurns<T, Result>(
  items: readonly T[],
  work: (item: T) => Promise<Result>,
): Promise<Result[]> {
  if (items.length <= MOST_AT_ONCE) return Promise.all(items.map((item) => work(item)));
  const results: Result[] = Array.from({ length: items.length });
  const waiting = items.entries();
  const takeTurns = async (): Promise<void> => {
    for (const [at, item] of waiting) results[at] = await work(item);
  };
  await Promise.all(Array.from({ length: MOST_AT_ONCE }, takeTurns));
  return results;
}
