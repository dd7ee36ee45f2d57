// The `action` block, and the `action_trigger` blocks of a resource's lifecycle.
import type { ActionName } from "../../addresses/action.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { referencesIn } from "../../lang/references.ts";
import { asNative } from "../../syntax/json/forms.ts";
import type { Block, Expression } from "../../syntax/tree.ts";
import { checkName, Content, nameOf, type Shape } from "../content.ts";
import type { ActionBlock, ActionTrigger, TriggerEvent } from "../module.ts";
import { itemsOf, keywordOf, readProviderReference, traversalOf } from "../static-forms.ts";
import { impliedLocalName, readRepetition } from "./meta-arguments.ts";

const ACTION: Shape = {
  name: "an action block",
  arguments: ["count", "for_each", "provider"],
  blocks: { config: [] },
  advice: (name) => (name === "depends_on" ? undefined : " The provider's arguments go inside config { ... }."),
};

const TRIGGER: Shape = { name: "an action_trigger block", arguments: ["events", "actions", "condition"] };

export const TRIGGER_EVENTS: readonly TriggerEvent[] = [
  "before_create",
  "after_create",
  "before_update",
  "after_update",
];

export function readAction(block: Block, diagnostics: Diagnostics): ActionBlock {
  const { name: type, range: typeRange } = block.labels[0]!;
  checkName(type, "action type", typeRange, diagnostics);
  const content = new Content(block.body, ACTION, diagnostics);
  const range = block.headerRange;
  const provider = content.optional("provider");
  return {
    type,
    name: nameOf(block, diagnostics),
    range,
    body: content.one("config")?.body ?? { attributes: [], blocks: [], range },
    repetition: readRepetition(content, content, diagnostics),
    provider: (provider && readProviderReference(provider, diagnostics)) ?? {
      localName: impliedLocalName(type),
      range,
    },
  };
}

export function readActionTrigger({ body, headerRange: range }: Block, diagnostics: Diagnostics): ActionTrigger {
  const content = new Content(body, TRIGGER, diagnostics);
  const listed = (name: string): Expression[] => {
    const list = content.required(name);
    const items = itemsOf(list, name, diagnostics);
    if (list && items.length === 0 && (list.kind === "tuple" || list.kind === "literal"))
      diagnostics.error(`Invalid ${name}`, `${name} needs at least one entry.`, list.range);
    return items.map((item) => asNative(item, diagnostics));
  };
  const events = new Set<TriggerEvent>();
  for (const item of listed("events")) {
    const event = TRIGGER_EVENTS.find((candidate) => candidate === keywordOf(item));
    if (event) events.add(event);
    else diagnostics.error("Invalid event", `The events are ${TRIGGER_EVENTS.join(", ")}, without quotes.`, item.range);
  }
  const actions = listed("actions").flatMap((item) => {
    const action = readActionReference(item);
    const detail = "Each entry of actions names an action, as in action.TYPE.NAME or action.TYPE.NAME[each.key].";
    return action ? { ...action, range: item.range } : (diagnostics.error("Invalid action", detail, item.range) ?? []);
  });
  const condition = content.optional("condition");
  for (const reference of condition ? referencesIn(condition) : []) {
    const detail = "The condition is decided during the plan, and cannot use self.";
    if (reference.root === "self") diagnostics.error("Invalid reference in condition", detail, reference.range);
  }
  return { events: [...events], actions, condition, range };
}

function readActionReference(expression: Expression): (ActionName & { key?: Expression }) | undefined {
  const { root, steps: [type, name, index, more] = [] } = traversalOf(expression) ?? {};
  if (root !== "action" || type?.kind !== "attribute" || name?.kind !== "attribute") return undefined;
  return more || index?.kind === "attribute" ? undefined : { type: type.name, name: name.name, key: index?.key };
}
