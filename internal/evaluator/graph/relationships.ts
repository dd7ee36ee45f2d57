import type { Config, Relationships, Target } from "../../config/module.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { sourceText, type Range } from "../../diagnostics/source.ts";
import { getOrAdd } from "../../values/maps.ts";
import { localName, type CallNode, type End, type ExpansionNode, type Node, type Origin } from "./graph.ts";
import type { Graph, Relationship, ResourceNode } from "./graph.ts";
import { nodeNames, referentOf } from "./referent.ts";

/** Turns the `depends_on`, `before`, `notify`, `subscribe` and `chain` of one module into edges. */
export class RelationshipResolver {
  constructor(
    private readonly config: Config,
    private readonly nodes: ReadonlyMap<string, Node>,
    private readonly rollouts: Graph["rollouts"],
    private readonly found: Map<Node, Relationship[]>,
    private readonly diagnostics: Diagnostics,
  ) {}

  resolveAll(): void {
    const { resources, calls, outputs, chains } = this.config.module;
    for (const resource of resources.values()) {
      this.#resolveBlock(resource, this.#resourceEnd(nodeNames.resource(resource), resource.range));
    }
    for (const call of calls.values()) this.#resolveBlock(call, this.#callEnd(call.name, call.range));
    for (const output of outputs.values()) {
      this.#dependOn(this.nodes.get(nodeNames.output(output.name))!, undefined, output.dependsOn);
    }
    for (const { steps, notify } of chains) {
      let previous: End[] = [];
      for (const step of steps.filter((targets) => targets.length > 0)) {
        const current = this.#ends(step, "chain");
        for (const later of current) {
          for (const first of previous) this.#add({ first, later, refresh: notify }, "chain", later);
        }
        previous = current;
      }
    }
  }

  #resolveBlock(block: Relationships, self: End): void {
    this.#dependOn(self.entry, self, block.dependsOn);
    for (const word of ["before", "notify"] as const) {
      for (const later of this.#ends(block[word], word)) {
        this.#add({ first: self, later, refresh: word === "notify", writtenAt: "first" }, word, later);
      }
    }
    for (const first of this.#ends(block.subscribe, "subscribe")) {
      this.#add({ first, later: self, refresh: true, writtenAt: "later" }, "subscribe", first);
    }
  }

  /** An output is no end of a relationship, and waits for all of what it names. */
  #dependOn(node: Node, later: End | undefined, targets: readonly Target[]): void {
    for (const target of targets) {
      const found = this.#find(target, "depends_on");
      if (!found) continue;
      const [to, first] = "exit" in found ? [found.exit, found] : [found, undefined];
      const relationship = first && later && this.#narrowed({ first, later, refresh: false, writtenAt: "later" });
      const { range } = target.reference;
      // As in OpenTofu, a key that is written out need not exist.
      if (relationship && target.key) this.#add(relationship, "depends_on", relationship.first);
      else node.edges.push({ to, origin: "depends_on", range, from: target.from, relationship });
    }
  }

  #narrowed(relationship: Relationship): Relationship {
    const { first, later } = relationship;
    const rollout = first.key || later.key ? undefined : this.rollouts.get(first.entry);
    return rollout && rollout === this.rollouts.get(later.entry) ? { ...relationship, byMember: true } : relationship;
  }

  #add(written: Relationship, origin: Origin, { range, from }: End): void {
    const relationship = this.#narrowed(written);
    const { entry } = relationship.later;
    entry.edges.push({ to: relationship.first.exit, origin, range, from, relationship });
    getOrAdd(this.found, entry, () => []).push(relationship);
  }

  #ends(targets: readonly Target[], word: Origin): End[] {
    return targets.flatMap((target) => {
      const found = this.#find(target, word);
      if (found && !("exit" in found)) this.#refuse(target, word, "");
      return found && "exit" in found ? [found] : [];
    });
  }

  /** A variable, a local or a module's output is no end of a relationship, though `depends_on` may name one. */
  #find(target: Target, word: Origin): End | Node | undefined {
    const { reference } = target;
    const referent = referentOf(reference, this.config, this.diagnostics);
    if (!referent) return undefined;
    if (referent.kind === "context") return this.#refuse(target, word, "");
    const node = this.nodes.get(referent.node)!;
    const rest = reference.steps.slice(referent.steps);
    const literal = referent.kind !== "value" && rest[0]?.kind === "index" ? rest[0].key : undefined;
    const extra = rest.length - (literal ? 1 : 0);
    if (extra > (referent.kind === "call" && referent.output !== undefined ? 1 : 0)) {
      return this.#refuse(target, word, ` Write ${localName(node)}.`);
    }
    if (referent.kind === "value" || extra > 0) return node;
    const end =
      referent.kind === "call"
        ? this.#callEnd(referent.call.name, reference.range)
        : this.#resourceEnd(referent.node, reference.range);
    return { key: literal ?? target.key, from: target.from, ...end };
  }

  #refuse({ reference }: Target, word: Origin, advice: string): undefined {
    const detail = `${word} takes whole resources, data sources and modules, or their instances. ${sourceText(reference.range)} is none of these.`;
    this.diagnostics.error(`Invalid ${word} target`, detail + advice, reference.range);
    return undefined;
  }

  #resourceEnd(name: string, range: Range): End {
    const node = this.nodes.get(name) as ResourceNode;
    return { entry: node, exit: node, range };
  }

  #callEnd(name: string, range: Range): End {
    const entry = this.nodes.get(nodeNames.expansion(name)) as ExpansionNode;
    return { entry, exit: this.nodes.get(nodeNames.call(name)) as CallNode, range };
  }
}
