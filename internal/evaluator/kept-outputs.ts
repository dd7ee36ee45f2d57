import { within } from "../addresses/resource.ts";
import { hasDynamic } from "../values/type.ts";
import { deepMarks, EPHEMERAL, isWhollyKnown, type Value } from "../values/value.ts";
import { nodeNames } from "./graph/referent.ts";
import type { ModuleScope } from "./module-scope.ts";

/**
 * The outputs, by address, that an apply takes from its plan. As in OpenTofu, one that was known must not change. Only
 * a variable of no fixed type with `nullable = false` could bring that about: its unknown argument may turn out null,
 * and it then takes its default, of another type. Modules rely on this to tell whether they were given an argument.
 */
export function keptOutputs(root: ModuleScope): Map<string, Value> | undefined {
  const kept = root.descendants().flatMap(({ id, config: { module }, values }) => {
    const mayChangeType = [...module.variables.values()].some(
      ({ name, nullable, constraint, default: fallback }) =>
        !nullable &&
        fallback !== undefined &&
        (!constraint || hasDynamic(constraint.type)) &&
        values.get(nodeNames.variable(name))?.kind === "unknown",
    );
    return (mayChangeType ? Array.from(module.outputs.keys(), nodeNames.output) : []).flatMap((name) => {
      const value = values.get(name);
      return value && isWhollyKnown(value) && !(deepMarks(value) & EPHEMERAL)
        ? [[within(id, name), value] as const]
        : [];
    });
  });
  return kept.length > 0 ? new Map(kept) : undefined;
}
