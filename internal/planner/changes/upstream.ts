// A data source may look for something that another stack of the run has yet to make.
import { reachable } from "../../evaluator/graph/digraph.ts";
import { isRootVariable, type Node } from "../../evaluator/graph/graph.ts";
import type { ResourceInstance } from "../../evaluator/resource-instance.ts";
import { storedValue } from "../../objects/record.ts";
import { sameContent } from "../../values/equality.ts";
import { getOrAdd } from "../../values/maps.ts";
import { attributeOf, isMapping, isSequence, NULL, type Value } from "../../values/value.ts";
import type { Pass } from "../pass.ts";

/**
 * Whether it depends on a stack with changes, and has not been read with these arguments before. One that has is read
 * now, since an unknown result would replace whatever rests on it.
 */
export function waitsForUpstream({ id, node, schema }: ResourceInstance, config: Value, pass: Pass): boolean {
  const { request, results, moved } = pass;
  const { upstream, mode, providers } = request;
  if (!upstream?.changing.size || mode !== "normal" || providers.packageOf(node.provider.source).stateOnly)
    return false;
  const object = moved.objects.get(id);
  const before = object && storedValue(object, schema);
  if (before && isPartOf(config, before)) return false;
  const isFed = (each: Node): boolean =>
    results.readingChanges.has(each) ||
    (each.kind === "variable" && isRootVariable(each) && upstream.variables.has(each.variable.name));
  const depends = (): boolean => [...reachable<Node>([node], ({ edges }) => edges.map(({ to }) => to))].some(isFed);
  return upstream.comesFirst || getOrAdd(results.waitsForUpstream, node, depends);
}

/** What is not set may have been computed. */
function isPartOf(config: Value, stored: Value): boolean {
  if (config.kind === "null") return true;
  if (isMapping(config))
    return [...config.entries].every(([key, item]) => isPartOf(item, attributeOf(stored, key) ?? NULL));
  if (!isSequence(config)) return sameContent(config, stored);
  return config.items.every((item) => isSequence(stored) && stored.items.some((other) => isPartOf(item, other)));
}
