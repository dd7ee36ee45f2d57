// A key that a session holds, and a second that says whose it is. The session's ID is the lock's.
import { ExactNumber, type JsonObject } from "../../values/encodings/json-text.ts";
import { parseLockInfo } from "../lock.ts";
import { LockLost, type Busy, type Held, type LockInfo } from "../storage.ts";
import type { Consul } from "./consul-client.ts";
import { forceRecords } from "./lock-records.ts";

/** Consul's own clients take only a key with these flags for a lock. */
const LOCK_FLAGS = new ExactNumber("3304740253564472344");

/** Consul ends a session that was not renewed for between one and two times this. */
const SESSION_SECONDS = 15;
const RENEW_EVERY = 5000;

export class ConsulLock {
  readonly #key: string;
  readonly #infoKey: string;
  #session: string | undefined;
  #renewed = 0;
  #renewal: NodeJS.Timeout | undefined;
  #verifying: Promise<void> | undefined;

  constructor(
    private readonly consul: Consul,
    folder: string,
  ) {
    [this.#key, this.#infoKey] = [`${folder}.lock`, `${folder}.lockinfo`];
  }

  /** What a transaction starts with, so that it fails once the lock is gone. */
  get condition(): JsonObject[] {
    return this.#session ? [{ Verb: "check-session", Key: this.#key, Session: this.#session }] : [];
  }

  async take(info: LockInfo, onDisconnect: () => void): Promise<Held | Busy> {
    if (!(await this.#acquire(info))) {
      const holder = await this.#holder();
      // For a few seconds after a session has ended, nobody holds its lock and nobody gets it.
      return { kind: "busy", holder: holder ?? {}, endsWithHolder: !holder };
    }
    // A failure shows in `verify`.
    this.#renewal = setInterval(() => void this.#renew().catch(() => {}), RENEW_EVERY).unref();
    return {
      kind: "held",
      endsWithHolder: true,
      verify: () => (this.#verifying ??= this.#verify(info, onDisconnect).finally(() => (this.#verifying = undefined))),
      release: async () => {
        clearInterval(this.#renewal);
        if (this.#session) await this.#end(this.#session);
      },
    };
  }

  async force(id: string): Promise<void> {
    const holder = await this.#holder();
    await forceRecords([{ read: async () => holder && JSON.stringify(holder), delete: () => this.#end(id) }], id);
  }

  async #acquire(info: LockInfo): Promise<boolean> {
    const asked = Date.now();
    // Each write names the session, so a delay for a holder that has not noticed its end is not needed.
    const Session = await this.consul.createSession({ Name: "cairn", TTL: `${SESSION_SECONDS}s`, LockDelay: "1ms" });
    const Value = Buffer.from(JSON.stringify({ ...info, ID: Session })).toString("base64");
    const taken = await this.consul.transact(
      { Verb: "lock", Key: this.#key, Session, Flags: LOCK_FLAGS },
      { Verb: "set", Key: this.#infoKey, Value },
    );
    if (taken) [this.#session, this.#renewed] = [Session, asked];
    else await this.consul.destroySession(Session);
    return taken !== undefined;
  }

  async #renew(): Promise<void> {
    const asked = Date.now();
    if (this.#session && (await this.consul.renewSession(this.#session))) this.#renewed = asked;
  }

  /** A session that ran out during an outage is made again. One that someone ended is not. */
  async #verify(info: LockInfo, onDisconnect: () => void): Promise<void> {
    const session = (await this.consul.get(this.#key))?.session;
    if (session === this.#session) return;
    const ranOut = Date.now() - this.#renewed >= SESSION_SECONDS * 1000;
    if (!session && ranOut && (await this.#acquire(info))) return onDisconnect();
    const holder = await this.#holder();
    this.#renewed = Infinity;
    throw new LockLost(holder ? `${holder.Who ?? "another run"} has it now` : "it was removed");
  }

  async #holder(): Promise<Partial<LockInfo> | undefined> {
    const [lock, info] = await Promise.all([this.consul.get(this.#key), this.consul.get(this.#infoKey)]);
    if (!lock?.session) return undefined;
    return { ...parseLockInfo(info?.value.toString()), ID: lock.session };
  }

  async #end(Session: string): Promise<void> {
    await this.consul.transact(
      { Verb: "check-session", Key: this.#key, Session },
      { Verb: "delete", Key: this.#key },
      { Verb: "delete", Key: this.#infoKey },
    );
    await this.consul.destroySession(Session);
  }
}
