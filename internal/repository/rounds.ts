// What a run decides between its plans and applies. It needs no engine, so a workflow can decide the same.
import { formatPattern } from "../addresses/resource.ts";
import type { Plan } from "../plan/plan.ts";
import type { Scheduled } from "../plan/stacks-plan.ts";
import type { Held, LinkedStack, StackApplied } from "../plan/stacks.ts";
import { withDownstream } from "./select.ts";

/** What a stack's apply has left for later. */
export interface Left extends Pick<StackApplied, "name" | "status"> {
  readonly leftOut?: boolean;
  readonly deferred?: boolean;
  readonly pendingRefresh?: boolean;
}

export function leftBy({ name, status, result }: StackApplied): Left {
  const { leftOut = 0, deferred = [], pendingRefresh } = result?.remaining ?? {};
  return { name, status, leftOut: leftOut > 0, deferred: deferred.length > 0, pendingRefresh };
}

/** The stacks that left work for later, and the selected ones downstream. Nothing that waits for a failure is. */
export function nextRound(
  { stacks, selected }: { readonly stacks: readonly LinkedStack[]; readonly selected: ReadonlySet<string> },
  all: readonly Left[],
  rounds: number,
): Set<string> {
  if (all.some(({ leftOut }) => leftOut)) return new Set();
  // A pending refresh gets one more round at most.
  const waits = ({ status, deferred = false, pendingRefresh = false }: Left): boolean =>
    status === "deferred" || deferred || (rounds === 1 && pendingRefresh);
  const namesOf = (some: readonly Left[]): string[] => some.map(({ name }) => name);
  const lost = withDownstream(namesOf(all.filter(({ status }) => status === "failed" || status === "skipped")), stacks);
  const waiting = withDownstream(namesOf(all.filter((each) => waits(each) && !lost.has(each.name))), stacks);
  return new Set([...waiting].filter((name) => selected.has(name) && !lost.has(name)));
}

export function deferredWork(stack: string, { deferred }: Plan): string[] {
  return deferred.map(({ address, detail }) => `${stack}: ${formatPattern(address)}: ${detail}`);
}

/** Whether a plan leaves all the work deferred that the one before did. */
export function stillDeferred(before: readonly string[], now: readonly string[]): boolean {
  const still = new Set(now);
  return before.length > 0 && before.every((line) => still.has(line));
}

/** What a stack rests on stays for as long as that stack cannot be destroyed. `stacks` are upstream first. */
export function sparingUpstream<T extends Scheduled & { readonly status: string; readonly because?: string }>(
  stacks: readonly T[],
): (T | (Scheduled & Held))[] {
  const needed = new Map<string, string | undefined>();
  const spare = (each: T): T | (Scheduled & Held) => {
    const { stack, after } = each;
    const spared = each.status === "planned" && needed.has(stack.name);
    if (each.status === "failed" || each.status === "skipped" || spared) {
      const because = each.status === "skipped" ? each.because : spared ? needed.get(stack.name) : stack.name;
      for (const name of after) needed.set(name, because);
    }
    return spared ? { stack, after, status: "skipped", because: needed.get(stack.name) } : each;
  };
  return stacks.toReversed().map(spare).reverse();
}
