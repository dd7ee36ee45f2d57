import { didYouMean } from "../../diagnostics/suggest.ts";
import type { Expression } from "../tree.ts";
import { trimEnd, trimStart } from "./characters.ts";
import { takeText } from "./escapes.ts";
import { readExpression, readLoopHead } from "./expression.ts";
import type { Parser } from "./parser.ts";
import type { Opening } from "./scanner.ts";
import { assembleTemplate, removeIndentation, type Piece } from "./template-pieces.ts";

/** Reads what follows a template's opening token, up to and including its end. */
export function readTemplate(parser: Parser, opening: Opening): Expression {
  const pieces: Piece[] = [];
  const directives: Piece[] = [];
  let stripNext = false;
  while (!parser.at("template-end")) {
    if (parser.at("text")) {
      const { range } = parser;
      const text = takeText(parser, opening.kind === "quote");
      pieces.push({ kind: "text", text: stripNext ? trimStart(text) : text, range });
      stripNext = false;
    } else if (parser.at("${") || parser.at("%{")) {
      const previous = pieces.at(-1);
      if (previous?.kind === "text" && parser.token.endsWith("~")) previous.text = trimEnd(previous.text);
      const piece = parser.at("${") ? readInterpolation(parser) : readDirective(parser);
      pairUp(parser, piece, directives);
      pieces.push(piece);
      stripNext = parser.text[parser.previousEnd - 2] === "~";
    } else failUnclosed(parser, opening);
  }
  const unended = directives.at(-1);
  if (unended) parser.fail("Unclosed template directive", `End it with %{ ${endOf(unended)} }.`, unended.range);
  parser.next();
  if (opening.kind === "heredoc" && parser.text[opening.start + 2] === "-") removeIndentation(pieces);
  return assembleTemplate(pieces, parser.rangeFrom(opening.start));
}

export function failUnclosed(parser: Parser, { kind, start, marker }: Opening): never {
  if (kind === "quote") {
    const detail = 'End it with " on the same line. For a line break, write \\n or use a heredoc (<<EOT).';
    return parser.fail("Unclosed string", detail, parser.source.range(start, parser.start));
  }
  if (!parser.at("unclosed")) return parser.unexpected("Invalid template", "Expected text, ${...} or %{...}.");
  const detail = `End it with a line that holds only ${marker}, and a line break after that.`;
  return parser.fail("Unclosed heredoc", detail, parser.source.range(start, start + 2));
}

function readInterpolation(parser: Parser): Piece {
  const opening = parser.begin();
  const expression = readExpression(parser);
  if (parser.at("quote")) parser.unexpected('Unclosed "${"', 'Add "}" before the quote that ends the string.', opening);
  const detail = 'Expected "}" after the expression. For a literal ${, as a shell script needs, write $${.';
  parser.close("}", opening, "Invalid interpolation", detail);
  return { kind: "value", expression, range: parser.rangeFrom(opening.start) };
}

const DIRECTIVES = ["if", "else", "endif", "for", "endfor"] as const;

function readDirective(parser: Parser): Piece {
  const opening = parser.begin();
  const kind = DIRECTIVES.find((word) => parser.atWord(word));
  if (!kind) {
    const detail = `Expected one of ${DIRECTIVES.join(", ")}.${didYouMean(parser.token, DIRECTIVES)}`;
    return parser.unexpected("Invalid template directive", `${detail} For a literal %{, write %%{.`, opening);
  }
  parser.next();
  const content =
    kind === "if"
      ? { kind, expression: readExpression(parser) }
      : kind === "for"
        ? { kind, head: readLoopHead(parser) }
        : { kind };
  parser.close("}", opening, "Invalid template directive", `Expected "}" to end the ${kind} directive.`);
  return { ...content, range: parser.rangeFrom(opening.start) };
}

const endOf = (directive: Piece): string => (directive.kind === "for" ? "endfor" : "endif");

/** Keeps `open`, the directives that still await their end, up to date. */
function pairUp(parser: Parser, piece: Piece, open: Piece[]): void {
  if (piece.kind === "value") return;
  if (piece.kind === "if" || piece.kind === "for") {
    parser.enter();
    open.push(piece);
    return;
  }
  const last = open.pop();
  if (!last || (piece.kind === "else" ? last.kind !== "if" : piece.kind !== endOf(last))) {
    const opener = piece.kind === "endfor" ? "for" : "if";
    const detail = last ? `Expected %{ ${endOf(last)} } here.` : `No %{ ${opener} } is open here.`;
    parser.fail(`Unexpected ${piece.kind} directive`, detail, piece.range);
  }
  if (piece.kind === "else") open.push(piece);
  else parser.leave();
}
