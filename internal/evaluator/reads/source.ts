import { formatKey, within, type InstanceKey, type ObjectId } from "../../addresses/resource.ts";
import { getOrAdd } from "../../values/maps.ts";
import type { Each } from "../expansion.ts";
import { localName, type Node } from "../graph/graph.ts";
import type { ModuleScope } from "../module-scope.ts";

/**
 * Something that can be read, in one instance of a module:
 * - `whole`: all of a node.
 * - `expansion`: which instances a block has, and all that they read alike.
 * - `instance`: one instance of a resource, a module or a provider.
 * - `part`: one element of a named value, or a piece of an expression that several readers share.
 */
export interface Source {
  readonly kind: "whole" | "expansion" | "instance" | "part";
  readonly node: Node;
  readonly module: ModuleScope;
  readonly key?: InstanceKey;
  /** What a part is made from. */
  readonly trace?: () => Source[];
}

/** The instances of a block by key, as far as it has been expanded. */
export type InstancesOf = (
  node: Node,
  module: ModuleScope,
) => ReadonlyMap<InstanceKey, { readonly each: Each }> | undefined;

/** For an instance of a resource. */
export function sourceId({ node, module, key }: Source): ObjectId {
  return within(module.id, localName(node) + formatKey(key)) as ObjectId;
}

/** Holds one item for each node in each instance of its module. */
export class NodeMap<T> {
  readonly #items = new Map<Node, Map<ModuleScope, T>>();

  get(node: Node, module: ModuleScope): T | undefined {
    return this.#items.get(node)?.get(module);
  }

  set(node: Node, module: ModuleScope, item: T): T {
    getOrAdd(this.#items, node, () => new Map()).set(module, item);
    return item;
  }

  *values(): Generator<T> {
    for (const items of this.#items.values()) yield* items.values();
  }
}

interface Known {
  whole?: Source;
  expansion?: Source;
  /** Most blocks have no keys, and a map for each would double the memory. */
  only?: Source;
  instances?: Map<InstanceKey, Source>;
  parts?: Map<unknown, Source>;
}

/** Makes each source once, so that sources can be compared and looked up by identity. */
export class Sources {
  readonly #known = new NodeMap<Known>();

  whole(node: Node, module: ModuleScope): Source {
    return (this.#of(node, module).whole ??= { kind: "whole", node, module });
  }

  expansion(node: Node, module: ModuleScope): Source {
    return (this.#of(node, module).expansion ??= { kind: "expansion", node, module });
  }

  instance(node: Node, module: ModuleScope, key: InstanceKey): Source {
    const known = this.#of(node, module);
    if (key === undefined) return (known.only ??= { kind: "instance", node, module, key });
    return getOrAdd((known.instances ??= new Map<InstanceKey, Source>()), key, () => ({
      kind: "instance",
      node,
      module,
      key,
    }));
  }

  /** `name` tells it from the other parts of the node. */
  part(node: Node, module: ModuleScope, name: unknown, trace: Source["trace"]): Source {
    const parts = (this.#of(node, module).parts ??= new Map<unknown, Source>());
    return getOrAdd(parts, name, () => ({ kind: "part", node, module, trace }));
  }

  #of(node: Node, module: ModuleScope): Known {
    return this.#known.get(node, module) ?? this.#known.set(node, module, {});
  }
}
