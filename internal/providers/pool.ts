import PQueue from "p-queue";
import type { ProviderSource } from "../addresses/provider.ts";
import type { ResourceName } from "../addresses/resource.ts";
import type { ResourceSchema } from "../schema/schema.ts";
import { getOrAdd } from "../values/maps.ts";
import type { Provider, ProviderPackage } from "./provider.ts";

/** The providers that one phase runs, and the bound on its calls to them. */
export class ProviderPool {
  readonly #running: Provider[] = [];
  readonly #spare = new Map<ProviderSource, Provider>();
  readonly #queue: PQueue;

  constructor(
    readonly packages: ReadonlyMap<ProviderSource, ProviderPackage>,
    parallelism: number,
    private readonly phase?: "plan",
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

  /** A provider for the caller to configure. The one that served validation is used up first. */
  take(source: ProviderSource): Provider {
    const provider = this.unconfigured(source);
    this.#spare.delete(source);
    return provider;
  }

  /** Holds one of the slots that `-parallelism` allows, for the length of a call. */
  limit<T>(source: ProviderSource, call: () => Promise<T>): Promise<T> {
    return this.packageOf(source).unthrottled ? call() : this.#queue.add(call);
  }

  async interrupt(): Promise<void> {
    await Promise.all(this.#running.map((provider) => provider.interrupt()));
  }

  async close(): Promise<void> {
    this.#spare.clear();
    await Promise.all(this.#running.splice(0).map((provider) => provider.close()));
  }
}
