import { blockId, blockOf, type AddressPattern, type BlockAddress } from "../addresses/resource.ts";
import { hasWildcard, withoutWildcards } from "../addresses/selectors.ts";
import type { PlanRequest } from "./pass.ts";

/** Turns wildcards into the blocks that they match. `-limit` alone targets every block that is on a machine. */
export function withSelectionSpelledOut(request: PlanRequest): PlanRequest {
  const { graph, state, providers, targets, excludes, limit } = request;
  if (!limit && ![...targets, ...excludes].some(hasWildcard)) return request;
  const uses = [
    ...Array.from(graph.resources.values(), ({ resource: { mode, type, name }, config, provider }) => ({
      block: { module: config.path, mode, type, name },
      provider,
    })),
    ...Array.from(state.objects.values(), ({ address, provider }) => ({ block: blockOf(address), provider })),
  ];
  const blocksOf = (some: typeof uses): BlockAddress[] => [
    ...new Map(some.map(({ block }) => [blockId(block), block])).values(),
  ];
  const all = blocksOf(uses);
  const limited = limit && blocksOf(uses.filter(({ provider }) => providers.packages.get(provider.source)?.hostOf));
  if (limited?.length === 0)
    request.diagnostics.error(`Nothing matches -limit=${limit?.join(",")}`, "No resource is on a machine.");
  return {
    ...request,
    targets: limited && targets.length === 0 ? limited.map(wholeBlock) : withoutWildcards(targets, all),
    excludes: withoutWildcards(excludes, all),
    limitedBlocks: limited?.map(blockId),
  };
}

function wholeBlock({ module, mode, type, name }: BlockAddress): AddressPattern {
  return {
    module: module.map((call) => ({ name: call, key: undefined })),
    resource: { mode, type, name, key: undefined },
  };
}
