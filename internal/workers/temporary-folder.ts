// The folder of a worker's copy. It is locked while in use, so that the next worker can tell one that was left behind.
import { lstatSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder, type RunEnvironment } from "../platform/environment.ts";
import { attempt, statusOf } from "../stack/files.ts";
import { LockedFile } from "../state/backends/locked-file.ts";
import { isRunId } from "./store.ts";

/** It has content only once it is locked, so a folder that is just being made is never taken for abandoned. */
const LOCK_FILE = "cairn-worker.lock";

export const isRescueFile = (name: string): boolean => /^errored.*\.tfstate/.test(name);

export class TemporaryFolder {
  private constructor(
    readonly path: string,
    private readonly lock: LockedFile | undefined,
  ) {}

  static async make(worker: RunEnvironment, run: string): Promise<TemporaryFolder> {
    const path = realpathSync(mkdtempSync(join(temporaryFolder(worker), `${run}-`)));
    const lock = await LockedFile.take(join(path, LOCK_FILE));
    writeFileSync(join(path, LOCK_FILE), `${process.pid}\n`);
    return new TemporaryFolder(path, lock);
  }

  /** Removes those of this user's workers that have died. Gives the ones that stay. */
  static async removeAbandoned(worker: RunEnvironment): Promise<string[]> {
    const parent = temporaryFolder(worker);
    const names = attempt(() => readdirSync(parent)) ?? [];
    const kept: string[] = [];
    for (const name of names.filter((each) => isRunId(each.replace(/-\w{6}$/, "")))) {
      const path = join(parent, name);
      const status = lstatSync(path, { throwIfNoEntry: false });
      const isOurs = status?.isDirectory() && status.uid === process.getuid?.();
      if (!isOurs || !statusOf(join(path, LOCK_FILE))?.size) continue;
      // Another worker may have just removed it.
      const lock = await LockedFile.take(join(path, LOCK_FILE)).catch(() => undefined);
      if (lock && !new TemporaryFolder(path, lock).remove()) kept.push(path);
    }
    return kept;
  }

  /** It stays if it may hold the only record of some objects, or if it cannot be emptied. */
  remove(): boolean {
    const removed = attempt(() => {
      if (hasUnsavedResults(this.path)) return false;
      rmSync(this.path, { recursive: true, force: true });
      return true;
    });
    this.lock?.release();
    return removed ?? false;
  }
}

/** A journal outlives only a run that did not save its state. Node's own recursive listing follows links. */
function hasUnsavedResults(folder: string): boolean {
  return readdirSync(folder, { withFileTypes: true }).some((entry) =>
    entry.isDirectory()
      ? hasUnsavedResults(join(folder, entry.name))
      : isRescueFile(entry.name) || entry.name.endsWith(".tfstate.journal"),
  );
}
