import type { InstanceKey } from "../addresses/resource.ts";
import { getOrAdd } from "../values/maps.ts";
import { worseOf, type Failure } from "./failure.ts";
import { hasInstances, type Node, type ResourceNode } from "./graph/graph.ts";
import type { ModuleScope } from "./module-scope.ts";
import { answered } from "./providers/functions.ts";
import type { ProvisionalValues } from "./provisional.ts";
import type { Reads } from "./reads/reads.ts";
import type { Source } from "./reads/source.ts";

type Outcome = Promise<Failure | undefined>;

/** How the evaluator finishes each kind of source. Each waits by itself for what is behind it. */
export interface Finishers {
  whole(node: Node, module: ModuleScope): Outcome;
  expansion(node: Node, module: ModuleScope): Outcome;
  instance(node: ResourceNode, module: ModuleScope, key: InstanceKey): Outcome;
  /** Reports the mistakes of a named value of which a part is read. */
  part(node: Node, module: ModuleScope): Outcome;
}

/** Waits for just the instances that something reads, and tells whether one of them has no value. */
export class Waits {
  readonly #outcomes = new Map<Source, Outcome>();

  constructor(
    private readonly reads: Reads,
    private readonly provisional: ProvisionalValues,
    private readonly finish: Finishers,
  ) {}

  /** Unless this gives a failure, every value that the source reads is final in its module afterwards. */
  async behind(source: Source, trace = (): Source[] => this.reads.behind(source)): Outcome {
    const { node, module } = source;
    // Yields first, so that a long chain of references grows the heap and not the stack.
    await Promise.resolve();
    const sources = await answered(() => {
      this.provisional.refresh(node, module);
      return trace();
    });
    let failed: Failure | undefined;
    for (const outcome of sources.map((each) => this.#for(each))) failed = worseOf(failed, await outcome);
    if (!failed) await answered(() => this.provisional.refresh(node, module));
    return failed;
  }

  #for(source: Source): Outcome {
    return getOrAdd(this.#outcomes, source, () => this.#finish(source));
  }

  async #finish(source: Source): Outcome {
    const { kind, node, module } = source;
    const { finish, reads } = this;
    switch (kind) {
      case "whole": {
        // Only a resource's own instances are certain to have waited for all that its block refers to.
        const failed = await finish.whole(node, module);
        const isCovered = node.kind === "resource" ? reads.instancesOf(node, module)?.size : !hasInstances(node);
        return failed ?? (isCovered ? undefined : this.behind(source));
      }
      case "expansion":
        return node.kind === "provider" ? this.behind(source) : finish.expansion(node, module);
      case "instance":
        return node.kind === "resource" ? finish.instance(node, module, source.key) : this.behind(source);
      case "part":
        return (await this.behind(source)) ?? finish.part(node, module);
    }
  }
}
