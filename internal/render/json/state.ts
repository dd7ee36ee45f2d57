import { compareStrings } from "../../addresses/order.ts";
import { parseInstanceAddress } from "../../addresses/parse.ts";
import type { ProviderAddress } from "../../addresses/provider.ts";
import { compareAddresses, formatModule, instanceId } from "../../addresses/resource.ts";
import type { InstanceAddress, ModuleInstance } from "../../addresses/resource.ts";
import { LANGUAGE_VERSION } from "../../diagnostics/version.ts";
import { storedValue } from "../../lifecycle/stored-value.ts";
import { schemaOf, type Schemas } from "../../plan/plan.ts";
import type { CheckResult, State, StateObject, StateOutput } from "../../state/state.ts";
import type { Json, JsonObject } from "../../values/encodings/json-text.ts";
import { typeToJson, valueToJson } from "../../values/encodings/json.ts";
import { getOrAdd } from "../../values/maps.ts";
import { listOrNothing, named } from "./omit-empty.ts";
import { sensitiveTree } from "./value-trees.ts";

const FORMAT_VERSION = "1.0";

export function isEmptyState({ objects, outputs }: State): boolean {
  return objects.size === 0 && outputs.size === 0;
}

/** `show -json` of a state. */
export function stateToJson(state: State, schemas: Schemas): Json {
  if (isEmptyState(state)) return { format_version: FORMAT_VERSION };
  const objects = [...state.objects.values()].sort((a, b) => compareAddresses(a.address, b.address));
  return {
    format_version: FORMAT_VERSION,
    terraform_version: LANGUAGE_VERSION,
    values: {
      outputs: named(state.outputs, outputToJson),
      root_module: moduleTree(objects.map((object) => [object.address.module, objectToJson(object, schemas)])),
    },
    checks: checksToJson(state.checks),
  };
}

export function outputToJson({ value, sensitive }: StateOutput): JsonObject {
  return { sensitive, type: typeToJson(value.type), value: valueToJson(value) };
}

/** `output -json`. It holds sensitive values too, each flagged. */
export function outputsToJson(outputs: ReadonlyMap<string, StateOutput>): Json {
  return named(outputs, outputToJson) ?? {};
}

function objectToJson(object: StateObject, schemas: Schemas): JsonObject {
  const value = storedValue(object, schemaOf(schemas, object.provider.source, object.address)?.block);
  return {
    ...instanceFields(object.address, object.provider),
    schema_version: object.schemaVersion,
    values: valueToJson(value),
    sensitive_values: sensitiveTree(value),
    identity_schema_version: object.identity?.version,
    identity: object.identity?.value,
    depends_on: listOrNothing(object.dependencies),
    tainted: object.tainted || undefined,
    deposed_key: object.address.deposed,
  };
}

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
    return getOrAdd(branches, address, () => {
      const branch: Branch = { address, resources: [], children: [] };
      if (module.length > 0) branchOf(module.slice(0, -1)).children.push(branch);
      return branch;
    });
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

export function checksToJson(checks: readonly CheckResult[]): readonly Json[] | undefined {
  return listOrNothing(checks.toSorted((a, b) => compareStrings(a.block, b.block)).map(checkToJson));
}

function checkToJson({ kind, block, status, instances }: CheckResult): Json {
  // `output.url`, `var.size` and `check.health` have the form of a resource's address.
  const { module = [], mode, type, name } = parseInstanceAddress(block) ?? {};
  const address = {
    kind: kind === "output" ? "output_value" : kind,
    ...(kind === "resource" && { mode, type }),
    module: formatModule(module) || undefined,
    name,
    to_display: block,
  };
  const sorted = instances.toSorted((a, b) => compareStrings(a.address, b.address));
  return { address, status, instances: listOrNothing(sorted.map(instanceToJson)) };
}

function instanceToJson({ address, status, messages }: CheckResult["instances"][number]): Json {
  const { module = [], key } = parseInstanceAddress(address) ?? {};
  return {
    address: { instance_key: key, module: formatModule(module) || undefined, to_display: address },
    status,
    problems: listOrNothing(messages.toSorted(compareStrings).map((message) => ({ message }))),
  };
}
