import { HOST_PROVIDER, TERRAFORM_PROVIDER, type ProviderSource } from "../addresses/provider.ts";
import type { Config } from "../config/module.ts";
import { providerRequirements } from "../config/providers.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { findProviders, type InstalledProvider } from "../install/providers/find.ts";
import { readLocks } from "../install/providers/lock-file.ts";
import { terraformProvider } from "../providers/builtin/index.ts";
import type { Endpoint } from "../providers/plugin/process/handshake.ts";
import type { ProviderPackage } from "../providers/provider.ts";
import type { State } from "../state/state.ts";
import { getOrAdd } from "../values/maps.ts";
import type { Problem } from "../values/problem.ts";
import { readRemoteState } from "./backend/remote-state.ts";
import { configuredName } from "./registry-names.ts";
import type { Run, RunContext } from "./run.ts";

export type Requirements = ReadonlyMap<
  ProviderSource,
  { readonly constraints: readonly string[]; readonly range?: Range }
>;

/** What a configuration asks for, and what only the state still uses. */
export function requirementsOf(config: Config | undefined, state?: State): Requirements {
  const configured: Requirements = config ? providerRequirements(config) : new Map();
  const all = new Map(configured);
  for (const { provider } of state?.objects.values() ?? []) {
    const source = configuredName(provider.source, configured);
    if (!all.has(source)) all.set(source, { constraints: [] });
  }
  return all;
}

/** Those of the required providers that TF_REATTACH_PROVIDERS names. Gives nothing after an error. */
export async function runningProviders(
  requirements: Requirements,
  { environment }: RunContext,
  diagnostics: Diagnostics,
): Promise<ReadonlyMap<ProviderSource, Endpoint> | undefined> {
  const text = environment.TF_REATTACH_PROVIDERS?.trim();
  if (!text) return new Map();
  const named = (await import("../providers/plugin/reattach.ts")).parseReattach(text, diagnostics);
  // Most providers print their name in Terraform's registry.
  const renamed = named && Array.from(named, ([source, at]) => [configuredName(source, requirements), at] as const);
  return renamed && new Map(renamed.filter(([source]) => requirements.has(source)));
}

export async function withProviders<T>(run: Run, work: (providers: Providers) => Promise<T>): Promise<T> {
  const providers = new Providers(run.context, run.packages, run.hooks.ask !== undefined);
  try {
    return await work(providers);
  } finally {
    await providers.close();
  }
}

/** The providers of one call. */
export class Providers {
  readonly packages = new Map<ProviderSource, ProviderPackage>();
  /** Of the plugins. */
  readonly versions = new Map<ProviderSource, string>();
  readonly #plugins = new Map<string, Promise<ProviderPackage | Problem>>();

  /** The `given` packages are used in place of any others of their names, and are left open. */
  constructor(
    readonly context: RunContext,
    private readonly given: Run["packages"],
    private readonly mayAsk: boolean,
  ) {}

  /**
   * Starts the plugins of the lock file, so that they come up while the configuration is parsed. What is wrong with
   * one is for `open` to report, if the configuration turns out to need it.
   */
  async startLocked(): Promise<void> {
    if (this.context.environment.TF_REATTACH_PROVIDERS) return;
    const unheard = new Diagnostics();
    const locked = (await readLocks(this.context.directory, unheard))?.keys() ?? [];
    const likely = new Map(Array.from(locked, (source) => [configuredName(source, new Map()), { constraints: [] }]));
    for (const source of this.given.keys()) likely.delete(source);
    const found = await findProviders(likely, this.context, unheard);
    for (const opened of await Promise.all(Array.from(found.values(), (plugin) => this.#openPlugin(plugin, true)))) {
      if (!("message" in opened)) opened.warmUp?.();
    }
  }

  /** Opens those that are not open yet, and tells whether all are. */
  async open(requirements: Requirements, diagnostics: Diagnostics): Promise<boolean> {
    const { context, packages } = this;
    for (const [source, given] of this.given) if (requirements.has(source)) packages.set(source, given);
    const wanted = new Map([...requirements].filter(([source]) => !packages.has(source)));
    if (wanted.delete(TERRAFORM_PROVIDER)) {
      packages.set(
        TERRAFORM_PROVIDER,
        terraformProvider({ readRemoteState: (request) => readRemoteState(request, context) }),
      );
    }
    if (wanted.delete(HOST_PROVIDER)) {
      packages.set(
        HOST_PROVIDER,
        (await import("../host/index.ts")).hostProvider(
          { ...context, mayAsk: this.mayAsk },
          context.encryption.settled?.state,
        ),
      );
    }
    if (wanted.size === 0) return true;
    const running = await runningProviders(wanted, context, diagnostics);
    if (!running) return false;
    const errors = diagnostics.errorsSeen;
    const found = await findProviders(
      new Map([...wanted].filter(([source]) => !running.has(source))),
      context,
      diagnostics,
    );
    const opening = Array.from(wanted, async ([source, { range }]) => {
      const [plugin, endpoint] = [found.get(source), running.get(source)];
      const opened = await (endpoint ? this.#attach(source, endpoint) : plugin && this.#openPlugin(plugin));
      if (!opened) {
        if (diagnostics.errorsSeen === errors)
          diagnostics.error("Unknown provider", `cairn has no built-in provider ${source}.`, range);
        return;
      }
      if ("message" in opened) return diagnostics.error(`Cannot start the provider ${source}`, opened.message, range);
      packages.set(source, opened);
      this.versions.set(source, plugin?.version ?? "0.0.0");
    });
    await Promise.all(opening);
    return diagnostics.errorsSeen === errors;
  }

  async close(): Promise<void> {
    const all = new Set([...this.packages.values(), ...(await Promise.all(this.#plugins.values()))]);
    for (const given of this.given.values()) all.delete(given);
    await Promise.all(Array.from(all, async (opened) => "message" in opened || opened.close?.()));
  }

  async #attach(source: ProviderSource, endpoint: Endpoint): Promise<ProviderPackage | Problem> {
    return (await import("../providers/plugin/package.ts")).attachPlugin(source, endpoint, this.context);
  }

  #openPlugin(plugin: InstalledProvider, warmUp = false): Promise<ProviderPackage | Problem> {
    return getOrAdd(this.#plugins, `${plugin.source} ${plugin.executable}`, async () => {
      const { openPlugin } = await import("../providers/plugin/package.ts");
      return openPlugin(plugin, this.context, warmUp);
    });
  }
}
