import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { sourceText } from "../../diagnostics/source.ts";
import { referencesIn } from "../../lang/references.ts";
import type { Expression, Reference } from "../../syntax/tree.ts";
import { getOrAdd } from "../../values/maps.ts";
import type { Config } from "../module.ts";
import { configsOf } from "../tree.ts";

/**
 * Refuses an argument for a `const` variable that needs a plan or a state. It goes by references and not by values,
 * since `validate` has none for the root's variables.
 */
export function checkConstants(root: Config, diagnostics: Diagnostics): void {
  const seen = new Map<Config, Set<Expression>>();
  for (const { module, parent } of configsOf(root)) {
    for (const { name, constant } of module.variables.values()) {
      const argument = parent?.call.inputs.get(name)?.expression;
      const culprit = constant && parent && argument && firstVarying(argument, parent.config, seen);
      if (!culprit) continue;
      const detail = `It has const = true, and its argument rests on ${sourceText(culprit.range)}, which is no constant.`;
      diagnostics.error(`Invalid value for variable "${name}"`, detail, argument.range);
    }
  }
}

/** Follows locals and variables to where they come from. What is `seen` has been looked through already. */
function firstVarying(start: Expression, holder: Config, seen: Map<Config, Set<Expression>>): Reference | undefined {
  const open: [Expression | undefined, Config][] = [[start, holder]];
  for (const [expression, config] of open) {
    const done = getOrAdd(seen, config, () => new Set());
    if (!expression || done.has(expression)) continue;
    done.add(expression);
    const { module, parent } = config;
    for (const reference of referencesIn(expression)) {
      const [{ root }, [step]] = [reference, reference.steps];
      const name = step?.kind === "attribute" ? step.name : "";
      if (root === "local") open.push([module.locals.get(name)?.expression, config]);
      else if (root === "var" && module.variables.get(name)?.constant !== false) {
        if (parent) open.push([parent.call.inputs.get(name)?.expression, parent.config]);
      } else if (root !== "path" && !((root === "terraform" || root === "tofu") && name === "workspace")) {
        return reference;
      }
    }
  }
  return undefined;
}
