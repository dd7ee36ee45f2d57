// One resource under the `defaults` and `append` blocks that match it.
import { formatResourceName } from "../../addresses/resource.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { place, sourceText } from "../../diagnostics/source.ts";
import type { BlockSchema } from "../../schema/schema.ts";
import { isNull } from "../../syntax/keywords.ts";
import type { Append } from "../../syntax/tree.ts";
import { isPrimitive } from "../../values/type.ts";
import { readResource } from "../blocks/resource.ts";
import type { Resource, Target } from "../module.ts";
import { bodyOf, piecesOf, type Pieces } from "../pieces.ts";
import { isSettable, type Setting } from "./rules.ts";

/** A relationship's targets join those of the resource. Any other setting edits its body, which is then read again. */
export function amend(
  resource: Resource,
  offered: readonly Setting[],
  schema: BlockSchema,
  diagnostics: Diagnostics,
): Resource {
  const pieces = piecesOf(resource.block.body, diagnostics);
  const fitting = offered.filter(({ name }) => isSettable(schema, name));
  const settings = [
    ...winningDefaults(fitting, pieces, resource, diagnostics),
    ...fitting.filter(({ kind }) => kind === "append"),
  ];

  const joined = (own: readonly Target[], relationship: string): readonly Target[] => {
    let all = own;
    for (const { name, kind, targets = [] } of settings) {
      if (name !== relationship || (kind === "defaults" && pieces.has(name))) continue;
      all = all.concat(targets.filter((target) => !isItself(target, resource)));
    }
    return all;
  };

  const edits = settings.filter(({ targets }) => !targets);
  for (const edit of edits) {
    if (edit.kind === "defaults") setDefault(pieces, edit, schema);
    else append(pieces, edit, resource, schema, diagnostics);
  }
  const { block, body, order } = resource;
  const edited =
    edits.length > 0 ? readResource({ ...block, body: bodyOf(pieces, body.range) }, order, diagnostics) : resource;
  return {
    ...edited,
    dependsOn: joined(resource.dependsOn, "depends_on"),
    before: joined(resource.before, "lifecycle.before"),
    notify: joined(resource.notify, "lifecycle.notify"),
    subscribe: joined(resource.subscribe, "lifecycle.subscribe"),
  };
}

function isItself({ reference: { root, steps } }: Target, { type, name }: Resource): boolean {
  const stepIs = (at: number, word: string): boolean => steps[at]?.kind === "attribute" && steps[at].name === word;
  return root === "resource" ? stepIs(0, type) && stepIs(1, name) : root === type && stepIs(0, name);
}

/** The narrowest default for each name. A tie is no mistake where the resource sets the name itself. */
function winningDefaults(
  settings: readonly Setting[],
  own: Pieces,
  resource: Resource,
  diagnostics: Diagnostics,
): Iterable<Setting> {
  const winners = new Map<string, Setting>();
  for (const setting of settings.filter(({ kind }) => kind === "defaults").sort((a, b) => b.rank - a.rank)) {
    const { name, rank, range } = setting;
    const winner = winners.get(name);
    if (!winner) winners.set(name, setting);
    else if (winner.rank === rank && !own.has(name)) {
      const detail = `This block and the one at ${place(winner.range)} both set ${name} for ${formatResourceName(resource)}, and neither is narrower. Remove one, narrow one, or set it in the resource.`;
      diagnostics.error("Conflicting defaults", detail, range);
    }
  }
  return winners.values();
}

function setDefault(pieces: Pieces, setting: Setting, schema: BlockSchema): void {
  const { name } = setting;
  const own = pieces.get(name);
  if (!own) pieces.set(name, setting);
  // Nested blocks opt out with null too, though they take no value otherwise.
  else if (!schema.attributes.has(name) && own.attributes.some(({ expression }) => isNull(expression))) {
    pieces.delete(name);
  }
}

const SINGLE_SETTINGS = ["lifecycle.create_before_destroy", "lifecycle.prevent_destroy"];
const META_BLOCKS = ["provisioner", "connection", "lifecycle.precondition", "lifecycle.postcondition"];

function append(
  pieces: Pieces,
  added: Setting,
  resource: Resource,
  schema: BlockSchema,
  diagnostics: Diagnostics,
): void {
  const { name } = added;
  const base = pieces.get(name);
  const type = schema.attributes.get(name)?.type;
  if ((type && isPrimitive(type)) || SINGLE_SETTINGS.includes(name)) {
    const set = base ? `, set at ${place(base.range)},` : "";
    const detail = `${name} of ${formatResourceName(resource)}${set} is a ${type?.kind ?? "bool"}, and append only adds to a list, a set, a map or nested blocks. Set it in the resource, or in a defaults block.`;
    return diagnostics.error(`Cannot append to ${sourceText(added.range)}`, detail, added.range);
  }
  const [first, second] = [base?.attributes[0], added.attributes[0]];
  if (!base) pieces.set(name, added);
  else if (first && second && !schema.blocks.has(name) && !META_BLOCKS.includes(name)) {
    const { range } = second.expression;
    const expression: Append = { kind: "append", base: first.expression, added: second.expression, range };
    pieces.set(name, { ...base, attributes: [{ ...first, expression }] });
  } else {
    const attributes = [...base.attributes, ...added.attributes];
    pieces.set(name, { ...base, attributes, blocks: [...base.blocks, ...added.blocks] });
  }
}
