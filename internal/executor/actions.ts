import { formatAction } from "../addresses/action.ts";
import { blockId, blockOf, objectId, type BlockId, type ObjectId } from "../addresses/resource.ts";
import { configAt } from "../config/tree.ts";
import { Diagnostics, type Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { actionInstances, type ActionInstance } from "../evaluator/action-instance.ts";
import type { EvaluatorOptions } from "../evaluator/context.ts";
import type { Evaluator } from "../evaluator/evaluator.ts";
import { isFailure } from "../evaluator/failure.ts";
import { dependenciesOf } from "../evaluator/graph/dependencies.ts";
import { actionNodeOf, type ActionNode } from "../evaluator/graph/graph.ts";
import { checkCompatible } from "../lifecycle/check-compatible.ts";
import { withoutWriteOnly } from "../lifecycle/write-only.ts";
import { accept } from "../objects/object.ts";
import { pendingName, withPendingActions } from "../objects/pending-actions.ts";
import { STILL_UNKNOWN } from "../objects/plan.ts";
import { runsBefore, type ActionInvocation } from "../plan/actions.ts";
import type { Listener } from "../plan/events.ts";
import type { Change, Plan } from "../plan/plan.ts";
import type { ActionResult } from "../plan/results.ts";
import type { Provider } from "../providers/provider.ts";
import type { StateObject } from "../state/state.ts";
import { getOrAdd } from "../values/maps.ts";
import { deepMarks, unmarkDeep } from "../values/marks.ts";
import { describeProblem } from "../values/problem.ts";
import { isWhollyKnown, type Value } from "../values/value.ts";
import type { AppliedValues } from "./applied-values.ts";
import type { Records } from "./records.ts";
import { failed, type Results } from "./results.ts";

/** What actions need of the apply that they are part of. */
interface Run {
  readonly request: Pick<EvaluatorOptions, "graph" | "providers" | "diagnostics"> & {
    readonly plan: Plan;
    readonly listener: Listener;
  };
  readonly changes: ReadonlyMap<ObjectId, Change>;
  readonly records: Records;
  readonly results: Results;
  readonly values: Pick<AppliedValues, "ended">;
  readonly evaluator: Evaluator;
  readonly priorEvaluator: Evaluator;
  secure(diagnostics: Diagnostics): Promise<boolean>;
  planMismatch(address: string, faults: readonly string[], range?: Range): Diagnostic;
}

const HIDDEN = "(messages hidden, since the action is given a sensitive or ephemeral value)";

function stillPending({ address }: ActionInvocation, change: Change): string {
  return `${formatAction(address)} has not succeeded for ${objectId(change.address)}, so the next apply invokes it, and any that follow it. To give it up, remove it from the action_trigger.`;
}

interface Prepared {
  readonly instance: ActionInstance;
  readonly provider: Provider;
  readonly config: Value;
}

/**
 * Invokes a plan's actions. Those that precede a change are part of its operation. Those that follow it are not, since
 * they may use what waits for that change: they start once their values are there, and hold up nothing.
 */
export class Actions {
  readonly #before = new Map<ObjectId, Promise<boolean>>();
  readonly #after = new Map<ObjectId, Promise<boolean>>();
  readonly #running: Promise<void>[] = [];
  readonly #done = new Set<ActionInvocation>();
  /** With the error of each. */
  readonly #failed = new Map<ActionInvocation, string>();
  #writing?: ReadonlySet<BlockId>;

  constructor(private readonly run: Run) {}

  /** Starts what waits for no change: the action of `-invoke`, and those that an earlier apply left. */
  start(): void {
    const { plan, diagnostics } = this.run.request;
    for (const each of plan.invoked ?? []) this.#track(this.#inTurn([each], undefined, diagnostics));
    for (const change of plan.changes) {
      if (change.action !== "no-op" || plan.leftOut.has(objectId(change.address))) continue;
      this.record(change, true);
      this.after(change);
    }
  }

  /** Whether they all succeeded. They run once, though both halves of a replacement ask. */
  before(change: Change, diagnostics: Diagnostics): Promise<boolean> | boolean {
    const invocations = change.invocations?.filter(runsBefore);
    if (!invocations) return true;
    return getOrAdd(this.#before, objectId(change.address), () => this.#inTurn(invocations, change, diagnostics));
  }

  /** A write that they need may itself wait for this delete. They are then left for the create. */
  beforeDelete(change: Change, diagnostics: Diagnostics): Promise<boolean> | boolean {
    if (change.action !== "delete-then-create" || !change.invocations) return true;
    return this.#needAWrite(change.invocations.filter(runsBefore)) || this.before(change, diagnostics);
  }

  #needAWrite(invocations: readonly ActionInvocation[]): boolean {
    const needs = invocations.flatMap((each) => dependenciesOf(this.#nodeOf(each)));
    const { changes, request } = this.run;
    this.#writing ??= new Set(
      request.plan.operations.flatMap(({ kind, object }) => {
        const written = object && (kind === "write" || kind === "recheck") && changes.get(object);
        return written ? [blockId(blockOf(written.address))] : [];
      }),
    );
    return needs.some((block) => this.#writing?.has(block));
  }

  after(change: Change): void {
    const invocations = change.invocations?.filter((each) => !runsBefore(each)) ?? [];
    if (invocations.length === 0) return;
    const succeeded = this.#inTurn(invocations, change, this.run.request.diagnostics);
    this.#track(succeeded);
    if (!this.#needAWrite(invocations)) this.#after.set(objectId(change.address), succeeded);
  }

  /** Whether those that follow a change succeeded. Nothing for those that use a write, which may wait for the caller. */
  outcomeAfter(id: ObjectId): Promise<boolean> | undefined {
    return this.#after.get(id);
  }

  /** The object with the actions that are still to follow it. A change that did not happen adds none. */
  noted(object: StateObject, { invocations = [] }: Change, happens: boolean): StateObject {
    const names = invocations.flatMap((each) => {
      const { trigger, address } = each;
      const isOwed = trigger && !runsBefore(each) && !this.#done.has(each) && (happens || trigger.pending);
      return isOwed ? [pendingName(trigger.event, address)] : [];
    });
    return withPendingActions(object, names);
  }

  /** Notes the same on the object that state has now. */
  record(change: Change, happens: boolean): void {
    const { records } = this.run;
    const object = records.objects.get(objectId(change.address));
    const noted = object && this.noted(object, change, happens);
    if (noted && noted !== object) records.record({ put: [noted] });
  }

  /** Once every operation has ended. After a bug in one action the others still finish. */
  async finish(): Promise<void> {
    await Promise.allSettled(this.#running);
    await Promise.all(this.#running);
  }

  /** Of all that the plan has, unless it was left out. */
  get results(): ActionResult[] {
    const { changes, invoked = [], leftOut } = this.run.request.plan;
    const triggered = changes.flatMap(({ address, invocations }) =>
      invocations && !leftOut.has(objectId(address))
        ? invocations.map((each) => this.#resultOf(each, objectId(address)))
        : [],
    );
    return [...triggered, ...invoked.map((each) => this.#resultOf(each))];
  }

  #resultOf(invocation: ActionInvocation, resource?: string): ActionResult {
    const comment = this.#failed.get(invocation);
    const result = this.#done.has(invocation) ? "succeeded" : comment === undefined ? "skipped" : "failed";
    return { address: formatAction(invocation.address), resource, event: invocation.trigger?.event, result, comment };
  }

  #track(work: Promise<unknown>): void {
    const ended = work.then(() => {});
    ended.catch(() => {});
    this.#running.push(ended);
  }

  #nodeOf({ address }: ActionInvocation): ActionNode {
    const { graph } = this.run.request;
    const path = address.module.map(({ name }) => name);
    // The plan was made from this very configuration.
    return actionNodeOf(graph, configAt(graph.root, path)!, address)!;
  }

  /** Stops at the first that does not succeed. */
  async #inTurn(all: readonly ActionInvocation[], change: Change | undefined, into: Diagnostics): Promise<boolean> {
    const { request, results } = this.run;
    for (const invocation of all) {
      const said = new Diagnostics();
      const isInOperation = runsBefore(invocation);
      if (change && !isInOperation) await this.run.values.ended(dependenciesOf(this.#nodeOf(invocation)));
      const prepared = await this.#prepare(invocation, change ? this.run.evaluator : this.run.priorEvaluator, said);
      const invoke = (): Promise<unknown> | undefined => prepared && this.#invoke(invocation, change, prepared, said);
      await (isInOperation ? invoke() : request.providers.limit(invocation.provider.source, async () => invoke()));
      into.addAll(said.all);
      if (!prepared || said.hasErrors) {
        this.#failed.set(invocation, failed(said.all).comment);
        if (change && !isInOperation) into.warn("An action is still pending", stillPending(invocation, change));
        return false;
      }
      results.totals.invoke = (results.totals.invoke ?? 0) + 1;
      this.#done.add(invocation);
      if (change && !isInOperation) this.record(change, true);
    }
    return true;
  }

  /** Evaluates it afresh, and holds it to the plan. Nothing after an error. */
  async #prepare(
    invocation: ActionInvocation,
    evaluator: Evaluator,
    diagnostics: Diagnostics,
  ): Promise<Prepared | undefined> {
    const { address, provider } = invocation;
    const [node, id] = [this.#nodeOf(invocation), formatAction(address)];
    const { range } = node.action;
    const mismatch = (faults: readonly string[]): undefined => {
      diagnostics.add(this.run.planMismatch(id, faults, range));
    };
    const module = await evaluator.moduleAt(address.module);
    const instances = isFailure(module) ? module : module && (await actionInstances(node, module, evaluator));
    const connection = isFailure(instances) ? instances : await evaluator.connect(provider);
    if (isFailure(connection)) {
      const detail = `${id} needs ${connection.because}, which did not succeed.`;
      return diagnostics.error("Action not invoked", detail, range);
    }
    const instance = isFailure(instances) ? undefined : instances?.get(address.key);
    if (!instance) return mismatch(["Its count or for_each no longer comes out as it did."]);
    const config = await instance.config(diagnostics);
    if (!config) return undefined;
    if (!isWhollyKnown(config)) return mismatch([STILL_UNKNOWN]);
    const { schema } = instance;
    const faults = checkCompatible(schema, unmarkDeep(invocation.config), unmarkDeep(withoutWriteOnly(schema, config)));
    if (faults.length > 0) return mismatch(faults.map(describeProblem));
    const isValid = await instance.validate(connection.provider, config, diagnostics);
    return isValid ? { instance, provider: connection.provider, config } : undefined;
  }

  async #invoke(
    { address: action, trigger }: ActionInvocation,
    change: Change | undefined,
    { instance, provider, config }: Prepared,
    diagnostics: Diagnostics,
  ): Promise<void> {
    if (!(await this.run.secure(diagnostics))) return;
    const { listener } = this.run.request;
    const about = { type: "action", action, trigger: trigger && change && { ...trigger, by: change.address } } as const;
    // An action can write a secret in any form, so looking for it in the messages would not be enough.
    const isSecret = deepMarks(config) !== 0;
    listener({ ...about, stage: "started" });
    if (isSecret) listener({ ...about, stage: "progress", message: HIDDEN });
    const reply = await provider.actions?.invoke(action.type, unmarkDeep(config), (message) => {
      if (!isSecret) listener({ ...about, stage: "progress", message });
    });
    const succeeded = !reply || accept(reply, instance.subject(config), diagnostics);
    const message = diagnostics.all.find(({ severity }) => severity === "error")?.summary;
    listener({ ...about, stage: succeeded ? "finished" : "failed", message });
  }
}
