import type { Problem } from "../../../values/problem.ts";
import { lengthRange, safePrefix } from "../../../values/refinements.ts";
import { DYNAMIC, listOf, STRING } from "../../../values/type.ts";
import { isSequence, isWhollyKnown, listValue, stringValue, unknownValue, type Value } from "../../../values/value.ts";
import { checkLength, spelled, tooLarge, WIDEST_FIELD } from "../../limits.ts";
import { spend } from "../../work.ts";
import { isSequenceType } from "../collections/shapes.ts";
import { STEPS_PER_CALL } from "../cost.ts";
import { badArgument, define, isProblem, revealing, text, value, type Family } from "../definition.ts";
import { formatVerb, VERB_LETTERS, type Verb } from "./format-verb.ts";

type Piece = string | Verb;

const PIECE = /([^%]+)|%(%)|%([0#+ -]*)([1-9]\d*)?(?:\.(\d*))?(?:\[([1-9]\d*)\])?(.?)/gsu;

/** Reads a format string that is to be given `count` values. */
function parseFormat(format: string, count: number): Piece[] | Problem {
  const pieces: Piece[] = [];
  let next = 0;
  let used = 0;
  for (const [written, literal, percent, flags = "", width, places, index, letter = ""] of format.matchAll(PIECE)) {
    if (literal ?? percent) {
      pieces.push(literal ?? "%");
      continue;
    }
    if (letter === "" || !VERB_LETTERS.includes(letter)) {
      return revealing(badArgument(0, "it holds an invalid verb (a plain percent sign is written %%)"), written);
    }
    const position = index === undefined ? next : Number(index) - 1;
    if (position >= count) return revealing(badArgument(0, "there is no value for one of its verbs"), written);
    const precision = places === undefined ? undefined : Number(places);
    if (Math.max(Number(width ?? 0), precision ?? 0) > WIDEST_FIELD) {
      throw tooLarge(`The limit for a width or a precision is ${spelled(WIDEST_FIELD)}.`);
    }
    pieces.push({ letter, flags, width: Number(width ?? 0), precision, position });
    next = position + 1;
    used = Math.max(used, next);
  }
  return used < count ? badArgument(used + 1, "the format has no verb for this value") : pieces;
}

function fill(pieces: readonly Piece[], values: readonly Value[]): string | Problem {
  let result = "";
  for (const piece of pieces) {
    const part = typeof piece === "string" ? piece : formatVerb(values[piece.position]!, piece);
    if (isProblem(part)) return badArgument((piece as Verb).position + 1, part.message);
    checkLength(result.length + part.length);
    result += part;
  }
  return result;
}

/** A loop, or the instances of a block, mostly fill in one format. */
let latest: { readonly pattern: string; readonly count: number; readonly pieces: Piece[] | Problem } | undefined;

function format(pattern: string, values: readonly Value[]): Value | string | Problem {
  if (!values.every(isWhollyKnown)) {
    const prefix = safePrefix(pattern.slice(0, Math.max(pattern.indexOf("%"), 0)));
    return unknownValue(STRING, { prefix: prefix || undefined });
  }
  const count = values.length;
  if (latest?.pattern !== pattern || latest.count !== count)
    latest = { pattern, count, pieces: parseFormat(pattern, count) };
  const { pieces } = latest;
  return isProblem(pieces) ? pieces : fill(pieces, values);
}

/** How many strings the lists among the values call for; nothing while that is unknown. */
function countRows(values: readonly Value[]): number | Problem | undefined {
  let rows: number | undefined;
  let known = true;
  for (const [at, given] of values.entries()) {
    if (given.kind === "unknown" && (isSequenceType(given.type) || given.type.kind === "dynamic")) known = false;
    if (given.kind === "null" || !isSequenceType(given.type)) continue;
    const { minLength, maxLength } = lengthRange(given);
    if (minLength !== maxLength) known = false;
    else if ((rows ??= minLength) !== minLength) {
      return badArgument(at + 1, "all the lists must have the same length");
    }
  }
  return known ? (rows ?? 1) : undefined;
}

function formatList(pattern: string, values: readonly Value[]): Value | Problem {
  const rows = countRows(values);
  if (typeof rows !== "number") return rows ?? unknownValue(listOf(STRING));
  const pieces = parseFormat(pattern, values.length);
  const items: Value[] = [];
  let length = 0;
  for (let at = 0; at < rows; at++) {
    const row = values.map((given) => (isSequence(given) ? given.items[at]! : given));
    if (!row.every(isWhollyKnown)) {
      items.push(unknownValue(STRING, { notNull: true }));
      continue;
    }
    const filled = isProblem(pieces) ? pieces : fill(pieces, row);
    if (isProblem(filled)) return filled;
    checkLength((length += filled.length));
    spend(STEPS_PER_CALL);
    items.push(stringValue(filled));
  }
  return listValue(STRING, items);
}

const VALUES = value("values", DYNAMIC, { null: true, unknown: true, untyped: true });

export const FORMAT: Family = {
  format: define({
    params: [text("format")],
    rest: VALUES,
    returns: STRING,
    run: ([pattern, ...values]) => format(pattern, values),
  }),
  formatlist: define({
    params: [text("format")],
    rest: VALUES,
    returns: listOf(STRING),
    run: ([pattern, ...values]) => formatList(pattern, values),
  }),
};
