// What an archive would unpack to. Its names are only ever keys here, so a bad one is refused before it is a path.
import { createHash } from "node:crypto";
import { basename, dirname } from "node:path/posix";
import { Failure } from "../../platform/failure.ts";
import { ARCHIVE_LIMITS, type ArchiveEntry } from "../../platform/files/archive.ts";
import type { SourceEntry } from "./sync-tree.ts";

export interface IndexEntry extends SourceEntry {
  /** Of a file: its SHA-256, and the number of the archive's entry that holds its content. */
  readonly content?: { readonly digest: string; readonly position: number };
}

const LONGEST_PATH = 4096;
const MOST_LINKS = 40;

const refusal = (name: string, complaint: string): Failure =>
  new Failure("Cannot unpack the archive", `Its entry ${JSON.stringify(name.slice(0, 200))} ${complaint}.`, "source");

const tooLarge = (limit: string): Failure =>
  new Failure("Archive too large", `It unpacks to more than the limit of ${limit}.`, "source");

/** As in tar, a leading `.` counts as a component. Gives `/a/b`, or nothing for the folder itself. */
function innerPath(name: string, strip: number): string {
  const components = name.split("/").filter(Boolean);
  if (name.startsWith("/") || components.includes("..")) throw refusal(name, "leads outside the folder");
  if (/[\0\uFFFD]/.test(name) || name.length > LONGEST_PATH)
    throw refusal(name, "has a name that is too long or not UTF-8");
  return components
    .slice(strip)
    .map((component) => (component === "." ? "" : `/${component}`))
    .join("");
}

const parentOf = (inner: string): string => dirname(inner).replace(/^\/$/, "");

export class ArchiveIndex {
  /** What is in each folder, by name. */
  readonly folders = new Map<string, Map<string, IndexEntry>>([["", new Map()]]);
  /** By their names before any is stripped, for the hard links. */
  readonly #files = new Map<string, IndexEntry>();
  #bytes = 0;
  #entries = 0;

  private constructor(private readonly strip: number) {}

  static async of(entries: AsyncIterable<ArchiveEntry>, strip: number): Promise<ArchiveIndex> {
    const index = new ArchiveIndex(strip);
    let position = 0;
    for await (const entry of entries) await index.#add(entry, position++);
    index.#check();
    return index;
  }

  entryAt(inner: string): IndexEntry | undefined {
    return this.folders.get(parentOf(inner))?.get(basename(inner));
  }

  async #add(entry: ArchiveEntry, position: number): Promise<void> {
    const inner = innerPath(entry.name, this.strip);
    const indexed = await this.#read(entry, position);
    if (indexed.kind === "file") this.#files.set(innerPath(entry.name, 0), indexed);
    this.#count(indexed.kind === "file" && entry.kind === "hard link" ? indexed.size : 0, 1);
    if (inner !== "") this.#put(inner, indexed, entry.name);
  }

  async #read(entry: ArchiveEntry, position: number): Promise<IndexEntry> {
    const mode = entry.mode & 0o777;
    switch (entry.kind) {
      case "folder":
        return { kind: "folder", mode: mode || 0o755, size: 0 };
      case "link":
        return { kind: "link", mode, size: 0, target: entry.target };
      case "special file":
        throw refusal(entry.name, "is not a plain file, a folder or a link");
      case "hard link": {
        const earlier = this.#files.get(innerPath(entry.target, 0));
        if (!earlier) throw refusal(entry.name, "is a hard link to a file that the archive does not have");
        return earlier;
      }
      case "file": {
        const hash = createHash("sha256");
        let size = 0;
        for await (const chunk of entry.content) {
          this.#count(chunk.length, 0);
          size += chunk.length;
          hash.update(chunk);
        }
        return { kind: "file", mode: mode || 0o644, size, content: { digest: hash.digest("hex"), position } };
      }
    }
  }

  #count(bytes: number, entries: number): void {
    if ((this.#bytes += bytes) > ARCHIVE_LIMITS.bytes) throw tooLarge(`${ARCHIVE_LIMITS.bytes / 2 ** 30} GB`);
    if ((this.#entries += entries) > ARCHIVE_LIMITS.entries) throw tooLarge(`${ARCHIVE_LIMITS.entries} entries`);
  }

  /** A later entry takes the place of an earlier one, but nothing is ever unpacked through a link. */
  #put(inner: string, entry: IndexEntry, name: string): void {
    const parent = parentOf(inner);
    if (!this.folders.has(parent)) {
      this.#count(0, 1);
      this.#put(parent, { kind: "folder", mode: 0o755, size: 0 }, name);
    }
    const earlier = this.entryAt(inner);
    if (earlier && (earlier.kind === "folder") !== (entry.kind === "folder")) {
      throw refusal(
        name,
        `needs ${inner.slice(1)} to be a ${entry.kind}, and an earlier one makes it a ${earlier.kind}`,
      );
    }
    this.folders.get(parent)?.set(basename(inner), entry);
    if (entry.kind === "folder" && !earlier) this.folders.set(inner, new Map());
  }

  #check(): void {
    // Otherwise a slip would take the old release away, and put nothing in its place.
    if (this.folders.get("")?.size === 0) {
      const detail = this.strip > 0 ? "strip_components leaves none of its entries." : "It has no entries.";
      throw new Failure("The archive has nothing to unpack", detail, "source");
    }
    for (const [folder, entries] of this.folders) {
      for (const [name, { target }] of entries) {
        if (target === undefined || this.#staysInside(folder, target)) continue;
        throw refusal(`${folder}/${name}`.slice(1), "is a link that leads outside the folder, or in a loop");
      }
    }
  }

  /** Links that each stay inside can lead outside together, so they are followed as the system would. */
  #staysInside(folder: string, target: string): boolean {
    const ahead: string[] = [];
    let [current, links] = [folder, 0];
    const follow = (next: string): boolean => {
      ahead.push(...next.split("/").reverse());
      return !next.startsWith("/") && ++links <= MOST_LINKS;
    };
    if (target.length > LONGEST_PATH || !follow(target)) return false;
    for (let component; (component = ahead.pop()) !== undefined;) {
      if (component === "" || component === ".") continue;
      if (component === ".." && current === "") return false;
      const next = this.folders.get(current)?.get(component)?.target;
      if (next === undefined) current = component === ".." ? parentOf(current) : `${current}/${component}`;
      else if (!follow(next)) return false;
    }
    return true;
  }
}
