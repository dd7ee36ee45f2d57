// Native syntax as JSON. hcl2json does the conversion, and each argument that it gives is checked against the source.
import { causeOf, Diagnostics } from "../../diagnostics/diagnostic.ts";
import { SourceFile } from "../../diagnostics/source.ts";
import { readJson } from "../../syntax/json/parse.ts";
import { parseFile } from "../../syntax/parse.ts";
import type { Attribute, Block, Body } from "../../syntax/tree.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject } from "../../values/encodings/json-text.ts";
import { valueToJson } from "../../values/encodings/json.ts";
import { evaluateConstant } from "../evaluate.ts";
import { CANNOT_CONVERT, checkGrouping, groupsOf } from "./grouping.ts";
import { meaningOf } from "./meaning.ts";
import { readingAt } from "./places.ts";

/** The content of a `.tf.json` file that means what the file does. Nothing where there is none, which is reported. */
export async function fileAsJson(file: SourceFile, diagnostics: Diagnostics): Promise<JsonObject | undefined> {
  const errors = diagnostics.errorsSeen;
  const failed = (): boolean => diagnostics.errorsSeen > errors;
  const body = parseFile(file, diagnostics);
  if (!failed()) checkGrouping(body, true, diagnostics);
  if (failed()) return undefined;
  const { parse } = await import("@cdktf/hcl2json");
  const converted = await parse(file.name, file.text).catch((error: unknown) =>
    diagnostics.error(CANNOT_CONVERT, `hcl2json gave up: ${causeOf(error)}`, body.range),
  );
  const json = converted && bodyAsJson(body, converted, "", diagnostics);
  return json && !failed() ? json : undefined;
}

const property = (json: Json | undefined, name: string): Json | undefined =>
  isJsonObject(json) && Object.hasOwn(json, name) ? json[name] : undefined;

/** The library sorts properties by name. They go back into the order of the source. */
function bodyAsJson(
  { attributes, blocks }: Body,
  converted: Json | undefined,
  path: string,
  diagnostics: Diagnostics,
): JsonObject {
  const nest = (group: readonly Block[], json: Json | undefined, depth: number): Json => {
    if (depth > group[0]!.labels.length) {
      const bodies = isJsonArray(json) ? json : [];
      return group.map(({ type, body }, at) => bodyAsJson(body, bodies[at], `${path}${type}.`, diagnostics));
    }
    return Object.fromEntries(entriesOf(group, json, depth));
  };
  const entriesOf = (group: readonly Block[], json: Json | undefined, depth: number): [string, Json][] =>
    Array.from(groupsOf(group, depth), ([key, members]) => [key, nest(members, property(json, key), depth + 1)]);

  const values = attributes.map((attribute): [string, Json] => {
    const { name } = attribute;
    return [name, argumentAsJson(attribute, property(converted, name), path + name, diagnostics)];
  });
  return Object.fromEntries([...values, ...entriesOf(blocks, converted, 0)]);
}

function argumentAsJson(
  { name, expression, range }: Attribute,
  json: Json | undefined,
  path: string,
  diagnostics: Diagnostics,
): Json {
  const reading = readingAt(path, range.file.name);
  const rereading = new Diagnostics();
  const reread = readJson(new SourceFile(name, JSON.stringify(json) ?? ""), rereading);
  const [meant, got] = [expression, reread].map((each) => meaningOf(each, rereading, reading === "native"));
  if (json === undefined || rereading.hasErrors || meant !== got) {
    const detail = `hcl2json would change the value of "${name}", as it does by rounding a long number. Write such a number in quotes, or this expression in a simpler form.`;
    diagnostics.error(CANNOT_CONVERT, detail, expression.range);
    return null;
  }
  if (reading === "constant") return valueToJson(evaluateConstant(expression, diagnostics));
  return reading === "native" ? withoutInterpolation(json) : json;
}

function withoutInterpolation(json: Json): Json {
  if (typeof json === "string") return json.replace(/^\$\{(.*)\}$/s, "$1");
  if (isJsonArray(json)) return json.map(withoutInterpolation);
  if (!isJsonObject(json)) return json;
  return Object.fromEntries(Object.entries(json).map(([key, item]) => [key, withoutInterpolation(item ?? null)]));
}
