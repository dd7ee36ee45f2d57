// A journal in a store of named objects, with an object for each part.
import PQueue from "p-queue";
import { groupBy } from "../../values/maps.ts";
import type { JournalStorage } from "../storage.ts";

/** The objects under one prefix, by the rest of their names. */
export interface ObjectFolder {
  /** For messages. */
  readonly name: string;
  list(): Promise<string[]>;
  get(name: string): Promise<Buffer | undefined>;
  put(name: string, content: Buffer): Promise<unknown>;
  /** Succeeds if there is no such object. */
  delete(name: string): Promise<void>;
}

const REQUESTS_AT_ONCE = 24;

export function objectJournal(folder: ObjectFolder): JournalStorage {
  return {
    name: folder.name,
    list: () => folder.list(),
    async prepare() {
      await Promise.all([folder.list(), folder.delete("probe")]);
    },
    async read(parts) {
      const found = await inParallel(parts, async (part) => [part, await folder.get(part)] as const);
      return new Map(found.flatMap(([part, bytes]) => (bytes ? [[part, bytes.toString()]] : [])));
    },
    async write(part, text) {
      await folder.put(part, Buffer.from(text));
    },
    // One request a part, since stores differ on the request that deletes many.
    async remove(parts) {
      await inParallel(parts, (part) => folder.delete(part));
    },
  };
}

const PIECE = /\.\d+-of-(\d+)$/;

/**
 * For a store whose objects hold at most `limit` bytes. A longer part is cut into pieces, named as in `PART.2-of-3`, and
 * counts once they are all there.
 */
export function journalInPieces(folder: ObjectFolder, limit: number): JournalStorage {
  const objects = objectJournal(folder);
  const byPart = async (): Promise<Map<string, string[]>> =>
    groupBy(await folder.list(), (name) => name.replace(PIECE, ""));
  const countOf = ([name = ""]: readonly string[]): number => Number(PIECE.exec(name)?.[1] ?? 1);
  const isWhole = (names: readonly string[]): boolean => names.length === countOf(names);
  const piecesOf = (part: string, count: number): string[] =>
    count === 1 ? [part] : Array.from({ length: count }, (_, at) => `${part}.${at + 1}-of-${count}`);
  return {
    name: folder.name,
    list: async () => Array.from(await byPart()).flatMap(([part, names]) => (isWhole(names) ? part : [])),
    async prepare() {
      const unfinished = [...(await byPart()).values()].filter((names) => !isWhole(names));
      await objects.remove(["probe", ...unfinished.flat()]);
    },
    async read(parts) {
      const stored = await byPart();
      const found = await inParallel(parts, async (part): Promise<[string, string][]> => {
        const pieces = await inParallel(piecesOf(part, countOf(stored.get(part) ?? [])), (name) => folder.get(name));
        return pieces.every((piece) => piece !== undefined) ? [[part, Buffer.concat(pieces).toString()]] : [];
      });
      return new Map(found.flat());
    },
    async write(part, text) {
      const pieces = cut(Buffer.from(text), limit);
      const names = piecesOf(part, pieces.length);
      for (const [at, piece] of pieces.entries()) await folder.put(names[at] ?? part, piece);
    },
    async remove(parts) {
      const stored = await byPart();
      await objects.remove(parts.flatMap((part) => stored.get(part) ?? []));
    },
  };
}

export function cut(bytes: Buffer, size: number): Buffer[] {
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
}

/** The first failure ends it. */
export function inParallel<Item, Result>(
  items: readonly Item[],
  call: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const queue = new PQueue({ concurrency: REQUESTS_AT_ONCE });
  return queue.addAll(items.map((item) => () => call(item))).finally(() => queue.clear());
}
