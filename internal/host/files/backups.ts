// Copies of what an apply overwrites or removes. They may hold secrets, so their folder is closed to others and to git.
import { createWriteStream } from "node:fs";
import { appendFile, chmod, mkdir, mkdtemp, readdir, readFile, symlink } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { pipeline } from "node:stream/promises";
import { DataKey, encryptFile } from "../../platform/codec.ts";
import { Failure, systemWordsFor } from "../../platform/failure.ts";
import { requireUtf8 } from "../../platform/files/names.ts";
import type { Machine } from "../machine.ts";
import type { Address } from "../namespace.ts";
import type { Entry } from "../system/system.ts";

export const USUAL_BACKUP_FOLDER = ".cairn-backups";

/** How the name of each backup starts, as a pattern and as git spells one. */
const STAMP = /^\d{8}T\d{6}Z-/;
const STAMP_RULE = `/${"[0-9]".repeat(8)}T${"[0-9]".repeat(6)}Z-*/`;

const namePart = (text: string): string => (text.match(/[\w.-]+/g) ?? []).join("_").slice(0, 100);

/** Makes a private folder for one operation's copies, named as in `20260105T093000Z-web1-Xk3f9a`. */
async function newBackup(folder: string, { machine, root }: Address): Promise<string> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await protect(folder, await readdir(folder));
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const origin = [machine, basename(root ?? "")].map(namePart).filter(Boolean);
  return mkdtemp(join(folder, `${[time, ...origin].join("-")}-`));
}

/** For backups that are there already. A run that makes none goes on even if this fails. */
export async function protectExisting(folder: string): Promise<void> {
  const names = await readdir(folder).catch(() => []);
  if (names.some((name) => STAMP.test(name))) await protect(folder, names).catch(() => undefined);
}

/** `backup_directory` may name a folder that holds other things, and those stay as they are. */
async function protect(folder: string, names: readonly string[]): Promise<void> {
  const isUsual = basename(folder) === USUAL_BACKUP_FOLDER;
  const rule = isUsual || names.every((name) => STAMP.test(name)) ? "*" : STAMP_RULE;
  const file = join(folder, ".gitignore");
  const text = names.includes(".gitignore") ? await readFile(file, "utf8") : "";
  if (text.split(/\r?\n/).some((line) => line === "*" || line === rule)) return;
  await appendFile(file, `${/[^\n]$/.test(text) ? "\n" : ""}${rule}\n`);
  if (isUsual) await chmod(folder, 0o700);
}

const LONGEST_NAME = 255;

/** The ending keeps anyone from copying it back as it is. A name that has no room for one goes without. */
function encryptedName(path: string): string {
  return Buffer.byteLength(basename(`${path}.encrypted`)) <= LONGEST_NAME ? `${path}.encrypted` : path;
}

/** Copies of what one operation overwrites or removes, in a private folder where cairn runs. */
export class Backups {
  #folder: string | undefined;
  readonly #copies: string[] = [];

  constructor(private readonly machine: Machine) {}

  /** The one copy, or the folder that holds them all. */
  get location(): string | undefined {
    const path = this.#copies.length > 1 ? this.#folder : this.#copies[0];
    if (path === undefined) return undefined;
    const near = relative(this.machine.local.folder, path);
    return near.startsWith("..") ? path : near;
  }

  async save(path: string, entry: Entry): Promise<void> {
    if (entry.kind !== "file" && entry.target === undefined) return;
    requireUtf8("back up", path, entry.target);
    const { backupFolder, codec, namespace, system } = this.machine;
    try {
      this.#folder ??= await newBackup(backupFolder, namespace.address);
      const base = namespace.root ?? namespace.folder;
      const key = entry.target === undefined ? await DataKey.of(codec) : undefined;
      const place = join(this.#folder, path.startsWith(`${base}/`) ? path.slice(base.length) : path);
      const copy = key ? encryptedName(place) : place;
      await mkdir(dirname(copy), { recursive: true, mode: 0o700 });
      if (entry.target !== undefined) await symlink(entry.target, copy);
      else
        await system.download(path, (bytes) =>
          pipeline(key ? encryptFile(bytes, key) : bytes, createWriteStream(copy, { mode: 0o600, flush: true })),
        );
      this.#copies.push(copy);
    } catch (error) {
      const cause = error instanceof Failure ? error.detail : `The system says: ${systemWordsFor(error)}.`;
      throw new Failure(`Cannot back up ${path}`, `${cause} It is left as it is. Backups go to ${backupFolder}.`);
    }
  }
}
