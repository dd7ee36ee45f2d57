import {
  blockId,
  blockOf,
  objectId,
  type BlockId,
  type InstanceAddress,
  type ObjectId,
} from "../addresses/resource.ts";
import { checkImportTargets } from "../config/loading/check-tree.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Failure } from "../evaluator/failure.ts";
import { resourceNodeOf, type Graph } from "../evaluator/graph/graph.ts";
import { Targeting } from "../evaluator/graph/targeting.ts";
import { validateProvidersAhead } from "../evaluator/providers/validate-ahead.ts";
import { checkAgainstSchemas } from "../evaluator/schema-checks.ts";
import { validate } from "../evaluator/validate.ts";
import { managedClaims } from "../objects/claims.ts";
import { isRealDrift } from "../plan/changed-attributes.ts";
import type { Change } from "../plan/plan.ts";
import type { Claim } from "../providers/capabilities.ts";
import { LIMIT_IN_WORDS, STATE_LIMIT } from "../state/size.ts";
import { stringifyJson } from "../values/encodings/json-text.ts";
import { valueToJson } from "../values/encodings/json.ts";
import { unmarkDeep } from "../values/marks.ts";
import { unknownAsNull } from "../values/transform.ts";
import { sizeOf, type Value } from "../values/value.ts";
import { ChangeFinder } from "./change-finder.ts";
import { ClaimGuess } from "./claims.ts";
import { destroyedAlong, destroyedWithinLimit } from "./destroy-targets.ts";
import { conclude, type Findings } from "./findings.ts";
import { Handovers } from "./handovers.ts";
import { applyMoves, type MovedState } from "./moves/apply-moves.ts";
import { checkStatements, checkVacated } from "./moves/check-moves.ts";
import { statementsOf } from "./moves/statements.ts";
import { nextApplyOf } from "./next-apply.ts";
import type { PassInputs, PlanRequest } from "./pass.ts";
import { deletedSources, type DeletedSources } from "./relationships/channels.ts";
import { heldObjects } from "./rollouts/batches.ts";
import { withSelectionSpelledOut } from "./selection.ts";
import { planTargets } from "./targets.ts";

/** Nothing after an error, or once the request's signal has aborted. It may end the request's providers. */
export async function plan(request: PlanRequest): Promise<Findings | undefined> {
  const reads: Reads = new Map();
  const findings = await planWith(request, reads);
  if (request.mode !== "refresh-only" || !findings?.drift.some(isRealDrift)) return findings;
  // With the same reads, the normal plan answers the very drift that was found.
  const diagnostics = new Diagnostics();
  const normal = await planWith({ ...request, mode: "normal", diagnostics, listener: () => {} }, reads);
  return { ...findings, nextApply: nextApplyOf(normal, diagnostics) };
}

type Reads = PassInputs["reads"];

async function planWith(request: PlanRequest, reads: Reads): Promise<Findings | undefined> {
  const finder = await findChanges(request, reads);
  // Concluding asks nothing of a provider, and only a refresh-only plan may be followed by another.
  if (request.mode !== "refresh-only") await request.providers.dismiss();
  const findings = finder && conclude(finder);
  if (findings) checkStateSize(findings.changes, request.graph, request.diagnostics);
  return request.diagnostics.hasErrors ? undefined : findings;
}

/** Checks the configuration, applies the moves, and finds every change. The changes are not in order yet. */
export async function findChanges(asked: PlanRequest, reads: Reads = new Map()): Promise<ChangeFinder | undefined> {
  const request = withSelectionSpelledOut(asked);
  const { graph, state, diagnostics } = request;
  checkAgainstSchemas(request);
  // A provider that is left out must not be sent its configuration.
  if (request.targets.length + request.excludes.length === 0 && !diagnostics.hasErrors)
    await validateProvidersAhead(request);
  const early = new Diagnostics();
  await validate({ ...request, diagnostics: early, beforePlan: true });
  const statements = statementsOf(graph.root);
  checkStatements(statements, early);
  if (request.mode === "normal") checkImportTargets(graph.root, early);
  // The plan repeats each warning that concerns an instance which exists.
  if (early.hasErrors || diagnostics.hasErrors) {
    diagnostics.addAll(early.all);
    return undefined;
  }

  const moved = applyMoves(state.objects, statements, graph.root, diagnostics);
  const selection = { ...request, instancesAlong: request.importing || request.mode === "destroy" ? undefined : [] };
  const targeting = new Targeting(selection, graph, moved.objects.values(), request.mode === "destroy");
  if (request.importing && refuseTakenAddress(moved, request.importing.address, diagnostics)) return undefined;
  if (!request.importing) targeting.reportUnmatched(diagnostics);

  const find = (): Promise<ChangeFinder> => repeatUntilSettled(request, moved, targeting, reads);
  const takesAlong = targeting.instancesAlong && request.targets.length > 0;
  if (request.mode === "destroy" && request.targets.length > 0)
    targeting.instancesAlong = await (request.limit
      ? destroyedWithinLimit(request, moved.objects)
      : destroyedAlong(request, targeting, moved.objects));
  const finder = await (takesAlong ? planTargets(request, targeting, moved.objects, find) : find());
  if (!request.importing && !request.signal.aborted && refuseUntargetedMoves(moved, targeting, diagnostics))
    return undefined;
  const { results, evaluator } = finder.pass;
  if (request.mode !== "destroy")
    checkVacated(statements, evaluator.root, (id) => results.instances.has(id), diagnostics);
  return diagnostics.hasErrors || request.signal.aborted ? undefined : finder;
}

/** The `import` command stores one object and moves none, so only a move to its own address is in its way. */
function refuseTakenAddress({ origins }: MovedState, address: InstanceAddress, diagnostics: Diagnostics): boolean {
  const origin = origins.get(objectId(address));
  if (!origin) return false;
  const from = objectId(origin.address);
  const detail = `The next apply moves ${from} to ${objectId(address)}. To import another object in its place, first run: cairn state rm '${from}'`;
  diagnostics.error("Resource already managed", detail);
  return true;
}

function refuseUntargetedMoves(moved: MovedState, targeting: Targeting, diagnostics: Diagnostics): boolean {
  const missed = [...moved.origins].flatMap(([id, origin]) => {
    // Whoever excludes an object by its old address does not want it changed under its new one.
    const excluded = targeting.isExcludedByName(origin.address);
    return excluded || !targeting.wants(moved.objects.get(id)!.address) ? [`${objectId(origin.address)} to ${id}`] : [];
  });
  if (missed.length === 0) return false;
  const detail = [
    "These objects have moved, and the plan must include them:",
    ...missed.slice(0, 20).map((move) => `  ${move}`),
  ];
  diagnostics.error("Moved resource instances excluded by targeting", detail.join("\n"));
  return true;
}

/**
 * Most plans take one pass. Another follows where the changes show something that the pass should have known at its
 * start: that an object is handed over to another address, that a rollout must hold a member back, what is claimed, or
 * whom a deleted object notifies.
 */
async function repeatUntilSettled(
  request: PlanRequest,
  start: MovedState,
  targeting: Targeting,
  reads: Reads,
): Promise<ChangeFinder> {
  const { providers, diagnostics, signal } = request;
  let moved = start;
  const held = new Map<ObjectId, Failure>();
  const run = async (known?: ReadonlySet<Claim>, deleted?: DeletedSources): Promise<ChangeFinder> => {
    const stored = request.mode === "destroy" ? [] : [...moved.objects.values()];
    const claims = new ClaimGuess(() => known ?? managedClaims([], stored, providers));
    const finder = new ChangeFinder(request, { moved, targeting, claims, held, reads });
    if (deleted) finder.notifications.expect(deleted);
    await finder.run();
    return finder;
  };
  const hasEnded = (): boolean => diagnostics.hasErrors || signal.aborted;

  let finder = await run();
  const handovers = new Handovers(providers);
  while (!hasEnded()) {
    const handedOver = handovers.after(finder.pass.results.planned.values(), moved);
    if (!handedOver) break;
    moved = handedOver;
    finder = await run();
  }
  while (!hasEnded()) {
    const { size } = held;
    for (const [id, cause] of heldObjects(finder.rollouts)) held.set(id, cause);
    if (held.size === size) break;
    finder = await run();
  }
  const { results, claims } = finder.pass;
  const truth = claims.correction(() => {
    const untouched = [...results.objects.values()].filter(({ address }) => !results.planned.has(objectId(address)));
    const changes = Array.from(results.planned.values(), ({ change }) => change);
    return managedClaims(changes, untouched, providers);
  });
  const planned = request.mode === "normal" ? results.planned.values() : [];
  const deleted = deletedSources(planned, finder.notifications.channels, providers);
  return (truth || deleted.size > 0) && !hasEnded() ? run(truth, deleted) : finder;
}

/** Refuses a plan whose known values alone would take the state past its limit. The apply counts the rest as it comes. */
function checkStateSize(changes: readonly Change[], graph: Graph, diagnostics: Diagnostics): void {
  const total = (side: "before" | "after"): number => changes.reduce((sum, change) => sum + sizeOf(change[side]), 0);
  // These sizes cost nothing, and are well above the text's. A state that is too large already may shrink.
  if (total("after") <= Math.max(STATE_LIMIT, total("before"))) return;
  const blocks = new Map<BlockId, { readonly change: Change; readonly bytes: number }>();
  let bytes = 0;
  for (const change of changes) {
    const [block, own] = [blockId(blockOf(change.address)), storedBytes(change.after)];
    blocks.set(block, { change, bytes: own + (blocks.get(block)?.bytes ?? 0) });
    if ((bytes += own) > STATE_LIMIT) break;
  }
  if (bytes <= STATE_LIMIT) return;
  const [block, { change }] = [...blocks].reduce((a, b) => (b[1].bytes > a[1].bytes ? b : a));
  diagnostics.error(
    "The state would be too large",
    `This plan would take it past ${LIMIT_IN_WORDS}, and ${block} holds the most. Split the configuration, or keep less in it.`,
    resourceNodeOf(graph, change.address)?.resource.range,
  );
}

function storedBytes(value: Value): number {
  try {
    return Buffer.byteLength(stringifyJson(valueToJson(unknownAsNull(unmarkDeep(value)))));
  } catch (error) {
    if (error instanceof RangeError) return Infinity;
    throw error;
  }
}
