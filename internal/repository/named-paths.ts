// The files and folders that a stack's configuration names, as far as that can be told before the plan.
import { posix, resolve } from "node:path";
import { configsOf, isLocal } from "../config/tree.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { evaluate } from "../lang/evaluate.ts";
import { partsOf } from "../lang/references.ts";
import type { Scope } from "../lang/scope.ts";
import type { Body, Expression } from "../syntax/tree.ts";
import { convert } from "../values/convert.ts";
import { textsIn } from "../values/secrets.ts";
import { STRING } from "../values/type.ts";
import { textOf } from "./declarations.ts";
import type { Discovered } from "./discover.ts";
import type { Checkout } from "./open.ts";
import { bodiesOf, REMOTE_STATE } from "./remote-reads.ts";

const READS_A_PATH = /^(core::)?(file\w*|templatefile)$/;

/** Any argument may be a path that its provider reads, so a text counts if it leads out of a folder. */
const LEADS_OUT = /(^|\/)\.\.(\/|$)/;

/** From the stack's folder. A path too many only selects a stack that then has no changes. */
export function pathsNamedBy({ folder, declared }: Discovered, checkout: Checkout): string[] {
  const { config, inputs } = folder;
  const inModules = configsOf(config)
    .filter(isLocal)
    .flatMap((each) => bodiesOf(each, folder, checkout).flatMap((body) => pathsInBody(body, each.staticScope)));
  const inVariables = Array.from(config.module.variables.values(), (variable) =>
    inputs.given(variable, new Diagnostics()),
  )
    .flatMap((value) => (value ? textsIn(value) : []))
    .filter((text) => LEADS_OUT.test(text));
  const inDeclaration = (declared?.block.body.attributes ?? [])
    .filter(({ name }) => name === "for_each" || name === "variables")
    .flatMap(({ expression }) => (declared ? pathsIn(expression, declared.scope) : []))
    .map((path) => resolve(checkout.directory, path));
  return [...inModules, ...inVariables, ...inDeclaration];
}

/** A module's source and the place of a state are followed in other ways. */
function pathsInBody({ attributes, blocks }: Body, scope: Scope, blockType?: string): string[] {
  return [
    ...attributes.flatMap(({ name, expression }) =>
      blockType === "module" && name === "source" ? [] : pathsIn(expression, scope),
    ),
    ...blocks.flatMap(({ type, labels, body }) =>
      type === "backend" || (type === "data" && labels[0]?.name === REMOTE_STATE) ? [] : pathsInBody(body, scope, type),
    ),
  ];
}

function pathsIn(expression: Expression, scope: Scope): string[] {
  const inAll = (parts: readonly (Expression | undefined)[]): string[] =>
    parts.flatMap((part) => (part ? pathsIn(part, scope) : []));
  const leadingOut = (path: string): string[] => (LEADS_OUT.test(path) ? [path] : []);
  switch (expression.kind) {
    case "reference":
      return [];
    case "for":
      return inAll([expression.collection, expression.key, expression.value, expression.condition]);
    case "call": {
      const [first] = expression.args;
      const path = first && READS_A_PATH.test(expression.name) ? knownText(first, scope) : undefined;
      return [...(path ? [path] : []), ...inAll(expression.args)];
    }
    case "template": {
      const inner = expression.parts.filter(({ kind }) => kind !== "literal");
      return [...leadingOut(knownStart(expression.parts, scope)), ...inAll(inner)];
    }
    default: {
      const parts = partsOf(expression);
      return parts.length > 0 ? inAll(parts) : leadingOut(knownText(expression, scope) ?? "");
    }
  }
}

function knownText(expression: Expression, scope: Scope): string | undefined {
  const value = convert(evaluate(expression, scope, new Diagnostics()), STRING);
  return value.kind === "problem" ? undefined : textOf(value);
}

/** All of a template's text, or else the folder that its known start names. */
function knownStart(parts: readonly Expression[], scope: Scope): string {
  let start = "";
  for (const part of parts) {
    const text = knownText(part, scope);
    if (text === undefined) return posix.dirname(`${start}*`);
    start += text;
  }
  return start;
}
