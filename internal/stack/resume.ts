// Going on with an approved plan whose apply was cut short: plan again, and apply that if it asks for nothing new.
import { instanceId, objectId, type ObjectId } from "../addresses/resource.ts";
import { checkCompatible } from "../lifecycle/check-compatible.ts";
import { leftOutChanges } from "../plan/left-out.ts";
import { doesSomething, schemaOf, totalsOf, type Action, type Change, type Plan } from "../plan/plan.ts";
import { policyDiagnostics } from "../plan/policy-diagnostics.ts";
import { standingErrors } from "../plan/policy-results.ts";
import type { ApplyResult, ResourceResult } from "../plan/results.ts";
import { sameContent } from "../values/equality.ts";
import { unmarkDeep } from "../values/marks.ts";
import { attributeOf, NULL, type Value } from "../values/value.ts";
import { together, type Applied } from "./apply.ts";
import type { Run } from "./run.ts";
import { locateState } from "./state-access.ts";
import { withSourcesOf } from "./with-engine.ts";

/** After a `crash`, nobody saw what became of the calls that were under way. The result counts the earlier work too. */
export function resumePlan(run: Run, approved: Plan, crash: boolean): Promise<Applied | undefined> {
  const { context, diagnostics } = run;
  return withSourcesOf(run, approved, async (engine) => {
    context.secrets.addCopies(approved.copies ?? []);
    const made = await engine.plan({ mode: approved.mode, excludes: approved.deferred.map(({ address }) => address) });
    if (!made || diagnostics.hasErrors) return undefined;
    const plan = { ...made, leftOut: approved.leftOut };
    const ended = (result: ApplyResult): Applied => {
      const { state } = engine;
      return { result, lastPlan: plan, state, outputs: context.mask.outputs(state.outputs) };
    };

    const creating = engine.unsettled.filter(({ action }) => action === "create");
    const creates = toDo(plan).filter(({ action }) => action.includes("create"));
    const isBlind = crash && creates.length > 0 && !(await keepsJournal(run, plan));
    const obstacle =
      listing("These were being created:", creating.map(idOf), LOOK) ??
      listing(
        "A new plan has changes that were not approved:",
        changesBeyond(approved, plan),
        "Apply again to review them.",
      ) ??
      listing(
        "The backend keeps no journal, so it cannot tell whether these were created:",
        isBlind ? creates.map(idOf) : [],
        LOOK,
      );
    if (obstacle) diagnostics.error("The apply was cut short, and cannot go on by itself", obstacle);
    else if (standingErrors(plan).length > 0) diagnostics.addAll(policyDiagnostics(plan));
    if (diagnostics.hasErrors) return ended(doneBefore(approved, plan));

    const { result, pendingRefresh } = await engine.apply(plan);
    const [{ deferred }, { length: leftOut }] = [approved, leftOutChanges(approved)];
    const remaining =
      deferred.length + leftOut > 0 || pendingRefresh ? { deferred, leftOut, pendingRefresh } : undefined;
    const before = doneBefore(approved, plan);
    const resources = before.resources.filter((each) => each.result === "changed");
    return ended({ ...together({ ...before, resources }, result), remaining });
  });
}

const LOOK = "Each may exist without being in the state: look for it, and import or delete it. Then apply again.";

const idOf = ({ address }: Pick<Change, "address">): ObjectId => objectId(address);

/** Nothing for an empty list. */
function listing(intro: string, lines: readonly string[], advice: string): string | undefined {
  return lines.length > 0 ? [intro, ...lines.map((line) => `  ${line}`), advice].join("\n") : undefined;
}

async function keepsJournal(run: Run, { backend, workspace }: Plan): Promise<boolean> {
  return (await (await locateState(run, backend, workspace))?.backend.keepsJournal(workspace)) ?? false;
}

/** Reads change nothing. */
function toDo({ changes, leftOut }: Plan): Change[] {
  return changes.filter(
    (each) => each.action !== "read" && doesSomething(each) && !leftOut.has(objectId(each.address)),
  );
}

/** What may be left of an action. A replacement may also turn out not to be needed, once its values are known. */
const REST: Partial<Record<Action, readonly Action[]>> = {
  "delete-then-create": ["create", "update"],
  "create-then-delete": ["update"],
  "forget-then-create": ["create", "update"],
};

/** By its `id`, or else by all that it holds. */
function isSameObject(a: Value, b: Value): boolean {
  const identifier = (object: Value): Value => (object.kind === "null" ? undefined : attributeOf(object, "id")) ?? NULL;
  const [first, second] = [unmarkDeep(a), unmarkDeep(b)];
  return identifier(first).kind === "null"
    ? sameContent(first, second)
    : sameContent(identifier(first), identifier(second));
}

/** The stored objects that the refresh did not find. */
function vanishedIn({ drift }: Plan): Map<string, Value> {
  return new Map(
    drift.flatMap(({ address, action, before }) => (action === "delete" ? [[objectId(address), before]] : [])),
  );
}

/** A line for each change of `plan` that is not what is left of one in `approved`. No line quotes a value. */
function changesBeyond(approved: Plan, plan: Plan): string[] {
  const before = new Map(toDo(approved).map((change) => [objectId(change.address), change]));
  const [goneBefore, gone] = [vanishedIn(approved), vanishedIn(plan)];
  const faultOf = (change: Change): string | undefined => {
    const { address, action, provider, reason } = change;
    // A replacement that creates first has given the old object another address.
    const replaced =
      address.deposed === undefined ? undefined : before.get(objectId({ ...address, deposed: undefined }));
    const isOldHalf = replaced?.action === "create-then-delete" && action === "delete";
    if (isOldHalf && isSameObject(replaced.before, change.before)) return undefined;
    const was = before.get(objectId(address));
    if (reason === "replace_because_tainted" && was?.reason !== reason)
      return "it was made, but its provisioners or its provider did not finish";
    if (!was || !(action === was.action || action === "no-op" || REST[was.action]?.includes(action))) return action;
    // A new object may have the ID of the one that it has replaced.
    const isSame = action.includes("-then-")
      ? sameContent(unmarkDeep(was.before), unmarkDeep(change.before))
      : isSameObject(was.before, change.before);
    if (/delete|forget/.test(action) && !isSame) return `${action}, of another object`;
    const lost = action === "create" && gone.get(objectId(address));
    if (lost && !isSameObject(goneBefore.get(objectId(address)) ?? was.before, lost))
      return "it was made, but its provider does not find it";
    if (change.importing && !was.importing) return "import";
    if ((change.invocations?.length ?? 0) > (was.invocations?.length ?? 0)) return "more actions";
    const { previousAddress: from } = change;
    if (from && (!was.previousAddress || instanceId(from) !== instanceId(was.previousAddress))) return "move";
    const schema = schemaOf(plan.schemas, provider.source, address)?.block;
    const fits = schema && checkCompatible(schema, unmarkDeep(was.after), unmarkDeep(change.after)).length === 0;
    return fits || action === "no-op" ? undefined : `${action}, with other values`;
  };
  return toDo(plan).flatMap((change) => {
    const fault = faultOf(change);
    return fault === undefined ? [] : `${objectId(change.address)}: ${fault}`;
  });
}

/** The approved changes that the new plan no longer has are done. The others count as skipped until it is applied. */
function doneBefore(approved: Plan, plan: Plan): ApplyResult {
  const unplanned = new Set(plan.unplanned.map(({ address }) => address));
  const changes = toDo(approved).filter((change) => !unplanned.has(idOf(change)));
  const ids = new Set(changes.map(idOf));
  const left = toDo(plan).filter(
    ({ address }) => ids.has(objectId(address)) || ids.has(objectId({ ...address, deposed: undefined })),
  );
  const undone = new Set(left.map(idOf));
  const resources = changes.map((change): ResourceResult => {
    const [result, comment] = undone.has(idOf(change))
      ? (["skipped", "the apply was cut short"] as const)
      : (["changed", "done before the apply was cut short"] as const);
    return { address: idOf(change), action: change.action, result, comment, milliseconds: 0 };
  });
  const [all, rest] = [totalsOf(changes), totalsOf(left)];
  const done = (name: keyof typeof all): number => Math.max((all[name] ?? 0) - (rest[name] ?? 0), 0);
  const totals = {
    import: done("import"),
    add: done("add"),
    change: done("change"),
    destroy: done("destroy"),
    forget: done("forget"),
    invoke: done("invoke"),
  };
  return { resources, totals, interrupted: false };
}
