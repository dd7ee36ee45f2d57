import { renderExplanation } from "../../../internal/render/text/explanation.ts";
import { explainResources } from "../../../internal/stack/explain.ts";
import type { Command } from "../command.ts";
import { ENGINE_FLAGS } from "../flags.ts";
import { addressOperands } from "../planning.ts";

export const explain: Command = {
  description: "It plans without a refresh to find the values, and changes nothing.",
  operands: ["ADDRESS"],
  flags: ENGINE_FLAGS,
  async run(invocation) {
    const { context, terminal } = invocation;
    const [pattern] = addressOperands(invocation);
    const all = await invocation.perform(async (run) => pattern && explainResources(run, pattern));
    invocation.print(all?.map((one) => renderExplanation(one, context.secrets, terminal.style)).join("\n") ?? "");
  },
};
