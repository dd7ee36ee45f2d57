import type { StateOutput } from "../../state/state.ts";
import type { Json, JsonObject } from "../../values/encodings/json-text.ts";
import { typeToJson, valueToJson } from "../../values/encodings/json.ts";
import { objectOrNothing } from "./omit-empty.ts";

export function outputToJson({ value, sensitive }: StateOutput): JsonObject {
  return { sensitive, type: typeToJson(value.type), value: valueToJson(value) };
}

/** `output -json`. It holds sensitive values too, each flagged. */
export function outputsToJson(outputs: ReadonlyMap<string, StateOutput>): Json {
  return objectOrNothing(Array.from(outputs, ([name, output]) => [name, outputToJson(output)])) ?? {};
}
