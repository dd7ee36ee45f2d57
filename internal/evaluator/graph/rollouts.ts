import type { Config, Rollout, Target } from "../../config/module.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { fileAndLine, sourceText } from "../../diagnostics/source.ts";
import { referencesIn } from "../../lang/references.ts";
import { localName, type LinkedRollout, type Node, type RolloutEntry } from "./graph.ts";
import { nodeNames, referentOf } from "./referent.ts";

const kindOf = (entry: RolloutEntry): string | undefined =>
  (entry.kind === "resource" ? entry.resource : entry.call).repetition?.kind;

/** The rollouts of one module, by each of the blocks that they name. */
export function linkRollouts(
  config: Config,
  nodes: ReadonlyMap<string, Node>,
  diagnostics: Diagnostics,
): Map<Node, LinkedRollout> {
  const linked = new Map<Node, LinkedRollout>();
  for (const block of config.module.rollouts.values()) {
    let first: RolloutEntry | undefined;
    const rollout = { block, config, inputs: inputsOf(block, config, nodes, diagnostics) };
    for (const target of block.resources) {
      const entry = entryOf(target, config, nodes, diagnostics);
      const fault = entry && faultOf(entry, first, linked.get(entry));
      if (fault) diagnostics.error("Invalid resource in a rollout", fault, target.reference.range);
      if (!entry || fault) continue;
      first ??= entry;
      linked.set(entry, rollout);
    }
  }
  return linked;
}

function entryOf(
  { reference, key }: Target,
  config: Config,
  nodes: ReadonlyMap<string, Node>,
  diagnostics: Diagnostics,
): RolloutEntry | undefined {
  const referent = referentOf(reference, config, diagnostics);
  if (!referent) return undefined;
  const isWhole = !key && reference.steps.length === referent.steps;
  const name = referent.kind === "call" ? nodeNames.expansion(referent.call.name) : "node" in referent && referent.node;
  const node = name && isWhole ? nodes.get(name) : undefined;
  if (node?.kind === "expansion" || (node?.kind === "resource" && node.resource.mode !== "ephemeral")) return node;
  const detail = `A rollout takes whole resources, data sources and module calls, without a key. ${sourceText(reference.range)} is none of these.`;
  return diagnostics.error("Invalid resource in a rollout", detail, reference.range);
}

function faultOf(entry: RolloutEntry, first: RolloutEntry | undefined, earlier: LinkedRollout | undefined): string {
  const [name, kind] = [localName(entry), kindOf(entry)];
  if (earlier) return `${name} is in the rollout at ${fileAndLine(earlier.block.range)} already.`;
  if (kind !== "count" && kind !== "for_each")
    return `The members of a rollout are instance keys, and ${name} has neither count nor for_each.`;
  if (first && kindOf(first) !== kind)
    return `${name} has ${kind} and ${localName(first)} has ${kindOf(first)}, so they share no key. Use one of the two for both.`;
  return "";
}

/** The variables and locals that its sizes use. */
function inputsOf(block: Rollout, config: Config, nodes: ReadonlyMap<string, Node>, diagnostics: Diagnostics): Node[] {
  const references = [block.batch, block.maxFailures].flatMap((expression) =>
    expression ? referencesIn(expression) : [],
  );
  return references.flatMap((reference) => {
    const referent = referentOf(reference, config, diagnostics);
    if (referent?.kind === "value") return nodes.get(referent.node) ?? [];
    const detail = "batch and max_failures can use variables, locals and terraform.workspace.";
    if (referent && !(referent.kind === "context" && referent.name.endsWith(".workspace")))
      diagnostics.error("Invalid reference in a rollout", detail, reference.range);
    return [];
  });
}
