import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { sourceText, type SourceFile } from "../diagnostics/source.ts";
import { jsonBody } from "./json/forms.ts";
import { readJson } from "./json/parse.ts";
import { readBody } from "./native/body.ts";
import { readWhole } from "./native/fragments.ts";
import { Parser } from "./native/parser.ts";
import type { Body, Expression } from "./tree.ts";

/** After an error, the body holds what could still be read. */
export function parseFile(file: SourceFile, diagnostics: Diagnostics, isJson = file.name.endsWith(".json")): Body {
  const start = file.range(0, 0);
  if (isJson) return jsonBody(readJson(file, diagnostics), start, diagnostics);
  const body = readBody(new Parser(file, "body", diagnostics), start, 0);
  for (const { range, headerRange } of body.blocks) file.addBlock(range.start, range.end, sourceText(headerRange));
  return body;
}

export function parseExpression(file: SourceFile, diagnostics: Diagnostics): Expression {
  return readWhole(file, "expression", diagnostics);
}

/** The whole file is the template, with no quotes around it and no backslash escapes. */
export function parseTemplate(file: SourceFile, diagnostics: Diagnostics): Expression {
  return readWhole(file, "template", diagnostics);
}
