import { setImmediate as nextTurn } from "node:timers/promises";

/** A key that is left out is answered with nothing, and an error rejects only its own key. */
export type Answers<T> = ReadonlyMap<string, T | Error>;

/**
 * Asks once for all keys that arrive in one turn of the event loop, or while the previous batch is under way. No
 * key joins a batch that has started, so an answer is never older than its question.
 */
export function batched<T>(ask: (keys: string[]) => Promise<Answers<T>>): (key: string) => Promise<T | undefined> {
  let open: { keys: Set<string>; answers: Promise<Answers<T>> } | undefined;
  let previous: Promise<unknown> = Promise.resolve();
  return async (key) => {
    if (!open) {
      const keys = new Set<string>();
      const answers = previous.then(async () => {
        await nextTurn();
        open = undefined;
        return ask([...keys]);
      });
      // It must not hold on to the answers, which may list every package of a machine.
      previous = Promise.allSettled([answers]).then(() => undefined);
      open = { keys, answers };
    }
    open.keys.add(key);
    const answer = (await open.answers).get(key);
    if (answer instanceof Error) throw answer;
    return answer;
  };
}

/** Like `batched`, for a read without a key, such as the list of all groups. */
export function shared<T>(ask: () => Promise<T>): () => Promise<T> {
  const answer = batched(async () => new Map([["", await ask()]]));
  return async () => (await answer("")) as T;
}
