import { compareStrings } from "../../../addresses/order.ts";
import { blockId, formatResourceName } from "../../../addresses/resource.ts";
import type { Config, ModuleCall, Output, Repetition, Resource, Target, Variable } from "../../../config/module.ts";
import { providerSourceOf } from "../../../config/providers.ts";
import { REDACTED } from "../../../diagnostics/safe-text.ts";
import type { Schemas } from "../../../plan/plan.ts";
import { PROVISIONER_SCHEMAS } from "../../../providers/provisioners/arguments.ts";
import { isJsonObject, type Json, type JsonObject } from "../../../values/encodings/json-text.ts";
import { typeToJson, valueToJson } from "../../../values/encodings/json.ts";
import type { Hidden } from "../hidden-values.ts";
import { listOrNothing, named } from "../omit-empty.ts";
import { bodyToJson, expressionToJson, formatReference } from "./expressions.ts";
import { ProviderConfigs } from "./providers.ts";

interface Context {
  readonly schemas: Schemas;
  readonly providers: ProviderConfigs;
  readonly hidden: Hidden["arguments"];
}

const MODE_ORDER = ["managed", "data", "ephemeral"];

/** The `configuration` of plan JSON. */
export function configurationToJson(config: Config, schemas: Schemas, hidden: Hidden["arguments"]): Json {
  const providers = new ProviderConfigs(config, schemas);
  const root = moduleToJson(config, { schemas, providers, hidden });
  return { provider_config: providers.toJson(), root_module: root };
}

function moduleToJson(config: Config, context: Context): JsonObject {
  const { outputs, resources, calls, variables } = config.module;
  const sorted = [...resources.values()].sort(
    (a, b) =>
      MODE_ORDER.indexOf(a.mode) - MODE_ORDER.indexOf(b.mode) ||
      compareStrings(formatResourceName(a), formatResourceName(b)),
  );
  return {
    outputs: named(outputs, outputToJson),
    resources: listOrNothing(sorted.map((resource) => resourceToJson(resource, config, context))),
    module_calls: named(calls, (call) => callToJson(call, config.children.get(call.name), context)),
    variables: named(variables, variableToJson),
    actions: listOrNothing(
      [...config.module.actions]
        .sort(([a], [b]) => compareStrings(a, b))
        .map(([address, { type, name, provider, repetition }]) => ({
          address,
          type,
          name,
          provider_config_key: context.providers.keyOf(config, provider),
          ...repetitionToJson(repetition),
        })),
    ),
  };
}

function outputToJson({
  constraint,
  sensitive,
  ephemeral,
  deprecated,
  expression,
  dependsOn,
  description,
}: Output): Json {
  return {
    type: constraint && constraint.type.kind !== "dynamic" ? typeToJson(constraint.type) : undefined,
    sensitive: sensitive || undefined,
    ephemeral: ephemeral || undefined,
    deprecated,
    expression: expressionToJson(expression),
    depends_on: targetsToJson(dependsOn),
    description: description || undefined,
  };
}

function resourceToJson(resource: Resource, config: Config, { schemas, providers, hidden }: Context): Json {
  const { mode, type, name, provider } = resource;
  const schema = schemas.get(providerSourceOf(config.module, provider.localName))?.[mode].get(type);
  const provisioners = resource.provisioners.map(({ type: kind, body }) => ({
    type: kind,
    expressions: bodyToJson(body, PROVISIONER_SCHEMAS[kind]),
  }));
  const expressions = bodyToJson(resource.body, schema?.block);
  const masked = (hidden.get(blockId({ module: config.path, mode, type, name })) ?? [])
    .filter((argument) => isConstant(expressions?.[argument]))
    .map((argument) => [argument, { constant_value: REDACTED }] as const);
  return {
    address: formatResourceName(resource),
    mode,
    type,
    name,
    provider_config_key: providers.keyOf(config, provider),
    provisioners: listOrNothing(provisioners),
    expressions: expressions && { ...expressions, ...Object.fromEntries(masked) },
    schema_version: schema?.version ?? 0,
    ...repetitionToJson(resource.repetition),
    depends_on: targetsToJson(resource.dependsOn),
  };
}

const isConstant = (expression: Json = null): boolean => isJsonObject(expression) && "constant_value" in expression;

function callToJson(call: ModuleCall, child: Config | undefined, context: Context): Json {
  return {
    source: child?.source?.address,
    expressions: named(call.inputs, ({ expression }) => expressionToJson(expression)),
    ...repetitionToJson(call.repetition),
    module: child && moduleToJson(child, context),
    version_constraint: child?.source?.version,
    depends_on: targetsToJson(call.dependsOn),
  };
}

function variableToJson(variable: Variable): Json {
  const { constraint, description, sensitive, ephemeral, deprecated } = variable;
  return {
    type: constraint && constraint.type.kind !== "dynamic" ? typeToJson(constraint.type) : undefined,
    default: variable.default && valueToJson(variable.default),
    description: description || undefined,
    required: variable.default === undefined || undefined,
    sensitive: sensitive || undefined,
    ephemeral: ephemeral || undefined,
    deprecated,
  };
}

function repetitionToJson(repetition: Repetition | undefined): JsonObject {
  if (!repetition || repetition.kind === "enabled") return {};
  const json = expressionToJson(repetition.expression);
  return Object.keys(json).length > 0 ? { [`${repetition.kind}_expression`]: json } : {};
}

function targetsToJson(targets: readonly Target[]): Json | undefined {
  return listOrNothing(targets.map(({ reference }) => formatReference(reference)));
}
