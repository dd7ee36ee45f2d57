import { formatProvider } from "../addresses/provider.ts";
import { objectId } from "../addresses/resource.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { failure, isFailure, type Failure } from "../evaluator/failure.ts";
import { resourceNodeOf } from "../evaluator/graph/graph.ts";
import type { ResourceInstance } from "../evaluator/resource-instance.ts";
import type { Connection } from "../objects/object.ts";
import { planWrite, STILL_UNKNOWN } from "../objects/plan.ts";
import { dataObject } from "../objects/record.ts";
import { readData } from "../objects/refresh.ts";
import type { Activity } from "../plan/events.ts";
import type { Change, ObjectOperation } from "../plan/plan.ts";
import type { Gate } from "../plan/rollouts.ts";
import type { Provider } from "../providers/provider.ts";
import { getOrAdd } from "../values/maps.ts";
import { isWhollyKnown, type Value } from "../values/value.ts";
import type { ApplyRun } from "./apply-run.ts";
import { performDelete } from "./delete.ts";
import { failed, skipped, type OperationResult } from "./results.ts";
import type { Worker } from "./scheduler.ts";
import { Write } from "./write.ts";

/** Hands each operation to what performs its kind, and notes how it ended. */
export class Operations implements Worker {
  readonly #lanes = new Map<string, { capacity: number }>();

  constructor(private readonly run: ApplyRun) {}

  laneOf({ object }: ObjectOperation): { capacity: number } | undefined {
    const { provider } = this.run.changes.get(object)!;
    if (!this.run.request.providers.packageOf(provider.source).ownParallelism) return undefined;
    return getOrAdd(this.#lanes, formatProvider(provider), () => ({ capacity: 1 }));
  }

  opens(gate: Gate): boolean {
    return this.run.rollouts.opens(gate);
  }

  async perform(operation: ObjectOperation, widened: () => void): Promise<string | undefined> {
    const { run } = this;
    const id = operation.object;
    if (run.request.plan.leftOut.has(id)) return undefined;
    const change = run.changes.get(id)!;
    run.rollouts.announce(operation);
    const start = new Date();
    let because: string | undefined = id;
    try {
      const outcome = await this.#perform(operation, change, widened);
      // A batch of a rollout ends only with the actions that follow its changes.
      const isInRollout = run.rollouts.holding(id).length > 0;
      if (isInRollout && (await run.actions.outcomeAfter(id)) === false && operation.kind === "write") {
        run.results.add(change, { result: "failed", comment: "an action that follows it did not succeed" }, start);
        return id;
      }
      if (outcome.result === "skipped") this.skip(operation, outcome.because);
      else run.results.add(change, outcome, start);
      if (outcome.result === "changed" || outcome.result === "unchanged") run.rollouts.succeeded(operation);
      const { isolatesFailures } = run.request.providers.packageOf(change.provider.source);
      if (outcome.result === "failed" && !isolatesFailures) run.rollouts.failed(operation);
      because = outcome.result === "failed" ? id : outcome.because;
      return because;
    } finally {
      if (because !== undefined && operation.kind !== "delete") run.values.give(id, failure(because));
    }
  }

  skip(operation: ObjectOperation, because: string | undefined): void {
    const { request, changes, results, values } = this.run;
    const id = operation.object;
    if (request.plan.leftOut.has(id)) return;
    const change = changes.get(id)!;
    if (operation.kind !== "delete") values.give(id, failure(because ?? id));
    results.add(change, skipped(because));
    if (because !== id && operation.kind !== "judge")
      request.listener({ type: "skipped", address: change.address, activity: activityOf(operation, change), because });
  }

  async #perform(operation: ObjectOperation, change: Change, widened: () => void): Promise<OperationResult> {
    const { run } = this;
    const { kind, priorProvider } = operation;
    if (kind === "judge" || kind === "delete" || kind === "forget") {
      const refusal = await refusalOfDelete(change, kind === "judge", run);
      if (refusal || kind === "judge") return refusal ?? { result: "unchanged", comment: "" };
    }
    if (kind === "forget") {
      run.records.record({ remove: [change.address] });
      run.results.totals.forget++;
      return { result: "changed", comment: "forgotten, and left as it is" };
    }
    if (kind === "delete") {
      const evaluator = priorProvider || run.request.plan.mode === "destroy" ? run.priorEvaluator : run.evaluator;
      const connection = await evaluator.connect(change.provider, change.address);
      if (isFailure(connection)) {
        const fault = "Its provider's configuration is still unknown.";
        if (connection.unknown) run.request.diagnostics.add(run.planMismatch(objectId(change.address), [fault]));
        return skipped(connection.because);
      }
      this.#widenLane(connection.provider, operation, widened);
      return performDelete(change, connection, run);
    }
    const said = new Diagnostics();
    const found = await instanceOf(change, run, said);
    run.request.diagnostics.addAll(said.all);
    if (isFailure(found)) return said.hasErrors ? failed(said.all) : skipped(found.because);
    const { instance, connection } = found;
    this.#widenLane(connection.provider, operation, widened);
    return change.action === "read"
      ? performRead(instance, connection, run)
      : new Write(change, instance, connection, run).perform();
  }

  /** How many operations a provider takes at once is known only once it is configured. */
  #widenLane(provider: Provider, operation: ObjectOperation, widened: () => void): void {
    const [lane, capacity] = [this.laneOf(operation), provider.parallelism ?? 1];
    if (lane && capacity > lane.capacity) {
      lane.capacity = capacity;
      widened();
    }
  }
}

function activityOf({ kind }: ObjectOperation, { action }: Change): Activity {
  if (kind !== "write") return kind === "recheck" ? kind : "delete";
  return action === "read" || action === "update" ? action : "create";
}

/** Finds the instance that a change was planned for in the configuration as it evaluates now, and its provider. */
async function instanceOf(
  { address, provider }: Change,
  run: ApplyRun,
  diagnostics: Diagnostics,
): Promise<{ instance: ResourceInstance; connection: Connection } | Failure> {
  const id = objectId(address);
  const node = resourceNodeOf(run.request.graph, address)!;
  const module = await run.evaluator.moduleAt(address.module);
  const block = isFailure(module) ? module : module && (await run.evaluator.block(node, module));
  const instance = isFailure(block) ? block : block?.instances.get(address.key);
  const connection = isFailure(instance)
    ? instance
    : instance && ((await run.evaluator.waitFor(instance)) ?? (await instance.connect(diagnostics)));
  if (isFailure(connection) && !connection.unknown) return connection;
  if (instance && connection && !isFailure(instance) && !isFailure(connection)) {
    if (formatProvider(connection.address) === formatProvider(provider)) return { instance, connection };
  }
  const fault = "Its count, for_each or provider no longer comes out as it did.";
  diagnostics.add(run.planMismatch(id, [fault], node.resource.range));
  return failure(id);
}

/** Nothing where the policies let the delete go ahead. */
async function refusalOfDelete(
  change: Change,
  withNewValues: boolean,
  run: ApplyRun,
): Promise<OperationResult | undefined> {
  const said = new Diagnostics();
  const after = withNewValues ? await plannedAnew(change, run, said) : change.after;
  const allowed = !isFailure(after) && run.gate.allowsDelete(change, after, said);
  run.request.diagnostics.addAll(said.all);
  if (allowed) return undefined;
  return isFailure(after) && !said.hasErrors ? skipped(after.because) : failed(said.all);
}

/** The new object of a replacement, as it would be planned now. */
async function plannedAnew(change: Change, run: ApplyRun, diagnostics: Diagnostics): Promise<Value | Failure> {
  const found = await instanceOf(change, run, diagnostics);
  if (isFailure(found)) return found;
  const { instance, connection } = found;
  const config = await instance.acceptedConfig(connection.provider, diagnostics);
  const context = run.changeContext(false);
  const proposal = config && (await planWrite(instance.handle(connection), { config, context }, diagnostics));
  return proposal?.after ?? failure(instance.id);
}

/** Reads a data source that had to wait for the apply. */
async function performRead(
  instance: ResourceInstance,
  connection: Connection,
  run: ApplyRun,
): Promise<OperationResult> {
  const { id, node } = instance;
  const { diagnostics, listener, expressionContext } = run.request;
  const said = new Diagnostics();
  const config =
    (await instance.checkPreconditions(said)) && (await instance.acceptedConfig(connection.provider, said));
  if (config && !isWhollyKnown(config)) said.add(run.planMismatch(id, [STILL_UNKNOWN]));
  const handle = instance.handle(connection);
  const value = config && !said.hasErrors ? await readData(handle, config, listener, said) : undefined;
  if (value) {
    run.records.record({ put: [dataObject(handle, value, expressionContext.functions.secrets)] });
    await instance.checkPostconditions(value, said);
  }
  run.values.give(id, value && !said.hasErrors ? value : failure(id));
  if (node.resource.check !== undefined) instance.reportToCheck(said);
  else diagnostics.addAll(said.all);
  return said.hasErrors && node.resource.check === undefined
    ? failed(said.all)
    : { result: "unchanged", comment: "read" };
}
