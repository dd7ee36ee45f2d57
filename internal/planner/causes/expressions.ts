// Follows a part of an expression's value back to the references and the constants that give it.
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { readDynamicBlock } from "../../lang/body/dynamic-block.ts";
import { forEachElement } from "../../lang/elements.ts";
import { callsIn, partsOf, referencesIn } from "../../lang/references.ts";
import { locationOf } from "../../plan/plan.ts";
import { asTemplate } from "../../syntax/json/forms.ts";
import type { Body, Call, Expression, For, ObjectLiteral, Step, TupleLiteral } from "../../syntax/tree.ts";
import { getOrAdd } from "../../values/maps.ts";
import { isMapping, isSequence, UNKNOWN, type Value } from "../../values/value.ts";
import { ANY, KEYS, partKey, textOf, WHOLE, type Frame, type Part } from "./frame.ts";
import { argumentParts, readsFile } from "./functions.ts";
import type { Found, Shared, Candidate } from "./origins.ts";

const SPLAT_ITEM = "*";

export function trace(expression: Expression, frame: Frame, part: Part, found: Found): void {
  const isPicked = typeof part[0] === "string" && (expression.kind === "object" || expression.kind === "tuple");
  if (!isPicked && isConstant(expression)) return void found.candidates.push(textAt(expression, frame, true));
  switch (expression.kind) {
    case "reference": {
      const whole = below(expression.steps, frame, part, found);
      const bound = frame.bound(expression.root);
      return bound ? bound(whole, found) : frame.surroundings.reference(expression, frame, whole, found);
    }
    case "access":
      return trace(expression.source, frame, below(expression.steps, frame, part, found), found);
    case "splat": {
      const [index = ANY, ...rest] = part;
      if (index === KEYS) return trace(expression.source, frame, part, found);
      const kind = frame.attempt(expression.source)?.type.kind;
      // Anything but a list counts as a list of one.
      const steps: Part =
        kind === "object" || kind === "map" ? [] : [kind === "list" || kind === "tuple" ? index : ANY];
      const item = frame.bind(SPLAT_ITEM, (inner, into) => trace(expression.source, frame, [...steps, ...inner], into));
      return trace(expression.each, item, rest, found);
    }
    case "splat-item":
      return frame.bound(SPLAT_ITEM)?.(part, found);
    case "conditional": {
      const taken = textOf(frame.known(expression.condition));
      trace(expression.condition, frame, WHOLE, found.selector);
      if (taken !== "false") trace(expression.whenTrue, frame, part, found);
      if (taken !== "true") trace(expression.whenFalse, frame, part, found);
      return;
    }
    case "parentheses":
      return trace(expression.inner, frame, part, found);
    case "json-string":
      return trace(asTemplate(expression, new Diagnostics()), frame, part, found);
    case "tuple":
    case "object":
      return traceItems(expression, frame, part, found);
    case "for":
      return traceLoop(expression, frame, part, found);
    case "call":
      return traceCall(expression, frame, part, found);
    default: {
      const passed = expression.kind === "template" && expression.bare ? part : WHOLE;
      for (const operand of partsOf(expression)) trace(operand, frame, passed, found);
    }
  }
}

export function traceBody(
  { attributes, blocks }: Pick<Body, "attributes" | "blocks">,
  frame: Frame,
  found: Found,
): void {
  for (const { expression } of attributes) trace(expression, frame, WHOLE, found);
  for (const block of blocks) {
    const dynamic = block.type === "dynamic" ? readDynamicBlock(block, new Diagnostics()) : undefined;
    if (!dynamic) {
      traceBody(block.body, frame, found);
      continue;
    }
    const { forEach, iterator, content } = dynamic;
    traceOnce(forEach, frame, [KEYS], found.selector);
    if (sizeOfCollection(frame.known(forEach)) === 0) continue;
    const element = ([field, ...rest]: Part, into: Found): void =>
      traceOnce(forEach, frame, field === "key" ? [KEYS] : [ANY, ...rest], into);
    traceBody(content, frame.bind(iterator, element, UNKNOWN), found);
  }
}

/** For a collection that a loop reads at each use of its element. Nested loops would otherwise multiply the work. */
function traceOnce(collection: Expression, frame: Frame, part: Part, found: Found): void {
  const parts = frame.once(collection.range, () => new Map<string, Shared>());
  const explore = (into: Found): void => trace(collection, frame, part, into);
  found.shared.push(getOrAdd(parts, partKey(part), () => ({ explore })));
}

const constants = new WeakMap<Expression, boolean>();

function isConstant(expression: Expression): boolean {
  if (expression.kind === "literal") return true;
  if (expression.kind === "reference" || expression.kind === "access" || expression.kind === "splat") return false;
  const hasNoInput = (): boolean => referencesIn(expression).length === 0 && !callsIn(expression).some(readsFile);
  return expression.kind !== "splat-item" && getOrAdd(constants, expression, hasNoInput);
}

/** The same for all instances of a module, so that they count as one candidate. */
const texts = new WeakMap<Expression, Map<string, Candidate>>();

function textAt(expression: Expression, frame: Frame, hasValue: boolean): Candidate {
  const byOwner = getOrAdd(texts, expression, () => new Map());
  return getOrAdd(byOwner, `${hasValue} ${frame.owner}`, () => ({
    cause: { kind: "edit", subject: frame.owner, location: locationOf(expression.range) },
    depth: frame.module.address.length,
    value: hasValue ? frame.attempt(expression) : undefined,
  }));
}

/** The steps as a part, with `part` below them. */
function below(steps: readonly Step[], frame: Frame, part: Part, found: Found): Part {
  const keys = steps.map((step) => {
    if (step.kind === "attribute") return step.name;
    const isOwnIndex = step.key.kind === "reference" && step.key.root === "count" && !frame.bound("count");
    if (step.key.kind !== "literal" && !isOwnIndex) trace(step.key, frame, WHOLE, found.selector);
    return textOf(frame.known(step.key)) ?? ANY;
  });
  return [...keys, ...part];
}

function traceItems(literal: TupleLiteral | ObjectLiteral, frame: Frame, part: Part, found: Found): void {
  const [key = ANY, ...rest] = part;
  if (typeof key === "string") {
    const items = literal.kind === "tuple" ? undefined : itemsByKey(literal, frame);
    const item = literal.kind === "tuple" ? literal.items[Number(key)] : items?.get(key);
    if (item && rest[0] !== KEYS) return trace(item, frame, rest, found);
    if (item) return (found.candidates.push(textAt(literal, frame, false)), trace(item, frame, rest, found));
    if (items || literal.kind === "tuple") return void found.candidates.push(textAt(literal, frame, false));
  }
  // An item may have been added or taken out.
  found.candidates.push(textAt(literal, frame, false));
  for (const item of literal.items) {
    if ("range" in item) {
      if (key !== KEYS) trace(item, frame, rest, found);
      continue;
    }
    if (item.key.kind !== "literal") trace(item.key, frame, WHOLE, found);
    if (key !== KEYS) trace(item.value, frame, rest, found);
  }
}

/** Nothing if a key is not known. */
function itemsByKey(literal: ObjectLiteral, frame: Frame): Map<string | undefined, Expression> | undefined {
  return frame.once(literal, () => {
    const items = new Map(literal.items.map(({ key, value }) => [textOf(frame.known(key)), value]));
    return items.has(undefined) ? undefined : items;
  });
}

function sizeOfCollection(value: Value | undefined): number | undefined {
  return value && (isSequence(value) ? value.items.length : isMapping(value) ? value.entries.size : undefined);
}

function traceLoop(loop: For, frame: Frame, part: Part, found: Found): void {
  const [key = ANY, ...rest] = part;
  const turns = key === KEYS ? undefined : frame.once(loop, () => turnsOf(loop, frame));
  const picked = typeof key === "string" ? turns?.get(key) : undefined;
  const visit = (inner: Frame, hasValue: boolean): void => {
    if (loop.condition) trace(loop.condition, inner, WHOLE, found.selector);
    if (loop.key && typeof key !== "string") trace(loop.key, inner, WHOLE, found);
    if (hasValue) trace(loop.value, inner, loop.grouped ? rest.slice(1) : rest, found);
  };
  if (picked && rest[0] !== KEYS) return picked.forEach((inner) => visit(inner, true));

  // Where the keys pass through, the element can be told even if it is gone.
  const keepsKeys = loop.key?.kind === "reference" && loop.key.root === loop.keyName && loop.key.steps.length === 0;
  const element = keepsKeys && typeof key === "string" ? key : ANY;
  traceOnce(loop.collection, frame, element === ANY ? [KEYS] : [element, KEYS], found);
  const all = key === ANY && turns && frame.surroundings.affords(turns.size) ? [...turns.values()].flat() : undefined;
  if (all) return all.forEach((inner) => visit(inner, true));
  const isAbsent = turns !== undefined && typeof key === "string";
  visit(bindElement(loop, frame, element, UNKNOWN, UNKNOWN), key !== KEYS && rest[0] !== KEYS && !isAbsent);
}

function bindElement(loop: For, frame: Frame, step: Part[number], key: Value, element: Value): Frame {
  const { collection, keyName, valueName } = loop;
  const outer = keyName === undefined ? frame : frame.bind(keyName, () => {}, key);
  return outer.bind(valueName, (part, found) => traceOnce(collection, frame, [step, ...part], found), element);
}

/** By each key of a loop's result, the turns that give it. Nothing if that cannot be told, or costs too much. */
function turnsOf(loop: For, frame: Frame): Map<string, Frame[]> | undefined {
  const collection = frame.known(loop.collection);
  const size = sizeOfCollection(collection);
  if (!collection || size === undefined || !frame.surroundings.affords(size)) return undefined;
  const turns = new Map<string, Frame[]>();
  let isKnown = true;
  forEachElement(collection, (key, element) => {
    const inner = bindElement(loop, frame, collection.kind === "set" ? ANY : (textOf(key) ?? ANY), key, element);
    const isKept = loop.condition ? textOf(inner.known(loop.condition)) : "true";
    if (isKept === "false") return;
    const result = loop.key ? textOf(inner.known(loop.key)) : String(turns.size);
    if (isKept === undefined || result === undefined) isKnown = false;
    else getOrAdd(turns, result, () => []).push(inner);
  });
  return isKnown ? turns : undefined;
}

function traceCall(call: Call, frame: Frame, part: Part, found: Found): void {
  const [first] = call.args;
  const file = first && readsFile(call) ? textOf(frame.known(first)) : undefined;
  if (file !== undefined) {
    const cause = { kind: "file", subject: file.replace(/^(\.\/)+/, "") } as const;
    found.candidates.push(
      getOrAdd(
        getOrAdd(texts, call, () => new Map()),
        file,
        () => ({ cause, depth: 0 }),
      ),
    );
  }
  const parts = argumentParts(call, frame, part);
  for (const [at, argument] of call.args.entries()) {
    const wanted = parts ? parts[at] : WHOLE;
    if (wanted === "selector") trace(argument, frame, WHOLE, found.selector);
    else if (wanted && (at > 0 || file === undefined)) trace(argument, frame, wanted, found);
  }
}
