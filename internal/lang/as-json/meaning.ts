// Spells an expression so that two spellings are equal only if they mean the same. It overlooks what hcl2json
// changes harmlessly: parentheses, the order of keys, and constants folded into the text around them.
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { sourceText } from "../../diagnostics/source.ts";
import { asTemplate } from "../../syntax/json/forms.ts";
import type { Expression, Step } from "../../syntax/tree.ts";
import { convert } from "../../values/convert.ts";
import { negate } from "../../values/numbers/number.ts";
import { STRING } from "../../values/type.ts";
import { boolValue, numberValue, type Value } from "../../values/value.ts";

type Meaning = string | boolean | undefined | readonly Meaning[];

/** Mistakes inside JSON strings go to `diagnostics`. With `namesAsKeys`, a key such as `aws.east` is its own text. */
export function meaningOf(whole: Expression, diagnostics: Diagnostics, namesAsKeys: boolean): string {
  const unwrapped = (expression: Expression): Expression => {
    if (expression.kind === "json-string") return unwrapped(asTemplate(expression, diagnostics));
    if (expression.kind === "parentheses") return unwrapped(expression.inner);
    return expression.kind === "template" && expression.bare ? unwrapped(expression.parts[0]!) : expression;
  };

  /** What an expression adds to a string, with neighbouring text joined. */
  const text = (expression: Expression): Meaning[] => {
    const joined: Meaning[] = [];
    for (const part of pieces(unwrapped(expression))) {
      const last = joined.at(-1);
      if (typeof part === "string" && typeof last === "string") joined[joined.length - 1] = last + part;
      else if (part !== "") joined.push(part);
    }
    return ["text", joined];
  };

  const pieces = (expression: Expression): Meaning[] => {
    const constant = constantText(constantOf(expression));
    if (constant !== undefined) return [constant];
    if (expression.kind === "template") return expression.parts.flatMap((part) => pieces(unwrapped(part)));
    if (expression.kind !== "conditional") return [spell(expression)];
    return [["if", spell(expression.condition), text(expression.whenTrue), text(expression.whenFalse)]];
  };

  const constantOf = (expression: Expression): Value | undefined => {
    if (expression.kind !== "unary") return expression.kind === "literal" ? expression.value : undefined;
    const operand = constantOf(unwrapped(expression.operand));
    if (operand?.kind === "number" && expression.operator === "-") return numberValue(negate(operand.value));
    return operand?.kind === "bool" && expression.operator === "!" ? boolValue(!operand.value) : undefined;
  };

  const key = (written: Expression): string =>
    JSON.stringify(namesAsKeys && written.kind === "reference" ? ["text", [sourceText(written.range)]] : text(written));
  const step = (each: Step): Meaning => (each.kind === "attribute" ? each.name : [spell(each.key)]);

  const spell = (written: Expression | undefined): Meaning => {
    const node = written && unwrapped(written);
    const constant = node && constantOf(node);
    if (constant && constant.kind !== "string") return [constant.kind, constantText(constant)];
    switch (node?.kind) {
      case "literal":
      case "template":
        return text(node);
      case "reference":
        return [node.kind, node.root, node.steps.map(step)];
      case "access":
        return [node.kind, spell(node.source), node.steps.map(step)];
      case "splat":
        return [node.kind, spell(node.source), spell(node.each)];
      case "call":
        return [node.kind, node.name, node.expandLast, node.args.map(spell)];
      case "binary":
        return [node.kind, node.operator, spell(node.left), spell(node.right)];
      case "unary":
        return [node.kind, node.operator, spell(node.operand)];
      case "conditional":
        return [node.kind, [node.condition, node.whenTrue, node.whenFalse].map(spell)];
      case "tuple":
        return [node.kind, node.items.map(spell)];
      case "object": {
        const entries = new Map(node.items.map((item) => [key(item.key), spell(item.value)]));
        return [node.kind, [...entries].sort(([a], [b]) => (a < b ? -1 : 1))];
      }
      case "for":
        return [
          node.kind,
          node.keyName,
          node.valueName,
          node.grouped,
          [node.collection, node.key, node.value, node.condition].map(spell),
        ];
      case "template-for":
        return [node.kind, spell(node.loop)];
      default:
        return node?.kind;
    }
  };

  return JSON.stringify(spell(whole));
}

function constantText(constant: Value | undefined): string | undefined {
  const converted = constant && convert(constant, STRING);
  return converted?.kind === "string" ? converted.value : undefined;
}
