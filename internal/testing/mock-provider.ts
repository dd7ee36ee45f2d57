import type { Mode } from "../addresses/resource.ts";
import type { Timing } from "../config/tests/test-file.ts";
import { withoutWriteOnly } from "../lifecycle/write-only.ts";
import { errorMessage } from "../providers/error-message.ts";
import type {
  ApplyReply,
  ApplyRequest,
  EphemeralResources,
  ImportKey,
  PlanReply,
  PlanRequest,
} from "../providers/provider.ts";
import type { Provider, ProviderMessage, RemoteObject, Reply, UpgradeRequest } from "../providers/provider.ts";
import { impliedType } from "../schema/implied-type.ts";
import type { BlockSchema } from "../schema/schema.ts";
import { valueFromJson } from "../values/encodings/json.ts";
import { identical } from "../values/equality.ts";
import { describeProblem } from "../values/problem.ts";
import { attributeOf, NULL, nullValue, objectValue, stringValue, unknownValue, type Value } from "../values/value.ts";
import { completed, givenOrMadeUp } from "./mock-values.ts";

/** How one instance is mocked. */
export interface Mock {
  /** Its address, from which its made-up text comes. */
  readonly id: string;
  readonly schema: BlockSchema;
  readonly values?: Value;
  readonly during: Timing;
  /** A notification refreshes it in place. */
  readonly refreshes: boolean;
  /** Reports the `values` that do not go with this configuration. */
  check(config: Value): ProviderMessage[];
  /** The real provider, which is never configured. */
  validator(): Provider;
}

const QUIET: Reply = { messages: [] };

/** Answers for one instance from its configuration alone. It reaches nothing, and never asks for a replacement. */
export class MockProvider implements Provider {
  constructor(private readonly mock: Mock) {}

  validateResource(mode: Mode, type: string, config: Value): Promise<Reply> {
    return this.mock.validator().validateResource(mode, type, config);
  }

  async upgrade({ attributes }: UpgradeRequest): Promise<Reply & { value: Value }> {
    const value = valueFromJson(attributes, impliedType(this.mock.schema));
    if (value.kind !== "problem") return { ...QUIET, value };
    return { messages: [errorMessage("Invalid object in state", `${describeProblem(value)}.`)], value: NULL };
  }

  async read(_type: string, result: RemoteObject): Promise<Reply & { result: RemoteObject }> {
    return { ...QUIET, result };
  }

  async plan({ prior, proposed, config, context }: PlanRequest): Promise<PlanReply> {
    if (config.kind === "null") return { ...QUIET, planned: { ...prior, value: config }, replacePaths: [] };
    const { schema, during, refreshes } = this.mock;
    const isNew = prior.value.kind === "null";
    const later = (): Value =>
      isNew ? completed(schema, config, "null", (type) => unknownValue(type), NULL, "") : proposed;
    const value = withoutWriteOnly(schema, during === "plan" ? this.#filled(config, "null") : later());
    const acts = refreshes && context?.refresh === true;
    const preview = acts ? { acts, notes: identical(value, prior.value) ? ["will be refreshed"] : [] } : undefined;
    return { messages: this.mock.check(config), planned: { ...prior, value }, replacePaths: [], preview };
  }

  async apply({ planned }: ApplyRequest): Promise<ApplyReply> {
    return { ...QUIET, result: { ...planned, value: this.#filled(planned.value, "unknown") } };
  }

  async readData(_type: string, config: Value): Promise<Reply & { value: Value }> {
    return { messages: this.mock.check(config), value: this.#filled(config, "null") };
  }

  async import(_type: string, { id: key }: ImportKey): Promise<Reply & { result: RemoteObject }> {
    const { schema, values } = this.mock;
    const blank = valueFromJson({}, impliedType(schema));
    if (blank.kind !== "object") return { ...QUIET, result: { value: nullValue(impliedType(schema)) } };
    const takesId = key !== undefined && schema.attributes.get("id")?.type.kind === "string";
    const id = takesId && !(values && attributeOf(values, "id")) ? [["id", stringValue(key)] as const] : [];
    return { ...QUIET, result: { value: this.#filled(objectValue([...blank.entries, ...id]), "null") } };
  }

  readonly ephemeral: EphemeralResources = {
    open: async (type, config) => ({ ...(await this.readData(type, config)), lease: {} }),
    renew: async (_type, lease) => ({ ...QUIET, lease }),
    close: async () => QUIET,
  };

  validateConfig = async (): Promise<Reply> => QUIET;
  configure = async (): Promise<Reply> => QUIET;
  async interrupt(): Promise<void> {}
  async close(): Promise<void> {}

  #filled(object: Value, open: "null" | "unknown"): Value {
    const { schema, values, id } = this.mock;
    return completed(schema, object, open, givenOrMadeUp, values, id);
  }
}
