import type { ProviderAddress, ProviderSource } from "../addresses/provider.ts";
import type { AddressPattern, BlockId, InstanceAddress, Mode, ObjectAddress, ObjectId } from "../addresses/resource.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Location, Range } from "../diagnostics/source.ts";
import type { Preview } from "../providers/capabilities.ts";
import type { ImportKey } from "../providers/provider.ts";
import type { BlockSchema, ResourceSchema } from "../schema/schema.ts";
import type { BackendSettings } from "../state/backend.ts";
import type { CheckResult, State } from "../state/state.ts";
import type { Path } from "../values/path.ts";
import type { Value } from "../values/value.ts";
import type { ActionInvocation } from "./actions.ts";
import type { Cause, Difference, Rename, RootCause } from "./causes.ts";
import type { PlanPolicies } from "./policy-results.ts";
import type { Gate, PlannedRollout } from "./rollouts.ts";
import type { StackVariables } from "./stack-variables.ts";

export type Action =
  | "no-op"
  | "create"
  | "read"
  | "update"
  | "delete"
  | "delete-then-create"
  | "create-then-delete"
  | "forget-then-create"
  | "forget";

/** Spelled as `action_reason` is in plan JSON. */
export type Reason =
  | "replace_because_tainted"
  | "replace_because_cannot_update"
  | "replace_by_request"
  | "replace_by_triggers"
  | "delete_because_no_resource_config"
  | "delete_because_wrong_repetition"
  | "delete_because_count_index"
  | "delete_because_each_key"
  | "delete_because_enabled_false"
  | "delete_because_no_module"
  | "delete_because_no_move_target"
  | "forgot_because_lifecycle_destroy_in_config"
  | "forgot_because_lifecycle_destroy_in_state"
  | "read_because_config_unknown"
  | "read_because_dependency_pending"
  | "read_because_check_nested";

export type { Location };

export interface Change {
  readonly address: ObjectAddress;
  readonly previousAddress?: InstanceAddress;
  /** The object is taken over from outside. `before` is then what was read. */
  readonly importing?: ImportKey;
  readonly provider: ProviderAddress;
  readonly action: Action;
  readonly reason?: Reason;
  /** Both carry the sensitive marks that state records, the schema's included. Null where there is no object. */
  readonly before: Value;
  readonly after: Value;
  /** The attributes that force a replacement. */
  readonly replacePaths: readonly Path[];
  /** Where its block is declared, if it still is. */
  readonly location?: Location;
  /** The instances whose changes refresh or replace this one, in this run or in one that did not finish. */
  readonly refreshedBy?: readonly string[];
  /** The resources, instances and modules that it notifies, where its provider can remember them in state. */
  readonly notifies?: readonly string[];
  readonly preview?: Preview;
  /** The actions that it triggers, in the order in which they run. Even a no-op may have pending ones. */
  readonly invocations?: readonly ActionInvocation[];
  /** The changes whose new values it reads in an attribute that differs, or that notify or trigger it. Main one first. */
  readonly causedBy?: readonly Cause[];
  /** A position in the plan's `rootCauses`, unless other changes account for its action. */
  readonly rootCause?: number;
  /** Those that force a replacement come first. */
  readonly differences?: readonly Difference[];
  /** A read that only waits for this other stack's outputs. By itself it is no reason to apply. */
  readonly upstream?: string;
}

export interface OutputChange {
  readonly name: string;
  readonly action: "no-op" | "create" | "update" | "delete";
  /** Both are marked as a whole when the output is sensitive. */
  readonly before: Value;
  readonly after: Value;
  /** The blocks that a new value may come from. */
  readonly reads?: readonly BlockId[];
  /** As on a change. Only a plan of many stacks has them. */
  readonly causedBy?: readonly Cause[];
  readonly rootCause?: number;
}

/** One node of the operation graph. Operations are named by their position in the plan's list. */
export type Operation = (ObjectOperation | { readonly kind: "barrier"; readonly object?: undefined }) & {
  /** The operations that must succeed first. A barrier does nothing but join these edges. */
  readonly after: readonly number[];
  /** A barrier that orders two blocks, and says nothing of which instances need each other. */
  readonly ordersOnly?: true;
  /** A barrier that follows this batch of one of the `rollouts`. What became of the members decides whether it opens. */
  readonly gate?: Gate;
};

export interface ObjectOperation {
  /**
   * A `write` creates, updates or reads. A `recheck` plans an unchanged object again, after those before it. A `judge`
   * decides a replacement's pending policies by its new values, before anything is deleted for it.
   */
  readonly kind: "write" | "delete" | "forget" | "recheck" | "judge";
  readonly object: ObjectId;
  /** A delete that precedes the changes behind its provider's configuration, and so uses the old values. */
  readonly priorProvider?: boolean;
  /** A late delete in a rollout that waits for a reader of all its members, and so for every batch. */
  readonly outlastsBatch?: true;
}

/** When any source changes, every target gets a pending refresh. */
export interface Notification {
  readonly sources: readonly ObjectId[];
  readonly targets: readonly ObjectId[];
}

/** A resource whose provider isolates failures and that could not be planned, or one that depends on such. */
export interface Unplanned {
  readonly address: string;
  /** Why it failed; empty when it was only skipped. */
  readonly diagnostics: readonly Diagnostic[];
  /** The failed resource that it depends on. */
  readonly because?: string;
}

/** A block, module or instance that waits for a later round. Nothing under it is planned, or taken for an orphan. */
export interface Deferred {
  readonly address: AddressPattern;
  /** Spelled as in the `deferred_changes` of plan JSON. `deferred_prereq` means that it waits for one of the others. */
  readonly reason: "instance_count_unknown" | "provider_config_unknown" | "deferred_prereq";
  /** Completes "is deferred: ...", as in `its for_each is known only after apply`. */
  readonly detail: string;
  readonly location?: Location;
}

/** One of several machines that a plan is about. */
export interface Machine {
  /** Its provider's key, or else its host. */
  readonly name: string;
  /** Those that are planned, and those that could not be. */
  readonly resources: readonly string[];
}

/** A warning as a plan keeps it, without its secrets. */
export interface Warning extends Pick<Diagnostic, "summary" | "detail" | "address"> {
  readonly location?: Location;
}

/** What a normal plan made of the state that a refresh-only plan found. */
export interface NextApply {
  /** Those that do something, without their values. */
  readonly changes: readonly NextChange[];
  /** The addresses that it deferred or could not plan. */
  readonly waiting: readonly string[];
  /** Why there is no such plan. */
  readonly errors: readonly Warning[];
}

export interface NextChange extends Pick<Change, "address" | "action"> {
  /** The attributes that differ. */
  readonly attributes: readonly string[];
  /** The object whose drift it answers or follows from. Absent when it has another cause. */
  readonly drifted?: ObjectId;
}

/** The schemas that a plan or state uses, so that showing it starts no provider. */
export type Schemas = ReadonlyMap<
  ProviderSource,
  { readonly config: BlockSchema } & Readonly<Record<Mode, ReadonlyMap<string, ResourceSchema>>>
>;

export interface Plan {
  readonly mode: "normal" | "destroy" | "refresh-only";
  /** RFC 3339, in whole seconds. */
  readonly timestamp: string;
  /** The text of every configuration file, by its path from the working folder. */
  readonly sources: ReadonlyMap<string, string>;
  /** The folder of each module that is not local, by the names of the calls that lead to it, joined with dots. */
  readonly moduleDirectories: ReadonlyMap<string, string>;
  readonly backend: BackendSettings;
  readonly workspace: string;
  /** What `-target` and `-exclude` named, without wildcards. Under `-limit` alone, every block on a machine. */
  readonly targets: readonly AddressPattern[];
  readonly excludes: readonly AddressPattern[];
  /** Of the blocks that those take along, the instances that are in the plan. Without it, blocks went as a whole. */
  readonly instancesAlong?: readonly ObjectId[];
  /** What `-limit` named, and the blocks on machines. Of those, only the `instancesAlong` are in the plan. */
  readonly limit?: readonly string[];
  readonly limitedBlocks?: readonly BlockId[];
  /** The SHA-256 of each file that `file`, `templatefile` and their like read. */
  readonly filesRead: ReadonlyMap<string, string>;
  /** The root variables as they were given, or their defaults; marked when sensitive. None is ephemeral. */
  readonly variables: ReadonlyMap<string, Value>;
  /** What gives variables the outputs of other stacks. */
  readonly stackVariables?: StackVariables;
  /** The version of each plugin that planned it. */
  readonly providerVersions: ReadonlyMap<ProviderSource, string>;
  /** A digest of the stored state that it started from. The plan is stale once that differs. */
  readonly stateDigest: string;
  /** Refreshed, in current schemas, with the data sources read during the plan. It keeps lineage and serial. */
  readonly priorState: State;
  /** What changed outside cairn: updates and deletes, from the stored object to the refreshed one. */
  readonly drift: readonly Change[];
  /** In address order, no-ops included. A data source is here only if it is read during apply. */
  readonly changes: readonly Change[];
  /** The ephemeral resources that the plan had open. Their values are kept nowhere. */
  readonly opened?: readonly Pick<Change, "address" | "provider">[];
  /** What `-invoke` named. Such a plan is otherwise a refresh of what those actions use. */
  readonly invoked?: readonly ActionInvocation[];
  readonly outputChanges: readonly OutputChange[];
  /** By address, the outputs of modules that the apply might evaluate otherwise, and must take from here. */
  readonly keptOutputs?: ReadonlyMap<string, Value>;
  /** Of the operations that are ready, the one earliest in this list starts first. */
  readonly operations: readonly Operation[];
  readonly notifications: readonly Notification[];
  readonly rollouts?: readonly PlannedRollout[];
  readonly machines?: readonly Machine[];
  /** The attributes of resources that a changing resource or output refers to. Drift elsewhere is not shown. */
  readonly relevantAttributes: readonly { readonly resource: string; readonly path: Path }[];
  readonly checks: readonly CheckResult[];
  /** What planning warned of. A false assertion is in `checks` instead. */
  readonly warnings?: readonly Warning[];
  readonly rootCauses?: readonly RootCause[];
  /** The lists of causes that changes share, so that N readers of M changes cost N+M. Each names only earlier ones. */
  readonly causeGroups?: readonly (readonly Cause[])[];
  readonly renames?: readonly Rename[];
  /** In a refresh-only plan that found drift. */
  readonly nextApply?: NextApply;
  /** Absent where no policy judged it. */
  readonly policies?: PlanPolicies;
  readonly unplanned: readonly Unplanned[];
  readonly deferred: readonly Deferred[];
  /** Changes that the reviewer left out. They stay in `changes`, and apply passes over their operations. */
  readonly leftOut: ReadonlySet<ObjectId>;
  readonly schemas: Schemas;
  /** The secrets that stand in its values without a mark, for whoever shows it. */
  readonly copies?: readonly string[];
}

/** A replacement that destroys the old object, which `forget-then-create` does not. */
export function isReplace(action: Action): boolean {
  return action === "delete-then-create" || action === "create-then-delete";
}

export function schemaOf(
  schemas: Schemas,
  source: ProviderSource,
  { mode, type }: InstanceAddress,
): ResourceSchema | undefined {
  return schemas.get(source)?.[mode].get(type);
}

export interface Totals {
  readonly import: number;
  readonly add: number;
  readonly change: number;
  readonly destroy: number;
  readonly forget: number;
  /** Actions. Absent when there are none. */
  readonly invoke?: number;
}

/** As in "1 to add, 0 to change, 1 to destroy": a replacement counts twice. */
export function totalsOf(
  changes: readonly Pick<Change, "action" | "importing" | "invocations">[],
  invoked: Plan["invoked"] = [],
): Totals {
  const count = (wanted: Action): number => changes.filter(({ action }) => action === wanted).length;
  const replaced = count("delete-then-create") + count("create-then-delete");
  return {
    import: changes.filter(({ importing }) => importing).length,
    add: count("create") + count("forget-then-create") + replaced,
    change: count("update"),
    destroy: count("delete") + replaced,
    forget: count("forget") + count("forget-then-create"),
    invoke: changes.reduce((sum, { invocations = [] }) => sum + invocations.length, invoked.length) || undefined,
  };
}

/** Whether a change does anything to an object or to its record. A `check` block reads its data source in every apply. */
export function doesSomething({ action, reason, previousAddress, importing, invocations, upstream }: Change): boolean {
  if (invocations) return true;
  if (reason === "read_because_check_nested" || upstream !== undefined) return false;
  return action !== "no-op" || previousAddress !== undefined || importing !== undefined;
}

/** Whether there is anything to do: the meaning of exit code 2 under `-detailed-exitcode`. */
export function hasChanges(plan: Plan): boolean {
  if (plan.invoked) return true;
  if (plan.deferred.length > 0 || plan.outputChanges.some(({ action }) => action !== "no-op")) return true;
  return (plan.mode === "refresh-only" && plan.drift.length > 0) || plan.changes.some(doesSomething);
}

export function locationOf({ file, start }: Range): Location {
  return { file: file.name, line: file.lineOf(start) };
}
