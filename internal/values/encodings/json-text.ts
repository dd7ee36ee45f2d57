import { randomUUID } from "node:crypto";
import { sameItems } from "../entries.ts";

/** Stands in the text for a number that must not pass through a double. No document can guess it. */
const TAG = `number-${randomUUID()}:`;

/** A JSON number that a double would round, kept as its text. */
export class ExactNumber {
  constructor(readonly text: string) {}

  toJSON(): string {
    return TAG + this.text;
  }
}

export type Json = null | boolean | number | string | ExactNumber | readonly Json[] | JsonObject;

/** Keys come from users: read them with `Object.hasOwn` or `Object.entries`, and build with `Object.fromEntries`. */
export interface JsonObject {
  readonly [key: string]: Json | undefined;
}

export function isJsonObject(json: Json | undefined): json is JsonObject {
  return typeof json === "object" && json !== null && !Array.isArray(json) && !(json instanceof ExactNumber);
}

export function isJsonArray(json: Json | undefined): json is readonly Json[] {
  return Array.isArray(json);
}

/** Whatever the order of keys. Node's `isDeepStrictEqual` takes five times as long. */
export function sameJson(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
  if (isJsonArray(a)) return sameItems(a, b as readonly Json[], sameJson);
  let unmatched = Object.keys(b).length;
  for (const key in a) {
    if (!Object.hasOwn(b, key) || !sameJson((a as JsonObject)[key], (b as JsonObject)[key])) return false;
    unmatched--;
  }
  return unmatched === 0;
}

const MAY_HOLD_LONG_NUMBER = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+[eE])/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

/** `JSON.parse` that keeps every digit, and like it throws a SyntaxError. */
export function parseJson(text: string): Json {
  const plain = JSON.parse(text) as Json;
  if (!MAY_HOLD_LONG_NUMBER.test(text)) return plain;
  const tagged = text.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') || (token.length < 16 && !/e/i.test(token)) ? token : `"${TAG}${token}"`,
  );
  const revive = (_key: string, value: unknown): unknown =>
    typeof value === "string" && value.startsWith(TAG) ? new ExactNumber(value.slice(TAG.length)) : value;
  return tagged.length === text.length ? plain : (JSON.parse(tagged, revive) as Json);
}

const TAGGED_NUMBER = new RegExp(`"${TAG}([^"]*)"`, "g");

const untagged = (text: string): string => (text.includes(TAG) ? text.replace(TAGGED_NUMBER, "$1") : text);

/** `JSON.stringify` that writes an `ExactNumber` as a number. */
export function stringifyJson(json: unknown, indent?: number): string {
  return untagged(JSON.stringify(json, undefined, indent));
}

/** The same with a newline. One that was added afterwards would cost a copy of the whole text. */
export const jsonLine = (json: unknown): string => untagged(`${JSON.stringify(json)}\n`);
