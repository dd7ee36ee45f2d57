import type { ProviderAddress, ProviderSource } from "../addresses/provider.ts";
import type { InstanceAddress, InstanceKey, ModuleInstance } from "../addresses/resource.ts";
import type { Config, ProviderBlock } from "../config/module.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Connection } from "../objects/object.ts";
import type { ProviderPool } from "../providers/pool.ts";
import type { Provider } from "../providers/provider.ts";
import type { Value } from "../values/value.ts";
import type { CheckLog } from "./conditions.ts";
import type { Each } from "./expansion.ts";
import type { Failure } from "./failure.ts";
import type { Graph, Node, ProviderNode } from "./graph/graph.ts";
import type { ExpressionContext, ModuleScope } from "./module-scope.ts";

/** What a test puts in the place of providers and modules. Each gives nothing where it has no stand-in. */
export interface StandIns {
  /** Answers for one instance, or else for actions. The real provider is then not configured for it. */
  mock(provider: ProviderAddress, instance: InstanceAddress | undefined, pool: ProviderPool): Provider | undefined;
  /** A test file's provider block, evaluated. */
  config(
    provider: ProviderAddress,
    diagnostics: Diagnostics,
  ): { readonly block: ProviderBlock; readonly value: Value | Failure } | undefined;
  /** The outputs of an overridden module instance. Nothing in it is evaluated, and its blocks have no instances. */
  outputs(module: ModuleInstance): Value | undefined;
  /** Is given the values that an apply has come to, which a test's assertions read. */
  applied(root: ModuleScope): void;
}

export interface EvaluatorOptions {
  readonly graph: Graph;
  /** The root module's variables, as they were given. */
  readonly variables: ReadonlyMap<string, Value>;
  readonly expressionContext: ExpressionContext;
  readonly providers: ProviderPool;
  readonly standIns?: StandIns;
  /** Those of the plan that is being applied. */
  readonly keptOutputs?: ReadonlyMap<string, Value>;
  /** An unknown `count`, `for_each` or provider configuration is left for a later round. */
  readonly defer: boolean;
  readonly checks: CheckLog;
  readonly diagnostics: Diagnostics;
}

/** What resources and provider blocks may ask of the evaluator that they are part of. */
export interface EvaluatorContext {
  readonly options: EvaluatorOptions;
  readonly root: ModuleScope;
  /** Once this resolves without a failure, the node's value is in `module.values`. */
  settle(node: Node, module: ModuleScope): Promise<Failure | undefined>;
  /** Waits for what one instance of a provider reads, and gives its `each` where that has changed since its expansion. */
  waitForProvider(node: ProviderNode, module: ModuleScope, key: InstanceKey): Promise<Each | Failure | undefined>;
  /** Expands the calls on the way. Gives nothing when there is no such instance. */
  moduleAt(address: ModuleInstance): Promise<ModuleScope | Failure | undefined>;
  /** The provider of that address, configured on first use. `instance` is what it is wanted for. */
  connect(address: ProviderAddress, instance?: InstanceAddress): Promise<Connection | Failure>;
  /** What the module's `provider_meta` block tells that provider. */
  providerMeta(config: Config | undefined, source: ProviderSource): Value | undefined;
  /**
   * Gives `instead`, if there is one, where `attempt` fails and a missing instance may be why. That is no mistake in
   * the configuration, as with `a[1].id` where only `a[0]` exists so far.
   */
  unlessMissing<T>(
    node: Node,
    module: ModuleScope,
    instead: T | undefined,
    attempt: (diagnostics: Diagnostics) => T | Promise<T>,
    diagnostics?: Diagnostics,
  ): T | Promise<T>;
}
