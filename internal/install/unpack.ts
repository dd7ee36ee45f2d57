import { createWriteStream, existsSync, mkdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { causeOf } from "../diagnostics/diagnostic.ts";
import { ARCHIVE_LIMITS, archiveEntries, type ArchiveFormat, type ArchiveLimits } from "../platform/files/archive.ts";
import { Refusal, systemCode } from "./failure.ts";
import { isInside } from "./files.ts";

function leadsOutside(name: string): Refusal {
  return new Refusal("Unsafe archive", `Its entry "${name}" leads outside the folder that it is unpacked in.`);
}

/** The folder that an archive is unpacked in, or a bucket is copied to. Nothing is written outside it, or past the limits. */
export class Destination {
  readonly #root: string;
  readonly #links = new Map<string, string>();
  #bytes = 0;
  #entries = 0;

  constructor(
    folder: string,
    private readonly signal: AbortSignal,
    private readonly limits: ArchiveLimits = ARCHIVE_LIMITS,
  ) {
    mkdirSync(folder, { recursive: true });
    this.#root = realpathSync(folder);
  }

  folder(name: string): void {
    mkdirSync(this.#admit(name), { recursive: true });
  }

  async file(name: string, mode: number, content: AsyncIterable<Buffer>): Promise<void> {
    const path = this.#admit(name);
    mkdirSync(dirname(path), { recursive: true });
    const output = createWriteStream(path, { mode: mode & 0o111 ? 0o755 : 0o644 });
    await pipeline(this.#counted(content), output, { signal: this.signal });
  }

  /** It is made only in `finish`, so no entry is ever written through a link. */
  link(name: string, target: string): void {
    const path = this.#admit(name);
    if (isAbsolute(target) || !isInside(this.#root, resolve(dirname(path), target))) throw leadsOutside(name);
    mkdirSync(dirname(path), { recursive: true });
    this.#links.set(path, target);
  }

  /** A second name for an earlier entry. */
  alias(name: string, earlier: string): void {
    this.link(name, relative(dirname(resolve(this.#root, name)), resolve(this.#root, earlier)));
  }

  finish(): void {
    for (const [path, target] of this.#links) symlinkSync(target, path);
    // Links that each stay inside can lead outside together.
    for (const path of this.#links.keys()) {
      if (!existsSync(path)) rmSync(path);
      else if (!isInside(this.#root, realpathSync.native(path))) throw leadsOutside(relative(this.#root, path));
    }
  }

  #admit(name: string): string {
    if (++this.#entries > this.limits.entries) throw tooLarge(`${this.limits.entries} entries`);
    const path = resolve(this.#root, name);
    if (isAbsolute(name) || name.includes("\0") || !isInside(this.#root, path)) throw leadsOutside(name);
    return path;
  }

  async *#counted(content: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of content) {
      this.#bytes += chunk.length;
      if (this.#bytes > this.limits.bytes) throw tooLarge(`${this.limits.bytes / 2 ** 20} MB`);
      yield chunk;
    }
  }
}

function tooLarge(limit: string): Refusal {
  return new Refusal("Archive too large", `It unpacks to more than the limit of ${limit}.`);
}

/** Streams, so a package of any size takes little memory. After a failure the folder holds a part of it. */
export async function unpack(
  archive: string,
  format: ArchiveFormat,
  folder: string,
  signal: AbortSignal,
  limits: ArchiveLimits = ARCHIVE_LIMITS,
): Promise<void> {
  const destination = new Destination(folder, signal, limits);
  try {
    for await (const entry of archiveEntries(archive, format)) {
      if (entry.kind === "file") await destination.file(entry.name, entry.mode, entry.content);
      else if (entry.kind === "folder") destination.folder(entry.name);
      else if (entry.kind === "link") destination.link(entry.name, entry.target);
      else if (entry.kind === "hard link") destination.alias(entry.name, entry.target);
    }
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Refusal || systemCode(error)) throw error;
    throw new Refusal("Damaged archive", `It is not a valid ${format} file: ${causeOf(error)}.`);
  }
  destination.finish();
}
