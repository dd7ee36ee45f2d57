import { parseInstanceAddress } from "../../addresses/parse.ts";
import type { ProviderSource } from "../../addresses/provider.ts";
import type { Action, Change, Location, OutputChange, Reason } from "../../plan/plan.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject } from "../../values/encodings/json-text.ts";
import { impliedValue } from "../../values/encodings/json.ts";
import { withMarks } from "../../values/marks.ts";
import { attributeStep, indexStep, type Path } from "../../values/path.ts";
import { objectValue, SENSITIVE, tupleValue, UNKNOWN, type Value } from "../../values/value.ts";
import { fieldOf, fieldsOf, itemsOf, NotAPlan, textOf, textsOf } from "./json-shapes.ts";

const ACTIONS = new Map<string, Action>([
  ...(["no-op", "create", "read", "update", "delete", "forget"] as const).map((action) => [action, action] as const),
  ["delete,create", "delete-then-create"],
  ["create,delete", "create-then-delete"],
  // The old object is only forgotten, so nothing is destroyed.
  ["create,forget", "forget-then-create"],
  ["forget,create", "forget-then-create"],
  // An ephemeral resource leaves nothing behind.
  ["open", "no-op"],
]);

/** Puts a value together from the three trees that plan JSON splits it into. */
export function valueOf(known: Json | undefined, unknown: Json | undefined, sensitive: Json | undefined): Value {
  if (sensitive === true) return withMarks(valueOf(known, unknown, false), SENSITIVE);
  if (unknown === true) return UNKNOWN;
  if (isJsonArray(known))
    return tupleValue(known.map((item, at) => valueOf(item, itemsOf(unknown)[at], itemsOf(sensitive)[at])));
  if (!isJsonObject(known)) return impliedValue(known);
  const keys = new Set([...Object.keys(known), ...Object.keys(fieldsOf(unknown))]);
  return objectValue(
    Array.from(keys, (key) => [key, valueOf(fieldOf(known, key), fieldOf(unknown, key), fieldOf(sensitive, key))]),
  );
}

const beforeOf = (change: JsonObject): Value => valueOf(change.before, undefined, change.before_sensitive);
const afterOf = (change: JsonObject): Value => valueOf(change.after, change.after_unknown, change.after_sensitive);

function actionOf(change: JsonObject, name: string): Action {
  const written = textsOf(change.actions).join();
  const action = ACTIONS.get(written);
  if (!action) throw new NotAPlan(`gives ${name} the action "${written}", which cairn does not know.`);
  return action;
}

export function pathOf(json: Json | undefined): Path {
  return itemsOf(json).map((step) => (typeof step === "number" ? indexStep(step) : attributeStep(textOf(step) ?? "")));
}

export function locationFrom(json: Json | undefined): Location | undefined {
  const { filename, line } = fieldsOf(json);
  return typeof filename === "string" && typeof line === "number" ? { file: filename, line } : undefined;
}

export function holdsTrue(json: Json | undefined): boolean {
  return json === true || ((isJsonArray(json) || isJsonObject(json)) && Object.values(json).some(holdsTrue));
}

export function hasSecrets(json: Json): boolean {
  const change = fieldsOf(fieldsOf(json).change);
  return holdsTrue(change.before_sensitive) || holdsTrue(change.after_sensitive);
}

/** An item of `resource_changes` or `resource_drift`. Its values are built when they are read, which few ever are. */
export function changeFrom(json: Json): Change {
  const item = fieldsOf(json);
  const name = textOf(item.address) ?? "";
  const address = parseInstanceAddress(name);
  if (!address) throw new NotAPlan(`has a change whose address, "${name}", is not that of a resource.`);
  const [change, own] = [fieldsOf(item.change), fieldsOf(item.cairn)];
  return {
    address: { ...address, deposed: textOf(item.deposed) },
    previousAddress: parseInstanceAddress(textOf(item.previous_address) ?? ""),
    importing: isJsonObject(change.importing)
      ? { id: textOf(change.importing.id), identity: change.importing.identity }
      : undefined,
    provider: { module: [], source: (textOf(item.provider_name) ?? "") as ProviderSource },
    action: actionOf(change, name),
    reason: textOf(item.action_reason) as Reason | undefined,
    replacePaths: itemsOf(change.replace_paths).map(pathOf),
    location: locationFrom(own.location),
    refreshedBy: textsOf(own.refreshed_by),
    preview: own.notes === undefined ? undefined : { acts: true, notes: textsOf(own.notes) },
    get before() {
      return beforeOf(change);
    },
    get after() {
      return afterOf(change);
    },
  };
}

export function outputChangeFrom(name: string, json: Json | undefined): OutputChange {
  const change = fieldsOf(json);
  const action = actionOf(change, `the output ${name}`);
  const kept = action === "no-op" || action === "create" || action === "delete" ? action : "update";
  return { name, action: kept, before: beforeOf(change), after: afterOf(change) };
}
