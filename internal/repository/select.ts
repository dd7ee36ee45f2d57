// Which stacks a run takes, and what that means for the others.
import { matcher } from "../addresses/wildcards.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { reachable } from "../evaluator/graph/digraph.ts";
import { plannedStacks, type StacksPlan } from "../plan/stacks-plan.ts";
import { readsAny, type LinkedStack } from "../plan/stacks.ts";
import type { CommonCall } from "./open.ts";
import { reversed, type Waits } from "./order.ts";
import type { PlanJob, Runner } from "./runner.ts";

export interface Selection {
  /** In a pattern, `*` stands for any text. One without a key takes all the stacks of a block. */
  readonly patterns?: readonly string[];
  /** A git commit. With patterns, a stack must be picked by both. */
  readonly changed?: string;
}

/** Reports a pattern that picks nothing. */
export function matching(names: readonly string[], patterns: readonly string[], diagnostics: Diagnostics): Set<string> {
  if (patterns.length === 0) return new Set(names);
  const picked = patterns.flatMap((given) => {
    const pattern = given.replace(/^\.\/(?=.)|(?<=.)\/$/g, "");
    // A shell takes the quotes of a key away.
    const spellings = (name: string): string[] => [
      name,
      name.replace(/\["(.*)"\]$/s, "[$1]"),
      name.replace(/\[".*/s, ""),
    ];
    const found = names.filter((name) => spellings(name).some(matcher(pattern)));
    if (found.length === 0)
      diagnostics.error(`No stack matches ${given}`, `"cairn stacks" lists their names.${didYouMean(pattern, names)}`);
    return found;
  });
  return new Set(picked);
}

const waitsOf = (stacks: readonly LinkedStack[]): Waits =>
  new Map(stacks.map(({ name, links }) => [name, links.map(({ stack }) => stack)]));

export function withDownstream(names: Iterable<string>, stacks: readonly LinkedStack[]): Set<string> {
  const followers = reversed(waitsOf(stacks));
  return reachable(names, (name) => followers.get(name) ?? []);
}

/** The selected stacks, and those whose outputs they read. `stacks` are upstream first. */
export function schedule(stacks: readonly LinkedStack[], selected: ReadonlySet<string>): PlanJob["stacks"] {
  /** For each stack, the nearest selected ones upstream. */
  const nearest = new Map<string, string[]>();
  const read = new Set<string>();
  const all = stacks.map((stack) => {
    const before = stack.links.flatMap((link) =>
      selected.has(link.stack) ? link.stack : (nearest.get(link.stack) ?? []),
    );
    nearest.set(stack.name, [...new Set(before)]);
    if (!selected.has(stack.name)) return { stack, after: [], selected: false };
    const sources = stack.links
      .filter(({ whole, outputs }) => !whole || outputs?.length !== 0)
      .map((link) => link.stack);
    for (const name of sources) read.add(name);
    return { stack, after: [...new Set([...sources, ...before])], selected: true };
  });
  return all.filter((each) => each.selected || read.has(each.stack.name));
}

/** Refuses to destroy what a stack outside the selection still rests on. */
export async function mayDestroy(
  stacks: readonly LinkedStack[],
  selected: ReadonlySet<string>,
  runner: Runner,
  call: CommonCall,
): Promise<boolean> {
  const downstream = withDownstream(selected, stacks);
  const checks = stacks
    .filter(({ name }) => downstream.has(name) && !selected.has(name))
    .map(async (stack) => {
      const stored = await runner.read(stack, call);
      const link = stack.links.find((each) => downstream.has(each.stack));
      if (!stored?.objects || !link) return stored !== undefined;
      const detail = `It is not selected, still has objects, and needs ${link.stack} (${link.location.file}:${link.location.line}). Destroy it too, with -stack='${stack.name}'.`;
      const summary = "A stack still rests on what would be destroyed";
      call.diagnostics.add({ severity: "error", summary, detail, stack: stack.name });
      return false;
    });
  return (await Promise.all(checks)).every(Boolean);
}

/** Warns of the stacks outside the selection that the plan leaves out of date. */
export function warnOfLeftBehind(
  plan: StacksPlan,
  stacks: readonly LinkedStack[],
  selected: ReadonlySet<string>,
  diagnostics: Diagnostics,
): void {
  if (plan.mode === "destroy") return;
  const changed = new Map(
    plannedStacks(plan).map(({ stack, plan: { outputChanges } }) => [
      stack.name,
      outputChanges.filter(({ action }) => action !== "no-op").map(({ name }) => name),
    ]),
  );
  const lines = stacks
    .filter(({ name }) => !selected.has(name))
    .flatMap(({ name, links }) =>
      links
        .filter((link) => readsAny(link, changed.get(link.stack) ?? []))
        .map((link) => `  ${name} reads ${link.stack}`),
    );
  if (lines.length === 0) return;
  const detail = ["The plan changes outputs that these read, and does not show what that does to them:", ...lines];
  diagnostics.warn("Stacks downstream are not selected", detail.join("\n"));
}
