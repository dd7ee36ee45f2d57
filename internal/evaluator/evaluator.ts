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
import { hasInstances, localName, nodeNamed, nodesIn } from "./graph/graph.ts";
import type { CallNode, ExpansionNode, Node, ProviderNode, ResourceNode, VariableNode } from "./graph/graph.ts";
import { nodeNames } from "./graph/referent.ts";
import { validationName } from "./graph/validations.ts";
import { mapInTurns } from "./in-turns.ts";
import { InstanceCount } from "./instance-count.ts";
import { InstanceTables } from "./instance-tables.ts";
import { MissingInstances } from "./missing-instances.ts";
import { ModuleScope } from "./module-scope.ts";
import {
  anyValueOf,
  callValue,
  checkAssertions,
  checkConditions,
  givenOutput,
  outputValue,
  validateVariable,
  variableValue,
} from "./named-values.ts";
import type { Context } from "./named-values.ts";
import { configureProvider } from "./providers/configure.ts";
import { Ephemerals } from "./providers/ephemerals.ts";
import { answered, ProviderFunctions } from "./providers/functions.ts";
import { ProvisionalValues } from "./provisional.ts";
import { Reads } from "./reads/reads.ts";
import { NodeMap } from "./reads/source.ts";
import type { ExpandedBlock, ResourceInstance } from "./resource-instance.ts";
import { Waits } from "./waits.ts";

/** The one thing that differs between validate, plan and apply: where a resource's values come from. */
export interface Phase {
  /** Validation has one unknown instance of each block, and goes on past a failure. */
  readonly validating?: boolean;
  value(block: ExpandedBlock): Promise<Value | Failure>;
  /** An ephemeral resource's value, where the phase does not simply open it. */
  open?(instance: ResourceInstance): Promise<Value | Failure>;
  /** The block's value without evaluating it or anything that it refers to, where the phase has one. */
  stored?(node: ResourceNode, module: ModuleScope): Promise<Value | Failure> | undefined;
  /** The same for a local, a variable or an output. */
  named?(node: Node, module: ModuleScope): Promise<Value> | undefined;
  /** A resource block or a module was not expanded, as it or something that it waits for has failed or is deferred. */
  skipped?(node: ResourceNode | ExpansionNode, module: ModuleScope, cause: Failure): void;
  /** With this, an instance without a value holds up only what reads it. Otherwise it holds up its whole block. */
  readonly instances?: InstancePhase;
}

export interface InstancePhase {
  /** What stands in for an instance that has no value, or none yet. */
  provisional(instance: ResourceInstance): Value;
  /** The instances that make up a block's value. */
  narrow(block: ExpandedBlock): ExpandedBlock;
  /** With this, an instance does not wait for its siblings' inputs either. Otherwise blocks go one after the other. */
  finish?(instance: ResourceInstance): Promise<Value | Failure>;
}

type NamedNode = Exclude<Node, ResourceNode | ExpansionNode>;

/** One instance of a resource or of a module. */
interface Member {
  readonly node: ResourceNode | ExpansionNode;
  readonly module: ModuleScope;
  readonly each: Each;
}

/** A module tree's values, each computed once and only when asked for. The graph must be free of cycles. */
export class Evaluator implements EvaluatorContext {
  readonly root: ModuleScope;
  readonly #settled = new NodeMap<Promise<Failure | undefined>>();
  readonly #blocks = new NodeMap<Promise<ExpandedBlock | Failure>>();
  readonly #providers = new Map<string, Promise<Provider | Failure>>();
  readonly ephemerals: Ephemerals;
  readonly missing = new MissingInstances();
  readonly tables: InstanceTables;
  readonly reads: Reads;
  readonly provisional: ProvisionalValues;
  readonly #waits: Waits;
  readonly #instanceCount: InstanceCount;
  #hasFailure = false;

  constructor(
    private readonly phase: Phase,
    readonly options: EvaluatorOptions,
  ) {
    const { graph, expressionContext, providers, diagnostics } = options;
    this.root = new ModuleScope(graph.root, expressionContext, new ProviderFunctions(providers));
    this.#instanceCount = new InstanceCount(graph, diagnostics);
    this.ephemerals = new Ephemerals(this);
    this.tables = new InstanceTables(this);
    this.reads = new Reads(graph, this.root, providers, (node, module) => this.tables.of(node, module));
    this.provisional = new ProvisionalValues(options, {
      named: (node, module, context) => this.#evaluate(node, module, context),
      resource: (node, module) => this.#provisionalValue(node, module),
      expand: (node, module) => {
        if (phase.instances?.finish) this.tables.guess(node, module, this.reads.readsElements(node));
      },
    });
    this.#waits = new Waits(this.reads, this.provisional, {
      whole: (node, module) => this.settle(node, module),
      expansion: async (node, module) =>
        node.kind === "resource" ? worstOf([await this.block(node, module)]) : this.settle(node, module),
      instance: (node, module, key) => this.#finishInstance(node, module, key),
      part: async (node, module) => worstOf([await this.#take(node, module, () => NULL)]),
    });
  }

  /** While blocks go one after the other and none has failed, no instance has anything left to wait for. */
  get #followsReads(): boolean {
    const { instances } = this.phase;
    return instances !== undefined && (instances.finish !== undefined || this.#hasFailure);
  }

  /** Settles everything in a module and below it, whether or not anything refers to it. */
  async visit(wanted: (node: Node) => boolean = () => true, module: ModuleScope = this.root): Promise<void> {
    const visits: Promise<unknown>[] = [];
    const visitBelow = ({ call }: ExpansionNode): Promise<unknown> =>
      mapInTurns([...(module.children.get(call.name)?.values() ?? [])], (child) => this.visit(wanted, child));
    for (const node of nodesIn(this.options.graph, module.config)) {
      if (node.kind === "provider" || node.kind === "call" || !wanted(node)) continue;
      const settled = this.settle(node, module);
      visits.push(node.kind === "expansion" ? settled.then((failed) => failed ?? visitBelow(node)) : settled);
    }
    await Promise.all(visits);
  }

  settle(node: Node, module: ModuleScope): Promise<Failure | undefined> {
    return this.#settled.get(node, module) ?? this.#settled.set(node, module, this.#settle(node, module));
  }

  async #settle(node: Node, module: ModuleScope): Promise<Failure | undefined> {
    const result = await this.#compute(node, module);
    this.#hasFailure ||= result.kind === "failure";
    if (result.kind === "failure" && !this.phase.validating) return result;
    if (result.kind !== "failure") this.options.expressionContext.functions.secrets?.learn(result);
    const value = result.kind === "failure" ? UNKNOWN : result;
    this.provisional.settle(node, module, value);
    module.values.set(node.name, value);
    return undefined;
  }

  /** Waits for what one instance of an expanded block reads. */
  waitFor({ node, module, each }: Member): Promise<Failure | undefined> | undefined {
    return this.#followsReads ? this.#waits.behind(this.reads.instance(node, module, each.key)) : undefined;
  }

  async waitForProvider(
    node: ProviderNode,
    module: ModuleScope,
    key: InstanceKey,
  ): Promise<Each | Failure | undefined> {
    const failed = await this.settle(node, module);
    if (failed || !this.#followsReads) return failed;
    const each = (): Each | undefined => this.tables.of(node, module)?.get(key)?.each;
    const source = (await answered(each)) ? this.reads.instance(node, module, key) : this.reads.whole(node, module);
    return (await this.#waits.behind(source)) ?? (this.reads.readsElements(node) ? each() : undefined);
  }

  /** An instance has got its value while others may hold a stand-in for it. */
  update(instance: ResourceInstance, value: Value): void {
    instance.latest = value;
    this.provisional.expireValue(instance.node, instance.module);
  }

  /** Waits for what a node reads. For a block, that is what all its instances read alike. */
  #inputs(node: Node, module: ModuleScope): Promise<Failure | undefined> {
    return this.phase.instances?.finish ? this.#waitForReads(node, module) : this.#settleEdges(node, module);
  }

  #waitForReads(node: Node, module: ModuleScope): Promise<Failure | undefined> {
    return this.#waits.behind(hasInstances(node) ? this.reads.expansion(node, module) : this.reads.whole(node, module));
  }

  async #settleEdges(node: Node, module: ModuleScope): Promise<Failure | undefined> {
    // Yields first, so that a long chain of references grows the heap and not the stack.
    await Promise.resolve();
    let failed = node.kind === "call" ? await this.#settleContents(node, module) : undefined;
    if (node.kind !== "call") {
      const waits: Promise<Failure | undefined>[] = [];
      for (const { to } of node.edges) for (const scope of module.instancesOf(to)) waits.push(this.settle(to, scope));
      for (const wait of waits) failed = worseOf(failed, await wait);
    }
    return this.#followsReads ? this.#waitForReads(node, module) : failed;
  }

  async #settleContents({ call, edges }: CallNode, module: ModuleScope): Promise<Failure | undefined> {
    const failed = await this.settle(this.#expansion(module, call.name), module);
    if (failed) return failed;
    const contents = edges.filter(({ origin }) => origin === "its contents");
    const settleIn = async (child: ModuleScope): Promise<Failure | undefined> =>
      worstOf(await Promise.all(contents.map(({ to }) => this.settle(to, child))));
    return worstOf(await mapInTurns([...(module.children.get(call.name)?.values() ?? [])], settleIn));
  }

  /** The instances of a resource block, ready to be evaluated. */
  block(node: ResourceNode, module: ModuleScope): Promise<ExpandedBlock | Failure> {
    return this.#blocks.get(node, module) ?? this.#blocks.set(node, module, this.#expandBlock(node, module));
  }

  async #expandBlock(node: ResourceNode, module: ModuleScope): Promise<ExpandedBlock | Failure> {
    const failed = await this.#expand(node, node.resource.repetition, module);
    if (failed) return failed;
    this.options.checks.reached(node);
    return { kind: "block", node, module, instances: this.tables.ofResource(node, module) ?? new Map() };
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
    const mock = this.options.standIns?.mock(address, instance, this.options.providers);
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
    if (node.kind === "expansion") return this.#expandCall(node, module);
    return this.phase.named?.(node, module) ?? this.#namedValue(node, module);
  }

  async #namedValue(node: NamedNode, module: ModuleScope): Promise<Value | Failure> {
    const failed = await this.#inputs(node, module);
    return failed ?? this.#take(node, module, (context) => this.#evaluate(node, module, context));
  }

  /** A named value with its mistakes reported. `evaluateNow` gives it, unless a provisional evaluation already has. */
  #take(
    node: Node,
    module: ModuleScope,
    evaluateNow: (context: Context) => Value,
  ): Promise<Value | Failure> | Value | Failure {
    const { options } = this;
    return this.unlessMissing<Value | Failure>(node, module, UNKNOWN, (diagnostics) => {
      const context = diagnostics === options.diagnostics ? options : { ...options, diagnostics };
      return answered(() => {
        const errors = diagnostics.errorsSeen;
        const value = this.provisional.take(node, module, context) ?? evaluateNow(context);
        return diagnostics.errorsSeen > errors ? failure(within(module.id, localName(node))) : value;
      });
    });
  }

  #evaluate(node: NamedNode, module: ModuleScope, options: Context): Value {
    const outputs = this.options.standIns?.outputs(module.address);
    if (outputs) return node.kind === "output" ? givenOutput(node, outputs) : NULL;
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

  #provisionalValue(node: ResourceNode, module: ModuleScope): Value | undefined {
    const [phase, instances] = [this.phase.instances, this.tables.ofResource(node, module)];
    if (!phase || !instances) return undefined;
    const kept = phase.narrow({ kind: "block", node, module, instances }).instances;
    const values = Array.from(kept.values(), (instance) => (instance.latest ??= phase.provisional(instance)));
    return collect(node.resource.repetition, [...kept.keys()], values);
  }

  async #finishInstance(node: ResourceNode, module: ModuleScope, key: InstanceKey): Promise<Failure | undefined> {
    const block = await this.block(node, module);
    if (isFailure(block)) return block;
    const instance = block.instances.get(key);
    if (!instance) return failure(within(module.id, localName(node)));
    const finished = this.phase.instances?.finish?.(instance);
    if (finished) return worstOf([await finished]);
    await this.settle(node, module);
    return instance.failure;
  }

  async #expandCall(node: ExpansionNode, module: ModuleScope): Promise<Value | Failure> {
    const failed = await this.#expand(node, node.call.repetition, module);
    if (failed && !this.phase.instances?.finish) module.children.delete(node.call.name);
    if (failed) return failed;
    if (module.children.get(node.call.name)?.size === 0)
      this.options.checks.calledEmpty(node.config.children.get(node.call.name)!);
    return NULL;
  }

  async #expand(
    node: ResourceNode | ExpansionNode,
    repetition: Repetition | undefined,
    module: ModuleScope,
  ): Promise<Failure | undefined> {
    const deferred =
      this.options.defer && repetition ? failure(within(module.id, localName(node)), repetition.kind) : undefined;
    const result =
      (await this.#inputs(node, module)) ??
      (await this.unlessMissing<Each[] | Failure>(node, module, deferred, (diagnostics) =>
        answered(() => this.#instancesOf(node, repetition, module, diagnostics)),
      ));
    if (!isFailure(result)) {
      if (!(await this.#instanceCount.allowsWork())) return failure(within(module.id, localName(node)));
      const keysOnly = this.#followsReads && this.reads.readsElements(node);
      if (this.tables.set(node, module, result, keysOnly)) this.provisional.expireUsers(node, module);
    }
    const failed = isFailure(result)
      ? result
      : this.#hasFailure
        ? await this.#holdingUpAll(node, module, result)
        : undefined;
    if (failed) this.phase.skipped?.(node, module, failed);
    return failed;
  }

  /** A block none of whose instances can be planned is reported as one. */
  async #holdingUpAll(node: Node, module: ModuleScope, all: readonly Each[]): Promise<Failure | undefined> {
    if (!this.phase.instances || this.phase.instances.finish) return undefined;
    let worst: Failure | undefined;
    for (const { key } of all) {
      const instance = this.reads.instance(node, module, key);
      const failed = await this.#waits.behind(instance, () => this.reads.ownReads(instance));
      if (!failed || failed.leftOut) return undefined;
      worst = worseOf(worst, failed);
    }
    return worst;
  }

  #instancesOf(
    node: ResourceNode | ExpansionNode,
    repetition: Repetition | undefined,
    module: ModuleScope,
    diagnostics: Diagnostics,
  ): Each[] | Failure {
    const { defer, standIns } = this.options;
    if (standIns?.outputs(module.address)) return [];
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
  const results = await mapInTurns(all, valueOf);
  for (const [at, instance] of all.entries()) {
    const result = results[at];
    if (isFailure(result)) instance.failure = result;
    else instance.latest = result;
  }
  const { secrets } = module.expressionContext.functions;
  if (secrets && node.resource.mode !== "ephemeral") {
    const schema = all[0]?.schema?.block;
    for (const value of results) if (!isFailure(value)) learnObject(secrets, [value], schema);
  }
  return worstOf(results) ?? collect(node.resource.repetition, [...instances.keys()], results as Value[]);
}
