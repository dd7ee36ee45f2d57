import { compareStrings } from "../../addresses/order.ts";
import { parseInstanceAddress } from "../../addresses/parse.ts";
import { formatModule } from "../../addresses/resource.ts";
import type { CheckResult } from "../../state/state.ts";
import type { Json } from "../../values/encodings/json-text.ts";
import { listOrNothing } from "./omit-empty.ts";

export function checksToJson(checks: readonly CheckResult[]): readonly Json[] | undefined {
  return listOrNothing(checks.toSorted((a, b) => compareStrings(a.block, b.block)).map(checkToJson));
}

function checkToJson({ kind, block, status, instances }: CheckResult): Json {
  // `output.url`, `var.size` and `check.health` have the form of a resource's address.
  const { module = [], mode, type, name } = parseInstanceAddress(block) ?? {};
  const address = {
    kind: kind === "output" ? "output_value" : kind,
    ...(kind === "resource" && { mode, type }),
    module: formatModule(module) || undefined,
    name,
    to_display: block,
  };
  const sorted = instances.toSorted((a, b) => compareStrings(a.address, b.address));
  return { address, status, instances: listOrNothing(sorted.map(instanceToJson)) };
}

function instanceToJson({ address, status, messages }: CheckResult["instances"][number]): Json {
  const { module = [], key } = parseInstanceAddress(address) ?? {};
  return {
    address: { instance_key: key, module: formatModule(module) || undefined, to_display: address },
    status,
    problems: listOrNothing(messages.toSorted(compareStrings).map((message) => ({ message }))),
  };
}
