import { formatActionName } from "../../addresses/action.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { actionNodeOf, type Edge, type Graph, type ResourceNode } from "./graph.ts";

/**
 * Checks what a resource's triggers name. The resource waits for the inputs of the actions that run before it. One
 * that runs after it may use the resource itself, and so gets no edge.
 */
export function actionEdges({ resource, config }: ResourceNode, graph: Graph, diagnostics: Diagnostics): Edge[] {
  return resource.actionTriggers.flatMap(({ events, actions }) =>
    actions.flatMap(({ key, range, ...named }): Edge[] => {
      const name = formatActionName(named);
      const to = actionNodeOf(graph, config, named);
      if (!to) {
        const detail = `This module declares no ${name}.${didYouMean(name, config.module.actions.keys())}`;
        return diagnostics.error("Reference to undeclared action", detail, range) ?? [];
      }
      const kind = to.action.repetition?.kind;
      if (kind && !key)
        diagnostics.error("Missing action instance key", `${name} sets ${kind}, so name one instance.`, range);
      if (key && !kind) {
        diagnostics.error("Unexpected action instance key", `${name} sets neither count nor for_each.`, range);
      }
      return events.some((event) => event.startsWith("before_")) ? [{ to, origin: "action_trigger", range }] : [];
    }),
  );
}
