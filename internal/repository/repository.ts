// The door to many stacks, as `stack/stack.ts` is to one.
import { resolve } from "node:path";
import PQueue from "p-queue";
import { inStack, type Diagnostic } from "../diagnostics/diagnostic.ts";
import { policyDiagnostics } from "../plan/policy-diagnostics.ts";
import { standingErrors } from "../plan/policy-results.ts";
import { plannedStacks, type StacksPlan } from "../plan/stacks-plan.ts";
import type { LinkedStack, StackApplied, StackDefinition } from "../plan/stacks.ts";
import { together } from "../stack/apply.ts";
import { Shared } from "../stack/shared.ts";
import type { Ask, InitSettings } from "../stack/stack.ts";
import { discover } from "./discover.ts";
import { findStacks } from "./find.ts";
import { withStack, type Checkout, type CommonCall } from "./open.ts";
import { deferredWork, leftBy, nextRound, sparingUpstream, stillDeferred } from "./rounds.ts";
import { DEFAULT_STACK_PARALLELISM, LocalRunner, type Runner } from "./runner.ts";
import { openStacksPlan, saveStacksPlan } from "./saved.ts";
import { matching, mayDestroy, schedule, warnOfLeftBehind, withDownstream, type Selection } from "./select.ts";
import { refuseToCopyFolderState } from "./states.ts";
import type { StacksSettings } from "./tasks.ts";

export interface RepositoryCall extends CommonCall {
  readonly selection?: Selection;
  /** How many stacks are at work at once. */
  readonly stackParallelism?: number;
  /** In place of the discovery and the selection, for a run that has begun already. */
  readonly found?: Selected;
  /** The default works in this process. */
  readonly runner?: Runner;
  /** The approval. It gives the plan to apply, perhaps with changes left out, or nothing. No lock is held meanwhile. */
  readonly beforeApply?: (plan: StacksPlan) => Promise<StacksPlan | undefined>;
  /** Surrounds the planning of all stacks, and their apply, which has a `plan`. */
  readonly aroundPhase?: <T>(phase: { readonly plan?: StacksPlan }, work: () => Promise<T>) => Promise<T>;
}

/** An apply that failed in part has this too. */
export interface StacksApplied {
  /** Upstream first. */
  readonly stacks: readonly StackApplied[];
  /** The plan of each round. */
  readonly plans: readonly StacksPlan[];
}

/** All the stacks, upstream first, and the names of those that the call asks for. */
export interface Selected {
  readonly stacks: readonly LinkedStack[];
  readonly selected: ReadonlySet<string>;
}

/** The stacks under one folder. A call does nothing if its diagnostics already hold an error, and masks what it adds. */
export class Repository {
  readonly checkout: Checkout;

  constructor(options: Omit<Checkout, "shared">) {
    this.checkout = { ...options, shared: new Shared() };
  }

  async stacks(call: RepositoryCall): Promise<Selected | undefined> {
    if (call.found) return call.found;
    const { selection: { patterns = [], changed: reference } = {}, diagnostics } = call;
    const all = diagnostics.hasErrors ? undefined : await discover(this.checkout, call);
    if (!all) return undefined;
    const stacks = all.map(({ stack }) => stack);
    const names = stacks.map(({ name }) => name);
    const named = matching(names, patterns, diagnostics);
    const changed =
      reference === undefined
        ? names
        : await (await import("./changed.ts")).changedStacks(this.checkout, reference, all, call);
    if (!changed || diagnostics.hasErrors) return undefined;
    return { stacks, selected: new Set([...withDownstream(changed, stacks)].filter((name) => named.has(name))) };
  }

  /** One stack after the other, so that each finds what the last has downloaded. Gives how many there were. */
  async init(settings: InitSettings, call: RepositoryCall, ask?: Ask): Promise<number> {
    const stacks = await this.#unordered(call);
    const { directory } = this.checkout;
    const pluginDirectories = settings.pluginDirectories?.map((path) => resolve(directory, path));
    const given = (settings.backendConfig ?? []).map((item) => (item.includes("=") ? item : resolve(directory, item)));
    for (const definition of stacks) {
      if (call.stop?.aborted) break;
      const backendConfig = [...given, ...(definition.backendConfig ?? [])];
      await withStack(this.checkout, definition, call, ({ stack, call: own }) => {
        if (settings.forceCopy) refuseToCopyFolderState(definition, own.context, own.diagnostics);
        return stack.init({ ...settings, pluginDirectories, backendConfig }, { ...own, ask });
      });
    }
    return stacks.length;
  }

  /** Gives how many stacks there were. */
  async validate(call: RepositoryCall): Promise<number> {
    const stacks = await this.#unordered(call);
    const queue = new PQueue({ concurrency: call.stackParallelism ?? DEFAULT_STACK_PARALLELISM });
    const validate = (definition: StackDefinition) => (): Promise<void> =>
      withStack(this.checkout, definition, call, ({ stack, call: own }) => stack.validate(own));
    await queue.addAll(stacks.map(validate));
    return stacks.length;
  }

  /** A stack that fails has its errors in the call's diagnostics, and the others are still planned. */
  async plan(settings: StacksSettings, call: RepositoryCall): Promise<StacksPlan | undefined> {
    const found = await this.stacks(call);
    return found && this.#firstPlan(found, settings, call);
  }

  /** Applies nothing unless the plan fits every state. */
  async apply(plan: StacksPlan, call: RepositoryCall): Promise<StacksApplied | undefined> {
    if (call.diagnostics.hasErrors) return undefined;
    const stacks = await this.#apply(plan, call);
    for (const { name: stack, status, result } of stacks ?? []) {
      const detail = "Its errors were reported when the plan was made.";
      if (
        status === "failed" &&
        plan.stacks.some((each) => each.stack.name === stack && each.status === "failed") &&
        !result
      )
        call.diagnostics.add({ severity: "error", summary: "The stack could not be planned", detail, stack });
    }
    return stacks && { stacks, plans: [plan] };
  }

  /** Plans and applies until nothing is deferred. Gives nothing if no round was applied. */
  async applyInRounds(settings: StacksSettings, call: RepositoryCall): Promise<StacksApplied | undefined> {
    const found = await this.stacks(call);
    if (!found) return undefined;
    const results = new Map<string, StackApplied>();
    const plans: StacksPlan[] = [];
    for (let plan = await this.#firstPlan(found, settings, call); plan && makesProgress(plan, plans.at(-1), call);) {
      const applied = await this.#apply(plan, call);
      if (!applied) break;
      plans.push(plan);
      for (const each of applied) results.set(each.name, joined(results.get(each.name), each));
      const selected = nextRound(found, Array.from(results.values(), leftBy), plans.length);
      if (selected.size === 0 || call.stop?.aborted) break;
      call.onNotice?.(`\nRound ${plans.length + 1}: planning what had to wait.`);
      plan = await this.#plan({ ...found, selected }, settings, call);
    }
    return plans.length > 0 ? { stacks: [...results.values()], plans } : undefined;
  }

  savePlan(path: string, plan: StacksPlan, call: CommonCall): Promise<boolean> {
    return saveStacksPlan(this.checkout, path, plan, call);
  }

  openPlan(path: string, call: CommonCall): Promise<StacksPlan | undefined> {
    return openStacksPlan(this.checkout, path, call);
  }

  /** The selected stacks. Only `-changed` needs to know their order, and so needs an `init` before. */
  async #unordered(call: RepositoryCall): Promise<StackDefinition[]> {
    const { selection = {}, diagnostics } = call;
    if (diagnostics.hasErrors) return [];
    if (selection.changed !== undefined) {
      const found = await this.stacks(call);
      return found?.stacks.filter(({ name }) => found.selected.has(name)) ?? [];
    }
    const all = findStacks(this.checkout, diagnostics)?.map(({ definition }) => definition);
    const named =
      all &&
      matching(
        all.map(({ name }) => name),
        selection.patterns ?? [],
        diagnostics,
      );
    return all && !diagnostics.hasErrors ? all.filter(({ name }) => named?.has(name)) : [];
  }

  #runner({ runner, stackParallelism }: RepositoryCall): Runner {
    return runner ?? new LocalRunner(this.checkout, stackParallelism);
  }

  async #firstPlan(found: Selected, settings: StacksSettings, call: RepositoryCall): Promise<StacksPlan | undefined> {
    const { stacks, selected } = found;
    if (settings.mode === "destroy" && !(await mayDestroy(stacks, selected, this.#runner(call), call)))
      return undefined;
    const plan = await this.#plan(found, settings, call);
    if (plan) warnOfLeftBehind(plan, stacks, selected, call.diagnostics);
    return plan;
  }

  async #plan(
    { stacks, selected }: Selected,
    settings: StacksSettings,
    call: RepositoryCall,
  ): Promise<StacksPlan | undefined> {
    const plan = await inPhase({}, call, () =>
      this.#runner(call).plan({ settings, stacks: schedule(stacks, selected) }, call),
    );
    if (call.stop?.aborted)
      return call.diagnostics.error("Interrupted", "The plan was not finished, and nothing was changed by it.");
    return plan?.mode === "destroy" ? { ...plan, stacks: sparingUpstream(plan.stacks) } : plan;
  }

  /** One policy error, in whichever stack, refuses it all. */
  async #apply(plan: StacksPlan, call: RepositoryCall): Promise<StackApplied[] | undefined> {
    const approved = call.beforeApply ? await call.beforeApply(plan) : plan;
    if (!approved) return undefined;
    if (plannedStacks(approved).some((each) => standingErrors(each.plan).length > 0)) {
      call.diagnostics.addAll(policyDiagnosticsOf(approved));
      return undefined;
    }
    const applied = await inPhase({ plan: approved }, call, () => this.#runner(call).apply(approved, call));
    if (call.stop?.aborted)
      call.diagnostics.error("Interrupted", "What was finished is recorded. Apply again to do the rest.");
    return applied;
  }
}

export function policyDiagnosticsOf(all: StacksPlan): Diagnostic[] {
  return plannedStacks(all).flatMap(({ stack, plan }) => policyDiagnostics(plan).map((each) => inStack(each, stack)));
}

/** A signal between two stacks must not end the process either. */
function inPhase<T>(
  phase: { plan?: StacksPlan },
  { guard, aroundPhase }: RepositoryCall,
  work: () => Promise<T>,
): Promise<T> {
  const guarded = (): Promise<T> => guard?.(work) ?? work();
  return aroundPhase?.(phase, guarded) ?? guarded();
}

function joined(first: StackApplied | undefined, second: StackApplied): StackApplied {
  const result =
    first?.result && second.result ? together(first.result, second.result) : (second.result ?? first?.result);
  return { ...second, result };
}

function deferredIn({ stacks }: StacksPlan): string[] {
  return stacks.flatMap((each) => {
    if (each.status !== "planned") return each.status === "deferred" ? each.stack.name : [];
    return deferredWork(each.stack.name, each.plan);
  });
}

/** Reports a plan that would leave the same work deferred as the one before. */
function makesProgress(plan: StacksPlan, previous: StacksPlan | undefined, { diagnostics }: RepositoryCall): boolean {
  const before = previous ? deferredIn(previous) : [];
  if (!stillDeferred(before, deferredIn(plan))) return true;
  const advice =
    "No apply makes these known. They may rest on something that is new in every plan, such as timestamp() or uuid().";
  diagnostics.error(
    "A round made no progress",
    ["These stay deferred:", ...before.map((line) => `  ${line}`), advice].join("\n"),
  );
  return false;
}
