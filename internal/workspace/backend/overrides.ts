// What `-backend-config` adds to a backend block.
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { place, SourceFile } from "../../diagnostics/source.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { evaluateConstant } from "../../lang/evaluate.ts";
import type { Scope } from "../../lang/scope.ts";
import type { BackendKind } from "../../state/backends/kinds.ts";
import { parseExpression, parseFile } from "../../syntax/parse.ts";
import { convert } from "../../values/convert.ts";
import type { JsonObject } from "../../values/encodings/json-text.ts";
import { valueToJson } from "../../values/encodings/json.ts";
import { formatType, isPrimitive } from "../../values/type.ts";
import { stringValue } from "../../values/value.ts";
import { readFile } from "../files.ts";
import { decodeArguments, withoutUnset } from "./settings.ts";

/** Each item is `NAME=VALUE` or a file's path, and the later ones win. */
export function readOverrides(
  items: readonly string[],
  type: string,
  kind: BackendKind,
  scope: Scope,
  diagnostics: Diagnostics,
): JsonObject {
  const parts = items.map((item) => {
    const [, name, text = ""] = /^([^=]*)=(.*)$/s.exec(item) ?? [];
    if (name !== undefined) return fromFlag(name.trim(), text, type, kind, diagnostics);
    return item === "" ? {} : fromFile(item, type, kind, scope, diagnostics);
  });
  return Object.fromEntries(parts.flatMap((part) => Object.entries(part)));
}

/** Such a file usually holds credentials, so its errors name the line without showing it. */
function fromFile(path: string, type: string, kind: BackendKind, scope: Scope, diagnostics: Diagnostics): JsonObject {
  const found = new Diagnostics();
  const file = readFile(path, found);
  const body = file && parseFile(file, found);
  const decoded = body && !found.hasErrors ? decodeArguments(body, type, kind, scope, found) : undefined;
  for (const { severity, summary, detail, range } of found.all) {
    diagnostics.add({ severity, summary, detail: range ? `${place(range)}: ${detail}` : detail });
  }
  return decoded ?? {};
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
  return withoutUnset({ [name]: valueToJson(value) });
}
