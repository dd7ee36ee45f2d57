// A key in Consul for each workspace. A large state is cut into chunks, and its key then lists them.
import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import type { JsonObject } from "../../values/encodings/json-text.ts";
import { DEFAULT_WORKSPACE } from "../backend.ts";
import { asText, asTexts, recordIn } from "../format/shape.ts";
import { Denied, NO_LOCK, type Busy, type Held, type JournalStorage, type LockInfo } from "../storage.ts";
import type { Slot, Storage } from "../storage.ts";
import { Consul } from "./consul-client.ts";
import { ConsulLock } from "./consul-lock.ts";
import { unzipped } from "./gzip.ts";
import { cut, inParallel, journalInPieces } from "./object-journal.ts";
import type { Options } from "./options.ts";
import { changedMeanwhile } from "./service.ts";

const LARGEST_VALUE = 512 * 1024;
/** A transaction has the same limit as a value, but holds its values in base64. */
const LARGEST_IN_TRANSACTION = 360 * 1024;
/** A transaction takes 64 operations. */
const MOST_REMOVALS = 32;

interface Settings {
  readonly consul: Consul;
  readonly gzip: boolean;
  readonly lock: boolean;
}

export function consulStorage(options: Options): Storage {
  const path = options.required("path");
  if (/^\/|\/\/|(?:^|\/)\.\.?(?:\/|$)/.test(path))
    throw new Error('path must not start with "/", or hold "//", "." or ".." as a folder');
  const consul = new Consul(options);
  const settings = { consul, gzip: options.flag("gzip"), lock: !options.text("lock") || options.flag("lock") };
  return {
    workspaces: async () => (await consul.names(`${path}-env:`)).filter((name) => /^[^/]+$/.test(name)),
    slot: (workspace) => new ConsulSlot(settings, workspace === DEFAULT_WORKSPACE ? path : `${path}-env:${workspace}`),
  };
}

const md5 = (text: string): string => createHash("md5").update(text).digest("hex");

class ConsulSlot implements Slot {
  readonly name: string;
  readonly key: string;
  readonly journal: JournalStorage;
  /** Where the lock, the chunks and the journal are. */
  readonly #folder: string;
  readonly #lock: ConsulLock;
  /** Of what was last read or written. Zero stands for nothing. */
  #index = 0;
  #hash: string | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly path: string,
  ) {
    const { consul } = settings;
    this.key = path + consul.scope;
    this.name = `consul://${consul.host}/${this.key}`;
    this.#folder = path.replace(/\/?$/, "/");
    this.#lock = new ConsulLock(consul, this.#folder);
    const prefix = `${this.#folder}.journal/`;
    const folder = {
      name: `consul://${consul.host}/${prefix}`,
      list: () => consul.names(prefix),
      get: async (part: string) => (await consul.get(prefix + part))?.value,
      put: (part: string, content: Buffer) => consul.put(prefix + part, content),
      delete: (part: string) => consul.delete(prefix + part),
    };
    this.journal = journalInPieces(folder, LARGEST_VALUE);
  }

  async read(): Promise<string | undefined> {
    const { consul } = this.settings;
    const entry = await consul.get(this.path);
    [this.#index, this.#hash] = [entry?.index ?? 0, undefined];
    if (!entry) return undefined;
    const list = entry.value.includes('"current-hash"') ? recordIn(entry.value.toString()) : undefined;
    if (!list?.chunks) return unzipped(entry.value);

    this.#hash = asText(list["current-hash"], "current-hash");
    const chunks = await inParallel(asTexts(list.chunks, "chunks"), async (key) => (await consul.get(key))?.value);
    const text = chunks.every((chunk) => chunk !== undefined) ? unzipped(Buffer.concat(chunks)) : undefined;
    if (text !== undefined && md5(text) === this.#hash) return text;
    // A reader without the lock may find that a write has taken the chunks away.
    if ((await consul.get(this.path))?.index !== entry.index) return this.read();
    throw new Error("A chunk of the state is missing, or does not match the state's hash");
  }

  async write(text: string): Promise<void> {
    const { consul, gzip } = this.settings;
    let value = gzip ? gzipSync(text) : Buffer.from(text);
    const hash = value.length > LARGEST_IN_TRANSACTION ? md5(text) : undefined;
    if (hash) {
      const chunks = cut(value, LARGEST_VALUE).map((bytes, at) => ({ key: `${this.#chunksOf(hash)}${at}`, bytes }));
      await inParallel(chunks, ({ key, bytes }) => consul.put(key, bytes));
      value = Buffer.from(JSON.stringify({ chunks: chunks.map(({ key }) => key), "current-hash": hash }));
    }
    const change = { Verb: "cas", Key: this.path, Index: this.#index, Value: value.toString("base64") };
    const done = await consul.transact(...this.#lock.condition, ...(await this.#removalsBut(hash)), change);
    if (!done) throw changedMeanwhile();
    [this.#index, this.#hash] = [done.index, hash];
  }

  async remove(): Promise<void> {
    const removals = [...(await this.#removalsBut(undefined)), { Verb: "delete", Key: this.path }];
    if (!(await this.settings.consul.transact(...this.#lock.condition, ...removals)))
      throw new Error("The lock was lost");
  }

  async lock(info: LockInfo, onDisconnect: () => void): Promise<Held | Busy> {
    return this.settings.lock ? this.#lock.take({ ...info, Path: this.path }, onDisconnect) : NO_LOCK;
  }

  forceUnlock(id: string): Promise<void> {
    return this.#lock.force(id);
  }

  #chunksOf(hash: string): string {
    return `${this.#folder}tfstate.${hash}/`;
  }

  /** The chunks of the stored state go as it is replaced, and so do those of a write that was cut short. */
  async #removalsBut(kept: string | undefined): Promise<JsonObject[]> {
    const names = await this.settings.consul.names(`${this.#folder}tfstate.`).catch((error: unknown) => {
      if (error instanceof Denied) return [];
      throw error;
    });
    const hashes = new Set([this.#hash, ...names.map((name) => /^([\da-f]{32})\/$/.exec(name)?.[1])]);
    return [...hashes]
      .flatMap((hash) => (hash && hash !== kept ? { Verb: "delete-tree", Key: this.#chunksOf(hash) } : []))
      .slice(0, MOST_REMOVALS);
  }
}
