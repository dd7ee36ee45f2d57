// The work of each activity: a stack's tasks, with what they take and give in the store.
import { objectId } from "../addresses/resource.ts";
import type { Plan } from "../plan/plan.ts";
import type { LinkedStack } from "../plan/stacks.ts";
import type { CommonCall } from "../repository/open.ts";
import { packOutputs, unpackOutputs } from "../repository/outputs.ts";
import { leftBy } from "../repository/rounds.ts";
import { isReadable, isUnchanged } from "../repository/runner.ts";
import { applyStack, lockStack, planStack, readStack, resumeStack, type Upstream } from "../repository/tasks.ts";
import { textsIn } from "../values/secrets.ts";
import type { Value } from "../values/value.ts";
import type { RunCheckout } from "./checkouts.ts";
import type { Attempt, HandedOn, Tasks } from "./history.ts";
import { packResult } from "./messages.ts";
import { getPlan, putPlan } from "./plans.ts";

export interface Work {
  readonly run: RunCheckout;
  readonly stack: LinkedStack;
  readonly attempt: Attempt;
  readonly call: CommonCall;
}

/** Each gives nothing after reporting a failure. */
export const TASKS: {
  readonly [Name in keyof Tasks]: (work: Work, task: Tasks[Name][0]) => Promise<Tasks[Name][1] | undefined>;
} = {
  async read({ run, stack, call }, { forPlan, stateDigest }) {
    const stored = await readStack(run.checkout, stack, call);
    if (!stored || (forPlan && !isReadable(stack, stored, forPlan, call))) return undefined;
    if (stateDigest !== undefined && !isUnchanged({ stack, after: [], status: "stored", stateDigest }, stored, call))
      return undefined;
    const outputs = await run.store.putJson(packOutputs(stored.outputs));
    return { outputs, stateDigest: stored.stateDigest, objects: stored.objects };
  },

  async plan({ run, stack, call }, { settings, upstream }) {
    const outcome = await planStack(run.checkout, stack, settings, await getUpstream(run, upstream), call);
    if (outcome.status !== "planned") return outcome.status === "failed" ? undefined : outcome;
    const holders = holdersOf(run.root, outcome.plan);
    if (holders.length > 0) {
      const detail = [
        "path.cwd and abspath() give a folder that lasts only for this run, so every run would change these again:",
        ...holders.map((address) => `  ${address}`),
        "Use a relative path, such as one that starts with path.module.",
      ].join("\n");
      call.diagnostics.add({
        severity: "error",
        summary: "The plan holds a path on the worker",
        detail,
        stack: stack.name,
      });
      return undefined;
    }
    const [facts, files] = await Promise.all([
      putPlan(run.store, stack.name, outcome.plan, outcome.outputs),
      run.putWritten(stack.name, outcome.plan),
    ]);
    return { status: "planned", ...facts, files };
  },

  async check({ run, stack, call }, approved) {
    const locked = await lockStack(run.checkout, stack, await getPlan(run.store, stack.name, approved), call);
    await locked?.release();
    return locked ? true : undefined;
  },

  async apply({ run, stack, attempt: { owner, crash }, call }, approved) {
    const { store, checkout } = run;
    const [plan, upstream] = [await getPlan(store, stack.name, approved), await getUpstream(run, approved.upstream)];
    await run.getWritten(approved.files);
    // The new plan's refreshes are no part of the apply that is being shown.
    const onEvent: CommonCall["onEvent"] = (event) => {
      if (!("activity" in event) || (event.activity !== "refresh" && event.activity !== "import"))
        call.onEvent?.(event);
    };
    const outcome = await (owner.dead.length === 0
      ? applyStack(checkout, stack, plan, upstream, call)
      : resumeStack(checkout, stack, { plan, crash }, upstream, { ...call, onEvent }));
    const { name, status, result, handedOn } = outcome;
    return {
      name,
      status,
      left: leftBy(outcome),
      counts: result && { add: result.totals.add, change: result.totals.change, destroy: result.totals.destroy },
      result: await store.putJson(packResult(outcome)),
      outputs: handedOn && (await store.putJson(packOutputs(handedOn))),
    };
  },
};

/** The objects and outputs that are to get a value or a key with this text in it. */
function holdersOf(text: string, { changes, outputChanges }: Plan): string[] {
  const holds = ({ after }: { after: Value }): boolean => textsIn(after).some((each) => each.includes(text));
  const objects = changes
    .filter(({ action }) => action !== "read" && action !== "no-op")
    .filter((change) => holds(change) || objectId(change.address).includes(text));
  return [
    ...objects.map(({ address }) => objectId(address)),
    ...outputChanges.filter(holds).map(({ name }) => `output.${name}`),
  ];
}

async function getUpstream(run: RunCheckout, handedOn: HandedOn): Promise<Upstream> {
  const all = handedOn.map(async ([name, digest]) => {
    const outputs = unpackOutputs(await run.store.getJson(digest));
    return [name, { stateId: run.requested(name).stack.stateId, outputs }] as const;
  });
  return new Map(await Promise.all(all));
}
