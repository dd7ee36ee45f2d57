// What the calls of plugin protocols 5 and 6 are made of. Fields that cairn has no use for are left out.
import { bytes, flag, integer, map, Message, nested, NO_BYTES, repeated, text } from "./protobuf.ts";

export type Protocol = 5 | 6;

export const Empty = new Message({});

export const DynamicValue = new Message({ msgpack: bytes(1), json: bytes(2) });

export const AttributePath = new Message({
  steps: repeated(nested(1, new Message({ attribute: text(1), key: text(2), index: integer(3) }))),
});

export const WARNING = 2;

export const Diagnostic = new Message({
  severity: integer(1),
  summary: text(2),
  detail: text(3),
  path: nested(4, AttributePath),
});

export const RawState = new Message({ json: bytes(1), flatmap: map(2, text, "") });

export const IdentityData = new Message({ data: nested(1, DynamicValue) });

export const ClientCapabilities = new Message({ deferralAllowed: flag(1), writeOnlyAllowed: flag(2) });

export const Deferred = new Message({ reason: integer(1) });

export const Timestamp = new Message({ seconds: integer(1), nanos: integer(2) });

export const StdioData = new Message({ data: bytes(2) });

// How a provider describes itself. Whatever may be large or nested stays bytes until someone asks for it.

export const MARKDOWN = 1;

/** By their number on the wire. */
export const NESTINGS = [undefined, "single", "list", "set", "map", "group"] as const;

const attributeFields = {
  name: text(1),
  type: bytes(2),
  description: text(3),
  required: flag(4),
  optional: flag(5),
  computed: flag(6),
  sensitive: flag(7),
  descriptionKind: integer(8),
  deprecated: flag(9),
};

export const Attribute5 = new Message({ ...attributeFields, writeOnly: flag(10) });

export const Attribute6 = new Message({
  ...attributeFields,
  nestedType: nested(10, new Message({ attributes: repeated(bytes(1)), nesting: integer(3) })),
  writeOnly: flag(11),
});

const NestedBlock = new Message({
  name: text(1),
  block: bytes(2),
  nesting: integer(3),
  minItems: integer(4),
  maxItems: integer(5),
});

export const Block = new Message({
  attributes: repeated(bytes(2)),
  blocks: repeated(nested(3, NestedBlock)),
  description: text(4),
  descriptionKind: integer(5),
  deprecated: flag(6),
});

export const Schema = new Message({ version: integer(1), block: bytes(2) });

export const Parameter = new Message({
  name: text(1),
  type: bytes(2),
  allowNull: flag(3),
  allowUnknown: flag(4),
  description: text(5),
});

export const FunctionDefinition = new Message({
  parameters: repeated(nested(1, Parameter)),
  variadic: nested(2, Parameter),
  result: nested(3, new Message({ type: bytes(1) })),
  summary: text(4),
  description: text(5),
  deprecation: text(7),
});

export const ServerCapabilities = new Message({ planDestroy: flag(1), schemaOptional: flag(2), move: flag(3) });

export const ProviderSchemas = new Message({
  provider: bytes(1),
  managed: map(2, bytes, NO_BYTES),
  data: map(3, bytes, NO_BYTES),
  diagnostics: repeated(nested(4, Diagnostic)),
  meta: bytes(5),
  capabilities: nested(6, ServerCapabilities),
  functions: map(7, bytes, NO_BYTES),
  ephemeral: map(8, bytes, NO_BYTES),
  actions: map(11, bytes, NO_BYTES),
});

export const ActionSchema = new Message({ schema: nested(1, Schema) });

export const IdentitySchema = new Message({
  version: integer(1),
  attributes: repeated(nested(2, new Message({ name: text(1), type: bytes(2), requiredForImport: flag(3) }))),
});

export const IdentitySchemas = new Message({
  managed: map(1, bytes, NO_BYTES),
  diagnostics: repeated(nested(2, Diagnostic)),
});
