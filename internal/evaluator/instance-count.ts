import { channel } from "node:diagnostics_channel";
import { setImmediate } from "node:timers/promises";
import type { Config, Repetition } from "../config/module.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { spelled } from "../lang/limits.ts";
import { getOrAdd } from "../values/maps.ts";
import { nodesIn, type ExpansionNode, type Graph, type ResourceNode } from "./graph/graph.ts";

/** The most module and resource instances in one configuration. */
const MOST_INSTANCES = 1_000_000;

/** The most blocks and locals, each counted once for every instance of its module. */
const MOST_DECLARATIONS = 5_000_000;

/** Up to here, planning instances that are refused afterwards wastes little. */
const FEW_INSTANCES = 50_000;

/** Hears how many instances there are so far. The process is not the engine's to tune, but its owner may. */
const counted = channel("cairn:instances");

interface Amount {
  instances: number;
  declarations: number;
}

/** The number of instances, where it takes no evaluation to tell. */
function evidentCount(repetition: Repetition | undefined): number | undefined {
  if (!repetition) return 1;
  const { kind, expression } = repetition;
  const value = kind === "count" && expression.kind === "literal" ? expression.value : undefined;
  return value?.kind === "number" && typeof value.value === "number" ? value.value : undefined;
}

const blockOf = (node: ResourceNode | ExpansionNode) => (node.kind === "resource" ? node.resource : node.call);

/** Holds a configuration to its limits, and refuses it before its instances have taken the memory. */
export class InstanceCount {
  readonly #total: Amount = { instances: 0, declarations: 0 };
  readonly #perModule = new Map<Config, Amount>();

  constructor(
    private readonly graph: Graph,
    private readonly diagnostics: Diagnostics,
  ) {}

  get exceeded(): boolean {
    return this.#total.instances > MOST_INSTANCES || this.#total.declarations > MOST_DECLARATIONS;
  }

  /** Counts the instances of a block, and reports the block that takes the total past a limit. */
  add(node: ResourceNode | ExpansionNode, count: number): void {
    const { repetition, range } = blockOf(node);
    const countedWithModule = node.config.parent !== undefined && evidentCount(repetition) !== undefined;
    if (countedWithModule || this.exceeded) return;
    this.#addTo(this.#total, node, count);
    counted.publish(this.#total.instances);
    if (!this.exceeded) return;
    const detail =
      this.#total.instances > MOST_INSTANCES
        ? `A configuration may have up to ${spelled(MOST_INSTANCES)} module and resource instances.`
        : `The instances of all modules together may have up to ${spelled(MOST_DECLARATIONS)} blocks and locals.`;
    this.diagnostics.error("Too many instances", detail, repetition?.expression.range ?? range);
  }

  /** Whether work on the instances may begin. Once they are many, all other blocks that are ready are counted first. */
  async allowsWork(): Promise<boolean> {
    if (this.#total.instances > FEW_INSTANCES && !this.exceeded) await setImmediate();
    return !this.exceeded;
  }

  #addTo(amount: Amount, node: ResourceNode | ExpansionNode, count: number): void {
    amount.instances += count;
    const child = node.kind === "expansion" && node.config.children.get(node.call.name);
    if (!child) return;
    const { instances, declarations } = this.#amountIn(child);
    amount.instances += count * instances;
    amount.declarations += count * declarations;
  }

  /** What every instance of a module is certain to hold. */
  #amountIn(config: Config): Amount {
    return getOrAdd(this.#perModule, config, () => {
      const amount = { instances: 0, declarations: 0 };
      for (const node of nodesIn(this.graph, config)) {
        if (node.kind !== "call") amount.declarations++;
        if (node.kind === "resource" || node.kind === "expansion")
          this.#addTo(amount, node, evidentCount(blockOf(node).repetition) ?? 0);
      }
      return amount;
    });
  }
}
