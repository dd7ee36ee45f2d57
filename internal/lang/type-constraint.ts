import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { asNative } from "../syntax/json/forms.ts";
import type { Call, Expression } from "../syntax/tree.ts";
import { convert, inKindOf } from "../values/convert.ts";
import { onceIfLarge } from "../values/large.ts";
import { withMarks } from "../values/marks.ts";
import { describeProblem, type Problem } from "../values/problem.ts";
import { BOOL, DYNAMIC, formatType, NUMBER, objectOf, STRING, tupleOf, type Type } from "../values/type.ts";
import { isMapping, isSequence, objectValue, tupleValue, type Value } from "../values/value.ts";

/** Evaluates the default of an optional attribute. It is passed in, since the evaluator reads types too. */
type Constant = (expression: Expression, diagnostics: Diagnostics) => Value;

/** A variable's `type`. */
export interface TypeConstraint {
  readonly type: Type;
  /** Absent when no `optional` anywhere in the type has a default. */
  readonly defaults?: Defaults;
}

/** The defaults of one type. They mirror its shape, and leave out every part that has none. */
interface Defaults {
  /** Of an object's own attributes. */
  readonly values?: ReadonlyMap<string, Value>;
  /** Inside an object's attributes or a tuple's elements. */
  readonly members?: ReadonlyMap<string | number, Defaults>;
  /** Inside every element of a collection. */
  readonly element?: Defaults;
}

const KEYWORDS = new Map<string, Type>([
  ["string", STRING],
  ["number", NUMBER],
  ["bool", BOOL],
  ["any", DYNAMIC],
]);

const EXAMPLES = new Map([
  ["list", "list(string)"],
  ["set", "set(string)"],
  ["map", "map(string)"],
  ["tuple", "tuple([string, number])"],
  ["object", "object({ name = string })"],
]);

const FOREIGN_NAMES = new Map([
  ["int", "number"],
  ["integer", "number"],
  ["float", "number"],
  ["boolean", "bool"],
  ["str", "string"],
  ["array", "list"],
  ["dict", "map"],
]);

const ANY: TypeConstraint = { type: DYNAMIC };

export function readTypeConstraint(
  written: Expression,
  diagnostics: Diagnostics,
  constant: Constant,
): TypeConstraint | undefined {
  const errors = diagnostics.errorsSeen;
  const expression = asNative(written, diagnostics);
  if (expression.kind === "invalid") return undefined;
  // Only as the whole type do these two stand without an element type.
  const name = keywordOf(expression);
  if (name === "list" || name === "map") return { type: { kind: name, element: DYNAMIC } };
  const constraint = read(expression, diagnostics, constant);
  return diagnostics.errorsSeen > errors ? undefined : constraint;
}

function keywordOf(expression: Expression): string | undefined {
  return expression.kind === "reference" && expression.steps.length === 0 ? expression.root : undefined;
}

function reject(detail: string, { range }: Expression, diagnostics: Diagnostics): TypeConstraint {
  diagnostics.error("Invalid type specification", detail, range);
  return ANY;
}

function read(expression: Expression, diagnostics: Diagnostics, constant: Constant): TypeConstraint {
  if (expression.kind === "parentheses") return read(expression.inner, diagnostics, constant);
  if (expression.kind === "literal" && expression.value.kind === "string") {
    return rejectQuoted(expression.value.value, expression, diagnostics);
  }
  const name = expression.kind === "call" ? expression.name : keywordOf(expression);
  if (name === undefined) {
    return reject("A type is a keyword, as in string, or a call, as in list(string).", expression, diagnostics);
  }
  const [type, example] = [KEYWORDS.get(name), EXAMPLES.get(name)];
  if (type) {
    return expression.kind === "call" ? reject(`Write ${name} without arguments.`, expression, diagnostics) : { type };
  }
  if (example === undefined) return reject(describeUnknownName(name), expression, diagnostics);
  const inner =
    expression.kind === "call" && expression.args.length === 1 && !expression.expandLast && expression.args[0];
  const constraint = inner && construct(name, inner, diagnostics, constant);
  return constraint || reject(`${name} takes one argument, as in ${example}.`, expression, diagnostics);
}

function describeUnknownName(name: string): string {
  if (name === "optional") return "Only an object's attribute can be optional: object({ name = optional(string) })";
  const meant = FOREIGN_NAMES.get(name);
  const hint = meant ? ` Did you mean "${meant}"?` : didYouMean(name, [...KEYWORDS.keys(), ...EXAMPLES.keys()]);
  return `There is no type named "${name}".${hint}`;
}

/** In Terraform 0.11, types had quotes, and lists and maps were meant to hold strings. */
function rejectQuoted(text: string, { range }: Expression, diagnostics: Diagnostics): TypeConstraint {
  const meant = KEYWORDS.has(text) ? text : text === "list" || text === "map" ? `${text}(any)` : undefined;
  diagnostics.add({
    severity: "error",
    summary: "Invalid quoted type constraint",
    detail: `Write a type without quotes: ${meant ?? "list(string)"}`,
    range,
    fix: meant === undefined ? undefined : [{ range, text: meant }],
  });
  return ANY;
}

function construct(
  name: string,
  inner: Expression,
  diagnostics: Diagnostics,
  constant: Constant,
): TypeConstraint | undefined {
  if (name === "list" || name === "set" || name === "map") {
    const { type, defaults } = read(inner, diagnostics, constant);
    return { type: { kind: name, element: type }, defaults: defaults && { element: defaults } };
  }
  if (name === "object") return inner.kind === "object" ? readObject(inner.items, diagnostics, constant) : undefined;
  if (inner.kind !== "tuple") return undefined;
  const elements = inner.items.map((item) => read(item, diagnostics, constant));
  const members = new Map(elements.flatMap(({ defaults }, at) => (defaults ? [[at, defaults] as const] : [])));
  return { type: tupleOf(elements.map(({ type }) => type)), defaults: members.size > 0 ? { members } : undefined };
}

function readObject(
  items: readonly { key: Expression; value: Expression }[],
  diagnostics: Diagnostics,
  constant: Constant,
): TypeConstraint {
  const attributes = new Map<string, Type>();
  const optional = new Set<string>();
  const values = new Map<string, Value>();
  const members = new Map<string, Defaults>();
  for (const { key, value } of items) {
    if (key.kind !== "literal" || key.value.kind !== "string" || key.range.file.text[key.range.end - 1] === '"') {
      reject("An attribute is named without quotes, as in object({ name = string }).", key, diagnostics);
      continue;
    }
    const name = key.value.value;
    const modifier = value.kind === "call" && value.name === "optional" ? value : undefined;
    const { constraint, fallback } = modifier
      ? readOptional(modifier, diagnostics, constant)
      : { constraint: read(value, diagnostics, constant) };
    attributes.set(name, constraint.type);
    if (modifier) optional.add(name);
    if (fallback) values.set(name, fallback);
    if (constraint.defaults) members.set(name, constraint.defaults);
  }
  return {
    type: objectOf(attributes, optional),
    defaults: values.size + members.size > 0 ? { values, members } : undefined,
  };
}

function readOptional(
  call: Call,
  diagnostics: Diagnostics,
  constant: Constant,
): { constraint: TypeConstraint; fallback?: Value } {
  const [type, written] = call.args;
  if (!type || call.args.length > 2) {
    const detail = 'optional takes a type and perhaps a default, as in optional(string, "text").';
    return { constraint: reject(detail, call, diagnostics) };
  }
  const constraint = read(type, diagnostics, constant);
  const fallback = written && convert(constant(written, diagnostics), constraint.type);
  if (fallback?.kind !== "problem") return { constraint, fallback };
  const detail = `This default is not of the type ${formatType(constraint.type)}: ${describeProblem(fallback)}.`;
  diagnostics.error("Invalid default value for optional attribute", detail, written!.range);
  return { constraint };
}

/** Fills in the defaults of optional attributes, and then converts. */
export function applyConstraint(value: Value, { type, defaults }: TypeConstraint): Value | Problem {
  return convert(withDefaults(value, defaults), type);
}

/** A default takes the place of a missing or null attribute. An object that is itself null gets none. */
function withDefaults(value: Value, defaults: Defaults | undefined): Value {
  return defaults ? fillDefaults(value, defaults) : value;
}

const fillDefaults = onceIfLarge((value: Value, defaults: Defaults): Value => {
  const inside = (at: string | number): Defaults | undefined => defaults.element ?? defaults.members?.get(at);
  const like = (filled: Value): Value => withMarks(inKindOf(value, filled), value.marks);
  if (isSequence(value) && value.items.length > 0) {
    return like(tupleValue(value.items.map((item, at) => withDefaults(item, inside(at)))));
  }
  if (!isMapping(value)) return value;
  const entries = new Map(Array.from(value.entries, ([key, item]) => [key, withDefaults(item, inside(key))]));
  for (const [name, fallback] of defaults.values ?? []) {
    if ((entries.get(name)?.kind ?? "null") === "null") entries.set(name, withDefaults(fallback, inside(name)));
  }
  return entries.size === 0 ? value : like(objectValue(entries));
});
