import { createHash } from "node:crypto";
import { constants, createReadStream, lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import * as fs from "node:fs/promises";
import type { Readable } from "node:stream";
import PQueue from "p-queue";
import { Failure, fileFailure, systemWordsFor } from "./failure.ts";
import { localShell } from "./local-shell.ts";
import { decodeNames } from "./names.ts";
import { supervise } from "./supervise.ts";
import type { Access, Command, Content, Entry, Finished, System } from "./system.ts";

/** Up to this size a synchronous read is several times cheaper than a trip through the thread pool. */
const SMALL_FILE = 2 ** 20;
/** Bounds the files that are open at once. */
const largeReads = new PQueue({ concurrency: 4 });

export const sha256 = (bytes: Buffer | string): string => createHash("sha256").update(bytes).digest("hex");

/** The machine that cairn runs on. */
export class LocalSystem implements System {
  readonly uid: number = process.geteuid?.() ?? -1;

  constructor(readonly folder: string) {}

  stat(path: string): Promise<Entry | undefined> {
    return attempt("read", path, () => entryAt(path));
  }

  digest(path: string): Promise<string> {
    return attempt("read", path, () => {
      if (statSync(path).size <= SMALL_FILE) return sha256(readFileSync(path));
      return largeReads.add(async () => {
        const hash = createHash("sha256");
        for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
        return hash.digest("hex");
      });
    });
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

  download(path: string, consume: (bytes: Readable) => Promise<void>): Promise<void> {
    return attempt("copy", path, () => consume(createReadStream(path)));
  }

  create(path: string, content: Content, access: Access): Promise<void> {
    return attempt("write", path, async () => {
      const file = await fs.open(path, "wx", 0);
      try {
        await fs.writeFile(file, Buffer.isBuffer(content) ? content : createReadStream(content.file));
        await grant(file, access);
        await file.sync();
      } finally {
        await file.close();
      }
    });
  }

  async makeFolder(path: string, access: Access): Promise<void> {
    await attempt("create", path, () => fs.mkdir(path, 0o700));
    await this.setAccess(path, access);
  }

  makeLink(path: string, target: string): Promise<void> {
    return attempt("create", path, () => fs.symlink(target, path));
  }

  setAccess(path: string, access: Access): Promise<void> {
    return attempt("set the mode or owner of", path, async () => {
      // Only root can open every file, and only root could be tricked by a link that takes the file's place.
      if (this.uid !== 0) {
        return grant({ chown: (uid, gid) => fs.lchown(path, uid, gid), chmod: (mode) => fs.chmod(path, mode) }, access);
      }
      const file = await fs.open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      await grant(file, access).finally(() => file.close());
    });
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
    return supervise(localShell, { ...command, cwd: command.cwd ?? this.folder });
  }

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
  const common = { mode: stats.mode & 0o7777, uid: stats.uid, gid: stats.gid, size: stats.size };
  if (stats.isSymbolicLink()) return { kind: "link", ...common, target: decodeNames(readlinkSync(path, "buffer")) };
  return { kind: stats.isFile() ? "file" : stats.isDirectory() ? "folder" : "special file", ...common };
}

/** The owner comes first, because changing it clears the set-id bits. */
async function grant(file: Pick<fs.FileHandle, "chown" | "chmod">, { mode, uid, gid }: Access): Promise<void> {
  if (uid !== undefined || gid !== undefined) await file.chown(uid ?? -1, gid ?? -1);
  await file.chmod(mode);
}

async function attempt<T>(verb: string, path: string, act: () => T | Promise<T>): Promise<T> {
  try {
    return await act();
  } catch (error) {
    throw error instanceof Failure ? error : fileFailure(verb, path, systemWordsFor(error));
  }
}
