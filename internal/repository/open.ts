// Opening one stack of a repository, and telling what it says from the repository's point of view.
import { isAbsolute, join, posix, relative, resolve } from "node:path";
import { Diagnostics, inStack, type Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Event } from "../plan/events.ts";
import type { StackDefinition } from "../plan/stacks.ts";
import { sha256 } from "../platform/files/digest.ts";
import type { Shared } from "../stack/shared.ts";
import { openStack, type Call, type RunContext, type Stack, type VariableSource } from "../stack/stack.ts";
import { getOrAdd } from "../values/maps.ts";
import type { Value } from "../values/value.ts";
import { evaluateVariables } from "./variables.ts";

/** A repository on this machine. `directory` is its top. */
export interface Checkout extends Pick<RunContext, "directory" | "environment" | "log" | "leftBehind"> {
  readonly shared: Shared;
}

/**
 * What is asked of every stack alike. Paths count from the top. Events and diagnostics come with their `stack`, and
 * without their secrets.
 */
export type CommonCall = Pick<
  Call,
  | "diagnostics"
  | "variables"
  | "policyFolders"
  | "tests"
  | "lock"
  | "lockTimeoutMilliseconds"
  | "lockOwner"
  | "parallelism"
  | "drain"
  | "stop"
  | "abort"
  | "guard"
  | "onEvent"
  | "onNotice"
>;

export interface Opened {
  readonly stack: Stack;
  /** It has diagnostics and secrets of its own. */
  readonly call: Call & { readonly context: RunContext };
}

/** Stacks that would otherwise share a data folder each get one inside it. */
function dataDirectoryOf({ name, sharesFolder }: StackDefinition, { environment }: Checkout): string | undefined {
  const usual = environment.TF_DATA_DIR || ".terraform";
  if (!sharesFolder && !isAbsolute(usual)) return undefined;
  const plain = name.replace(/^(\w+)\["([a-z\d_-]+)"\]$/, "$1.$2");
  // On some file systems two names that differ only in their case are one.
  const own = /^[a-z\d_-][a-z\d_.-]*$/.test(plain) ? plain : `${name.replace(/\W+/g, "-")}-${sha256(name).slice(0, 8)}`;
  return posix.join(usual, "stacks", own);
}

/** `outputs` are for its `variables`, by stack. Nothing if those cannot be evaluated. */
export async function withStack<T>(
  checkout: Checkout,
  definition: StackDefinition,
  common: CommonCall,
  work: (opened: Opened) => Promise<T>,
  outputs?: ReadonlyMap<string, Value>,
): Promise<T | undefined> {
  const { name, workspace, varFiles = [] } = definition;
  const directory = join(checkout.directory, definition.directory);
  const own = Object.entries({ TF_DATA_DIR: dataDirectoryOf(definition, checkout), TF_WORKSPACE: workspace });
  const environment = { ...checkout.environment, ...Object.fromEntries(own.filter(([, value]) => value)) };
  const stack = openStack({ directory, environment, log: checkout.log });
  const context: RunContext = {
    ...stack.newContext(),
    shared: checkout.shared,
    passwords: checkout.shared.passwords,
    upstream: new Map(),
    leftBehind: checkout.leftBehind,
  };

  const found = new Diagnostics();
  const values = evaluateVariables(definition.variables, checkout, outputs, found);
  for (const value of outputs?.values() ?? []) context.secrets.learn(value);
  common.diagnostics.addAll(context.mask.diagnostics(found.all).map((each) => ({ ...each, stack: name })));
  if (!values) return undefined;

  const fromStack = (path: string): string =>
    path === "" || isAbsolute(path) ? path : relative(directory, resolve(checkout.directory, path)) || ".";
  const ofTheCall = (source: VariableSource): VariableSource =>
    "name" in source && source.name === "var-file"
      ? { ...source, value: fromStack(source.value), scope: "all stacks" }
      : { ...source, scope: "all stacks" };
  // A view shows each diagnostic once, and knows it by its identity.
  const told = new WeakMap<Diagnostic, Diagnostic>();
  const tell = (all: readonly Diagnostic[]): Diagnostic[] =>
    context.mask.diagnostics(all).map((each) => getOrAdd(told, each, () => inStack(each, definition)));
  const named = (event: Event): Event =>
    event.type === "failed"
      ? { ...event, stack: name, diagnostics: tell(event.diagnostics) }
      : { ...event, stack: name };
  const { tests, lock, lockTimeoutMilliseconds, lockOwner, parallelism, drain, stop, abort, guard } = common;
  const call = {
    tests,
    lock,
    lockTimeoutMilliseconds,
    lockOwner,
    parallelism,
    drain,
    stop,
    abort,
    guard,
    context,
    diagnostics: new Diagnostics(),
    variables: [
      ...varFiles.map((value): VariableSource => ({ name: "var-file", value, scope: "cairn.hcl" })),
      ...Array.from(values, ([variable, value]): VariableSource => ({ variable, value, scope: "cairn.hcl" })),
      ...(common.variables ?? []).map(ofTheCall),
    ],
    policyFolders: common.policyFolders?.map(fromStack),
    onEvent: (event: Event) => common.onEvent?.(named(event)),
    onNotice: (text: string) => common.onNotice?.(`${name}: ${text.trimStart()}`, name),
  };
  try {
    return await work({ stack, call });
  } catch (error) {
    // Whoever reports a bug does not know this stack's secrets.
    if (error instanceof Error) error.stack = context.secrets.redact(error.stack ?? error.message);
    throw error;
  } finally {
    common.diagnostics.addAll(tell(call.diagnostics.all));
  }
}
