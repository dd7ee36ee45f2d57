import { span, type Range } from "../../diagnostics/source.ts";
import { stringValue } from "../../values/value.ts";
import type { Expression, For } from "../tree.ts";
import { trimStart } from "./characters.ts";

export type LoopHead = Pick<For, "keyName" | "valueName" | "collection">;

/** One line of a template's text at most, or what stands between two sequences. */
export interface Text {
  readonly kind: "text";
  text: string;
  readonly range: Range;
}

/** A template as a flat list, since strip markers and indentation take no notice of how directives nest. */
export type Piece =
  | Text
  | { readonly kind: "value" | "if"; readonly expression: Expression; readonly range: Range }
  | { readonly kind: "for"; readonly head: LoopHead; readonly range: Range }
  | { readonly kind: "else" | "endif" | "endfor"; readonly range: Range };

/** Indentation counts in graphemes, so a combining mark goes with the space before it. */
const LEADING_MARKS = /^[\p{Grapheme_Extend}\p{Mc}\u200d]+/u;

/**
 * For `<<-`. Strip markers come first, as in OpenTofu: a line whose preceding line end was stripped no longer starts a
 * line, and so keeps its indentation. Blank lines neither count nor change.
 */
export function removeIndentation(pieces: readonly Piece[]): void {
  const lines: Text[] = [];
  let least = Infinity;
  let startsLine = true;
  for (const piece of pieces) {
    const endsLine = piece.kind === "text" && piece.text.endsWith("\n");
    if (startsLine) {
      if (piece.kind !== "text") return;
      const rest = trimStart(piece.text).length;
      if (rest > 0 || !endsLine) {
        least = Math.min(least, piece.text.length - rest);
        lines.push(piece);
      }
    }
    startsLine = endsLine;
  }
  if (least > 0) for (const line of lines) line.text = line.text.slice(least).replace(LEADING_MARKS, "");
}

/** The tree for pieces whose directives are known to pair up. */
export function assembleTemplate(pieces: readonly Piece[], range: Range): Expression {
  if (pieces.every((piece) => piece.kind === "text")) return joinText(pieces, range);
  let at = 0;

  /** Reads up to and including the directive that ends the branch. */
  const branch = (opening: Range): Expression => {
    const parts = readParts();
    return { kind: "template", parts, bare: false, range: span(opening, pieces[at++]!.range) };
  };

  const readParts = (): Expression[] => {
    const parts: Expression[] = [];
    for (let piece = pieces[at]; piece; piece = pieces[at]) {
      if (piece.kind === "else" || piece.kind === "endif" || piece.kind === "endfor") break;
      const first = at++;
      if (piece.kind === "text") {
        while (pieces[at]?.kind === "text") at++;
        parts.push(joinText(pieces.slice(first, at) as Text[], span(piece.range, pieces[at - 1]!.range)));
      } else if (piece.kind === "for") {
        const value = branch(piece.range);
        const loop: For = { kind: "for", ...piece.head, value, grouped: false, range: value.range };
        parts.push({ kind: "template-for", loop, range: value.range });
      } else if (piece.kind === "if") {
        const whenTrue = branch(piece.range);
        const last = pieces[at - 1]!;
        const whenFalse = last.kind === "else" ? branch(last.range) : joinText([], last.range);
        const whole = span(piece.range, whenFalse.range);
        parts.push({ kind: "conditional", condition: piece.expression, whenTrue, whenFalse, range: whole });
      } else if (piece.kind === "value") parts.push(piece.expression);
    }
    return parts;
  };

  return { kind: "template", parts: readParts(), bare: pieces.length === 1, range };
}

function joinText(pieces: readonly Text[], range: Range): Expression {
  return { kind: "literal", value: stringValue(pieces.map(({ text }) => text).join("")), range };
}
