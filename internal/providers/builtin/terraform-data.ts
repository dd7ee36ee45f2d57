import { randomUUID } from "node:crypto";
import { impliedType } from "../../schema/implied-type.ts";
import { blockSchema, type ResourceSchema } from "../../schema/schema.ts";
import { isJsonObject, sameJson } from "../../values/encodings/json-text.ts";
import { impliedValue, valueFromJson } from "../../values/encodings/json.ts";
import { identical } from "../../values/equality.ts";
import { attributeStep } from "../../values/path.ts";
import { describeProblem } from "../../values/problem.ts";
import { NOT_NULL } from "../../values/refinements.ts";
import { DYNAMIC, STRING } from "../../values/type.ts";
import {
  attributeOf,
  NULL,
  nullValue,
  sortedObjectValue,
  stringValue,
  unknownValue,
  type Value,
} from "../../values/value.ts";
import { errorMessage } from "../error-message.ts";
import type { ApplyReply, ApplyRequest, MoveRequest, PlanReply, PlanRequest } from "../provider.ts";
import type { RemoteObject, Reply, UpgradeRequest } from "../provider.ts";

export const DATA_SCHEMA: ResourceSchema = {
  version: 0,
  block: blockSchema({
    id: { type: STRING, computed: true },
    input: { type: DYNAMIC, optional: true },
    output: { type: DYNAMIC, computed: true },
    triggers_replace: { type: DYNAMIC, optional: true },
  }),
};

const TYPE = impliedType(DATA_SCHEMA.block);
const ABSENT = nullValue(TYPE);
const NEW_ID = unknownValue(STRING, NOT_NULL);
const REPLACE_PATHS = [[attributeStep("triggers_replace")]];

const part = (object: Value, name: string): Value => attributeOf(object, name) ?? NULL;

function dataValue(id: Value, input: Value, output: Value, triggers: Value): Value {
  const entries = new Map<string, Value>();
  return sortedObjectValue(
    entries.set("id", id).set("input", input).set("output", output).set("triggers_replace", triggers),
  );
}

export function validateData(config: Value): Reply {
  const given = ["id", "output"].filter((name) => part(config, name).kind !== "null");
  const advice = "terraform_data sets it by itself. Remove it from the block.";
  return { messages: given.map((name) => errorMessage(`"${name}" is read-only`, advice, [attributeStep(name)])) };
}

export function upgradeData({ attributes }: UpgradeRequest): Reply & { value: Value } {
  // The output is nearly always a copy of the input, and then one value serves as both.
  const copied = isJsonObject(attributes) && sameJson(attributes.input, attributes.output);
  const value = valueFromJson(copied ? { ...attributes, output: null } : attributes, TYPE);
  if (value.kind !== "problem") {
    const input = part(value, "input");
    return {
      messages: [],
      value: copied ? dataValue(part(value, "id"), input, input, part(value, "triggers_replace")) : value,
    };
  }
  const detail = `The stored object is not a terraform_data: ${describeProblem(value)}.`;
  return { messages: [errorMessage("Invalid object in state", detail)], value: ABSENT };
}

export function planData({ prior: { value: prior }, proposed }: PlanRequest): PlanReply {
  if (proposed.kind === "null") return { messages: [], planned: { value: proposed }, replacePaths: [] };
  const input = part(proposed, "input");
  const triggers = part(proposed, "triggers_replace");
  const replace = prior.kind !== "null" && !identical(part(prior, "triggers_replace"), triggers);
  let value = prior;
  if (prior.kind === "null" || replace) {
    value = dataValue(NEW_ID, input, input.kind === "null" ? input : unknownValue(input.type), triggers);
  } else if (!identical(part(prior, "input"), input)) {
    value = dataValue(part(proposed, "id"), input, unknownValue(input.type), triggers);
  }
  return { messages: [], planned: { value }, replacePaths: replace ? REPLACE_PATHS : [] };
}

export function applyData({ planned }: ApplyRequest): ApplyReply {
  if (planned.value.kind === "null") return { messages: [], result: { value: planned.value } };
  const id = part(planned.value, "id");
  const input = part(planned.value, "input");
  const output = part(planned.value, "output");
  const value = dataValue(
    id.kind === "unknown" ? stringValue(randomUUID()) : id,
    input,
    output.kind === "unknown" ? input : output,
    part(planned.value, "triggers_replace"),
  );
  return { messages: [], result: { value } };
}

export function importData(id: string): Reply & { result: RemoteObject } {
  return { messages: [], result: { value: dataValue(stringValue(id), NULL, NULL, NULL) } };
}

/** A `null_resource` keeps its id, and its `triggers` become `triggers_replace`. */
export function moveData({ from }: MoveRequest): Reply & { result: RemoteObject } {
  const { id, triggers } = isJsonObject(from.attributes) ? from.attributes : {};
  if (from.type !== "null_resource" || typeof id !== "string") {
    const detail = `Only a null_resource with an id can become a terraform_data, and this is a ${from.type}.`;
    return { messages: [errorMessage("Unsupported move", detail)], result: { value: ABSENT } };
  }
  return { messages: [], result: { value: dataValue(stringValue(id), NULL, NULL, impliedValue(triggers)) } };
}
