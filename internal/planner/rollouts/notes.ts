import type { ObjectId } from "../../addresses/resource.ts";
import { unfinishedMembers, withRollouts, withUnfinishedMembers } from "../../objects/rollout-notes.ts";
import { memberName, type PlannedRollout } from "../../plan/rollouts.ts";
import type { StateObject } from "../../state/state.ts";
import { getOrAdd } from "../../values/maps.ts";
import type { Pass } from "../pass.ts";
import type { ScopedRollout } from "./members.ts";

/** No operation writes an unchanged object, so the plan notes which rollouts it is in. */
export function updateMemberships(
  objects: Map<ObjectId, StateObject>,
  rollouts: readonly ScopedRollout[],
  { request, results }: Pass,
): void {
  if (request.mode !== "normal") return;
  const holding = new Map<ObjectId, string[]>();
  for (const { address, members } of rollouts)
    for (const { id } of members.flatMap(({ planned }) => planned)) getOrAdd(holding, id, () => []).push(address);
  for (const { id, change } of results.planned.values()) {
    const object = change.action === "no-op" && change.address.mode === "managed" ? objects.get(id) : undefined;
    if (object) objects.set(id, withRollouts(object, holding.get(id) ?? []));
  }
}

/** Drops the note of each unfinished member that has nothing left to do, and keeps those whose holder is gone. */
export function updateUnfinished(
  objects: Map<ObjectId, StateObject>,
  rollouts: readonly ScopedRollout[],
  planned: readonly PlannedRollout[],
  { moved, targeting, request, results }: Pass,
): void {
  const noted = new Set([...moved.objects.values()].flatMap(unfinishedMembers));
  if (noted.size === 0) return;
  const busy = new Set(
    planned.flatMap(({ address, batches }) => batches.flat().map(({ key }) => memberName(address, key))),
  );
  const isOpen = new Map<string, boolean>();
  for (const { address, block, members } of rollouts) {
    for (const { key, waitsFor, isPartial, isUnfinished } of members) {
      const name = memberName(address, key);
      isOpen.set(name, busy.has(name) || waitsFor !== undefined || isPartial === true);
      if (!isUnfinished || !isPartial) continue;
      const detail = `An earlier run began to change ${name} and did not finish. This plan leaves some of it out.`;
      request.diagnostics.warn("A member of a rollout stays unfinished", detail, block.range);
    }
  }
  const seesAll = !targeting.active && request.mode !== "refresh-only";
  const isComplete = seesAll && results.unplanned.length + results.deferred.length === 0;
  const unplaced = new Set([...noted].filter((name) => isOpen.get(name) ?? !isComplete));
  for (const [id, object] of objects) {
    const kept = unfinishedMembers(object).filter((name) => unplaced.delete(name));
    objects.set(id, withUnfinishedMembers(object, kept));
  }
  const [id, holder] = [...objects].find(([, { address }]) => address.mode === "managed") ?? [];
  if (id && holder) objects.set(id, withUnfinishedMembers(holder, [...unfinishedMembers(holder), ...unplaced]));
}
