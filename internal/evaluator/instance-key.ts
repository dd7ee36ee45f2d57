import type { InstanceKey } from "../addresses/resource.ts";
import type { Repetition } from "../config/module.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { evaluate } from "../lang/evaluate.ts";
import type { Scope } from "../lang/scope.ts";
import type { Expression } from "../syntax/tree.ts";
import { convert } from "../values/convert.ts";
import { NUMBER, STRING } from "../values/type.ts";
import { answered } from "./providers/functions.ts";

/** The key in an address such as `a.b[each.key]`, of the kind that the block has. Nothing after an error. */
export async function evaluateKey(
  expression: Expression,
  repetition: Repetition | undefined,
  scope: Scope,
  diagnostics: Diagnostics,
): Promise<InstanceKey> {
  return answered(() => {
    const errors = diagnostics.errorsSeen;
    const counted = repetition?.kind === "count";
    const key = convert(evaluate(expression, scope, diagnostics), counted ? NUMBER : STRING);
    if (key.kind === "string" && !key.marks) return key.value;
    if (key.kind === "number" && !key.marks && typeof key.value === "number") return key.value;
    if (diagnostics.errorsSeen > errors) return undefined;
    const detail = `The key must be a ${counted ? "whole number" : "string"} that is known during the plan, and is neither sensitive nor ephemeral.`;
    diagnostics.error("Invalid instance key", detail, expression.range);
    return undefined;
  });
}
