import { compareStrings } from "../addresses/order.ts";
import { compareAddresses, covers, formatPattern, objectId, type ObjectId } from "../addresses/resource.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { createsBeforeDestroy } from "../evaluator/graph/create-before-destroy.ts";
import { dependenciesOf } from "../evaluator/graph/dependencies.ts";
import { Targeting } from "../evaluator/graph/targeting.ts";
import { managedClaims } from "../evaluator/objects/claims.ts";
import { owedTo, withDebt } from "../evaluator/objects/debt.ts";
import { validate } from "../evaluator/validate.ts";
import { isReplace, type Change, type Operation, type Plan } from "../plan/plan.ts";
import type { Claim } from "../providers/machine.ts";
import type { StateObject } from "../state/state.ts";
import { outputChangesOf } from "./changes/outputs.ts";
import { Refresher } from "./changes/refresh.ts";
import { ClaimGuess, noteSuccessions, ownersOf } from "./claims.ts";
import { holdBack } from "./hold-back.ts";
import { applyMoves } from "./moves/apply-moves.ts";
import { checkStatements, checkVacated } from "./moves/check-moves.ts";
import { statementsOf } from "./moves/statements.ts";
import { inDeclarationOrder } from "./operations/declaration-order.ts";
import { buildOperations } from "./operations/index.ts";
import { lateDeletes } from "./operations/late-deletes.ts";
import { relevantAttributes } from "./relevant-attributes.ts";
import type { PlanRequest } from "./request.ts";
import { schemasInUse } from "./schemas.ts";
import { Survey } from "./survey.ts";
import type { Groundwork, Walk } from "./walk.ts";

/** The part of a plan that follows from the configuration and the state. The caller adds where those came from. */
export type Findings = Pick<
  Plan,
  | "priorState"
  | "drift"
  | "changes"
  | "opened"
  | "outputChanges"
  | "operations"
  | "notifications"
  | "relevantAttributes"
  | "checks"
  | "unplanned"
  | "deferred"
  | "schemas"
>;

/** Nothing after an error, or once the request's signal has aborted. */
export async function plan(request: PlanRequest): Promise<Findings | undefined> {
  const survey = await surveyed(request);
  const findings = survey && conclude(survey);
  return request.diagnostics.hasErrors ? undefined : findings;
}

/** Every change, not yet in order. */
export async function surveyed(request: PlanRequest): Promise<Survey | undefined> {
  const { graph, state, diagnostics } = request;
  const early = new Diagnostics();
  await validate({ ...request, diagnostics: early, beforePlan: true });
  const statements = statementsOf(graph.root);
  checkStatements(statements, early);
  // The plan repeats each warning that concerns an instance which exists.
  if (early.hasErrors) {
    diagnostics.addAll(early.all);
    return undefined;
  }

  const moved = applyMoves(state.objects, statements, graph.root, diagnostics);
  const targeting = new Targeting(request, graph, moved.objects.values(), request.mode === "destroy");
  const ground = { moved, targeting, refresher: new Refresher(request) };
  if (refuseUntargetedMoves(ground, request)) return undefined;
  if (!request.importing) targeting.reportUnmatched(diagnostics);

  const survey = await surveyUntilSure(request, ground);
  const { ledger, evaluator } = survey.walk;
  if (request.mode !== "destroy")
    checkVacated(statements, evaluator.root, (id) => ledger.instances.has(id), diagnostics);
  return diagnostics.hasErrors || request.signal.aborted ? undefined : survey;
}

function refuseUntargetedMoves({ moved, targeting }: Groundwork, { excludes, diagnostics }: PlanRequest): boolean {
  const missed = [...moved.origins].flatMap(([id, origin]) => {
    // Whoever excludes an object by its old address does not want it changed under its new one.
    const excluded = excludes.some((pattern) => covers(pattern, origin.address));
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

async function surveyUntilSure(request: PlanRequest, ground: Groundwork): Promise<Survey> {
  const { providers, diagnostics, signal } = request;
  const run = async (guess: () => ReadonlySet<Claim>): Promise<Survey> => {
    const survey = new Survey(request, ground, new ClaimGuess(guess));
    await survey.run();
    return survey;
  };
  const first = await run(() =>
    managedClaims([], request.mode === "destroy" ? [] : ground.moved.objects.values(), providers),
  );
  const { ledger, claims } = first.walk;
  const truth = claims.correction(() => {
    const untouched = [...ledger.objects.values()].filter(({ address }) => !ledger.planned.has(objectId(address)));
    return managedClaims(
      Array.from(ledger.planned.values(), ({ change }) => change),
      untouched,
      providers,
    );
  });
  return truth && !diagnostics.hasErrors && !signal.aborted ? run(() => truth) : first;
}

function conclude({ walk, notifications: { channels } }: Survey): Findings {
  const { ledger, request, evaluator, checks } = walk;
  const { graph, state, providers, diagnostics } = request;
  const late = lateDeletes([...ledger.planned.values()], graph);
  for (const planned of late) {
    if (isReplace(planned.change.action)) planned.change = { ...planned.change, action: "create-then-delete" };
  }
  const lingering = holdBack(ledger, late);
  const planned = inDeclarationOrder(ledger.planned.values(), graph.root);
  const owners = ownersOf(planned, diagnostics);
  noteSuccessions(planned, owners, late);
  const work = { planned, late, lingering, channels, owners, graph, root: evaluator.root };
  const { operations, notifications } = buildOperations(work, diagnostics);

  const objects = priorObjects(walk, operations);
  const outputChanges = outputChangesOf(walk);
  const byAddress = (a: Change, b: Change): number => compareAddresses(a.address, b.address);
  const changes = planned.map(({ change }) => change).sort(byAddress);
  const drift = [...ledger.drift.values()].sort(byAddress);
  const uses = [...changes, ...drift, ...objects.values()].map(({ address: { mode, type }, provider: { source } }) => ({
    mode,
    type,
    source,
  }));
  const declared = Array.from(graph.resources.values(), ({ resource: { mode, type }, provider: { source } }) => ({
    mode,
    type,
    source,
  }));
  return {
    priorState: { ...state, objects },
    drift,
    changes,
    opened: evaluator.ephemerals.used.toSorted((a, b) => compareAddresses(a.address, b.address)),
    outputChanges,
    operations,
    notifications,
    relevantAttributes: relevantAttributes(walk, outputChanges),
    checks: checks.results(graph),
    unplanned: ledger.unplanned.sort((a, b) => compareStrings(a.address, b.address)),
    deferred: ledger.deferred.sort((a, b) => compareStrings(formatPattern(a.address), formatPattern(b.address))),
    schemas: schemasInUse(
      [...declared, ...uses],
      (source) => providers.packageOf(source).schema,
      providers.packages.keys(),
    ),
  };
}

/** No operation writes an unchanged object, so what state notes about it is brought up to date here. */
function priorObjects({ ledger, ground, request }: Walk, operations: readonly Operation[]): Map<ObjectId, StateObject> {
  const objects = new Map(ledger.objects);
  const spread = createsBeforeDestroy(request.graph);
  const operated = new Set(operations.map(({ object }) => object));
  for (const { id, change, node, prior } of ledger.planned.values()) {
    if (change.action !== "no-op") continue;
    const object = { ...prior!, dependencies: dependenciesOf(node!), createBeforeDestroy: spread.has(node!.id) };
    objects.set(id, owedTo(object).length > 0 && !operated.has(id) ? withDebt(object, []) : object);
  }
  // Only a provider can give an object another type, so one that was not read stays what it was.
  for (const [id, origin] of ground.moved.origins) {
    const object = objects.get(id);
    if (object !== ground.moved.objects.get(id) || object?.address.type === origin.address.type) continue;
    objects.delete(id);
    objects.set(objectId(origin.address), origin);
  }
  return objects;
}
