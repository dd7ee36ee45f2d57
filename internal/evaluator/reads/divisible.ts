// Which values can be read one element at a time. Each rule here says no where it cannot be sure.
import type { Config, Repetition } from "../../config/module.ts";
import { mayVary } from "../../lang/expressions/call.ts";
import { callsIn, OWN_PREFIX } from "../../lang/references.ts";
import type { Expression } from "../../syntax/tree.ts";
import { getOrAdd } from "../../values/maps.ts";
import { hasDynamic } from "../../values/type.ts";
import { dependenciesOf } from "../graph/dependencies.ts";
import { nodeNamed, type Graph, type Node } from "../graph/graph.ts";
import { nodeNames } from "../graph/referent.ts";

/** Ends a path that asks only which keys a collection has. */
export const KEYS = Symbol("keys");

/** The way to one element of a value. An empty one leads to all of it. */
export type ElementPath = readonly (string | typeof KEYS)[];

const repeatable = new WeakMap<Expression, boolean>();

/** Whether the same inputs always give the same value, at once. Only then may it be evaluated more than once. */
export function isRepeatable(expression: Expression, config: Config): boolean {
  return getOrAdd(repeatable, expression, () =>
    callsIn(expression).every(({ name }) => {
      if (!name.startsWith(OWN_PREFIX)) return !mayVary(name) && !name.startsWith("provider::");
      const own = config.module.functions.get(name.slice(OWN_PREFIX.length));
      return own !== undefined && isRepeatable(own.result, config);
    }),
  );
}

/** What gives a block its instances. */
export function repetitionOf(node: Node): Repetition | undefined {
  if (node.kind === "provider") return node.block.forEach && { kind: "for_each", expression: node.block.forEach };
  if (node.kind === "resource") return node.resource.repetition;
  return node.kind === "expansion" || node.kind === "call" ? node.call.repetition : undefined;
}

export function isKeyed(node: Node): boolean {
  const kind = repetitionOf(node)?.kind;
  return kind === "count" || kind === "for_each";
}

/** The expression of a named value, unless a condition stands guard over all of its value. */
export function unguardedExpression(node: Node): Expression | undefined {
  if (node.kind === "local") return node.local.expression;
  if (node.kind === "output") return node.output.preconditions.length === 0 ? node.output.expression : undefined;
  if (node.kind !== "variable" || node.variable.validations.length > 0) return undefined;
  return node.config.parent?.call.inputs.get(node.variable.name)?.expression;
}

const divisible = new WeakMap<Node, boolean>();

/** Whether one element of a node's value may rest on fewer instances than all of it does. */
export function isDivisible(node: Node, graph: Graph): boolean {
  return getOrAdd(divisible, node, () => {
    if (node.kind === "resource") return isKeyed(node);
    if (dependenciesOf(node).length === 0) return false;
    if (node.kind === "call") {
      const child = node.config.children.get(node.call.name);
      if (isKeyed(node) || !child || node.output === undefined) return isKeyed(node);
      return isDivisible(nodeNamed(graph, child, nodeNames.output(node.output)), graph);
    }
    const expression = unguardedExpression(node);
    const config = node.kind === "variable" ? node.config.parent?.config : node.config;
    return expression !== undefined && config !== undefined && isRepeatable(expression, config);
  });
}

/**
 * How much of a path still leads to one element after the conversion to a node's type. A set has no places, and
 * in a collection of `any` every element has a say in the type of the others.
 */
export function pathWithin(node: Node, path: ElementPath): ElementPath {
  const declared = node.kind === "variable" ? node.variable : node.kind === "output" ? node.output : undefined;
  let inner = declared?.constraint?.type;
  for (const [at, step] of path.entries()) {
    if (!inner || inner.kind === "dynamic") return path;
    if (inner.kind === "object" && step !== KEYS && inner.attributes.has(step)) inner = inner.attributes.get(step);
    else if ((inner.kind === "map" || inner.kind === "list") && !hasDynamic(inner)) inner = inner.element;
    else return path.slice(0, at);
  }
  return path;
}
