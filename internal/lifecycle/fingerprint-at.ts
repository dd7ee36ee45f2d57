import { valueAt, type Path } from "../values/path.ts";
import { fingerprint } from "../values/set.ts";
import { NULL, type Value } from "../values/value.ts";

/** A key that two elements of a set share if they are equal at these paths. */
export function fingerprintAt(paths: readonly Path[]): (element: Value) => string {
  return (element) => paths.map((path) => fingerprint(valueAt(element, path) ?? NULL)).join();
}
