// Actions in plan JSON and in the `-json` stream, as Terraform writes them.
import { formatAction, type ActionAddress } from "../../addresses/action.ts";
import { formatModule, instanceId, type InstanceAddress } from "../../addresses/resource.ts";
import { invocationsOf, type Trigger } from "../../plan/actions.ts";
import type { Plan } from "../../plan/plan.ts";
import type { Json, JsonObject } from "../../values/encodings/json-text.ts";
import { knownTree, sensitiveTree, unknownTree } from "./value-trees.ts";

/** As in `AfterCreate`. */
export function eventName({ event }: Trigger): string {
  return event.replace(/(?:^|_)(.)/g, (_all, letter: string) => letter.toUpperCase());
}

function triggerToJson(trigger: Trigger, by: InstanceAddress): JsonObject {
  return {
    triggering_resource_address: instanceId(by),
    action_trigger_event: eventName(trigger),
    action_trigger_block_index: trigger.block,
    actions_list_index: trigger.position,
  };
}

/** The `action_invocations` of plan JSON. */
export function invocationsToJson(plan: Plan): Json[] {
  return invocationsOf(plan).map(({ address, provider, config, trigger, by }) => ({
    address: formatAction(address),
    type: address.type,
    name: address.name,
    config_values: knownTree(config),
    config_sensitive: sensitiveTree(config),
    config_unknown: unknownTree(config),
    provider_name: provider.source,
    lifecycle_action_trigger: trigger && by && triggerToJson(trigger, by),
    invoke_action_trigger: trigger ? undefined : {},
    cairn: trigger?.pending ? { pending: true } : undefined,
  }));
}

export function actionToJson(address: ActionAddress): Json {
  return {
    addr: formatAction(address),
    module: formatModule(address.module),
    action: formatAction({ ...address, module: [] }),
    implied_provider: address.type.split("_", 1)[0],
    action_type: address.type,
    action_name: address.name,
    action_key: address.key ?? null,
  };
}
