// An archive as the source of a tree. A plan only reads it. An apply unpacks it where cairn runs, and copies what differs.
import { createReadStream, createWriteStream } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { causeOf } from "../../diagnostics/diagnostic.ts";
import { Failure, fileFailure, systemWordsFor } from "../../platform/failure.ts";
import { archiveEntries, type ArchiveEntry, type ArchiveFormat } from "../../platform/files/archive.ts";
import { getOrAdd } from "../../values/maps.ts";
import type { Machine } from "../machine.ts";
import type { System } from "../system/system.ts";
import { ArchiveIndex, type IndexEntry } from "./archive-index.ts";
import { findSource, type Body } from "./contents.ts";
import type { TreeSource } from "./sync-tree.ts";

/** By the local system, of which a run has one: all its machines share one reading of an archive. */
const opened = new WeakMap<System, Map<string, Promise<ArchiveSource>>>();

export async function openArchive(machine: Machine, source: string, strip: number): Promise<ArchiveSource> {
  const { path } = await findSource(machine, source, "file");
  const version = await versionOf(path);
  const known = getOrAdd(opened, machine.local, () => new Map());
  return getOrAdd(known, `${path} ${version} ${strip}`, async () => {
    const index = await reading(path, machine.signal, (entries) => ArchiveIndex.of(entries, strip));
    return new ArchiveSource(path, version, index);
  });
}

async function versionOf(path: string): Promise<string> {
  const { ino, size, ctimeNs } = await stat(path, { bigint: true }).catch((error: unknown) => {
    throw fileFailure("read", path, systemWordsFor(error));
  });
  return `${ino} ${size} ${ctimeNs}`;
}

const UNSUPPORTED = { xz: "\xfd7zXZ", bzip2: "BZh", zstd: "\x28\xb5\x2f\xfd" };

/** By its first bytes, since a downloaded file may have any name. */
async function formatOf(path: string): Promise<ArchiveFormat> {
  const start = (await buffer(createReadStream(path, { end: 261 }))).toString("latin1");
  if (start.endsWith("ustar")) return "tar";
  if (start.startsWith("PK")) return "zip";
  if (start.startsWith("\x1f\x8b")) return "tar.gz";
  const [packer] = Object.entries(UNSUPPORTED).find(([, magic]) => start.startsWith(magic)) ?? [];
  if (packer === undefined) return "tar";
  throw new Failure("Cannot unpack the archive", `${path} is packed with ${packer}. Use tar, tar.gz or zip.`, "source");
}

async function reading<T>(
  path: string,
  signal: AbortSignal,
  consume: (entries: AsyncIterable<ArchiveEntry>) => Promise<T>,
): Promise<T> {
  async function* entries(): AsyncIterable<ArchiveEntry> {
    for await (const entry of archiveEntries(path, await formatOf(path))) {
      if (signal.aborted) throw new Failure("Interrupted", `The run was stopped while it read ${path}.`);
      yield entry;
    }
  }
  try {
    return await consume(entries());
  } catch (error) {
    if (error instanceof Failure) throw error;
    if (error instanceof Error && "syscall" in error) throw fileFailure("unpack", path, systemWordsFor(error));
    throw new Failure(
      "Damaged archive",
      `${path} is not a valid tar, tar.gz or zip file: ${causeOf(error)}.`,
      "source",
    );
  }
}

class ArchiveSource implements TreeSource {
  #unpacking: Promise<void> | undefined;
  /** Its files are named by their positions in the archive. */
  #folder = "";
  #users = 0;

  constructor(
    readonly path: string,
    private readonly version: string,
    private readonly index: ArchiveIndex,
  ) {}

  async list(inner: string): Promise<ReadonlyMap<string, IndexEntry>> {
    return this.index.folders.get(inner) ?? new Map();
  }

  /** Its content can be read only within `unpacked`. */
  async body(inner: string, { size }: IndexEntry): Promise<Body> {
    const { digest, position } = this.index.entryAt(inner)!.content!;
    const place = (): string => join(this.#folder, String(position));
    return {
      digest,
      size,
      content: {
        get file() {
          return place();
        },
      },
    };
  }

  /** Machines that are served at the same time share one temporary folder. */
  async unpacked(machine: Machine, act: () => Promise<void>): Promise<void> {
    this.#users++;
    try {
      await (this.#unpacking ??= this.#unpack(machine));
      await act();
    } finally {
      if (--this.#users === 0) {
        const folder = this.#folder;
        [this.#unpacking, this.#folder] = [undefined, ""];
        if (folder !== "") await rm(folder, { recursive: true, force: true });
      }
    }
  }

  async #unpack({ local, signal }: Machine): Promise<void> {
    const made = await local.run({ argv: ["mktemp", "-d", "-t", "cairn-archive-XXXXXXXX"], output: "answer" });
    if (made.status !== 0) throw new Failure(`Cannot unpack ${this.path}`, made.errors.trim());
    this.#folder = resolve(local.folder, made.output.trimEnd());
    await reading(this.path, signal, async (entries) => {
      let position = 0;
      for await (const entry of entries) {
        const file = join(this.#folder, String(position++));
        if (entry.kind === "file") await pipeline(entry.content, createWriteStream(file));
      }
    });
    if ((await versionOf(this.path)) === this.version) return;
    throw new Failure(`Cannot unpack ${this.path}`, "It changed while cairn read it. Apply again.", "source");
  }
}
