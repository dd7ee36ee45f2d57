// The messages of OpenTofu's machine-readable UI, without the fields that all of them share.
import { formatAction } from "../../../addresses/action.ts";
import { formatKey, formatModule, formatResourceName, instanceId } from "../../../addresses/resource.ts";
import type { InstanceAddress, ObjectAddress } from "../../../addresses/resource.ts";
import { isError, type Diagnostic } from "../../../diagnostics/diagnostic.ts";
import { CAIRN_VERSION, LANGUAGE_VERSION } from "../../../diagnostics/version.ts";
import { invocationsOf, type ActionInvocation } from "../../../plan/actions.ts";
import type { ActionEvent, Activity, Event, Label, ProvisionerStage } from "../../../plan/events.ts";
import { isReplace, totalsOf, type Change, type Plan, type Reason, type Totals } from "../../../plan/plan.ts";
import { standingResults } from "../../../plan/policy-results.ts";
import type { ApplyResult, Remaining } from "../../../plan/results.ts";
import type { StateOutput } from "../../../state/state.ts";
import type { Json, JsonObject } from "../../../values/encodings/json-text.ts";
import { hasSensitive } from "../../../values/marks.ts";
import { actionEventLines } from "../../actions.ts";
import { applySummary, deferredSentence, planSummary, remainingSentences } from "../../headings.ts";
import { policyResultToJson, policySentence } from "../../policies.ts";
import { duration, skippedSentence, type Started } from "../../progress.ts";
import { batchSentence, rolloutSentence, rolloutToJson, shownRollouts } from "../../rollouts.ts";
import { actionToJson, eventName } from "../actions.ts";
import { CausesJson, renameToJson } from "../causes.ts";
import { isSensitiveChange } from "../changes.ts";
import { diagnosticToJson } from "../diagnostic.ts";
import { objectOrNothing } from "../omit-empty.ts";
import { deferralToJson, remainingToJson } from "../report.ts";
import { outputToJson } from "../state.ts";

export interface Message {
  readonly type: string;
  readonly text: string;
  /** `info` when absent. */
  readonly level?: "warn" | "error";
  readonly fields?: JsonObject;
}

export const VERSION_MESSAGE: Message = {
  type: "version",
  text: `cairn ${CAIRN_VERSION}`,
  fields: { cairn: CAIRN_VERSION, tofu: LANGUAGE_VERSION, ui: "1.2" },
};

export function logMessage(text: string): Message {
  return { type: "log", text };
}

export function diagnosticMessage(diagnostic: Diagnostic): Message {
  const [level, word] = isError(diagnostic) ? (["error", "Error"] as const) : (["warn", "Warning"] as const);
  const fields = { diagnostic: diagnosticToJson(diagnostic) };
  return { type: "diagnostic", level, text: `${word}: ${diagnostic.summary}`, fields };
}

export function resourceToJson(address: InstanceAddress): Json {
  return {
    addr: instanceId(address),
    module: formatModule(address.module),
    resource: formatResourceName(address) + formatKey(address.key),
    implied_provider: address.type.split("_", 1)[0],
    resource_type: address.type,
    resource_name: address.name,
    resource_key: address.key ?? null,
  };
}

export function* planMessages(plan: Plan): Generator<Message> {
  const { drift, changes, invoked, deferred, outputChanges } = plan;
  for (const change of drift) yield changeMessage("resource_drift", `Drift detected (${actionOf(change)})`, change);
  const causes = new CausesJson(plan);
  for (const change of changes) {
    const action = actionOf(change);
    if (action !== "noop") yield changeMessage("planned_change", `Plan to ${action}`, change, causes.causedBy(change));
  }
  for (const each of deferred)
    yield { type: "deferred_change", text: deferredSentence(each), fields: { deferred: deferralToJson(each) } };
  for (const rollout of shownRollouts(plan))
    yield { type: "rollout", text: rolloutSentence(rollout), fields: { rollout: rolloutToJson(rollout) } };
  for (const result of standingResults(plan))
    yield { type: "policy_result", text: policySentence(result), fields: { result: policyResultToJson(result) } };
  for (const rename of plan.renames ?? [])
    yield {
      type: "rename",
      text: `${rename.from}: Looks like a rename to ${rename.to}`,
      fields: { rename: renameToJson(rename) },
    };
  for (const cause of causes.roots.filter(({ subject }) => subject !== ""))
    yield { type: "root_cause", text: `Root cause: ${cause.description}`, fields: { cause } };

  for (const each of invocationsOf({ changes, invoked })) yield invocationMessage(each);

  const totals = totalsOf(changes, invoked);
  yield summaryMessage(planSummary(totals), "plan", totals, deferred.length);

  if (outputChanges.length === 0) return;
  yield outputsMessage(
    outputChanges.map((change) => [
      change.name,
      { sensitive: isSensitiveChange(change), action: change.action === "no-op" ? "noop" : change.action },
    ]),
  );
}

export function appliedMessage(result: ApplyResult, mode: Plan["mode"]): Message {
  const operation = mode === "destroy" ? "destroy" : "apply";
  return summaryMessage(applySummary(result, mode), operation, result.totals, result.remaining?.deferred.length);
}

export function remainingMessage(remaining: Remaining): Message {
  const text = remainingSentences(remaining).join("\n");
  return { type: "remaining", level: "warn", text, fields: { remaining: remainingToJson(remaining) } };
}

export function appliedOutputsMessage(outputs: ReadonlyMap<string, StateOutput>): Message {
  return outputsMessage(
    Array.from(outputs, ([name, output]) => [
      name,
      {
        ...outputToJson(output),
        ...((output.sensitive || hasSensitive(output.value)) && { sensitive: true, value: undefined }),
      },
    ]),
  );
}

function outputsMessage(outputs: readonly (readonly [string, Json])[]): Message {
  return { type: "outputs", text: `Outputs: ${outputs.length}`, fields: { outputs: objectOrNothing(outputs) ?? {} } };
}

function summaryMessage(text: string, operation: string, totals: Totals, deferred = 0): Message {
  const { add, change, destroy: remove, forget } = totals;
  const changes = {
    add,
    change,
    import: totals.import,
    remove,
    forget,
    action_invocation: totals.invoke,
    deferred: deferred || undefined,
    operation,
  };
  return { type: "change_summary", text, fields: { changes } };
}

/** The reasons that the stream spells otherwise than plan JSON. */
const SHORT_REASONS: Partial<Record<Reason, string>> = {
  replace_because_tainted: "tainted",
  replace_because_cannot_update: "cannot_update",
  replace_by_request: "requested",
  replace_by_triggers: "replace_triggered_by",
};

function changeMessage(type: string, text: string, change: Change, causedBy?: readonly string[]): Message {
  const { address, previousAddress, reason, importing } = change;
  const fields = {
    resource: resourceToJson(address),
    previous_resource: previousAddress && resourceToJson(previousAddress),
    action: actionOf(change),
    reason: reason && (SHORT_REASONS[reason] ?? reason),
    importing,
    caused_by: causedBy,
  };
  return { type, text: `${instanceId(address)}: ${text}`, fields: { change: fields } };
}

function actionOf({ action, previousAddress, importing }: Change): string {
  if (action === "no-op") return previousAddress ? "move" : importing ? "import" : "noop";
  return isReplace(action) || action === "forget-then-create" ? "replace" : action === "forget" ? "remove" : action;
}

function invocationMessage({ address, trigger, by }: ActionInvocation & { by?: InstanceAddress }): Message {
  const invocation = {
    action_addr: actionToJson(address),
    lifecycle_trigger: trigger &&
      by && {
        triggering_resource: resourceToJson(by),
        triggering_event: eventName(trigger),
        action_trigger_block_index: trigger.block,
        actions_list_index: trigger.position,
      },
    action_trigger: trigger ? undefined : {},
  };
  return {
    type: "planned_action_invocation",
    text: `planned action invocation: ${formatAction(address)}`,
    fields: { invocation },
  };
}

const ACTION_TYPES = {
  started: "action_start",
  progress: "action_progress",
  finished: "action_complete",
  failed: "action_errored",
};

function actionMessage(event: ActionEvent): Message {
  const { action, trigger, stage, message } = event;
  const fields = {
    action: actionToJson(action),
    [stage === "failed" ? "error" : "message"]: message,
    lifecycle: trigger && {
      resource: resourceToJson(trigger.by),
      trigger_index: trigger.block,
      actions_index: trigger.position,
      trigger_event: eventName(trigger),
    },
    invoke: trigger ? undefined : {},
  };
  return { type: ACTION_TYPES[stage], text: actionEventLines(event).join("\n"), fields: { hook: fields } };
}

// The messages that follow one provider call from its start to its end.

const UPDATE = { action: "update", doing: "Modifying", noun: "Modifications" };

const WORDS: Readonly<Record<Exclude<Activity, "refresh" | "import">, typeof UPDATE>> = {
  create: { action: "create", doing: "Creating", noun: "Creation" },
  read: { action: "read", doing: "Refreshing", noun: "Refresh" },
  delete: { action: "delete", doing: "Destroying", noun: "Destruction" },
  update: UPDATE,
  recheck: UPDATE,
};

const PROVISIONING: Readonly<Record<ProvisionerStage, { type: string; text: (name: string) => string }>> = {
  started: { type: "provision_start", text: (name) => `Provisioning with '${name}'...` },
  finished: { type: "provision_complete", text: (name) => `(${name}) Provisioning complete` },
  failed: { type: "provision_errored", text: (name) => `(${name}) Provisioning errored` },
};

/** The stream has no message for a refresh that fails: its diagnostic says so. */
export function eventMessage(event: Event): Message | undefined {
  if (event.type === "action") return actionMessage(event);
  if (event.type === "batch") {
    const { rollout, stage, batch: number, batches: total, members } = event;
    return {
      type: "rollout_batch",
      text: batchSentence(event),
      fields: { batch: { rollout, stage, number, total, members } },
    };
  }
  const { address, activity } = event;
  if (event.type === "skipped") return logMessage(`${instanceId(address)}: ${skippedSentence(event.because)}`);
  if (event.type === "provisioner") {
    const { provisioner, stage } = event;
    const { type, text } = PROVISIONING[stage];
    return hook(type, address, text(provisioner), undefined, { provisioner });
  }
  if (event.type === "output") {
    const { provisioner, line: output } = event;
    return hook("provision_progress", address, `(${provisioner}): ${output}`, undefined, { provisioner, output });
  }
  if (activity === "import") return undefined;
  if (activity === "refresh") {
    if (event.type === "started") return hook("refresh_start", address, "Refreshing state...", event.label);
    return event.type === "finished" ? hook("refresh_complete", address, "Refresh complete", event.label) : undefined;
  }
  const { action, doing, noun } = WORDS[activity];
  if (event.type === "started") return hook("apply_start", address, `${doing}...`, event.label, { action });
  const seconds = Math.round(event.milliseconds / 1000);
  const fields = { action, elapsed_seconds: seconds };
  return event.type === "finished"
    ? hook("apply_complete", address, `${noun} complete after ${duration(seconds)}`, event.label, fields)
    : hook("apply_errored", address, `${noun} errored after ${duration(seconds)}`, undefined, fields);
}

export function progressMessage({ address, activity }: Started, seconds: number): Message | undefined {
  if (activity === "refresh" || activity === "import" || activity === "recheck") return undefined;
  const { action, doing } = WORDS[activity];
  const text = `Still ${doing.toLowerCase()}... [${duration(seconds)} elapsed]`;
  return hook("apply_progress", address, text, undefined, { action, elapsed_seconds: seconds });
}

function hook(type: string, address: ObjectAddress, text: string, label?: Label, fields?: JsonObject): Message {
  return {
    type,
    text: `${instanceId(address)}: ${text}${label ? ` [${label.key}=${label.value}]` : ""}`,
    fields: { hook: { resource: resourceToJson(address), ...fields, id_key: label?.key, id_value: label?.value } },
  };
}
