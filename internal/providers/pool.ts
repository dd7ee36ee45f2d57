import { hash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import PQueue from "p-queue";
import type { ProviderSource } from "../addresses/provider.ts";
import type { ResourceName } from "../addresses/resource.ts";
import { isError } from "../diagnostics/diagnostic.ts";
import type { ProviderSchema, ResourceSchema } from "../schema/schema.ts";
import { valueToMsgpack } from "../values/encodings/msgpack.ts";
import { getOrAdd } from "../values/maps.ts";
import { DYNAMIC } from "../values/type.ts";
import { isWhollyKnown, type Value } from "../values/value.ts";
import type { Paces } from "./pace.ts";
import { PacedCalls } from "./paced-calls.ts";
import type { Provider, ProviderPackage, Reply } from "./provider.ts";

/** The provider is of use only if neither reply holds an error. There is no second one if the first does. */
export interface Configured {
  readonly provider: Provider;
  readonly replies: readonly Reply[];
}

/** The phases and the stacks of a run that use one build of a plugin have one schema. */
const validations = new WeakMap<ProviderSchema, Map<string, Promise<Reply>>>();
const validationsWith = (schema: ProviderSchema): Map<string, Promise<Reply>> =>
  getOrAdd(validations, schema, () => new Map());

/**
 * Validating its own configuration is a sixth of what the AWS provider does for a small plan. Only a silent answer is
 * shared, and only ahead of `configure`, which finds what is wrong in one stack's folder alone, such as a missing file.
 */
async function unlessAccepted(schema: ProviderSchema, key: string, validate: () => Promise<Reply>): Promise<Reply> {
  const known = validationsWith(schema);
  const earlier = known.get(key);
  if (!earlier) return getOrAdd(known, key, validate);
  return (await earlier).messages.length === 0 ? earlier : validate();
}

const keyOf = (source: ProviderSource, config: Value): string =>
  `${source} ${hash("sha256", valueToMsgpack(config, DYNAMIC))}`;

/** The providers that one phase runs, and the bound on its calls to them. */
export class ProviderPool {
  readonly #running: Provider[] = [];
  readonly #closing: Promise<void>[] = [];
  readonly #spare = new Map<ProviderSource, Provider>();
  readonly #configured = new Map<string, Promise<Configured>>();
  readonly #paced = new Map<ProviderSource, PacedCalls>();
  readonly #queue: PQueue;

  /** With `paces`, they bound the calls in place of `parallelism`. */
  constructor(
    readonly packages: ReadonlyMap<ProviderSource, ProviderPackage>,
    parallelism: number,
    private readonly phase?: "plan",
    private readonly paces?: Paces,
  ) {
    this.#queue = new PQueue({ concurrency: parallelism });
  }

  packageOf(source: ProviderSource): ProviderPackage {
    return this.packages.get(source)!;
  }

  schemaOf(source: ProviderSource, { mode, type }: Pick<ResourceName, "mode" | "type">): ResourceSchema | undefined {
    return this.packages.get(source)?.schema.resource(mode, type);
  }

  /** A provider that is good for validation only. */
  unconfigured(source: ProviderSource): Provider {
    return getOrAdd(this.#spare, source, () => {
      const provider = this.packageOf(source).create(this.phase);
      this.#running.push(provider);
      return provider;
    });
  }

  /** Begins the validation that `configure` will want for this configuration. */
  validateAhead(source: ProviderSource, config: Value): void {
    if (!isWhollyKnown(config)) return;
    const validate = (): Promise<Reply> => this.unconfigured(source).validateConfig(config);
    void getOrAdd(validationsWith(this.packageOf(source).schema), keyOf(source, config), validate);
  }

  /**
   * Validates a configuration that has no marks, and configures a provider with it. One that `hasWaited` for a resource
   * is never served by an earlier provider: that resource may have written the very file that both name.
   */
  configure(source: ProviderSource, config: Value, hasWaited = false): Promise<Configured> {
    const { sharesConfigurations, schema } = this.packageOf(source);
    const canShare = sharesConfigurations && !hasWaited && isWhollyKnown(config);
    const key = canShare ? keyOf(source, config) : `${source} ${this.#configured.size}`;
    return getOrAdd(this.#configured, key, async () => {
      // The one that served validation is used up first.
      const provider = this.unconfigured(source);
      this.#spare.delete(source);
      const validate = (): Promise<Reply> => provider.validateConfig(config);
      const validated = await (canShare ? unlessAccepted(schema, key, validate) : validate());
      const replies = validated.messages.some(isError) ? [validated] : [validated, await provider.configure(config)];
      return { provider: this.#pacedCalls(source)?.around(provider, key) ?? provider, replies };
    });
  }

  /** Holds one of the slots that `-parallelism` allows, for the length of a call. */
  limit<T>(source: ProviderSource, call: () => Promise<T>): Promise<T> {
    return this.packageOf(source).unthrottled ? call() : (this.#pacedCalls(source)?.others ?? this.#queue).add(call);
  }

  /** The same for a refresh, an import or a data source. */
  limitRead<T>(source: ProviderSource, read: () => Promise<T>): Promise<T> {
    return this.#pacedCalls(source)?.reads.add(read) ?? this.limit(source, read);
  }

  /** The same for a validation. */
  limitValidation<T>(source: ProviderSource, validate: () => Promise<T>): Promise<T> {
    return this.#pacedCalls(source)?.validations.add(validate) ?? this.limit(source, validate);
  }

  async interrupt(): Promise<void> {
    for (const calls of this.#paced.values()) calls.stop();
    await Promise.all(this.#running.map((provider) => provider.interrupt()));
  }

  async close(): Promise<void> {
    for (const calls of this.#paced.values()) calls.stop();
    this.#spare.clear();
    this.#configured.clear();
    this.#closing.push(...this.#running.splice(0).map((provider) => provider.close()));
    await Promise.all(this.#closing);
  }

  /** Tells the plugins to end, which they do while the caller computes. `close` waits for that. */
  async dismiss(): Promise<void> {
    const hasPlugin = [...this.packages.values()].some((each) => "warmUp" in each);
    if (!hasPlugin) return;
    this.close().catch(() => {});
    // The requests leave on the event loop's next turn.
    await setImmediate();
  }

  #pacedCalls(source: ProviderSource): PacedCalls | undefined {
    const { paces } = this;
    if (!paces || this.packageOf(source).unthrottled) return undefined;
    return getOrAdd(this.#paced, source, () => new PacedCalls(paces.of(source)));
  }
}
