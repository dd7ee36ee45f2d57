import type { ProviderSource } from "../addresses/provider.ts";
import type { InstanceAddress, Mode } from "../addresses/resource.ts";
import type { ProviderSchema } from "../schema/schema.ts";
import type { Json } from "../values/encodings/json-text.ts";
import type { Path } from "../values/path.ts";
import type { Problem } from "../values/problem.ts";
import type { Value } from "../values/value.ts";
import type { Capabilities, ChangeContext, Outcome, Preview } from "./capabilities.ts";

/** What a provider has to say. The caller turns `path` into a source range, and redacts the text. */
export interface ProviderMessage {
  readonly severity: "error" | "warning";
  readonly summary: string;
  readonly detail: string;
  readonly path?: Path;
  /** What a command printed. It is shown after `detail`, unless the provider was given a secret. */
  readonly output?: string;
  /** The plugin itself has failed, so asking again would not help. */
  readonly isFault?: boolean;
}

export interface Reply {
  readonly messages: readonly ProviderMessage[];
}

/** What a provider knows an object by, in the JSON form that state keeps. */
export interface Identity {
  readonly version: number;
  readonly value: Json;
}

/** What names an object to import: one of the two. An identity is in the provider's current schema. */
export type ImportKey = { readonly id?: string; readonly identity?: Json };

/** One object as a provider sees it. A null value means that it does not exist. */
export interface RemoteObject {
  readonly value: Value;
  /** Opaque to everything but the provider, in base64. */
  readonly private?: string;
  readonly identity?: Identity;
}

export interface UpgradeRequest {
  readonly type: string;
  readonly schemaVersion: number;
  readonly attributes: Json;
  /** Set instead of `attributes` in state that Terraform 0.11 last wrote. */
  readonly flatAttributes?: Readonly<Record<string, string>>;
  readonly identity?: Identity;
}

/** Moves an object of another type, and perhaps of another provider, to `type`. */
export interface MoveRequest {
  readonly type: string;
  readonly from: UpgradeRequest & { readonly source: ProviderSource; readonly private?: string };
}

export interface PlanRequest {
  readonly type: string;
  readonly prior: RemoteObject;
  /** Null, like `config`, for a delete. */
  readonly proposed: Value;
  readonly config: Value;
  /** The module's `provider_meta`. */
  readonly meta?: Value;
  readonly context?: ChangeContext;
}

export interface PlanReply extends Reply {
  readonly planned: RemoteObject;
  readonly replacePaths: readonly Path[];
  /** The legacy SDK cannot keep its values consistent, and is excused for that. */
  readonly legacy?: boolean;
  readonly preview?: Preview;
}

export interface ApplyRequest {
  readonly type: string;
  readonly prior: Value;
  /** Its value is null, like `config`, for a delete. */
  readonly planned: RemoteObject;
  readonly config: Value;
  /** The configuration that was planned, which has the prior values wherever `ignore_changes` says so. */
  readonly plannedConfig?: Value;
  readonly meta?: Value;
  readonly context?: ChangeContext;
}

export interface ApplyReply extends Reply {
  /** After an error it is whatever exists now, as far as the provider can tell. */
  readonly result: RemoteObject;
  readonly legacy?: boolean;
  /** The provider died or the connection broke, so nobody knows what became of the object. */
  readonly lost?: boolean;
  readonly outcome?: Outcome;
}

/** An ephemeral resource while it is open. */
export interface Lease {
  readonly private?: string;
  /** In milliseconds since 1970. */
  readonly renewAt?: number;
}

export interface EphemeralResources {
  open(type: string, config: Value): Promise<Reply & { readonly value: Value; readonly lease: Lease }>;
  renew(type: string, lease: Lease): Promise<Reply & { readonly lease: Lease }>;
  close(type: string, lease: Lease): Promise<Reply>;
}

export interface ProviderActions {
  /** Needs no `configure`. */
  validate(type: string, config: Value): Promise<Reply>;
  plan(type: string, config: Value): Promise<Reply>;
  invoke(type: string, config: Value, onProgress: (message: string) => void): Promise<Reply>;
}

/**
 * One running provider, for one configuration. Values pass without marks in both directions. No method rejects:
 * a failure, a crash included, is an error message, beside a null value.
 */
export interface Provider {
  validateConfig(config: Value): Promise<Reply>;
  /** Needs no `configure`. */
  validateResource(mode: Mode, type: string, config: Value): Promise<Reply>;
  /** The configuration may hold unknown values during a plan. */
  configure(config: Value): Promise<Reply>;
  upgrade(request: UpgradeRequest): Promise<Reply & { readonly value: Value; readonly identity?: Identity }>;
  read(type: string, current: RemoteObject, meta?: Value): Promise<Reply & { readonly result: RemoteObject }>;
  plan(request: PlanRequest): Promise<PlanReply>;
  apply(request: ApplyRequest): Promise<ApplyReply>;
  /** A plugin is not told the `address`. A value with a `stack` holds that stack's outputs, which may be planned ones. */
  readData(
    type: string,
    config: Value,
    meta: Value | undefined,
    address: InstanceAddress,
  ): Promise<Reply & { readonly value: Value; readonly stack?: string }>;
  /** Enough of an existing object for `read` to fill in the rest. */
  import?(type: string, key: ImportKey): Promise<Reply & { readonly result: RemoteObject }>;
  move?(request: MoveRequest): Promise<Reply & { readonly result: RemoteObject }>;
  /** Needs no `configure`. A problem's path starts with the index of the argument at fault, if one is. */
  callFunction?(name: string, args: readonly Value[]): Promise<Value | Problem>;
  readonly ephemeral?: EphemeralResources;
  /** Without it, the actions of its schema do nothing, as those of a mock should. */
  readonly actions?: ProviderActions;
  /** Asks the calls under way to end soon. */
  interrupt(): Promise<void>;
  close(): Promise<void>;
  /** Once configured: how many of its operations may run at once, for a provider with `ownParallelism`. */
  readonly parallelism?: number;
}

/** An installed or built-in provider. */
export interface ProviderPackage extends Capabilities {
  readonly source: ProviderSource;
  readonly schema: ProviderSchema;
  /** Cheap: a plugin's process starts with its first call. One that is for a plan may remember what it reads. */
  create(phase?: "plan"): Provider;
  /** What a mock of one configuration gives these computed attributes, where made-up text would not do. */
  mockValues?(configuration: string): ReadonlyMap<string, Value>;
  /** Starts a process now, unless one is waiting already. The next provider to make its first call takes it. */
  warmUp?(): void;
  /** Ends the process that no provider took. */
  close?(): Promise<void>;
}
