// One resource under the `defaults` and `append` blocks that match it.
import { formatResourceName } from "../../addresses/resource.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { place, sourceText, type Range } from "../../diagnostics/source.ts";
import type { BlockSchema } from "../../schema/schema.ts";
import { isPrimitive } from "../../values/type.ts";
import { readResource } from "../blocks/resource.ts";
import type { Resource, Target } from "../module.ts";
import type { Piece, Pieces } from "../pieces.ts";
import { isNull } from "../../syntax/keywords.ts";
import { readTargets } from "../static-forms.ts";
import { flatPiecesOf, isMeta, nestedBodyOf, type Rule } from "./rules.ts";

/** Whether a `defaults` or `append` block can set this name on a resource of this schema. */
export function isSettable(schema: BlockSchema, name: string): boolean {
  const attribute = schema.attributes.get(name);
  return isMeta(name) || schema.blocks.has(name) || Boolean(attribute && (attribute.optional || attribute.required));
}

export function amend(
  resource: Resource,
  rules: readonly Rule[],
  schema: BlockSchema,
  diagnostics: Diagnostics,
): Resource {
  const pieces = flatPiecesOf(resource.block.body, diagnostics);
  addDefaults(pieces, resource, rules, schema, diagnostics);
  for (const rule of rules.filter(({ kind }) => kind === "append")) {
    for (const [name, added] of rule.pieces) {
      if (isSettable(schema, name)) appendTo(pieces, name, added, resource, schema, diagnostics);
    }
  }
  const targets = (name: string): Target[] =>
    readTargets(pieces.get(name)?.attributes[0]?.expression, name.replace("lifecycle.", ""), diagnostics).flatMap(
      (target) => {
        const from = rules.find((rule) => holds(rule.block.range, target.reference.range))?.kind;
        return !from ? [target] : names(target, resource) ? [] : [{ from, ...target }];
      },
    );
  // A relationship is often given to every resource, and takes no second reading of the rest.
  const onlyRelates = rules.every((rule) =>
    [...rule.pieces].every(([name, { blocks }]) => RELATIONSHIPS.includes(name) && blocks.length === 0),
  );
  const amended = onlyRelates
    ? resource
    : readResource({ ...resource.block, body: nestedBodyOf(pieces, resource.body.range) }, resource.order, diagnostics);
  return {
    ...amended,
    dependsOn: targets("depends_on"),
    before: targets("lifecycle.before"),
    notify: targets("lifecycle.notify"),
    subscribe: targets("lifecycle.subscribe"),
  };
}

const RELATIONSHIPS = ["depends_on", "lifecycle.before", "lifecycle.notify", "lifecycle.subscribe"];

const holds = (outer: Range, inner: Range): boolean =>
  outer.file === inner.file && outer.start <= inner.start && inner.end <= outer.end;

function names(
  {
    reference: {
      root,
      steps: [step],
    },
  }: Target,
  { type, name }: Resource,
): boolean {
  return root === type && step?.kind === "attribute" && step.name === name;
}

function addDefaults(
  pieces: Pieces,
  resource: Resource,
  rules: readonly Rule[],
  schema: BlockSchema,
  diagnostics: Diagnostics,
): void {
  const winners = new Map<string, Rule>();
  for (const rule of rules.filter(({ kind }) => kind === "defaults").sort((a, b) => b.rank - a.rank)) {
    for (const [name, { range }] of rule.pieces) {
      if (!isSettable(schema, name)) continue;
      const winner = winners.get(name);
      if (!winner) winners.set(name, rule);
      else if (winner.rank === rule.rank && !pieces.has(name)) {
        const other = place(winner.pieces.get(name)!.range);
        const detail = `This block and the one at ${other} both set ${name} for ${formatResourceName(resource)}, and neither is narrower. Remove one, narrow one, or set it in the resource.`;
        diagnostics.error("Conflicting defaults", detail, range);
      }
    }
  }
  for (const [name, rule] of winners) {
    const own = pieces.get(name);
    if (!own) pieces.set(name, rule.pieces.get(name)!);
    // Nested blocks opt out with null too, though they take no value otherwise.
    else if (!schema.attributes.has(name) && own.attributes.some(({ expression }) => isNull(expression)))
      pieces.delete(name);
  }
}

const SINGLE_SETTINGS = ["lifecycle.create_before_destroy", "lifecycle.prevent_destroy"];
const META_BLOCKS = ["provisioner", "connection", "lifecycle.precondition", "lifecycle.postcondition"];

function appendTo(
  pieces: Pieces,
  name: string,
  added: Piece,
  resource: Resource,
  schema: BlockSchema,
  diagnostics: Diagnostics,
): void {
  const base = pieces.get(name);
  const type = schema.attributes.get(name)?.type;
  if ((type && isPrimitive(type)) || SINGLE_SETTINGS.includes(name)) {
    const set = base ? `, set at ${place(base.range)},` : "";
    const detail = `${name} of ${formatResourceName(resource)}${set} is a ${type?.kind ?? "bool"}, and append only adds to a list, a set, a map or nested blocks. Set it in the resource, or in a defaults block.`;
    return diagnostics.error(`Cannot append to ${sourceText(added.range)}`, detail, added.range);
  }
  if (!base) return void pieces.set(name, added);
  const [first, second] = [base.attributes[0], added.attributes[0]];
  if (!first || !second || schema.blocks.has(name) || META_BLOCKS.includes(name)) {
    const attributes = [...base.attributes, ...added.attributes];
    return void pieces.set(name, { ...base, attributes, blocks: [...base.blocks, ...added.blocks] });
  }
  const expression = {
    kind: "append",
    base: first.expression,
    added: second.expression,
    range: second.expression.range,
  } as const;
  pieces.set(name, { ...base, attributes: [{ ...first, expression }] });
}
