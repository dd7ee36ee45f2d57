// Whose turn it is. This file imports only types, so that it can also run where there is no engine.
import type { Held } from "../plan/stacks.ts";

export type Outcome<T> = { readonly status: "done"; readonly value: T } | { readonly status: "failed" } | Held;

/** For each stack, those that it waits for. There is no cycle. */
export type Waits = ReadonlyMap<string, readonly string[]>;

/** The order of a destroy. */
export function reversed(waits: Waits): Waits {
  const all = new Map(Array.from(waits.keys(), (name): [string, string[]] => [name, []]));
  for (const [name, others] of waits) for (const other of others) all.get(other)?.push(name);
  return all;
}

/**
 * Does each stack's work once all that it waits for is done, and gives it their values. A stack that is not done holds
 * up only those behind it, which `onHeld` hears of at once. If `work` throws, the others still end first.
 */
export async function inOrder<T>(
  waits: Waits,
  work: (name: string, before: ReadonlyMap<string, T>) => Promise<Outcome<T>>,
  onHeld?: (name: string) => Promise<void>,
): Promise<Map<string, Outcome<T>>> {
  const outcomes = new Map<string, Promise<Outcome<T>>>();
  const take = async (name: string): Promise<Outcome<T>> => {
    // Lets every stack get its promise first.
    await Promise.resolve();
    const before = new Map<string, T>();
    let held: Held | undefined;
    for (const other of waits.get(name) ?? []) {
      const outcome = await outcomes.get(other);
      if (outcome?.status === "done") before.set(other, outcome.value);
      // A failure outweighs a deferral, since a later round would not mend it.
      else if (outcome && held?.status !== "skipped")
        held = outcome.status === "failed" ? { status: "skipped", because: other } : outcome;
    }
    if (held) await onHeld?.(name);
    return held ?? work(name, before);
  };
  for (const name of waits.keys()) outcomes.set(name, take(name));
  await Promise.allSettled(outcomes.values());
  return new Map(await Promise.all(Array.from(outcomes, async ([name, outcome]) => [name, await outcome] as const)));
}
