import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { addAsWarnings } from "../../evaluator/objects/read-data.ts";
import type { ResourceInstance } from "../../evaluator/resource-instance.ts";
import type { Value } from "../../values/value.ts";

/** A refresh alone records what is there, so a resource's false condition does not stop it. */
export async function warnOfConditions(
  instance: ResourceInstance,
  self: Value,
  diagnostics: Diagnostics,
): Promise<void> {
  const found = new Diagnostics();
  await instance.checkPreconditions(found);
  await instance.checkPostconditions(self, found);
  addAsWarnings(found, diagnostics);
}
