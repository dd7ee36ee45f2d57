// The engine's results as plain data, which shares nothing with the engine's own and is safe to log, outputs aside.
import { formatAction } from "../addresses/action.ts";
import { formatPattern, instanceId } from "../addresses/resource.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { REDACTED } from "../diagnostics/safe-text.ts";
import { markObjectCopies } from "../lifecycle/copies.ts";
import { invocationsOf } from "../plan/actions.ts";
import type { CauseTree } from "../plan/cause-tree.ts";
import { movedBlock } from "../plan/causes.ts";
import type { Event } from "../plan/events.ts";
import { doesSomething, hasChanges, type Change, type OutputChange, type Plan } from "../plan/plan.ts";
import { standingResults } from "../plan/policy-results.ts";
import { rootCauseTitle } from "../render/causes.ts";
import { secretsOfPlan } from "../render/diff/change.ts";
import { isSecret } from "../render/diff/pair.ts";
import { isComplete } from "../render/headings.ts";
import { CausesJson } from "../render/json/causes.ts";
import { hideValues } from "../render/json/hidden-values.ts";
import { shownRollouts } from "../render/rollouts.ts";
import type { Applied } from "../stack/stack.ts";
import type { StateOutput } from "../state/state.ts";
import type { FileResult } from "../testing/results.ts";
import { hasSensitive } from "../values/marks.ts";
import { isWhole, toDouble, truncate } from "../values/numbers/number.ts";
import { attributeOf, isMapping, isSequence, type Value } from "../values/value.ts";
import type * as api from "./types.ts";

export function plainDiagnostic({
  severity,
  summary,
  detail,
  address,
  stack,
  range,
  values,
}: Diagnostic): api.Diagnostic {
  const place = range && {
    filename: range.file.name,
    start: range.file.position(range.start),
    end: range.file.position(range.end),
  };
  return {
    severity,
    summary,
    detail,
    ...(address && { address }),
    ...(stack && { stack }),
    ...(place && { range: place }),
    ...(values && { values }),
  };
}

export function plainTestFile({ path, status, diagnostics, runs }: FileResult): api.TestFileResult {
  const plainRuns = runs.map((run) => ({
    name: run.name,
    status: run.status,
    diagnostics: run.diagnostics.map(plainDiagnostic),
  }));
  return { path, status, diagnostics: diagnostics.map(plainDiagnostic), runs: plainRuns };
}

export function plainEvent(event: Event): api.StackEvent {
  return { ...withoutStack(event), ...(event.stack && { stack: event.stack }) };
}

function withoutStack(event: Event): api.StackEvent {
  if (event.type === "action") {
    const { type, action, stage, message } = event;
    return { type, address: formatAction(action), activity: "invoke", stage, ...(message && { message }) };
  }
  if (event.type === "batch") {
    const { rollout: address, ...rest } = event;
    return { ...rest, address, activity: "rollout" };
  }
  const about = { address: instanceId(event.address), activity: event.activity };
  switch (event.type) {
    case "started":
      return { type: event.type, ...about };
    case "finished":
      return { type: event.type, ...about, milliseconds: event.milliseconds, changed: event.changed };
    case "failed":
      return { ...event, ...about, diagnostics: event.diagnostics.map(plainDiagnostic) };
    default:
      return { ...event, ...about };
  }
}

export function plainPlan(plan: Plan): api.Plan {
  const secrets = secretsOfPlan(plan);
  const { changes, drift, outputChanges, deferred } = hideValues(plan).plan;
  const causes = new CausesJson(plan);
  const plainChange = (change: Change): api.Change => {
    const { address, action, reason, previousAddress, importing, before, after } = change;
    const causedBy = causes.causedBy(change);
    return {
      address: instanceId(address),
      action,
      ...bothMasked(
        markObjectCopies(secrets, before, [before, after], after),
        markObjectCopies(secrets, after, [before, after], before),
      ),
      ...(reason && { reason }),
      ...(previousAddress && { previousAddress: instanceId(previousAddress) }),
      ...(importing && { importing: true }),
      ...(address.deposed && { deposed: address.deposed }),
      ...(causedBy.length > 0 && { causedBy }),
    };
  };
  const plainOutputChange = ({ name, action, before, after }: OutputChange): api.OutputChange => ({
    name,
    action,
    ...bothMasked(secrets.markCopies(before), secrets.markCopies(after)),
  });
  return {
    hasChanges: hasChanges(plan),
    changes: changes.filter(doesSomething).map(plainChange),
    drift: drift.map(plainChange),
    rootCauses: causes.trees.map(plainRootCause),
    renames: (plan.renames ?? []).map((rename) => ({ from: rename.from, to: rename.to, block: movedBlock(rename) })),
    actions: invocationsOf(plan).map(({ address, config, trigger, by }) => ({
      address: formatAction(address),
      config: masked(secrets.markCopies(config), undefined),
      ...(trigger && by && { trigger: { address: instanceId(by), event: trigger.event } }),
    })),
    outputChanges: outputChanges.filter(({ action }) => action !== "no-op").map(plainOutputChange),
    deferred: deferred.map(({ address, detail }) => ({ address: formatPattern(address), detail })),
    rollouts: shownRollouts(plan).map(({ address, batches }) => ({
      address,
      batches: batches.map((batch) => batch.map(({ key }) => key)),
    })),
    policyResults: standingResults(plan).map(({ policy, object: address, status, severity, message }) => ({
      policy,
      address,
      status,
      severity,
      message,
    })),
  };
}

export function plainRootCause({ cause, changes }: CauseTree): api.RootCause {
  const { kind, subject } = cause;
  return {
    kind,
    subject,
    description: rootCauseTitle(cause),
    changes: changes.map(({ address }) => instanceId(address)),
  };
}

export function plainApplied({ result, outputs }: Pick<Applied, "result" | "outputs">, failed: boolean): api.Applied {
  return {
    complete: !failed && isComplete(result) && !result.remaining,
    resources: result.resources.map(({ address, action, result, comment, machine }) => ({
      address,
      action,
      result,
      comment,
      ...(machine && { machine }),
    })),
    outputs: plainOutputs(outputs),
  };
}

export function plainOutputs(outputs: ReadonlyMap<string, StateOutput>): api.Outputs {
  return Object.fromEntries(
    Array.from(outputs, ([name, { value, sensitive }]) => [
      name,
      { value: plainValue(value), sensitive: sensitive || hasSensitive(value) },
    ]),
  );
}

function bothMasked(before: Value, after: Value): Pick<api.Change, "before" | "after"> {
  return { before: masked(before, after), after: masked(after, before) };
}

/** What is secret on one side of a change is masked on the other too. */
function masked(value: Value, other: Value | undefined): api.Value {
  if (value.kind !== "null" && (isSecret(value) || isSecret(other))) return REDACTED;
  if (isSequence(value))
    return value.items.map((item, at) => masked(item, other && isSequence(other) ? other.items[at] : undefined));
  if (!isMapping(value)) return plainValue(value);
  return Object.fromEntries(
    Array.from(value.entries, ([key, item]) => [key, masked(item, other && attributeOf(other, key))]),
  );
}

function plainValue(value: Value): api.Value {
  if (isSequence(value)) return value.items.map(plainValue);
  if (isMapping(value)) return Object.fromEntries(Array.from(value.entries, ([key, item]) => [key, plainValue(item)]));
  if (value.kind === "null") return null;
  if (value.kind === "unknown") return "(known after apply)";
  if (value.kind !== "number") return value.value;
  if (typeof value.value === "number") return value.value;
  const nearest = toDouble(value.value);
  return isWhole(value.value) && !Number.isSafeInteger(nearest) ? truncate(value.value) : nearest;
}
