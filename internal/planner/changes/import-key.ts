// How an import block names its object: by `id`, or by `identity`.
import type { Import } from "../../config/module.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { evaluate } from "../../lang/evaluate.ts";
import type { Scope } from "../../lang/scope.ts";
import type { ImportKey } from "../../providers/provider.ts";
import type { IdentitySchema } from "../../schema/schema.ts";
import { convert } from "../../values/convert.ts";
import { valueToJson } from "../../values/encodings/json.ts";
import { deepMarks } from "../../values/marks.ts";
import { describeProblem } from "../../values/problem.ts";
import { objectOf, STRING } from "../../values/type.ts";
import { isMapping, isWhollyKnown, type Value } from "../../values/value.ts";

/** Nothing after an error. */
export function importKeyOf(
  { to, by, expression }: Import,
  schema: IdentitySchema | undefined,
  scope: Scope,
  diagnostics: Diagnostics,
): ImportKey | undefined {
  const errors = diagnostics.errorsSeen;
  const value = evaluate(expression, scope, diagnostics);
  if (diagnostics.errorsSeen > errors) return undefined;
  const key = by === "id" ? byId(value) : byIdentity(value, to.type, schema);
  return typeof key === "string" ? diagnostics.error(`Invalid import ${by}`, key, expression.range) : key;
}

function byId(given: Value): ImportKey | string {
  const value = convert(given, STRING);
  if (value.kind === "string" && !value.marks && value.value !== "") return { id: value.value };
  return "The id must be a string that is known during the plan, and is not empty, sensitive or ephemeral.";
}

function byIdentity(given: Value, type: string, schema: IdentitySchema | undefined): ImportKey | string {
  if (!schema) return `The provider gives ${type} no identity. Import it by id instead.`;
  if (!isMapping(given) || !isWhollyKnown(given) || deepMarks(given)) {
    return "The identity must be an object that is known during the plan, and is not sensitive or ephemeral.";
  }
  const names = [...schema.type.attributes.keys()];
  // A misspelt region or account would otherwise fall back to the provider's, and name another object.
  const stray = [...given.entries.keys()].find((name) => !names.includes(name));
  if (stray !== undefined)
    return `The identity of ${type} has ${names.join(", ")}, and no "${stray}".${didYouMean(stray, names)}`;
  const missing = schema.required.find((name) => (given.entries.get(name)?.kind ?? "null") === "null");
  if (missing !== undefined) return `The identity of ${type} needs "${missing}".`;
  const value = convert(given, objectOf(schema.type.attributes, new Set(names)));
  if (value.kind === "problem") return `It does not fit the identity of ${type}: ${describeProblem(value)}.`;
  return { identity: valueToJson(value, schema.type) };
}
