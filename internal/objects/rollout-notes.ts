// What state notes of rollouts. It has no place for that but an object, and a plugin's private data is its own.
import type { StateObject } from "../state/state.ts";
import { isJsonArray } from "../values/encodings/json-text.ts";

const [UNFINISHED, ROLLOUTS] = ["cairn_unfinished", "cairn_rollouts"];

/**
 * The members that have begun to change and not yet succeeded, each as `memberName` writes it. They need not be the
 * object's own, since a member may have no object for a while.
 */
export const unfinishedMembers = (object: StateObject): string[] => noteOf(object, UNFINISHED);

export const withUnfinishedMembers = (object: StateObject, names: readonly string[]): StateObject =>
  withNote(object, UNFINISHED, names);

/** The addresses of the rollouts that it is in. Once its block is gone, nothing else tells. */
export const rolloutsOf = (object: StateObject): string[] => noteOf(object, ROLLOUTS);

export const withRollouts = (object: StateObject, addresses: readonly string[]): StateObject =>
  withNote(object, ROLLOUTS, addresses.toSorted());

function noteOf({ extra }: StateObject, field: string): string[] {
  const names = extra?.[field];
  return isJsonArray(names) ? names.filter((name) => typeof name === "string") : [];
}

/** The same object if it says so already. */
function withNote(object: StateObject, field: string, names: readonly string[]): StateObject {
  if (noteOf(object, field).join("\n") === names.join("\n")) return object;
  return { ...object, extra: { ...object.extra, [field]: names.length > 0 ? names : undefined } };
}
