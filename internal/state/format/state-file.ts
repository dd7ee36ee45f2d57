// The snapshot: state format 4, as OpenTofu and Terraform read and write it.
import { createHash } from "node:crypto";
import { formatProvider } from "../../addresses/provider.ts";
import { compareAddresses, formatResource, objectId, type ObjectId } from "../../addresses/resource.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { sha256 } from "../../platform/files/digest.ts";
import { isJsonArray, isJsonObject, jsonLine, stringifyJson } from "../../values/encodings/json-text.ts";
import type { Json, JsonObject } from "../../values/encodings/json-text.ts";
import { groupBy } from "../../values/maps.ts";
import type { State, StateObject } from "../state.ts";
import { instanceFromJson, instanceToJson, providerFromJson, resourceFromJson, resourceToJson } from "./object.ts";
import { checksFromJson, checksToJson, outputsFromJson, outputsToJson } from "./results.ts";
import { asCount, asRecords, asText, inside, Malformed, parseRecord, recordIn } from "./shape.ts";

const STATE_VERSION = 4;

/**
 * The writer that a snapshot names. It does not follow the language: stored journals and plans know a state by the
 * digest of the text that is written here, and would no longer fit it.
 */
const WRITER_VERSION = "1.11.5";

/** How deep an instance lies in the file: `resources[0].instances[0]`. */
const INSTANCE_DEPTH = 4;
const PIECE_LENGTH = 2 ** 20;

/** `name` is what messages call the text, as in `terraform.tfstate`. */
export function parseState(text: string, name: string, diagnostics: Diagnostics): State | undefined {
  try {
    const json = parseRecord(text.replace(/^\uFEFF/, ""));
    const obstacle = obstacleIn(json);
    if (obstacle === undefined) return stateFromJson(json);
    diagnostics.error("Unsupported state format", `The state in ${name} ${obstacle}`);
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    diagnostics.error(
      "Cannot read the state",
      `The state in ${name} is damaged: ${error.message}. It was left as it is. Restore it from a backup. A local state has one beside it, named *.backup.`,
    );
  }
  return undefined;
}

export function isEncrypted(stored: Buffer): boolean {
  return stored.includes('"encrypted_data"') && recordIn(stored.toString().trim())?.encrypted_data !== undefined;
}

function obstacleIn(json: JsonObject): string | undefined {
  if (json.encrypted_data !== undefined) {
    return "is encrypted, and there is no method to decrypt it with. Give one in the encryption block or in TF_ENCRYPTION.";
  }
  const version = asCount(json.version, "version");
  if (version === STATE_VERSION) return undefined;
  return version > STATE_VERSION
    ? `has format version ${version}, which is newer than the version ${STATE_VERSION} that this cairn reads.`
    : `has format version ${version}. Apply it once with OpenTofu, which upgrades it to version ${STATE_VERSION}.`;
}

function stateFromJson(json: JsonObject): State {
  const objects = new Map<ObjectId, StateObject>();
  for (const [at, resource] of asRecords(json.resources, "resources").entries()) {
    for (const object of inside(`resources[${at}]`, () => objectsOf(resource))) {
      const id = objectId(object.address);
      if (objects.has(id)) throw new Malformed(`it holds ${id} twice`);
      objects.set(id, object);
    }
  }
  return {
    lineage: asText(json.lineage ?? "", "lineage"),
    serial: asCount(json.serial ?? 0, "serial"),
    objects,
    outputs: outputsFromJson(json.outputs),
    checks: checksFromJson(json.check_results),
  };
}

function objectsOf(json: JsonObject): StateObject[] {
  const resource = resourceFromJson(json);
  // Some OpenTofu releases list an ephemeral resource, though nothing of it outlasts a run.
  if (resource.mode === "ephemeral") return [];
  const provider = json.provider ? providerFromJson(json.provider) : undefined;
  return asRecords(json.instances, "instances").map((instance) => instanceFromJson(instance, resource, provider));
}

/** Throws a RangeError for a state that is longer than a string can be. */
export function stringifyState(state: State): string {
  return jsonLine(stateToJson(state));
}

/** The same text in pieces, for a state of any size. */
export function* statePieces(state: State): Generator<string> {
  let piece = "";
  for (const text of jsonPieces(stateToJson(state), INSTANCE_DEPTH)) {
    if (piece.length + text.length > PIECE_LENGTH) {
      yield piece;
      piece = "";
    }
    piece += text;
  }
  yield `${piece}\n`;
}

function* jsonPieces(json: Json, depth: number): Generator<string> {
  const isList = isJsonArray(json);
  if (depth === 0 || !(isList || isJsonObject(json))) return yield stringifyJson(json);
  let separator = "";
  yield isList ? "[" : "{";
  for (const [key, member] of Object.entries<Json | undefined>(json as JsonObject)) {
    if (member === undefined) continue;
    yield isList ? separator : `${separator}${JSON.stringify(key)}:`;
    yield* jsonPieces(member, depth - 1);
    separator = ",";
  }
  yield isList ? "]" : "}";
}

function stateToJson(state: State): JsonObject {
  const sorted = [...state.objects.values()].sort((a, b) => compareAddresses(a.address, b.address));
  const resources = groupBy(sorted, ({ address }) => formatResource(address));
  return {
    version: STATE_VERSION,
    terraform_version: WRITER_VERSION,
    serial: state.serial,
    lineage: state.lineage,
    outputs: outputsToJson(state.outputs),
    resources: Array.from(resources.values(), groupToJson),
    check_results: checksToJson(state.checks),
  };
}

/** The format gives a resource one provider configuration. Only the key of a `for_each` provider may vary within it. */
function groupToJson(objects: readonly [StateObject, ...StateObject[]]): JsonObject {
  const keyed = objects.find(({ provider }) => provider.key !== undefined)?.provider;
  return {
    ...resourceToJson(objects[0].address),
    provider: keyed ? undefined : formatProvider(objects[0].provider),
    instances: objects.map((object) =>
      instanceToJson(object, keyed && formatProvider({ ...keyed, key: object.provider.key })),
    ),
  };
}

/** The digest of a snapshot that does not exist. */
export const ABSENT = "absent";

export function digestOf(text: string | undefined): string {
  return text === undefined ? ABSENT : sha256(text);
}

/** The digest and the bytes of the snapshot that would hold this state. */
export function measure(state: State): { readonly digest: string; readonly bytes: number } {
  const hash = createHash("sha256");
  let bytes = 0;
  for (const piece of statePieces(state)) {
    hash.update(piece);
    bytes += Buffer.byteLength(piece);
  }
  return { digest: hash.digest("hex"), bytes };
}
