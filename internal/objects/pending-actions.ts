// An action that is to follow a change is noted on the object until it has succeeded, so that no failure or crash
// loses it.
import { formatAction, type ActionAddress } from "../addresses/action.ts";
import type { TriggerEvent } from "../config/module.ts";
import type { StateObject } from "../state/state.ts";
import { isJsonArray } from "../values/encodings/json-text.ts";

/** A plugin's private data is its own, so this is a field of the object. */
const FIELD = "cairn_pending_actions";

/** As in `after_create action.aws_lambda_invoke.seed`. It has no module, so it still holds after a move. */
export function pendingName(event: TriggerEvent, address: ActionAddress): string {
  return `${event} ${formatAction({ ...address, module: [] })}`;
}

export function pendingActions(object: StateObject | undefined): string[] {
  const names = object?.extra?.[FIELD];
  return isJsonArray(names) ? names.filter((name) => typeof name === "string") : [];
}

/** The same object if it says so already. */
export function withPendingActions(object: StateObject, names: readonly string[]): StateObject {
  if (pendingActions(object).join("\n") === names.join("\n")) return object;
  return { ...object, extra: { ...object.extra, [FIELD]: names.length > 0 ? names : undefined } };
}
