// The table of states, as OpenTofu lays it out, and cairn's table of journals beside it.
import pg, { type ClientConfig } from "pg";
import { causeOf } from "../../diagnostics/diagnostic.ts";
import { hasCode } from "../../platform/files/durable.ts";
import { Denied, type JournalStorage } from "../storage.ts";
import { isTrue, type Options } from "./options.ts";
import { connectionConfig } from "./pg-connection.ts";
import { Session } from "./pg-session.ts";

export const UNDEFINED_TABLE = "42P01";

/** IF NOT EXISTS alone fails when two runs get there at once. */
const ONE_AT_A_TIME = "SELECT pg_advisory_xact_lock(hashtext('cairn'), 0)";

/** Who may read and who may change a table, each as GRANT spells them. */
const GRANTS = `
  SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role, privilege_type AS privilege
  FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
  WHERE oid = to_regclass($1) AND privilege_type IN ('SELECT', 'UPDATE')`;

export class Table {
  /** Its name as SQL, and the journal table's. */
  readonly sql: string;
  readonly journalSql: string;
  readonly name: string;
  readonly journalName: string;
  /** Locked in place of the ID of a row that does not exist yet. */
  readonly creationKey: number;
  readonly config: ClientConfig;
  readonly #schema: string;

  constructor(private readonly options: Options) {
    const table = options.text("table_name", "PG_TABLE_NAME") ?? "states";
    const journal = `cairn_journal_${table}`;
    this.#schema = options.text("schema_name", "PG_SCHEMA_NAME") ?? "terraform_remote_state";
    this.config = connectionConfig(options.text("conn_str", "PG_CONN_STR") ?? "", options);
    const { host, port, database = "" } = this.config;
    const [schemaSql, schemaName] = [
      pg.escapeIdentifier(this.#schema),
      `postgres://${host}:${port}/${database}/${this.#schema}`,
    ];
    [this.sql, this.name] = [`${schemaSql}.${pg.escapeIdentifier(table)}`, `${schemaName}.${table}`];
    [this.journalSql, this.journalName] = [`${schemaSql}.${pg.escapeIdentifier(journal)}`, `${schemaName}.${journal}`];
    this.creationKey = -fnv1(`${this.#schema}\0${table}`);
  }

  /** On a connection of its own. */
  async briefly<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const session = await Session.open(this.config);
    try {
      return await work(session);
    } finally {
      session.close();
    }
  }

  /** Where the table exists nothing is created, so a role without that right will do. */
  async prepare(session: Session): Promise<void> {
    const { options, sql } = this;
    const { rows } = await session.query<{ has_table: boolean; has_schema: boolean }>(
      "SELECT to_regclass($1) IS NOT NULL AS has_table, EXISTS (SELECT FROM pg_namespace WHERE nspname = $2) AS has_schema",
      sql,
      this.#schema,
    );
    if (rows[0]?.has_table) return;
    const index = pg.escapeIdentifier(options.text("index_name", "PG_INDEX_NAME") ?? "states_by_name");
    const id = "id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY";
    const statements = [
      ONE_AT_A_TIME,
      !rows[0]?.has_schema &&
        !this.#skips("schema") &&
        `CREATE SCHEMA IF NOT EXISTS ${pg.escapeIdentifier(this.#schema)}`,
      !this.#skips("table") && "CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint",
      !this.#skips("table") && `CREATE TABLE IF NOT EXISTS ${sql} (${id}, name text UNIQUE, data text)`,
      !this.#skips("index") && `CREATE UNIQUE INDEX IF NOT EXISTS ${index} ON ${sql} (name)`,
    ];
    await session.query(statements.filter(Boolean).join(";"));
  }

  /** A journal holds what the state does, so a new table is open to the same roles as the table of states. */
  async createJournal(session: Session): Promise<void> {
    const { sql, journalSql } = this;
    const missing = `the table ${journalSql} does not exist`;
    if (this.#skips("table")) throw new Denied(`${missing}, and skip_table_creation is set`);
    const [secured, grants] = await Promise.all([
      session.query("SELECT FROM pg_class WHERE oid = to_regclass($1) AND relrowsecurity", sql),
      session.query<{ role: string; privilege: string }>(GRANTS, sql),
    ]);
    if (secured.rowCount) throw new Denied(`${missing}, and needs the row security policies that ${sql} has`);
    const columns = "workspace text, part text, data text NOT NULL, PRIMARY KEY (workspace, part)";
    const statements = [
      ONE_AT_A_TIME,
      `CREATE TABLE IF NOT EXISTS ${journalSql} (${columns})`,
      // A role that is given the states later can then see that there is a journal which it may not read.
      `GRANT SELECT (workspace, part) ON ${journalSql} TO PUBLIC`,
      ...grants.rows.map(({ role, privilege }) => {
        return `GRANT ${privilege === "SELECT" ? "SELECT" : "INSERT, DELETE"} ON ${journalSql} TO ${role}`;
      }),
    ];
    await session.query(statements.join(";"));
  }

  #skips(what: string): boolean {
    return isTrue(this.options.text(`skip_${what}_creation`, `PG_SKIP_${what.toUpperCase()}_CREATION`));
  }
}

/** The 32-bit FNV-1 hash. */
function fnv1(text: string): number {
  return Buffer.from(text).reduce((hash, byte) => Math.imul(hash, 0x01000193) ^ byte, 0x811c9dc5) >>> 0;
}

const INSUFFICIENT_PRIVILEGE = "42501";

export type WithSession = <T>(work: (session: Session) => Promise<T>) => Promise<T>;

/** A row for each part of a workspace's journals. */
export function pgJournal(table: Table, workspace: string, withSession: WithSession): JournalStorage {
  const sql = table.journalSql;
  const using: WithSession = (work) =>
    withSession(work).catch((error: unknown) => {
      throw hasCode(error, INSUFFICIENT_PRIVILEGE) ? new Denied(causeOf(error)) : error;
    });
  const remove = async (session: Session, parts: readonly string[]): Promise<void> => {
    await session.query(`DELETE FROM ${sql} WHERE workspace = $1 AND part = ANY($2)`, workspace, parts);
  };
  return {
    name: `${table.journalName} (workspace ${workspace})`,
    prepare: () =>
      using(async (session) => {
        try {
          await remove(session, []);
        } catch (error) {
          if (!hasCode(error, UNDEFINED_TABLE)) throw error;
          await table.prepare(session);
          await table.createJournal(session);
        }
      }),
    list: () =>
      using(async (session) => {
        try {
          const { rows } = await session.query<{ part: string }>(
            `SELECT part FROM ${sql} WHERE workspace = $1`,
            workspace,
          );
          return rows.map(({ part }) => part);
        } catch (error) {
          if (hasCode(error, UNDEFINED_TABLE)) return [];
          if (!hasCode(error, INSUFFICIENT_PRIVILEGE)) throw error;
          // The table is there, so other roles may have left results in it.
          throw new Error(`${causeOf(error)}. This role needs SELECT on ${sql}, as on the table of states`);
        }
      }),
    read: (parts) =>
      using(async (session) => {
        const query = `SELECT part, data FROM ${sql} WHERE workspace = $1 AND part = ANY($2)`;
        const { rows } = await session.query<{ part: string; data: string }>(query, workspace, parts);
        return new Map(rows.map(({ part, data }) => [part, data]));
      }),
    write: (part, text) =>
      using(async (session) => {
        const insert = `INSERT INTO ${sql} (workspace, part, data) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`;
        await session.query(insert, workspace, part, text);
      }),
    remove: (parts) => using((session) => remove(session, parts)),
  };
}
