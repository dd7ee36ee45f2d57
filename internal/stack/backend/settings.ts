// A backend's arguments, from its block and from `-backend-config`, as plain JSON that leaves out whatever is not set.
import { isDeepStrictEqual } from "node:util";
import type { Config } from "../../config/module.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { fileAndLine, SourceFile, type Range } from "../../diagnostics/source.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { decodeBody } from "../../lang/decode.ts";
import { evaluate, evaluateConstant } from "../../lang/evaluate.ts";
import type { Scope } from "../../lang/scope.ts";
import type { BlockSchema } from "../../schema/schema.ts";
import type { BackendSettings } from "../../state/backend.ts";
import { BACKEND_KINDS, type BackendKind } from "../../state/backends/kinds.ts";
import { parseExpression, parseFile } from "../../syntax/parse.ts";
import type { Body } from "../../syntax/tree.ts";
import { convert } from "../../values/convert.ts";
import { isJsonObject, type Json, type JsonObject } from "../../values/encodings/json-text.ts";
import { valueToJson } from "../../values/encodings/json.ts";
import { hasSensitive } from "../../values/marks.ts";
import { formatType, isPrimitive, listOf, objectOf, type Type } from "../../values/type.ts";
import { isMapping, isWhollyKnown, stringValue, type Value } from "../../values/value.ts";
import type { Files } from "../files.ts";

/** What a folder without a backend block uses. */
export const LOCAL_BACKEND: BackendSettings = { type: "local", config: {} };

export function backendKind(type: string, diagnostics: Diagnostics, range?: Range): BackendKind | undefined {
  const kind = BACKEND_KINDS.get(type);
  if (kind) return kind;
  const detail = `cairn does not support the backend "${type}". It has: ${[...BACKEND_KINDS.keys()].join(", ")}.`;
  diagnostics.error("Unsupported backend", detail, range);
  return undefined;
}

/** What the backend block says. Null where there is none, and nothing after an error. */
export function declaredBackend(config: Config, diagnostics: Diagnostics): BackendSettings | null | undefined {
  const block = config.module.backend;
  if (!block) return null;
  const kind = backendKind(block.type, diagnostics, block.range);
  const decoded = kind && decodeArguments(block.body, block.type, kind, config.staticScope, diagnostics);
  return decoded && { type: block.type, config: decoded };
}

function decodeArguments(
  body: Body,
  type: string,
  { schema }: BackendKind,
  scope: Scope,
  diagnostics: Diagnostics,
): JsonObject | undefined {
  const errors = diagnostics.errorsSeen;
  const value = decodeBody(body, schema, `the ${type} backend`, scope, diagnostics);
  if (diagnostics.errorsSeen > errors) return undefined;
  if (hasSensitive(value)) {
    const detail =
      "A backend's arguments are kept in the data folder and in saved plans, and errors name the state's place. " +
      "Give credentials in the backend's environment variables.";
    return diagnostics.error("Backend config contains sensitive values", detail, body.range);
  }
  for (const { name, expression, range } of body.attributes) {
    const wanted = schema.attributes.get(name)?.type;
    const detail =
      wanted?.kind === "object" && unknownKey(name, evaluate(expression, scope, new Diagnostics()), wanted);
    if (detail) return diagnostics.error(`Unsupported argument in "${name}"`, detail, range);
  }
  if (isWhollyKnown(value)) {
    // A file without such a block must not take away the one in the backend block.
    const isAbsent = (name: string, json: unknown): boolean => schema.blocks.has(name) && isDeepStrictEqual(json, []);
    return Object.fromEntries(Object.entries(withoutUnset(valueToJson(value))).filter((entry) => !isAbsent(...entry)));
  }
  const detail = "A backend's arguments must be known before anything is planned. Use constants, variables and locals.";
  diagnostics.error("Unknown value in the backend's settings", detail, body.range);
  return undefined;
}

/** Where a backend is given as a value, a block such as `workspaces` is an object, and one such as `exec` a list. */
export function argumentType({ attributes, blocks }: BlockSchema, name: string): Type | undefined {
  const inner = blocks.get(name)?.block.attributes;
  if (!inner) return attributes.get(name)?.type;
  const object = objectOf(
    Array.from(inner, ([key, { type }]) => [key, type]),
    new Set(inner.keys()),
  );
  return blocks.get(name)?.nesting === "list" ? listOf(object) : object;
}

/** A conversion drops a key that the type lacks, and the backend would then use another server or other credentials. */
export function unknownKey(name: string, given: Value, wanted: Type): string | undefined {
  if (wanted.kind !== "object" || !isMapping(given)) return undefined;
  const [key] = [...given.entries].find(([each, { kind }]) => kind !== "null" && !wanted.attributes.has(each)) ?? [];
  if (key === undefined) return undefined;
  return `"${name}" has no argument "${key}".${didYouMean(key, wanted.attributes.keys())}`;
}

export function withoutUnset(json: Json): JsonObject {
  return Object.fromEntries(
    Object.entries(isJsonObject(json) ? json : {}).flatMap(([name, value = null]) =>
      value === null ? [] : [[name, isJsonObject(value) ? withoutUnset(value) : value]],
    ),
  );
}

export function sameSettings(a: BackendSettings, b: BackendSettings): boolean {
  return a.type === b.type && isDeepStrictEqual(withoutUnset(a.config), withoutUnset(b.config));
}

/** Each item is `NAME=VALUE` or a file's path, and the later ones win. */
export function readOverrides(
  items: readonly string[],
  type: string,
  kind: BackendKind,
  scope: Scope,
  files: Files,
  diagnostics: Diagnostics,
): JsonObject {
  const parts = items.map((item) => {
    // A connection string without its name may hold a password, and would be quoted as a name or a path.
    if (/^[^=]*:\/\//.test(item)) {
      diagnostics.error(
        "Invalid -backend-config",
        "It takes NAME=VALUE or the path of a file, and this is a bare URL.",
      );
      return {};
    }
    const [, name, text = ""] = /^([^=]*)=(.*)$/s.exec(item) ?? [];
    if (name !== undefined) return fromFlag(name.trim(), text, type, kind, diagnostics);
    return item === "" ? {} : fromFile((found) => files.read(item, found), type, kind, scope, diagnostics);
  });
  return Object.fromEntries(parts.flatMap((part) => Object.entries(part)));
}

/** Such a file usually holds credentials, so its errors name the line without showing it. */
function fromFile(
  read: (found: Diagnostics) => SourceFile | undefined,
  type: string,
  kind: BackendKind,
  scope: Scope,
  diagnostics: Diagnostics,
): JsonObject {
  const found = new Diagnostics();
  const file = read(found);
  const body = file && parseFile(file, found);
  const parsed = body !== undefined && !found.hasErrors;
  const decoded = parsed ? decodeArguments(body, type, kind, scope, found) : undefined;
  for (const { severity, summary, detail, range } of found.all) {
    // What an evaluation says may quote the value, or a password that lacks its quotes.
    const setting = parsed && body.attributes.find(({ expression }) => range && isWithin(range, expression.range));
    const told = setting ? describeSetting(setting.name, kind) : detail;
    diagnostics.add({ severity, summary, detail: range ? `${fileAndLine(range)}: ${told}` : told });
  }
  return decoded ?? {};
}

const isWithin = (inner: Range, outer: Range): boolean =>
  inner.file === outer.file && outer.start <= inner.start && inner.end <= outer.end;

function describeSetting(name: string, { schema }: BackendKind): string {
  const wanted = schema.attributes.get(name)?.type;
  return `"${name}" takes a ${wanted ? formatType(wanted) : "value"} that is known before the plan, with its text in double quotes.`;
}

function fromFlag(
  name: string,
  text: string,
  type: string,
  { schema }: BackendKind,
  diagnostics: Diagnostics,
): JsonObject {
  const wanted = schema.attributes.get(name)?.type;
  const invalid = (detail: string): JsonObject => {
    diagnostics.error("Invalid -backend-config", detail);
    return {};
  };
  if (!wanted)
    return invalid(`The ${type} backend has no argument "${name}".${didYouMean(name, schema.attributes.keys())}`);
  const found = new Diagnostics();
  const given = isPrimitive(wanted)
    ? stringValue(text)
    : evaluateConstant(parseExpression(new SourceFile(name, text), found), found);
  const value = convert(given, wanted);
  if (found.hasErrors || value.kind === "problem")
    return invalid(`"${name}" takes a value of type ${formatType(wanted)}.`);
  const unknown = unknownKey(name, given, wanted);
  return unknown ? invalid(unknown) : withoutUnset({ [name]: valueToJson(value) });
}
