import { createHash } from "node:crypto";
import { once } from "node:events";

export const sha256 = (bytes: Uint8Array | string): string => createHash("sha256").update(bytes).digest("hex");

const CHUNK_BYTES = 4 * 2 ** 20;

/** Reads into one buffer while it hashes the other. A stream would take fresh memory for each chunk, which is slower. */
export async function fileDigest(path: string, algorithm = "sha256"): Promise<string> {
  const hash = createHash(algorithm);
  // Most plans hash no file, and this takes a millisecond to load.
  const { open } = await import("node:fs/promises");
  const file = await open(path);
  try {
    let [chunk, spare] = [await file.read(Buffer.allocUnsafe(CHUNK_BYTES)), Buffer.allocUnsafe(CHUNK_BYTES)];
    while (chunk.bytesRead > 0) {
      const next = file.read(spare);
      hash.update(chunk.buffer.subarray(0, chunk.bytesRead));
      [chunk, spare] = [await next, chunk.buffer];
    }
  } finally {
    await file.close();
  }
  return hash.digest("hex");
}

const THREAD_SCRIPT = `
const { parentPort, workerData: path } = require("node:worker_threads");
const { closeSync, openSync, readSync } = require("node:fs");
const [hash, file, chunk] = [require("node:crypto").createHash("sha256"), openSync(path), Buffer.alloc(2 ** 20)];
for (let size; (size = readSync(file, chunk)) > 0; ) hash.update(chunk.subarray(0, size));
closeSync(file);
parentPort.postMessage(hash.digest("hex"));`;

/** The SHA-256 of a file, on another core. A thread takes about as long to start as 50 MB take to hash. */
export async function fileDigestInThread(path: string): Promise<string> {
  const { Worker } = await import("node:worker_threads");
  const [digest] = (await once(
    new Worker(THREAD_SCRIPT, { eval: true, execArgv: [], workerData: path }),
    "message",
  )) as [string];
  return digest;
}
