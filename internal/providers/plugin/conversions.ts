// Between cairn's data and the fields of the protocol's messages. What cannot be read throws a `Fault`.
import type { IdentitySchema } from "../../schema/schema.ts";
import { parseJson, stringifyJson, type Json } from "../../values/encodings/json-text.ts";
import { valueFromJson, valueToJson } from "../../values/encodings/json.ts";
import { valueFromMsgpack, valueToMsgpack } from "../../values/encodings/msgpack.ts";
import { attributeStep, indexStep, keyStep, type Path } from "../../values/path.ts";
import { describeProblem, problem, type Problem } from "../../values/problem.ts";
import type { Type } from "../../values/type.ts";
import { nullValue, type Value } from "../../values/value.ts";
import { errorMessage } from "../error-message.ts";
import type { Identity, Lease, ProviderMessage, UpgradeRequest } from "../provider.ts";
import { Fault } from "./fault.ts";
import * as wire from "./protocol/messages.ts";
import { asBuffer, type ContentOf } from "./protocol/protobuf.ts";

export type WireValue = ContentOf<typeof wire.DynamicValue>;
export type WireIdentity = ContentOf<typeof wire.IdentityData>;

export const valueToWire = (value: Value, type: Type): WireValue => ({ msgpack: valueToMsgpack(value, type) });

export function isSameOnWire(a: WireValue | undefined, b: WireValue | undefined): boolean {
  return a?.msgpack !== undefined && b?.msgpack !== undefined && asBuffer(a.msgpack).equals(b.msgpack);
}

export function valueFromWire({ msgpack, json }: WireValue = {}, type: Type): Value {
  const value = msgpack?.length
    ? valueFromMsgpack(msgpack, type)
    : json?.length
      ? fromJson(json, type)
      : nullValue(type);
  if (value.kind !== "problem") return value;
  throw new Fault("response", `sent a value that does not fit its own schema: ${describeProblem(value)}`);
}

function fromJson(json: Uint8Array, type: Type): Value | Problem {
  try {
    return valueFromJson(parseJson(asBuffer(json).toString()), type);
  } catch {
    return problem("it is not JSON");
  }
}

export const jsonToWire = (json: Json): ContentOf<typeof wire.RawState> => ({ json: Buffer.from(stringifyJson(json)) });

export function storedToWire({ attributes, flatAttributes }: UpgradeRequest): ContentOf<typeof wire.RawState> {
  return flatAttributes ? { flatmap: new Map(Object.entries(flatAttributes)) } : jsonToWire(attributes);
}

export function privateToWire(base64: string | undefined): Uint8Array | undefined {
  return base64 ? Buffer.from(base64, "base64") : undefined;
}

export function privateFromWire(data: Uint8Array | undefined): string | undefined {
  return data?.length ? asBuffer(data).toString("base64") : undefined;
}

/** An identity that does not suit the schema is not sent: the provider's next read gives a new one. */
export function identityToWire(
  identity: Identity | undefined,
  schema: IdentitySchema | undefined,
): WireIdentity | undefined {
  if (!identity || identity.version !== schema?.version) return undefined;
  const value = valueFromJson(identity.value, schema.type);
  return value.kind === "object" ? { data: valueToWire(value, schema.type) } : undefined;
}

export function identityFromWire(
  identity: WireIdentity | undefined,
  schema: IdentitySchema | undefined,
): Identity | undefined {
  if (!identity || !schema) return undefined;
  const value = valueFromWire(identity.data, schema.type);
  return value.kind === "object" ? { version: schema.version, value: valueToJson(value, schema.type) } : undefined;
}

export function leaseFromWire(answer: { private?: Uint8Array; renewAt?: ContentOf<typeof wire.Timestamp> }): Lease {
  const { seconds = 0, nanos = 0 } = answer.renewAt ?? {};
  // Go's zero time, long before 1970, means that there is nothing to renew.
  const renewAt = seconds > 0 ? seconds * 1000 + Math.floor(nanos / 1e6) : undefined;
  return { private: privateFromWire(answer.private), renewAt };
}

export function pathFromWire({ steps = [] }: ContentOf<typeof wire.AttributePath>): Path {
  return steps.map(({ attribute, key, index = 0 }) =>
    attribute !== undefined ? attributeStep(attribute) : key !== undefined ? keyStep(key) : indexStep(index),
  );
}

/** cairn tells providers that they may not defer, and one that does so anyway has not done what it was asked. */
const DEFERRED = errorMessage(
  "Provider deferred the operation",
  "The provider cannot do this until values that it depends on are known. Apply those first, with -target or -exclude.",
);

export function messagesFromWire(answer: {
  readonly diagnostics?: readonly ContentOf<typeof wire.Diagnostic>[];
  readonly deferred?: object;
}): ProviderMessage[] {
  const messages = (answer.diagnostics ?? []).map(({ severity, summary = "", detail = "", path }): ProviderMessage => ({
    severity: severity === wire.WARNING ? "warning" : "error",
    summary,
    detail,
    path: path && pathFromWire(path),
  }));
  return answer.deferred ? [...messages, DEFERRED] : messages;
}
