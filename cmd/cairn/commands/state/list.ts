import { formatPattern, instanceId } from "../../../../internal/addresses/resource.ts";
import { inAddressOrder, selectedByEach } from "../../../../internal/state/select.ts";
import type { StateObject } from "../../../../internal/state/state.ts";
import { isJsonObject } from "../../../../internal/values/encodings/json-text.ts";
import type { Command } from "../../command.ts";
import { addressOperands, READ_FLAGS, readState } from "./access.ts";

export const stateList: Command = {
  description: "An address limits the list to that module, resource or instance.",
  operands: ["[ADDRESS...]"],
  flags: { id: { value: "ID", help: "List only the instances whose id attribute is this." }, ...READ_FLAGS },
  async run(invocation) {
    const { args, diagnostics } = invocation;
    const patterns = addressOperands(invocation);
    const state = patterns && (await readState(invocation))?.state;
    if (!patterns || !state) return;
    const found = selectedByEach(state, patterns);
    for (const pattern of patterns.filter((_, at) => found[at]!.length === 0)) {
      diagnostics.error("Unknown address", `The state has nothing at ${formatPattern(pattern)}.`);
    }
    if (diagnostics.hasErrors) return;
    const id = args.text("id");
    const objects = patterns.length > 0 ? found.flat() : inAddressOrder(state.objects.values());
    const listed = objects.filter((object) => !id || idOf(object) === id).map(({ address }) => instanceId(address));
    invocation.print([...new Set(listed)].join("\n"));
  },
};

function idOf({ attributes, flatAttributes }: StateObject): unknown {
  return isJsonObject(attributes) ? attributes.id : flatAttributes?.id;
}
