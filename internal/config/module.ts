import type { ActionName } from "../addresses/action.ts";
import type { ProviderSource } from "../addresses/provider.ts";
import type { AddressPattern, ModulePath, ResourceName } from "../addresses/resource.ts";
import type { WildcardPattern } from "../addresses/wildcards.ts";
import type { Range } from "../diagnostics/source.ts";
import type { OwnFunction, Scope } from "../lang/scope.ts";
import type { TypeConstraint } from "../lang/type-constraint.ts";
import type { Attribute, Block, Body, Expression, Reference } from "../syntax/tree.ts";
import type { Path } from "../values/path.ts";
import type { Value } from "../values/value.ts";
import type { EncryptionBlock } from "./blocks/encryption.ts";

interface Declaration {
  readonly name: string;
  /** The header of its block, or for a local the whole line. */
  readonly range: Range;
}

/** A `validation`, `precondition`, `postcondition` or `assert` block. */
export interface Condition {
  readonly condition: Expression;
  readonly errorMessage: Expression;
  readonly range: Range;
}

export interface Variable extends Declaration {
  /** Absent when no `type` is written. */
  readonly constraint?: TypeConstraint;
  /** Already converted. Absent when the variable is required. */
  readonly default?: Value;
  readonly description?: string;
  readonly deprecated?: string;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
  readonly nullable: boolean;
  /** Its `const`: whether it must be, or must never be, known before the plan. Absent when either will do. */
  readonly constant?: boolean;
  readonly validations: readonly Condition[];
}

export interface Local extends Declaration {
  readonly expression: Expression;
}

export interface Output extends Declaration {
  /** Absent when no `type` is written. */
  readonly constraint?: TypeConstraint;
  readonly expression: Expression;
  readonly description?: string;
  readonly deprecated?: string;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
  readonly dependsOn: readonly Target[];
  readonly preconditions: readonly Condition[];
}

export interface Repetition {
  readonly kind: "count" | "for_each" | "enabled";
  readonly expression: Expression;
}

/** A provider configuration by its name in one module: `aws`, `aws.east` or `aws.by_region[each.key]`. */
export interface ProviderReference {
  readonly localName: string;
  readonly alias?: string;
  readonly key?: Expression;
  readonly range: Range;
}

/** What a relationship names. `key` is an index that is computed for each instance, as in `a.b[each.key]`. */
export interface Target {
  readonly reference: Reference;
  readonly key?: Expression;
  /** The kind of block that gave it to the resource, if not its own. */
  readonly from?: "defaults" | "append";
}

/** The relationships of a resource or a module call, as they are written. */
export interface Relationships {
  readonly dependsOn: readonly Target[];
  readonly before: readonly Target[];
  readonly notify: readonly Target[];
  readonly subscribe: readonly Target[];
}

export interface Provisioner {
  readonly type: "local-exec" | "remote-exec" | "file";
  /** Without `when`, `on_failure` and `connection`. */
  readonly body: Body;
  /** The resource's `connection` block, and over it the provisioner's own. */
  readonly connection?: Body;
  readonly when: "create" | "destroy";
  readonly onFailure: "fail" | "continue";
  readonly range: Range;
}

export interface Resource extends Declaration, ResourceName, Relationships {
  /** As written, with the override files merged in. */
  readonly block: Block;
  /** The provider's arguments and blocks, without the meta-arguments. */
  readonly body: Body;
  /** Its position among the resources and calls of its module. */
  readonly order: number;
  readonly repetition?: Repetition;
  /** As written, or implied by the type. */
  readonly provider: ProviderReference;
  /** Absent when not written, which lets a dependent's setting spread to it. */
  readonly createBeforeDestroy?: boolean;
  /** An expression is evaluated in the resource's module, and has no `count` or `each`. */
  readonly preventDestroy: boolean | Expression;
  /** `destroy = false`: its objects are forgotten where they would be deleted. */
  readonly skipDestroy: boolean;
  readonly ignoreChanges: "all" | readonly { readonly path: Path; readonly range: Range }[];
  readonly replaceTriggeredBy: readonly Expression[];
  readonly preconditions: readonly Condition[];
  readonly postconditions: readonly Condition[];
  readonly actionTriggers: readonly ActionTrigger[];
  readonly provisioners: readonly Provisioner[];
  /** Meta-arguments that are set to null, which has a meaning only beside a `defaults` block. */
  readonly nulls: readonly Attribute[];
  /** The `check` block that holds this data source. */
  readonly check?: string;
}

export interface ActionBlock extends Declaration, ActionName {
  /** That of its `config` block. */
  readonly body: Body;
  readonly repetition?: Repetition;
  /** As written, or implied by the type. */
  readonly provider: ProviderReference;
}

export type TriggerEvent = "before_create" | "after_create" | "before_update" | "after_update";

export interface ActionTrigger {
  readonly events: readonly TriggerEvent[];
  readonly actions: readonly (ActionName & { readonly key?: Expression; readonly range: Range })[];
  readonly condition?: Expression;
  readonly range: Range;
}

export interface ModuleCall extends Declaration, Relationships {
  readonly source: Expression;
  readonly version?: Expression;
  readonly order: number;
  readonly repetition?: Repetition;
  readonly inputs: ReadonlyMap<string, { readonly expression: Expression; readonly nameRange: Range }>;
  /** Absent when not written: the child then inherits the default configurations. */
  readonly providers?: readonly { readonly inChild: ProviderReference; readonly inParent: ProviderReference }[];
}

export interface ProviderBlock extends Declaration {
  readonly alias?: string;
  readonly forEach?: Expression;
  readonly version?: string;
  readonly body: Body;
}

export interface RequiredProvider extends Declaration {
  readonly source: ProviderSource;
  readonly version?: string;
  readonly configurationAliases: readonly string[];
}

export interface Chain {
  readonly steps: readonly (readonly Target[])[];
  readonly notify: boolean;
}

export interface Rollout extends Declaration {
  readonly resources: readonly Target[];
  /** Absent only after an error. */
  readonly batch?: Expression;
  readonly maxFailures?: Expression;
}

export interface Check extends Declaration {
  readonly asserts: readonly Condition[];
}

export interface Policy extends Declaration, Condition {
  /** Absent for every change. */
  readonly match?: readonly (WildcardPattern & { readonly range: Range })[];
  readonly severity: "error" | "warning";
}

/** Both ends are relative to the module that holds the block, and are both modules or both resources. */
export interface Moved {
  readonly from: AddressPattern;
  readonly to: AddressPattern;
  readonly range: Range;
}

/** `from` is relative to the module that holds the block, and has no keys. */
export interface Removed {
  readonly from: AddressPattern;
  readonly destroy: boolean;
  readonly provisioners: readonly Provisioner[];
  readonly range: Range;
}

export interface Import {
  /** A managed resource, with an expression for each key. */
  readonly to: ResourceName & {
    readonly module: readonly { readonly name: string; readonly key?: Expression }[];
    readonly key?: Expression;
    readonly range: Range;
  };
  /** Which of the two arguments names the object, and its value. */
  readonly by: "id" | "identity";
  readonly expression: Expression;
  readonly forEach?: Expression;
  readonly provider?: ProviderReference;
  readonly range: Range;
}

/** A `defaults` or `append` block. It takes effect in `applyDefaults`, once the schemas are known. */
export interface Amendment {
  readonly kind: "defaults" | "append";
  readonly block: Block;
}

export interface BackendBlock {
  readonly type: string;
  /** Evaluate it in the root's `staticScope`. */
  readonly body: Body;
  readonly range: Range;
}

/** The declarations of one folder. Every map is in declaration order. */
export interface Module {
  /** From the working folder; `.` for the root. */
  readonly directory: string;
  readonly variables: ReadonlyMap<string, Variable>;
  readonly locals: ReadonlyMap<string, Local>;
  readonly outputs: ReadonlyMap<string, Output>;
  /** By `formatResourceName`. */
  readonly resources: ReadonlyMap<string, Resource>;
  /** By `formatActionName`. */
  readonly actions: ReadonlyMap<string, ActionBlock>;
  readonly calls: ReadonlyMap<string, ModuleCall>;
  /** By `name` or `name.alias`. */
  readonly providers: ReadonlyMap<string, ProviderBlock>;
  readonly requiredProviders: ReadonlyMap<string, RequiredProvider>;
  readonly chains: readonly Chain[];
  readonly rollouts: ReadonlyMap<string, Rollout>;
  readonly checks: ReadonlyMap<string, Check>;
  readonly moved: readonly Moved[];
  readonly removed: readonly Removed[];
  /** Only the root module may have these. */
  readonly imports: readonly Import[];
  readonly policies: ReadonlyMap<string, Policy>;
  readonly functions: ReadonlyMap<string, OwnFunction>;
  readonly amendments: readonly Amendment[];
  /** By the provider's local name. */
  readonly providerMeta: ReadonlyMap<string, Body>;
  readonly backend?: BackendBlock;
  readonly encryption?: EncryptionBlock;
}

/** A module at its place in the tree. Two calls of one folder share their `module`. */
export interface Config {
  readonly path: ModulePath;
  readonly module: Module;
  readonly parent?: { readonly config: Config; readonly call: ModuleCall };
  readonly children: ReadonlyMap<string, Config>;
  /** What its call's `source` and `version` came to. */
  readonly source?: { readonly address: string; readonly version?: string };
  /** For what is needed before any provider runs: it knows variables, locals, `path` and `terraform` only. */
  readonly staticScope: Scope;
}
