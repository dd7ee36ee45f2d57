import { formatProvider, providerType, type ProviderAddress } from "../../addresses/provider.ts";
import { quote } from "../../addresses/quote.ts";
import type { InstanceKey } from "../../addresses/resource.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { SourceFile } from "../../diagnostics/source.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { decodeBody } from "../../lang/decode.ts";
import { schemaSensitivePaths } from "../../lifecycle/sensitive.ts";
import { accept, type CallSubject } from "../../objects/object.ts";
import type { Provider } from "../../providers/provider.ts";
import type { BlockSchema } from "../../schema/schema.ts";
import type { Body } from "../../syntax/tree.ts";
import { getOrAdd } from "../../values/maps.ts";
import { markPaths, unmarkDeep } from "../../values/marks.ts";
import { isWhollyKnown, SENSITIVE, type Value } from "../../values/value.ts";
import type { EvaluatorContext } from "../context.ts";
import { expand, expandForValidation, ONLY, type Each } from "../expansion.ts";
import { failure, isFailure, type Failure } from "../failure.ts";
import { dependenciesOf } from "../graph/dependencies.ts";
import type { Graph, ProviderNode } from "../graph/graph.ts";
import { ModuleScope } from "../module-scope.ts";
import { answered } from "./functions.ts";

const NO_BLOCK: Body = { attributes: [], blocks: [], range: new SourceFile("", "").range(0, 0) };

/** Evaluates a provider's configuration, validates it, and unless that is all that is wanted, configures it. */
export async function configureProvider(
  address: ProviderAddress,
  evaluator: EvaluatorContext,
  validating: boolean,
): Promise<Provider | Failure> {
  const { graph, providers, diagnostics } = evaluator.options;
  const id = formatProvider(address);
  const node = providerNodeOf(graph, address);
  // What a block leaves out may come from the environment at plan time, which validation must not need.
  if (validating && !node?.block.body.attributes.length && !node?.block.body.blocks.length) {
    return providers.unconfigured(address.source);
  }
  const found = await evaluateProvider(address, evaluator, validating);
  if (isFailure(found)) return found;
  const { config, subject } = found;
  if (validating) {
    const provider = providers.unconfigured(address.source);
    return accept(await provider.validateConfig(config), subject, diagnostics) ? provider : failure(id);
  }
  const { provider, replies } = await providers.configure(address.source, config, waitsForResource(node));
  return replies.every((reply) => accept(reply, subject, diagnostics)) ? provider : failure(id);
}

export function providerNodeOf(graph: Graph, address: ProviderAddress): ProviderNode | undefined {
  return graph.providers.get(formatProvider({ ...address, key: undefined }));
}

export function waitsForResource(node: ProviderNode | undefined): boolean {
  return node !== undefined && dependenciesOf(node).length > 0;
}

/** The configuration without its marks, and what the provider's messages about it refer to. */
export async function evaluateProvider(
  address: ProviderAddress,
  evaluator: EvaluatorContext,
  validating: boolean,
): Promise<{ readonly config: Value; readonly subject: CallSubject } | Failure> {
  const { graph, providers, standIns, diagnostics } = evaluator.options;
  const id = formatProvider(address);
  const node = providerNodeOf(graph, address);
  const schema = providers.packageOf(address.source).schema.config;
  const standIn = standIns?.config(address, diagnostics);
  const config =
    standIn?.value ??
    (node
      ? await writtenConfig(address, node, schema, evaluator, validating)
      : impliedConfig(address, schema, evaluator));
  if (config.kind === "failure") return config;
  if (evaluator.options.defer && !isWhollyKnown(config)) return failure(id, "provider");

  const plain = unmarkDeep(config);
  const marked = markPaths(config, schemaSensitivePaths(schema, plain), SENSITIVE);
  // The provider may quote a sensitive argument at any later time: in an error, a crash or its log.
  evaluator.options.expressionContext.functions.secrets?.learn(marked);
  return { config: plain, subject: { address: id, block: (standIn ?? node)?.block, values: [marked] } };
}

async function writtenConfig(
  address: ProviderAddress,
  node: ProviderNode,
  schema: BlockSchema,
  evaluator: EvaluatorContext,
  validating: boolean,
): Promise<Value | Failure> {
  const { defer } = evaluator.options;
  const id = formatProvider(address);
  const module = (await evaluator.moduleAt(address.module.map((name) => ({ name, key: undefined })))) ?? failure(id);
  if (!(module instanceof ModuleScope)) return module;
  const latest = await evaluator.waitForProvider(node, module, address.key);
  if (isFailure(latest)) return latest;

  const { body, name } = node.block;
  const decode = (diagnostics: Diagnostics): Value | Failure => {
    const errors = diagnostics.errorsSeen;
    const instances = instancesOf(node, module, validating, defer, diagnostics);
    if (instances === "unknown") return failure(id, "provider");
    const each = validating ? instances?.get(undefined) : pick(instances, address, node, diagnostics);
    const scope = each && module.scope(latest ?? each);
    const config =
      scope && decodeBody(body, schema, `provider "${name}"`, scope, diagnostics, { allowEphemeral: true });
    return config && diagnostics.errorsSeen === errors ? config : failure(id);
  };
  const deferred = defer ? failure(id, "provider") : undefined;
  return evaluator.unlessMissing(node, module, deferred, (diagnostics) => answered(() => decode(diagnostics)));
}

type Instances = ReadonlyMap<InstanceKey, Each>;

/** Every instance of a provider is configured by itself, and its block is expanded once for all of them. */
const expansions = new WeakMap<ModuleScope, Map<ProviderNode, Instances>>();

function instancesOf(
  node: ProviderNode,
  module: ModuleScope,
  validating: boolean,
  defer: boolean,
  diagnostics: Diagnostics,
): Instances | "unknown" | undefined {
  const known = getOrAdd(expansions, module, () => new Map());
  if (known.has(node)) return known.get(node);
  const { forEach } = node.block;
  const repetition = forEach && ({ kind: "for_each", expression: forEach } as const);
  const instances = validating
    ? expandForValidation(repetition, module.scope(), diagnostics)
    : expand(repetition, module.scope(), defer, diagnostics);
  if (!Array.isArray(instances)) return instances;
  known.set(node, new Map(instances.map((each) => [each.key, each])));
  return known.get(node);
}

function pick(
  instances: Instances | undefined,
  address: ProviderAddress,
  node: ProviderNode,
  diagnostics: Diagnostics,
): Each | undefined {
  const found = instances?.get(address.key);
  if (found || !instances) return found;
  const keys = Array.from(instances.keys(), String);
  const missing = address.key === undefined ? "no instance without a key" : `no instance ${quote(address.key)}`;
  const detail = `This provider block has ${missing}, yet a resource or an object in state uses one.${didYouMean(address.key ?? "", keys)} To remove an instance, first destroy its resources while the instance is still there.`;
  diagnostics.error("Provider instance not present", detail, node.block.range);
  return undefined;
}

/** Only the root module's default configuration of a provider can do without a block. */
function impliedConfig(address: ProviderAddress, schema: BlockSchema, evaluator: EvaluatorContext): Value | Failure {
  const { diagnostics } = evaluator.options;
  const id = formatProvider(address);
  if (address.alias !== undefined || address.module.length > 0) {
    const detail = `State holds objects of ${id}, which the configuration no longer has. Put the provider block back until they are destroyed.`;
    diagnostics.error("Provider configuration not present", detail);
    return failure(id);
  }
  const required = [
    ...[...schema.attributes].filter(([, attribute]) => attribute.required),
    ...[...schema.blocks].filter(([, block]) => block.minItems),
  ].map(([name]) => name);
  const name = providerType(address.source);
  if (required.length === 0) return decodeBody(NO_BLOCK, schema, name, evaluator.root.scope(ONLY), diagnostics);
  const user = [...evaluator.options.graph.resources.values()].find(
    ({ provider }) => provider.source === address.source,
  );
  const detail = `Add a provider "${name}" block to the root module, with ${required.join(", ")}.`;
  diagnostics.error(`The provider ${address.source} needs a configuration`, detail, user?.resource.range);
  return failure(id);
}
