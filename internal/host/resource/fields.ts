// Declares an argument once, for its schema, its type in code, its default, its check and its documentation.
import { didYouMean } from "../../diagnostics/suggest.ts";
import { Failure } from "../../platform/failure.ts";
import { isVariableName } from "../../platform/processes/shell.ts";
import { parsePublicKey } from "../../platform/ssh/known-hosts.ts";
import { blockSchema, type AttributeSchema, type BlockSchema } from "../../schema/schema.ts";
import { isJsonArray, isJsonObject, type Json } from "../../values/encodings/json-text.ts";
import { valueToJson } from "../../values/encodings/json.ts";
import { toDouble } from "../../values/numbers/number.ts";
import { BOOL, listOf, mapOf, NUMBER, setOf, STRING, type Type } from "../../values/type.ts";
import { attributeOf, isWhollyKnown, type Value } from "../../values/value.ts";

/** Completes "The value of NAME ..." for a value that is refused. */
export type Check<T> = (value: T) => string | undefined;

export interface Field<T> {
  readonly schema: AttributeSchema;
  readonly fallback?: T;
  check?(value: NonNullable<T>): string | undefined;
}

export type Fields = Readonly<Record<string, Field<unknown>>>;
export type Arguments<F extends Fields> = { readonly [Name in keyof F]: F[Name] extends Field<infer T> ? T : never };

function optional<T>(type: Type): (description: string, check?: Check<T>) => Field<T | undefined> {
  return (description, check) => ({ schema: { type, optional: true, description }, check });
}

export const text = optional<string>(STRING);
export const number = optional<number>(NUMBER);
export const flag = optional<boolean>(BOOL);
export const texts = optional<readonly string[]>(listOf(STRING));
export const textSet = optional<readonly string[]>(setOf(STRING));
export const textMap = optional<Readonly<Record<string, string>>>(mapOf(STRING));

export function whole(description: string, least: number, most: number): Field<number | undefined> {
  return number(description, (value) =>
    Number.isInteger(value) && value >= least && value <= most
      ? undefined
      : `must be a whole number from ${least} to ${most}`,
  );
}

export function choice<const T extends string>(description: string, words: readonly T[]): Field<T | undefined> {
  const listed = words.map((word) => `"${word}"`).join(" or ");
  return optional<T>(STRING)(description, (word) =>
    words.includes(word) ? undefined : `must be ${listed}.${didYouMean(word, words)}`,
  );
}

export function required<T>(field: Field<T | undefined>): Field<T> {
  return { ...field, schema: { ...field.schema, optional: false, required: true } } as Field<T>;
}

/** The default stays out of state, where the argument is null. */
export function withDefault<T>(fallback: NoInfer<T>, field: Field<T | undefined>): Field<T> {
  const description = `${field.schema.description} Default: \`${JSON.stringify(fallback)}\`.`;
  return { ...field, fallback, schema: { ...field.schema, description } };
}

/** The machine supplies it when the configuration does not. */
export function computed<T>(field: Field<T>): Field<T> {
  return { ...field, schema: { ...field.schema, computed: true } };
}

export function secret<T>(field: Field<T>): Field<T> {
  return { ...field, schema: { ...field.schema, sensitive: true } };
}

/** It takes ephemeral values, and is null in plans and in state. */
export function writeOnly<T>(field: Field<T>): Field<T> {
  return { ...field, schema: { ...field.schema, writeOnly: true } };
}

/** Kept out of plans where the argument `flagName` is false. */
export function hiddenUnless<T>(flagName: string, field: Field<T>): Field<T> {
  return { ...field, schema: { ...field.schema, hiddenUnless: flagName } };
}

export function attributesOf(fields: Fields): Record<string, AttributeSchema> {
  return Object.fromEntries(Object.entries(fields).map(([name, { schema }]) => [name, schema]));
}

export const blockOf = (fields: Fields, description?: string): BlockSchema =>
  blockSchema(attributesOf(fields), {}, description);

const plain = (value: Value): Json => (value.kind === "number" ? toDouble(value.value) : valueToJson(value));

/** An argument that is not wholly known yet is left out, even a required one. Only `config` has the write-only ones. */
export function decode<F extends Fields>(fields: F, object: Value, config = object): Arguments<F> {
  const args: Record<string, unknown> = {};
  for (const name in fields) {
    const value = attributeOf(fields[name]?.schema.writeOnly ? config : object, name);
    if (!value || value.kind === "null") args[name] = fields[name]!.fallback;
    else if (isWhollyKnown(value)) args[name] = plain(value);
  }
  return args as Arguments<F>;
}

function invalid(name: string, complaint: string): Failure {
  const sentence = /[.?]$/.test(complaint) ? complaint : `${complaint}.`;
  return new Failure(`Invalid ${name}`, `The value of ${name} ${sentence}`, name);
}

export function checkFields(fields: Fields, object: Value): Failure[] {
  return Object.entries(fields).flatMap(([name, field]) => {
    const value = attributeOf(object, name);
    if (value?.kind === "null" && field.schema.required) return [invalid(name, "must not be null")];
    if (!value || value.kind === "null" || !isWhollyKnown(value)) return [];
    const json = plain(value)!;
    const complaint = holdsNull(json) ? "must not hold a null" : field.check?.(json);
    return complaint === undefined ? [] : [invalid(name, complaint)];
  });
}

function holdsNull(json: Json): boolean {
  return (isJsonArray(json) || isJsonObject(json)) && Object.values(json).includes(null);
}

/** An unknown value may yet turn out null, so it neither conflicts nor counts as missing. */
export function atMostOne(object: Value, names: readonly string[]): Failure[] {
  const [first, second] = names.filter(
    (name) => isGiven(object, name) && attributeOf(object, name)?.kind !== "unknown",
  );
  if (second === undefined) return [];
  return [new Failure("Conflicting arguments", `Set either ${first} or ${second}, not both.`, second)];
}

/** For an argument that cannot go with the value of another, as in `ensure = "latest"`. */
export function conflict(isPresent: boolean, setting: string, name: string): Failure[] {
  return isPresent ? [new Failure("Conflicting arguments", `With ${setting}, leave ${name} out.`, name)] : [];
}

export function exactlyOne(object: Value, names: readonly string[]): Failure[] {
  if (names.some((name) => isGiven(object, name))) return atMostOne(object, names);
  return [new Failure("Missing argument", `Set one of these: ${names.join(", ")}.`)];
}

/** For an argument that means nothing without another. */
export function goesWith(object: Value, name: string, other: string): Failure[] {
  const isSet = isGiven(object, name) && attributeOf(object, name)?.kind !== "unknown";
  if (!isSet || isGiven(object, other)) return [];
  return [new Failure("Missing argument", `With ${name}, set ${other} too.`, name)];
}

export const isGiven = (object: Value, name: string): boolean => attributeOf(object, name)?.kind !== "null";

export function requiredUnlessAbsent(object: Value, name: string): Failure[] {
  const ensure = attributeOf(object, "ensure");
  const isPresent = ensure?.kind === "null" || (ensure?.kind === "string" && ensure.value !== "absent");
  return isPresent && !isGiven(object, name)
    ? [new Failure("Missing argument", `Set ${name}, or ensure = "absent".`)]
    : [];
}

export function matching(pattern: RegExp, complaint: string): Check<string> {
  return (value) => (pattern.test(value) ? undefined : complaint);
}

export function each(check: Check<string>): Check<readonly string[]> {
  return (values) => values.map(check).find((complaint) => complaint !== undefined);
}

export const withoutNul: Check<string> = (value) =>
  value.includes("\0") ? "must not hold a NUL character" : undefined;

export const notEmpty: Check<string> = (value) => (value === "" ? "must not be empty" : withoutNul(value));

/** Taken as written, it would make a folder named `~`, which is dangerous to remove by hand. */
export const literalPath: Check<string> = (value) =>
  /^~(\/|$)/.test(value) ? 'must not start with "~", since no shell expands it. Write the full path' : notEmpty(value);

export const oneLine: Check<string> = (value) =>
  /(?!\t)\p{Cc}/u.test(value) ? "must be one line, without control characters" : undefined;

export const checkArgv: Check<readonly string[]> = (argv) =>
  argv[0] ? each(withoutNul)(argv) : "must start with the program to run";

/** What the account tools accept and cannot take for an option, a number or a second field. */
export const accountName: Check<string> = matching(
  /^(?!\d+$)[A-Za-z0-9_][A-Za-z0-9_.@-]{0,30}[A-Za-z0-9_.@$-]?$/,
  'must be a name of at most 32 letters, digits, "_", ".", "@" and "-", and start with none of the last three',
);

export const accountNameOrId: Check<string> = (value) =>
  /^\d+$/.test(value) && Number(value) <= LARGEST_ID ? undefined : accountName(value);

export const LARGEST_ID = 2 ** 32 - 2;

export function variables(checkValue: Check<string>): Check<Readonly<Record<string, string>>> {
  return (map) =>
    Object.keys(map).every(isVariableName)
      ? each(checkValue)(Object.values(map))
      : 'must have keys of letters, digits and "_" that do not start with a digit';
}

export const ENSURE = withDefault("present", choice("`present` or `absent`.", ["present", "absent"]));

export const OWNERSHIP = {
  owner: text("A user's name or id.", accountNameOrId),
  group: text("A group's name or id.", accountNameOrId),
};

export const modeField = (description: string): Field<string | undefined> =>
  text(description, matching(/^0?[0-7]{3,4}$/, 'must be three or four octal digits, such as "0644"'));

export const timeoutField = (seconds: number): Field<number> =>
  withDefault(seconds, whole("Seconds that each command may take.", 1, 604_800));

/** A key file ends in a newline, so `file("id.pub")` may too. */
export const publicKey: Check<string> = (key) =>
  oneLine(key.trim()) ??
  (parsePublicKey(key) ? undefined : 'must be a public key as in a .pub file, such as "ssh-ed25519 AAAA..."');
