import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { ProviderSource } from "../../addresses/provider.ts";
import { causeOf, isError } from "../../diagnostics/diagnostic.ts";
import { problem, type Problem } from "../../values/problem.ts";
import type { Provider, ProviderPackage } from "../provider.ts";
import { messagesFromWire } from "./conversions.ts";
import { Fault } from "./fault.ts";
import type { Launch } from "./process/child.ts";
import { Connection, type Target } from "./process/connection.ts";
import type { Endpoint } from "./process/handshake.ts";
import type { LogContext } from "./process/output.ts";
import { GET_IDENTITY_SCHEMAS, GET_SCHEMA } from "./protocol/methods.ts";
import { NO_BYTES } from "./protocol/protobuf.ts";
import { PluginProvider } from "./provider.ts";
import { hasRequiredArgument, SchemaCache, type CachedPlugin } from "./schema-cache.ts";
import { PluginSchema, type EncodedSchema } from "./schema.ts";

export interface InstalledPlugin extends CachedPlugin {
  readonly source: ProviderSource;
  readonly version: string;
}

/** What a plugin needs of the stack that uses it. */
export interface PluginContext extends LogContext {
  readonly cacheDirectory: string;
  /** The schemas that other stacks of this process have loaded, by checksum. */
  readonly shared?: { readonly schemas: Map<string, Promise<PluginSchema | undefined>> };
}

const SMALL_BINARY_BYTES = 64 * 2 ** 20;

/** Go collects garbage each time its heap doubles, which is a third of a provider's start. A large heap may grow less. */
function environmentFor(executable: string, environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { GOGC: statSync(executable).size > SMALL_BINARY_BYTES ? "300" : "400", ...environment };
}

/** Unless it is to `warmUp`, starts no process when the schema is cached. A problem's message is whole sentences. */
export async function openPlugin(
  plugin: InstalledPlugin,
  context: PluginContext,
  warmUp = false,
): Promise<ProviderPackage | Problem> {
  const name = `${plugin.source} ${plugin.version}`;
  let launch: Launch;
  let cache: SchemaCache;
  try {
    const { directory, cacheDirectory, environment, secrets, log } = context;
    const executable = resolve(directory, plugin.executable);
    launch = { ...plugin, executable, directory, environment: environmentFor(executable, environment), secrets, log };
    cache = new SchemaCache(cacheDirectory, { ...plugin, executable }, environment);
  } catch (error) {
    return problem(`The provider ${name} cannot be read: ${causeOf(error)}. Run "cairn init" to install it again.`);
  }
  const { checksum = launch.executable } = plugin;
  const earlier = context.shared?.schemas.get(checksum);
  const known = earlier && (await earlier);
  if (known) return new PluginPackage(name, launch, known);
  // It comes up while its schema is read.
  const spare = warmUp ? new Connection(launch) : undefined;
  const cached = cache.read();
  const found = cached && new PluginSchema(cached);
  const opening = found
    ? Promise.resolve(new PluginPackage(name, launch, found, spare && withSchemaAsked(spare, found)))
    : withSchema(name, launch, cache, spare);
  const schema = opening.then(
    (opened) => (opened instanceof PluginPackage ? opened.schema : undefined),
    () => undefined,
  );
  context.shared?.schemas.set(checksum, schema);
  return opening;
}

/** For a provider that is running already. */
export function attachPlugin(
  source: ProviderSource,
  running: Endpoint,
  { directory, environment, secrets, log }: LogContext,
): Promise<ProviderPackage | Problem> {
  return withSchema(`${source} of TF_REATTACH_PROVIDERS`, { source, running, directory, environment, secrets, log });
}

async function withSchema(
  name: string,
  target: Target,
  cache?: SchemaCache,
  connection = new Connection(target),
): Promise<ProviderPackage | Problem> {
  try {
    const encoded = await fetchSchema(connection);
    const schema = new PluginSchema(encoded);
    schema.check();
    cache?.write(encoded, hasRequiredArgument(schema.config));
    return new PluginPackage(name, target, schema, connection);
  } catch (error) {
    await connection.close();
    const fault = error instanceof Fault ? error : new Fault("response", `sent an invalid schema: ${causeOf(error)}`);
    return problem(fault.describe(name));
  }
}

async function fetchSchema(connection: Connection): Promise<EncodedSchema> {
  const schemas = await connection.callEncoded(GET_SCHEMA, NO_BYTES);
  const identities = await connection.callEncoded(GET_IDENTITY_SCHEMAS, NO_BYTES).catch((error: unknown) => {
    // Identity is younger than most providers.
    if (error instanceof Fault && error.kind === "unsupported") return NO_BYTES;
    throw error;
  });
  const answers = [GET_SCHEMA.response.decode(schemas), GET_IDENTITY_SCHEMAS.response.decode(identities)];
  const errors = answers.flatMap(messagesFromWire).filter(isError);
  if (errors.length > 0) {
    const output = errors.map(({ summary, detail }) => `${summary}\n${detail}`.trim()).join("\n\n");
    throw new Fault("call", "could not give its schema", output);
  }
  return { protocol: (await connection.usable()).protocol, schemas, identities };
}

class PluginPackage implements ProviderPackage {
  readonly sharesConfigurations = true;
  readonly source: ProviderSource;
  readonly #name: string;
  readonly #target: Target;
  /** A process that no provider has taken yet. */
  #spare: Connection | undefined;

  constructor(
    name: string,
    target: Target,
    readonly schema: PluginSchema,
    spare?: Connection,
  ) {
    this.source = target.source;
    this.#name = name;
    this.#target = target;
    this.#spare = spare;
  }

  create(): Provider {
    return new PluginProvider(this.#name, this.schema, () => this.#takeSpare() ?? this.#start());
  }

  warmUp(): void {
    this.#spare ??= this.#start();
  }

  async close(): Promise<void> {
    await this.#takeSpare()?.close();
  }

  #takeSpare(): Connection | undefined {
    const spare = this.#spare;
    this.#spare = undefined;
    return spare;
  }

  #start(): Connection {
    return withSchemaAsked(new Connection(this.#target), this.schema);
  }
}

/** Unless it says otherwise, a provider may rely on being asked for its schema first. */
function withSchemaAsked(connection: Connection, { capabilities }: PluginSchema): Connection {
  if (!capabilities.schemaOptional) connection.requestSchemaFirst();
  return connection;
}
