// What is said about a change and about a whole plan, in OpenTofu's words wherever it has them: tools search for these.
import { formatAction } from "../addresses/action.ts";
import { formatKey, formatModule, formatPattern, formatResourceName, instanceId } from "../addresses/resource.ts";
import { objectId } from "../addresses/resource.ts";
import { quoted } from "../diagnostics/safe-text.ts";
import { isReplace } from "../plan/plan.ts";
import type { Action, Change, Deferred, Plan, Totals, Unplanned } from "../plan/plan.ts";
import type { ApplyResult, Remaining } from "../plan/results.ts";
import type { ImportKey } from "../providers/provider.ts";
import { stringifyJson } from "../values/encodings/json-text.ts";
import { formatPath } from "../values/path.ts";
import { failureSummary, failureText } from "./failure.ts";
import { listed, oneLine } from "./prose.ts";

export const SYMBOLS: Readonly<Record<Action, string>> = {
  create: "+",
  update: "~",
  delete: "-",
  "delete-then-create": "-/+",
  "create-then-delete": "+/-",
  read: "<=",
  forget: ".",
  "forget-then-create": "./+",
  "no-op": "",
};

export type Described = Pick<Change, "address" | "action" | "reason" | "previousAddress" | "importing"> &
  Pick<Change, "refreshedBy" | "preview" | "invocations">;

/** As in `aws_vpc.main will be created`. */
export function headingOf(change: Described): string {
  const { address, action, previousAddress, importing } = change;
  if (action === "no-op" && previousAddress) return `${instanceId(previousAddress)} has moved to ${objectId(address)}`;
  return `${objectId(address)} ${action === "no-op" && importing ? "will be imported" : predicateOf(change)}`;
}

function predicateOf({ action, reason, refreshedBy }: Described): string {
  switch (action) {
    case "no-op":
      return "is unchanged";
    case "create":
      return "will be created";
    case "read":
      return "will be read during apply";
    case "update":
      return "will be updated in-place";
    case "delete":
      return "will be destroyed";
    case "forget":
      return "will be removed from the state but will not be destroyed";
    default:
      if (reason === "replace_because_tainted") return "is tainted, so it must be replaced";
      if (reason === "replace_by_request") return "will be replaced, as requested";
      if (reason !== "replace_by_triggers" || refreshedBy?.length) return "must be replaced";
      return "will be replaced due to changes in replace_triggered_by";
  }
}

export function driftHeadingOf(change: Described): string {
  if (change.action === "no-op") return headingOf(change);
  return `${objectId(change.address)} ${change.action === "delete" ? "has been deleted" : "has changed"}`;
}

/** The remarks under the heading: why it happens, and what else there is to know. Each is one printable line. */
export function remarksOn(change: Described): string[] {
  const { address, action, previousAddress, importing, refreshedBy = [], preview } = change;
  const remarks = [
    address.deposed === undefined ? reasonOf(change) : "left over from a partially-failed replacement of this instance",
    action !== "no-op" && previousAddress && `moved from ${instanceId(previousAddress)}`,
    (action !== "no-op" || previousAddress) && importing && `imported from ${importedFrom(importing)}`,
    action === "forget-then-create" && "the old object will be removed from the state but will not be destroyed",
    action === "create" && preview?.existing && "it exists already and will be adopted; destroy will leave it in place",
    refreshedBy.length > 0 && `refreshed by a change to ${listed(refreshedBy, 5)}`,
    change.invocations &&
      `invokes ${listed(
        change.invocations.map((each) => formatAction(each.address)),
        5,
      )}`,
    ...(preview?.notes ?? []),
  ];
  return remarks.filter((remark) => typeof remark === "string").map(oneLine);
}

function importedFrom({ id = "", identity }: ImportKey): string {
  return identity ? `the identity ${stringifyJson(identity)}` : quoted(id);
}

export function warningsOn({ action, importing }: Described): string[] {
  return importing && isReplace(action) ? ["Warning: this will destroy the imported resource"] : [];
}

/** Only each path's first step: a key further down may be inside a secret. */
export function forcedBy({ replacePaths }: Pick<Change, "replacePaths">): string[] {
  const names = new Set(replacePaths.map((path) => formatPath(path.slice(0, 1))));
  return names.size > 0 ? [oneLine(`forced by ${listed([...names], 5)}`)] : [];
}

function reasonOf({ address, action, reason, previousAddress }: Described): string | undefined {
  if (reason === "forgot_because_lifecycle_destroy_in_config") return "because it has destroy = false";
  if (reason === "forgot_because_lifecycle_destroy_in_state") return "because it was last applied with destroy = false";
  if (action === "forget") return undefined;
  switch (reason) {
    case "delete_because_no_resource_config":
      return `because ${formatResourceName(address)} is not in configuration`;
    case "delete_because_no_module":
      return `because ${formatModule(address.module)} is not in configuration`;
    case "delete_because_no_move_target": {
      const from = previousAddress ? instanceId(previousAddress) : "it";
      return `because ${from} was moved to ${instanceId(address)}, which is not in configuration`;
    }
    case "delete_because_wrong_repetition":
      if (address.key === undefined) return "because resource uses count or for_each";
      return `because resource does not use ${typeof address.key === "number" ? "count" : "for_each"}`;
    case "delete_because_count_index":
      return `because index ${formatKey(address.key)} is out of range for count`;
    case "delete_because_each_key":
      return `because key ${formatKey(address.key)} is not in for_each map`;
    case "delete_because_enabled_false":
      return "because enabled is false";
    case "read_because_config_unknown":
      return "config refers to values not yet known";
    case "read_because_dependency_pending":
      return "depends on a resource or a module with changes pending";
    case "read_because_check_nested":
      return "config will be reloaded to verify a check block";
    default:
      return undefined;
  }
}

export function deferredSentence({ address, detail, location }: Deferred): string {
  const where = location ? ` (${location.file}:${location.line})` : "";
  return oneLine(`${formatPattern(address)} is deferred: ${detail}${where}`);
}

export function unplannedSentence({ address, because, diagnostics }: Unplanned): string {
  const cause = because === undefined ? failureSummary(failureText(diagnostics)) : `it depends on ${because}`;
  return oneLine(`${address} could not be planned: ${cause}`);
}

const optional = (count: number, words: string): string[] => (count > 0 ? [`${count} ${words}`] : []);

export function planSummary(totals: Totals): string {
  const always = [`${totals.add} to add`, `${totals.change} to change`, `${totals.destroy} to destroy`];
  const counts = [...optional(totals.import, "to import"), ...always, ...optional(totals.forget, "to forget")];
  return `Plan: ${counts.join(", ")}.${totals.invoke ? ` Actions: ${totals.invoke} to invoke.` : ""}`;
}

export function isComplete({ resources, interrupted, errors }: ApplyResult): boolean {
  return !interrupted && !errors && resources.every(({ result }) => result !== "failed" && result !== "skipped");
}

export function applySummary(result: ApplyResult, mode: Plan["mode"]): string {
  const { totals, resources, interrupted } = result;
  const count = (wanted: string): number => resources.filter((each) => each.result === wanted).length;
  const counts = [
    ...optional(totals.import, "imported"),
    ...(mode === "destroy" ? [] : [`${totals.add} added`, `${totals.change} changed`]),
    `${totals.destroy} destroyed`,
    ...optional(totals.forget, "forgotten"),
    ...optional(count("failed"), "failed"),
    ...optional(count("skipped"), "skipped"),
  ];
  const ending = isComplete(result) ? "complete!" : interrupted ? "interrupted." : "failed.";
  const actions = totals.invoke ? ` Actions: ${totals.invoke} invoked.` : "";
  return `${mode === "destroy" ? "Destroy" : "Apply"} ${ending} Resources: ${counts.join(", ")}.${actions}`;
}

export function remainingSentences({ deferred, leftOut, pendingRefresh }: Remaining): string[] {
  const addresses = deferred.map(({ address }) => `\n  ${oneLine(formatPattern(address))}`).join("");
  return [
    leftOut > 0 && `Left out in the review: ${leftOut}. Run the command again to see what remains.`,
    pendingRefresh && "A resource was notified, and its refresh remains. Plan and apply again.",
    deferred.length > 0 && `These were deferred, and remain. Plan and apply again:${addresses}`,
  ].filter((sentence) => sentence !== false);
}

export function noChangesSentence(mode: Plan["mode"]): string {
  if (mode === "destroy") return "No changes. No objects need to be destroyed.";
  return `No changes. Your infrastructure ${mode === "refresh-only" ? "still " : ""}matches the configuration.`;
}
