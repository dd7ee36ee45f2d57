import compareBuild from "semver/functions/compare-build.js";
import valid from "semver/functions/valid.js";
import { satisfies } from "../config/version-constraint.ts";

/** The order of the terms that name one version. `~>>` stands for a `~>` with fewer than three numbers. */
const OPERATORS = [">", ">=", "", "~>", "~>>", "<=", "<", "!="];

const TERM = /^(!=|>=|<=|>|<|~>)?=?\s*v?(\d+(?:\.\d+){0,2})(.*)$/;

/** Constraints in the one spelling and order that OpenTofu accepts in a lock file. */
export function normalConstraints(...constraints: readonly string[]): string {
  const terms = constraints
    .flatMap((constraint) => constraint.split(","))
    .flatMap((term) => {
      const [, operator = "", digits, suffix = ""] = TERM.exec(term.trim()) ?? [];
      if (digits === undefined) return [];
      const given = digits.split(".").map(Number);
      const numbers = [...given, 0, 0].slice(0, 3);
      const loose = operator === "~>" && given.length < 3;
      const text = `${operator} ${numbers.slice(0, loose ? 2 : 3).join(".")}${suffix}`.trim();
      return [{ text, version: numbers.join(".") + suffix, rank: OPERATORS.indexOf(loose ? "~>>" : operator) }];
    })
    .sort((a, b) => compareVersions(a.version, b.version) || a.rank - b.rank);
  return [...new Set(terms.map(({ text }) => text))].join(", ");
}

function compareVersions(a: string, b: string): number {
  return valid(a) && valid(b) ? compareBuild(a, b) : 0;
}

/** A prerelease such as `beta.01` is not strictly valid, but registries hold them. */
const LOOSE = { loose: true };

function newestFirst(versions: Iterable<string>): string[] {
  return [...new Set(versions)].filter((version) => valid(version, LOOSE)).sort((a, b) => compareBuild(b, a, LOOSE));
}

/** Newest first. A prerelease is among them only when a constraint names it. */
export function matchingVersions(versions: Iterable<string>, constraints: readonly string[]): string[] {
  const constraint = constraints.filter((each) => each.trim() !== "").join(",") || ">= 0.0.0";
  return newestFirst(versions).filter((version) => satisfies(version, constraint));
}

/** Says what there is, when nothing of it will do. */
export function describeVersions(versions: readonly string[]): string {
  const sorted = newestFirst(versions);
  return sorted.length === 0 ? "It has no versions." : `Its newest versions are ${sorted.slice(0, 5).join(", ")}.`;
}
