// What a normal plan makes of the drift that a refresh-only plan has found.
import { formatPattern, type ObjectId } from "../addresses/resource.ts";
import { isError, type Diagnostics } from "../diagnostics/diagnostic.ts";
import { causeTrees } from "../plan/cause-tree.ts";
import { changedAttributes } from "../plan/changed-attributes.ts";
import { doesSomething, type NextApply } from "../plan/plan.ts";
import { keptForm } from "../plan/warnings.ts";
import type { Findings } from "./findings.ts";

/** `normal` is absent where that plan failed. */
export function nextApplyOf(normal: Findings | undefined, diagnostics: Diagnostics): NextApply {
  if (!normal) return { changes: [], waiting: [], errors: diagnostics.all.filter(isError).map(keptForm) };
  const answers = causeTrees(normal).flatMap(({ cause, changes }) =>
    cause.kind === "drift" ? changes.map((change) => [change, cause.subject as ObjectId] as const) : [],
  );
  const drifted = new Map(answers);
  return {
    changes: normal.changes.filter(doesSomething).map((change) => ({
      address: change.address,
      action: change.action,
      attributes: change.action === "update" ? changedAttributes(change) : [],
      drifted: drifted.get(change),
    })),
    waiting: [
      ...normal.deferred.map(({ address }) => formatPattern(address)),
      ...normal.unplanned.map(({ address }) => address),
    ],
    errors: [],
  };
}
