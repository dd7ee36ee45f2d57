interface Table<Key, T> {
  get(key: Key): T | undefined;
  set(key: Key, item: T): unknown;
}

/** `Map.prototype.getOrInsertComputed`, which Node 20 lacks. */
export function getOrAdd<Key, T>(table: Table<Key, T>, key: Key, make: (key: Key) => NoInfer<T>): T {
  let item = table.get(key);
  if (item === undefined) table.set(key, (item = make(key)));
  return item;
}
