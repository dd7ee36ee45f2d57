// All that a resource block could say about an imported object. A choice of options picks what it does say.
import { compareStrings } from "../addresses/order.ts";
import { blockFormOf } from "../lang/body/layout.ts";
import { holdsOne, membersOf, stepsInto, type Member, type Nested } from "../lifecycle/members.ts";
import type { BlockSchema, Nesting } from "../schema/schema.ts";
import { parseJson } from "../values/encodings/json-text.ts";
import { impliedValue } from "../values/encodings/json.ts";
import { selector } from "../values/path.ts";
import { attributeOf, childrenOf, isMapping, isSequence, type Value } from "../values/value.ts";
import { isLikelySecret } from "./likely-secrets.ts";

/** An argument, or all the nested blocks of one type. */
export interface Entry {
  /** The names from the resource down to it. */
  readonly path: readonly string[];
  readonly name: string;
  /**
   * What a choice holds to have it written. The same place in each nested block is one option, and another where it is
   * blank, so that the options are bounded by the schema and not by the object.
   */
  readonly option: string;
  readonly value: Value;
  readonly required: boolean;
  readonly computed: boolean;
  readonly deprecated: boolean;
  readonly secret: boolean;
  /** The schema calls it so, which it does not for every secret. */
  readonly sensitive: boolean;
  /** What a string holds that is a JSON object or array. */
  readonly document?: Value;
  /** Objects that have entries of their own. They are written as blocks, or else as one argument's value. */
  readonly inner?: { readonly asBlocks: boolean; readonly nesting: Nesting; readonly bodies: readonly Body[] };
}

export interface Body {
  /** Its key, in a map. */
  readonly label?: string;
  readonly entries: readonly Entry[];
}

/** The options that are taken. */
export type Choice = ReadonlySet<string>;

/** The option of writing a document with `jsonencode`. */
export const asDocument = ({ option }: Entry): string => `${option} as JSON`;

/** `object` has no marks. `holdsSecret` finds those that the schema does not know of. */
export function entriesOf(
  schema: BlockSchema,
  object: Value,
  holdsSecret: (value: Value) => boolean,
  outer: readonly string[] = [],
): Entry[] {
  const entries = [...membersOf(schema)].flatMap(([name, member]): Entry[] => {
    const { attribute } = member;
    const [value, path] = [attributeOf(object, name), [...outer, name]];
    if (!value || value.kind === "null" || (attribute && !attribute.optional && !attribute.required)) return [];
    // The legacy SDK calls every id optional, and some providers an ARN. Neither is the user's to choose.
    if (outer.length === 0 && (name === "id" || name === "arn") && attribute?.computed) return [];
    const blank = isBlank(value);
    const nested = blank && attribute ? undefined : nestedIn(member);
    const bodies = nested ? bodiesOf(nested, value, (each) => entriesOf(nested.block, each, holdsSecret, path)) : [];
    if (!attribute && bodies.length === 0) return [];
    const sensitive = attribute?.sensitive === true;
    const secret = !blank && (sensitive || (!nested && (holdsSecret(value) || isLikelySecret(name, value, object))));
    return [
      {
        path,
        name,
        option: path.join(".") + (blank && attribute ? " when blank" : ""),
        value,
        required: attribute ? attribute.required === true : Boolean(schema.blocks.get(name)?.minItems),
        computed: attribute?.computed === true,
        deprecated: (attribute ?? member.nested?.block)?.deprecated === true,
        secret,
        sensitive,
        document: secret ? undefined : documentIn(value),
        inner: nested && !secret ? { asBlocks: !attribute?.nested, nesting: nested.nesting, bodies } : undefined,
      },
    ];
  });
  return entries.sort((a, b) => rankOf(a) - rankOf(b) || compareStrings(a.name, b.name));
}

/** Short arguments come first, then those of several lines, then blocks. */
const rankOf = (entry: Entry): number =>
  isBlock(entry) ? 2 : entry.document || entry.inner || isMapping(entry.value) ? 1 : 0;

export const isBlock = ({ inner }: Entry): boolean => inner?.asBlocks === true;

/** A legacy list of objects is written as blocks, since only there can an attribute be left out. */
function nestedIn({ attribute, nested }: Member): Nested | undefined {
  return nested ?? (attribute && blockFormOf(attribute));
}

function bodiesOf(nested: Nested, value: Value, entriesIn: (object: Value) => Entry[]): Body[] {
  if (holdsOne(nested)) return [{ entries: entriesIn(value) }];
  return stepsInto(value).map(([step, object]) => ({
    label: nested.nesting === "map" ? String(selector(step)) : undefined,
    entries: entriesIn(object),
  }));
}

/** The legacy SDK gives these for what is not set. */
export function isBlank(value: Value): boolean {
  if (isSequence(value) || isMapping(value)) return [...childrenOf(value)].length === 0;
  return value.kind !== "null" && value.kind !== "unknown" && !value.value;
}

function documentIn(value: Value): Value | undefined {
  if (value.kind !== "string" || !/^\s*[[{]/.test(value.value)) return undefined;
  try {
    const document = impliedValue(parseJson(value.value));
    return isBlank(document) ? undefined : document;
  } catch {
    return undefined;
  }
}

export function isWritten({ required, option }: Entry, choice: Choice): boolean {
  return required || choice.has(option);
}

/** Parents first. With a choice, only those that it has written. */
export function everyEntry(entries: readonly Entry[], choice?: Choice): Entry[] {
  return entries.flatMap((entry) =>
    choice && !isWritten(entry, choice)
      ? []
      : [entry, ...(entry.inner?.bodies.flatMap((body) => everyEntry(body.entries, choice)) ?? [])],
  );
}
