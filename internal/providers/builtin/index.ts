import { TERRAFORM_PROVIDER } from "../../addresses/provider.ts";
import type { Mode } from "../../addresses/resource.ts";
import { EMPTY_BLOCK, type ResourceSchema } from "../../schema/schema.ts";
import type { Provider, ProviderPackage, Reply } from "../provider.ts";
import { callFunction, FUNCTIONS } from "./functions.ts";
import { readOutputs, REMOTE_STATE_SCHEMA, validateRemoteState, type RemoteStateReader } from "./remote-state.ts";
import { applyData, DATA_SCHEMA, importData, moveData, planData, upgradeData, validateData } from "./terraform-data.ts";

const TYPES: Readonly<Record<Mode, ReadonlyMap<string, ResourceSchema>>> = {
  managed: new Map([["terraform_data", DATA_SCHEMA]]),
  data: new Map([["terraform_remote_state", REMOTE_STATE_SCHEMA]]),
  ephemeral: new Map(),
};

const NOTHING_TO_SAY: Reply = { messages: [] };

/** The provider that every configuration has: `terraform_data`, `terraform_remote_state` and three functions. */
export function terraformProvider(reader: RemoteStateReader): ProviderPackage {
  const provider: Provider = {
    validateConfig: async () => NOTHING_TO_SAY,
    validateResource: async (mode, _type, config) => (mode === "data" ? validateRemoteState : validateData)(config),
    configure: async () => NOTHING_TO_SAY,
    upgrade: async (request) => upgradeData(request),
    read: async (_type, current) => ({ messages: [], result: current }),
    plan: async (request) => planData(request),
    apply: async (request) => applyData(request),
    readData: (_type, config, _meta, address) => readOutputs(address, config, reader),
    import: async (_type, { id = "" }) => importData(id),
    move: async (request) => moveData(request),
    callFunction: async (name, args) => callFunction(name, args),
    interrupt: async () => {},
    close: async () => {},
  };
  return {
    source: TERRAFORM_PROVIDER,
    schema: {
      config: EMPTY_BLOCK,
      functions: FUNCTIONS,
      resource: (mode, type) => TYPES[mode].get(type),
      typeNames: (mode) => [...TYPES[mode].keys()],
    },
    create: () => provider,
    stateOnly: true,
    unthrottled: true,
    upgradeOnlyDecodes: true,
  };
}
