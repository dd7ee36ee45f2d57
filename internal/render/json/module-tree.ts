import { compareStrings } from "../../addresses/order.ts";
import type { ProviderAddress } from "../../addresses/provider.ts";
import { formatModule, instanceId, type InstanceAddress, type ModuleInstance } from "../../addresses/resource.ts";
import type { JsonObject } from "../../values/encodings/json-text.ts";
import { listOrNothing } from "./omit-empty.ts";

/** The fields that name a resource instance, wherever plan and state JSON list one. */
export function instanceFields(address: InstanceAddress, provider: ProviderAddress): JsonObject {
  const { mode, type, name, key } = address;
  return { address: instanceId(address), mode, type, name, index: key, provider_name: provider.source };
}

interface Branch {
  readonly address: string;
  readonly resources: JsonObject[];
  readonly children: Branch[];
}

/** The `root_module` that holds each resource, in the order given, inside its module. */
export function moduleTree(resources: Iterable<readonly [ModuleInstance, JsonObject]>): JsonObject {
  const branches = new Map<string, Branch>();
  const branchOf = (module: ModuleInstance): Branch => {
    const address = formatModule(module);
    let branch = branches.get(address);
    if (!branch) {
      branch = { address, resources: [], children: [] };
      branches.set(address, branch);
      if (module.length > 0) branchOf(module.slice(0, -1)).children.push(branch);
    }
    return branch;
  };
  for (const [module, resource] of resources) branchOf(module).resources.push(resource);
  return branchToJson(branchOf([]));
}

function branchToJson({ address, resources, children }: Branch): JsonObject {
  const sorted = children.toSorted((a, b) => compareStrings(a.address, b.address));
  return {
    resources: listOrNothing(resources),
    address: address || undefined,
    child_modules: listOrNothing(sorted.map(branchToJson)),
  };
}
