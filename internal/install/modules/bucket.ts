// What modules from S3 and from Cloud Storage have in common.
import { causeOf } from "../../diagnostics/diagnostic.ts";
import { Refusal, systemCode } from "../failure.ts";
import { inParallel } from "../installation.ts";
import { Destination } from "../unpack.ts";

export interface Bucket {
  /** As in `s3://modules`. */
  readonly name: string;
  /** What the source names in it: an archive, or the prefix of a folder. */
  readonly path: string;
  keys(prefix: string): Promise<string[]>;
  read(key: string, consume: (content: AsyncIterable<Buffer>) => Promise<void>): Promise<void>;
}

/** Saves the object at the bucket's path as the file `name` in `folder`. */
export function copyObject(bucket: Bucket, folder: string, name: string, signal: AbortSignal): Promise<void> {
  return bucket.read(bucket.path, (content) => new Destination(folder, signal).file(name, 0, content));
}

/** Saves all objects under the bucket's path. */
export async function copyObjects(bucket: Bucket, folder: string, signal: AbortSignal): Promise<void> {
  const prefix = bucket.path.replace(/(?<=[^/])$/, "/");
  // A key that ends in a slash stands for a folder.
  const keys = (await bucket.keys(prefix)).filter((key) => !key.endsWith("/"));
  if (keys.length === 0) throw new Refusal("Module not found", `${bucket.name}/${prefix} holds no objects.`);
  const destination = new Destination(folder, signal);
  const failures: unknown[] = [];
  // A failure waits for the other downloads, so that none writes to a folder that is being removed.
  await inParallel(keys, async (key) => {
    if (failures.length > 0) return;
    await bucket
      .read(key, (content) => destination.file(key.slice(prefix.length), 0, content))
      .catch((error: unknown) => failures.push(error));
  });
  if (failures.length > 0) throw failures[0];
}

/** The clouds' libraries and credentials fail with errors of their own. */
export async function refusingFailures(url: string, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Refusal || (systemCode(error) && "path" in (error as Error))) throw error;
    throw new Refusal("Download failed", `${url}: ${causeOf(error).replace(/\.$/, "")}.`);
  }
}
