import { randomUUID } from "node:crypto";
import type { ProviderAddress } from "../addresses/provider.ts";
import type { BlockId, ObjectAddress, ObjectId } from "../addresses/resource.ts";
import type { Identity } from "../providers/provider.ts";
import type { Json, JsonObject } from "../values/encodings/json-text.ts";
import type { Path } from "../values/path.ts";
import type { Value } from "../values/value.ts";

/** One remote object. Its attributes stay JSON until a provider has upgraded them to its current schema. */
export interface StateObject {
  readonly address: ObjectAddress;
  readonly provider: ProviderAddress;
  /** It may be broken, so the next plan replaces it. */
  readonly tainted: boolean;
  readonly schemaVersion: number;
  readonly attributes: Json;
  readonly flatAttributes?: Readonly<Record<string, string>>;
  readonly sensitivePaths: readonly Path[];
  /** In base64. */
  readonly private?: string;
  readonly identity?: Identity;
  /** Every block that it depends on, directly or not, sorted. */
  readonly dependencies: readonly BlockId[];
  readonly createBeforeDestroy: boolean;
  /** Its block had `destroy = false` when it was last applied. */
  readonly skipDestroy?: true;
  /** Fields of a later format 4 writer, carried along unread. */
  readonly extra?: JsonObject;
}

export interface StateOutput {
  /** Without marks. */
  readonly value: Value;
  readonly sensitive: boolean;
}

export type CheckStatus = "pass" | "fail" | "error" | "unknown";

/** The result of all the conditions of one block, for each of its instances. */
export interface CheckResult {
  readonly kind: "resource" | "output" | "check" | "var";
  /** Without instance keys, as in `module.a.output.url`. */
  readonly block: string;
  readonly status: CheckStatus;
  readonly instances: readonly {
    readonly address: string;
    readonly status: CheckStatus;
    readonly messages: readonly string[];
  }[];
}

/** A provider call that began, and whose result was never recorded. */
export interface Intent {
  readonly address: ObjectAddress;
  readonly action: "create" | "update" | "delete";
}

export interface State {
  readonly lineage: string;
  /** Grows whenever the content changes. Zero for a state that has never been saved. */
  readonly serial: number;
  readonly objects: ReadonlyMap<ObjectId, StateObject>;
  readonly outputs: ReadonlyMap<string, StateOutput>;
  readonly checks: readonly CheckResult[];
}

export function emptyState(): State {
  return { lineage: randomUUID(), serial: 0, objects: new Map(), outputs: new Map(), checks: [] };
}

/** A state that changes while a plan is applied. Each change is in `current` at once, and on disk after `flush`. */
export interface StateWriter {
  readonly current: State;
  /** Takes a plan's refreshed state as the starting point. Lineage and serial stay the writer's own. */
  reset(state: State): Promise<void>;
  /** Says that a provider call is about to begin. */
  intend(intent: Intent): void;
  /** Records these together: a crash keeps all of them or none. */
  record(update: StateUpdate): void;
  /** Resolves once everything so far would survive a crash, and the loss of the disk where the state is remote. */
  flush(): Promise<void>;
}

export interface StateUpdate {
  /** Applied before `put`. */
  readonly remove?: readonly ObjectAddress[];
  readonly put?: readonly StateObject[];
  /** The intent that this update answers. */
  readonly settles?: ObjectAddress;
  /** Each replaces the earlier ones as a whole. */
  readonly outputs?: ReadonlyMap<string, StateOutput>;
  readonly checks?: readonly CheckResult[];
}
