import { formatPattern, instanceId } from "../../../../internal/addresses/resource.ts";
import { selected } from "../../../../internal/state/select.ts";
import type { Command } from "../../command.ts";
import { addressOperands, EDIT_FLAGS, editState } from "./access.ts";

export const stateRm: Command = {
  description: "The objects go on existing, and cairn no longer manages them.",
  operands: ["ADDRESS..."],
  flags: { "dry-run": { help: "Only say what would be removed." }, ...EDIT_FLAGS },
  async run(invocation) {
    const patterns = addressOperands(invocation);
    if (!patterns) return;
    await editState("state-rm", invocation, (state) => {
      const remove = selected(state, patterns).map(({ address }) => address);
      const instances = [...new Set(remove.map(instanceId))];
      if (instances.length === 0) {
        const detail = `The state has nothing at ${patterns.map(formatPattern).join(" or ")}. See "cairn state list".`;
        return invocation.diagnostics.error("Invalid target address", detail);
      }
      if (invocation.args.on("dry-run")) return { report: instances.map((id) => `Would remove ${id}`) };
      const summary = `Successfully removed ${instances.length} resource instance(s).`;
      return { update: { remove }, report: [...instances.map((id) => `Removed ${id}`), summary] };
    });
  },
};
