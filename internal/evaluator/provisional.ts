// Values made while some of the instances behind them are unfinished, have failed or are left out. A stand-in takes
// the place of each such instance, so a value is true only in the parts that read none: `Waits` sees to it that no
// other part is used.
import { Diagnostics, type Diagnostic } from "../diagnostics/diagnostic.ts";
import { identical } from "../values/equality.ts";
import type { Value } from "../values/value.ts";
import type { CheckLog } from "./conditions.ts";
import type { EvaluatorOptions } from "./context.ts";
import { hasInstances, nodeNamed, type BlockNode, type Node, type ResourceNode } from "./graph/graph.ts";
import { nodeNames } from "./graph/referent.ts";
import type { ModuleScope } from "./module-scope.ts";
import type { Context } from "./named-values.ts";
import { NodeMap } from "./reads/source.ts";

/** What it takes from the evaluator. */
export interface Evaluations {
  named(node: Exclude<Node, BlockNode>, module: ModuleScope, context: Context): Value;
  /** Works out a block's instances anew. */
  expand(node: BlockNode, module: ModuleScope): void;
  /** From the values of its instances as they are now. */
  resource(node: ResourceNode, module: ModuleScope): Value | undefined;
}

/** One thing that is evaluated again when something behind it has changed. */
interface Entry {
  readonly node: Node;
  readonly module: ModuleScope;
  /** A resource has two: its instances, which its siblings' results do not change, and its value. */
  readonly holds: "instances" | "value";
  state: "stale" | "fresh" | "final";
  users?: Set<Entry>;
  /** Of a named value. Its messages and verdicts count only once it is taken. */
  result?: {
    readonly value: Value;
    readonly said: readonly Diagnostic[];
    readonly verdicts: readonly Parameters<CheckLog["record"]>[];
  };
}

const HAVE_VALUES = new Set<Node["kind"]>(["variable", "local", "output", "call"]);

export class ProvisionalValues {
  readonly #entries = { instances: new NodeMap<Entry>(), value: new NodeMap<Entry>() };

  constructor(
    private readonly options: EvaluatorOptions,
    private readonly evaluations: Evaluations,
  ) {}

  /** Brings up to date all that a node refers to, and the node's own instances or named value. */
  refresh(node: Node, module: ModuleScope): void {
    // A chain of references may be as long as the configuration, so this does not recurse.
    const open = [this.#entry(node, module, hasInstances(node) ? "instances" : "value")];
    for (let entry = open.at(-1); entry; entry = open.at(-1)) {
      const inputs = entry.state === "stale" ? this.#inputsOf(entry) : [];
      const depth = open.length;
      for (const input of inputs) if (input.state === "stale") open.push(input);
      if (open.length > depth) continue;
      open.pop();
      if (entry.state !== "stale") continue;
      this.#evaluate(entry);
      entry.state = "fresh";
      for (const input of inputs) if (input.state !== "final") (input.users ??= new Set()).add(entry);
    }
  }

  /** A named value as it was last refreshed, if it has been. What its evaluation said is now said aloud. */
  take(node: Node, module: ModuleScope, { diagnostics, checks }: Context): Value | undefined {
    const result = this.#entries.value.get(node, module)?.result;
    diagnostics.addAll(result?.said ?? []);
    for (const verdict of result?.verdicts ?? []) checks.record(...verdict);
    return result?.value;
  }

  /** The node is about to be given its final value. */
  settle(node: Node, module: ModuleScope, value: Value): void {
    const entry = this.#entries.value.get(node, module);
    if (!entry) return;
    const earlier = module.values.get(node.name);
    if (HAVE_VALUES.has(node.kind) || node.kind === "resource") {
      if (!earlier || !identical(earlier, value)) this.#expire(entry);
    }
    Object.assign(entry, { state: "final", users: undefined, result: undefined });
  }

  /** One of a resource's instances has a new value. */
  expireValue(node: ResourceNode, module: ModuleScope): void {
    this.#expire(this.#entries.value.get(node, module));
  }

  /** A block's instances have come out otherwise than they did provisionally. */
  expireUsers(node: BlockNode, module: ModuleScope): void {
    for (const user of this.#entries.instances.get(node, module)?.users ?? []) this.#expire(user);
  }

  #expire(start: Entry | undefined): void {
    const open = start ? [start] : [];
    for (const entry of open) {
      if (entry.state !== "fresh") continue;
      entry.state = "stale";
      for (const user of entry.users ?? []) open.push(user);
      entry.users = undefined;
    }
  }

  #entry(node: Node, module: ModuleScope, holds: Entry["holds"]): Entry {
    const entries = this.#entries[holds];
    const known = entries.get(node, module);
    if (known) return known;
    const state = module.values.has(node.name) && (holds === "value" || node.kind === "expansion") ? "final" : "stale";
    return entries.set(node, module, { node, module, holds, state });
  }

  #inputsOf({ node, module, holds }: Entry): Entry[] {
    if (node.kind === "resource" && holds === "value") return [this.#entry(node, module, "instances")];
    if (node.kind === "call") {
      // Its other edges lead into the instances of the module.
      const expansion = nodeNamed(this.options.graph, node.config, nodeNames.expansion(node.call.name));
      const entry = this.#entry(expansion, module, "instances");
      if (entry.state === "stale") return [entry];
    }
    const inputs: Entry[] = [];
    for (const { to } of node.edges) {
      const held = to.kind === "expansion" || to.kind === "provider" ? "instances" : "value";
      for (const scope of module.instancesOf(to)) inputs.push(this.#entry(to, scope, held));
    }
    return inputs;
  }

  #evaluate(entry: Entry): void {
    const { node, module, holds } = entry;
    if (hasInstances(node) && holds === "instances") return this.evaluations.expand(node, module);
    const value = node.kind === "resource" ? this.evaluations.resource(node, module) : this.#named(entry);
    // Nothing reads an output of the root module, and to have a value there means to be known.
    if (!value || (node.kind === "output" && !module.parent)) return;
    this.options.expressionContext.functions.secrets?.learn(value);
    module.values.set(node.name, value);
  }

  /** After an error the earlier value stays, for the instances that have begun with it. */
  #named(entry: Entry): Value | undefined {
    const { node, module } = entry;
    if (hasInstances(node) || !HAVE_VALUES.has(node.kind)) return undefined;
    const verdicts: Parameters<CheckLog["record"]>[] = [];
    const diagnostics = new Diagnostics();
    const checks = { record: (...verdict: Parameters<CheckLog["record"]>): void => void verdicts.push(verdict) };
    const { variables, keptOutputs } = this.options;
    const value = this.evaluations.named(node, module, { variables, keptOutputs, checks, diagnostics });
    entry.result = { value, said: diagnostics.all, verdicts };
    return diagnostics.hasErrors ? undefined : value;
  }
}
