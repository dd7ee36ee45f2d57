import { join } from "node:path";
import { compareStrings } from "../addresses/order.ts";
import { causeOf, type Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Codec } from "../platform/codec.ts";
import { temporaryFolder, type RunEnvironment } from "../platform/environment.ts";
import { DEFAULT_WORKSPACE, type Backend, type LockOptions, type StoredState } from "./backend.ts";
import { Encoding } from "./encoding.ts";
import { digestOf } from "./format/state-file.ts";
import { recover, recoverUnlocked, type Location } from "./journal/recover.ts";
import { acquire, release } from "./lock.ts";
import type { Slot, Storage } from "./storage.ts";
import { Store } from "./store.ts";

/** Other tools see only snapshots, so they are frequent. */
const SNAPSHOT_PAUSE = 2000;

/** How long a backend that is away is tried again: long enough for a database's failover. */
const RETRY_FOR = 90_000;

/** Where the files of a run go that do not belong to the backend. */
export interface BackendContext extends RunEnvironment {
  /** For the journals and backups of remote states. */
  readonly dataDirectory: string;
  /** For all that is stored of a state: snapshots, journals, backups and rescue files. */
  readonly codec?: Codec;
  readonly pauseMilliseconds?: number;
  readonly retryMilliseconds?: number;
}

/** Adds the format, the journal and the rules of locking to any storage. No method rejects. */
export class StoredBackend implements Backend {
  constructor(
    private readonly storage: Storage,
    private readonly context: BackendContext,
  ) {}

  get defaultWorkspace(): string | null {
    const { defaultWorkspace = DEFAULT_WORKSPACE } = this.storage;
    return defaultWorkspace;
  }

  read(workspace: string, diagnostics: Diagnostics): Promise<StoredState | undefined> {
    return this.#using(workspace, "Cannot read the state", diagnostics, async (slot) => {
      return (await recoverUnlocked(this.#location(slot), diagnostics))?.stored;
    });
  }

  /** For `init`. A backend in which a workspace must be created before it can be read does that first. */
  async setUp(workspace: string, diagnostics: Diagnostics): Promise<StoredState | undefined> {
    const slot = this.#slot(workspace, diagnostics);
    return slot && (await prepare(slot, "init", diagnostics)) && this.read(workspace, diagnostics);
  }

  open(workspace: string, options: LockOptions, diagnostics: Diagnostics): Promise<Store | undefined> {
    return this.#using(workspace, "Error acquiring the state lock", diagnostics, async (slot) => {
      if (!(await prepare(slot, options.operation, diagnostics))) return undefined;
      let store: Store | undefined;
      const lock = await acquire(slot, options, () => store?.reconnect(), diagnostics);
      if (!lock) return undefined;
      const location = this.#location(slot);
      const read = options.lock ? recover : recoverUnlocked;
      const recovered = await reporting("Cannot read the state", slot, diagnostics, async () => {
        const found = await read(location, diagnostics);
        return found && (await getKey(location, diagnostics)) ? found : undefined;
      });
      if (!recovered) {
        await release(slot, lock, diagnostics);
        return undefined;
      }
      const { directory, pauseMilliseconds = SNAPSHOT_PAUSE, retryMilliseconds = RETRY_FOR } = this.context;
      // When the disk is full, the temporary folder may be on another.
      const files = { backupStem: this.#stem(slot), rescueFolders: [directory, temporaryFolder(this.context)] };
      const waits = { pauseMilliseconds, retryMilliseconds, abandon: options.abandon };
      return (store = new Store({ ...location, ...files, ...waits, lock }, recovered));
    });
  }

  /** The default one first, whether or not it has a state. */
  workspaces(diagnostics: Diagnostics): Promise<string[] | undefined> {
    const first = this.defaultWorkspace;
    const list = async (): Promise<string[]> => {
      const others = (await this.storage.workspaces()).filter((name) => name !== first).sort(compareStrings);
      return first === null ? others : [first, ...others];
    };
    const summary = "Cannot list the workspaces";
    if (first === null) return reporting(summary, { name: "The backend" }, diagnostics, list);
    return this.#using(first, summary, diagnostics, list);
  }

  /** Deletes a workspace's state under its lock, if `allow` agrees on seeing it. */
  async remove(
    workspace: string,
    options: LockOptions,
    allow: (store: Store) => boolean | Promise<boolean>,
    diagnostics: Diagnostics,
  ): Promise<boolean> {
    const store = await this.open(workspace, options, diagnostics);
    if (!store) return false;
    const removed = (await allow(store)) && (await store.remove(diagnostics));
    await store.close(diagnostics);
    return removed;
  }

  /** Whether another machine can learn what a run had under way. */
  async keepsJournal(workspace: string): Promise<boolean> {
    const { journal } = this.storage.slot(workspace);
    try {
      await journal?.prepare();
      await journal?.write("probe", "");
      await journal?.remove(["probe"]);
      return journal !== undefined;
    } catch {
      return false;
    }
  }

  async forceUnlock(workspace: string, id: string, diagnostics: Diagnostics): Promise<boolean> {
    const done = await this.#using(workspace, "Cannot unlock the state", diagnostics, async (slot) => {
      await slot.forceUnlock(id);
      return true;
    });
    return done ?? false;
  }

  #location(slot: Slot): Location {
    return { slot, encoding: new Encoding(slot, this.context.codec), journalPath: `${this.#stem(slot)}.journal` };
  }

  /** What the names of a state's journal and backups start with. */
  #stem({ file, name }: Slot): string {
    return file ?? join(this.context.dataDirectory, "states", `${digestOf(name).slice(0, 16)}.tfstate`);
  }

  #slot(workspace: string, diagnostics: Diagnostics): Slot | undefined {
    try {
      if (!isWorkspaceName(workspace)) throw new Error(WORKSPACE_NAME_RULE);
      return this.storage.slot(workspace);
    } catch (error) {
      diagnostics.error(`Cannot use the workspace "${workspace}"`, `${causeOf(error)}.`);
      return undefined;
    }
  }

  async #using<T>(
    workspace: string,
    summary: string,
    diagnostics: Diagnostics,
    work: (slot: Slot) => Promise<T>,
  ): Promise<T | undefined> {
    const slot = this.#slot(workspace, diagnostics);
    return slot && reporting(summary, slot, diagnostics, () => work(slot));
  }
}

const WORKSPACE_NAME_RULE = "A workspace's name may hold only letters, digits and the characters - _ . ~ $ & + : = @";

/** The name becomes part of a path or a URL. */
function isWorkspaceName(name: string): boolean {
  return /^[\w.~$&+:=@-]+$/.test(name) && !/^\.\.?$/.test(name);
}

function prepare(slot: Slot, operation: string, diagnostics: Diagnostics): Promise<true | undefined> {
  return reporting("Cannot use the workspace", slot, diagnostics, async () => {
    await slot.prepare?.(operation);
    return true as const;
  });
}

function getKey({ slot, encoding }: Location, diagnostics: Diagnostics): Promise<true | undefined> {
  return reporting("Cannot encrypt the state", slot, diagnostics, () => encoding.prepare().then(() => true));
}

async function reporting<T>(
  summary: string,
  slot: Pick<Slot, "name">,
  diagnostics: Diagnostics,
  work: () => Promise<T>,
): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    diagnostics.error(summary, `${slot.name}: ${causeOf(error)}.`);
    return undefined;
  }
}
