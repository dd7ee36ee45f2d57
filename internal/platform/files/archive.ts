// Reads the entries of a tar or zip file as a stream, so an archive of any size takes little memory.
import { createReadStream } from "node:fs";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { crc32, createGunzip } from "node:zlib";

export type ArchiveFormat = "zip" | "tar" | "tar.gz";

export interface ArchiveLimits {
  readonly bytes: number;
  readonly entries: number;
}

export const ARCHIVE_LIMITS: ArchiveLimits = { bytes: 4 * 2 ** 30, entries: 200_000 };

/** Names are as the archive has them, and may lead anywhere. A `mode` of 0 says nothing. */
export type ArchiveEntry = { readonly name: string; readonly mode: number } & (
  | { readonly kind: "folder" | "special file" }
  | { readonly kind: "link" | "hard link"; readonly target: string }
  /** Its content can be read only until the next entry is asked for. */
  | { readonly kind: "file"; readonly content: AsyncIterable<Buffer> }
);

export function archiveEntries(archive: string, format: ArchiveFormat): AsyncIterable<ArchiveEntry> {
  return format === "zip" ? zipEntries(archive) : tarEntries(archive, format === "tar.gz");
}

const FILE_TYPE = 0o170000;
const SYMBOLIC_LINK = 0o120000;
const LONGEST_LINK = 4096;

async function* zipEntries(archive: string): AsyncIterable<ArchiveEntry> {
  const { default: yauzl } = await import("yauzl");
  // The library would refuse the entry "/", which some tools write for the root. Callers check every name.
  const zip = await yauzl.openPromise(archive, { decodeStrings: false });
  for await (const entry of zip.eachEntry()) {
    const name = yauzl.getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, false);
    if (name === "/") continue;
    const mode = entry.externalFileAttributes >>> 16;
    // The library does not compare the checksum.
    const content = async function* (): AsyncIterable<Buffer> {
      let sum = 0;
      for await (const chunk of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
        sum = crc32(chunk, sum);
        yield chunk;
      }
      if (sum !== entry.crc32) throw new Error(`the checksum of ${name} is wrong`);
    };
    if (name.endsWith("/")) yield { kind: "folder", name, mode };
    else if ((mode & FILE_TYPE) === SYMBOLIC_LINK && entry.uncompressedSize < LONGEST_LINK) {
      yield { kind: "link", name, mode, target: await text(content()) };
    } else yield { kind: "file", name, mode, content: content() };
  }
}

async function* tarEntries(archive: string, compressed: boolean): AsyncIterable<ArchiveEntry> {
  const entries = (await import("tar-stream")).default.extract();
  const stages = [createReadStream(archive), ...(compressed ? [createGunzip()] : []), entries];
  // A failure of any stage destroys the last one too, and so ends the loop below with its error.
  pipeline(stages).catch(() => {});
  for await (const entry of entries) {
    const { name, type, mode, linkname } = entry.header;
    if (type === "file") yield { kind: "file", name, mode, content: entry as AsyncIterable<Buffer> };
    else if (type === "symlink") yield { kind: "link", name, mode, target: linkname ?? "" };
    else if (type === "link") yield { kind: "hard link", name, mode, target: linkname ?? "" };
    else yield { kind: type === "directory" ? "folder" : "special file", name, mode };
    entry.resume();
  }
}
