import { createReadStream, lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import * as fs from "node:fs/promises";
import type { Readable } from "node:stream";
import PQueue from "p-queue";
import { Failure, fileFailure, systemWordsFor } from "../../platform/failure.ts";
import { fileDigest, sha256 } from "../../platform/files/digest.ts";
import { decodeNames } from "../../platform/files/names.ts";
import type { Content } from "../../platform/processes/script.ts";
import { localShell, type Shell } from "../../platform/processes/shell.ts";
import { supervise, type Command, type Finished } from "../../platform/processes/supervise.ts";
import { hasAcl } from "./attributes.ts";
import { createFile, createFolder, grant, overwriteFile } from "./local-writes.ts";
import type { Access, Entry, System } from "./system.ts";

/** Up to this size a synchronous read is several times cheaper than a trip through the thread pool. */
const SMALL_FILE = 2 ** 20;
/** Bounds the files that are open at once. */
const largeReads = new PQueue({ concurrency: 4 });

/** The machine that cairn runs on. */
export class LocalSystem implements System {
  readonly uid: number = process.geteuid?.() ?? -1;
  readonly #shell: Shell;

  constructor(
    readonly folder: string,
    environment: NodeJS.ProcessEnv,
  ) {
    this.#shell = localShell(folder, environment);
  }

  stat(path: string): Promise<Entry | undefined> {
    return attempt("read", path, () => entryAt(path));
  }

  digest(path: string): Promise<string> {
    return attempt("read", path, () =>
      statSync(path).size <= SMALL_FILE ? sha256(readFileSync(path)) : largeReads.add(() => fileDigest(path)),
    );
  }

  read(path: string): Promise<Buffer> {
    return attempt("read", path, () => readFileSync(path));
  }

  list(path: string): Promise<ReadonlyMap<string, Entry>> {
    return attempt("list", path, () => {
      const folder = Buffer.from(`${path}/`);
      const entries = readdirSync(path, "buffer").map(
        (name) => [decodeNames(name), entryAt(Buffer.concat([folder, name]))] as const,
      );
      return new Map(entries.filter((pair): pair is [string, Entry] => pair[1] !== undefined));
    });
  }

  hasAcl(path: string): Promise<boolean> {
    return attempt("read", path, () => hasAcl(path));
  }

  download(path: string, consume: (bytes: Readable) => Promise<void>): Promise<void> {
    return attempt("copy", path, () => consume(createReadStream(path)));
  }

  create(path: string, content: Content, access: Partial<Access>, like?: string): Promise<void> {
    return attempt("write", path, () => createFile(this.#shell, path, content, access, like));
  }

  overwrite(path: string, staged: string): Promise<void> {
    return attempt("write", path, () => overwriteFile(path, staged));
  }

  makeFolder(path: string, access: Partial<Access>, keepsSetgid = access.mode === undefined): Promise<void> {
    return attempt("create", path, () => createFolder(path, access, keepsSetgid));
  }

  makeLink(path: string, target: string): Promise<void> {
    return attempt("create", path, () => fs.symlink(target, path));
  }

  setAccess(path: string, access: Access): Promise<void> {
    return attempt("set the mode or owner of", path, () => grant(path, access));
  }

  rename(from: string, to: string): Promise<void> {
    return attempt("replace", to, () => fs.rename(from, to));
  }

  remove(path: string): Promise<void> {
    return attempt("remove", path, async () => {
      const entry = entryAt(path);
      if (entry) await (entry.kind === "folder" ? fs.rmdir(path) : fs.unlink(path));
    });
  }

  run(command: Command): Promise<Finished> {
    return supervise(this.#shell, { ...command, cwd: command.cwd ?? this.folder });
  }

  disconnect(): void {}

  async checkLogin(): Promise<void> {}

  async close(): Promise<void> {}
}

function entryAt(path: string | Buffer): Entry | undefined {
  let stats;
  try {
    stats = lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOTDIR") throw error;
  }
  if (!stats) return undefined;
  // Some file systems have inode numbers that a double cannot hold.
  const { dev, ino } = Number.isSafeInteger(stats.ino) ? stats : lstatSync(path, { bigint: true });
  const common = {
    mode: stats.mode & 0o7777,
    uid: stats.uid,
    gid: stats.gid,
    size: stats.size,
    links: stats.nlink,
    inode: `${dev}:${ino}`,
  };
  if (stats.isSymbolicLink()) return { kind: "link", ...common, target: decodeNames(readlinkSync(path, "buffer")) };
  return { kind: stats.isFile() ? "file" : stats.isDirectory() ? "folder" : "special file", ...common };
}

async function attempt<T>(verb: string, path: string, act: () => T | Promise<T>): Promise<T> {
  try {
    return await act();
  } catch (error) {
    throw error instanceof Failure ? error : fileFailure(verb, path, systemWordsFor(error));
  }
}
