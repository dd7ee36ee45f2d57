import { HOST_PROVIDER } from "../addresses/provider.ts";
import type { Mode } from "../addresses/resource.ts";
import type { Codec } from "../platform/codec.ts";
import type { ProviderPackage } from "../providers/provider.ts";
import type { ResourceSchema } from "../schema/schema.ts";
import { NULL, stringValue, type Value } from "../values/value.ts";
import { hostCapabilities } from "./capabilities.ts";
import { FACTS_SCHEMA } from "./facts/index.ts";
import type { LoginContext } from "./login.ts";
import { Machines } from "./machines.ts";
import { HostProvider } from "./provider.ts";
import { schemaOf } from "./resource/values.ts";
import { SETTINGS_SCHEMA } from "./settings.ts";
import { RESOURCE_TYPES } from "./types/index.ts";

const SCHEMAS: Readonly<Record<Mode, ReadonlyMap<string, ResourceSchema>>> = {
  managed: new Map(Array.from(RESOURCE_TYPES, ([name, type]) => [name, { version: 0, block: schemaOf(type) }])),
  data: new Map([["host_facts", { version: 0, block: FACTS_SCHEMA }]]),
  ephemeral: new Map(),
};

/** The built-in provider that manages this machine, or another over SSH. Its backups go through the `codec`. */
export function hostProvider(
  context: LoginContext & { readonly passwords?: Set<string> },
  codec?: Codec,
): ProviderPackage {
  const machines = new Machines(context, codec);
  return {
    source: HOST_PROVIDER,
    schema: {
      config: SETTINGS_SCHEMA,
      resource: (mode, type) => SCHEMAS[mode].get(type),
      typeNames: (mode) => [...SCHEMAS[mode].keys()],
    },
    create: (phase) => new HostProvider(machines, phase === "plan", context.passwords),
    // Claims are made from these, so a mock orders its resources and finds their clashes as a machine would.
    mockValues: (configuration) =>
      new Map<string, Value>([
        ["machine", stringValue(configuration)],
        ["root", NULL],
        ["login_folder", NULL],
      ]),
    close: () => machines.close(),
    ...hostCapabilities(context.directory),
  };
}
