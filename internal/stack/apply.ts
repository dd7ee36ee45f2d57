// Applying one plan, or planning and applying in rounds.
import { formatPattern } from "../addresses/resource.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Execution } from "../executor/execute.ts";
import { leftOutChanges } from "../plan/left-out.ts";
import { doesSomething, type Plan } from "../plan/plan.ts";
import { policyDiagnostics } from "../plan/policy-diagnostics.ts";
import { standingErrors } from "../plan/policy-results.ts";
import type { ApplyResult, ResourceResult } from "../plan/results.ts";
import type { PlanSettings } from "../planner/pass.ts";
import type { State, StateOutput } from "../state/state.ts";
import type { Engine } from "./engine.ts";
import type { PlanAgain, Run } from "./run.ts";
import { withFolder, withSavedPlan } from "./with-engine.ts";

/** An apply that failed in part has this too. */
export interface Applied {
  readonly result: ApplyResult;
  /** The last plan that was made, whether or not it was applied. */
  readonly lastPlan: Plan;
  readonly state: State;
  /** Those of the state, with the copies of secrets marked. */
  readonly outputs: ReadonlyMap<string, StateOutput>;
}

export async function applyPlan(run: Run, plan: Plan): Promise<Applied | undefined> {
  // Among many stacks, what is deferred may wait for another stack alone.
  if (!run.context.upstream && !makesProgress(plan, undefined, run.diagnostics)) return undefined;
  return withSavedPlan(run, plan, async (engine) => {
    const approved = await approve(run, await engine.judge(plan));
    if (!approved || "added" in approved) return undefined;
    return applied(run, withRemaining(approved, await engine.apply(approved)), plan, engine.state);
  });
}

/** Goes on until nothing is deferred and no refresh is pending. Gives nothing if no round was applied. */
export function applyInRounds(run: Run, settings: Partial<PlanSettings>): Promise<Applied | undefined> {
  return withFolder(run, "apply", settings.mode, (engine) => inRounds(run, engine, settings));
}

export async function inRounds(
  run: Run,
  engine: Engine,
  settings: Partial<PlanSettings>,
): Promise<Applied | undefined> {
  const { hooks, diagnostics } = run;
  const results: ApplyResult[] = [];
  const replaced = new Set<string>();
  let previous: Plan | undefined;
  let lastPlan: Plan | undefined;
  for (;;) {
    const plan = await engine.plan({ ...settings, replaced });
    lastPlan = plan ?? lastPlan;
    const approved = plan && makesProgress(plan, previous, diagnostics) ? await approve(run, plan) : undefined;
    if (!approved) break;
    if ("added" in approved) {
      if (await engine.include(approved.added)) continue;
      break;
    }
    const execution = await engine.apply(approved);
    const { result, pendingRefresh } = execution;
    results.push(withRemaining(approved, execution));
    if (diagnostics.hasErrors || approved.leftOut.size > 0) break;
    // A pending refresh gets one more round at most, and none in a targeted run, which must stay within its targets.
    const mayRefresh =
      approved.targets.length + approved.excludes.length === 0 && (!previous || previous.deferred.length > 0);
    if (approved.deferred.length === 0 && !(pendingRefresh && mayRefresh)) break;
    for (const { address } of result.resources) replaced.add(address);
    previous = approved;
    hooks.onNotice?.(`\nRound ${results.length + 1}: planning what had to wait.`);
  }
  return lastPlan && results.length > 0 ? applied(run, results.reduce(together), lastPlan, engine.state) : undefined;
}

/** Policies have the last word, since a review may leave out the changes that they refuse. */
async function approve({ hooks, interruption, diagnostics }: Run, plan: Plan): Promise<Plan | PlanAgain | undefined> {
  const approved = hooks.beforeApply ? await hooks.beforeApply(plan, interruption.stop) : plan;
  if (!approved || "added" in approved) return approved;
  const judged = { ...plan, leftOut: approved.leftOut };
  diagnostics.addAll(policyDiagnostics(judged));
  return standingErrors(judged).length > 0 ? undefined : approved;
}

function applied({ context }: Run, result: ApplyResult, lastPlan: Plan, state: State): Applied {
  return { result, lastPlan, state, outputs: context.mask.outputs(state.outputs) };
}

/** The result of applying one plan, with what that left for the next. */
function withRemaining(plan: Plan, { result, pendingRefresh }: Execution): ApplyResult {
  const [{ deferred }, leftOut] = [plan, leftOutChanges(plan).length];
  if (deferred.length === 0 && leftOut === 0 && !pendingRefresh) return result;
  return { ...result, remaining: { deferred, leftOut, pendingRefresh } };
}

/** Reports a plan that would leave the same work deferred. */
function makesProgress(
  { deferred, changes, unplanned }: Plan,
  previous: Plan | undefined,
  diagnostics: Diagnostics,
): boolean {
  if (deferred.length === 0 || unplanned.length > 0) return true;
  const still = new Set(deferred.map(({ address }) => formatPattern(address)));
  const stuck =
    previous?.deferred.length && previous.deferred.every(({ address }) => still.has(formatPattern(address)));
  if (!stuck && changes.some(doesSomething)) return true;
  const lines = deferred.map(
    ({ address, detail, location }) =>
      `  ${formatPattern(address)}${location ? `, at ${location.file}:${location.line}` : ""}: ${detail}`,
  );
  const advice =
    "No apply makes these known. They may rest on something that is new in every plan, such as timestamp() or uuid().";
  diagnostics.error("A round made no progress", ["These stay deferred:", ...lines, advice].join("\n"));
  return false;
}

/** A resource keeps the result of the last round in which something happened to it. */
export function together(first: ApplyResult, second: ApplyResult): ApplyResult {
  const resources = new Map<string, ResourceResult>(first.resources.map((resource) => [resource.address, resource]));
  for (const resource of second.resources) {
    const { address, result, machine } = resource;
    const earlier = resources.get(address);
    const kept = result === "unchanged" && earlier ? earlier : resource;
    resources.set(address, machine === undefined ? kept : { ...kept, machine });
  }
  const sum = (name: keyof ApplyResult["totals"]): number => (first.totals[name] ?? 0) + (second.totals[name] ?? 0);
  const totals = {
    import: sum("import"),
    add: sum("add"),
    change: sum("change"),
    destroy: sum("destroy"),
    forget: sum("forget"),
    invoke: sum("invoke") || undefined,
  };
  const actions = [...(first.actions ?? []), ...(second.actions ?? [])];
  return { ...second, resources: [...resources.values()], actions, totals };
}
