import { formatAction, type ActionAddress } from "../addresses/action.ts";
import { providerType } from "../addresses/provider.ts";
import type { InstanceKey } from "../addresses/resource.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { decodeBody } from "../lang/decode.ts";
import { evaluate } from "../lang/evaluate.ts";
import { accept, type CallSubject } from "../objects/object.ts";
import { markLike } from "../objects/record.ts";
import type { Provider } from "../providers/provider.ts";
import { EMPTY_BLOCK, type BlockSchema } from "../schema/schema.ts";
import { getOrAdd } from "../values/maps.ts";
import { unmarkDeep } from "../values/marks.ts";
import type { Value } from "../values/value.ts";
import type { EvaluatorContext } from "./context.ts";
import { decide, settleReferences } from "./decisions.ts";
import { expand, expandForValidation, type Each } from "./expansion.ts";
import { failure, type Failure } from "./failure.ts";
import { nodesIn, type ActionNode, type ResourceNode } from "./graph/graph.ts";
import type { ModuleScope } from "./module-scope.ts";
import { answered } from "./providers/functions.ts";

/** One instance of an action block, with everything that its expressions refer to already settled. */
export class ActionInstance {
  readonly address: ActionAddress;
  readonly id: string;

  constructor(
    readonly node: ActionNode,
    private readonly module: ModuleScope,
    private readonly each: Each,
    private readonly evaluator: EvaluatorContext,
  ) {
    const { type, name } = node.action;
    this.address = { module: module.address, type, name, key: each.key };
    this.id = formatAction(this.address);
  }

  /** Validation has refused a type that the provider lacks. */
  get schema(): BlockSchema {
    const { action, providerAddress } = this.node;
    return (
      this.evaluator.options.providers.packageOf(providerAddress.source).schema.action?.(action.type) ?? EMPTY_BLOCK
    );
  }

  /** For the messages of a provider that was given this configuration. */
  subject(config: Value): CallSubject {
    return { address: this.id, block: this.node.action, values: [config] };
  }

  /** Its `config` block, with its marks and those of the schema. Nothing after an error. */
  async config(diagnostics: Diagnostics): Promise<Value | undefined> {
    const { body, type } = this.node.action;
    const { schema } = this;
    const config = await answered(() => {
      const errors = diagnostics.errorsSeen;
      const value = decodeBody(body, schema, type, this.module.scope(this.each), diagnostics);
      return diagnostics.errorsSeen > errors ? undefined : markLike(schema, value, value);
    });
    if (config) this.evaluator.options.expressionContext.functions.secrets?.learn(config);
    return config;
  }

  async validate({ actions }: Provider, config: Value, diagnostics: Diagnostics): Promise<boolean> {
    const reply = await actions?.validate(this.address.type, unmarkDeep(config));
    return !reply || accept(reply, this.subject(config), diagnostics);
  }
}

type Instances = ReadonlyMap<InstanceKey, ActionInstance>;

/** Each instance of a large resource block may name an instance of a large action block. */
const expansions = new WeakMap<ModuleScope, Map<ActionNode, Promise<Instances | Failure>>>();

/** Waits for all that the block refers to. */
export function actionInstances(
  node: ActionNode,
  module: ModuleScope,
  evaluator: EvaluatorContext,
): Promise<Instances | Failure> {
  const known = getOrAdd(expansions, module, () => new Map<ActionNode, Promise<Instances | Failure>>());
  return getOrAdd(known, node, async (): Promise<Instances | Failure> => {
    const failed = await evaluator.settle(node, module);
    if (failed) return failed;
    const { diagnostics } = evaluator.options;
    const all = await answered(() => expand(node.action.repetition, module.scope(), false, diagnostics));
    if (!Array.isArray(all)) return failure(node.name);
    return new Map(all.map((each) => [each.key, new ActionInstance(node, module, each, evaluator)]));
  });
}

/** Checks every action and trigger, whether or not it would run. The evaluator has settled all its values. */
export async function validateActions(evaluator: EvaluatorContext): Promise<void> {
  for (const module of evaluator.root.descendants()) {
    for (const node of nodesIn(evaluator.options.graph, module.config)) {
      if (node.kind === "action") await validateAction(node, module, evaluator);
      if (node.kind === "resource" && node.resource.actionTriggers.length > 0)
        await validateTriggers(node, module, evaluator);
    }
  }
}

async function validateAction(node: ActionNode, module: ModuleScope, evaluator: EvaluatorContext): Promise<void> {
  const { providers, diagnostics } = evaluator.options;
  const { action, providerAddress } = node;
  const { schema } = providers.packageOf(providerAddress.source);
  if (!schema.action?.(action.type)) {
    const hint = didYouMean(action.type, schema.actionNames?.() ?? []);
    const detail = `The ${providerType(providerAddress.source)} provider has no action "${action.type}".${hint}`;
    return diagnostics.error("Invalid action type", detail, action.range);
  }
  for (const each of await answered(() => expandForValidation(action.repetition, module.scope(), diagnostics))) {
    const instance = new ActionInstance(node, module, each, evaluator);
    const config = await instance.config(diagnostics);
    if (config) await instance.validate(providers.unconfigured(providerAddress.source), config, diagnostics);
  }
}

async function validateTriggers(
  { resource }: ResourceNode,
  module: ModuleScope,
  evaluator: EvaluatorContext,
): Promise<void> {
  const { diagnostics } = evaluator.options;
  const [each] = await answered(() => expandForValidation(resource.repetition, module.scope(), diagnostics));
  for (const { condition, actions } of resource.actionTriggers) {
    if (await settleReferences([condition, ...actions.map(({ key }) => key)], module, evaluator)) continue;
    if (condition) await decide(condition, "condition", module.scope(each), diagnostics);
    for (const { key } of actions) if (key) await answered(() => evaluate(key, module.scope(each), diagnostics));
  }
}
