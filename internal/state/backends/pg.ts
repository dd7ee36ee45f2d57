// A row for each workspace, locked by an advisory lock on its ID that ends with the connection.
import { randomInt } from "node:crypto";
import { hasCode } from "../../platform/files/durable.ts";
import { LARGEST_SNAPSHOT, tooLarge } from "../size.ts";
import { LockLost, Unreachable } from "../storage.ts";
import type { Busy, Held, JournalStorage, LockInfo, Slot, Storage } from "../storage.ts";
import type { Options } from "./options.ts";
import { Session } from "./pg-session.ts";
import { pgJournal, Table, UNDEFINED_TABLE, type WithSession } from "./pg-table.ts";

/** What Terraform and older OpenTofu releases lock while they create a row. */
const OLD_CREATION_KEY = -1;

/** Ends the sessions that hold an advisory lock with these two keys. */
const END_SESSIONS = `
  SELECT pg_terminate_backend(pid) FROM pg_locks
  WHERE locktype = 'advisory' AND classid = $1 AND objid = $2 AND objsubid = 2`;

export function pgStorage(options: Options): Storage {
  const table = new Table(options);
  return {
    workspaces: () =>
      table.briefly(async (session) => {
        await table.prepare(session);
        return (await session.query<{ name: string }>(`SELECT name FROM ${table.sql}`)).rows.map(({ name }) => name);
      }),
    slot: (workspace) => new Row(table, workspace),
  };
}

class Row implements Slot {
  readonly name: string;
  readonly key: string;
  readonly journal: JournalStorage;
  /** The session that has the lock, or had it. Writing through it means that no write outlives the lock. */
  #locked: Session | undefined;
  #retaking: Promise<void> | undefined;
  #creating = false;
  /** The keys of a further lock, by which this run knows its own session from another connection. */
  readonly #token = [randomInt(2 ** 31), randomInt(2 ** 31)];

  constructor(
    private readonly table: Table,
    private readonly workspace: string,
  ) {
    this.name = `${table.name} (workspace ${workspace})`;
    this.key = `${table.config.database}/${table.sql}/${workspace}`;
    this.journal = pgJournal(table, workspace, this.#using);
  }

  readonly #using: WithSession = (work) => (this.#locked ? work(this.#locked) : this.table.briefly(work));

  async read(): Promise<string | undefined> {
    const query = `
      SELECT CASE WHEN octet_length(data) > $2 THEN NULL ELSE coalesce(data, '') END AS data
      FROM ${this.table.sql} WHERE name = $1`;
    try {
      const { rows } = await this.#using((session) =>
        session.query<{ data: string | null }>(query, this.workspace, LARGEST_SNAPSHOT),
      );
      const data = rows[0]?.data;
      if (data === null) throw tooLarge();
      return data;
    } catch (error) {
      if (hasCode(error, UNDEFINED_TABLE)) return undefined;
      throw error;
    }
  }

  write(text: string): Promise<void> {
    const { table, workspace } = this;
    return this.#using(async (session) => {
      if (!this.#locked) await table.prepare(session);
      const upsert = `INSERT INTO ${table.sql} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = $2`;
      const update = `UPDATE ${table.sql} SET data = $2 WHERE name = $1`;
      // In one statement, so that nobody sees the new row before it is locked.
      const insert = this.#creating ? `${upsert} RETURNING pg_try_advisory_lock(id)` : upsert;
      // An upsert alone would use up a number of the sequence with each snapshot.
      if (!(await session.query(update, workspace, text)).rowCount) await session.query(insert, workspace, text);
      // The creation lock stops OpenTofu in every workspace of the table, so it is traded for the new row's own.
      if (this.#creating && (await this.#lockRow(session))) await this.#endCreation(session);
    });
  }

  async remove(): Promise<void> {
    await this.#using((session) => session.query(`DELETE FROM ${this.table.sql} WHERE name = $1`, this.workspace));
  }

  async lock(_info: LockInfo, onDisconnect: () => void): Promise<Held | Busy> {
    this.#locked = await this.#lockedSession(onDisconnect, (session) => this.table.prepare(session));
    if (!this.#locked) return { kind: "busy", holder: {}, endsWithHolder: true };
    return {
      kind: "held",
      endsWithHolder: true,
      verify: async () => {
        if (!this.#locked) throw new LockLost("it was released");
        if (!this.#locked.ended) await this.#locked.query("SELECT");
        else await (this.#retaking ??= this.#retake(onDisconnect).finally(() => (this.#retaking = undefined)));
      },
      release: async () => {
        const session = this.#locked;
        this.#locked = undefined;
        // Closing frees the locks too, but only once the server has noticed.
        await session?.query("SELECT pg_advisory_unlock_all()").catch(() => {});
        session?.close();
      },
    };
  }

  async #retake(onDisconnect: () => void): Promise<void> {
    const session = await this.#lockedSession(onDisconnect, async (fresh) => {
      // The server may not have noticed that the old connection is gone, and then that still has the lock.
      const { rowCount } = await fresh.query(END_SESSIONS, ...this.#token);
      if (rowCount) throw new Unreachable("The server is still ending the connection that had the lock");
    });
    if (!session) throw new LockLost("its connection ended, and another run has taken it since");
    if (this.#locked) this.#locked = session;
    else session.close();
  }

  /** Nothing if another has the lock. */
  async #lockedSession(onEnd: () => void, first: (session: Session) => Promise<void>): Promise<Session | undefined> {
    const session = await Session.open(this.table.config, onEnd);
    let taken = false;
    try {
      await first(session);
      [, taken] = await Promise.all([
        session.query("SELECT pg_try_advisory_lock($1, $2)", ...this.#token),
        this.#take(session),
      ]);
      return taken ? session : undefined;
    } finally {
      if (!taken) session.close();
    }
  }

  /**
   * Whoever created the row may still hold only the creation lock, so that must be free as well. While there is no row,
   * a share of that keeps OpenTofu out, and a lock on the workspace's name keeps cairn out. So the stacks of one run can
   * hold several new workspaces of a table.
   */
  async #take(session: Session): Promise<boolean> {
    const free = `
      SELECT pg_try_advisory_lock_shared($1) AND pg_try_advisory_lock_shared($2)
        AND pg_try_advisory_lock(hashtext($3), hashtext($4)) AS locked`;
    const { creationKey, sql } = this.table;
    if (!(await tryLock(session, free, creationKey, OLD_CREATION_KEY, sql, this.workspace))) return false;
    const existing = await this.#lockRow(session);
    if (existing === undefined) this.#creating = true;
    else await this.#endCreation(session);
    return existing ?? true;
  }

  async #endCreation(session: Session): Promise<void> {
    this.#creating = false;
    const unlock = "SELECT pg_advisory_unlock_shared($1), pg_advisory_unlock_shared($2)";
    await session.query(unlock, this.table.creationKey, OLD_CREATION_KEY);
  }

  /** Nothing if there is no such row. */
  #lockRow(session: Session): Promise<boolean | undefined> {
    const query = `SELECT pg_try_advisory_lock(id) AS locked FROM ${this.table.sql} WHERE name = $1`;
    return tryLock(session, query, this.workspace);
  }

  async forceUnlock(): Promise<void> {
    throw new Error("A lock in PostgreSQL ends with the connection that holds it, and cannot be removed by another");
  }
}

async function tryLock(session: Session, query: string, ...values: unknown[]): Promise<boolean | undefined> {
  return (await session.query<{ locked: boolean }>(query, ...values)).rows[0]?.locked;
}
