import { formatPattern } from "../../addresses/resource.ts";
import { REDACTED } from "../../diagnostics/safe-text.ts";
import type { Change, Deferred } from "../../plan/plan.ts";
import type { ApplyResult, Remaining, ResourceResult } from "../../plan/results.ts";
import type { Json, JsonObject } from "../../values/encodings/json-text.ts";
import { valueToJson } from "../../values/encodings/json.ts";
import { sameContent } from "../../values/equality.ts";
import { attributeOf, isMapping, isSequence, NULL, type Value } from "../../values/value.ts";
import { isSecret } from "../diff/pair.ts";
import { isComplete } from "../headings.ts";
import { machineTotals, RESULTS } from "../machines.ts";
import { listOrNothing, objectOrNothing } from "./omit-empty.ts";

/** `apply -report`. Unlike plan JSON it is meant to be passed around, so secrets are masked. */
export function reportToJson(result: ApplyResult): Json {
  const { resources, totals, interrupted, remaining } = result;
  const counts = RESULTS.map((wanted) => [wanted, resources.filter((each) => each.result === wanted).length] as const);
  return {
    format_version: "1.0",
    success: isComplete(result),
    complete: isComplete(result) && !remaining,
    interrupted,
    remaining: remaining && remainingToJson(remaining),
    resources: resources.map(resourceToJson),
    actions: listOrNothing((result.actions ?? []).map((action) => ({ ...action }))),
    machines: listOrNothing(machineTotals(result)),
    totals: { resources: resources.length, ...Object.fromEntries(counts), ...totals },
  };
}

function resourceToJson(resource: ResourceResult): Json {
  const { address, action, result, comment, because, machine, start, milliseconds, values } = resource;
  return {
    address,
    action,
    result,
    comment,
    because,
    machine,
    start: start?.toISOString() ?? null,
    duration: Math.round(milliseconds) / 1000,
    changes: (values && changesToJson(values)) ?? {},
  };
}

/** Each attribute that differs, with its value before and after. */
function changesToJson({ before, after }: Pick<Change, "before" | "after">): JsonObject | undefined {
  const names = new Set([before, after].flatMap((value) => (isMapping(value) ? [...value.entries.keys()] : [])));
  const changes = [...names].flatMap((name): [string, Json][] => {
    const [old, next] = [attributeOf(before, name) ?? NULL, attributeOf(after, name) ?? NULL];
    if (sameContent(old, next) || (old.kind === "null" && next.kind === "null")) return [];
    if (isSecret(before) || isSecret(after)) return [[name, { before: REDACTED, after: REDACTED }]];
    return [[name, { before: masked(old, next), after: masked(next, old) }]];
  });
  return objectOrNothing(changes);
}

/** What is secret in one version is masked in the other too. */
function masked(value: Value, other: Value | undefined): Json {
  if (value.kind === "null") return null;
  if (isSecret(value) || isSecret(other)) return REDACTED;
  if (isSequence(value))
    return value.items.map((item, at) => masked(item, other && isSequence(other) ? other.items[at] : undefined));
  if (!isMapping(value)) return valueToJson(value);
  return Object.fromEntries(
    Array.from(value.entries, ([key, item]) => [key, masked(item, other && attributeOf(other, key))]),
  );
}

export function deferralToJson({ address, reason, detail }: Deferred): JsonObject {
  return { address: formatPattern(address), reason, detail };
}

/** Unfinished work, in the one form that the report and the `-json` stream share. */
export function remainingToJson({ deferred, leftOut, pendingRefresh }: Remaining): JsonObject {
  return { deferred: deferred.map(deferralToJson), left_out: leftOut, pending_refresh: pendingRefresh };
}
