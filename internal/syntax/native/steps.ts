import { span } from "../../diagnostics/source.ts";
import type { Expression, Step } from "../tree.ts";
import { readExpression, readNumber } from "./expression.ts";
import type { Parser } from "./parser.ts";

/** Reads the attributes, indexes and splats that follow a term. */
export function readSteps(parser: Parser, term: Expression): Expression {
  if (!parser.at(".") && !parser.at("[")) return term;
  const { nesting } = parser;
  let source = term;
  let steps: Step[] = [];
  // The old splat, `.*`, covers only the steps that are written with a dot.
  let oldSplat: Expression | undefined;

  const settle = (): void => {
    source = withSteps(source, steps);
    steps = [];
    if (oldSplat) source = splat(oldSplat, source);
    oldSplat = undefined;
  };

  for (;;) {
    const stepStart = parser.start;
    if (parser.accept(".")) {
      if (!parser.at("*")) {
        steps.push(readDotted(parser, stepStart));
        continue;
      }
      if (oldSplat) parser.unexpected("Nested splat", 'One ".*" cannot follow another. Write both as [*].');
      parser.enter();
      parser.next();
      settle();
      oldSplat = source;
      source = { kind: "splat-item", range: parser.rangeFrom(stepStart) };
    } else if (parser.at("[")) {
      if (oldSplat) settle();
      const opening = parser.begin();
      const key = parser.accept("*") ? undefined : readExpression(parser);
      parser.close(
        "]",
        opening,
        "Missing bracket",
        'Expected "]" to end the index. For a part of a list, use slice().',
      );
      const range = parser.rangeFrom(stepStart);
      if (key) {
        steps.push({ kind: "index", key, range });
        continue;
      }
      parser.enter();
      settle();
      source = splat(source, readSteps(parser, { kind: "splat-item", range }));
    } else break;
  }
  settle();
  parser.nesting = nesting;
  return source;
}

function readDotted(parser: Parser, start: number): Step {
  if (parser.at("name")) return { kind: "attribute", name: parser.take(), range: parser.rangeFrom(start) };
  if (!parser.at("number")) {
    parser.unexpected("Missing attribute name", 'Expected a name after the dot. For any other key, write ["key"].');
  }
  if (parser.token.includes(".")) {
    parser.unexpected("Invalid index", "Two indexes in a row read as a fraction. Write them in brackets: [0][1].");
  }
  return { kind: "index", key: readNumber(parser), range: parser.rangeFrom(start) };
}

function splat(source: Expression, each: Expression): Expression {
  return { kind: "splat", source, each, range: span(source.range, each.range) };
}

/** A bare name takes the steps up to the first computed index as part of its reference. */
function withSteps(term: Expression, steps: readonly Step[]): Expression {
  let source = term;
  let rest = steps;
  if (term.kind === "reference") {
    const computed = steps.findIndex((step) => step.kind === "index" && step.key.kind !== "literal");
    const own = computed < 0 ? steps : steps.slice(0, computed);
    source = { kind: "reference", root: term.root, steps: own, range: span(term.range, (own.at(-1) ?? term).range) };
    rest = steps.slice(own.length);
  }
  const last = rest.at(-1);
  return last ? { kind: "access", source, steps: rest, range: span(source.range, last.range) } : source;
}
