import type { Mode } from "../../addresses/resource.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { relationshipAdvice } from "../../lang/body/names.ts";
import { referencesIn } from "../../lang/references.ts";
import { asNative } from "../../syntax/json/forms.ts";
import type { Block, Expression } from "../../syntax/tree.ts";
import { checkName, Content, nameOf, type Shape } from "../content.ts";
import type { Check, Resource } from "../module.ts";
import { itemsOf, keywordOf, pathOf, readProviderReference, unquoted } from "../static-forms.ts";
import { readActionTrigger } from "./action.ts";
import { impliedLocalName, lifecycleOf, ownBody, readConditions } from "./meta-arguments.ts";
import { readProvisioners, readRelationships, readRepetition, RELATIONSHIP_WORDS } from "./meta-arguments.ts";

const READING: Shape = {
  name: "a data block",
  arguments: ["count", "for_each", "provider", "depends_on"],
  blocks: { lifecycle: [], _: [] },
  open: true,
};
const MANAGING: Shape = {
  ...READING,
  name: "a resource block",
  takesDefaults: true,
  blocks: { ...READING.blocks, connection: [], provisioner: ["type"] },
};

const READING_LIFECYCLE: Shape = {
  name: "the lifecycle of something that is only read",
  arguments: ["enabled", ...RELATIONSHIP_WORDS],
  blocks: { precondition: [], postcondition: [] },
  advice: relationshipAdvice,
};
const LIFECYCLE: Shape = {
  ...READING_LIFECYCLE,
  name: "a lifecycle block",
  takesDefaults: true,
  arguments: [
    ...READING_LIFECYCLE.arguments!,
    "create_before_destroy",
    "prevent_destroy",
    "destroy",
    "ignore_changes",
    "replace_triggered_by",
  ],
  blocks: { ...READING_LIFECYCLE.blocks, action_trigger: [] },
};

const MODES: Readonly<Record<string, Mode>> = { resource: "managed", data: "data", ephemeral: "ephemeral" };

export function readResource(block: Block, order: number, diagnostics: Diagnostics): Resource {
  const mode = MODES[block.type]!;
  const { name: type, range: typeRange } = block.labels[0]!;
  checkName(type, "resource type", typeRange, diagnostics);
  const content = new Content(block.body, mode === "managed" ? MANAGING : READING, diagnostics);
  const lifecycle = lifecycleOf(content, mode === "managed" ? LIFECYCLE : READING_LIFECYCLE, diagnostics);
  const provider = content.optional("provider");
  const implied = { localName: impliedLocalName(type), range: block.headerRange };
  return {
    mode,
    type,
    name: nameOf(block, diagnostics),
    range: block.headerRange,
    block,
    body: ownBody(content),
    order,
    repetition: readRepetition(content, lifecycle, diagnostics),
    provider: (provider && readProviderReference(provider, diagnostics)) ?? implied,
    ...readRelationships(content, lifecycle, diagnostics),
    createBeforeDestroy: lifecycle.bool("create_before_destroy"),
    preventDestroy: readPreventDestroy(lifecycle, diagnostics),
    skipDestroy: lifecycle.bool("destroy") === false,
    ignoreChanges: readIgnored(lifecycle.notNull("ignore_changes"), diagnostics),
    replaceTriggeredBy: itemsOf(lifecycle.notNull("replace_triggered_by"), "replace_triggered_by", diagnostics),
    preconditions: readConditions(lifecycle.all("precondition"), diagnostics),
    postconditions: readConditions(lifecycle.all("postcondition"), diagnostics),
    actionTriggers: lifecycle.all("action_trigger").map((trigger) => readActionTrigger(trigger, diagnostics)),
    provisioners: readProvisioners(content, diagnostics),
    nulls: [...content.nulls, ...lifecycle.nulls],
  };
}

function readPreventDestroy(lifecycle: Content, diagnostics: Diagnostics): Resource["preventDestroy"] {
  const expression = lifecycle.optional("prevent_destroy");
  if (!expression || expression.kind === "literal") return lifecycle.bool("prevent_destroy") ?? false;
  for (const { root, range } of referencesIn(expression)) {
    if (root !== "count" && root !== "each" && root !== "self") continue;
    const detail = `prevent_destroy also guards instances that are no longer declared, so it cannot use ${root}.`;
    diagnostics.error("Invalid reference in prevent_destroy", detail, range);
  }
  return expression;
}

function readIgnored(list: Expression | undefined, diagnostics: Diagnostics): Resource["ignoreChanges"] {
  if (list?.kind === "append") {
    const [base, added] = [readIgnored(list.base, diagnostics), readIgnored(list.added, diagnostics)];
    return base === "all" || added === "all" ? "all" : [...base, ...added];
  }
  if (list && keywordOf(asNative(list, diagnostics)) === "all") return "all";
  return itemsOf(list, "ignore_changes", diagnostics).flatMap((item) => {
    const path = pathOf(unquoted(item, diagnostics));
    if (path) return [{ path, range: item.range }];
    const detail =
      'Name an argument or a part of one, as in tags["Name"]. To ignore everything, write: ignore_changes = all';
    diagnostics.error("Invalid ignore_changes entry", detail, item.range);
    return [];
  });
}

const SHAPE: Shape = { name: "a check block", blocks: { data: ["type", "name"], assert: [] } };

export function readCheck(block: Block, order: number, diagnostics: Diagnostics): { check: Check; data?: Resource } {
  const content = new Content(block.body, SHAPE, diagnostics);
  const name = nameOf(block, diagnostics);
  if (content.all("assert").length === 0) {
    diagnostics.error("Missing assert block", "A check block needs at least one.", block.headerRange);
  }
  const check = { name, range: block.headerRange, asserts: readConditions(content.all("assert"), diagnostics) };
  const nested = content.one("data");
  const data = nested && readResource(nested, order, diagnostics);
  if (data?.repetition) {
    const { kind, expression } = data.repetition;
    diagnostics.error(`Invalid ${kind}`, "The data source of a check block has one instance.", expression.range);
  }
  return { check, data: data && { ...data, check: name } };
}
