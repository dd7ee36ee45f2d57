import type { InstanceKey } from "../addresses/resource.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { identical } from "../values/equality.ts";
import type { EvaluatorContext } from "./context.ts";
import { expand, type Each } from "./expansion.ts";
import type { BlockNode, Node, ResourceNode } from "./graph/graph.ts";
import { InstanceCount } from "./instance-count.ts";
import { ModuleScope } from "./module-scope.ts";
import { repetitionOf } from "./reads/divisible.ts";
import { NodeMap } from "./reads/source.ts";
import { ResourceInstance } from "./resource-instance.ts";

type Table<T = { each: Each }> = ReadonlyMap<InstanceKey, T>;

/**
 * The instances of every resource, module call and provider. An instance stays the same object when its block is
 * expanded again, and only its `each.value` moves on.
 */
export class InstanceTables {
  readonly #resources = new NodeMap<Table<ResourceInstance>>();
  readonly #providers = new NodeMap<Table>();
  readonly #final = new NodeMap<true>();
  readonly #guessed: InstanceCount;
  #hasGuessed = false;

  constructor(private readonly evaluator: EvaluatorContext) {
    this.#guessed = new InstanceCount(evaluator.options.graph, new Diagnostics());
  }

  /** Nothing for a block that has not been expanded. A provider's is, on demand. */
  of(node: Node, module: ModuleScope): Table | undefined {
    if (node.kind === "provider" && !this.#providers.get(node, module)) this.guess(node, module, false);
    return this.#existing(node, module);
  }

  ofResource(node: ResourceNode, module: ModuleScope): Table<ResourceInstance> | undefined {
    return this.#resources.get(node, module);
  }

  *resourceInstances(): Generator<ResourceInstance> {
    for (const table of this.#resources.values()) yield* table.values();
  }

  /** Gives a block its final keys, and tells whether a guess was different. With `keysOnly`, guesses keep their values. */
  set(node: BlockNode, module: ModuleScope, all: readonly Each[], keysOnly: boolean): boolean {
    const guessed = this.#existing(node, module);
    const holds = (each: Each): boolean =>
      keysOnly ? guessed?.has(each.key) === true : isSame(guessed?.get(each.key)?.each, each);
    const differs = guessed?.size !== all.length || !all.every(holds);
    if (differs) this.#put(node, module, all);
    if (this.#hasGuessed) this.#final.set(node, module, true);
    return differs;
  }

  /** Expands a block from the values that there are, in silence. Once its keys are final, only `withValues`. */
  guess(node: BlockNode, module: ModuleScope, withValues: boolean): void {
    const [earlier, isFinal] = [this.#existing(node, module), this.#final.get(node, module)];
    const repetition = repetitionOf(node);
    this.#hasGuessed ||= node.kind !== "provider";
    if ((isFinal && !withValues) || (earlier && !repetition) || this.#guessed.exceeded) return;
    const isOverridden = this.evaluator.options.standIns?.outputs(module.address);
    const all = isOverridden ? [] : expand(repetition, module.scope(), true, new Diagnostics());
    if (!Array.isArray(all)) return;
    if (!earlier && node.kind !== "provider") this.#guessed.add(node, all.length);
    if (isFinal) for (const each of all) Object.assign(earlier?.get(each.key) ?? {}, { each });
    else this.#put(node, module, all);
  }

  #existing(node: Node, module: ModuleScope): Table | undefined {
    if (node.kind === "expansion" || node.kind === "call") return module.children.get(node.call.name);
    return (node.kind === "provider" ? this.#providers : this.#resources).get(node, module);
  }

  #put(node: BlockNode, module: ModuleScope, all: readonly Each[]): void {
    if (node.kind === "provider") {
      this.#providers.set(node, module, new Map(all.map((each) => [each.key, { each }])));
    } else if (node.kind === "resource") {
      const make = (each: Each): ResourceInstance => new ResourceInstance(node, module, each, this.evaluator);
      this.#resources.set(node, module, tableOf(all, this.#resources.get(node, module), make));
    } else {
      const { name } = node.call;
      const config = node.config.children.get(name)!;
      const make = (each: Each): ModuleScope =>
        new ModuleScope(config, module.expressionContext, module.providerFunctions, module, each);
      module.children.set(name, tableOf(all, module.children.get(name), make));
    }
  }
}

function isSame(a: Each | undefined, b: Each): boolean {
  return a !== undefined && (!a.eachValue || !b.eachValue || identical(a.eachValue, b.eachValue));
}

function tableOf<T extends { each: Each }>(
  all: readonly Each[],
  earlier: Table<T> | undefined,
  make: (each: Each) => T,
): Table<T> {
  const table = new Map<InstanceKey, T>();
  for (const each of all) {
    const known = earlier?.get(each.key);
    if (known) known.each = each;
    table.set(each.key, known ?? make(each));
  }
  return table;
}
