// Checked reading of stored JSON. A message names the field at fault and never quotes it, since it may be a secret.
import { isJsonArray, isJsonObject, parseJson, type Json, type JsonObject } from "../../values/encodings/json-text.ts";

/** Ends the reading of one document. Whoever began the reading turns it into a diagnostic. */
export class Malformed extends Error {}

/** Deeper JSON would overflow the stack of whatever walks it later. */
const MAX_JSON_DEPTH = 1000;

type Field = Json | undefined;

export function invalid(name: string): never {
  throw new Malformed(`${name} is missing or not valid`);
}

export function parseRecord(text: string): JsonObject {
  let json: Json;
  try {
    json = parseJson(text);
  } catch {
    throw new Malformed("it is cut off, or is not JSON");
  }
  if (!isJsonObject(json)) throw new Malformed("it is not a JSON object");
  if (isDeeperThan(json, MAX_JSON_DEPTH)) throw new Malformed(`it is nested more than ${MAX_JSON_DEPTH} levels deep`);
  return json;
}

/** Nothing if the text is no JSON object. */
export function recordIn(text: string): JsonObject | undefined {
  try {
    return parseRecord(text);
  } catch (error) {
    if (error instanceof Malformed) return undefined;
    throw error;
  }
}

function isDeeperThan(json: object, levels: number): boolean {
  if (levels === 0) return true;
  const isDeep = (child: unknown): boolean =>
    typeof child === "object" && child !== null && isDeeperThan(child, levels - 1);
  if (Array.isArray(json)) return json.some(isDeep);
  for (const key in json) if (isDeep((json as JsonObject)[key])) return true;
  return false;
}

export const asRecord = (json: Field, name: string): JsonObject => (isJsonObject(json) ? json : invalid(name));
export const asText = (json: Field, name: string): string => (typeof json === "string" ? json : invalid(name));

export function asCount(json: Field, name: string): number {
  return typeof json === "number" && Number.isSafeInteger(json) && json >= 0 ? json : invalid(name);
}

export function asFlag(json: Field, name: string): boolean {
  const flag = json ?? false;
  return typeof flag === "boolean" ? flag : invalid(name);
}

/** An absent list is empty. */
export function asList(json: Field, name: string): readonly Json[] {
  const list = json ?? [];
  return isJsonArray(list) ? list : invalid(name);
}

export const asTexts = (json: Field, name: string): string[] => asList(json, name).map((item) => asText(item, name));

export function asRecords(json: Field, name: string): JsonObject[] {
  return asList(json, name).map((item) => asRecord(item, name));
}

export function asOneOf<const T extends string>(json: Field, choices: readonly T[], name: string): T {
  return choices.includes(json as T) ? (json as T) : invalid(name);
}

/** Runs `read`, and says where it was if it fails. */
export function inside<T>(where: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw placed(where, error);
  }
}

export function placed(where: string, error: unknown): unknown {
  return error instanceof Malformed ? new Malformed(`in ${where}, ${error.message}`) : error;
}
