// The work on one stack. It knows nothing of the order, and all that it takes and gives can be serialised.
import { inStackId } from "../addresses/resource.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { leftOutChanges } from "../plan/left-out.ts";
import { doesSomething, type Plan } from "../plan/plan.ts";
import { standingErrors } from "../plan/policy-results.ts";
import { readsAny, type Held, type LinkedStack, type StackApplied } from "../plan/stacks.ts";
import { folderFiles } from "../stack/files.ts";
import { loadFolder, skipModule } from "../stack/load.ts";
import type { Applied, PlanSettings, RunContext } from "../stack/stack.ts";
import { readState } from "../stack/state-access.ts";
import { Inputs } from "../stack/variables.ts";
import { unmarkDeep, withMarks } from "../values/marks.ts";
import { Secrets } from "../values/secrets.ts";
import { isWhollyKnown, objectValue, UNKNOWN, type Value } from "../values/value.ts";
import { withStack, type Checkout, type CommonCall, type Opened } from "./open.ts";
import { appliedOutputs, plannedOutputs, storedOutputs, withUpstreamCauses, type StackOutputs } from "./outputs.ts";
import { checkInitialised } from "./states.ts";
import { evaluateVariables, outputsInVariables } from "./variables.ts";

/** What can be asked of a plan for many stacks. */
export type StacksSettings = Pick<PlanSettings, "mode" | "refresh" | "defer">;

/** A stack that comes before, by its name. */
export type Upstream = ReadonlyMap<string, { readonly stateId: string; readonly outputs: StackOutputs }>;

export interface StoredStack {
  readonly outputs: StackOutputs;
  readonly stateDigest: string;
  readonly exists: boolean;
  /** How many objects it manages. */
  readonly objects: number;
}

/** Takes no lock. Nothing after an error. */
export function readStack(
  checkout: Checkout,
  stack: LinkedStack,
  common: CommonCall,
): Promise<StoredStack | undefined> {
  return withStack(checkout, stack, common, ({ stack: opened, call }) =>
    opened.perform(call, async (run) => {
      const stored = checkInitialised(stack, run) ? await readState(run) : undefined;
      if (!stored) return undefined;
      const { state, digest: stateDigest, exists } = stored;
      const objects = [...state.objects.values()].filter(({ address }) => address.mode === "managed").length;
      return { outputs: storedOutputs(state), stateDigest, exists, objects };
    }),
  );
}

export type PlanOutcome =
  | { readonly status: "planned"; readonly plan: Plan; readonly outputs: StackOutputs }
  | { readonly status: "failed" }
  | Held;

/** Plans on the planned outputs of the stacks upstream. It holds the lock only while it plans. */
export async function planStack(
  checkout: Checkout,
  stack: LinkedStack,
  settings: StacksSettings,
  upstream: Upstream,
  common: CommonCall,
): Promise<PlanOutcome> {
  if (common.stop?.aborted) return { status: "skipped" };
  for (const link of stack.links) {
    const { incomplete, unsettled = [] } = upstream.get(link.stack)?.outputs ?? {};
    if (incomplete && (link.whole || readsAny(link, unsettled)))
      return { status: incomplete === "deferred" ? "deferred" : "skipped", because: link.stack };
  }
  const planned = await withStack(
    checkout,
    stack,
    common,
    async ({ stack: opened, call }): Promise<PlanOutcome | undefined> => {
      lend(upstream, call.context);
      await opened.perform(call, async (run) => checkInitialised(stack, run));
      const made = await opened.plan({ ...settings, upstream: changesUpstream(checkout, stack, upstream) }, call);
      if (!made || call.diagnostics.hasErrors) return undefined;
      call.diagnostics.addAll(made.unplanned.flatMap((each) => each.diagnostics));
      const quiet = { ...call, diagnostics: new Diagnostics() };
      // Only then does the plan lack some of the outputs.
      const isPartial = made.deferred.length + made.unplanned.length > 0;
      const folder = isPartial ? await opened.perform(quiet, (run) => loadFolder(run, skipModule)) : undefined;
      const plan = {
        ...withUpstreamCauses(made, upstream),
        stackVariables: stack.links.length > 0 ? stack.variables : undefined,
      };
      return { status: "planned", plan, outputs: plannedOutputs(plan, folder?.config.module.outputs.keys() ?? []) };
    },
    outputValues(upstream, settings.mode === "destroy" ? stack : undefined),
  );
  return planned ?? { status: "failed" };
}

function changesUpstream(
  top: Checkout,
  { variables, links }: LinkedStack,
  upstream: Upstream,
): PlanSettings["upstream"] {
  const changing = links.filter(({ stack }) => upstream.get(stack)?.outputs.changesObjects);
  const fed = (variables ? outputsInVariables(variables, top) : []).filter(({ stack, output }) => {
    const { changed = [] } = upstream.get(stack)?.outputs ?? {};
    return output === undefined ? changed.length > 0 : changed.includes(output);
  });
  return {
    changing: new Set(changing.map(({ stack }) => stack)),
    comesFirst: changing.some(({ whole }) => whole),
    variables: new Map(fed.map(({ variable, stack, output = "" }) => [variable, inStackId(stack, output)])),
  };
}

/** A `terraform_remote_state` that names one of these states gets these outputs, and reads nothing. */
function lend(upstream: Upstream, context: RunContext): void {
  for (const [stack, { stateId, outputs }] of upstream) {
    const values = new Map(Array.from(outputs.values, ([name, value]) => [name, unmarkDeep(value)]));
    context.upstream?.set(stateId, { stack, values, secrets: outputs.secrets });
    for (const value of outputs.values.values()) context.secrets.learn(value);
  }
}

/** What `stack.NAME.outputs` gives. A stack that is being `destroyed` may read outputs that are gone already. */
function outputValues(upstream: Upstream, destroyed?: LinkedStack): Map<string, Value> {
  return new Map(
    Array.from(upstream, ([name, { outputs }]) => {
      const read = destroyed?.links.flatMap((link) => (link.stack === name ? (link.outputs ?? []) : [])) ?? [];
      const copies = new Secrets(outputs.secrets);
      const values = Array.from(outputs.values, ([output, value]) => [output, copies.markCopies(value)] as const);
      return [name, objectValue(new Map([...read.map((output) => [output, UNKNOWN] as const), ...values]))];
    }),
  );
}

export interface ApplyOutcome extends StackApplied {
  /** Only once it is applied. */
  readonly handedOn?: StackOutputs;
}

/** A stack whose lock is held, and whose plan still fits its state, its providers and the policies. */
export interface LockedStack {
  /** Either of these lets go of the lock. */
  apply(upstream: Upstream): Promise<ApplyOutcome>;
  release(): Promise<void>;
}

/** Nothing after reporting why the plan cannot be applied. */
export function lockStack(
  checkout: Checkout,
  stack: LinkedStack,
  plan: Plan,
  common: CommonCall,
): Promise<LockedStack | undefined> {
  const { name } = stack;
  let go: (upstream: Upstream | undefined) => void;
  const turn = new Promise<Upstream | undefined>((resolve) => (go = resolve));
  return new Promise((resolve, reject) => {
    const locked: LockedStack = {
      async apply(upstream) {
        const held = withoutApplying(stack, plan, upstream, common);
        go(held ? undefined : upstream);
        const outcome = await ended;
        return held ?? outcome ?? { name, status: "failed" };
      },
      async release() {
        go(undefined);
        await ended;
      },
    };
    const ended = withStack(checkout, stack, common, async ({ stack: opened, call }) => {
      const applied = await opened.apply(plan, {
        ...call,
        async beforeApply(judged) {
          // The engine refuses it, and says why.
          if (standingErrors(judged).length > 0) return judged;
          resolve(locked);
          const upstream = await turn;
          if (upstream) lend(upstream, call.context);
          return upstream && withRealVariables(judged, checkout, stack, upstream, call);
        },
      });
      return applied && outcomeOf(name, plan, applied, call.diagnostics.hasErrors);
    });
    ended.then(() => resolve(undefined), reject);
  });
}

/** Applies on the real outputs of the stacks upstream. */
export async function applyStack(
  checkout: Checkout,
  stack: LinkedStack,
  plan: Plan,
  upstream: Upstream,
  common: CommonCall,
): Promise<ApplyOutcome> {
  if (common.stop?.aborted) return { name: stack.name, status: "skipped" };
  const locked = await lockStack(checkout, stack, plan, common);
  return locked ? locked.apply(upstream) : { name: stack.name, status: "failed" };
}

/** Goes on with a plan whose apply was cut short. After a `crash`, nobody saw what became of the calls under way. */
export async function resumeStack(
  checkout: Checkout,
  stack: LinkedStack,
  { plan, crash }: { readonly plan: Plan; readonly crash: boolean },
  upstream: Upstream,
  common: CommonCall,
): Promise<ApplyOutcome> {
  const { name } = stack;
  const outcome =
    withoutApplying(stack, plan, upstream, common) ??
    (await withStack(checkout, stack, common, async ({ stack: opened, call }) => {
      const { resumePlan } = await import("../stack/resume.ts");
      lend(upstream, call.context);
      const approved = withRealVariables(plan, checkout, stack, upstream, call);
      const applied = approved && (await opened.perform(call, (run) => resumePlan(run, approved, crash)));
      return applied && outcomeOf(name, plan, applied, call.diagnostics.hasErrors);
    }));
  return outcome ?? { name, status: "failed" };
}

function outcomeOf(name: string, plan: Plan, { result, outputs, state }: Applied, errors: boolean): ApplyOutcome {
  return errors
    ? { name, status: "failed", result: { ...result, errors } }
    : { name, status: "applied", result: { ...result, errors }, outputs, handedOn: appliedOutputs(plan, state) };
}

/** How it ends if its plan must not be applied after all, since it was made on outputs that did not come about. */
function withoutApplying(
  { name, links }: LinkedStack,
  plan: Plan,
  upstream: Upstream,
  { stop, diagnostics }: CommonCall,
): ApplyOutcome | undefined {
  if (stop?.aborted) return { name, status: "skipped" };
  const link = links.find((each) => readsAny(each, upstream.get(each.stack)?.outputs.unsettled ?? []));
  if (!link) return undefined;
  const { length: leftOut } = leftOutChanges(plan);
  if (leftOut === plan.changes.filter(doesSomething).length) {
    const remaining = leftOut > 0 ? { deferred: [], leftOut, pendingRefresh: false } : undefined;
    const totals = { import: 0, add: 0, change: 0, destroy: 0, forget: 0 };
    const result = { resources: [], totals, interrupted: false, remaining };
    return { name, status: "applied", result, handedOn: appliedOutputs(plan, plan.priorState) };
  }
  const detail = `It was planned on other outputs than ${link.stack} now has, so nothing of it was applied. Plan again.`;
  diagnostics.add({ severity: "error", summary: "The outputs upstream are not the planned ones", detail, stack: name });
  return { name, status: "failed" };
}

/** The variables that were unknown during the plan get their values, and so do the ephemeral ones. */
function withRealVariables(
  plan: Plan,
  top: Checkout,
  stack: LinkedStack,
  upstream: Upstream,
  { variables = [], context, diagnostics }: Opened["call"],
): Plan | undefined {
  const outputs = outputValues(upstream, plan.mode === "destroy" ? stack : undefined);
  const real = evaluateVariables(plan.stackVariables, top, outputs, diagnostics);
  if (!real?.size) return real && plan;
  const inputs = new Inputs(variables, folderFiles(context.directory), {}, new Diagnostics());
  const late = [...real].flatMap(([name, value]) => {
    const planned = plan.variables.get(name) ?? UNKNOWN;
    // The planned value has the mark of a variable that is declared sensitive.
    return isWhollyKnown(planned) || inputs.isSetByCall(name) ? [] : [[name, withMarks(value, planned.marks)] as const];
  });
  return { ...plan, variables: new Map([...plan.variables, ...late]) };
}
