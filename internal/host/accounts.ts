import type { Command, Finished } from "../platform/processes/supervise.ts";
import type { Namespace } from "./namespace.ts";
import { batched, shared } from "./system/batch.ts";
import { NotReady } from "./system/system.ts";

export interface User {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
  readonly home: string;
  readonly shell: string;
}

export interface Group {
  readonly name: string;
  readonly gid: number;
  readonly members: readonly string[];
}

/** Two fields of shadow(5), as they are written. */
export interface Password {
  readonly hash: string;
  /** The day on which the account expires. */
  readonly expiry: string;
}

function parseUser([name = "", , uid, gid, , home = "", shell = ""]: string[]): User {
  return { name, uid: Number(uid), gid: Number(gid), home, shell };
}

function parseGroup([name = "", , gid, members = ""]: string[]): Group {
  return { name, gid: Number(gid), members: members.split(",").filter(Boolean) };
}

function rowsOf(text: string): string[][] {
  const rows = text.split(/\r?\n/).map((line) => line.split(":"));
  return rows.filter(([name = "", , id = ""]) => !name.startsWith("#") && /^\d+$/.test(id));
}

/** The part of a `Machine` that accounts are read through. */
interface AccountSource {
  readonly namespace: Namespace;
  text(path: string): Promise<string | undefined>;
  run(command: Command): Promise<Finished>;
}

/** A machine's users and groups, read anew for every question, since any earlier resource may have changed them. */
export class Accounts {
  /** By name or id. */
  readonly user: (key: string) => Promise<User | undefined>;
  readonly group: (key: string) => Promise<Group | undefined>;
  /** By name. Only root can read it. */
  readonly password: (name: string) => Promise<Password | undefined>;
  readonly groups: () => Promise<Group[]>;

  constructor(private readonly machine: AccountSource) {
    this.user = batched((keys) => this.#lookUp("passwd", keys, parseUser));
    this.group = batched((keys) => this.#lookUp("group", keys, parseGroup));
    this.password = batched(async () => {
      const rows = ((await machine.text("/etc/shadow")) ?? "").split("\n").map((line) => line.split(":"));
      return new Map(rows.reverse().map(([name = "", hash = "", , , , , , expiry = ""]) => [name, { hash, expiry }]));
    });
    this.groups = shared(async () => rowsOf((await machine.text("/etc/group")) ?? "").map(parseGroup));
  }

  async #lookUp<T>(database: string, keys: readonly string[], parse: (row: string[]) => T): Promise<Map<string, T>> {
    const found = new Map<string, T>();
    const add = (text: string): void => {
      for (const row of rowsOf(text))
        for (const key of [row[0], row[2]]) if (key !== undefined && !found.has(key)) found.set(key, parse(row));
    };
    add((await this.machine.text(`/etc/${database}`)) ?? "");
    const missing = keys.filter((key) => !found.has(key));
    // The running system may know more, from a directory service.
    if (missing.length > 0 && this.machine.namespace.root === undefined) {
      add((await this.machine.run({ argv: ["getent", database, ...missing], output: "answer" })).output);
    }
    return found;
  }

  async requireUser(key: string, argument: string): Promise<User> {
    const user = await this.user(key);
    if (!user) throw this.missing("user", key, argument);
    return user;
  }

  async groupsOf(user: string): Promise<Group[]> {
    return (await this.groups()).filter(({ members }) => members.includes(user));
  }

  missing(kind: "user" | "group", key: string, argument: string): NotReady {
    const detail = `There is no ${kind} "${key}" on ${this.machine.namespace.name}. Correct the name, or add a host_${kind}.`;
    return new NotReady(`The ${kind} does not exist`, detail, argument);
  }
}
