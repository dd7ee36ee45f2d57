// The mistakes in a policy that show without a plan. Many of them would otherwise let every change pass.
import type { ProviderSource } from "../addresses/provider.ts";
import type { Policy } from "../config/module.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { judge } from "../evaluator/conditions.ts";
import { evaluate } from "../lang/evaluate.ts";
import { callsIn, comparisonsIn, referencesIn } from "../lang/references.ts";
import { withVariable, type Scope } from "../lang/scope.ts";
import type { ProviderPackage } from "../providers/provider.ts";
import { impliedType } from "../schema/implied-type.ts";
import type { ProviderSchema } from "../schema/schema.ts";
import type { Expression } from "../syntax/tree.ts";
import { DYNAMIC, STRING, type Type } from "../values/type.ts";
import { objectValue, unknownValue } from "../values/value.ts";
import { ACTIONS, fieldOf, FIELDS } from "./change.ts";

/** `scope` has every variable unknown. */
export function checkPolicies(
  policies: readonly Policy[],
  scope: Scope,
  packages: ReadonlyMap<ProviderSource, ProviderPackage>,
  diagnostics: Diagnostics,
): void {
  const schemas = Array.from(packages.values(), ({ schema }) => schema);
  for (const policy of policies) {
    for (const { type, range } of policy.match ?? []) if (type) checkType(type, range, schemas, diagnostics);
    checkActions(policy.condition, diagnostics);
    const errors = diagnostics.errorsSeen;
    const objectType = matchedType(policy, schemas);
    const fields = FIELDS.map(
      (field) => [field, unknownValue(field === "before" || field === "after" ? objectType : STRING)] as const,
    );
    const inner = withVariable(scope, "change", objectValue(fields));
    for (const expression of [policy.condition, policy.errorMessage]) checkReferences(expression, scope, diagnostics);
    if (diagnostics.errorsSeen > errors) continue;
    judge([policy], inner, diagnostics, () => {});
    evaluate(policy.errorMessage, inner, diagnostics);
  }
}

/** A policy may be shared with a stack that has a later provider, so only a name close to another is an error. */
function checkType(type: string, range: Range, schemas: readonly ProviderSchema[], diagnostics: Diagnostics): void {
  if (schemas.some((schema) => schema.resource("managed", type))) return;
  const prefix = `${type.split("_")[0]}_`;
  const related = schemas.flatMap((schema) => schema.typeNames("managed")).filter((name) => name.startsWith(prefix));
  const hint = didYouMean(type, related);
  const detail = `No provider here has the resource type "${type}", so this pattern matches nothing.${hint}`;
  if (hint) diagnostics.error("Invalid pattern", detail, range);
  else if (related.length > 0) diagnostics.warn("A policy names an unknown type", detail, range);
}

/** The type of `before` and `after`, where the patterns all name one resource type. */
function matchedType({ match = [] }: Policy, schemas: readonly ProviderSchema[]): Type {
  const [type, ...others] = new Set(match.map((pattern) => pattern.type));
  const found = type && others.length === 0 ? schemas.flatMap((schema) => schema.resource("managed", type) ?? []) : [];
  return found[0] && found.length === 1 ? impliedType(found[0].block) : DYNAMIC;
}

/** Evaluation alone would miss those in `try`, in `can` and in a branch that is not taken. */
function checkReferences(expression: Expression, scope: Scope, diagnostics: Diagnostics): void {
  for (const reference of referencesIn(expression)) {
    if (reference.root !== "change") scope.resolve(reference, diagnostics);
    const field = fieldOf(reference);
    if (field === undefined || FIELDS.some((known) => known === field)) continue;
    const detail = `change has ${FIELDS.join(", ")}.${didYouMean(field, FIELDS)}`;
    diagnostics.error(`Unsupported attribute "${field}" of change`, detail, reference.range);
  }
}

/** `change.action != "destroy"` holds for every change. */
function checkActions(condition: Expression, diagnostics: Diagnostics): void {
  const isAction = (each: Expression | undefined): boolean => each?.kind === "reference" && fieldOf(each) === "action";
  const compared = [
    ...comparisonsIn(condition).flatMap(({ left, right }) => (isAction(left) ? right : isAction(right) ? left : [])),
    ...callsIn(condition).flatMap(({ name, args: [list, item] }) =>
      name === "contains" && isAction(item) && list?.kind === "tuple" ? list.items : [],
    ),
  ];
  for (const each of compared) {
    const word = each.kind === "literal" && each.value.kind === "string" ? each.value.value : undefined;
    if (word === undefined || ACTIONS.some((action) => action === word)) continue;
    diagnostics.error(`There is no action "${word}"`, `change.action is one of: ${ACTIONS.join(", ")}.`, each.range);
  }
}
