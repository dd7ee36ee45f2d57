import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { JsonObject } from "../values/encodings/json-text.ts";
import type { Intent, State, StateWriter } from "./state.ts";

/** Which backend, and its complete configuration. It may hold credentials. */
export interface BackendSettings {
  readonly type: string;
  readonly config: JsonObject;
}

export const DEFAULT_WORKSPACE = "default";

/** A snapshot together with its journal. */
export interface StoredState {
  /** Empty when nothing is stored yet. */
  readonly state: State;
  readonly exists: boolean;
  /** Differs whenever the lineage, the serial or the content does, and is the same for any state that does not exist. */
  readonly digest: string;
  /** Calls that an earlier run began and never saw the end of. */
  readonly unsettled: readonly Intent[];
}

export interface LockOwner {
  /** Goes into the lock. No two holders have the same. */
  readonly name: string;
  /** The caller vouches that these holders have ended, so a lock that one of them left is removed. */
  readonly dead: readonly string[];
}

export interface LockOptions {
  /** False under `-lock=false`. */
  readonly lock: boolean;
  readonly timeoutMilliseconds: number;
  /** What others are told that the holder is doing, as in `apply`. */
  readonly operation: string;
  readonly owner?: LockOwner;
  /** Ends the wait for the lock. */
  readonly stop?: AbortSignal;
  /** Ends every later wait for the backend. What is not saved by then goes to a rescue file. */
  readonly abandon?: AbortSignal;
}

/** Of a backend that holds only small states. */
export interface SizeLimit {
  /** What the limit is, and what to do about it. */
  readonly advice: string;
  /** More than 1 for a state that does not fit. */
  shareOf(state: State): Promise<number>;
}

/** One workspace's state, held for one run. Nothing is written unless `writer` is used. */
export interface StateStore {
  readonly stored: StoredState;
  readonly writer: StateWriter;
  /** Aborts, with a diagnostic as its reason, once the lock is lost or results can no longer be recorded. */
  readonly broken: AbortSignal;
  /** Resolves once the backend's journal has every result so far. Absent if there is nothing to wait for. */
  readonly sending?: Promise<void>;
  readonly limit?: SizeLimit;
  /** Hears why the run is waiting. */
  onNotice?: (text: string) => void;
  /** The digest that `stored` would have if what the writer holds were read back. */
  digest(): string;
  /** Saves the snapshot, or else a rescue file, and releases the lock. */
  close(diagnostics: Diagnostics): Promise<void>;
}

/** No method rejects. Each gives nothing after reporting an error. */
export interface Backend {
  /** Takes no lock. */
  read(workspace: string, diagnostics: Diagnostics): Promise<StoredState | undefined>;
  open(workspace: string, options: LockOptions, diagnostics: Diagnostics): Promise<StateStore | undefined>;
}
