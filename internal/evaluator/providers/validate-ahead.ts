import type { ProviderAddress, ProviderSource } from "../../addresses/provider.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { CheckLog } from "../conditions.ts";
import type { EvaluatorOptions } from "../context.ts";
import { Evaluator } from "../evaluator.ts";
import { failure, isFailure } from "../failure.ts";
import { evaluateProvider, providerNodeOf, waitsForResource } from "./configure.ts";

/**
 * Asks each plugin about one configuration that takes only variables and locals, and waits for no answer. The plugin
 * works on it while the blocks are validated. Nothing is reported here: the plan finds the answer in the pool.
 */
export async function validateProvidersAhead(options: Omit<EvaluatorOptions, "checks">): Promise<void> {
  const { graph, providers, standIns } = options;
  // A test's providers may all be mocked.
  if (standIns) return;
  const first = new Map<ProviderSource, ProviderAddress>();
  for (const { provider, providerAddress: address } of graph.resources.values()) {
    if (provider.key || first.has(address.source) || !providers.packageOf(address.source).sharesConfigurations)
      continue;
    if (!waitsForResource(providerNodeOf(graph, address))) first.set(address.source, address);
  }
  if (first.size === 0) return;
  const evaluator = new Evaluator(
    { value: async ({ node }) => failure(node.id) },
    { ...options, checks: new CheckLog(), diagnostics: new Diagnostics() },
  );
  for (const [source, address] of first) {
    const found = await evaluateProvider(address, evaluator, false);
    if (!isFailure(found)) providers.validateAhead(source, found.config);
  }
}
