import { quote } from "../../addresses/quote.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import type { Access, Reference, Step } from "../../syntax/tree.ts";
import { convert } from "../../values/convert.ts";
import { withMarks } from "../../values/marks.ts";
import { formatNumber } from "../../values/numbers/number-text.ts";
import { isWhole, sign, type Num } from "../../values/numbers/number.ts";
import { isCollection, NUMBER, STRING } from "../../values/type.ts";
import { isMapping, UNKNOWN, unknownValue, type Value } from "../../values/value.ts";
import type { Evaluation } from "../evaluation.ts";
import { aType, counted, excerpt } from "../wording.ts";
import { attributeOfKeyedObjects, attributeOfSequence } from "./shape-hints.ts";

/** Why a step leads nowhere. `text` names the value that it was applied to; with `secret`, nothing may be quoted. */
type Miss = (text: string, secret: boolean) => string;

/** Every instance of a block may miss in the same huge map, so only a smaller one is searched for a near name. */
const MOST_CANDIDATES = 1000;

/** Applies the steps of `path` from the one at `from` on. It never looks at more than the element it picks. */
export function applySteps(evaluation: Evaluation, start: Value, path: Reference | Access, from: number): Value {
  let value = start;
  for (let at = from; at < path.steps.length; at++) {
    const step = path.steps[at]!;
    const key = step.kind === "index" ? evaluation.evaluate(step.key) : undefined;
    const next = step.kind === "attribute" ? attribute(value, step.name) : element(value, key!);
    if (typeof next !== "function") value = withMarks(next, value.marks);
    else value = reject(evaluation, path, step, next, (evaluation.concealed | value.marks | (key?.marks ?? 0)) !== 0);
  }
  return value;
}

function reject(evaluation: Evaluation, path: Reference | Access, step: Step, miss: Miss, secret: boolean): Value {
  const detail = (): string => {
    const inSplat = path.kind === "access" && path.source.kind === "splat-item";
    const before = path.range.file.range(path.range.start, step.range.start);
    return miss(inSplat ? "element" : excerpt(before, "value"), secret);
  };
  return evaluation.fail(step.kind === "attribute" ? "Unsupported attribute" : "Invalid index", detail, step.range);
}

function attribute(value: Value, name: string): Value | Miss {
  const { type } = value;
  if (value.kind === "null") return (text) => `${text} is null, so it has no attribute "${name}".`;
  if (type.kind === "dynamic") return UNKNOWN;
  if (type.kind === "object" || type.kind === "map")
    return member(value, name) ?? missingName(value, name, "attribute");
  if (type.kind === "tuple" || isCollection(type)) return (text) => attributeOfSequence(value, text, name);
  return (text) => `${text} is ${aType(type)}, which has no attributes.`;
}

function member(value: Value, name: string): Value | undefined {
  if (isMapping(value)) return value.entries.get(name);
  const { type } = value;
  const memberType = type.kind === "object" ? type.attributes.get(name) : isCollection(type) ? type.element : undefined;
  return memberType && unknownValue(memberType);
}

function missingName(value: Value, name: string, written: Step["kind"]): Miss {
  return (text, secret) => {
    const noun = value.type.kind === "map" || written === "index" ? "key" : "attribute";
    if (secret && written === "index") return `${text} has no such key.`;
    const stated = `${text} has no ${noun} ${quote(name)}.`;
    const names = value.type.kind === "object" ? value.type.attributes : isMapping(value) ? value.entries : new Map();
    const hint = written === "attribute" && attributeOfKeyedObjects(value, text, name, secret);
    if (hint || secret || names.size > MOST_CANDIDATES) return stated + (hint || "");
    return stated + (didYouMean(name, names.keys()) || listNames([...names.keys()]));
  };
}

function listNames(names: readonly string[]): string {
  if (names.length === 0) return " It is empty.";
  return names.length <= 8 ? ` It has ${names.map(quote).join(", ")}.` : "";
}

function element(collection: Value, given: Value): Value | Miss {
  const { type } = collection;
  if (collection.kind === "null") return (text) => `${text} is null, so it has no elements.`;
  if (given.kind === "null") return () => "This index is null.";
  if (type.kind === "dynamic" || given.type.kind === "dynamic") return UNKNOWN;
  const byPosition = type.kind === "list" || type.kind === "tuple";
  if (!byPosition && type.kind !== "map" && type.kind !== "object") return notIndexable(collection);
  const key = convert(given, byPosition ? NUMBER : STRING);
  if (key.kind === "unknown") return isCollection(type) ? unknownValue(type.element) : UNKNOWN;
  if (collection.kind === "unknown" && type.kind === "object" && key.kind === "string") return UNKNOWN;
  if (key.kind === "string") {
    const found = member(collection, key.value);
    // OpenTofu lets a sensitive key pick an object's attribute without making it sensitive.
    if (found) return type.kind === "map" ? withMarks(found, key.marks) : found;
    return given.kind === "number" ? numberForKey(collection, key.value) : missingName(collection, key.value, "index");
  }
  if (key.kind === "number") {
    const found = itemAt(collection, key.value);
    return found ? withMarks(found, key.marks) : missingPosition(collection, key.value);
  }
  return (text) =>
    `${text} is ${aType(type)}, so its index must be a ${byPosition ? "number" : "string"}, not ${aType(given.type)}.`;
}

function itemAt(sequence: Value, position: Num): Value | undefined {
  const { type } = sequence;
  if (sequence.kind === "unknown" && type.kind === "list") return unknownValue(type.element);
  if (typeof position !== "number") return undefined;
  if (sequence.kind === "list" || sequence.kind === "tuple") return sequence.items[position];
  const itemType = type.kind === "tuple" ? type.elements[position] : undefined;
  return itemType && unknownValue(itemType);
}

function notIndexable({ type }: Value): Miss {
  return (text) =>
    type.kind === "set"
      ? `${text} is a set, whose elements have no index or key. Go through it with "for", or write tolist(${text})[0].`
      : `${text} is ${aType(type)}, which has no elements.`;
}

function numberForKey(mapping: Value, key: string): Miss {
  return (text, secret) =>
    `${missingName(mapping, key, "index")(text, secret)} To pick by position, write values(${text})[${secret ? "n" : key}].`;
}

function missingPosition(sequence: Value, position: Num): Miss {
  return (text, secret) => {
    if (secret) return `${text} has no element at this index.`;
    if (!isWhole(position)) return `An index must be a whole number, but this is ${formatNumber(position)}.`;
    if (sign(position) < 0)
      return `An index cannot be negative. For the last element, write ${text}[length(${text}) - 1].`;
    const length =
      sequence.type.kind === "tuple"
        ? sequence.type.elements.length
        : sequence.kind === "list"
          ? sequence.items.length
          : 0;
    const size = length === 0 ? "is empty" : `has ${counted(length, "element")}, numbered from 0`;
    return `${text} ${size}, so it has no element ${formatNumber(position)}.`;
  };
}
