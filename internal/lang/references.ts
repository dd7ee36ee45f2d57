import { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { asTemplate } from "../syntax/json/forms.ts";
import type {
  Attribute,
  Binary,
  Block,
  Body,
  Call,
  Expression,
  For,
  JsonString,
  Reference,
  Step,
} from "../syntax/tree.ts";
import { readDynamicBlock, jsonDynamicBlocks } from "./body/dynamic-block.ts";

/** A `for` expression or a `dynamic` block, and those around it. */
export interface Loop extends Pick<For, "keyName" | "valueName" | "collection"> {
  /** A `dynamic` block's one name stands for an object of the key and the value. */
  readonly isBlock?: true;
  readonly outer: Loop | undefined;
}

/** A reference where it stands. */
export interface Use {
  readonly reference: Reference;
  /** The steps that follow it, from its first computed index on. */
  readonly steps: readonly Step[];
  readonly loop: Loop | undefined;
}

function isBound(name: string, bound: Loop | undefined): boolean {
  for (let at = bound; at; at = at.outer) if (at.valueName === name || at.keyName === name) return true;
  return false;
}

/** What the name of a module's own function is written behind. */
export const OWN_PREFIX = "fn::";

/** The name in `function.NAME`. */
function functionNamedBy(expression: Expression): string | undefined {
  if (expression.kind !== "reference" || expression.root !== "function") return undefined;
  const [step] = expression.steps;
  return step?.kind === "attribute" && expression.steps.length === 1 ? step.name : undefined;
}

/** The function in `reduce(list, initial, function.NAME)`. Anywhere else, `function` is a name like any other. */
export function reducerOf({ name: callee, args, expandLast }: Call): { name: string; range: Range } | undefined {
  if ((callee !== "reduce" && callee !== "core::reduce") || args.length !== 3 || expandLast) return undefined;
  const name = functionNamedBy(args[2]!);
  return name === undefined ? undefined : { name, range: args[2]!.range };
}

const NO_STEPS: readonly Step[] = [];

/** One walk in source order. Mistakes on the way are left for evaluation to report. */
class Uses {
  readonly uses: Use[] = [];
  readonly calls: Call[] = [];
  readonly comparisons: Binary[] = [];

  body({ attributes, blocks }: Body, bound?: Loop): this {
    for (const attribute of attributes) this.#attribute(attribute, bound);
    for (const block of blocks) {
      if (block.type === "dynamic") this.#dynamic(block, bound);
      else this.body(block.body, bound);
    }
    return this;
  }

  #attribute(attribute: Attribute, bound: Loop | undefined): void {
    const blocks = attribute.json && jsonDynamicBlocks(attribute);
    if (!blocks) return void this.expression(attribute.expression, bound);
    for (const block of blocks) this.#dynamic(block, bound);
  }

  #dynamic(block: Block, outer: Loop | undefined): void {
    const dynamic = readDynamicBlock(block, new Diagnostics());
    if (!dynamic) return;
    const bound: Loop = { valueName: dynamic.iterator, collection: dynamic.forEach, isBlock: true, outer };
    this.expression(dynamic.forEach, outer);
    if (dynamic.labels) this.expression(dynamic.labels, bound);
    this.body(dynamic.content, bound);
  }

  expression(expression: Expression, bound?: Loop): this {
    if (expression.kind === "reference") {
      this.#reference(expression, NO_STEPS, bound);
    } else if (expression.kind === "access" && expression.source.kind === "reference") {
      this.#reference(expression.source, expression.steps, bound);
      for (const step of expression.steps) if (step.kind === "index") this.expression(step.key, bound);
    } else if (expression.kind === "call") {
      this.#call(expression, bound);
    } else if (expression.kind === "for") {
      this.#loop(expression, bound);
    } else if (expression.kind === "object" && expression.json) {
      // Without a schema, a JSON object may as well be a nested block.
      for (const { key, value } of expression.items) {
        const { text: name, range } = key as JsonString;
        this.expression(key, bound).#attribute({ name, nameRange: range, expression: value, range, json: true }, bound);
      }
    } else {
      if (expression.kind === "binary" && ["==", "!="].includes(expression.operator)) this.comparisons.push(expression);
      for (const part of partsOf(expression)) this.expression(part, bound);
    }
    return this;
  }

  #reference(reference: Reference, steps: readonly Step[], loop: Loop | undefined): void {
    if (!isBound(reference.root, loop)) this.uses.push({ reference, steps, loop });
  }

  #call(call: Call, bound: Loop | undefined): void {
    this.calls.push(call);
    const reducer = reducerOf(call);
    // The words of a type are no references.
    const endsInType = (call.name === "convert" || call.name === "core::convert") && call.args.length === 2;
    for (const argument of reducer || endsInType ? call.args.slice(0, -1) : call.args) this.expression(argument, bound);
    if (!reducer) return;
    const { name, range } = reducer;
    this.calls.push({ kind: "call", name: OWN_PREFIX + name, nameRange: range, args: [], expandLast: true, range });
  }

  #loop({ collection, keyName, valueName, key, value, condition }: For, outer: Loop | undefined): void {
    const bound = { keyName, valueName, collection, outer };
    this.expression(collection, outer);
    for (const part of [key, value, condition]) if (part) this.expression(part, bound);
  }
}

/** The expressions directly inside one. */
export function partsOf(expression: Exclude<Expression, Reference | For | Call>): readonly Expression[] {
  switch (expression.kind) {
    case "access":
      return [expression.source, ...expression.steps.flatMap((step) => (step.kind === "index" ? [step.key] : []))];
    case "splat":
      return [expression.source, expression.each];
    case "binary":
      return [expression.left, expression.right];
    case "unary":
      return [expression.operand];
    case "conditional":
      return [expression.condition, expression.whenTrue, expression.whenFalse];
    case "parentheses":
      return [expression.inner];
    case "tuple":
      return expression.items;
    case "object":
      return expression.items.flatMap(({ key, value }) => [key, value]);
    case "template":
      return expression.parts;
    case "template-for":
      return [expression.loop];
    case "json-string":
      return /[$%]\{/.test(expression.text) ? [asTemplate(expression, new Diagnostics())] : [];
    case "append":
      return [expression.base, expression.added];
    case "literal":
    case "splat-item":
    case "invalid":
      return [];
  }
}

/** What an expression needs from its scope. Names that it binds itself are left out, and so is `function.NAME`. */
export function referencesIn(expression: Expression): Reference[] {
  return usesIn(expression).map(({ reference }) => reference);
}

/** The same for a whole body, without the iterators of its `dynamic` blocks. It needs no schema. */
export function referencesInBody(body: Body): Reference[] {
  return usesInBody(body).map(({ reference }) => reference);
}

export function usesIn(expression: Expression): Use[] {
  return new Uses().expression(expression).uses;
}

export function usesInBody(body: Body): Use[] {
  return new Uses().body(body).uses;
}

/** Every `==` and `!=`. */
export function comparisonsIn(expression: Expression): Binary[] {
  return new Uses().expression(expression).comparisons;
}

/** Every call. `function.NAME` counts as `fn::NAME` with `expandLast`: a call with an open number of arguments. */
export function callsIn(expression: Expression): Call[] {
  return new Uses().expression(expression).calls;
}
