import type { ObjectId } from "../../addresses/resource.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { ModuleScope } from "../../evaluator/module-scope.ts";
import type { Reads } from "../../evaluator/reads/reads.ts";
import type { Notification, Operation } from "../../plan/plan.ts";
import type { PlannedRollout } from "../../plan/rollouts.ts";
import type { Claim } from "../../providers/capabilities.ts";
import type { ProviderPool } from "../../providers/pool.ts";
import type { Planned } from "../pass-results.ts";
import type { Channel } from "../relationships/channels.ts";
import type { ScopedRollout } from "../rollouts/members.ts";
import { addAutomaticEdges, addPossibleSuccessorEdges, addRemovalEdges, addSuccessionEdges } from "./claim-edges.ts";
import { addConfiguredEdges } from "./configured-edges.ts";
import { addSoftEdges, Draft, type Step } from "./draft.ts";
import { deletes } from "./late-deletes.ts";
import { addRolloutEdges } from "./rollout-edges.ts";
import { putInStartingOrder } from "./starting-order.ts";
import { addStoredEdges } from "./stored-edges.ts";

export interface Work {
  /** In declaration order. */
  readonly planned: readonly Planned[];
  readonly late: ReadonlySet<Planned>;
  /** Replacements whose old object stays deposed until a later round. */
  readonly keptDeposed: ReadonlySet<Planned>;
  readonly channels: readonly Channel[];
  readonly owners: ReadonlyMap<Claim, Planned>;
  /** For a delete, the new object that takes its thing over. */
  readonly successors: ReadonlyMap<Planned, Planned>;
  readonly rollouts: readonly ScopedRollout[];
  readonly root: ModuleScope;
  readonly reads: Reads;
  readonly providers: ProviderPool;
}

/** The operation graph. It is free of loops unless an error is reported. */
export function buildOperations(
  work: Work,
  diagnostics: Diagnostics,
): { operations: Operation[]; notifications: Notification[]; rollouts: PlannedRollout[] } {
  const { planned: all, late, keptDeposed, channels, owners, root, reads } = work;
  const draft = new Draft();
  const rechecks = rechecksOf(work);
  for (const planned of all.toReversed()) {
    if (deletes(planned) && !keptDeposed.has(planned)) draft.add("delete", planned);
    if (planned.change.action === "forget") draft.add("forget", planned);
  }
  for (const planned of all) {
    if (rechecks.has(planned)) draft.add("recheck", planned);
    else if (!["no-op", "delete", "forget"].includes(planned.change.action)) draft.add("write", planned);
  }
  const withClaims = all.filter(({ footprints }) => footprints);
  const reversals = addRemovalEdges(draft, withClaims);
  addConfiguredEdges(draft, reads, reversals);
  addStoredEdges(draft, late, reads, work.rollouts);
  addAutomaticEdges(draft, withClaims, owners);
  addSuccessionEdges(draft, withClaims, owners, work.successors);
  addPossibleSuccessorEdges(draft, withClaims, work.providers);

  const byId = new Map(channels.length > 0 ? all.map((planned) => [planned.id, planned]) : []);
  const notifications = channels.flatMap(({ sources, targets }): Notification[] => {
    const active = sources.filter((source) => draft.writes.has(source) || draft.deletes.has(source));
    if (active.length === 0 || targets.size === 0) return [];
    const elsewhere = active.filter((source) => !source.refreshesInPlace && !draft.writes.has(source));
    const gone = draft.join(elsewhere.map((source) => draft.deletes.get(source)));
    const removed = active.filter((source) => source.refreshesInPlace && draft.deletes.has(source));
    const goneInPlace = draft.join(removed.flatMap((source) => [draft.deletes.get(source), draft.writes.get(source)]));
    for (const id of targets) {
      const target = byId.get(id);
      const write = target && draft.writes.get(target);
      draft.prefer(write, gone, "notification");
      // Any other target is refreshed by a replacement, whose order state decides.
      draft.prefer(write, goneInPlace, target?.refreshesInPlace ? "removal's notification" : "notification");
    }
    return [{ sources: active.map(({ id }) => id), targets: [...targets] }];
  });
  checkLast(draft);
  addSoftEdges(draft, diagnostics);
  const rollouts = addRolloutEdges(draft, work.rollouts, late, diagnostics);

  putInStartingOrder(draft.steps, root);
  const operations = draft.steps.map(
    ({ kind, planned, after: earlier, priorProvider, outlastsBatch, ordersOnly, gate }): Operation => {
      const after = [...earlier].map(({ place }) => place);
      return kind === "barrier" || !planned
        ? { kind: "barrier", after, ordersOnly, gate }
        : { kind, object: planned.id, after, priorProvider, outlastsBatch };
    },
  );
  return { operations, notifications, rollouts };
}

/** The unchanged objects that the operations before them may yet give something to do. */
function rechecksOf({ planned: all, channels }: Work): Set<Planned> {
  const isIdle = ({ change }: Planned): boolean => change.action === "no-op";
  if (all.every((planned) => isIdle(planned) || planned.change.action === "read")) return new Set();
  const idle = new Map<ObjectId, Planned>(all.flatMap((planned) => (isIdle(planned) ? [[planned.id, planned]] : [])));
  const rechecks = new Set([...idle.values()].filter(({ change }) => change.preview?.recheck));
  for (const { sources, targets } of channels) {
    if (sources.every((source) => isIdle(source) && !rechecks.has(source))) continue;
    for (const id of targets) {
      const target = idle.get(id);
      if (target?.refreshesInPlace) rechecks.add(target);
    }
  }
  return rechecks;
}

/** A `check` block looks at the finished result. */
function checkLast(draft: Draft): void {
  const isCheck = ({ planned }: Step): boolean => planned?.node?.resource.check !== undefined;
  const checks = draft.steps.filter(isCheck);
  const rest = checks.length > 0 ? draft.join(draft.steps.filter((step) => step.planned && !isCheck(step))) : undefined;
  for (const check of checks) draft.prefer(check, rest, "check");
}
