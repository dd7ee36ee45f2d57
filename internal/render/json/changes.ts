import { formatModule, formatPattern, instanceId } from "../../addresses/resource.ts";
import type { Action, Change, Deferred, OutputChange } from "../../plan/plan.ts";
import type { Json, JsonObject } from "../../values/encodings/json-text.ts";
import { hasSensitive } from "../../values/marks.ts";
import { selector } from "../../values/path.ts";
import { isWhollyKnown } from "../../values/value.ts";
import { locationToJson, type CausesJson } from "./causes.ts";
import { listOrNothing } from "./omit-empty.ts";
import { instanceFields } from "./state.ts";
import { knownTree, sensitiveTree, unknownTree } from "./value-trees.ts";

/** An item of `resource_changes` or `resource_drift`, which has no causes. */
export function changeToJson(change: Change, causes?: CausesJson): JsonObject {
  const { address, previousAddress, before, after } = change;
  const fields = instanceFields(address, change.provider);
  return {
    address: fields.address,
    previous_address: previousAddress && instanceId(previousAddress),
    module_address: formatModule(address.module) || undefined,
    ...fields,
    deposed: address.deposed,
    change: {
      actions: actionsOf(change.action),
      before: knownTree(before),
      after: knownTree(after),
      after_unknown: isWhollyKnown(after) ? {} : unknownTree(after),
      before_sensitive: sensitiveTree(before),
      after_sensitive: sensitiveTree(after),
      replace_paths: listOrNothing(change.replacePaths.map((path) => path.map(selector))),
      importing: change.importing,
    },
    action_reason: change.reason,
    caused_by: causes?.causedBy(change),
    cairn: additions(change, causes?.details(change)),
  };
}

/** OpenTofu lists an ephemeral resource among the changes, without its values. */
export function openedToJson({ address, provider }: Pick<Change, "address" | "provider">): JsonObject {
  const change = {
    actions: ["open"],
    before: null,
    after: null,
    after_unknown: {},
    before_sensitive: false,
    after_sensitive: false,
  };
  return {
    ...instanceFields(address, provider),
    module_address: formatModule(address.module) || undefined,
    change,
    caused_by: [],
  };
}

/** An item of `deferred_changes`. Nothing of it is planned, so it has an address and no values. */
export function deferredToJson({ address, reason, detail, location }: Deferred): Json {
  const { mode, type, name, key } = address.resource ?? {};
  return {
    reason,
    resource_change: {
      address: formatPattern(address),
      module_address: formatModule(address.module) || undefined,
      mode,
      type,
      name,
      index: key,
    },
    cairn: { detail, location: locationToJson(location) },
  };
}

/** An output that is sensitive on either side of its change counts as sensitive on both. */
export function isSensitiveChange({ before, after }: OutputChange): boolean {
  return hasSensitive(before) || hasSensitive(after);
}

export function outputChangeToJson(change: OutputChange): Json {
  const { action, before, after } = change;
  const sensitive = isSensitiveChange(change);
  return {
    actions: [action],
    before: knownTree(before),
    after: knownTree(after),
    after_unknown: isWhollyKnown(after) ? false : unknownTree(after),
    before_sensitive: sensitive,
    after_sensitive: sensitive,
  };
}

function actionsOf(action: Action): string[] {
  return action.split("-then-");
}

/** A part's content stays out: nothing beside it could say that it is sensitive. */
function additions({ location, refreshedBy = [], preview }: Change, causes: JsonObject | undefined): Json | undefined {
  const fields = {
    location: locationToJson(location),
    ...causes,
    refreshed_by: listOrNothing(refreshedBy),
    notes: listOrNothing(preview?.notes ?? []),
    parts: listOrNothing((preview?.parts ?? []).map(({ action, name, note }) => ({ action, name, note }))),
  };
  return Object.values(fields).some((field) => field !== undefined) ? fields : undefined;
}
