// An encrypted journal's header is in the clear and holds the key of its other lines, each of which stands alone.
import { DataKey, type Codec } from "../../platform/codec.ts";
import { parseHeader, stringifyHeader } from "./format.ts";

/** The lines as they were before encryption. Rejects, or throws while they are read, with `Undecodable` or `Malformed`. */
export async function decryptJournal(stored: Iterable<string>, codec: Codec | undefined): Promise<Iterable<string>> {
  const lines = stored[Symbol.iterator]();
  const first = lines.next();
  if (first.done) return [];
  try {
    const { encrypted_key: encrypted } = parseHeader(first.value);
    // Where a state in the clear is refused, so is such a journal: it could put anything into the state.
    if (encrypted === undefined) await codec?.decode(Buffer.from(first.value));
    const key = encrypted === undefined ? undefined : await DataKey.from(encrypted, codec);
    return (function* () {
      try {
        yield first.value;
        for (const line of { [Symbol.iterator]: () => lines })
          yield key?.decryptLine(line).toString().trimEnd() ?? line;
      } finally {
        lines.return?.();
      }
    })();
  } catch (error) {
    lines.return?.();
    throw error;
  }
}

export function encryptJournal([header = "", ...entries]: Iterable<string>, key: DataKey): string[] {
  const lines = entries.map((line) => key.encryptLine(line));
  return [stringifyHeader({ ...parseHeader(header), encrypted_key: key.encrypted }), ...lines];
}
