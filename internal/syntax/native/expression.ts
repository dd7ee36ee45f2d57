import { parseNumber } from "../../values/numbers/number-text.ts";
import { numberValue, stringValue } from "../../values/value.ts";
import { KEYWORDS } from "../keywords.ts";
import { MAX_OPERATORS } from "../limits.ts";
import type { BinaryOperator, Expression, Literal, ObjectLiteral } from "../tree.ts";
import type { Parser } from "./parser.ts";
import type { Opening, TokenKind } from "./scanner.ts";
import { readSteps } from "./steps.ts";
import type { LoopHead } from "./template-pieces.ts";
import { readTemplate } from "./template.ts";

const LEVELS: readonly (readonly BinaryOperator[])[] = [
  ["||"],
  ["&&"],
  ["==", "!="],
  ["<", "<=", ">", ">="],
  ["+", "-"],
  ["*", "/", "%"],
];
const PRECEDENCE = new Map<TokenKind, number>(LEVELS.flatMap((level, at) => level.map((kind) => [kind, at + 1])));

const MULTI_LINE = "To spread an expression over several lines, put it in parentheses.";

export function readExpression(parser: Parser): Expression {
  const { start } = parser;
  const condition = readBinary(parser, 0);
  if (!parser.accept("?")) return condition;
  parser.enter();
  const whenTrue = readExpression(parser);
  if (!parser.accept(":")) {
    const hint = parser.at("newline") ? ` ${MULTI_LINE}` : "";
    parser.unexpected("Incomplete conditional", `Expected ":" and a second result: test ? this : that.${hint}`);
  }
  const whenFalse = readExpression(parser);
  parser.leave();
  return { kind: "conditional", condition, whenTrue, whenFalse, range: parser.rangeFrom(start) };
}

/** Reads operators that bind more tightly than `above`. */
function readBinary(parser: Parser, above: number): Expression {
  const { start, operators: beside } = parser;
  parser.operators = 0;
  let left = readUnary(parser);
  for (let level; (level = PRECEDENCE.get(parser.kind) ?? 0) > above;) {
    const operator = parser.kind as BinaryOperator;
    parser.next();
    const right = readBinary(parser, level);
    if (++parser.operators > MAX_OPERATORS) {
      const detail = `Up to ${MAX_OPERATORS} operators can be chained or nested. Use a list with sum, alltrue or anytrue.`;
      parser.fail("Expression too long", detail, right.range);
    }
    left = { kind: "binary", operator, left, right, range: parser.rangeFrom(start) };
  }
  parser.operators = Math.max(beside, parser.operators);
  return left;
}

function readUnary(parser: Parser): Expression {
  const { kind: operator, start } = parser;
  if (operator !== "-" && operator !== "!") return readSteps(parser, readTerm(parser));
  parser.enter();
  parser.next();
  const operand = readUnary(parser);
  parser.leave();
  return { kind: "unary", operator, operand, range: parser.rangeFrom(start) };
}

function readTerm(parser: Parser): Expression {
  switch (parser.kind) {
    case "name":
      return readNamed(parser);
    case "number":
      return readNumber(parser);
    case "quote":
    case "heredoc": {
      const template = readTemplate(parser, parser.begin());
      parser.leave();
      return template;
    }
    case "(": {
      const opening = parser.begin();
      const inner = readExpression(parser);
      parser.close(")", opening, "Unbalanced parentheses", 'Expected ")" after the expression.');
      return { kind: "parentheses", inner, range: parser.rangeFrom(opening.start) };
    }
    case "[":
      return readTuple(parser);
    case "{":
      return readObject(parser);
    case "newline":
      return parser.unexpected("Missing expression", `The line ends where a value should be. ${MULTI_LINE}`);
    default:
      return parser.unexpected("Missing expression", 'Expected a value here, such as "text", 1, [] or var.name.');
  }
}

export function readNumber(parser: Parser): Literal {
  const { range } = parser;
  const value = parseNumber(parser.take());
  if (value !== undefined) return { kind: "literal", value: numberValue(value), range };
  const detail = 'This is not a number, or is too large for one. A version or an address needs quotes: "1.2.3".';
  return parser.fail("Invalid number", detail, range);
}

function readNamed(parser: Parser): Expression {
  const { start } = parser;
  let name = parser.take();
  if (!parser.at("(") && !parser.at("::")) {
    const value = KEYWORDS.get(name);
    const range = parser.rangeFrom(start);
    return value ? { kind: "literal", value, range } : { kind: "reference", root: name, steps: [], range };
  }
  const example = "A function with a namespace is called like this: provider::aws::arn_parse(...).";
  while (parser.accept("::")) {
    if (!parser.at("name")) parser.unexpected("Missing function name", example);
    name += `::${parser.take()}`;
  }
  if (!parser.at("(")) parser.unexpected("Missing arguments", example);
  const nameRange = parser.rangeFrom(start);
  const opening = parser.begin();
  const args = readItems(parser, ")");
  const expandLast = parser.accept("...");
  const detail = expandLast ? 'Only the last argument can end in "...".' : 'Expected "," or ")" after an argument.';
  parser.close(")", opening, "Invalid function call", detail);
  return { kind: "call", name, nameRange, args, expandLast, range: parser.rangeFrom(start) };
}

function readItems(parser: Parser, closer: TokenKind): Expression[] {
  const items: Expression[] = [];
  while (!parser.at(closer)) {
    items.push(readExpression(parser));
    if (!parser.accept(",")) break;
  }
  return items;
}

function readTuple(parser: Parser): Expression {
  const opening = parser.begin();
  if (parser.atWord("for")) return readFor(parser, opening);
  const items = readItems(parser, "]");
  parser.close("]", opening, "Missing comma or bracket", 'Expected "," before the next item, or "]" to end the list.');
  return { kind: "tuple", items, range: parser.rangeFrom(opening.start) };
}

function readObject(parser: Parser): Expression {
  const opening = parser.begin();
  const items: ObjectLiteral["items"][number][] = [];
  while (parser.at("newline")) parser.next();
  if (parser.atWord("for")) return readFor(parser, opening);
  while (!parser.at("}")) {
    const key = readKey(parser);
    if (!parser.accept("=") && !parser.accept(":")) {
      const detail = parser.at("{")
        ? 'An object cannot hold a block. Put "=" before the brace: name = { ... }.'
        : 'Expected "=" and a value after the key. A key with spaces or punctuation needs quotes.';
      parser.unexpected('Missing "=" in an object', detail, opening);
    }
    items.push({ key, value: readExpression(parser) });
    if (!parser.accept(",") && !parser.at("newline")) break;
    while (parser.at("newline")) parser.next();
  }
  parser.close("}", opening, "Missing comma or brace", 'Expected a new line, "," or "}" after the value.');
  return { kind: "object", items, range: parser.rangeFrom(opening.start) };
}

function readKey(parser: Parser): Expression {
  const { kind, token, end } = parser;
  const key = readExpression(parser);
  const bare = kind === "name" && parser.previousEnd === end;
  return bare ? { kind: "literal", value: stringValue(token), range: key.range } : key;
}

const INVALID_FOR = 'Invalid "for" expression';

/** What follows the word `for`: `key, value in collection`. */
export function readLoopHead(parser: Parser): LoopHead {
  const readName = (): string => {
    const detail = 'Expected a name, as in: for item in list. To use "for" as a key, put it in quotes.';
    return parser.at("name") ? parser.take() : parser.unexpected(INVALID_FOR, detail);
  };
  const first = readName();
  const names = parser.accept(",") ? { keyName: first, valueName: readName() } : { valueName: first };
  if (!parser.atWord("in")) parser.unexpected(INVALID_FOR, 'Expected "in", as in: for key, value in map.');
  parser.next();
  return { ...names, collection: readExpression(parser) };
}

function readFor(parser: Parser, opening: Opening): Expression {
  const buildsObject = opening.kind === "{";
  const form = buildsObject ? "{ for k, v in map : k => v }" : "[for v in list : v]";
  opening.newlines = false;
  parser.next();
  const head = readLoopHead(parser);
  if (!parser.accept(":")) parser.unexpected(INVALID_FOR, `Expected ":" after the collection: ${form}.`, opening);
  let key: Expression | undefined;
  if (buildsObject) {
    key = readExpression(parser);
    if (!parser.accept("=>")) parser.unexpected(INVALID_FOR, `Expected "=>" after the key: ${form}.`, opening);
  }
  const value = readExpression(parser);
  if (!buildsObject && (parser.at("=>") || parser.at("..."))) {
    parser.unexpected(INVALID_FOR, `"${parser.kind}" builds an object, which needs braces: { for ... }.`);
  }
  const grouped = parser.accept("...");
  let condition: Expression | undefined;
  if (parser.atWord("if")) {
    parser.next();
    condition = readExpression(parser);
  }
  const closer = buildsObject ? "}" : "]";
  parser.close(closer, opening, INVALID_FOR, `Expected "${closer}" after the result: ${form}.`);
  return { kind: "for", ...head, key, value, condition, grouped, range: parser.rangeFrom(opening.start) };
}
