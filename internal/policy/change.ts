// What a policy sees of a change.
import { formatModule, instanceId } from "../addresses/resource.ts";
import type { Policy } from "../config/module.ts";
import { referencesIn } from "../lang/references.ts";
import { markObjectCopies } from "../lifecycle/copies.ts";
import type { Action, Change } from "../plan/plan.ts";
import type { Reference } from "../syntax/tree.ts";
import type { Secrets } from "../values/secrets.ts";
import { objectValue, stringValue, type Value } from "../values/value.ts";

export const ACTIONS = ["create", "update", "replace", "delete", "forget"] as const;
export const FIELDS = ["address", "type", "module", "action", "before", "after"] as const;

const JUDGED_AS: Readonly<Record<Action, (typeof ACTIONS)[number] | undefined>> = {
  "no-op": undefined,
  read: undefined,
  create: "create",
  update: "update",
  "delete-then-create": "replace",
  "create-then-delete": "replace",
  delete: "delete",
  "forget-then-create": "replace",
  forget: "forget",
};

/** An object that has moved is matched by its old address too, so that a rename takes it out of no policy. */
export function appliesTo({ match }: Policy, { address, previousAddress, action }: Change): boolean {
  if (address.mode !== "managed" || !JUDGED_AS[action]) return false;
  return !match || match.some(({ matches }) => matches(address) || (previousAddress && matches(previousAddress)));
}

/** The value of `change`. Copies of secrets are marked, so that whatever a message makes of one is marked too. */
export function changeValue({ address, action, before, after }: Change, secrets: Secrets | undefined): Value {
  const marked = (side: Value): Value => (secrets ? markObjectCopies(secrets, side, [before, after]) : side);
  return objectValue([
    ["address", stringValue(instanceId(address))],
    ["type", stringValue(address.type)],
    ["module", stringValue(formatModule(address.module))],
    ["action", stringValue(JUDGED_AS[action] ?? action)],
    ["before", marked(before)],
    ["after", marked(after)],
  ]);
}

/** The name in `change.NAME` or `change["NAME"]`. */
export function fieldOf({ root, steps: [step] }: Reference): string | undefined {
  if (root !== "change" || !step) return undefined;
  if (step.kind === "attribute") return step.name;
  return step.key.kind === "literal" && step.key.value.kind === "string" ? step.key.value.value : undefined;
}

export function reads({ condition }: Policy, field: "before" | "after"): boolean {
  return referencesIn(condition).some((each) => each.root === "change" && (fieldOf(each) ?? field) === field);
}
