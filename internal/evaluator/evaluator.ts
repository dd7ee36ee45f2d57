import { formatProvider, type ProviderAddress, type ProviderSource } from "../addresses/provider.ts";
import { within, type InstanceAddress, type InstanceKey, type ModuleInstance } from "../addresses/resource.ts";
import type { Config, Repetition } from "../config/module.ts";
import { providerSourceOf } from "../config/providers.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { decodeBody } from "../lang/decode.ts";
import { evaluate } from "../lang/evaluate.ts";
import { learnObject } from "../lifecycle/copies.ts";
import type { Connection } from "../objects/object.ts";
import type { Provider } from "../providers/provider.ts";
import { EMPTY_BLOCK } from "../schema/schema.ts";
import { getOrAdd } from "../values/maps.ts";
import { unmarkDeep } from "../values/marks.ts";
import { NULL, UNKNOWN, type Value } from "../values/value.ts";
import type { EvaluatorContext, EvaluatorOptions } from "./context.ts";
import { collect, expand, expandForValidation, type Each } from "./expansion.ts";
import { failure, isFailure, worseOf, worstOf, type Failure } from "./failure.ts";
import { localName, nodeNamed, nodesIn } from "./graph/graph.ts";
import type { ExpansionNode, Node, ResourceNode, VariableNode } from "./graph/graph.ts";
import { nodeNames } from "./graph/referent.ts";
import { validationName } from "./graph/validations.ts";
import { InstanceCount } from "./instance-count.ts";
import { MissingInstances } from "./missing-instances.ts";
import { ModuleScope } from "./module-scope.ts";
import {
  anyValueOf,
  callValue,
  checkAssertions,
  checkConditions,
  outputValue,
  validateVariable,
  variableValue,
} from "./named-values.ts";
import type { Context } from "./named-values.ts";
import { configureProvider } from "./providers/configure.ts";
import { Ephemerals } from "./providers/ephemerals.ts";
import { answered, ProviderFunctions } from "./providers/functions.ts";
import { ResourceInstance, type ExpandedBlock } from "./resource-instance.ts";

/** The one thing that differs between validate, plan and apply: where a resource's values come from. */
export interface Phase {
  /** Validation has one unknown instance of each block, and goes on past a failure. */
  readonly validating?: boolean;
  value(block: ExpandedBlock): Promise<Value | Failure>;
  /** An ephemeral resource's value, where the phase does not simply open it. */
  open?(instance: ResourceInstance): Promise<Value | Failure>;
  /** The block's value without evaluating it or anything that it refers to, where the phase has one. */
  stored?(node: ResourceNode, module: ModuleScope): Promise<Value | Failure> | undefined;
  /** A resource block or a module was not expanded, as it or something that it waits for has failed or is deferred. */
  skipped?(node: ResourceNode | ExpansionNode, module: ModuleScope, cause: Failure): void;
}

type NamedNode = Exclude<Node, ResourceNode | ExpansionNode>;

type Memo<T> = Map<ModuleScope, Map<Node, T>>;

const emptyMap = <T>(): Map<Node, T> => new Map();

function remember<T>(memo: Memo<T>, node: Node, module: ModuleScope, compute: () => T): T {
  return getOrAdd(getOrAdd(memo, module, emptyMap<T>), node, compute);
}

/** A module tree's values, each computed once and only when asked for. The graph must be free of cycles. */
export class Evaluator implements EvaluatorContext {
  readonly root: ModuleScope;
  readonly #settled: Memo<Promise<Failure | undefined>> = new Map();
  readonly #blocks: Memo<Promise<ExpandedBlock | Failure>> = new Map();
  readonly #providers = new Map<string, Promise<Provider | Failure>>();
  readonly ephemerals: Ephemerals;
  readonly missing = new MissingInstances();
  readonly #instanceCount: InstanceCount;

  constructor(
    private readonly phase: Phase,
    readonly options: EvaluatorOptions,
  ) {
    const { graph, expressionContext, providers, diagnostics } = options;
    this.root = new ModuleScope(graph.root, expressionContext, new ProviderFunctions(providers));
    this.#instanceCount = new InstanceCount(graph, diagnostics);
    this.ephemerals = new Ephemerals(this);
  }

  /** Settles everything in a module and below it, whether or not anything refers to it. */
  async visit(wanted: (node: Node) => boolean = () => true, module: ModuleScope = this.root): Promise<void> {
    const visits: Promise<unknown>[] = [];
    const visitBelow = ({ call }: ExpansionNode): Promise<unknown> =>
      Promise.all(Array.from(module.children.get(call.name)?.values() ?? [], (child) => this.visit(wanted, child)));
    for (const node of nodesIn(this.options.graph, module.config)) {
      if (node.kind === "provider" || node.kind === "call" || !wanted(node)) continue;
      const settled = this.settle(node, module);
      visits.push(node.kind === "expansion" ? settled.then(() => visitBelow(node)) : settled);
    }
    await Promise.all(visits);
  }

  settle(node: Node, module: ModuleScope): Promise<Failure | undefined> {
    return remember(this.#settled, node, module, async () => {
      const result = await this.#compute(node, module);
      if (result.kind === "failure" && !this.phase.validating) return result;
      if (result.kind !== "failure") this.options.expressionContext.functions.secrets?.learn(result);
      module.values.set(node.name, result.kind === "failure" ? UNKNOWN : result);
      return undefined;
    });
  }

  /** Settles what a node waits for. */
  async inputs(node: Node, module: ModuleScope): Promise<Failure | undefined> {
    // Yields first, so that a long chain of references grows the heap and not the stack.
    await Promise.resolve();
    if (node.kind === "call") {
      const failed = await this.settle(this.#expansion(module, node.call.name), module);
      if (failed) return failed;
    }
    const waits: Promise<Failure | undefined>[] = [];
    for (const { to } of node.edges) for (const scope of module.instancesOf(to)) waits.push(this.settle(to, scope));
    let failed: Failure | undefined;
    for (const wait of waits) failed = worseOf(failed, await wait);
    return failed;
  }

  /** The instances of a resource block, ready to be evaluated. */
  block(node: ResourceNode, module: ModuleScope): Promise<ExpandedBlock | Failure> {
    return remember(this.#blocks, node, module, async (): Promise<ExpandedBlock | Failure> => {
      const expanded = await this.#expand(node, node.resource.repetition, module);
      if (!Array.isArray(expanded)) return expanded;
      this.options.checks.reached(node);
      const instances = new Map<InstanceKey, ResourceInstance>();
      for (const each of expanded) instances.set(each.key, new ResourceInstance(node, module, each, this));
      return { kind: "block", node, module, instances };
    });
  }

  async moduleAt(address: ModuleInstance): Promise<ModuleScope | Failure | undefined> {
    let module: ModuleScope | undefined = this.root;
    for (const { name, key } of address) {
      if (!module?.config.children.has(name)) return undefined;
      const failed = await this.settle(this.#expansion(module, name), module);
      if (failed) return failed;
      module = module.children.get(name)!.get(key);
    }
    return module;
  }

  async connect(address: ProviderAddress, instance?: InstanceAddress): Promise<Connection | Failure> {
    const mock = instance && this.options.standIns?.mock(address, instance, this.options.providers);
    const provider =
      mock ??
      (await getOrAdd(this.#providers, formatProvider(address), () =>
        configureProvider(address, this, this.phase.validating ?? false),
      ));
    if (isFailure(provider)) return provider;
    return { address, provider, capabilities: this.options.providers.packageOf(address.source) };
  }

  providerMeta(config: Config | undefined, source: ProviderSource): Value | undefined {
    const { providers, diagnostics } = this.options;
    if (!config?.module.providerMeta.size) return undefined;
    for (const [name, body] of config.module.providerMeta) {
      if (providerSourceOf(config.module, name) !== source) continue;
      const schema = providers.packageOf(source).schema.meta ?? EMPTY_BLOCK;
      return unmarkDeep(decodeBody(body, schema, `provider_meta "${name}"`, config.staticScope, diagnostics));
    }
    return undefined;
  }

  unlessMissing<T>(
    node: Node,
    module: ModuleScope,
    instead: T | undefined,
    attempt: (diagnostics: Diagnostics) => T | Promise<T>,
    diagnostics = this.options.diagnostics,
  ): T | Promise<T> {
    const { checks } = this.options;
    if (instead === undefined || this.missing.omitted.size === 0) return attempt(diagnostics);
    const held = new Diagnostics();
    return Promise.resolve(attempt(held)).then((result) => {
      if (held.hasErrors && !checks.hasFailed(node, module) && this.missing.excuse(node, module)) return instead;
      diagnostics.addAll(held.all);
      return result;
    });
  }

  /** Closes the ephemeral resources that it opened. */
  close(): Promise<void> {
    return this.ephemerals.close();
  }

  #expansion({ config }: ModuleScope, call: string): Node {
    return nodeNamed(this.options.graph, config, nodeNames.expansion(call));
  }

  #compute(node: Node, module: ModuleScope): Promise<Value | Failure> {
    if (node.kind === "resource") {
      const stored = node.resource.mode === "ephemeral" ? undefined : this.phase.stored?.(node, module);
      return stored ?? this.#resourceValue(node, module);
    }
    return node.kind === "expansion" ? this.#expandCall(node, module) : this.#namedValue(node, module);
  }

  async #namedValue(node: NamedNode, module: ModuleScope): Promise<Value | Failure> {
    const failed = await this.inputs(node, module);
    if (failed) return failed;
    const { options } = this;
    return this.unlessMissing<Value | Failure>(node, module, UNKNOWN, (diagnostics) => {
      const context = diagnostics === options.diagnostics ? options : { ...options, diagnostics };
      return answered(() => {
        const errors = diagnostics.errorsSeen;
        const value = this.#evaluate(node, module, context);
        return diagnostics.errorsSeen > errors ? failure(within(module.id, localName(node))) : value;
      });
    });
  }

  #evaluate(node: NamedNode, module: ModuleScope, options: Context): Value {
    switch (node.kind) {
      case "variable":
        return this.#variable(node, module, options);
      case "validation":
        validateVariable(node.of, module, options);
        return NULL;
      case "local":
        return evaluate(node.local.expression, module.scope(), options.diagnostics);
      case "output":
        return outputValue(node, module, options);
      case "call":
        return callValue(node, module, this.phase.validating ?? false);
      case "check":
        if (!this.phase.validating) checkAssertions(node, module, options);
        else checkConditions(node, node.check.asserts, module, options, () => {});
        return NULL;
      case "action":
      case "import":
      case "provider":
        return NULL;
    }
  }

  #variable(node: VariableNode, module: ModuleScope, context: Context): Value {
    const value = variableValue(node, module, context);
    if (value && !this.options.graph.modules.get(node.config)?.has(validationName(node))) {
      // Its validations refer to it.
      module.values.set(node.name, value);
      validateVariable(node, module, context);
    }
    return this.phase.validating ? anyValueOf(node) : (value ?? UNKNOWN);
  }

  async #resourceValue(node: ResourceNode, module: ModuleScope): Promise<Value | Failure> {
    const { phase } = this;
    const block = await this.block(node, module);
    if (block.kind === "failure") return block;
    if (node.resource.mode !== "ephemeral" || phase.validating) return phase.value(block);
    return everyInstance(block, (instance) => phase.open?.(instance) ?? this.ephemerals.open(instance));
  }

  async #expandCall(node: ExpansionNode, module: ModuleScope): Promise<Value | Failure> {
    const expanded = await this.#expand(node, node.call.repetition, module);
    if (!Array.isArray(expanded)) return expanded;
    const config = node.config.children.get(node.call.name)!;
    if (expanded.length === 0) this.options.checks.calledEmpty(config);
    const children = expanded.map(
      (each) =>
        [each.key, new ModuleScope(config, module.expressionContext, module.providerFunctions, module, each)] as const,
    );
    module.children.set(node.call.name, new Map(children));
    return NULL;
  }

  async #expand(
    node: ResourceNode | ExpansionNode,
    repetition: Repetition | undefined,
    module: ModuleScope,
  ): Promise<Each[] | Failure> {
    const deferred =
      this.options.defer && repetition ? failure(within(module.id, localName(node)), repetition.kind) : undefined;
    const result =
      (await this.inputs(node, module)) ??
      (await this.unlessMissing<Each[] | Failure>(node, module, deferred, (diagnostics) =>
        answered(() => this.#instancesOf(node, repetition, module, diagnostics)),
      ));
    if (isFailure(result)) this.phase.skipped?.(node, module, result);
    else if (!(await this.#instanceCount.allowsWork())) return failure(within(module.id, localName(node)));
    return result;
  }

  #instancesOf(
    node: ResourceNode | ExpansionNode,
    repetition: Repetition | undefined,
    module: ModuleScope,
    diagnostics: Diagnostics,
  ): Each[] | Failure {
    const { defer } = this.options;
    if (this.phase.validating) return expandForValidation(repetition, module.scope(), diagnostics);
    const instances = this.#instanceCount.exceeded ? undefined : expand(repetition, module.scope(), defer, diagnostics);
    if (instances === "unknown") return failure(within(module.id, localName(node)), repetition!.kind);
    if (!instances) return failure(within(module.id, localName(node)));
    this.#instanceCount.add(node, instances.length);
    return instances;
  }
}

/** A block's value from those of its instances, unless one has none. Every instance is tried all the same. */
export async function everyInstance(
  { node, module, instances }: ExpandedBlock,
  valueOf: (instance: ResourceInstance) => Promise<Value | Failure>,
): Promise<Value | Failure> {
  const all = [...instances.values()];
  const results = await Promise.all(all.map(valueOf));
  const { secrets } = module.expressionContext.functions;
  if (secrets && node.resource.mode !== "ephemeral") {
    const schema = all[0]?.schema?.block;
    for (const value of results) if (!isFailure(value)) learnObject(secrets, [value], schema);
  }
  return worstOf(results) ?? collect(node.resource.repetition, [...instances.keys()], results as Value[]);
}
