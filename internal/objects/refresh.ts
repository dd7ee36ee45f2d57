// Finds out what exists: a stored object as it is now, an object to import, or the value of a data source.
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { normalizeLegacy } from "../lifecycle/legacy.ts";
import { withoutWriteOnly } from "../lifecycle/write-only.ts";
import type { Listener } from "../plan/events.ts";
import type { ImportKey, RemoteObject } from "../providers/provider.ts";
import type { ResourceSchema } from "../schema/schema.ts";
import type { StateObject } from "../state/state.ts";
import { stringifyJson } from "../values/encodings/json-text.ts";
import { impliedValue } from "../values/encodings/json.ts";
import { markPaths, unmarkDeep } from "../values/marks.ts";
import { problem } from "../values/problem.ts";
import { isWhollyKnown, NULL, SENSITIVE, type Value } from "../values/value.ts";
import { Activity } from "./activity.ts";
import { accept, blameProvider, subjectOf, type CallSubject, type ObjectHandle } from "./object.ts";
import { markAsStored, markLike, storedValue } from "./record.ts";

export interface Refreshed {
  readonly schema: ResourceSchema;
  /** Both values carry their marks. The current one is null when the object is gone. */
  readonly stored: Value;
  readonly current: RemoteObject;
  /** The current value is what the stored JSON says, so it need not be written anew. */
  readonly verbatim?: boolean;
}

/** Only upgrades the object if `read` is false. `origin` is what it was before it moved. Nothing after an error. */
export async function refreshObject(
  handle: ObjectHandle,
  { object, origin, read }: { object: StateObject; origin: StateObject | undefined; read: boolean },
  listener: Listener,
  diagnostics: Diagnostics,
): Promise<Refreshed | undefined> {
  const { address, schema, connection, meta } = handle;
  const upgraded = await upgrade(handle, object, origin ?? object, diagnostics);
  if (!upgraded) return undefined;
  const stored = markAsStored(schema.block, upgraded.value, object);
  if (!read) return { schema, stored, current: { ...upgraded, value: stored } };

  const activity = new Activity(address, "refresh", listener, stored);
  const reply = await connection.provider.read(address.type, upgraded, meta);
  const found = reply.result.value;
  if (accept(reply, subjectOf(handle, stored), activity.diagnostics) && !isWhollyKnown(found))
    blameProvider(handle, "an invalid object", [problem("it read a value as unknown")], activity.diagnostics);
  if (!activity.end(stored, diagnostics)) return undefined;
  const value = found === upgraded.value ? stored : markAsStored(schema.block, tidy(schema, found), object);
  const onlyDecoded = connection.capabilities.upgradeOnlyDecodes && !origin && object.schemaVersion === schema.version;
  return { schema, stored, current: { ...reply.result, value }, verbatim: onlyDecoded && value === stored };
}

const tidy = ({ block }: ResourceSchema, value: Value): Value => withoutWriteOnly(block, normalizeLegacy(block, value));

/** Brings an object into the current schema of its type, from an older schema or from another type. */
async function upgrade(
  handle: ObjectHandle,
  object: StateObject,
  origin: StateObject,
  diagnostics: Diagnostics,
): Promise<RemoteObject | undefined> {
  const { id, address, schema, block, connection } = handle;
  const { provider } = connection;
  const { source } = connection.address;
  const { schemaVersion, attributes, flatAttributes, identity, sensitivePaths } = object;
  const subject = (): CallSubject =>
    subjectOf(handle, storedValue(object, schema) ?? markPaths(impliedValue(attributes), sensitivePaths, SENSITIVE));
  const request = { type: origin.address.type, schemaVersion, attributes, flatAttributes, identity };
  if (request.type !== address.type) {
    if (!provider.move)
      return diagnostics.error("Unsupported move", `${source} cannot turn a ${request.type} into ${id}.`, block?.range);
    const from = { ...request, source: origin.provider.source, private: object.private };
    const reply = await provider.move({ type: address.type, from });
    if (!accept(reply, subject(), diagnostics)) return undefined;
    return { ...reply.result, value: tidy(schema, reply.result.value) };
  }
  if (schemaVersion > schema.version) {
    const detail = `${id} was written by a newer version of ${source}. Upgrade the provider.`;
    return diagnostics.error("Resource instance managed by a newer provider version", detail, block?.range);
  }
  const reply = await provider.upgrade(request);
  if (reply.messages.length > 0 && !accept(reply, subject(), diagnostics)) return undefined;
  if (reply.value.kind === "object")
    return { value: tidy(schema, reply.value), private: object.private, identity: reply.identity };
  // Taking this for an object that is gone would create a second one.
  return blameProvider(handle, "an invalid object", [problem("it upgraded the stored object to nothing")], diagnostics);
}

/** `range` is that of the import block, if there is one. Nothing after an error. */
export async function importObject(
  handle: ObjectHandle,
  { id, identity, range }: ImportKey & { range?: Range },
  listener: Listener,
  diagnostics: Diagnostics,
): Promise<RemoteObject | undefined> {
  const { address, schema, block, connection, meta } = handle;
  const { provider, capabilities } = connection;
  const { source } = connection.address;
  const subject = { ...subjectOf(handle), block: block && range && { body: block.body, range } };
  const activity = new Activity(address, "import", listener);
  const said = activity.diagnostics;
  const stub = await provider.import?.(address.type, { id, identity });
  if (!stub) {
    const advice = capabilities.adopts ? " It needs no import: an apply adopts what is there." : "";
    said.error("Import is not supported", `${source} cannot import a ${address.type}.${advice}`, range);
  }
  const reply = stub && accept(stub, subject, said) && (await provider.read(address.type, stub.result, meta));
  const found = reply && accept(reply, subject, said) ? reply.result : undefined;
  if (found?.value.kind === "null") {
    const key = identity ? `the identity ${stringifyJson(identity)}` : `the id "${id}"`;
    const detail = `${source} finds no ${address.type} with ${key}.`;
    said.error("Cannot import non-existent remote object", detail, range);
  }
  const current = found && { ...found, value: markLike(schema.block, tidy(schema, found.value), NULL) };
  return activity.end(current?.value, diagnostics) ? current : undefined;
}

/**
 * The data source's value with its marks. Nothing after an error. Only a caller that hears of `onUpstream` gets the
 * unknown values among another stack's planned outputs.
 */
export async function readData(
  handle: ObjectHandle,
  config: Value,
  listener: Listener,
  diagnostics: Diagnostics,
  onUpstream?: (stack: string) => void,
): Promise<Value | undefined> {
  const { address, schema, connection, meta, block } = handle;
  const activity = new Activity(address, "read", block?.check === undefined ? listener : inCheck(listener));
  const reply = await connection.provider.readData(address.type, unmarkDeep(config), meta, address);
  const subject = subjectOf(handle, markLike(schema.block, config, config));
  const isValid = reply.value.kind !== "null" && (isWhollyKnown(reply.value) || (reply.stack && onUpstream));
  if (reply.stack) onUpstream?.(reply.stack);
  if (accept(reply, subject, activity.diagnostics) && !isValid) {
    const fault = problem("a data source must give a known object");
    blameProvider(handle, "an invalid object", [fault], activity.diagnostics);
  }
  const value = markLike(schema.block, reply.value, config);
  return activity.end(value, diagnostics) ? value : undefined;
}

/** In a check, a read that fails ends like any other, and its warning says the rest. */
function inCheck(listener: Listener): Listener {
  return (event) => {
    if (event.type !== "failed") return listener(event);
    const { address, activity, milliseconds } = event;
    listener({ type: "finished", address, activity, milliseconds, changed: false, comment: "the check failed" });
  };
}
