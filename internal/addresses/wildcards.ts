// Address patterns in which a `*` stands for any text within one name or key.
import { splitModule, type Part } from "./parse.ts";
import type { InstanceAddress, InstanceKey } from "./resource.ts";

/** `*` stands for any text. Each part between two is taken where it first occurs, so nothing is tried twice. */
export function matcher(pattern: string): (text: string) => boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return (text) => text === first;
  return (text) => {
    if (!text.startsWith(first)) return false;
    let end = first.length;
    for (const part of middle) {
      const start = text.indexOf(part, end);
      if (start < 0) return false;
      end = start + part.length;
    }
    return text.slice(end).endsWith(last);
  };
}

export interface WildcardPattern {
  /** The resource type as it is written, unless that has a wildcard or is left out. */
  readonly type?: string;
  readonly matches: (address: InstanceAddress) => boolean;
}

const ANY: Part = { name: "*", key: undefined };

/**
 * Reads a pattern for managed resources, such as `aws_s3_*`, `aws_db_instance.*` or `module.site[*].aws_instance.web`.
 * It holds in the module that it starts with, or else in the root, and in every module below that.
 */
export function parseWildcardPattern(text: string): WildcardPattern | undefined {
  const { module = [], rest = [] } = splitModule(text, { wildcards: true }) ?? {};
  const [type = ANY, resource = ANY, extra] = rest;
  const isComplete = rest.length === 0 ? module.length > 0 : rest.length === 2 || type.name.includes("*");
  if (!isComplete || extra || type.key !== undefined || ["data", "ephemeral"].includes(type.name)) return undefined;
  const [calls, fitsType, fitsResource] = [module.map(partMatcher), matcher(type.name), partMatcher(resource)];
  return {
    type: type.name.includes("*") ? undefined : type.name,
    matches: (address) =>
      fitsType(address.type) && fitsResource(address) && calls.every((fits, at) => fits(address.module[at])),
  };
}

/** A part without a key stands for every instance. */
function partMatcher({ name, key }: Part): (part: Part | undefined) => boolean {
  const [fitsName, fitsText] = [matcher(name), matcher(String(key))];
  const fitsKey = (given: InstanceKey): boolean =>
    key === undefined || (typeof given === typeof key && fitsText(String(given)));
  return (part) => part !== undefined && fitsName(part.name) && fitsKey(part.key);
}
