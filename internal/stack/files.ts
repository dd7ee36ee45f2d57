// Reading and recognising files by paths that count from the stack's folder. Messages spell a path as it was given.
import {
  closeSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  realpathSync,
  statSync,
  type BigIntStats,
} from "node:fs";
import { basename, dirname, isAbsolute, join, posix } from "node:path";
import type { SourceReader } from "../config/load.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { SourceFile } from "../diagnostics/source.ts";
import { systemWordsFor } from "../platform/failure.ts";
import { pathIn } from "../platform/files/relative.ts";
import { readSource } from "../syntax/read.ts";

/** Where the configuration and the variables files come from. A list has no sub-folders. */
export type Files = Pick<SourceReader, "list" | "read">;

export function folderFiles(directory: string): Files {
  return {
    list(path, diagnostics) {
      try {
        const entries = readdirSync(pathIn(directory, path), { withFileTypes: true });
        return entries.flatMap((entry) => (entry.isDirectory() ? [] : [entry.name]));
      } catch (error) {
        return diagnostics.error(`Cannot read the folder ${path}`, `The system says: ${systemWordsFor(error)}.`);
      }
    },
    read(path, diagnostics) {
      const bytes = readBytes(directory, path, diagnostics);
      return bytes && readSource(path, bytes, diagnostics);
    },
  };
}

export function memoryFiles(sources: ReadonlyMap<string, string>): Files {
  const paths = [...sources.keys()];
  return {
    list: (folder) => paths.filter((path) => posix.dirname(path) === folder).map((path) => posix.basename(path)),
    read(path, diagnostics) {
      const text = sources.get(path);
      if (text !== undefined) return new SourceFile(path, text);
      return diagnostics.error(`Cannot read ${path}`, "It is not among the sources that were given.");
    },
  };
}

export function readBytes(directory: string, path: string, diagnostics: Diagnostics): Buffer | undefined {
  try {
    return readFileSync(pathIn(directory, path));
  } catch (error) {
    return diagnostics.error(`Cannot read ${path}`, `The system says: ${systemWordsFor(error)}.`);
  }
}

/** Linux gives up at this many. */
const MOST_LINKS = 40;

/**
 * Where a write to `path` would land, whether or not a file is there yet. As in the kernel and unlike in
 * `path.resolve`, a `..` after a link goes up from the link's target.
 */
export function realPath(directory: string, path: string): string {
  let links = 0;
  const follow = (from: string, next: string): string => {
    const whole = isAbsolute(next) ? next : `${from}/${next}`;
    const existing = attempt(() => realpathSync.native(whole));
    if (existing !== undefined) return existing;
    const entry = join(follow(from, dirname(whole)), basename(whole));
    const target = attempt(() => readlinkSync(entry));
    return target !== undefined && ++links <= MOST_LINKS ? follow(dirname(entry), target) : entry;
  };
  return follow(directory, path);
}

/** Equal for two paths to one file, through hard links too. Of a file that does not exist, give the real path. */
export function fileIdentity(path: string): string {
  const status = statusOf(path);
  return status ? `${status.dev}:${status.ino}` : path;
}

export function isAmong(directory: string, path: string, others: Iterable<string>): boolean {
  const identityOf = (each: string): string => fileIdentity(realPath(directory, each));
  return Array.from(others, identityOf).includes(identityOf(path));
}

export function statusOf(path: string): BigIntStats | undefined {
  return attempt(() => statSync(path, { bigint: true }));
}

/** The first few hundred bytes. Nothing unless a regular file is there. */
export function startOf(path: string): string | undefined {
  const descriptor = statusOf(path)?.isFile() ? attempt(() => openSync(path, "r")) : undefined;
  if (descriptor === undefined) return undefined;
  const bytes = Buffer.alloc(256);
  const length = attempt(() => readSync(descriptor, bytes));
  closeSync(descriptor);
  return new TextDecoder().decode(bytes.subarray(0, length ?? 0));
}

/** A path that cannot be looked at cannot be written either, and the write says why. */
export function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
