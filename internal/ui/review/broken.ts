// What a part of a plan would leave broken: an object goes, and the change that was to point another away from it
// is left out.
import { blockId, blockOf, type ObjectId } from "../../addresses/resource.ts";
import type { Cause } from "../../plan/causes.ts";
import { textsIn } from "../../values/secrets.ts";
import { attributeOf, NULL } from "../../values/value.ts";
import { isDangerous, type ChangeEntry } from "./entries.ts";
import type { Subject } from "./subject.ts";

export interface Breakage {
  /** It is left out, and so goes on using `gone`. */
  readonly kept: ChangeEntry;
  readonly gone: ChangeEntry;
}

export function breakages(
  { plan }: Subject,
  changes: ReadonlyMap<ObjectId, ChangeEntry>,
  leftOut: ReadonlyMap<ObjectId, unknown>,
): Breakage[] {
  if (leftOut.size === 0) return [];
  const going = [...changes.values()].filter((entry) => isDangerous(entry) && !leftOut.has(entry.id));
  if (going.length === 0) return [];

  // A data source or a group of causes passes on the replacement behind it.
  const behind = new Map<Cause, ChangeEntry | undefined>();
  const replacedAmong = (causes: readonly Cause[] = []): ChangeEntry | undefined =>
    causes.map(replacedBehind).find(Boolean);
  const replacedBehind = (cause: Cause): ChangeEntry | undefined => {
    if (behind.has(cause) || typeof cause === "number") return behind.get(cause);
    const entry = changes.get(cause);
    behind.set(cause, entry?.kind === "replace" && !leftOut.has(cause) ? entry : undefined);
    if (entry?.change.action === "read") behind.set(cause, replacedAmong(entry.change.causedBy));
    return behind.get(cause);
  };
  for (const [at, causes] of (plan.causeGroups ?? []).entries()) behind.set(at, replacedAmong(causes));

  // What is deleted causes nothing, since the configuration no longer reads it. Its id tells who still uses it.
  const byId = new Map<string, ChangeEntry>();
  for (const entry of going) {
    const id = attributeOf(entry.change.before, "id") ?? NULL;
    if (id.kind === "string" && id.value !== "") byId.set(id.value, entry);
  }
  const named = ({ id, change }: ChangeEntry): ChangeEntry | undefined => {
    const stored = plan.priorState?.objects.get(id)?.dependencies ?? [];
    return textsIn(change.before)
      .map((text) => byId.get(text))
      .find((entry) => entry && stored.includes(blockId(blockOf(entry.change.address))));
  };

  return [...changes.values()].flatMap((kept) => {
    if (!leftOut.has(kept.id) || kept.change.before.kind === "null" || kept.change.action === "read") return [];
    const gone = replacedAmong(kept.change.causedBy) ?? named(kept);
    return gone ? [{ kept, gone }] : [];
  });
}
