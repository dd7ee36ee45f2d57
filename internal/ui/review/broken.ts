// What a part of a plan would leave broken: an object goes, and the change that was to point another away from it
// is left out.
import type { ObjectId } from "../../addresses/resource.ts";
import type { Cause } from "../../plan/causes.ts";
import { Identifiers } from "../../plan/identifiers.ts";
import { isDangerous, type ChangeEntry } from "./entries.ts";
import type { Selection } from "./selection.ts";
import type { Subject } from "./subject.ts";

export interface Breakage {
  /** It is left out, and so goes on using `gone`. */
  readonly kept: ChangeEntry;
  readonly gone: ChangeEntry;
}

export function breakages(
  { plan }: Subject,
  changes: ReadonlyMap<ObjectId, ChangeEntry>,
  selection: Selection,
): Breakage[] {
  const all = [...changes.values()];
  const going = all.filter((entry) => isDangerous(entry) && !selection.reasonFor(entry));
  if (going.length === 0) return [];

  // A data source or a group of causes passes on the replacement behind it.
  const behind = new Map<Cause, ChangeEntry | undefined>();
  const replacedAmong = (causes: readonly Cause[] = []): ChangeEntry | undefined =>
    causes.map(replacedBehind).find(Boolean);
  const replacedBehind = (cause: Cause): ChangeEntry | undefined => {
    if (behind.has(cause) || typeof cause === "number") return behind.get(cause);
    const entry = changes.get(cause);
    behind.set(cause, entry?.kind === "replace" && !selection.reasonFor(entry) ? entry : undefined);
    if (entry?.change.action === "read") behind.set(cause, replacedAmong(entry.change.causedBy));
    return behind.get(cause);
  };
  for (const [at, causes] of (plan.causeGroups ?? []).entries()) behind.set(at, replacedAmong(causes));

  const kept = all.filter((entry) => selection.reasonFor(entry) && entry.kind !== "create" && entry.kind !== "other");
  let named: ReturnType<typeof finderOfUsed> | undefined;
  return kept
    .map((entry) => ({
      kept: entry,
      gone: replacedAmong(entry.change.causedBy) ?? (named ??= finderOfUsed(going, plan))(entry),
    }))
    .filter((each): each is Breakage => each.gone !== undefined);
}

/** What is deleted causes nothing, since the configuration no longer reads it. Its identifiers tell who still uses it. */
function finderOfUsed(
  going: readonly ChangeEntry[],
  { priorState }: Subject["plan"],
): (user: ChangeEntry) => ChangeEntry | undefined {
  const identifiers = new Identifiers<ChangeEntry>();
  for (const entry of going) identifiers.add(entry, entry.change.address, entry.change.before);
  return ({ id, change }) => identifiers.namedIn(change.before, priorState?.objects.get(id)?.dependencies ?? [])[0];
}
