import type { Node } from "../evaluator/graph/graph.ts";
import { withComputedNoted } from "../lifecycle/copies.ts";
import { startingState } from "../plan/left-out.ts";
import type { ApplyResult } from "../plan/results.ts";
import { ApplyRun, type ApplyRequest } from "./apply-run.ts";
import { Operations } from "./operations.ts";
import { outputsAfter } from "./outputs.ts";
import { Scheduler } from "./scheduler.ts";

export interface Execution {
  readonly result: ApplyResult;
  /** A refresh that the plan could not foresee is pending, and another round would perform it. */
  readonly pendingRefresh: boolean;
}

/** Carries out a plan. What fails is reported, and all that does not depend on it is still done. */
export async function execute(request: ApplyRequest): Promise<Execution> {
  const { plan, writer, parallelism, stop, diagnostics } = request;
  const start = startingState(plan);
  await writer.reset(start);
  for (const unplanned of plan.unplanned) diagnostics.addAll(unplanned.diagnostics);
  const run = new ApplyRun(request, start);
  try {
    run.actions.start();
    await new Scheduler(plan.operations, new Operations(run), parallelism, stop).run();
    await run.actions.finish();
    if (plan.mode === "normal") {
      // An ephemeral resource that nothing uses is still opened and checked, unless the run is to end.
      const isSpared = (node: Node): boolean =>
        stop.aborted && node.kind === "resource" && node.resource.mode === "ephemeral";
      await run.evaluator.visit((node) => run.targeting.wantsNode(node) && !isSpared(node));
    }
    request.standIns?.applied(run.evaluator.root);
    const data =
      plan.mode === "destroy" && !diagnostics.hasErrors && !stop.aborted ? [...run.records.objects.values()] : [];
    run.records.record({
      remove: data.flatMap(({ address }) =>
        address.mode !== "managed" && run.targeting.wants(address) ? [address] : [],
      ),
      outputs: await outputsAfter(run),
      checks: plan.mode === "normal" ? run.checks.results(request.graph) : plan.checks,
    });
    const { secrets } = request.expressionContext.functions;
    if (secrets) writer.record({ put: withComputedNoted(secrets, writer.current) });
  } finally {
    await Promise.all([run.evaluator.close(), run.priorEvaluator.close()]);
  }
  const result = { ...run.results.finish(plan, stop.aborted), actions: run.actions.results };
  return { result, pendingRefresh: run.refreshes.outstanding };
}
