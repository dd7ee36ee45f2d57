// What `openStacks` gives: plain data in and out, around the engine's repository.
import { causeTrees } from "../plan/cause-tree.ts";
import { combinePlans } from "../plan/combined.ts";
import { stacksHaveChanges, type StacksPlan } from "../plan/stacks-plan.ts";
import type { StackApplied } from "../plan/stacks.ts";
import { policyDiagnosticsOf, Repository, type RepositoryCall, type Selected } from "../repository/repository.ts";
import type { Call, Stack } from "../stack/stack.ts";
import {
  APPLY,
  CALL,
  INIT,
  planSettingsOf,
  STACKS,
  STACKS_PLAN,
  VALIDATE,
  type Perform,
  type Rules,
} from "./options.ts";
import { plainApplied, plainPlan, plainRootCause } from "./results.ts";
import type * as api from "./types.ts";

/** `top` is the folder opened as one stack. Calls go through it, so that closing it stops them. */
export function stacksIn(top: Stack, perform: Perform): api.Stacks {
  const { directory, environment } = top.newContext();
  const repository = new Repository({ directory, environment });
  /** An ephemeral variable is in no plan, and apply needs it again. */
  const plans = new WeakMap<api.StacksPlan, { plan: StacksPlan } & Pick<Call, "variables">>();

  const performAll = <Options extends api.CallOptions & api.ApplyOptions & api.StacksOptions, Fields>(
    options: Options,
    rules: Rules<Options>,
    work: (call: RepositoryCall) => Promise<Fields | undefined | void>,
  ): Promise<api.Result<Fields>> =>
    perform<Options, Fields>(options, rules, ({ beforeApply: _beforeApply, aroundPhase: _aroundPhase, ...common }) => {
      const { stacks: patterns, changed, stackParallelism } = options;
      return top.perform(common, ({ interruption: { stop } }) =>
        work({ ...common, stop, stackParallelism, selection: { patterns, changed } }),
      );
    });

  return {
    list: (options = {}) =>
      performAll(options, { ...CALL, ...STACKS }, async (call) => {
        const found = await repository.stacks(call);
        return found && { stacks: listed(found) };
      }),

    init: (options = {}) =>
      performAll(options, { ...INIT, ...STACKS }, async (call) => {
        const { upgrade, pluginDirectories, readonlyLockFile, backendConfig, reconfigure } = options;
        const onBackendChange = reconfigure ? "reconfigure" : "refuse";
        await repository.init({ upgrade, pluginDirectories, readonlyLockFile, backendConfig, onBackendChange }, call);
      }),

    validate: (options = {}) =>
      performAll(options, { ...VALIDATE, ...STACKS }, async (call) => {
        await repository.validate(call);
      }),

    plan: (options = {}) =>
      performAll(options, STACKS_PLAN, async (call) => {
        const { mode = "normal", refresh = true } = planSettingsOf(options, call.diagnostics);
        const plan = await repository.plan({ mode, refresh, defer: true }, call);
        if (!plan) return undefined;
        call.diagnostics.addAll(policyDiagnosticsOf(plan));
        const shown = plainStacksPlan(plan);
        plans.set(shown, { plan, variables: call.variables });
        return { plan: shown };
      }),

    apply: (shown, options = {}) =>
      performAll(options, { ...APPLY, stackParallelism: STACKS.stackParallelism }, async (call) => {
        const made = plans.get(shown);
        if (!made)
          return call.diagnostics.error(
            "Not a plan of these stacks",
            "apply() takes the very object that plan() gave.",
          );
        const applied = await repository.apply(made.plan, { ...call, variables: made.variables });
        if (!applied) return undefined;
        const stacks = applied.stacks.map((each) => [each.name, plainStackApplied(each)] as const);
        const complete = !call.diagnostics.hasErrors && stacks.every(([, each]) => each.complete);
        return { complete, stacks: Object.fromEntries(stacks) };
      }),

    close: () => top.close(),
  };
}

function listed({ stacks, selected }: Selected): api.ListedStack[] {
  return stacks
    .filter(({ name }) => selected.has(name))
    .map(({ name, directory, links }) => ({ name, directory, dependsOn: links.map(({ stack }) => stack).sort() }));
}

function plainStacksPlan(all: StacksPlan): api.StacksPlan {
  const stacks = all.stacks.map((each): [string, api.StacksPlan["stacks"][string]] => [
    each.stack.name,
    each.status === "planned"
      ? { status: each.status, plan: plainPlan(each.plan) }
      : { status: each.status, ...("because" in each && { because: each.because }) },
  ]);
  const rootCauses = causeTrees(combinePlans(all)).map(plainRootCause);
  return { hasChanges: stacksHaveChanges(all), stacks: Object.fromEntries(stacks), rootCauses };
}

function plainStackApplied({
  status,
  because,
  result,
  outputs = new Map(),
}: StackApplied): api.StacksApplied["stacks"][string] {
  const applied = result
    ? plainApplied({ result, outputs }, status !== "applied")
    : { complete: false, resources: [], outputs: {} };
  return { status, ...(because && { because }), ...applied };
}
