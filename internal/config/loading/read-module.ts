import { formatActionName } from "../../addresses/action.ts";
import { formatResourceName } from "../../addresses/resource.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { fileAndLine, type Range } from "../../diagnostics/source.ts";
import type { Block, Body } from "../../syntax/tree.ts";
import { readAction } from "../blocks/action.ts";
import { readFunction, refuseRecursion } from "../blocks/function.ts";
import { checkLanguage } from "../blocks/language.ts";
import { readChain } from "../blocks/meta-arguments.ts";
import { readModuleCall } from "../blocks/module-call.ts";
import { readOutput } from "../blocks/output.ts";
import { readPolicy } from "../blocks/policy.ts";
import { providerKey, readProviderBlock } from "../blocks/provider.ts";
import { readImport, readMoved, readRemoved } from "../blocks/refactoring.ts";
import { readCheck, readResource } from "../blocks/resource.ts";
import { readRollout } from "../blocks/rollout.ts";
import { readSettings } from "../blocks/settings.ts";
import { readVariable } from "../blocks/variable.ts";
import { argumentsOf, checkName, Content, type Shape } from "../content.ts";
import type { Amendment, Local, Module, Policy, Resource } from "../module.ts";
import { applyOverrides } from "./overrides.ts";

const FILE: Shape = {
  name: "a configuration file",
  blocks: {
    terraform: [],
    language: [],
    provider: ["name"],
    variable: ["name"],
    locals: [],
    output: ["name"],
    module: ["name"],
    resource: ["type", "name"],
    data: ["type", "name"],
    ephemeral: ["type", "name"],
    action: ["type", "name"],
    moved: [],
    removed: [],
    import: [],
    check: ["name"],
    policy: ["name"],
    chain: [],
    rollout: ["name"],
    function: ["name"],
    defaults: ["type", "name?"],
    append: ["type", "name?"],
  },
};

/** The declarations in the parsed files of one folder. Both lists are in byte order of the files' names. */
export function readModule(
  directory: string,
  files: readonly Body[],
  overrideFiles: readonly Body[],
  diagnostics: Diagnostics,
): Module {
  const topLevel = (bodies: readonly Body[]): Block[] =>
    bodies.flatMap((body) => new Content(body, FILE, diagnostics).blocks);
  const overrides = topLevel(overrideFiles);
  const blocks = applyOverrides(topLevel(files), overrides, diagnostics);

  const each = <T>(types: readonly string[], read: (block: Block, order: number) => T): T[] =>
    blocks.flatMap((block, order) => (types.includes(block.type) ? [read(block, order)] : []));
  const named = <T extends Named>(type: string, read: (block: Block, diagnostics: Diagnostics) => T): Map<string, T> =>
    unique(
      type,
      each([type], (block) => read(block, diagnostics)),
      ({ name }) => name,
      diagnostics,
    );
  const listed = <T>(type: string, read: (block: Block, diagnostics: Diagnostics) => T[]): T[] =>
    each([type], (block) => read(block, diagnostics)).flat();

  const checks = each(["check"], (block, order) => readCheck(block, order, diagnostics));
  const resources: Resource[] = [
    ...each(["resource", "data", "ephemeral"], (block, order) => readResource(block, order, diagnostics)),
    ...checks.flatMap(({ data }) => data ?? []),
  ];
  const calls = each(["module"], (block, order) => readModuleCall(block, order, diagnostics));
  const providers = each(["provider"], (block) => readProviderBlock(block, diagnostics));
  const functions = named("function", readFunction);
  refuseRecursion(functions, diagnostics);
  const language = ofType("language", overrides);
  checkLanguage(language.length > 0 ? language : ofType("language", blocks), diagnostics);
  return {
    directory,
    ...readSettings(ofType("terraform", blocks), ofType("terraform", overrides), diagnostics),
    variables: named("variable", readVariable),
    locals: readLocals(ofType("locals", blocks), ofType("locals", overrides), diagnostics),
    outputs: named("output", readOutput),
    resources: unique("resource", resources, formatResourceName, diagnostics),
    actions: unique(
      "action",
      each(["action"], (block) => readAction(block, diagnostics)),
      formatActionName,
      diagnostics,
    ),
    calls: unique("module call", calls, ({ name }) => name, diagnostics),
    providers: unique("provider configuration", providers, ({ name, alias }) => providerKey(name, alias), diagnostics),
    checks: unique(
      "check",
      checks.map(({ check }) => check),
      ({ name }) => name,
      diagnostics,
    ),
    chains: each(["chain"], (block) => readChain(block, diagnostics)),
    rollouts: named("rollout", readRollout),
    moved: listed("moved", readMoved),
    removed: listed("removed", readRemoved),
    imports: listed("import", readImport),
    policies: named("policy", readPolicy),
    functions,
    amendments: each(["defaults", "append"], (block) => ({ kind: block.type as Amendment["kind"], block })),
  };
}

const POLICY_FILE: Shape = {
  name: "a policy folder",
  blocks: { policy: ["name"] },
  advice: (name) => (name in (FILE.blocks ?? {}) ? " Only policy blocks belong there." : undefined),
};

/** Those in one file of a policy folder. */
export function readPolicies(file: Body, diagnostics: Diagnostics): Policy[] {
  const policies = new Content(file, POLICY_FILE, diagnostics).blocks.map((block) => readPolicy(block, diagnostics));
  return [...unique("policy", policies, ({ name }) => name, diagnostics).values()];
}

interface Named {
  readonly name: string;
  readonly range: Range;
}

const ofType = (type: string, blocks: readonly Block[]): Block[] => blocks.filter((block) => block.type === type);

/** Reports the later of two with one key. */
export function unique<T extends Pick<Named, "range">>(
  kind: string,
  items: readonly T[],
  keyOf: (item: T) => string,
  diagnostics: Diagnostics,
): Map<string, T> {
  const all = new Map<string, T>();
  for (const item of items) {
    const key = keyOf(item);
    const earlier = all.get(key);
    if (!earlier) all.set(key, item);
    else
      diagnostics.error(
        `Duplicate ${kind}`,
        `"${key}" is already declared at ${fileAndLine(earlier.range)}.`,
        item.range,
      );
  }
  return all;
}

function readLocals(
  primary: readonly Block[],
  overrides: readonly Block[],
  diagnostics: Diagnostics,
): Map<string, Local> {
  const localsIn = (blocks: readonly Block[]): Local[] =>
    blocks.flatMap(({ body }) => argumentsOf(body, "locals", diagnostics));
  const locals = unique("local value", localsIn(primary), ({ name }) => name, diagnostics);
  for (const { name, range } of locals.values()) checkName(name, "local value", range, diagnostics);
  for (const local of localsIn(overrides)) {
    if (locals.has(local.name)) locals.set(local.name, local);
    else diagnostics.error("Missing local value to override", `No other file declares "${local.name}".`, local.range);
  }
  return locals;
}
