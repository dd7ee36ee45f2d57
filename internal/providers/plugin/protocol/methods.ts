// The calls that cairn makes. Protocols 5 and 6 name some of them differently, and number their fields alike.
import { AttributePath, ClientCapabilities, Deferred, Diagnostic, DynamicValue, Empty } from "./messages.ts";
import { IdentityData, IdentitySchemas, ProviderSchemas, RawState, Timestamp, type Protocol } from "./messages.ts";
import { bytes, flag, integer, Message, nested, repeated, text } from "./protobuf.ts";
import type { ContentOf, Field, Fields } from "./protobuf.ts";

export interface Method<Request extends Fields = Fields, Response extends Fields = Fields> {
  readonly paths: Readonly<Record<Protocol, string>>;
  readonly request: Message<Request>;
  readonly response: Message<Response>;
}

/** `name` is the one in protocol 6, and `formerly` the one in protocol 5 where that differs. */
function pathsOf(name: string, formerly: string = name): Record<Protocol, string> {
  return { 5: `/tfplugin5.Provider/${formerly}`, 6: `/tfplugin6.Provider/${name}` };
}

function method<Request extends Fields, Response extends Fields>(
  paths: Record<Protocol, string>,
  request: Request,
  response: Response,
): Method<Request, Response> {
  return { paths, request: new Message(request), response: new Message(response) };
}

const value = (number: number): Field<ContentOf<typeof DynamicValue>> => nested(number, DynamicValue);
const identity = (number: number): Field<ContentOf<typeof IdentityData>> => nested(number, IdentityData);
const diagnostics = (number: number): Field<ContentOf<typeof Diagnostic>[]> => repeated(nested(number, Diagnostic));

export const GET_SCHEMA = {
  paths: pathsOf("GetProviderSchema", "GetSchema"),
  request: Empty,
  response: ProviderSchemas,
};

export const GET_IDENTITY_SCHEMAS = {
  paths: pathsOf("GetResourceIdentitySchemas"),
  request: Empty,
  response: IdentitySchemas,
};

export const VALIDATE_PROVIDER = method(
  pathsOf("ValidateProviderConfig", "PrepareProviderConfig"),
  { config: value(1) },
  { diagnostics: diagnostics(2) },
);

// Only a managed resource's request has `capabilities`. The others' readers skip a field that they do not know.
const validation = { type: text(1), config: value(2), capabilities: nested(3, ClientCapabilities) };
const diagnosticsOnly = { diagnostics: diagnostics(1) };

export const VALIDATE = {
  managed: method(pathsOf("ValidateResourceConfig", "ValidateResourceTypeConfig"), validation, diagnosticsOnly),
  data: method(pathsOf("ValidateDataResourceConfig", "ValidateDataSourceConfig"), validation, diagnosticsOnly),
  ephemeral: method(pathsOf("ValidateEphemeralResourceConfig"), validation, diagnosticsOnly),
};

export const CONFIGURE = method(
  pathsOf("ConfigureProvider", "Configure"),
  { version: text(1), config: value(2), capabilities: nested(3, ClientCapabilities) },
  diagnosticsOnly,
);

export const UPGRADE = method(
  pathsOf("UpgradeResourceState"),
  { type: text(1), version: integer(2), stored: nested(3, RawState) },
  { value: value(1), diagnostics: diagnostics(2) },
);

export const UPGRADE_IDENTITY = method(
  pathsOf("UpgradeResourceIdentity"),
  { type: text(1), version: integer(2), stored: nested(3, RawState) },
  { identity: identity(1), diagnostics: diagnostics(2) },
);

export const READ = method(
  pathsOf("ReadResource"),
  {
    type: text(1),
    value: value(2),
    private: bytes(3),
    meta: value(4),
    capabilities: nested(5, ClientCapabilities),
    identity: identity(6),
  },
  {
    value: value(1),
    diagnostics: diagnostics(2),
    private: bytes(3),
    deferred: nested(4, Deferred),
    identity: identity(5),
  },
);

const change = { type: text(1), prior: value(2), value: value(3), config: value(4), private: bytes(5), meta: value(6) };

export const PLAN = method(
  pathsOf("PlanResourceChange"),
  { ...change, capabilities: nested(7, ClientCapabilities), identity: identity(8) },
  {
    value: value(1),
    replacePaths: repeated(nested(2, AttributePath)),
    private: bytes(3),
    diagnostics: diagnostics(4),
    legacy: flag(5),
    deferred: nested(6, Deferred),
    identity: identity(7),
  },
);

export const APPLY = method(
  pathsOf("ApplyResourceChange"),
  { ...change, identity: identity(7) },
  { value: value(1), private: bytes(2), diagnostics: diagnostics(3), legacy: flag(4), identity: identity(5) },
);

/** What a plan and an apply are both told. */
export type Change = ContentOf<typeof APPLY.request>;

const Imported = new Message({ type: text(1), value: value(2), private: bytes(3), identity: identity(4) });

export const IMPORT = method(
  pathsOf("ImportResourceState"),
  { type: text(1), id: text(2), capabilities: nested(3, ClientCapabilities), identity: identity(4) },
  { objects: repeated(nested(1, Imported)), diagnostics: diagnostics(2), deferred: nested(3, Deferred) },
);

export const MOVE = method(
  pathsOf("MoveResourceState"),
  {
    fromProvider: text(1),
    fromType: text(2),
    version: integer(3),
    stored: nested(4, RawState),
    type: text(5),
    private: bytes(6),
    identity: nested(7, RawState),
    identityVersion: integer(8),
  },
  { value: value(1), diagnostics: diagnostics(2), private: bytes(3), identity: identity(4) },
);

export const READ_DATA = method(
  pathsOf("ReadDataSource"),
  { type: text(1), config: value(2), meta: value(3), capabilities: nested(4, ClientCapabilities) },
  { value: value(1), diagnostics: diagnostics(2), deferred: nested(3, Deferred) },
);

export const OPEN_EPHEMERAL = method(pathsOf("OpenEphemeralResource"), validation, {
  ...diagnosticsOnly,
  renewAt: nested(2, Timestamp),
  value: value(3),
  private: bytes(4),
  deferred: nested(5, Deferred),
});

const lease = { type: text(1), private: bytes(2) };

export const RENEW_EPHEMERAL = method(pathsOf("RenewEphemeralResource"), lease, {
  ...diagnosticsOnly,
  renewAt: nested(2, Timestamp),
  private: bytes(3),
});

export const CLOSE_EPHEMERAL = method(pathsOf("CloseEphemeralResource"), lease, diagnosticsOnly);

export const VALIDATE_ACTION = method(pathsOf("ValidateActionConfig"), validation, diagnosticsOnly);

export const PLAN_ACTION = method(pathsOf("PlanAction"), validation, {
  ...diagnosticsOnly,
  deferred: nested(2, Deferred),
});

/** It answers with a stream of these, the last of which is `completed`. */
export const INVOKE_ACTION = method(pathsOf("InvokeAction"), validation, {
  progress: nested(1, new Message({ message: text(1) })),
  completed: nested(2, new Message(diagnosticsOnly)),
});

export const CALL_FUNCTION = method(
  pathsOf("CallFunction"),
  { name: text(1), args: repeated(value(2)) },
  { value: value(1), error: nested(2, new Message({ text: text(1), argument: integer(2) })) },
);

export const STOP = method(pathsOf("StopProvider", "Stop"), {}, {});

/** Two services that every plugin runs beside the provider's. */
export const SHUTDOWN_PATH = "/plugin.GRPCController/Shutdown";
export const STDIO_PATH = "/plugin.GRPCStdio/StreamStdio";
