import type { InstanceAddress } from "../../addresses/resource.ts";
import { impliedType } from "../../schema/implied-type.ts";
import { blockSchema, type ResourceSchema } from "../../schema/schema.ts";
import { attributeStep } from "../../values/path.ts";
import { describeProblem, type Problem } from "../../values/problem.ts";
import { DYNAMIC, STRING } from "../../values/type.ts";
import { attributeOf, isMapping, NULL, nullValue, objectValue, type Value } from "../../values/value.ts";
import { errorMessage } from "../error-message.ts";
import type { Reply } from "../provider.ts";

export interface RemoteStateRequest {
  /** The data source's own, which decides how the state is decrypted. */
  readonly address: InstanceAddress;
  readonly backend: string;
  /** An object, with no attributes when the block gives no `config`. */
  readonly config: Value;
  readonly workspace: string;
}

export interface RemoteOutputs {
  readonly values: ReadonlyMap<string, Value>;
  /** The stack of the same run that they come from. Its planned outputs may hold unknown values. */
  readonly stack?: string;
}

/** Backends lie below providers, so the caller lends this. A state that does not exist is a problem. */
export interface RemoteStateReader {
  readRemoteState(request: RemoteStateRequest): Promise<RemoteOutputs | Problem>;
}

export const REMOTE_STATE_SCHEMA: ResourceSchema = {
  version: 0,
  block: blockSchema({
    backend: { type: STRING, required: true, description: "The kind of backend that holds the state, such as s3." },
    config: { type: DYNAMIC, optional: true, description: "An object of the arguments that a backend block takes." },
    defaults: { type: DYNAMIC, optional: true, description: "An object of values for outputs that the state lacks." },
    outputs: { type: DYNAMIC, computed: true, description: "An object of the state's root outputs." },
    workspace: { type: STRING, optional: true, description: "Whose state to read, if not the default workspace's." },
  }),
};

export function validateRemoteState(config: Value): Reply {
  const summaries = { config: "Invalid backend configuration", defaults: "Invalid default values" };
  const messages = Object.entries(summaries).flatMap(([name, summary]) => {
    const value = attributeOf(config, name) ?? NULL;
    if (value.kind === "null" || ["object", "map", "dynamic"].includes(value.type.kind)) return [];
    return errorMessage(summary, `An object is required: ${name} = { ... }`, [attributeStep(name)]);
  });
  return { messages };
}

export async function readOutputs(
  address: InstanceAddress,
  block: Value,
  reader: RemoteStateReader,
): Promise<Reply & { value: Value; stack?: string }> {
  const absent = nullValue(impliedType(REMOTE_STATE_SCHEMA.block));
  const { messages } = validateRemoteState(block);
  if (messages.length > 0) return { messages, value: absent };
  const outputs = await reader.readRemoteState({
    address,
    backend: textOf(attributeOf(block, "backend")) ?? "",
    config: objectValue(entriesOf(attributeOf(block, "config"))),
    workspace: textOf(attributeOf(block, "workspace")) ?? "default",
  });
  if ("kind" in outputs) {
    return { messages: [errorMessage("Unable to read remote state", describeProblem(outputs))], value: absent };
  }
  const merged = objectValue([...entriesOf(attributeOf(block, "defaults")), ...outputs.values]);
  return { messages: [], value: objectValue([...entriesOf(block), ["outputs", merged]]), stack: outputs.stack };
}

const textOf = (value: Value | undefined): string | undefined => (value?.kind === "string" ? value.value : undefined);
const entriesOf = (value: Value | undefined): Iterable<[string, Value]> =>
  value && isMapping(value) ? value.entries : [];
