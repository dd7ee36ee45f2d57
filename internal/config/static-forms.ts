// Arguments that are read as they are written, and never evaluated: lists of references, keywords, addresses.
import { parsePattern } from "../addresses/parse.ts";
import { formatKey, type AddressPattern } from "../addresses/resource.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { asNative } from "../syntax/json/forms.ts";
import { isNull } from "../syntax/keywords.ts";
import type { Expression, Step } from "../syntax/tree.ts";
import { attributeStep, indexStep, keyStep, type Path, type PathStep } from "../values/path.ts";
import type { ProviderReference, Target } from "./module.ts";

/** Terraform 0.11 quoted its references and keywords, and configurations still do. */
export function unquoted(expression: Expression, diagnostics: Diagnostics): Expression {
  if (expression.kind !== "literal" || expression.value.kind !== "string") return asNative(expression, diagnostics);
  const { range, value } = expression;
  const inner = asNative({ kind: "json-string", text: value.value, range }, new Diagnostics());
  // Text such as "*" is no better without its quotes, and the caller knows what belongs here.
  if (inner.kind === "invalid") return expression;
  diagnostics.warn("Quoted references are deprecated", `Write ${value.value} without the quotes.`, range);
  return inner;
}

export function itemsOf(list: Expression | undefined, name: string, diagnostics: Diagnostics): readonly Expression[] {
  if (!list || isNull(list) || list.kind === "invalid") return [];
  if (list.kind === "tuple") return list.items;
  if (list.kind === "append") return [list.base, list.added].flatMap((part) => itemsOf(part, name, diagnostics));
  const detail = `${name} is read before anything is evaluated, so it must be a list in brackets: ${name} = [...]`;
  diagnostics.error(`Invalid ${name}`, detail, list.range);
  return [];
}

export function keywordOf(expression: Expression): string | undefined {
  return expression.kind === "reference" && expression.steps.length === 0 ? expression.root : undefined;
}

export function choiceOf<Word extends string>(
  expression: Expression | undefined,
  name: string,
  words: readonly [Word, ...Word[]],
  diagnostics: Diagnostics,
): Word {
  if (!expression) return words[0];
  const keyword = keywordOf(unquoted(expression, diagnostics));
  const word = words.find((candidate) => candidate === keyword);
  if (!word) diagnostics.error(`Invalid ${name}`, `${name} is either ${words.join(" or ")}.`, expression.range);
  return word ?? words[0];
}

/** A name and every step after it, computed keys included. */
export function traversalOf(expression: Expression): { root: string; steps: readonly Step[] } | undefined {
  if (expression.kind === "reference") return expression;
  // The parser takes the name of the `null` provider for the keyword.
  if (isNull(expression)) return { root: "null", steps: [] };
  if (expression.kind !== "access") return undefined;
  const start = traversalOf(expression.source);
  return start && { root: start.root, steps: [...start.steps, ...expression.steps] };
}

export function readTarget(written: Expression, name: string, diagnostics: Diagnostics): Target[] {
  const expression = unquoted(written, diagnostics);
  if (expression.kind === "reference") return [{ reference: expression }];
  if (expression.kind === "access" && expression.source.kind === "reference") {
    const [step, more] = expression.steps;
    if (step?.kind === "index" && !more) return [{ reference: expression.source, key: step.key }];
  }
  if (expression.kind === "invalid") return [];
  const detail = `Each entry of ${name} names a resource, a data source or a module, as in aws_vpc.main or module.network.`;
  diagnostics.error(`Invalid ${name} target`, detail, written.range);
  return [];
}

export function readTargets(list: Expression | undefined, name: string, diagnostics: Diagnostics): Target[] {
  return itemsOf(list, name, diagnostics).flatMap((item) => readTarget(item, name, diagnostics));
}

export function readProviderReference(written: Expression, diagnostics: Diagnostics): ProviderReference | undefined {
  const { range } = written;
  const { root, steps: [alias, key, more] = [] } = traversalOf(unquoted(written, diagnostics)) ?? {};
  if (root !== undefined && !more && alias?.kind !== "index" && key?.kind !== "attribute") {
    return { localName: root, alias: alias?.name, key: key?.key, range };
  }
  const detail = "Name a provider configuration as in aws, aws.east or aws.by_region[each.key].";
  diagnostics.error("Invalid provider configuration reference", detail, range);
  return undefined;
}

function pathStepOf(step: Step): PathStep | undefined {
  if (step.kind === "attribute") return attributeStep(step.name);
  const key = step.key.kind === "literal" ? step.key.value : undefined;
  if (key?.kind === "string") return keyStep(key.value);
  return key?.kind === "number" && typeof key.value === "number" ? indexStep(key.value) : undefined;
}

/** Nothing unless every key is a literal. */
export function pathOf(expression: Expression): Path | undefined {
  if (expression.kind !== "reference") return undefined;
  const steps = expression.steps.map(pathStepOf);
  return steps.every((step) => step !== undefined) ? [attributeStep(expression.root), ...steps] : undefined;
}

export function readPattern(written: Expression, diagnostics: Diagnostics): AddressPattern | undefined {
  const parts = pathOf(asNative(written, diagnostics))?.map((step) =>
    step.kind === "attribute" ? `.${step.name}` : formatKey(step.kind === "key" ? step.name : step.index),
  );
  const pattern = parts && parsePattern(parts.join("").slice(1));
  if (pattern) return pattern;
  const detail = 'Name a resource or a module, with literal keys only, as in aws_vpc.main or module.context["a"].';
  diagnostics.error("Invalid address", detail, written.range);
  return undefined;
}
