import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { AttributeSchema, NestedAttributes } from "../../schema/schema.ts";
import { convert } from "../../values/convert.ts";
import { getOrAdd } from "../../values/maps.ts";
import { deepMarks } from "../../values/marks.ts";
import { attributeStep, formatPath, indexStep, keyStep, type Path } from "../../values/path.ts";
import { objectOf, type Type } from "../../values/type.ts";
import { EPHEMERAL, isMapping, isSequence, unknownValue, type Value } from "../../values/value.ts";
import { rangeInExpression } from "../path-range.ts";
import { blockFormOf, type Argument } from "./layout.ts";
import { isSettable } from "./names.ts";

interface Fault {
  readonly summary: string;
  /** Completes a sentence that starts with the argument's name. */
  readonly complaint: string;
  readonly path: Path;
}

const constraints = new WeakMap<NestedAttributes, Type>();

/** The type to convert to. A nested attribute that is not required may be left out. */
function constraintOf({ type, nested }: AttributeSchema): Type {
  if (!nested) return type;
  return getOrAdd(constraints, nested, () => {
    const attributes = [...nested.attributes];
    const element = objectOf(
      attributes.map(([name, attribute]) => [name, constraintOf(attribute)]),
      new Set(attributes.flatMap(([name, { required }]) => (required ? [] : [name]))),
    );
    return nested.nesting === "single" ? element : { kind: nested.nesting, element };
  });
}

/** JSON spells the two forms of a legacy list of objects alike, so it may leave out what a block may. */
function asBlocks(type: Type): Type {
  if ((type.kind !== "list" && type.kind !== "set") || type.element.kind !== "object") return type;
  const { attributes } = type.element;
  const inner = Array.from(attributes, ([name, each]) => [name, asBlocks(each)] as const);
  return { kind: type.kind, element: objectOf(inner, new Set(attributes.keys())) };
}

/** An argument's value in the type of its schema; an unknown one after an error. */
export function settleArgument(
  argument: Argument,
  given: Value,
  allowEphemeral: boolean,
  diagnostics: Diagnostics,
): Value {
  const { attribute, schema, owner } = argument;
  const value = convert(given, attribute.json && blockFormOf(schema) ? asBlocks(schema.type) : constraintOf(schema));
  const fault: Fault | undefined =
    value.kind === "problem"
      ? {
          summary: "Incorrect attribute value type",
          complaint: `has the wrong type: ${value.message}`,
          path: value.path,
        }
      : findFault(schema, value, allowEphemeral, []);
  if (!fault) return value as Value;
  const subject = formatPath([attributeStep(attribute.name), ...fault.path]);
  const advice = value.kind === "problem" && fault.path.length === 0 ? shapeAdvice(argument, given) : "";
  diagnostics.error(
    fault.summary,
    `${subject} of ${owner} ${fault.complaint}.${advice}`,
    rangeInExpression(attribute.expression, fault.path),
  );
  return unknownValue(schema.type);
}

/** One value where a list of them belongs, as in `command = "make"`. */
function shapeAdvice({ attribute, schema: { type } }: Argument, given: Value): string {
  const isOneOfThem = (type.kind === "list" || type.kind === "set") && type.element.kind === given.kind;
  return isOneOfThem ? ` Write it in brackets: ${attribute.name} = [..., ...]` : "";
}

export const EPHEMERAL_FAULT = {
  summary: "Invalid use of an ephemeral value",
  complaint: "is kept in the plan and the state, so it cannot be ephemeral. Only a write-only argument can",
} as const;

function findFault(schema: AttributeSchema, value: Value, allowEphemeral: boolean, path: Path): Fault | undefined {
  if (value.kind === "null" && schema.required) {
    return { summary: "Missing required argument", complaint: "is required, so it must not be null", path };
  }
  if (value.kind !== "null" && value.kind !== "unknown" && !isSettable(schema)) {
    return {
      summary: "Read-only attribute",
      complaint: "is decided by the provider and cannot be set. Remove it",
      path,
    };
  }
  const allowed = allowEphemeral || schema.writeOnly === true;
  const { nested } = schema;
  if (!allowed && (nested ? value.marks : deepMarks(value)) & EPHEMERAL) return { ...EPHEMERAL_FAULT, path };
  if (!nested) return undefined;
  for (const [object, at] of objectsIn(nested, value, path)) {
    if (!allowed && object.marks & EPHEMERAL) return { ...EPHEMERAL_FAULT, path: at };
    for (const [name, inner] of isMapping(object) ? object.entries : []) {
      const fault = findFault(nested.attributes.get(name)!, inner, allowed, [...at, attributeStep(name)]);
      if (fault)
        return value.marks || value.kind === "set" ? { ...fault, path: [...path, attributeStep(name)] } : fault;
    }
  }
  return undefined;
}

function objectsIn({ nesting }: NestedAttributes, value: Value, path: Path): [Value, Path][] {
  if (nesting === "single") return [[value, path]];
  if (isSequence(value)) return value.items.map((item, at) => [item, [...path, indexStep(at)]]);
  return isMapping(value) ? Array.from(value.entries, ([key, item]) => [item, [...path, keyStep(key)]]) : [];
}
