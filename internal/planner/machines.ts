import { providerType, type ProviderAddress } from "../addresses/provider.ts";
import { formatKey } from "../addresses/resource.ts";
import type { Machine } from "../plan/plan.ts";
import { groupBy } from "../values/maps.ts";
import type { Pass } from "./pass.ts";

/** Which resources of the plan are on which machine. Nothing unless there are several. */
export function machinesOf(pass: Pass): Machine[] | undefined {
  const { results, request, evaluator } = pass;
  const { namespaces } = evaluator.reads;
  const placed = [
    ...Array.from(results.planned.values(), ({ id, change }) => ({ address: id as string, provider: change.provider })),
    ...unplannedInstances(pass),
  ].filter(({ provider }) => request.providers.packageOf(provider.source).hostOf);
  const machines = [...groupBy(placed, ({ provider }) => namespaces.of(provider)).values()];
  if (machines.length < 2) return undefined;
  const shortName = (provider: ProviderAddress): string =>
    provider.key ?? namespaces.hostOf(provider) ?? configName(provider);
  const alike = groupBy(machines, ([{ provider }]) => shortName(provider));
  return [...alike].flatMap(([name, all]) =>
    all.map((own) => ({
      name: all.length === 1 ? name : `${name} (${configName(own[0].provider)})`,
      resources: own.map(({ address }) => address),
    })),
  );
}

/** As a resource would name it, with the module that it is in. */
function configName(provider: ProviderAddress): string {
  const { module, source, alias, key } = provider;
  const path = [...module.map((name) => `module.${name}`), providerType(source), ...(alias ? [alias] : [])];
  return path.join(".") + formatKey(key);
}

function unplannedInstances({ results, evaluator, moved }: Pass): { address: string; provider: ProviderAddress }[] {
  const unplanned = new Set(results.unplanned.map(({ address }) => address));
  if (unplanned.size === 0) return [];
  const found = new Map<string, ProviderAddress>();
  for (const [id, { provider }] of moved.objects) if (unplanned.has(id)) found.set(id, provider);
  for (const { id, node, module, each } of evaluator.tables.resourceInstances()) {
    const provider = unplanned.has(id) ? evaluator.reads.providerOf(node, module, each) : undefined;
    if (provider) found.set(id, provider);
  }
  return Array.from(found, ([address, provider]) => ({ address, provider }));
}
