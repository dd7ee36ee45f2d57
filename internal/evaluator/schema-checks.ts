import { providerType } from "../addresses/provider.ts";
import { formatResourceName } from "../addresses/resource.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { evaluate } from "../lang/evaluate.ts";
import { checkIgnoredPath } from "../lifecycle/ignore-changes.ts";
import { impliedType } from "../schema/implied-type.ts";
import type { BlockSchema } from "../schema/schema.ts";
import type { Reference } from "../syntax/tree.ts";
import { describeProblem } from "../values/problem.ts";
import { unknownValue } from "../values/value.ts";
import type { EvaluatorOptions } from "./context.ts";
import { nodesOf, type ResourceNode } from "./graph/graph.ts";
import { referentOf } from "./graph/referent.ts";
import { readTrigger } from "./graph/trigger.ts";

type Options = Pick<EvaluatorOptions, "graph" | "providers" | "expressionContext" | "diagnostics">;

/** What the schemas alone show to be wrong, even in a branch that is never taken. */
export function checkAgainstSchemas(options: Options): void {
  const { graph, providers } = options;
  const schemaOf = (node: ResourceNode): BlockSchema | undefined =>
    providers.schemaOf(node.provider.source, node.resource)?.block;
  for (const node of graph.resources.values()) {
    const schema = schemaOf(node);
    if (schema) checkLifecycle(node, schema, options);
    else reportUnknownType(node, options);
  }
  for (const { edges } of nodesOf(graph)) {
    for (const { to, reference, origin } of edges) {
      if (to.kind !== "resource" || !reference || origin !== "a reference") continue;
      const schema = schemaOf(to);
      if (schema) checkReference(reference, to, schema, options);
    }
  }
}

function reportUnknownType({ resource, provider }: ResourceNode, { providers, diagnostics }: Options): void {
  const { mode, type } = resource;
  const { schema } = providers.packageOf(provider.source);
  const kind = mode === "data" ? "data source" : "resource type";
  const advice = schema.resource(mode === "data" ? "managed" : "data", type)
    ? ` Declare it with a "${mode === "data" ? "resource" : "data"}" block instead.`
    : didYouMean(type, schema.typeNames(mode)) || ` "cairn schema ${type.split("_")[0]}_" lists those that it has.`;
  const detail = `The ${providerType(provider.source)} provider has no ${kind} "${type}".${advice}`;
  diagnostics.error(`Invalid ${kind}`, detail, resource.range);
}

function checkLifecycle(node: ResourceNode, schema: BlockSchema, options: Options): void {
  const { ignoreChanges, replaceTriggeredBy } = node.resource;
  const { diagnostics, providers } = options;
  for (const { path, range } of ignoreChanges === "all" ? [] : ignoreChanges) {
    const fault = checkIgnoredPath(schema, path);
    if (!fault) continue;
    diagnostics.add({
      severity: fault.severity,
      summary: "Invalid ignore_changes path",
      detail: describeProblem(fault),
      range,
    });
  }
  for (const expression of replaceTriggeredBy) {
    const trigger = readTrigger(expression, node, diagnostics);
    const watched = trigger && providers.schemaOf(trigger.source.provider.source, trigger.source.resource);
    if (watched) checkSteps({ ...trigger.reference, steps: trigger.steps }, 0, watched.block, options);
  }
}

function checkReference(reference: Reference, to: ResourceNode, schema: BlockSchema, options: Options): void {
  const { diagnostics } = options;
  const { steps } = referentOf(reference, to.config, diagnostics)!;
  const next = reference.steps[steps];
  const kind = to.resource.repetition?.kind;
  const name = formatResourceName(to.resource);
  const used = next?.kind === "index" ? reference.steps[steps + 1] : next;
  const part = used?.kind === "attribute" ? used.name : "";
  if (schema.attributes.get(part)?.deprecated || schema.blocks.get(part)?.block.deprecated) {
    const detail = `The provider has deprecated "${part}" of ${to.resource.type}, and may remove it.`;
    diagnostics.warn("Value derived from a deprecated source", detail, reference.range);
  }
  if (kind !== "count" && kind !== "for_each") {
    if (next?.kind !== "index") return checkSteps(reference, steps, schema, options);
    const detail = `${name} sets neither count nor for_each, so it has one instance and takes no key. Write ${name} without the brackets.`;
    return diagnostics.error("Unexpected resource instance key", detail, reference.range);
  }
  if (next?.kind !== "attribute") return checkSteps(reference, steps + 1, schema, options);
  const [one, all] =
    kind === "count" ? [`${name}[count.index]`, `${name}[*]`] : [`${name}[each.key]`, `values(${name})[*]`];
  const detail = `${name} sets ${kind}, so name one instance or all of them:\n  ${one}.${next.name}\n  ${all}.${next.name}`;
  diagnostics.error("Missing resource instance key", detail, reference.range);
}

/** Follows the steps from `first` on through an unknown object of the resource's type. */
function checkSteps(
  reference: Reference,
  first: number,
  schema: BlockSchema,
  { expressionContext, diagnostics }: Options,
): void {
  if (first >= reference.steps.length) return;
  const start = { value: unknownValue(impliedType(schema)), steps: first };
  evaluate(reference, { resolve: () => start, functions: expressionContext.functions }, diagnostics);
}
