import type { Mode } from "../addresses/resource.ts";
import type { ObjectType, Type } from "../values/type.ts";

/** `single` is null when absent; `group` is then an object of nulls. */
export type Nesting = "single" | "group" | "list" | "set" | "map";

export interface AttributeSchema {
  /** The type of its value. With `nested`, it is the type that the nested attributes imply. */
  readonly type: Type;
  /** Protocol 6: objects whose attributes have flags of their own. */
  readonly nested?: NestedAttributes;
  readonly required?: boolean;
  readonly optional?: boolean;
  readonly computed?: boolean;
  readonly sensitive?: boolean;
  /** Names a flag of the same block. Where that is false, this text is sensitive, and no form of a plan shows it. */
  readonly hiddenUnless?: string;
  readonly writeOnly?: boolean;
  readonly deprecated?: boolean;
  readonly description?: string;
  /** The description is in Markdown. */
  readonly markdown?: boolean;
}

export interface NestedAttributes {
  readonly nesting: Exclude<Nesting, "group">;
  readonly attributes: ReadonlyMap<string, AttributeSchema>;
}

export interface NestedBlockSchema {
  readonly nesting: Nesting;
  readonly block: BlockSchema;
  readonly minItems?: number;
  /** Zero or absent means no limit. */
  readonly maxItems?: number;
}

/** What a body may hold: which names are arguments, and which are nested blocks. */
export interface BlockSchema {
  readonly attributes: ReadonlyMap<string, AttributeSchema>;
  readonly blocks: ReadonlyMap<string, NestedBlockSchema>;
  readonly deprecated?: boolean;
  readonly description?: string;
  /** The description is in Markdown. */
  readonly markdown?: boolean;
}

export interface ResourceSchema {
  readonly version: number;
  readonly block: BlockSchema;
}

/** What a provider knows the objects of one type by. */
export interface IdentitySchema {
  readonly version: number;
  readonly type: ObjectType;
  /** The attributes that an import must give. */
  readonly required: readonly string[];
}

export interface ParameterSchema {
  readonly name: string;
  readonly type: Type;
  readonly allowNull: boolean;
  readonly allowUnknown: boolean;
  readonly description?: string;
}

export interface FunctionSchema {
  readonly parameters: readonly ParameterSchema[];
  readonly variadic?: ParameterSchema;
  readonly result: Type;
  readonly summary?: string;
  readonly description?: string;
  readonly deprecation?: string;
}

/** A provider may have thousands of types, so each is looked up, and decoded, only when asked for. */
export interface ProviderSchema {
  readonly config: BlockSchema;
  /** What a module's `provider_meta` block may hold. */
  readonly meta?: BlockSchema;
  readonly functions?: ReadonlyMap<string, FunctionSchema>;
  resource(mode: Mode, type: string): ResourceSchema | undefined;
  typeNames(mode: Mode): readonly string[];
  /** What the `config` block of an action may hold. */
  action?(type: string): BlockSchema | undefined;
  actionNames?(): readonly string[];
  identity?(type: string): IdentitySchema | undefined;
}

export const EMPTY_BLOCK: BlockSchema = { attributes: new Map(), blocks: new Map() };

/** For the built-in providers. */
export function blockSchema(
  attributes: Readonly<Record<string, AttributeSchema>>,
  blocks: Readonly<Record<string, NestedBlockSchema>> = {},
  description?: string,
): BlockSchema {
  return { attributes: new Map(Object.entries(attributes)), blocks: new Map(Object.entries(blocks)), description };
}
