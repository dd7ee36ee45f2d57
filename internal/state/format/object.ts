// One object in format 4. The snapshot groups objects by resource; the journal and the plan file hold them one by one.
import { parseModuleInstance, parseProviderAddress } from "../../addresses/parse.ts";
import { formatProvider, type ProviderAddress } from "../../addresses/provider.ts";
import {
  formatModule,
  type BlockId,
  type InstanceAddress,
  type ModuleInstance,
  type ObjectAddress,
} from "../../addresses/resource.ts";
import { isIdentifier } from "../../syntax/native/characters.ts";
import { isJsonObject, type Json, type JsonObject } from "../../values/encodings/json-text.ts";
import { getOrAdd } from "../../values/maps.ts";
import { attributeStep, indexStep, keyStep, selector, type Path, type PathStep } from "../../values/path.ts";
import type { StateObject } from "../state.ts";
import { asCount, asFlag, asList, asOneOf, asRecord, asRecords, asText, asTexts, invalid } from "./shape.ts";

type ResourceAddress = Omit<InstanceAddress, "key">;

/** Many objects name the same module and provider. Each is read once, and they share it. */
const modulesRead = new Map<string, ModuleInstance | undefined>();
const providersRead = new Map<string, ProviderAddress | undefined>();

const KNOWN_FIELDS = new Set([
  "index_key",
  "deposed",
  "provider",
  "status",
  "schema_version",
  "attributes",
  "attributes_flat",
  "sensitive_attributes",
  "identity_schema_version",
  "identity",
  "private",
  "dependencies",
  "create_before_destroy",
  "skip_destroy",
]);

export function resourceToJson({ module, mode, type, name }: ResourceAddress): JsonObject {
  return { module: formatModule(module) || undefined, mode, type, name };
}

export function resourceFromJson(json: JsonObject): ResourceAddress {
  return {
    module: getOrAdd(modulesRead, asText(json.module ?? "", "module"), parseModuleInstance) ?? invalid("module"),
    mode: asOneOf(json.mode, ["managed", "data", "ephemeral"], "mode"),
    type: asName(json.type, "type"),
    name: asName(json.name, "name"),
  };
}

function asName(json: Json | undefined, field: string): string {
  return typeof json === "string" && isIdentifier(json) ? json : invalid(field);
}

export function providerFromJson(json: Json | undefined): ProviderAddress {
  return getOrAdd(providersRead, asText(json, "provider"), parseProviderAddress) ?? invalid("provider");
}

/** The provider is left out where the resource names it for all its instances. */
export function instanceToJson(object: StateObject, provider?: string): JsonObject {
  return {
    index_key: object.address.key,
    status: object.tainted ? "tainted" : undefined,
    deposed: object.address.deposed,
    provider,
    schema_version: object.schemaVersion,
    attributes: object.attributes ?? undefined,
    attributes_flat: object.flatAttributes,
    sensitive_attributes: object.sensitivePaths.map((path) => path.map(stepToJson)),
    identity_schema_version: object.identity?.version,
    identity: object.identity?.value,
    private: object.private || undefined,
    dependencies: object.dependencies.length > 0 ? object.dependencies : undefined,
    create_before_destroy: object.createBeforeDestroy || undefined,
    skip_destroy: object.skipDestroy,
    ...object.extra,
  };
}

export function instanceFromJson(json: JsonObject, resource: ResourceAddress, shared?: ProviderAddress): StateObject {
  const flat = json.attributes_flat ? Object.entries(asRecord(json.attributes_flat, "attributes_flat")) : undefined;
  const extra = Object.keys(json).filter((name) => !KNOWN_FIELDS.has(name));
  return {
    address: withKeys(resource, json),
    provider: json.provider || !shared ? providerFromJson(json.provider) : shared,
    tainted: asOneOf(json.status ?? "", ["", "tainted"], "status") === "tainted",
    schemaVersion: asCount(json.schema_version ?? 0, "schema_version"),
    attributes: json.attributes ?? null,
    flatAttributes: flat && Object.fromEntries(flat.map(([key, text]) => [key, asText(text, "attributes_flat")])),
    sensitivePaths: asList(json.sensitive_attributes, "sensitive_attributes").map(pathFromJson),
    private: asText(json.private ?? "", "private") || undefined,
    identity: json.identity
      ? { version: asCount(json.identity_schema_version ?? 0, "identity_schema_version"), value: json.identity }
      : undefined,
    dependencies: asTexts(json.dependencies, "dependencies") as BlockId[],
    createBeforeDestroy: asFlag(json.create_before_destroy, "create_before_destroy"),
    skipDestroy: asFlag(json.skip_destroy, "skip_destroy") || undefined,
    extra: extra.length > 0 ? Object.fromEntries(extra.map((name) => [name, json[name]])) : undefined,
  };
}

function withKeys({ module, mode, type, name }: ResourceAddress, json: JsonObject): ObjectAddress {
  const given = json.index_key ?? undefined;
  const key = given === undefined || typeof given === "string" ? given : asCount(given, "index_key");
  const deposed = asText(json.deposed ?? "", "deposed");
  return deposed ? { module, mode, type, name, key, deposed } : { module, mode, type, name, key };
}

/** Not a spread: in Node 20, adding keys after one is slow, and this runs for every entry of the journal. */
export function addressToJson(address: ObjectAddress): JsonObject {
  return Object.assign(resourceToJson(address), { index_key: address.key, deposed: address.deposed });
}

export function addressFromJson(json: JsonObject): ObjectAddress {
  return withKeys(resourceFromJson(json), json);
}

/** An object that stands alone, with its whole address and its provider. */
export function objectToJson(object: StateObject): JsonObject {
  return {
    resource: resourceToJson(object.address),
    instance: instanceToJson(object, formatProvider(object.provider)),
  };
}

export function objectFromJson({ resource, instance }: JsonObject): StateObject {
  return instanceFromJson(asRecord(instance, "instance"), resourceFromJson(asRecord(resource, "resource")));
}

function stepToJson(step: PathStep): Json {
  if (step.kind === "attribute") return { type: "get_attr", value: step.name };
  return { type: "index", value: { value: selector(step), type: step.kind === "key" ? "string" : "number" } };
}

/** A step that selects a set's element by its value ends the path, which makes the whole set sensitive. */
function pathFromJson(json: Json): Path {
  const path: PathStep[] = [];
  for (const { type, value } of asRecords(json, "sensitive_attributes")) {
    const key = isJsonObject(value) ? value.value : undefined;
    if (type === "get_attr") path.push(attributeStep(asText(value, "sensitive_attributes")));
    else if (type !== "index") invalid("sensitive_attributes");
    else if (typeof key === "string") path.push(keyStep(key));
    else if (typeof key === "number") path.push(indexStep(key));
    else break;
  }
  return path;
}
