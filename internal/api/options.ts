// Checks a caller's options, and puts them in the engine's terms. A caller in JavaScript has no compiler to catch a
// misspelt `targets`, and passing over it would plan everything.
import { parseActionAddress } from "../addresses/action.ts";
import { parseSelector } from "../addresses/parse.ts";
import type { AddressPattern } from "../addresses/resource.ts";
import { parseReplacement } from "../addresses/selectors.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import type { PlanSettings } from "../planner/pass.ts";
import type { Call, RunContext } from "../stack/stack.ts";
import { MAX_NESTING } from "../syntax/limits.ts";
import { ExactNumber, type Json } from "../values/encodings/json-text.ts";
import { impliedValue } from "../values/encodings/json.ts";
import type {
  ApplyOptions,
  CallOptions,
  InitOptions,
  PlanOptions,
  Result,
  StackOptions,
  StacksOptions,
  StacksPlanOptions,
  TestOptions,
  ValidateOptions,
} from "./types.ts";

type Rule = readonly [expected: string, fits: (value: unknown) => boolean];
export type Rules<Options> = Readonly<Record<keyof Options, Rule>>;

/** Makes one call of the API. */
export type Perform = <Options extends CallOptions & ApplyOptions, Fields>(
  options: Options,
  rules: Rules<Options>,
  work: (call: Call) => Promise<Fields | undefined | void>,
  context?: RunContext,
) => Promise<Result<Fields>>;

const isObject = (value: unknown): value is object => Object.prototype.toString.call(value) === "[object Object]";
const isText = (value: unknown): value is string => typeof value === "string" && !value.includes("\0");

const BOOLEAN: Rule = ["true or false", (value) => typeof value === "boolean"];
const TEXTS: Rule = ["an array of strings", (value) => Array.isArray(value) && [...value].every(isText)];
const PATH: Rule = ["a path", (value) => isText(value) && value !== ""];
const SIGNAL: Rule = ["an AbortSignal", (value) => value instanceof AbortSignal];
const wholeFrom = (least: number): Rule => [
  `a whole number from ${least} up`,
  (value) => Number.isSafeInteger(value) && Number(value) >= least,
];

export const STACK: Rules<StackOptions> = {
  directory: PATH,
  env: [
    "an object of strings",
    (value) => isObject(value) && Object.entries(value).every((pair) => isText(pair[0]) && isText(pair[1] ?? "")),
  ],
  onEvent: ["a function", (value) => typeof value === "function"],
};

export const CALL: Rules<CallOptions> = { variables: ["an object", isObject], varFiles: TEXTS, signal: SIGNAL };

export const VALIDATE: Rules<ValidateOptions> = {
  ...CALL,
  policyDirectories: TEXTS,
  testDirectory: PATH,
  tests: BOOLEAN,
};

export const TEST: Rules<TestOptions> = {
  ...CALL,
  policyDirectories: TEXTS,
  testDirectory: PATH,
  filters: TEXTS,
  parallelism: wholeFrom(1),
};

export const INIT: Rules<InitOptions> = {
  ...CALL,
  testDirectory: PATH,
  upgrade: BOOLEAN,
  pluginDirectories: TEXTS,
  readonlyLockFile: BOOLEAN,
  backendConfig: TEXTS,
  reconfigure: BOOLEAN,
};

export const APPLY: Rules<ApplyOptions> = {
  signal: SIGNAL,
  policyDirectories: TEXTS,
  parallelism: wholeFrom(1),
  lockTimeoutMilliseconds: wholeFrom(0),
};

export const PLAN: Rules<PlanOptions> = {
  ...CALL,
  ...APPLY,
  mode: [
    '"normal", "destroy" or "refresh-only"',
    (value) => value === "normal" || value === "destroy" || value === "refresh-only",
  ],
  targets: TEXTS,
  excludes: TEXTS,
  limit: TEXTS,
  replace: TEXTS,
  refresh: BOOLEAN,
  generateConfigOut: ["a path", isText],
  invoke: ["the address of an action", (value) => isText(value) && parseActionAddress(value) !== undefined],
};

export const STACKS: Rules<StacksOptions> = {
  // A list that a program has filtered down to nothing must not come to mean everything.
  stacks: ["an array of one or more strings", (value) => TEXTS[1](value) && (value as string[]).length > 0],
  changed: ["a git commit", PATH[1]],
  stackParallelism: wholeFrom(1),
};

export const STACKS_PLAN: Rules<StacksPlanOptions> = {
  ...CALL,
  ...APPLY,
  ...STACKS,
  mode: PLAN.mode,
  refresh: BOOLEAN,
};

/** No message quotes a value, since it may be a secret. */
export function checkOptions<Options>(options: Options, rules: Rules<Options>, diagnostics: Diagnostics): void {
  if (!isObject(options)) return diagnostics.error("Invalid options", "Give the options as an object.");
  const known = new Map<string, Rule>(Object.entries(rules));
  for (const [name, value] of Object.entries(options)) {
    const rule = known.get(name);
    if (!rule) {
      const names = [...known.keys()];
      diagnostics.error(`Unknown option "${name}"`, `The options are ${names.join(", ")}.${didYouMean(name, names)}`);
    } else if (value !== undefined && !rule[1](value)) {
      diagnostics.error(`Invalid option "${name}"`, `It must be ${rule[0]}.`);
    }
  }
}

export function callOf(
  options: CallOptions & ApplyOptions & TestOptions & ValidateOptions,
  diagnostics: Diagnostics,
): Call {
  const {
    variables = {},
    varFiles = [],
    signal,
    parallelism,
    lockTimeoutMilliseconds,
    policyDirectories: policyFolders,
  } = options;
  const given = Object.entries(variables).flatMap(([variable, value]) => {
    if (value === undefined) return [];
    const json = jsonOf(value, 0);
    if (json !== undefined) return [{ variable, value: impliedValue(json) }];
    const detail = `A value is null, a boolean, a finite number, a bigint, a string, or an array or a plain object of these, at most ${MAX_NESTING} levels deep.`;
    return diagnostics.error(`Invalid value for variable "${variable}"`, detail) ?? [];
  });
  const files = varFiles.map((value) => ({ name: "var-file" as const, value }));
  return {
    diagnostics,
    variables: [...files, ...given],
    policyFolders,
    tests: { directory: options.testDirectory, filters: options.filters, skip: options.tests === false },
    stop: signal,
    parallelism,
    lockTimeoutMilliseconds,
  };
}

/** Nothing for what HCL has no value for, such as a Date or an object that holds itself. */
function jsonOf(value: unknown, depth: number): Json | undefined {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") return Number.isFinite(value) ? value : undefined;
  if (typeof value === "bigint") return new ExactNumber(String(value));
  if (depth >= MAX_NESTING || !(Array.isArray(value) || isObject(value))) return undefined;
  const children: [string, Json][] = [];
  // An attribute that is undefined is not set. An element cannot be left out, since the others would move.
  for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    if (child === undefined && typeof key === "string") continue;
    const json = jsonOf(child, depth + 1);
    if (json === undefined) return undefined;
    children.push([String(key), json]);
  }
  return Array.isArray(value) ? children.map(([, json]) => json) : Object.fromEntries(children);
}

export function planSettingsOf(options: PlanOptions, diagnostics: Diagnostics): Partial<PlanSettings> {
  const { mode = "normal", refresh = true, limit } = options;
  const patterns = (name: "targets" | "excludes"): AddressPattern[] =>
    (options[name] ?? []).flatMap(
      (text) =>
        parseSelector(text) ??
        diagnostics.error(`Invalid address in ${name}: ${text}`, "Name a resource or a module.") ??
        [],
    );
  const [targets, excludes] = [patterns("targets"), patterns("excludes")];
  const replace = (options.replace ?? []).flatMap((text) => {
    const address = parseReplacement(text);
    if (address) return [address];
    return diagnostics.error(`Invalid address in replace: ${text}`, "Name one instance of a managed resource.") ?? [];
  });
  // A list that a program has filtered down to nothing must not come to mean everything.
  if (options.targets?.length === 0) diagnostics.error("No targets", "To plan everything, leave the option out.");
  if (limit?.length === 0) diagnostics.error("No limit", "To plan every machine, leave the option out.");
  const invoke = isText(options.invoke) ? parseActionAddress(options.invoke) : undefined;
  const clashes = [
    invoke &&
      (mode !== "normal" || [targets, excludes, replace, limit ?? []].some(({ length }) => length > 0)) &&
      "invoke and mode, targets, excludes, limit or replace",
    mode === "refresh-only" && !refresh && 'The mode "refresh-only" and refresh: false',
    mode !== "normal" && replace.length > 0 && `The mode "${mode}" and replace`,
    targets.length > 0 && excludes.length > 0 && "targets and excludes",
    limit && excludes.length > 0 && "limit and excludes",
  ];
  for (const clash of clashes)
    if (clash) diagnostics.error("Incompatible options", `${clash} cannot be used together.`);
  return {
    mode: invoke ? "refresh-only" : mode,
    invoke,
    targets,
    excludes,
    limit,
    replace,
    refresh,
    generateConfigOut: options.generateConfigOut,
  };
}
