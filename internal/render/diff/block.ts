import { quoted } from "../../diagnostics/safe-text.ts";
import type { BlockSchema, NestedBlockSchema } from "../../schema/schema.ts";
import { withMarks } from "../../values/marks.ts";
import { DYNAMIC } from "../../values/type.ts";
import { SENSITIVE, type Value } from "../../values/value.ts";
import { keyName } from "../prose.ts";
import { forcesReplacement, isSecret, keyPairs, pairOf, positionPairs, setPairs, unlessNull } from "./pair.ts";
import type { Pair } from "./pair.ts";
import { drawEntries, KNOWN_AFTER_APPLY, warnOfSensitivity, type Entry, type DrawContext } from "./value.ts";
import { addNote, FORCES_REPLACEMENT } from "./writer.ts";

/** The inside of a block: its attributes, then its nested blocks. Without a schema everything is an attribute. */
export function drawBody(context: DrawContext, pair: Pair, schema: BlockSchema | undefined): void {
  const { out, indent } = context;
  const start = out.lines.length;
  if (isSecret(pair.before) || isSecret(pair.after)) {
    out.comment(indent, "At least one attribute in this block is (or was) sensitive,");
    return out.comment(indent, "so its contents will not be displayed.");
  }

  const attributes: Entry[] = [];
  const blocks: [string, Pair, NestedBlockSchema][] = [];
  for (const [name, member] of keyPairs(pair, unlessNull)) {
    const nested = schema?.blocks.get(name);
    const set = nested ? undefined : withoutEmptyString(member);
    if (nested) blocks.push([name, member, nested]);
    else if (set)
      attributes.push({ name: keyName(name), pair: set, type: schema?.attributes.get(name)?.type ?? DYNAMIC });
  }
  drawEntries(context, attributes, "attribute", true);

  const separate = (): unknown => out.lines.length > start && out.start(0, " ");
  let hidden = 0;
  for (const [name, member, nested] of blocks) {
    const all = blocksIn(name, member, nested);
    const shown = all.filter(([, { symbol }]) => context.whole || symbol !== " ");
    hidden += all.length - shown.length;
    if (shown.length > 0) separate();
    // No path leads into a set, so one that reaches it is about whichever members differ.
    const forces = nested.nesting === "set" ? member.replacePaths.length > 0 : forcesReplacement(member);
    for (const [header, block] of shown)
      drawBlock(context, header, block, nested.block, forces && block.symbol !== " ");
  }
  if (hidden > 0) separate();
  out.hidden(indent, hidden, "block");
}

/** Providers of the legacy SDK store an unset string as an empty one. */
function withoutEmptyString(pair: Pair): Pair | undefined {
  const isUnset = (value: Value | undefined): boolean =>
    !value || (value.kind === "string" && value.value === "" && !isSecret(value));
  if (!isUnset(pair.before)) return pair;
  if (isUnset(pair.after)) return forcesReplacement(pair) ? pair : undefined;
  return pair.before ? pairOf(undefined, pair.after, pair.replacePaths) : pair;
}

/** Each block of one type, with its header. */
function blocksIn(name: string, member: Pair, nested: NestedBlockSchema): [string, Pair][] {
  const { before, after, replacePaths } = member;
  if (after?.kind === "unknown") {
    const old = before ? blocksIn(name, pairOf(before, undefined, replacePaths), nested) : [];
    return [...old, [name, pairOf(undefined, after)]];
  }
  const inherit = (block: Value | undefined, all: Value | undefined): Value | undefined =>
    block && isSecret(all) ? withMarks(block, SENSITIVE) : block;
  const marked = (block: Pair): Pair =>
    isSecret(before) || isSecret(after)
      ? pairOf(inherit(block.before, before), inherit(block.after, after), block.replacePaths)
      : block;
  switch (nested.nesting) {
    case "single":
    case "group":
      return [[name, member]];
    case "map":
      return keyPairs(member).map(([key, block]) => [
        `${name} ${isSecret(before) || isSecret(after) ? "(sensitive)" : quoted(key)}`,
        marked(block),
      ]);
    default:
      return (nested.nesting === "set" ? setPairs : positionPairs)(member).map((block) => [name, marked(block)]);
  }
}

function drawBlock(context: DrawContext, header: string, pair: Pair, schema: BlockSchema, forces: boolean): void {
  const { out, indent } = context;
  warnOfSensitivity(context, pair, "block");
  const first = out.start(indent, pair.symbol, header);
  const masked = isSecret(pair.before) || isSecret(pair.after);
  if (forces || forcesReplacement(pair) || (masked && pair.replacePaths.length > 0)) addNote(first, FORCES_REPLACEMENT);
  if (pair.after?.kind === "unknown") return out.add(` ${KNOWN_AFTER_APPLY}`);
  out.add(" {");
  drawBody({ ...context, indent: indent + 1 }, pair, schema);
  if (out.last === first) out.add("}");
  else out.start(indent, " ", "}");
}
