import compare from "semver/functions/compare.js";
import valid from "semver/functions/valid.js";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import type { Expression } from "../syntax/tree.ts";
import { STRING } from "../values/type.ts";
import { constantOf } from "./content.ts";

/** One comparison, or with no operator a version. */
interface Term {
  readonly operator: string;
  /** As many as were written: `~> 1.2` and `~> 1.2.0` differ. */
  readonly numbers: readonly number[];
  readonly prerelease: boolean;
  /** As semver reads it. */
  readonly version: string;
  /** With its plus sign, or empty. */
  readonly build: string;
}

const TERM = /^\s*(=|!=|>=|<=|>|<|~>)?\s*v?(\d+(?:\.\d+){0,2})(-[\w.-]+)?(\+[\w.-]+)?\s*$/;

function parseTerm(text: string): Term | undefined {
  const [, operator = "=", digits, suffix = "", build = ""] = TERM.exec(text) ?? [];
  const numbers = digits?.split(".").map(Number);
  const version = numbers && valid([...numbers, 0, 0].slice(0, 3).join(".") + suffix, { loose: true });
  return numbers && version ? { operator, numbers, prerelease: suffix !== "", version, build } : undefined;
}

/** A module's version as registries take it in a download's address: three numbers, and no `v`. */
export function inFull(version: string): string | undefined {
  const [, operator, , suffix = "", build = ""] = TERM.exec(version) ?? [];
  const numbers = operator === undefined && parseTerm(version)?.numbers;
  return numbers ? [...numbers, 0, 0].slice(0, 3).join(".") + suffix + build : undefined;
}

function parseConstraint(text: string): Term[] | undefined {
  const terms = text.trim() === "" ? [] : text.split(",").map(parseTerm);
  return terms.every((term) => term !== undefined) ? terms : undefined;
}

function holds(actual: Term, { operator, numbers, version, build }: Term): boolean {
  if (operator === "=" && build !== "" && build !== actual.build) return false;
  const order = compare(actual.version, version);
  if (operator === "!=") return order !== 0;
  if (operator !== "~>") return operator.includes(order < 0 ? "<" : order > 0 ? ">" : "=");
  const fixed = numbers.slice(0, Math.max(1, numbers.length - 1));
  return order >= 0 && fixed.every((number, at) => number === (actual.numbers[at] ?? 0));
}

/** A prerelease is chosen only by a constraint that names it exactly. */
export function satisfies(version: string, constraint: string): boolean {
  const [actual, terms] = [parseTerm(version), parseConstraint(constraint)];
  if (!actual || !terms) return false;
  if (actual.prerelease && terms.length > 0 && !terms.some(({ operator }) => operator === "=")) return false;
  return terms.every((term) => holds(actual, term));
}

/** For a module or the language, `~> 5` allows every later version. Only for a provider does it mean `~> 5.0`. */
export function openEnded(constraint: string): string {
  return constraint.replace(/~>(?=\s*v?\d+\s*(?:,|$))/g, ">=");
}

/** As OpenTofu writes it in JSON: without repeats, in order of version, and in three numbers except after `~>`. */
export function canonicalConstraint(text: string): string {
  const terms = (parseConstraint(text) ?? []).sort((a, b) => compare(a.version, b.version));
  const spelled = terms.map(({ operator, numbers, version }) => {
    if (operator === "~>" && numbers.length < 3) return `~> ${numbers[0]}.${numbers[1] ?? 0}`;
    return operator === "=" ? version : `${operator} ${version}`;
  });
  return [...new Set(spelled)].join(", ");
}

export function checkConstraint(text: string, range: Range, diagnostics: Diagnostics): boolean {
  if (parseConstraint(text)?.length) return true;
  diagnostics.error("Invalid version constraint", 'Write it as in "1.2.3", "~> 1.2" or ">= 1.2, < 2.0".', range);
  return false;
}

export function readConstraint(expression: Expression, diagnostics: Diagnostics): string | undefined {
  const value = constantOf(expression, "version constraint", STRING, diagnostics);
  return value?.kind === "string" && checkConstraint(value.value, expression.range, diagnostics)
    ? value.value
    : undefined;
}
