import { compareAddresses, instanceId } from "../../addresses/resource.ts";
import { schemaOf, type Schemas } from "../../plan/plan.ts";
import type { BlockSchema } from "../../schema/schema.ts";
import type { State, StateObject } from "../../state/state.ts";
import type { Value } from "../../values/value.ts";
import { echoedSecrets, maskEchoes } from "../diff/echoes.ts";
import { changeLines, type Secrets } from "../diff/lines.ts";
import { secretHolders, type SchemaOfObject } from "../stored-echoes.ts";
import { storedValue } from "../stored-value.ts";
import { renderResource } from "./lines.ts";
import { paint, type Style } from "./style.ts";
import { renderOutputs } from "./value.ts";

/** `show` of a state. */
export function renderState(state: State, schemas: Schemas, style: Style): string {
  if (state.objects.size + state.outputs.size === 0) return "The state file is empty. No resources are represented.\n";
  const objects = [...state.objects.values()]
    .sort((a, b) => compareAddresses(a.address, b.address))
    .map((object) => {
      const schema = schemaOf(schemas, object.provider.source, object.address)?.block;
      return { object, schema, values: [storedValue(object, schema)] as const };
    });
  const secrets = echoedSecrets(objects);
  const parts = objects.map(({ object, schema, values }) => renderStored(object, values[0], schema, style, secrets));
  if (state.outputs.size > 0) {
    const masked = Array.from(
      state.outputs,
      ([name, output]) => [name, { ...output, value: maskEchoes(output.value, secrets) }] as const,
    );
    parts.push(`Outputs:\n\n${renderOutputs(new Map(masked))}`);
  }
  return parts.join("\n");
}

/** `state show`. A secret that one of the `others` echoed may have flowed on to the object. */
export function renderObject(
  object: StateObject,
  others: readonly StateObject[],
  schemas: Schemas,
  style: Style,
): string {
  const blockOf: SchemaOfObject = ({ provider, address }) => schemaOf(schemas, provider.source, address)?.block;
  const schema = blockOf(object);
  const value = storedValue(object, schema);
  const secrets = echoedSecrets([{ values: [value], schema }, ...secretHolders(others, blockOf)]);
  return renderStored(object, value, schema, style, secrets);
}

function renderStored(
  { address, tainted }: StateObject,
  value: Value,
  schema: BlockSchema | undefined,
  style: Style,
  secrets: Secrets,
): string {
  const status = address.deposed === undefined ? (tainted ? " (tainted)" : "") : ` (deposed object ${address.deposed})`;
  const lines = changeLines({ action: "no-op", before: value, after: value }, schema, { whole: true, secrets });
  return `${paint(style, "bold", `# ${instanceId(address)}:${status}`)}\n${renderResource(address, lines, 0, style)}`;
}
