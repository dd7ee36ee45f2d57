import { formatProvider } from "../addresses/provider.ts";
import { objectId } from "../addresses/resource.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { failure, isFailure, type Failure } from "../evaluator/failure.ts";
import { resourceNodeOf } from "../evaluator/graph/graph.ts";
import type { Connection, ResourceInstance } from "../evaluator/resource-instance.ts";
import type { Change } from "../plan/plan.ts";
import { departure } from "./departure.ts";
import type { Run } from "./run.ts";

/** Finds the instance that a change was planned for in the configuration as it evaluates now, and its provider. */
export async function instanceOf(
  { address, provider }: Change,
  run: Run,
  diagnostics: Diagnostics,
): Promise<{ instance: ResourceInstance; connection: Connection } | Failure> {
  const id = objectId(address);
  const node = resourceNodeOf(run.request.graph, address)!;
  const module = await run.evaluator.moduleAt(address.module);
  const block = isFailure(module) ? module : module && (await run.evaluator.block(node, module));
  const instance = isFailure(block) ? block : block?.instances.get(address.key);
  const connection = isFailure(instance) ? instance : await instance?.connect(diagnostics);
  if (isFailure(connection) && !connection.unknown) return connection;
  if (instance && connection && !isFailure(instance) && !isFailure(connection)) {
    if (formatProvider(connection.address) === formatProvider(provider)) return { instance, connection };
  }
  const fault = "Its count, for_each or provider no longer comes out as it did.";
  diagnostics.add({ ...departure(id, [fault], run), range: node.resource.range });
  return failure(id);
}
