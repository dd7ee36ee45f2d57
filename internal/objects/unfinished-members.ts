// A member of a rollout is noted in state from its first change until all of it has succeeded, so that the next run
// knows where a failure or a crash left the rollout.
import type { StateObject } from "../state/state.ts";
import { isJsonArray } from "../values/encodings/json-text.ts";

/** State has no place for this but an object, and a plugin's private data is its own. */
const FIELD = "cairn_unfinished";

/** Each as `memberName` writes it. They need not be the object's own, since a member may have no object for a while. */
export function unfinishedMembers({ extra }: StateObject): string[] {
  const names = extra?.[FIELD];
  return isJsonArray(names) ? names.filter((name) => typeof name === "string") : [];
}

/** The same object if it says so already. */
export function withUnfinishedMembers(object: StateObject, names: readonly string[]): StateObject {
  if (unfinishedMembers(object).join("\n") === names.join("\n")) return object;
  return { ...object, extra: { ...object.extra, [FIELD]: names.length > 0 ? names : undefined } };
}
