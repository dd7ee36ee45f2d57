// An object in Google Cloud Storage for each workspace, locked by a second object that only one run can create.
import { posix } from "node:path";
import type { Busy, Held, JournalStorage, LockInfo, Slot, Storage } from "../storage.ts";
import { ABSENT_GENERATION, GcsBucket } from "./gcs-bucket.ts";
import { forceRecords, takeRecords, type LockRecord } from "./lock-records.ts";
import { objectJournal } from "./object-journal.ts";
import type { Options } from "./options.ts";
import { changedMeanwhile } from "./service.ts";

export function gcsStorage(options: Options): Storage {
  const bucket = new GcsBucket(options);
  // As in OpenTofu, a ".." at its start stays in the objects' names.
  const prefix = posix.normalize(`./${options.text("prefix") ?? ""}/`).replace(/^\.\/$/, "");
  return {
    async workspaces() {
      return (await bucket.names(prefix)).flatMap((name) => /^([^/]+)\.tfstate$/.exec(name)?.[1] ?? []);
    },
    slot: (workspace) => new GcsSlot(bucket, prefix + workspace),
  };
}

class GcsSlot implements Slot {
  readonly name: string;
  readonly key: string;
  readonly journal: JournalStorage;
  readonly #object: string;
  readonly #lock: LockFile;
  /** The version of the state that was last read or written. */
  #generation: string | undefined;

  constructor(
    private readonly bucket: GcsBucket,
    stem: string,
  ) {
    this.#object = `${stem}.tfstate`;
    this.#lock = new LockFile(bucket, `${stem}.tflock`);
    this.key = `${bucket.name}/${this.#object}`;
    this.name = `gs://${this.key}${bucket.host ? ` at ${bucket.host}` : ""}`;
    const prefix = `${this.#object}.journal/`;
    this.journal = objectJournal({
      name: `gs://${bucket.name}/${prefix}`,
      list: () => bucket.names(prefix),
      get: async (part) => (await bucket.get(prefix + part))?.bytes,
      put: (part, content) => bucket.put(prefix + part, content),
      delete: (part) => bucket.delete(prefix + part),
    });
  }

  async read(): Promise<string | undefined> {
    const object = await this.bucket.get(this.#object);
    this.#generation = object ? object.generation : ABSENT_GENERATION;
    return object?.bytes.toString();
  }

  async write(text: string): Promise<void> {
    const generation = await this.bucket.put(this.#object, text, this.#generation);
    if (!generation) throw changedMeanwhile();
    this.#generation = generation;
  }

  remove(): Promise<void> {
    return this.bucket.delete(this.#object);
  }

  /** OpenTofu knows a lock by its object's generation, so that is the ID which serves in both tools. */
  async lock(info: LockInfo): Promise<Held | Busy> {
    const outcome = await takeRecords([this.#lock], { ...info, Path: `gs://${this.bucket.name}/${this.#lock.object}` });
    return outcome.kind === "busy" ? { ...outcome, holder: { ...outcome.holder, ID: this.#lock.generation } } : outcome;
  }

  async forceUnlock(id: string): Promise<void> {
    const lock = this.#lock;
    const read = async (): Promise<string | undefined> =>
      (await lock.read()) === undefined ? undefined : JSON.stringify({ ID: lock.generation });
    await forceRecords([{ read, delete: () => lock.delete() }], id);
  }
}

/** It is stored without the state's key, as in OpenTofu. */
class LockFile implements LockRecord {
  /** Of the lock that was last read. */
  generation: string | undefined;

  constructor(
    private readonly bucket: GcsBucket,
    readonly object: string,
  ) {}

  async create(text: string): Promise<boolean> {
    return (await this.bucket.put(this.object, text, ABSENT_GENERATION, "without key")) !== undefined;
  }

  async read(): Promise<string | undefined> {
    const lock = await this.bucket.get(this.object, "without key");
    this.generation = lock?.generation;
    return lock?.bytes.toString();
  }

  delete(): Promise<void> {
    return this.bucket.delete(this.object, this.generation);
  }
}
