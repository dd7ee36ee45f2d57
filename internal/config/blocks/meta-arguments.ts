// What resource and module blocks have in common.
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { callsIn, referencesIn, referencesInBody } from "../../lang/references.ts";
import type { Block, Body, Reference } from "../../syntax/tree.ts";
import { Content, type Shape } from "../content.ts";
import type { Chain, Condition, Provisioner, Relationships, Repetition } from "../module.ts";
import { overlay } from "../pieces.ts";
import { choiceOf, itemsOf, readTarget, readTargets } from "../static-forms.ts";

export const RELATIONSHIP_WORDS = ["before", "notify", "subscribe"] as const;

export function impliedLocalName(type: string): string {
  return type.split("_", 1)[0]!;
}

/** The content of the `lifecycle` block, which is empty when there is none. */
export function lifecycleOf(content: Content, shape: Shape, diagnostics: Diagnostics): Content {
  const body = content.one("lifecycle")?.body ?? { attributes: [], blocks: [], range: content.rest.range };
  return new Content(body, shape, diagnostics);
}

export function readRepetition(content: Content, lifecycle: Content, diagnostics: Diagnostics): Repetition | undefined {
  const [first, second] = (["count", "for_each", "enabled"] as const).flatMap((kind) => {
    const expression = (kind === "enabled" ? lifecycle : content).optional(kind);
    return expression ? [{ kind, expression }] : [];
  });
  if (first && second) {
    const detail = "Each decides which instances there are, so a block can have only one of them.";
    const { range } = (second.kind === "enabled" ? first : second).expression;
    diagnostics.error(`Invalid combination of "${first.kind}" and "${second.kind}"`, detail, range);
  }
  return first;
}

export function readRelationships(content: Content, lifecycle: Content, diagnostics: Diagnostics): Relationships {
  return {
    dependsOn: readTargets(content.notNull("depends_on"), "depends_on", diagnostics),
    before: readTargets(lifecycle.optional("before"), "before", diagnostics),
    notify: readTargets(lifecycle.optional("notify"), "notify", diagnostics),
    subscribe: readTargets(lifecycle.optional("subscribe"), "subscribe", diagnostics),
  };
}

/** A `chain` block states relationships from outside the blocks that it names. */
export function readChain({ body }: Block, diagnostics: Diagnostics): Chain {
  const content = new Content(body, { name: "a chain block", arguments: ["steps", "notify"] }, diagnostics);
  const steps = itemsOf(content.required("steps"), "steps", diagnostics).map((step) =>
    step.kind === "tuple" ? readTargets(step, "steps", diagnostics) : readTarget(step, "steps", diagnostics),
  );
  return { steps, notify: content.bool("notify") ?? false };
}

/** What is left for the provider or the module. A `_` block holds those of its names that are meta-arguments too. */
export function ownBody(content: Content): Body {
  const escaped: Block | undefined = content.one("_");
  if (!escaped) return content.rest;
  const { attributes, blocks, range } = content.rest;
  return {
    attributes: [...attributes, ...escaped.body.attributes],
    blocks: [...blocks, ...escaped.body.blocks],
    range,
  };
}

export function readConditions(blocks: readonly Block[], diagnostics: Diagnostics): Condition[] {
  return blocks.flatMap(({ type, body, headerRange }) => {
    const content = new Content(
      body,
      { name: `a ${type} block`, arguments: ["condition", "error_message"] },
      diagnostics,
    );
    const [condition, errorMessage] = [content.required("condition"), content.required("error_message")];
    if (!condition || !errorMessage) return [];
    const refers = referencesIn(condition).length > 0 || callsIn(condition).some(({ name }) => name.includes("::"));
    if (!refers && condition.kind !== "invalid") {
      const detail = "The condition refers to nothing in the configuration, so it checks nothing.";
      diagnostics.error(`Invalid ${type} expression`, detail, condition.range);
    }
    return [{ condition, errorMessage, range: headerRange }];
  });
}

const TYPES = ["local-exec", "remote-exec", "file"] as const;

const SHAPE: Shape = {
  name: "a provisioner block",
  arguments: ["when", "on_failure"],
  blocks: { connection: [], _: [] },
  open: true,
};

/** Reads the `provisioner` and `connection` blocks of a resource or a `removed` block. */
export function readProvisioners(holder: Content, diagnostics: Diagnostics): Provisioner[] {
  const shared = holder.one("connection")?.body;
  return holder.all("provisioner").flatMap((block) => readProvisioner(block, shared, diagnostics) ?? []);
}

function readProvisioner(block: Block, shared: Body | undefined, diagnostics: Diagnostics): Provisioner | undefined {
  const { name, range } = block.labels[0]!;
  const type = TYPES.find((candidate) => candidate === name);
  if (!type) {
    const detail = `The provisioners are ${TYPES.join(", ")}.${didYouMean(name, TYPES)}`;
    diagnostics.error(`Unsupported provisioner "${name}"`, detail, range);
    return undefined;
  }
  const content = new Content(block.body, SHAPE, diagnostics);
  const own = content.one("connection")?.body;
  const connection = shared && own ? overlay(shared, own, diagnostics) : (own ?? shared);
  const body = ownBody(content);
  const when = choiceOf(content.optional("when"), "when", ["create", "destroy"], diagnostics);
  const onFailure = choiceOf(content.optional("on_failure"), "on_failure", ["fail", "continue"], diagnostics);
  const references = when === "destroy" ? [body, connection ?? []].flat().flatMap(referencesInBody) : [];
  for (const reference of references.filter((candidate) => !outlivesConfiguration(candidate))) {
    const detail =
      "It may run when the rest of the configuration is gone, so it can use only self, count.index, each.key, path and terraform.";
    diagnostics.error("Invalid reference from destroy provisioner", detail, reference.range);
  }
  return { type, body, connection, when, onFailure, range: block.headerRange };
}

function outlivesConfiguration({ root, steps: [step] }: Reference): boolean {
  if (root === "each") return step?.kind === "attribute" && step.name === "key";
  return ["self", "count", "path", "terraform", "tofu"].includes(root);
}
