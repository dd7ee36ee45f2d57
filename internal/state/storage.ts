// What each kind of backend provides. It moves text and locks, knows nothing of their meaning, and rejects on failure.

export interface Storage {
  /** The name of the default workspace, if it is not "default". Null where there is none. */
  readonly defaultWorkspace?: string | null;
  /** Those that exist beside the default one. */
  workspaces(): Promise<string[]>;
  slot(workspace: string): Slot;
}

/** Where one workspace's snapshot is stored. */
export interface Slot {
  /** For messages, so without credentials. Two slots with one name are the same slot. */
  readonly name: string;
  /** Tells it from the other states of its server, however the server's address is spelt. */
  readonly key: string;
  /** The snapshot's path, if it is a file on this machine. */
  readonly file?: string;
  /** Absent where the backend has no room beside the snapshot. */
  readonly journal?: JournalStorage;
  /** The flag by which a command finds it, where it is not the folder's own. */
  readonly flag?: string;
  /** Where it holds far less than cairn can read. `shareOf` is more than 1 for a snapshot that does not fit. */
  readonly limit?: { readonly advice: string; shareOf(stored: string): number };
  /** Comes before a run that may write, whether or not it locks. It rejects if the operation cannot be done here. */
  prepare?(operation: string): Promise<void>;
  /** Nothing if no snapshot is stored. */
  read(): Promise<string | undefined>;
  /** A backend that keeps the snapshot before this one keeps `backup` in its place, where that is given. */
  write(text: string, backup?: string): Promise<void>;
  remove(): Promise<void>;
  /** Tries once. `onDisconnect` is for a backend whose lock ends with its connection. */
  lock(info: LockInfo, onDisconnect: () => void): Promise<Held | Busy>;
  /** Removes another run's lock, if it has this ID. */
  forceUnlock(id: string): Promise<void>;
}

/** Named texts beside one snapshot: the parts of its journals. A call may be repeated, and may reject with `Denied`. */
export interface JournalStorage {
  /** For messages. */
  readonly name: string;
  /** Makes sure that parts can be listed and removed, before the first is written. */
  prepare(): Promise<void>;
  list(): Promise<string[]>;
  /** A part that has gone since it was listed is left out. */
  read(parts: readonly string[]): Promise<Map<string, string>>;
  write(part: string, text: string): Promise<void>;
  remove(parts: readonly string[]): Promise<void>;
}

export const LOCK_FIELDS = ["ID", "Operation", "Info", "Who", "Version", "Created", "Path"] as const;

/** Who holds a lock, under the names that OpenTofu stores. */
export type LockInfo = Readonly<Record<(typeof LOCK_FIELDS)[number], string>>;

export interface Held {
  readonly kind: "held";
  /** The lock goes with this process, so it is never left behind. */
  readonly endsWithHolder?: boolean;
  /** Takes the lock again if it ended with a connection. Rejects with `LockLost` if it is no longer this run's. */
  verify(): Promise<void>;
  release(): Promise<void>;
}

export interface Busy {
  readonly kind: "busy";
  /** As far as the holder said. */
  readonly holder: Partial<LockInfo>;
  /** The lock goes when its holder's process does, so it is never left behind. */
  readonly endsWithHolder: boolean;
}

export class LockLost extends Error {}

/** The backend did not answer, or could not just then. The same call may work later. */
export class Unreachable extends Error {}

/** The credentials or the settings do not allow it. */
export class Denied extends Error {}

/** The lock of a run that takes none. */
export const NO_LOCK: Held = { kind: "held", verify: async () => {}, release: async () => {} };
