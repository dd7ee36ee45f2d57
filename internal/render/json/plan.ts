import { compareStrings } from "../../addresses/order.ts";
import { instanceId, objectId } from "../../addresses/resource.ts";
import type { Config } from "../../config/module.ts";
import { LANGUAGE_VERSION } from "../../diagnostics/version.ts";
import { leftOutChanges, remainingPlan } from "../../plan/left-out.ts";
import { schemaOf, type Change, type OutputChange, type Plan, type Schemas } from "../../plan/plan.ts";
import { standingErrors } from "../../plan/policy-results.ts";
import type { State } from "../../state/state.ts";
import { isJsonObject, type Json, type JsonObject } from "../../values/encodings/json-text.ts";
import { valueToJson } from "../../values/encodings/json.ts";
import { formatPath, selector } from "../../values/path.ts";
import { isWhollyKnown } from "../../values/value.ts";
import { policiesToJson } from "../policies.ts";
import { rolloutToJson, shownRollouts } from "../rollouts.ts";
import { invocationsToJson } from "./actions.ts";
import { CausesJson, nextApplyToJson, renameToJson, warningToJson } from "./causes.ts";
import { changeToJson, deferredToJson, isSensitiveChange, openedToJson, outputChangeToJson } from "./changes.ts";
import { configurationToJson } from "./configuration/modules.ts";
import { diagnosticToJson } from "./diagnostic.ts";
import { hideValues } from "./hidden-values.ts";
import { listOrNothing, objectOrNothing } from "./omit-empty.ts";
import { checksToJson, instanceFields, isEmptyState, moduleTree, outputToJson, stateToJson } from "./state.ts";
import { knownTree, sensitiveTree } from "./value-trees.ts";

/** `show -json` of a plan. Like OpenTofu's, it holds sensitive values, each flagged. */
export function planToJson(whole: Plan, config: Config): Json {
  const { plan, arguments: hidden } = hideValues(remainingPlan(whole));
  const causes = new CausesJson(plan);
  const prior = withKnownOutputs(plan, config);
  return {
    format_version: "1.2",
    terraform_version: LANGUAGE_VERSION,
    variables: objectOrNothing(Array.from(plan.variables, ([name, value]) => [name, { value: valueToJson(value) }])),
    planned_values: plannedValues(plan),
    resource_drift: listOrNothing(plan.drift.map((change) => changeToJson(change))),
    resource_changes: listOrNothing([
      ...(plan.opened ?? []).map(openedToJson),
      ...plan.changes.map((change) => changeToJson(change, causes)),
    ]),
    action_invocations: listOrNothing(invocationsToJson(plan)),
    deferred_changes: listOrNothing(plan.deferred.map(deferredToJson)),
    output_changes: objectOrNothing(plan.outputChanges.map((change) => [change.name, outputChangeToJson(change)])),
    prior_state: isEmptyState(prior) ? undefined : stateToJson(prior, plan.schemas),
    configuration: configurationToJson(config, plan.schemas, hidden),
    relevant_attributes: relevantAttributes(plan),
    checks: checksToJson(plan.checks),
    timestamp: plan.timestamp,
    errored: plan.unplanned.length + standingErrors(plan).length > 0,
    policies: policiesToJson(plan),
    cairn: additions(whole, causes),
  };
}

function plannedValues({ changes, outputChanges, schemas }: Plan): Json {
  const outputs = outputChanges.filter(({ action }) => action !== "delete");
  const resources = changes
    .filter(({ action, address }) => action !== "delete" && address.deposed === undefined)
    .map((change) => ({ id: instanceId(change.address), change }))
    .sort((a, b) => compareStrings(a.id, b.id));
  return {
    outputs: objectOrNothing(outputs.map((change) => [change.name, plannedOutput(change)])),
    root_module: moduleTree(resources.map(({ change }) => [change.address.module, plannedResource(change, schemas)])),
  };
}

function plannedOutput(change: OutputChange): Json {
  const sensitive = isSensitiveChange(change);
  const value = change.after;
  return isWhollyKnown(value) ? outputToJson({ value, sensitive }) : { sensitive };
}

function plannedResource({ address, provider, after }: Change, schemas: Schemas): JsonObject {
  const known = knownTree(after);
  return {
    ...instanceFields(address, provider),
    schema_version: schemaOf(schemas, provider.source, address)?.version ?? 0,
    values: isJsonObject(known) && Object.keys(known).length > 0 ? known : undefined,
    sensitive_values: sensitiveTree(after),
  };
}

/** OpenTofu's `prior_state` has no checks, and already shows each output whose new value is known. */
function withKnownOutputs({ priorState, outputChanges }: Plan, { module }: Config): State {
  const outputs = new Map(priorState.outputs);
  for (const { name, after } of outputChanges) {
    const declared = module.outputs.get(name);
    if (declared && after.kind === "null") outputs.delete(name);
    else if (declared && isWhollyKnown(after)) outputs.set(name, { value: after, sensitive: declared.sensitive });
  }
  return { ...priorState, outputs, checks: [] };
}

function relevantAttributes(plan: Plan): Json | undefined {
  const sorted = plan.relevantAttributes.toSorted(
    (a, b) => compareStrings(a.resource, b.resource) || compareStrings(formatPath(a.path), formatPath(b.path)),
  );
  return listOrNothing(sorted.map(({ resource, path }) => ({ resource, attribute: path.map(selector) })));
}

function additions(plan: Plan, causes: CausesJson): Json | undefined {
  const leftOut = listOrNothing(leftOutChanges(plan).map(({ address }) => objectId(address)));
  const fields = {
    unplanned: plan.unplanned.length > 0 ? unplanned(plan) : undefined,
    left_out: leftOut,
    rollouts: listOrNothing(shownRollouts(plan).map(rolloutToJson)),
    ...causes.overview,
    renames: plan.renames && listOrNothing(plan.renames.map(renameToJson)),
    warnings: plan.warnings?.map(warningToJson),
    next_apply: plan.nextApply && nextApplyToJson(plan.nextApply),
  };
  return Object.values(fields).some((field) => field !== undefined) ? fields : undefined;
}

function unplanned(plan: Plan): Json {
  return plan.unplanned.map(({ address, because, diagnostics }) => ({
    address,
    because,
    diagnostics: listOrNothing(diagnostics.map(diagnosticToJson)),
  }));
}
