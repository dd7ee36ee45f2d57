import { compareAddresses, instanceId } from "../../addresses/resource.ts";
import { storedValue } from "../../lifecycle/stored-value.ts";
import { schemaOf, type Schemas } from "../../plan/plan.ts";
import type { State, StateObject } from "../../state/state.ts";
import type { Secrets } from "../../values/secrets.ts";
import { changeLines } from "../diff/change.ts";
import { renderResource } from "./change.ts";
import { paint, type Style } from "./style.ts";
import { renderOutputs } from "./value.ts";

/** `show` of a state. */
export function renderState(state: State, schemas: Schemas, secrets: Secrets, style: Style): string {
  if (state.objects.size + state.outputs.size === 0) return "The state file is empty. No resources are represented.\n";
  const parts = [...state.objects.values()]
    .sort((a, b) => compareAddresses(a.address, b.address))
    .map((object) => renderObject(object, schemas, secrets, style));
  if (state.outputs.size > 0) parts.push(`Outputs:\n\n${renderOutputs(state.outputs, style)}`);
  return parts.join("\n");
}

/** `state show`. */
export function renderObject(object: StateObject, schemas: Schemas, secrets: Secrets, style: Style): string {
  const { address, provider, tainted } = object;
  const schema = schemaOf(schemas, provider.source, address)?.block;
  const value = storedValue(object, schema);
  const status = address.deposed === undefined ? (tainted ? " (tainted)" : "") : ` (deposed object ${address.deposed})`;
  const options = { whole: true, secrets, showSensitive: style.showSensitive };
  const lines = changeLines({ action: "no-op", before: value, after: value }, schema, options);
  return `${paint(style, "bold", `# ${instanceId(address)}:${status}`)}\n${renderResource(address, lines, 0, style)}`;
}
