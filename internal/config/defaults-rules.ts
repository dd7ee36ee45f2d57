// Reads `defaults` and `append` blocks into what they set and whom they match.
import { matcher } from "../addresses/wildcards.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { BlockSchema } from "../schema/schema.ts";
import { blocksOf } from "../syntax/json/forms.ts";
import type { Attribute, Block } from "../syntax/tree.ts";
import { getOrAdd, groupBy } from "../values/maps.ts";
import type { Amendment, Resource, Target } from "./module.ts";
import { IN_LIFECYCLE, piecesOf, type Piece } from "./pieces.ts";
import { readTargets } from "./static-forms.ts";

/** What a rule says under one name. */
export interface Setting extends Piece {
  readonly name: string;
  readonly kind: Amendment["kind"];
  /** Of two defaults, the higher wins. */
  readonly rank: number;
  /** Those of a relationship, read once for all the resources that get them. */
  readonly targets?: readonly Target[];
}

export interface Rule extends Amendment {
  readonly matched: readonly Resource[];
  readonly settings: readonly Setting[];
}

const RELATIONSHIPS = ["depends_on", "lifecycle.before", "lifecycle.notify", "lifecycle.subscribe"];
const INSTANCE_DECIDERS = ["count", "for_each", "provider", "lifecycle.enabled"];
const META_NAMES = ["depends_on", "provisioner", "connection", "lifecycle"];

/** The language's own names, which fit every type. */
const isMeta = (name: string): boolean => name.startsWith(IN_LIFECYCLE) || META_NAMES.includes(name);

/** Whether a rule can set this name on a resource of this schema. */
export function isSettable(schema: BlockSchema, name: string): boolean {
  const attribute = schema.attributes.get(name);
  return isMeta(name) || schema.blocks.has(name) || Boolean(attribute && (attribute.optional || attribute.required));
}

/** A module may have a rule for each of its resources. */
const byName = new WeakMap<readonly Resource[], ReadonlyMap<string, readonly Resource[]>>();
const groupByName = (resources: readonly Resource[]) => groupBy(resources, ({ name }) => name);

/** One rule, unless the block is in JSON and holds narrower ones. */
export function readRules(
  { kind, block }: Amendment,
  resources: readonly Resource[],
  schemaOf: (resource: Resource) => BlockSchema,
  diagnostics: Diagnostics,
): Rule[] {
  const [type, namePattern] = block.labels.map((label) => label.name);
  const [fitsType, fitsName] = [matcher(type!), matcher(namePattern ?? "*")];
  const isExact = namePattern !== undefined && !namePattern.includes("*");
  const candidates = isExact ? (getOrAdd(byName, resources, groupByName).get(namePattern) ?? []) : resources;
  const matched = candidates.filter((resource) => fitsType(resource.type) && fitsName(resource.name));
  const rank = namePattern !== undefined ? 2 : type!.includes("*") ? 0 : 1;
  // In JSON a second label looks like an argument, and only the schema tells them apart.
  const isLabel = (attribute: Attribute): boolean =>
    namePattern === undefined &&
    holdsBodies(attribute) &&
    !isMeta(attribute.name) &&
    !matched.some((resource) => isSettable(schemaOf(resource), attribute.name));

  const settings: Setting[] = [];
  const narrower: Block[] = [];
  for (const [name, piece] of piecesOf(block.body, diagnostics)) {
    if (INSTANCE_DECIDERS.includes(name)) {
      const detail = `${name} decides what a resource's instances are, so it belongs in the resource itself.`;
      diagnostics.error(`Invalid argument in ${kind}`, detail, piece.range);
    } else if (piece.attributes[0] && isLabel(piece.attributes[0])) {
      narrower.push(...piece.attributes.flatMap((attribute) => narrowed(block, attribute, diagnostics)));
    } else settings.push({ ...piece, name, kind, rank, targets: targetsOf(name, piece, kind, diagnostics) });
  }
  const rules = narrower.flatMap((inner) => readRules({ kind, block: inner }, resources, schemaOf, diagnostics));
  return rules.length > 0 && settings.length === 0 ? rules : [{ kind, block, matched, settings }, ...rules];
}

/** Nothing either for a relationship that is not one plain argument, which the resource's reader then refuses. */
function targetsOf(
  name: string,
  piece: Piece,
  from: Amendment["kind"],
  diagnostics: Diagnostics,
): Target[] | undefined {
  if (!RELATIONSHIPS.includes(name) || piece.attributes.length > 1 || piece.blocks.length > 0) return undefined;
  const { expression, name: word } = piece.attributes[0]!;
  return readTargets(expression, word, diagnostics).map((target) => ({ ...target, from }));
}

function holdsBodies({ json, expression }: Attribute): boolean {
  const items = expression.kind === "tuple" ? expression.items : [expression];
  return json === true && items.length > 0 && items.every((item) => item.kind === "object");
}

/** The blocks that a JSON property stands for when its name is one more label. */
function narrowed(block: Block, property: Attribute, diagnostics: Diagnostics): Block[] {
  const { name, nameRange } = property;
  const labels = [...block.labels, { name, range: nameRange }];
  return blocksOf(property, [], diagnostics).map(({ body, range }) => ({
    ...block,
    labels,
    body,
    headerRange: nameRange,
    range,
  }));
}
