// Reads JSON from another program, where any part may be missing or of the wrong kind.
import { isJsonArray, isJsonObject, type Json, type JsonObject } from "../../values/encodings/json-text.ts";

type Maybe = Json | undefined;

export const itemsOf = (json: Maybe): readonly Json[] => (isJsonArray(json) ? json : []);
export const fieldsOf = (json: Maybe): JsonObject => (isJsonObject(json) ? json : {});
export const textOf = (json: Maybe): string | undefined => (typeof json === "string" ? json : undefined);
export const textsOf = (json: Maybe): string[] => itemsOf(json).filter((item) => typeof item === "string");

/** For a key that a user chose, which may be `constructor`. */
export function fieldOf(json: Maybe, key: string): Maybe {
  return isJsonObject(json) && Object.hasOwn(json, key) ? json[key] : undefined;
}

/** Its message completes a sentence that starts with the file's name. */
export class NotAPlan extends Error {}
