import { parseActionAddress } from "../../addresses/action.ts";
import type { ProviderSource } from "../../addresses/provider.ts";
import { TRIGGER_EVENTS } from "../../config/blocks/action.ts";
import { runsBefore, type ActionInvocation } from "../../plan/actions.ts";
import type { Json, JsonObject } from "../../values/encodings/json-text.ts";
import { getOrAdd } from "../../values/maps.ts";
import { valueOf } from "./changes.ts";
import { fieldsOf, itemsOf, NotAPlan, textOf } from "./json-shapes.ts";

/** A plan's `action_invocations`, by the address of what triggers them. Those of `-invoke` have none. */
export function invocationsFrom(json: JsonObject): Map<string | undefined, ActionInvocation[]> {
  const all = new Map<string | undefined, ActionInvocation[]>();
  for (const item of itemsOf(json.action_invocations).map(fieldsOf)) {
    const by = textOf(fieldsOf(item.lifecycle_action_trigger).triggering_resource_address);
    getOrAdd(all, by, () => []).push(invocationFrom(item, by !== undefined));
  }
  // Terraform lists them by the position of their trigger.
  for (const list of all.values()) list.sort((a, b) => Number(runsBefore(b)) - Number(runsBefore(a)));
  return all;
}

const position = (json: Json | undefined): number => (typeof json === "number" ? json : 0);

function invocationFrom(item: JsonObject, isTriggered: boolean): ActionInvocation {
  const name = textOf(item.address) ?? "";
  const address = parseActionAddress(name);
  if (!address) throw new NotAPlan(`invokes "${name}", which is not the address of an action.`);
  const trigger = fieldsOf(item.lifecycle_action_trigger);
  const written = textOf(trigger.action_trigger_event) ?? "";
  const event = TRIGGER_EVENTS.find((each) => each.replace("_", "") === written.toLowerCase());
  if (isTriggered && !event) throw new NotAPlan(`gives ${name} the event "${written}", which cairn does not know.`);
  return {
    address,
    provider: { module: [], source: (textOf(item.provider_name) ?? "") as ProviderSource },
    config: valueOf(item.config_values ?? {}, item.config_unknown, item.config_sensitive),
    trigger: event && {
      event,
      block: position(trigger.action_trigger_block_index),
      position: position(trigger.actions_list_index),
      pending: fieldsOf(item.cairn).pending === true,
    },
  };
}
