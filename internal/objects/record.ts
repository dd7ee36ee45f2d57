// Converts between an object as state keeps it, and as providers and expressions see it.
import { noteOfCopies } from "../lifecycle/copies.ts";
import { schemaSensitivePaths } from "../lifecycle/sensitive.ts";
import { withoutWriteOnly } from "../lifecycle/write-only.ts";
import type { RemoteObject } from "../providers/provider.ts";
import { impliedType } from "../schema/implied-type.ts";
import type { BlockSchema, ResourceSchema } from "../schema/schema.ts";
import type { StateObject } from "../state/state.ts";
import { valueFromJson, valueToJson } from "../values/encodings/json.ts";
import { markedPaths, markPaths, unmarkDeep } from "../values/marks.ts";
import type { Secrets } from "../values/secrets.ts";
import { unknownAsNull } from "../values/transform.ts";
import { SENSITIVE, type Value } from "../values/value.ts";
import type { ObjectHandle } from "./object.ts";

export function markAsStored(schema: BlockSchema, value: Value, { sensitivePaths }: StateObject): Value {
  return markPaths(value, sensitivePaths.concat(schemaSensitivePaths(schema, value)), SENSITIVE);
}

/** With its marks. Nothing when it is not in this schema, and its provider would have to upgrade it. */
export function storedValue(object: StateObject, { block }: ResourceSchema): Value | undefined {
  const value = valueFromJson(object.attributes, impliedType(block));
  return value.kind === "problem" ? undefined : markAsStored(block, value, object);
}

/** What the engine knows of an object beside its content. */
type Bookkeeping = Pick<
  StateObject,
  "address" | "provider" | "tainted" | "dependencies" | "createBeforeDestroy" | "skipDestroy" | "extra"
>;

/** `remote.value` carries its marks. */
export function toStateObject(
  about: Bookkeeping,
  remote: RemoteObject,
  { block, version }: ResourceSchema,
  attributes = valueToJson(unknownAsNull(withoutWriteOnly(block, unmarkDeep(remote.value))), impliedType(block)),
): StateObject {
  const { address, provider, tainted, dependencies, createBeforeDestroy, skipDestroy, extra } = about;
  return {
    address,
    provider,
    tainted,
    dependencies,
    createBeforeDestroy,
    skipDestroy,
    extra,
    schemaVersion: version,
    attributes,
    sensitivePaths: markedPaths(remote.value, SENSITIVE),
    private: remote.private,
    identity: remote.identity,
  };
}

/** A provider's answer, sensitive wherever its schema says so and wherever what it was given was. */
export function markLike(schema: BlockSchema, value: Value, given: Value): Value {
  return markPaths(value, markedPaths(given, SENSITIVE).concat(schemaSensitivePaths(schema, value)), SENSITIVE);
}

/** The record of an object that was only read, as in an import. */
export function foundObject({ address, connection, schema, block }: ObjectHandle, remote: RemoteObject): StateObject {
  const about = { address, provider: connection.address, tainted: false, dependencies: [], createBeforeDestroy: false };
  return toStateObject({ ...about, skipDestroy: block?.skipDestroy || undefined }, remote, schema);
}

/** A data source's private data lists the secrets that its value holds without a mark. */
export function dataObject(handle: ObjectHandle, value: Value, secrets: Secrets | undefined): StateObject {
  return foundObject(handle, { value, private: secrets && noteOfCopies(secrets, value, handle.schema.block) });
}
