import { toDot, toMermaid } from "../../../internal/render/graph.ts";
import { operationGraph, resourceGraph } from "../../../internal/stack/graph.ts";
import { openPlan } from "../../../internal/stack/saved-plans.ts";
import type { Command } from "../command.ts";
import { ALL_FLAGS, VARIABLE_FLAGS, wantsAll } from "../flags.ts";

export const graph: Command = {
  description:
    'An arrow points to what a resource waits for. Automatic edges depend on values: "cairn explain" has them.',
  flags: {
    format: { value: "FORMAT", choices: ["dot", "mermaid"], help: "The default is dot." },
    plan: { value: "FILE", help: "Draw the operations of a saved plan." },
    type: {
      value: "TYPE",
      choices: ["plan", "plan-refresh-only", "plan-destroy", "apply"],
      help: "The first two draw the blocks, plan-destroy reverses them, and apply needs -plan.",
    },
    "draw-cycles": { help: "Draw a configuration that has a cycle, and mark the cycle's edges." },
    ...ALL_FLAGS,
    ...VARIABLE_FLAGS,
  },
  async run(invocation) {
    const { args, diagnostics } = invocation;
    const path = args.text("plan");
    const type = args.text("type") ?? (path === undefined ? "plan" : "apply");
    if (type === "apply" && path === undefined)
      return diagnostics.error("-type=apply needs a saved plan", "Name one with -plan=FILE.");
    const plan = path === undefined ? undefined : await invocation.perform((run) => openPlan(run, path));
    const settings = { plan, reversed: type === "plan-destroy", drawCycles: args.on("draw-cycles") };
    const drawing = wantsAll(args)
      ? await (await import("./stacks.ts")).stackGraph(invocation, settings.reversed)
      : await invocation.perform(async (run) =>
          plan && type === "apply" ? operationGraph(plan) : resourceGraph(run, settings),
        );
    if (drawing) invocation.print((args.text("format") === "mermaid" ? toMermaid : toDot)(drawing));
  },
};
