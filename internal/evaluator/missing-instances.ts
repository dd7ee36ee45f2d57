import type { BlockId } from "../addresses/resource.ts";
import type { State } from "../state/state.ts";
import { dependenciesOf } from "./graph/dependencies.ts";
import type { Node } from "./graph/graph.ts";
import type { Targeting } from "./graph/targeting.ts";
import { ScopedBlocks, type ModuleScope } from "./module-scope.ts";
import type { ExpandedBlock, ResourceInstance } from "./resource-instance.ts";

/** Instances that are declared but do not exist, and that a targeted or refresh-only run does not create. */
export class MissingInstances {
  /** The blocks whose value lacks one. */
  readonly omitted = new Set<BlockId>();
  /** The blocks for which an unknown value stands in, which no apply will make known. */
  readonly unknown = new ScopedBlocks();

  /** The instances that make up a block's value in a targeted run. */
  narrow(block: ExpandedBlock, targeting: Targeting, objects: State["objects"]): ExpandedBlock {
    if (!targeting.active || targeting.follows(block.node)) return block;
    const { node, module } = block;
    const all = [...block.instances.values()];
    const isWanted = ({ address }: ResourceInstance): boolean => targeting.wants(address);
    const isPresent = (instance: ResourceInstance): boolean => isWanted(instance) || objects.has(instance.id);
    // A block that is left out altogether keeps its shape, since the rest of its module is still evaluated.
    const kept = !all.some(isWanted)
      ? all
      : node.resource.repetition?.kind === "count"
        ? all.slice(0, all.findLastIndex(isPresent) + 1)
        : all.filter(isPresent);
    if (kept.length < all.length) this.omitted.add(node.id);
    if (!kept.every(isPresent)) this.unknown.add(node.id, module);
    return { ...block, instances: new Map(kept.map((instance) => [instance.each.key, instance])) };
  }

  /** Whether a missing instance may be why a node has no value. The caller then takes the value as unknown. */
  excuse(node: Node, module: ModuleScope): boolean {
    const causes = dependenciesOf(node).filter((id) => this.omitted.has(id));
    for (const id of causes) this.unknown.add(id, module);
    return causes.length > 0;
  }
}
