import { dependenciesOf } from "../../evaluator/graph/dependencies.ts";
import type { Reads } from "../../evaluator/reads/reads.ts";
import type { Source } from "../../evaluator/reads/source.ts";
import type { Reversals } from "./claim-edges.ts";
import type { Draft, Step } from "./draft.ts";

/** If B reads A, write A before B. */
export function addConfiguredEdges(draft: Draft, reads: Reads, { first, later }: Reversals): void {
  if (draft.writes.size === 0) return;
  const exits = new Exits(draft, reads);
  // What may go first still waits for everything else that it reads.
  const others = first.size > 0 ? new Exits(draft, reads, later) : exits;
  for (const [source, step] of exits.writes) {
    const mayGoFirst = first.has(step);
    for (const each of reads.behind(source)) {
      const exit = (mayGoFirst ? others : exits).of(each);
      if (exit) step.after.add(exit);
      if (mayGoFirst) draft.prefer(step, exits.of(each), "reference");
    }
  }

  // A delete needs its provider too, whose configuration may wait for writes.
  for (const [{ change }, step] of draft.deletes) {
    const provider = reads.provider(change.provider);
    if (provider) draft.prefer(step, exits.of(provider), "provider");
  }
}

/** The step after which each source is done. Whatever has no write, or is `passedOver`, passes on what it waits for. */
class Exits {
  readonly writes: (readonly [Source, Step])[] = [];
  /** Null for a source that waits for nothing. */
  readonly #known = new Map<Source, Step | null>();

  constructor(
    private readonly draft: Draft,
    private readonly reads: Reads,
    passedOver?: ReadonlySet<Step>,
  ) {
    for (const [{ node, module, change }, step] of draft.writes) {
      if (!node || !module || passedOver?.has(step)) continue;
      const source = reads.instance(node, module, change.address.key);
      this.writes.push([source, step]);
      this.#known.set(source, step);
    }
  }

  of(start: Source): Step | undefined {
    const known = this.#known.get(start);
    if (known !== undefined) return known ?? undefined;
    // A chain of references may be as long as the configuration, so this does not recurse.
    const open: { source: Source; behind?: Source[] }[] = [{ source: start }];
    for (let top = open.at(-1); top; top = open.at(-1)) {
      const { source, behind } = top;
      if (behind) {
        this.#known.set(source, this.draft.join(behind.map((each) => this.#known.get(each) ?? undefined)) ?? null);
        open.pop();
      } else if (this.#known.has(source)) open.pop();
      else {
        top.behind = mayReadResources(source) ? this.reads.behind(source) : [];
        for (const each of top.behind) if (!this.#known.has(each)) open.push({ source: each });
      }
    }
    return this.#known.get(start) ?? undefined;
  }
}

export function mayReadResources({ node }: Source): boolean {
  return node.kind === "resource" || dependenciesOf(node).length > 0;
}
