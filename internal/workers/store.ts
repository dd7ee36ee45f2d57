// What a run keeps in `-store`, since Temporal's history is small and in the clear.
import { createHmac, randomBytes } from "node:crypto";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { constants, gunzip, gzip } from "node:zlib";
import { causeOf } from "../diagnostics/diagnostic.ts";
import { decryptGcm, encryptGcm } from "../platform/codec.ts";
import type { RunEnvironment } from "../platform/environment.ts";
import { sha256 } from "../platform/files/digest.ts";
import type { Digest } from "./history.ts";
import { folderPlace, type Place } from "./place.ts";

/** Its message holds no value, so it may pass through Temporal. */
export class StoreError extends Error {}

/** Rejects with a `StoreError`. */
export async function openPlace(given: string, context: RunEnvironment): Promise<Place> {
  if (given.startsWith("s3://"))
    return failing(given, async () => (await import("./place-s3.ts")).s3Place(given, context));
  if (given === "" || given.includes("://")) throw new StoreError("-store takes a folder, or s3://BUCKET/PREFIX");
  return folderPlace(resolve(context.directory, given));
}

async function failing<T>(place: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw new StoreError(`${place}: ${causeOf(error).replace(/\.$/, "")}`);
  }
}

/** The name becomes part of a path, and a whole folder is removed by it. */
export const isRunId = (id: string): boolean => /^cairn-[\da-f]{16}$/.test(id);
export const newRunId = (): string => `cairn-${randomBytes(8).toString("hex")}`;

/** Without it, a digest in the history would confirm a guess at a small content. */
const SALT_BYTES = 32;

/**
 * One run's objects. Each is encrypted with a key that comes from its digest, and is named by the digest of that, so the
 * store alone tells nothing. Where the run has a key of its own, the store and the history together tell nothing either.
 * All methods reject with a `StoreError`.
 */
export class RunStore {
  constructor(
    readonly place: Place,
    readonly run: string,
    private readonly key: Buffer = Buffer.alloc(0),
  ) {
    if (!isRunId(run)) throw new StoreError(`"${run}" is not the ID of a run`);
  }

  withKey(key: Buffer | undefined): RunStore {
    return new RunStore(this.place, this.run, key);
  }

  async put(content: Uint8Array): Promise<Digest> {
    const packed = await promisify(gzip)(content, { level: constants.Z_BEST_SPEED });
    const salted = Buffer.concat([randomBytes(SALT_BYTES), packed]);
    const digest = sha256(salted);
    await this.#use(() => this.place.put(this.run, sha256(digest), encryptGcm(this.#keyFor(digest), salted)));
    return digest;
  }

  get(digest: Digest): Promise<Buffer> {
    return this.#use(async () => {
      const name = sha256(digest);
      const stored = await this.place.get(this.run, name);
      if (!stored)
        throw new Error(`${this.run}/${name} is not there. The command and all workers need the same -store`);
      const salted = this.#decrypted(stored, digest);
      if (!salted || sha256(salted) !== digest)
        throw new Error(`${this.run}/${name} does not match its digest: it has been changed`);
      return promisify(gunzip)(salted.subarray(SALT_BYTES));
    });
  }

  putJson(content: unknown): Promise<Digest> {
    return this.put(Buffer.from(JSON.stringify(content)));
  }

  /** Its digest vouches that cairn wrote it. */
  async getJson<T>(digest: Digest): Promise<T> {
    return JSON.parse((await this.get(digest)).toString()) as T;
  }

  /** A worker that cannot reach Temporal shows here that it is still at work. Each sign differs from the last. */
  giveSign(owner: string): Promise<void> {
    return this.#use(() => this.place.put(this.run, signName(owner), randomBytes(16)));
  }

  async lastSign(owner: string): Promise<string | undefined> {
    return (await this.#use(() => this.place.get(this.run, signName(owner))))?.toString("hex");
  }

  withdrawSign(owner: string): Promise<void> {
    return this.#use(() => this.place.delete(this.run, signName(owner)));
  }

  async create(): Promise<void> {
    await this.#use(() => this.place.create(this.run));
  }

  async remove(): Promise<void> {
    await this.#use(() => this.place.remove(this.run));
  }

  #keyFor(digest: Digest): Buffer {
    return createHmac("sha256", this.key).update(digest).digest();
  }

  #decrypted(stored: Buffer, digest: Digest): Buffer | undefined {
    try {
      return decryptGcm(this.#keyFor(digest), stored);
    } catch {
      return undefined;
    }
  }

  #use<T>(work: () => Promise<T>): Promise<T> {
    return failing(this.place.name, work);
  }
}

const signName = (owner: string): string => `alive-${sha256(owner)}`;
