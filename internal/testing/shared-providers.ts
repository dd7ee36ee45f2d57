// Starting a large provider takes longer than most runs do, so the runs of a suite share its processes.
import type { ProviderSource } from "../addresses/provider.ts";
import { delegate } from "../providers/delegate.ts";
import type { PlanReply, Provider, ProviderPackage, Reply } from "../providers/provider.ts";
import type { Providers } from "../stack/providers.ts";
import { valueToMsgpack } from "../values/encodings/msgpack.ts";
import { getOrAdd } from "../values/maps.ts";
import { DYNAMIC } from "../values/type.ts";
import { NULL, type Value } from "../values/value.ts";

type Opened = Pick<Providers, "packages" | "versions">;

const keyOf = (value: Value): string => Buffer.from(valueToMsgpack(value, DYNAMIC)).toString("latin1");

export class SharedProviders {
  readonly #plugins = new Map<ProviderSource, SharedPlugin>();

  constructor(private readonly opened: Opened) {
    for (const [source, plugin] of opened.packages)
      if (opened.versions.has(source)) this.#plugins.set(source, new SharedPlugin(plugin));
  }

  /**
   * For one run. A provider may remember what it has read, so where real things change, each phase configures
   * processes of its own, and shares only the one that validates.
   */
  for(changesRealThings: boolean): Opened {
    const packages = new Map(this.opened.packages);
    for (const [source, plugin] of this.#plugins) packages.set(source, plugin.asPackage(changesRealThings));
    return { packages, versions: this.opened.versions };
  }

  /** Once real things have changed, what the configured processes know is out of date. */
  async forgetConfigured(): Promise<void> {
    await Promise.all(Array.from(this.#plugins.values(), (plugin) => plugin.forgetConfigured()));
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#plugins.values(), (plugin) => plugin.close()));
  }
}

interface Configured {
  readonly provider: Provider;
  readonly reply: Promise<Reply>;
  /** What it has planned for new objects. */
  readonly creates: Map<string, Promise<PlanReply>>;
  users: number;
}

/** Each run may configure a provider differently, and one process can take hundreds of megabytes. */
const MOST_IDLE = 3;

class SharedPlugin {
  /** It validates for everyone, and is the first to be configured, so that most suites need no other. */
  readonly #first: Provider;
  #isFirstConfigured = false;
  /** By configuration, oldest first. */
  readonly #configured = new Map<string, Configured>();
  readonly #validations = new Map<string, Promise<Reply>>();

  constructor(private readonly plugin: ProviderPackage) {
    this.#first = plugin.create();
  }

  asPackage(alone: boolean): ProviderPackage {
    const { source, schema } = this.plugin;
    return { source, schema, create: () => (alone ? this.#ownProvider() : this.#sharedProvider()) };
  }

  async forgetConfigured(): Promise<void> {
    this.#validations.clear();
    await this.#closeIdle(0);
    this.#configured.clear();
  }

  async close(): Promise<void> {
    await Promise.all(
      [this.#first, ...Array.from(this.#configured.values(), ({ provider }) => provider)].map((each) => each.close()),
    );
  }

  /** It starts a process only once it is configured. */
  #ownProvider(): Provider {
    let own: Provider | undefined;
    return delegate(() => own ?? this.#first, {
      configure: (config) => (own = this.plugin.create()).configure(config),
      // A create that is cancelled may leave an object that nobody has recorded. One that ends can be destroyed.
      interrupt: async () => {},
      close: async () => own?.close(),
    });
  }

  #sharedProvider(): Provider {
    let used: Configured | undefined;
    const serving = (): Provider => used?.provider ?? this.#first;
    return delegate(serving, {
      configure: (config) => {
        used = getOrAdd(this.#configured, keyOf(config), () => this.#configure(config));
        used.users++;
        return used.reply;
      },
      validateResource: (mode, type, config) => {
        const validate = (): Promise<Reply> => serving().validateResource(mode, type, config);
        // An answer may rest on the configuration of its process, so only those of one are remembered.
        return serving() === this.#first
          ? getOrAdd(this.#validations, `${mode} ${type} ${keyOf(config)}`, validate)
          : validate();
      },
      // A provider must plan the same again during an apply, so equal questions have equal answers.
      plan: (request) => {
        const { type, prior, config, meta = NULL } = request;
        const plan = (): Promise<PlanReply> => serving().plan(request);
        const isNew = prior.value.kind === "null" && !prior.private && !prior.identity;
        return used && isNew ? getOrAdd(used.creates, `${type} ${keyOf(meta)} ${keyOf(config)}`, plan) : plan();
      },
      close: () => {
        if (used) used.users--;
        used = undefined;
        return this.#closeIdle(MOST_IDLE);
      },
    });
  }

  #configure(config: Value): Configured {
    const provider = this.#isFirstConfigured ? this.plugin.create() : this.#first;
    this.#isFirstConfigured = true;
    return { provider, reply: provider.configure(config), creates: new Map(), users: 0 };
  }

  async #closeIdle(kept: number): Promise<void> {
    const idle = [...this.#configured].filter(([, { provider, users }]) => users === 0 && provider !== this.#first);
    const closing = idle.slice(0, Math.max(idle.length - kept, 0));
    for (const [key] of closing) this.#configured.delete(key);
    await Promise.all(closing.map(([, { provider }]) => provider.close()));
  }
}
