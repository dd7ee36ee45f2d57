import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { hasCode, OWNER_ONLY } from "../platform/files/durable.ts";

/** A folder, or a prefix in a bucket, with a folder in it for each run. */
export interface Place {
  readonly name: string;
  /** Its path, if it is a folder. */
  readonly folder?: string;
  create(run: string): Promise<unknown>;
  get(run: string, name: string): Promise<Buffer | undefined>;
  put(run: string, name: string, content: Buffer): Promise<void>;
  delete(run: string, name: string): Promise<void>;
  remove(run: string): Promise<unknown>;
}

export function folderPlace(folder: string): Place {
  return {
    name: folder,
    folder,
    create: (run) => mkdir(join(folder, run), { recursive: true, mode: 0o700 }),
    get: (run, name) =>
      readFile(join(folder, run, name)).catch((error: unknown) =>
        hasCode(error, "ENOENT") ? undefined : Promise.reject(error),
      ),
    // It makes no folder, so a late write does not bring back a run that has been removed.
    async put(run, name, content) {
      const path = join(folder, run, name);
      await writeFile(`${path}.tmp`, content, { mode: OWNER_ONLY, flush: true });
      await rename(`${path}.tmp`, path);
    },
    delete: (run, name) => rm(join(folder, run, name), { force: true }),
    remove: (run) => rm(join(folder, run), { recursive: true, force: true, maxRetries: 3 }),
  };
}
