import { REDACTED, quoted } from "../../diagnostics/safe-text.ts";
import { parseJson } from "../../values/encodings/json-text.ts";
import { impliedValue } from "../../values/encodings/json.ts";
import { sameContent } from "../../values/equality.ts";
import { DYNAMIC, isCollection, type Type } from "../../values/type.ts";
import { depthOf, isMapping, isSequence, type Value } from "../../values/value.ts";
import { keyName, literal } from "../prose.ts";
import { forcesReplacement, isSecret, keyPairs, listPairs, pairOf, setPairs, unlessNull, type Pair } from "./pair.ts";
import { addNote, drawText, FORCES_REPLACEMENT, type DiffWriter } from "./writer.ts";

export const KNOWN_AFTER_APPLY = "(known after apply)";

/** Attributes that tell a reader which object this is, and so are shown even when unchanged. */
const IDENTIFYING = ["id", "name", "tags"];

/** One far longer name does not push every value off the screen. */
const WIDEST_NAME = 80;

/** Where a value is drawn, and how. */
export interface DrawContext {
  readonly out: DiffWriter;
  readonly indent: number;
  /** Whether to draw what is unchanged too. */
  readonly whole: boolean;
  /** An attribute that identifies objects of this kind only. */
  readonly identifiedBy?: string;
  /** Longer names do not count when values are aligned. */
  readonly widestName?: number;
}

export interface Entry {
  readonly name: string;
  readonly pair: Pair;
  /** As declared. Under `dynamic` a value is drawn as its JSON would be: a map as an object, a set as a list. */
  readonly type: Type;
}

/** Lines of `name = value`. In a block or a map, what is removed becomes null, and says so. */
export function drawEntries(context: DrawContext, entries: readonly Entry[], noun: string, saysNull: boolean): void {
  const width = entries.reduce(
    (widest, { name }) => Math.max(widest, Math.min(name.length, context.widestName ?? WIDEST_NAME)),
    0,
  );
  let hidden = 0;
  for (const { name, pair, type } of entries) {
    const whole = context.whole || IDENTIFYING.includes(name) || name === context.identifiedBy;
    if (pair.symbol === " " && !whole && !forcesReplacement(pair)) hidden++;
    else {
      const suffix = saysNull && pair.symbol === "-" ? " -> null" : "";
      drawItem(
        whole === context.whole ? context : { ...context, whole },
        `${name.padEnd(width)} = `,
        pair,
        type,
        suffix,
      );
    }
  }
  context.out.hidden(context.indent, hidden, noun);
}

function drawItem(context: DrawContext, prefix: string, pair: Pair, type: Type, suffix: string): void {
  const { out, indent } = context;
  warnOfSensitivity(context, pair, "attribute value");
  const first = out.start(indent, pair.symbol, prefix);
  const start = out.lines.length;
  drawValue(pair.symbol === " " ? { ...context, whole: true } : context, pair, type);
  out.add(suffix);
  if (pair.replacePaths.length === 0) return;
  // A path may lead into something that is not drawn in parts, such as a secret or a set.
  const noted = out.lines.slice(start).some(({ note }) => note?.includes(FORCES_REPLACEMENT));
  if (forcesReplacement(pair) || (!noted && pair.symbol !== " ")) {
    addNote(pair.after?.kind === "unknown" ? out.last : first, FORCES_REPLACEMENT);
  }
}

export function warnOfSensitivity({ out, indent }: DrawContext, { before, after }: Pair, what: string): void {
  if (!before || !after || isSecret(before) === isSecret(after)) return;
  if (isSecret(before) && after.kind === "unknown") return;
  const unchanged = sameContent(before, after) ? " The value is unchanged." : "";
  const [first, second] = isSecret(after)
    ? ["will be marked as sensitive and will not", "display in UI output after applying this change."]
    : ["will no longer be marked as sensitive", "after applying this change."];
  out.comment(indent, `Warning: this ${what} ${first}`);
  out.comment(indent, second + unchanged);
}

function drawValue(context: DrawContext, pair: Pair, type: Type): void {
  const { before, after } = pair;
  const value = (after ?? before)!;
  if (isSecret(before) || isSecret(after)) return context.out.add(REDACTED);
  if (before && after && shapeOf(before) !== shapeOf(after)) return drawOneThenOther(context, pair, type);
  if (isSequence(value)) return drawSequence(context, pair, type);
  if (isMapping(value)) return drawMapping(context, pair, type);
  if (value.kind === "null") return context.out.add("null");
  if (value.kind === "unknown") return context.out.add(KNOWN_AFTER_APPLY);
  if (value.kind === "string" && drawRichString(context, pair)) return;
  if (pair.symbol === "~") return drawOneThenOther(context, pair, type);
  context.out.add(literal(value));
}

function shapeOf(value: Value): string {
  return isSequence(value) ? "sequence" : isMapping(value) ? "mapping" : value.kind;
}

function drawOneThenOther(context: DrawContext, { before, after }: Pair, type: Type): void {
  drawValue(context, pairOf(before, undefined), type);
  context.out.add(" -> ");
  drawValue(context, pairOf(undefined, after), type);
}

/** Draws JSON as structure and several lines as lines. False for any other string. */
function drawRichString(context: DrawContext, { before, after }: Pair): boolean {
  const old = before?.kind === "string" ? before.value : undefined;
  const next = after?.kind === "string" ? after.value : undefined;
  const oldJson = old === undefined ? undefined : structureIn(old);
  const nextJson = next === undefined ? undefined : structureIn(next);
  if ((old === undefined || oldJson) && (next === undefined || nextJson)) {
    drawJson(context, pairOf(oldJson, nextJson), old !== next);
    return true;
  }
  if (!old?.includes("\n") && !next?.includes("\n")) return false;
  drawText(context.out, context.indent, old, next);
  return true;
}

function drawJson(context: DrawContext, pair: Pair, textDiffers: boolean): void {
  const { out, indent } = context;
  const first = out.last;
  const start = out.lines.length;
  out.add("jsonencode(");
  if (pair.symbol === " " && textDiffers) addNote(first, "whitespace changes");
  out.start(indent + 1, pair.symbol === "~" ? "~" : " ");
  drawValue({ out, indent: indent + 1, whole: context.whole || pair.symbol === " " }, pair, DYNAMIC);
  if (out.lines.length === start + 1) first.text += `${out.lines.pop()!.text})`;
  else out.start(indent, " ", ")");
}

function drawSequence(context: DrawContext, pair: Pair, type: Type): void {
  const { out, indent } = context;
  const pairs = type.kind === "set" ? setPairs(pair) : listPairs(pair);
  if (pairs.length === 0) return out.add("[]");
  const inner = { ...context, indent: indent + 1 };
  const draw = (item: Pair): void => drawItem(inner, "", item, isCollection(type) ? type.element : DYNAMIC, ",");
  out.add("[");
  if (context.whole) pairs.forEach(draw);
  else if (type.kind !== "set") out.excerpt(pairs, { indent: inner.indent, margin: 1, noun: "element" }, draw);
  else {
    const changed = pairs.filter(({ symbol }) => symbol !== " ");
    changed.forEach(draw);
    out.hidden(inner.indent, pairs.length - changed.length, "element");
  }
  out.start(indent, " ", "]");
}

function drawMapping(context: DrawContext, pair: Pair, type: Type): void {
  const isMap = type.kind === "map";
  const entries = keyPairs(pair, type.kind === "object" ? unlessNull : undefined).map(([key, item]) => ({
    name: isMap ? quoted(key) : keyName(key),
    pair: item,
    type: isMap ? type.element : ((type.kind === "object" ? type.attributes.get(key) : undefined) ?? DYNAMIC),
  }));
  if (entries.length === 0) return context.out.add("{}");
  context.out.add("{");
  const inner = { ...context, indent: context.indent + 1 };
  drawEntries(inner, entries, isMap ? "element" : "attribute", isMap && pair.symbol !== "-");
  context.out.start(context.indent, " ", "}");
}

/** Each level is indented further, so the drawing of a deeper document would outgrow its text without bound. */
const DEEPEST = 32;

/** The object or array that a string holds as JSON, if it does. */
function structureIn(text: string): Value | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    const value = impliedValue(parseJson(text));
    return depthOf(value) <= DEEPEST ? value : undefined;
  } catch {
    return undefined;
  }
}
