import { createHash } from "node:crypto";
import { readdirSync, statSync, type BigIntStats } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { compareStrings } from "../../addresses/order.ts";
import { fileDigest, fileDigestInThread, sha256 } from "../../platform/files/digest.ts";
import { getOrAdd } from "../../values/maps.ts";
import { systemCode } from "../failure.ts";
import { readText, writeWhole } from "../files.ts";

interface PackageFile {
  readonly name: string;
  readonly stats: BigIntStats;
}

/**
 * The `h1:` hash of an unpacked provider: the SHA-256 of what `sha256sum` prints for its files. Hashing a large
 * provider takes seconds, so the result is remembered for as long as the files stay the same ones, unchanged.
 */
export async function packageHash(folder: string, cacheDirectory: string): Promise<string> {
  const files = filesIn(folder);
  const identity = identityOf(files);
  const entry = join(cacheDirectory, "hashes-v1", identity);
  const [known = "", seal] = optionally(() => readText(entry))?.split(" ") ?? [];
  if (seal === sha256(identity + known)) return known;
  return getOrAdd(underWay, identity, () => hashAnew(folder, files, entry).finally(() => underWay.delete(identity)));
}

/** Many stacks may ask for the same files at once. */
const underWay = new Map<string, Promise<string>>();

async function hashAnew(folder: string, files: readonly PackageFile[], entry: string): Promise<string> {
  const identity = identityOf(files);
  await sleep(Math.max(0, ...files.map(untilChangesShow)));
  const summary = createHash("sha256");
  for (const file of files) summary.update(`${await digestOf(folder, file)}  ${file.name}\n`);
  const hash = `h1:${summary.digest("base64")}`;
  if (identityOf(filesIn(folder)) === identity)
    optionally(() => writeWhole(entry, `${hash} ${sha256(identity + hash)}`));
  return hash;
}

const LARGE_FILE_BYTES = 64 * 2 ** 20;
let isHashingLargeFile = false;

/** Providers are hashed side by side: one large file on this thread, and each further one on a thread of its own. */
async function digestOf(folder: string, { name, stats }: PackageFile): Promise<string> {
  const path = join(folder, name);
  if (stats.size < LARGE_FILE_BYTES) return fileDigest(path);
  if (isHashingLargeFile) return fileDigestInThread(path);
  isHashingLargeFile = true;
  return fileDigest(path).finally(() => (isHashingLargeFile = false));
}

function filesIn(folder: string, prefix = ""): PackageFile[] {
  return readdirSync(join(folder, prefix), { withFileTypes: true })
    .flatMap((entry) => {
      const name = prefix + entry.name;
      if (entry.isDirectory()) return filesIn(folder, `${name}/`);
      return [{ name, stats: statSync(join(folder, name), { bigint: true }) }];
    })
    .sort((a, b) => compareStrings(a.name, b.name));
}

/** A program can set a file's modification time back, but not its change time. */
function identityOf(files: readonly PackageFile[]): string {
  const lines = files.map(({ name, stats }) => [name, stats.dev, stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs]);
  return sha256(lines.join("\0"));
}

/** Two writes within one tick of a file system's clock leave the same times, so hashing waits for the tick to end. */
function untilChangesShow({ stats }: PackageFile): number {
  const tick = stats.ctimeNs % 1_000_000_000n === 0n ? 2000 : 20;
  return Math.min(tick, Number(stats.ctimeMs) + tick - Date.now());
}

/** A cache that cannot be used costs time and nothing else. */
function optionally<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch (error) {
    if (systemCode(error)) return undefined;
    throw error;
  }
}
