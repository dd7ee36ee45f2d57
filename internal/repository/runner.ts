// Where the stacks of a run are planned and applied: in this process, or wherever another runner sends them.
import PQueue from "p-queue";
import { compareStrings } from "../addresses/order.ts";
import {
  plannedStacks,
  type PlannedStack,
  type Scheduled,
  type StackPlan,
  type StacksPlan,
} from "../plan/stacks-plan.ts";
import type { LinkedStack, StackApplied } from "../plan/stacks.ts";
import type { Checkout, CommonCall } from "./open.ts";
import { inOrder, reversed, type Outcome, type Waits } from "./order.ts";
import { storedOutputs, type StackOutputs } from "./outputs.ts";
import { applyStack, lockStack, planStack, readStack } from "./tasks.ts";
import type { LockedStack, StacksSettings, StoredStack, Upstream } from "./tasks.ts";

export interface PlanJob {
  readonly settings: StacksSettings;
  /** Upstream first. Of one that is not `selected`, only the stored outputs are read. */
  readonly stacks: readonly (Scheduled & { readonly selected: boolean })[];
}

/** It reports through the call's diagnostics and hooks. */
export interface Runner {
  read(stack: LinkedStack, call: CommonCall): Promise<StoredStack | undefined>;
  plan(job: PlanJob, call: CommonCall): Promise<StacksPlan | undefined>;
  /** Gives nothing, and applies nothing, unless the plan fits every state. It leaves out the stacks that are `stored`. */
  apply(plan: StacksPlan, call: CommonCall): Promise<StackApplied[] | undefined>;
}

export const DEFAULT_STACK_PARALLELISM = 8;

/** A lock may take a connection, and PostgreSQL allows 100 by default. */
const MOST_LOCKS = 50;

type HandedOn = Upstream extends ReadonlyMap<string, infer Each> ? Each : never;

const waitsIn = (stacks: readonly Scheduled[]): Waits => new Map(stacks.map(({ stack, after }) => [stack.name, after]));

const done = ({ stateId }: LinkedStack, outputs: StackOutputs): Outcome<HandedOn> => ({
  status: "done",
  value: { stateId, outputs },
});

export class LocalRunner implements Runner {
  /** Each stack at work has its own provider processes and connections, so this bounds them. */
  readonly #queue: PQueue;

  constructor(
    private readonly checkout: Checkout,
    parallelism = DEFAULT_STACK_PARALLELISM,
  ) {
    this.#queue = new PQueue({ concurrency: parallelism });
  }

  read(stack: LinkedStack, call: CommonCall): Promise<StoredStack | undefined> {
    return this.#queue.add(() => readStack(this.checkout, stack, call));
  }

  async plan({ settings, stacks }: PlanJob, call: CommonCall): Promise<StacksPlan> {
    const jobs = new Map(stacks.map((each) => [each.stack.name, each]));
    const made = new Map<string, StackPlan>();
    const outcomes = await inOrder<HandedOn>(waitsIn(stacks), async (name, upstream) => {
      const { stack, after, selected } = jobs.get(name)!;
      if (!selected) {
        const stored = await this.read(stack, call);
        if (!stored || !isReadable(stack, stored, settings, call)) return { status: "failed" };
        made.set(name, { stack, after, status: "stored", stateDigest: stored.stateDigest });
        return done(stack, stored.outputs);
      }
      const outcome = await this.#queue.add(() => planStack(this.checkout, stack, settings, upstream, call));
      if (outcome.status !== "planned") return outcome;
      made.set(name, { stack, after, status: "planned", plan: outcome.plan });
      return done(stack, outcome.outputs);
    });
    const planOf = ({ stack, after }: Scheduled): StackPlan => {
      const outcome = outcomes.get(stack.name);
      return outcome && outcome.status !== "done" ? { stack, after, ...outcome } : made.get(stack.name)!;
    };
    return { mode: settings.mode, stacks: stacks.map(planOf) };
  }

  async apply(plan: StacksPlan, call: CommonCall): Promise<StackApplied[] | undefined> {
    const locks = new Map<string, LockedStack>();
    try {
      const stored = (await this.#lock(plan, locks, call)) ? await this.#storedOutputs(plan, call) : undefined;
      return stored && (await this.#applyInOrder(plan, locks, stored, call));
    } finally {
      await Promise.allSettled(Array.from(locks.values(), (locked) => locked.release()));
    }
  }

  /**
   * Checks each plan under its stack's lock. Locks are kept in the order of their states, which is the same for every
   * run, so two runs never wait for each other. Where there are too many to keep, each is taken again at its turn.
   */
  async #lock(plan: StacksPlan, locks: Map<string, LockedStack>, call: CommonCall): Promise<boolean> {
    const planned = plannedStacks(plan).sort((a, b) => compareStrings(a.stack.stateId, b.stack.stateId));
    if (planned.length > MOST_LOCKS) {
      const checks = planned.map((each) => async () => {
        const locked = call.stop?.aborted ? undefined : await lockStack(this.checkout, each.stack, each.plan, call);
        await locked?.release();
        return locked !== undefined;
      });
      return (await this.#queue.addAll(checks)).every(Boolean);
    }
    for (const each of planned) {
      const locked = await lockStack(this.checkout, each.stack, each.plan, call);
      if (!locked) return false;
      locks.set(each.stack.name, locked);
    }
    return true;
  }

  /** Of the stacks that were not selected. Nothing if one of their states has changed. */
  async #storedOutputs({ stacks }: StacksPlan, call: CommonCall): Promise<Map<string, StackOutputs> | undefined> {
    const outputs = new Map<string, StackOutputs>();
    const reads = stacks.map(async (each) => {
      if (each.status !== "stored") return true;
      const stored = await this.read(each.stack, call);
      return stored && isUnchanged(each, stored, call) && outputs.set(each.stack.name, stored.outputs);
    });
    return (await Promise.all(reads)).every(Boolean) ? outputs : undefined;
  }

  /** A destroy goes downstream first, so what a stack's `variables` take from those upstream is still in their states. */
  async #stillStored(
    { after, plan }: PlannedStack,
    plans: ReadonlyMap<string, StackPlan>,
    call: CommonCall,
  ): Promise<Upstream> {
    const upstream = new Map<string, HandedOn>();
    for (const each of plan.stackVariables ? after.flatMap((name) => plans.get(name) ?? []) : []) {
      const outputs =
        each.status === "planned" ? storedOutputs(each.plan.priorState) : (await this.read(each.stack, call))?.outputs;
      if (outputs) upstream.set(each.stack.name, { stateId: each.stack.stateId, outputs });
    }
    return upstream;
  }

  async #applyInOrder(
    { mode, stacks }: StacksPlan,
    locks: ReadonlyMap<string, LockedStack>,
    stored: ReadonlyMap<string, StackOutputs>,
    call: CommonCall,
  ): Promise<StackApplied[]> {
    const plans = new Map(stacks.map((each) => [each.stack.name, each]));
    const results = new Map<string, StackApplied>();
    const work = async (name: string, before: Upstream): Promise<Outcome<HandedOn>> => {
      const each = plans.get(name)!;
      if (each.status === "stored") return done(each.stack, stored.get(name)!);
      if (each.status !== "planned") return each;
      const upstream = mode === "destroy" ? await this.#stillStored(each, plans, call) : before;
      const { handedOn, ...applied } = await this.#queue.add(
        () => locks.get(name)?.apply(upstream) ?? applyStack(this.checkout, each.stack, each.plan, upstream, call),
      );
      results.set(name, applied);
      return handedOn ? done(each.stack, handedOn) : { status: applied.status === "skipped" ? "skipped" : "failed" };
    };
    const waits = mode === "destroy" ? reversed(waitsIn(stacks)) : waitsIn(stacks);
    const outcomes = await inOrder(waits, work, async (name) => locks.get(name)?.release());
    return stacks.flatMap((each): StackApplied[] => {
      const { name } = each.stack;
      const outcome = each.status === "planned" ? outcomes.get(name) : each;
      if (!outcome || outcome.status === "stored") return [];
      if (outcome.status === "done" || results.has(name)) return [results.get(name)!];
      return [{ name, status: outcome.status, because: "because" in outcome ? outcome.because : undefined }];
    });
  }
}

/** Reports a stack that others would be planned on, though it is not selected and has never been applied. */
export function isReadable(
  { name: stack }: LinkedStack,
  { exists }: StoredStack,
  { mode }: StacksSettings,
  { diagnostics }: CommonCall,
): boolean {
  if (exists || mode === "destroy") return true;
  const detail = `A selected stack reads its outputs. Apply it first, or add -stack='${stack}'.`;
  diagnostics.add({ severity: "error", summary: "The stack is not selected, and has no state", detail, stack });
  return false;
}

/** Reports a stack whose stored outputs may no longer be those that the plan was made on. */
export function isUnchanged(
  { stack: { name: stack }, stateDigest }: Extract<StackPlan, { status: "stored" }>,
  stored: StoredStack,
  { diagnostics }: CommonCall,
): boolean {
  if (stored.stateDigest === stateDigest) return true;
  const detail = "The plan was made on this stack's outputs, and its state has changed since. Plan again.";
  diagnostics.add({ severity: "error", summary: "Saved plan is stale", detail, stack });
  return false;
}
