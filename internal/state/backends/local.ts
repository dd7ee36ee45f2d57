import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { OWNER_ONLY, readIfPresent, replaceFile } from "../../platform/files/durable.ts";
import { DEFAULT_WORKSPACE } from "../backend.ts";
import { parseLockInfo } from "../lock.ts";
import { LARGEST_SNAPSHOT, tooLarge } from "../size.ts";
import { LockLost, type Busy, type Held, type LockInfo, type Slot, type Storage } from "../storage.ts";
import { LockedFile } from "./locked-file.ts";
import type { Options } from "./options.ts";

export const LOCAL_STATE_FILE = "terraform.tfstate";

/** Flags add two options that no block can set: `all_workspaces` share the `path`, and `backup` is a path or `-`. */
export function localStorage(options: Options): Storage {
  const { directory } = options;
  const folder = resolve(directory, options.text("workspace_dir") ?? `${LOCAL_STATE_FILE}.d`);
  return {
    async workspaces() {
      const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
      return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
    },
    slot(workspace) {
      if (workspace === DEFAULT_WORKSPACE || options.flag("all_workspaces"))
        return new LocalSlot(options.text("path") ?? LOCAL_STATE_FILE, options);
      return new LocalSlot(join(folder, workspace, LOCAL_STATE_FILE), options, join(folder, workspace));
    },
  };
}

class LocalSlot implements Slot {
  readonly name: string;
  readonly key = "";
  readonly file: string;
  readonly flag: string | undefined;
  #locked: LockedFile | undefined;
  readonly #backup: string;
  #backedUp: boolean;

  constructor(
    path: string,
    options: Options,
    private readonly workspaceFolder?: string,
  ) {
    const { directory } = options;
    const file = resolve(directory, path);
    this.name = relative(directory, file);
    // A rename onto a symbolic link would replace the link.
    this.file = existsSync(file) ? realpathSync(file) : file;
    this.flag = options.flag("all_workspaces") ? `-state=${path}` : undefined;
    const backup = options.text("backup");
    this.#backedUp = backup === "-";
    this.#backup = backup && backup !== "-" ? resolve(directory, backup) : `${this.file}.backup`;
  }

  get #lockInfo(): string {
    return join(dirname(this.file), `.${basename(this.file)}.lock.info`);
  }

  /** The backup is written with the first snapshot, by when objects have been changed. */
  async prepare(): Promise<void> {
    if (!this.#backedUp && statSync(this.#backup, { throwIfNoEntry: false })?.isDirectory())
      throw new Error(`Its backup cannot be written, since ${this.#backup} is a folder`);
  }

  async read(): Promise<string | undefined> {
    if ((statSync(this.file, { throwIfNoEntry: false })?.size ?? 0) > LARGEST_SNAPSHOT) throw tooLarge();
    const text = this.#readSteadily();
    if (text === undefined || text.trim() !== "") return text;
    if (this.#locked?.placeholder || !statSync(this.#backup, { throwIfNoEntry: false })?.size) return undefined;
    throw new Error(
      `The state file is empty, but there is a backup in ${basename(this.#backup)}, so a write was probably cut short. ` +
        "Copy the backup over it; the backup may lack the last run's changes. To start anew, delete the empty file",
    );
  }

  /** A reader without the lock may have the file open just as a run rewrites it. */
  #readSteadily(): string | undefined {
    const version = (): unknown => statSync(this.file, { bigint: true, throwIfNoEntry: false })?.ctimeNs;
    for (;;) {
      const before = version();
      const text = readIfPresent(this.file);
      if (version() === before) return text;
    }
  }

  async write(text: string, backup?: string): Promise<void> {
    const previous = this.#backedUp ? undefined : (backup ?? readIfPresent(this.file));
    if (previous?.trim()) replaceFile(this.#backup, previous);
    this.#backedUp = true;
    if (this.#locked) this.#locked.replace(text);
    else replaceFile(this.file, text);
  }

  async remove(): Promise<void> {
    rmSync(this.#lockInfo, { force: true });
    rmSync(this.workspaceFolder ?? this.file, { recursive: true, force: true });
  }

  async lock(info: LockInfo): Promise<Held | Busy> {
    mkdirSync(dirname(this.file), { recursive: true });
    const locked = await LockedFile.take(this.file);
    if (!locked) return { kind: "busy", holder: parseLockInfo(readIfPresent(this.#lockInfo)), endsWithHolder: true };
    const release = async (): Promise<void> => {
      this.#locked = undefined;
      if (locked.isInPlace()) rmSync(this.#lockInfo, { force: true });
      locked.release();
    };
    try {
      writeFileSync(this.#lockInfo, JSON.stringify(info), { mode: OWNER_ONLY });
    } catch (error) {
      await release();
      throw error;
    }
    this.#locked = locked;
    const verify = async (): Promise<void> => {
      if (!locked.isInPlace()) throw new LockLost("the file was deleted or replaced");
    };
    return { kind: "held", endsWithHolder: true, verify, release };
  }

  async forceUnlock(): Promise<void> {
    throw new Error("The lock on a local state ends with the process that holds it, and cannot be removed by another");
  }
}
