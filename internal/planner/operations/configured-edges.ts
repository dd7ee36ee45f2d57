import { dependenciesOf } from "../../evaluator/graph/dependencies.ts";
import type { Reads } from "../../evaluator/reads/reads.ts";
import type { Source } from "../../evaluator/reads/source.ts";
import type { Reversals } from "./claim-edges.ts";
import type { Draft, Step } from "./draft.ts";

/** If B reads A, write A before B. */
export function addConfiguredEdges(draft: Draft, reads: Reads, { first, later }: Reversals): void {
  if (draft.writes.size === 0) return;
  const writes = new Map<Source, Step>();
  for (const [{ node, module, change }, step] of draft.writes)
    if (node && module) writes.set(reads.instance(node, module, change.address.key), step);
  const exits = new Exits(draft, reads, (source) => writes.get(source));
  // What may go first still waits for everything else that it reads.
  const others = new Exits(draft, reads, (source) => [writes.get(source)].find((step) => step && !later.has(step)));
  for (const [source, step] of writes) {
    const mayGoFirst = first.has(step);
    for (const exit of (mayGoFirst ? others : exits).behind(source)) step.after.add(exit);
    if (mayGoFirst) draft.prefer(step, draft.join(exits.behind(source)), "reference");
  }

  // A delete needs its provider too, whose configuration may wait for writes.
  for (const [{ change }, step] of draft.deletes) {
    const provider = reads.provider(change.provider);
    if (provider) draft.prefer(step, exits.of(provider), "provider");
  }
}

/** The step after which each source is done. Whatever has no step of its own passes on what it waits for. */
class Exits {
  readonly #known = new Map<Source, Step | undefined>();

  constructor(
    private readonly draft: Draft,
    private readonly reads: Reads,
    private readonly stepOf: (source: Source) => Step | undefined,
  ) {}

  behind(source: Source): Step[] {
    return this.reads.behind(source).flatMap((each) => this.of(each) ?? []);
  }

  of(start: Source): Step | undefined {
    // A chain of references may be as long as the configuration, so this does not recurse.
    const open: { source: Source; behind?: Source[] }[] = [{ source: start }];
    for (let top = open.pop(); top; top = open.pop()) {
      const { source, behind } = top;
      if (behind) this.#known.set(source, this.draft.join(behind.map((each) => this.#found(each))));
      else if (!this.#known.has(source) && !this.stepOf(source) && mayReadResources(source)) {
        const next = this.reads.behind(source);
        open.push({ source, behind: next });
        for (const each of next) if (!this.stepOf(each)) open.push({ source: each });
      }
    }
    return this.#found(start);
  }

  #found(source: Source): Step | undefined {
    return this.stepOf(source) ?? this.#known.get(source);
  }
}

export function mayReadResources({ node }: Source): boolean {
  return node.kind === "resource" || dependenciesOf(node).length > 0;
}
