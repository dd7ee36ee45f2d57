import { getOrAdd } from "../../values/maps.ts";
import type { System } from "./system.ts";

/**
 * A remote system for one plan, which changes nothing and so need not read anything twice. Many resources ask about the
 * same folders and accounts, and each asks once to refresh and once to compare.
 */
export function snapshotOf(system: System): System {
  const once = <T>(read: (path: string) => Promise<T>): ((path: string) => Promise<T>) => {
    const answers = new Map<string, Promise<T>>();
    return (path) => getOrAdd(answers, path, read);
  };
  return {
    ...system,
    stat: once((path) => system.stat(path)),
    digest: once((path) => system.digest(path)),
    read: once((path) => system.read(path)),
    list: once((path) => system.list(path)),
    hasAcl: once((path) => system.hasAcl(path)),
  };
}
