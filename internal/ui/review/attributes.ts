// The attributes of a change, in the order in which they matter to a reviewer.
import { schemaOf, type Change } from "../../plan/plan.ts";
import { changeLines, type DiffOptions } from "../../render/diff/change.ts";
import { KNOWN_AFTER_APPLY } from "../../render/diff/value.ts";
import { FORCES_REPLACEMENT, type DiffLine } from "../../render/diff/writer.ts";
import type { Subject } from "./subject.ts";

/** The only way from a change's values to the screen or to a search, since it masks secrets. */
export function diffOf(
  change: Change,
  { plan, secrets }: Subject,
  options: Pick<DiffOptions, "whole" | "widestName"> = {},
): DiffLine[] {
  const schema = schemaOf(plan.schemas, change.provider.source, change.address)?.block;
  return changeLines(change, schema, { secrets, widestName: 0, ...options });
}

/** The lines of one attribute or nested block of the object itself. */
export type Attribute = readonly [DiffLine, ...DiffLine[]];

const CLOSES = /^([\])}]|EOT\b)/;
const COUNTS_HIDDEN = / hidden\)$/;

export function attributesIn(lines: readonly DiffLine[]): Attribute[] {
  const attributes: [DiffLine, ...DiffLine[]][] = [];
  let follows = false;
  for (const line of lines.filter(({ indent, text }) => indent > 0 || text !== "")) {
    const last = attributes.at(-1);
    if (last && (follows || line.indent > 0 || (line.symbol === " " && CLOSES.test(line.text)))) last.push(line);
    else attributes.push([line]);
    // A warning belongs to the attribute below it.
    follows = line.indent === 0 && line.comment === true && !COUNTS_HIDDEN.test(line.text);
  }
  return attributes;
}

/** `computed` only gets its value during the apply, as most of a new object's attributes do. */
export type Weight = "forces" | "differs" | "same" | "computed" | "hidden";

const WEIGHTS: readonly Weight[] = ["forces", "differs", "same", "computed", "hidden"];

function weightOf(lines: Attribute): Weight {
  if (lines.some(({ note }) => note?.includes(FORCES_REPLACEMENT))) return "forces";
  if (lines.every(({ comment }) => comment)) return "hidden";
  if (lines.every(({ symbol }) => symbol === " ")) return "same";
  return lines.at(-1)?.text.endsWith(KNOWN_AFTER_APPLY) ? "computed" : "differs";
}

export function byWeight(lines: readonly DiffLine[]): { readonly weight: Weight; readonly lines: Attribute }[] {
  return attributesIn(lines)
    .map((attribute) => ({ weight: weightOf(attribute), lines: attribute }))
    .sort((a, b) => WEIGHTS.indexOf(a.weight) - WEIGHTS.indexOf(b.weight));
}
