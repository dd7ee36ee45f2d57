// Which blocks depend on which, as far as plan JSON tells. It leaves out local values, so a link that is new and
// leads through one is missed.
import { isJsonArray, isJsonObject, type Json, type JsonObject } from "../../values/encodings/json-text.ts";
import { getOrAdd } from "../../values/maps.ts";
import { fieldOf, fieldsOf, itemsOf, textOf, textsOf } from "./json-shapes.ts";

/** A module of `configuration`. */
export interface Scope {
  /** Empty, or ending in a dot. */
  readonly prefix: string;
  readonly module: JsonObject;
  readonly caller?: { readonly scope: Scope; readonly call: JsonObject };
}

export const withoutKeys = (address: string): string => address.replace(/\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\]/g, "");

/** Every reference in an expression, or in a tree of them. */
export function referencesIn(json: Json | undefined): string[] {
  if (isJsonArray(json)) return json.flatMap(referencesIn);
  if (!isJsonObject(json) || "constant_value" in json) return [];
  return isJsonArray(json.references) ? textsOf(json.references) : Object.values(json).flatMap(referencesIn);
}

function ownReferences(block: JsonObject): string[] {
  return [
    ...referencesIn([block.count_expression ?? null, block.for_each_expression ?? null]),
    ...textsOf(block.depends_on),
  ];
}

export function rootScope(plan: JsonObject): Scope {
  return { prefix: "", module: fieldsOf(fieldsOf(plan.configuration).root_module) };
}

export function childOf(scope: Scope, name: string): Scope {
  const call = fieldsOf(fieldOf(scope.module.module_calls, name));
  return { prefix: `${scope.prefix}module.${name}.`, module: fieldsOf(call.module), caller: { scope, call } };
}

/** By the address of a block without keys, the blocks that it depends on. */
export function blockLinks(plan: JsonObject): Map<string, Set<string>> {
  const links = new Map<string, Set<string>>();
  const linksOf = (block: string): Set<string> => getOrAdd(links, block, () => new Set());

  const configured = (scope: Scope): void => {
    for (const resource of itemsOf(scope.module.resources).map(fieldsOf)) {
      const [found, seen] = [linksOf(scope.prefix + (textOf(resource.address) ?? "")), new Set<string>()];
      follow([...referencesIn(resource.expressions), ...ownReferences(resource)], scope, found, seen);
      for (let at = scope.caller; at; at = at.scope.caller) follow(ownReferences(at.call), at.scope, found, seen);
    }
    for (const name of Object.keys(fieldsOf(scope.module.module_calls))) configured(childOf(scope, name));
  };
  const stored = (module: JsonObject): void => {
    for (const { address, depends_on: blocks } of itemsOf(module.resources).map(fieldsOf)) {
      const found = linksOf(withoutKeys(textOf(address) ?? ""));
      for (const block of textsOf(blocks)) found.add(block);
    }
    for (const child of itemsOf(module.child_modules)) stored(fieldsOf(child));
  };

  configured(rootScope(plan));
  stored(fieldsOf(fieldsOf(fieldsOf(plan.prior_state).values).root_module));
  return links;
}

/** Adds the resources that references lead to, through variables and outputs. */
function follow(references: readonly string[], scope: Scope, found: Set<string>, seen: Set<string>): void {
  for (const reference of references.map(withoutKeys)) {
    if (seen.has(scope.prefix + reference)) continue;
    seen.add(scope.prefix + reference);
    const [root = "", name = "", output] = reference.split(".");
    if (root === "var" && scope.caller) {
      follow(referencesIn(fieldOf(scope.caller.call.expressions, name)), scope.caller.scope, found, seen);
    } else if (root === "module" && output !== undefined) {
      const child = childOf(scope, name);
      follow(referencesIn(fieldsOf(fieldOf(child.module.outputs, output)).expression), child, found, seen);
    } else {
      found.add(scope.prefix + reference);
    }
  }
}
