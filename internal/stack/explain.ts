// Where a resource's arguments come from, and what it waits for.
import type { AddressPattern } from "../addresses/resource.ts";
import type { Explanation } from "../plan/results.ts";
import type { Run } from "./run.ts";

/** Plans without a refresh to find the values, and changes nothing. */
export async function explainResources(run: Run, pattern: AddressPattern): Promise<Explanation[] | undefined> {
  const [{ withFolder }, { explain }] = await Promise.all([
    import("./with-engine.ts"),
    import("../planner/explain.ts"),
  ]);
  return withFolder(run, "explain", "normal", (engine) =>
    engine.examine({ refresh: false }, (request) => explain(pattern, { ...request, listener() {} })),
  );
}
