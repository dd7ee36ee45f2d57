import { hash } from "node:crypto";
import { compareStrings } from "../../addresses/order.ts";
import type { Mode } from "../../addresses/resource.ts";
import { nestedAttributesType } from "../../schema/implied-type.ts";
import { EMPTY_BLOCK, type AttributeSchema, type BlockSchema, type FunctionSchema } from "../../schema/schema.ts";
import type {
  IdentitySchema,
  NestedBlockSchema,
  ParameterSchema,
  ProviderSchema,
  ResourceSchema,
} from "../../schema/schema.ts";
import type { Json } from "../../values/encodings/json-text.ts";
import { typeFromJson } from "../../values/encodings/json.ts";
import { sortedMap } from "../../values/entries.ts";
import { getOrAdd } from "../../values/maps.ts";
import { objectOf, type Type } from "../../values/type.ts";
import * as wire from "./protocol/messages.ts";
import { asBuffer, type ContentOf } from "./protocol/protobuf.ts";

/** A provider's two answers about itself, as they came. */
export interface EncodedSchema {
  readonly protocol: wire.Protocol;
  readonly schemas: Uint8Array;
  readonly identities: Uint8Array;
}

const MODES: readonly Mode[] = ["managed", "data", "ephemeral"];

/** Decodes each type when it is first asked for. The constructor and `check` throw when the bytes make no sense. */
export class PluginSchema implements ProviderSchema {
  readonly config: BlockSchema;
  readonly meta: BlockSchema | undefined;
  readonly functions: ReadonlyMap<string, FunctionSchema>;
  readonly capabilities: ContentOf<typeof wire.ServerCapabilities>;
  readonly #protocol: wire.Protocol;
  readonly #encoded: ContentOf<typeof wire.ProviderSchemas>;
  readonly #encodedIdentities: ReadonlyMap<string, Uint8Array>;
  readonly #resources = new Map<Uint8Array, ResourceSchema>();
  readonly #identities = new Map<string, IdentitySchema>();
  readonly #actions = new Map<string, BlockSchema>();
  readonly #blocks = new Map<string, BlockSchema>();
  readonly #types = new Map<string, Type>();

  constructor({ protocol, schemas, identities }: EncodedSchema) {
    this.#protocol = protocol;
    this.#encoded = wire.ProviderSchemas.decode(schemas);
    this.#encodedIdentities = wire.IdentitySchemas.decode(identities).managed ?? new Map();
    const { provider, meta, capabilities = {}, functions = [] } = this.#encoded;
    this.config = provider ? this.#resource(provider).block : EMPTY_BLOCK;
    const metaBlock = meta && wire.Schema.decode(meta).block;
    this.meta = metaBlock && this.#block(metaBlock);
    this.functions = sortedMap([...functions].map(([name, encoded]) => [name, this.#function(encoded)]));
    this.capabilities = capabilities;
  }

  resource(mode: Mode, type: string): ResourceSchema | undefined {
    const encoded = this.#encoded[mode]?.get(type);
    return encoded && getOrAdd(this.#resources, encoded, () => this.#resource(encoded));
  }

  typeNames(mode: Mode): readonly string[] {
    return [...(this.#encoded[mode]?.keys() ?? [])].sort(compareStrings);
  }

  action(type: string): BlockSchema | undefined {
    const encoded = this.#encoded.actions?.get(type);
    return encoded && getOrAdd(this.#actions, type, () => this.#block(wire.ActionSchema.decode(encoded).schema?.block));
  }

  actionNames(): readonly string[] {
    return [...(this.#encoded.actions?.keys() ?? [])].sort(compareStrings);
  }

  identity(type: string): IdentitySchema | undefined {
    const encoded = this.#encodedIdentities.get(type);
    if (!encoded) return undefined;
    return getOrAdd(this.#identities, type, () => {
      const { version = 0, attributes = [] } = wire.IdentitySchema.decode(encoded);
      return {
        version,
        type: objectOf(attributes.map(({ name = "", type }) => [name, this.#type(type, name)])),
        required: attributes.flatMap(({ name = "", requiredForImport }) => (requiredForImport ? [name] : [])),
      };
    });
  }

  /** Decodes everything once, before it is cached, so that no later look-up can fail. */
  check(): void {
    for (const mode of MODES) for (const encoded of this.#encoded[mode]?.values() ?? []) this.#resource(encoded);
    for (const type of this.#encodedIdentities.keys()) this.identity(type);
    for (const type of this.actionNames()) this.action(type);
    this.#blocks.clear();
  }

  #resource(encoded: Uint8Array): ResourceSchema {
    const { version = 0, block } = wire.Schema.decode(encoded);
    return { version, block: this.#block(block) };
  }

  /** Most of a large schema is the same few nested blocks over and over, so each is read once. */
  #nestedBlock(encoded: Uint8Array | undefined): BlockSchema {
    return getOrAdd(this.#blocks, hash("sha256", encoded ?? "", "base64"), () => this.#block(encoded));
  }

  #block(encoded: Uint8Array | undefined): BlockSchema {
    if (!encoded) return EMPTY_BLOCK;
    const { attributes, blocks = [], description, descriptionKind, deprecated } = wire.Block.decode(encoded);
    const inner = blocks.map(({ name = "", block, nesting = 0, minItems, maxItems }): [string, NestedBlockSchema] => {
      const mode = wire.NESTINGS[nesting];
      if (!mode) throw new Error(`the block "${name}" has the unknown nesting mode ${nesting}`);
      return [name, { nesting: mode, block: this.#nestedBlock(block), minItems, maxItems }];
    });
    const markdown = descriptionKind === wire.MARKDOWN;
    return { attributes: this.#attributes(attributes), blocks: sortedMap(inner), description, markdown, deprecated };
  }

  #attributes(encoded: readonly Uint8Array[] = []): Map<string, AttributeSchema> {
    return sortedMap(encoded.map((attribute) => this.#attribute(attribute)));
  }

  #attribute(encoded: Uint8Array): [string, AttributeSchema] {
    const found: ContentOf<typeof wire.Attribute6> = (this.#protocol === 5 ? wire.Attribute5 : wire.Attribute6).decode(
      encoded,
    );
    const {
      name = "",
      nestedType,
      required,
      optional,
      computed,
      sensitive,
      writeOnly,
      deprecated,
      description,
    } = found;
    let nested: AttributeSchema["nested"];
    if (nestedType) {
      const nesting = wire.NESTINGS[nestedType.nesting ?? 0];
      if (!nesting || nesting === "group") throw new Error(`the attribute "${name}" has an unknown nesting mode`);
      nested = { nesting, attributes: this.#attributes(nestedType.attributes) };
    }
    const type = nested ? nestedAttributesType(nested) : this.#type(found.type, name);
    const markdown = found.descriptionKind === wire.MARKDOWN;
    return [
      name,
      { type, nested, required, optional, computed, sensitive, writeOnly, deprecated, description, markdown },
    ];
  }

  #function(encoded: Uint8Array): FunctionSchema {
    const { parameters = [], variadic, result, ...texts } = wire.FunctionDefinition.decode(encoded);
    return {
      ...texts,
      parameters: parameters.map((parameter) => this.#parameter(parameter)),
      variadic: variadic && this.#parameter(variadic),
      result: this.#type(result?.type, "a function's result"),
    };
  }

  #parameter(parameter: ContentOf<typeof wire.Parameter>): ParameterSchema {
    const { name = "", type, allowNull = false, allowUnknown = false, description } = parameter;
    return { name, type: this.#type(type, name), allowNull, allowUnknown, description };
  }

  /** A few types make up nearly all of a schema, so each text is read once. */
  #type(encoded: Uint8Array | undefined, owner: string): Type {
    const text = encoded ? asBuffer(encoded).toString() : "null";
    return getOrAdd(this.#types, text, () => {
      const type = typeFromJson(JSON.parse(text) as Json);
      if (!type) throw new Error(`the type of ${owner} is invalid`);
      return type;
    });
  }
}
