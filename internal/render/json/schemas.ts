import type { ProviderSource } from "../../addresses/provider.ts";
import type { Mode } from "../../addresses/resource.ts";
import type { AttributeSchema, BlockSchema, FunctionSchema, NestedBlockSchema } from "../../schema/schema.ts";
import type { IdentitySchema, ParameterSchema, ProviderSchema, ResourceSchema } from "../../schema/schema.ts";
import type { Json, JsonObject } from "../../values/encodings/json-text.ts";
import { typeToJson } from "../../values/encodings/json.ts";
import { listOrNothing, named, objectOrNothing } from "./omit-empty.ts";

/** `providers schema -json`. */
export function schemasToJson(providers: ReadonlyMap<ProviderSource, ProviderSchema>): Json {
  return { format_version: "1.0", provider_schemas: named(providers, providerToJson) };
}

/** `metadata functions -json`. */
export function signaturesToJson(functions: ReadonlyMap<string, FunctionSchema>): Json {
  return { format_version: "1.0", function_signatures: named(functions, functionToJson) };
}

function providerToJson(schema: ProviderSchema): Json {
  const types = (mode: Mode): JsonObject | undefined =>
    objectOrNothing(schema.typeNames(mode).map((type) => [type, resourceToJson(schema.resource(mode, type)!)]));
  const actions = (schema.actionNames?.() ?? []).flatMap((type): [string, Json][] => {
    const block = schema.action?.(type);
    return block ? [[type, { block: blockToJson(block) }]] : [];
  });
  const identities = schema.typeNames("managed").flatMap((type): [string, Json][] => {
    const identity = schema.identity?.(type);
    return identity ? [[type, identityToJson(identity)]] : [];
  });
  return {
    provider: resourceToJson({ version: 0, block: schema.config }),
    resource_schemas: types("managed"),
    data_source_schemas: types("data"),
    ephemeral_resource_schemas: types("ephemeral"),
    functions: schema.functions && named(schema.functions, functionToJson),
    resource_identity_schemas: objectOrNothing(identities),
    action_schemas: objectOrNothing(actions),
  };
}

function identityToJson({ version, type, required }: IdentitySchema): Json {
  const attributes = Array.from(type.attributes, ([name, each]): [string, Json] => [
    name,
    { type: typeToJson(each), [required.includes(name) ? "required_for_import" : "optional_for_import"]: true },
  ]);
  return { version, attributes: objectOrNothing(attributes) };
}

function resourceToJson({ version, block }: ResourceSchema): Json {
  return { version, block: blockToJson(block) };
}

function documentation({ description, markdown, deprecated }: AttributeSchema | BlockSchema): JsonObject {
  return {
    description: description || undefined,
    description_kind: markdown ? "markdown" : "plain",
    deprecated: deprecated || undefined,
  };
}

function blockToJson(block: BlockSchema): Json {
  return {
    attributes: named(block.attributes, attributeToJson),
    block_types: named(block.blocks, nestedBlockToJson),
    ...documentation(block),
  };
}

function attributeToJson(attribute: AttributeSchema): Json {
  const { type, nested } = attribute;
  return {
    type: nested ? undefined : typeToJson(type),
    nested_type: nested && { attributes: named(nested.attributes, attributeToJson), nesting_mode: nested.nesting },
    ...documentation(attribute),
    required: attribute.required || undefined,
    optional: attribute.optional || undefined,
    computed: attribute.computed || undefined,
    sensitive: attribute.sensitive || undefined,
    write_only: attribute.writeOnly || undefined,
  };
}

function nestedBlockToJson({ nesting, block, minItems, maxItems }: NestedBlockSchema): Json {
  return {
    nesting_mode: nesting,
    block: blockToJson(block),
    min_items: minItems || undefined,
    max_items: maxItems || undefined,
  };
}

function functionToJson({ description, summary, deprecation, result, parameters, variadic }: FunctionSchema): Json {
  return {
    description: description || undefined,
    summary: summary || undefined,
    deprecation_message: deprecation || undefined,
    return_type: typeToJson(result),
    parameters: listOrNothing(parameters.map(parameterToJson)),
    variadic_parameter: variadic && parameterToJson(variadic),
  };
}

function parameterToJson({ name, description, allowNull, type }: ParameterSchema): Json {
  return { name, description: description || undefined, is_nullable: allowNull || undefined, type: typeToJson(type) };
}
