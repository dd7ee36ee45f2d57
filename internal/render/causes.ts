// What is said about root causes, in every view. Each text is one printable line.
import type { Difference, RootCause } from "../plan/causes.ts";
import type { Action, Change, Location } from "../plan/plan.ts";
import { listed, oneLine } from "./prose.ts";

const TITLES: Readonly<Record<RootCause["kind"], (subject: string) => string>> = {
  variable: (subject) => subject,
  edit: (subject) => `the configuration of ${subject}`,
  data: (subject) => `the result of ${subject}`,
  added: (subject) => `${subject} is new`,
  removed: (subject) => `${subject} is no longer in the configuration`,
  instances: (subject) => `${subject} has other instances`,
  drift: (subject) => `${subject} changed outside cairn`,
  tainted: (subject) => `${subject} is tainted`,
  requested: (subject) => `-replace of ${subject}`,
  moved: (subject) => `a move to ${subject}`,
  imported: (subject) => `an import to ${subject}`,
  unfinished: (subject) => `an earlier apply left ${subject} unfinished`,
  first: () => "nothing exists yet",
  destroy: () => "everything is to be destroyed",
  unknown: () => "other changes",
};

export function formatLocation({ file, line }: Location): string {
  return `${file}:${line}`;
}

/** As in `var.size (prod.tfvars:3)`. */
export function rootCauseTitle({ kind, subject, location, setBy }: RootCause): string {
  const where = [setBy && `set by ${setBy}`, location && formatLocation(location)].filter(Boolean).join(", ");
  return oneLine(TITLES[kind](subject) + (where && ` (${where})`));
}

/** As in `cidr_block (main.tf:4) from local.range, var.range`. */
export function differenceText({ attribute, location, fedBy }: Difference): string {
  const from = fedBy.length > 0 ? ` from ${listed(fedBy, 4)}` : "";
  return oneLine(`${attribute}${location ? ` (${formatLocation(location)})` : ""}${from}`);
}

const VERBS = ["destroy", "replace", "forget", "update", "create", "read", "record"] as const;

/** A change with no action only moves or imports its object. */
export function verbOf(action: Action): (typeof VERBS)[number] {
  if (action === "delete-then-create" || action === "create-then-delete" || action === "forget-then-create")
    return "replace";
  return action === "delete" ? "destroy" : action === "no-op" ? "record" : action;
}

/** As in `2 to destroy, 81 to replace, 1 to update`. */
export function countsText(changes: readonly Pick<Change, "action">[]): string {
  const counts = VERBS.map((verb) => [changes.filter(({ action }) => verbOf(action) === verb).length, verb] as const);
  return counts.flatMap(([count, verb]) => (count > 0 ? [`${count} to ${verb}`] : [])).join(", ");
}
