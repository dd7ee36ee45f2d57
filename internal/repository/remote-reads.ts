// Which states a configuration reads with `terraform_remote_state`, told before any provider runs.
import { posix } from "node:path";
import type { Config, Resource } from "../config/module.ts";
import { configsOf } from "../config/tree.ts";
import { prepareVariable } from "../config/variable-value.ts";
import { causeOf, Diagnostics } from "../diagnostics/diagnostic.ts";
import { SourceFile, type Range } from "../diagnostics/source.ts";
import { expand, expandForValidation, type Each } from "../evaluator/expansion.ts";
import { decodeBody } from "../lang/decode.ts";
import { evaluate } from "../lang/evaluate.ts";
import { referencesInBody } from "../lang/references.ts";
import { withVariable, type Scope } from "../lang/scope.ts";
import { REMOTE_STATE_SCHEMA } from "../providers/builtin/remote-state.ts";
import { placeOf, settingsOf } from "../stack/backend/remote-state.ts";
import type { Folder } from "../stack/load.ts";
import type { RunContext } from "../stack/stack.ts";
import { DEFAULT_WORKSPACE } from "../state/backend.ts";
import { BACKEND_KINDS } from "../state/backends/kinds.ts";
import { LOCATORS, type Place } from "../state/backends/places.ts";
import type { Body, Reference } from "../syntax/tree.ts";
import { getOrAdd } from "../values/maps.ts";
import { unmarkDeep } from "../values/marks.ts";
import { problem, type Problem } from "../values/problem.ts";
import { attributeOf, isMapping, isWhollyKnown, NULL, objectValue, UNKNOWN, type Value } from "../values/value.ts";
import { nameInStep } from "./declarations.ts";
import type { Checkout } from "./open.ts";

export interface RemoteRead {
  /** Or why it cannot be told. */
  readonly place: Place | Problem;
  readonly range: Range;
  /** Absent where any may be used. */
  readonly outputs?: readonly string[];
}

export const REMOTE_STATE = "terraform_remote_state";
const isRead = ({ mode, type }: Resource): boolean => mode === "data" && type === REMOTE_STATE;

export async function remoteReads(folder: Folder, context: RunContext, checkout: Checkout): Promise<RemoteRead[]> {
  const leading = new Set<Config>();
  for (const config of configsOf(folder.config).reverse()) {
    if (leading.has(config) || [...config.module.resources.values()].some(isRead))
      leading.add(config).add(config.parent?.config ?? config);
  }
  const reads: RemoteRead[] = [];
  const used = new Map<Resource, RemoteRead["outputs"]>();
  const modules = [new EarlyScope(folder.config, (name) => rootValue(folder, name))];
  for (const scope of modules) {
    const { module, children } = scope.config;
    for (const resource of [...module.resources.values()].filter(isRead)) {
      const outputs = getOrAdd(used, resource, () =>
        outputsUsed(resource, bodiesOf(scope.config, folder, checkout), scope),
      );
      for (const own of instanceScopes(resource.repetition, scope)) {
        const block = decodeBody(resource.body, REMOTE_STATE_SCHEMA.block, REMOTE_STATE, own, new Diagnostics());
        reads.push({ place: await targetOf(unmarkDeep(block), context), range: resource.range, outputs });
      }
    }
    for (const child of children.values()) {
      if (leading.has(child))
        for (const caller of instanceScopes(child.parent?.call.repetition, scope))
          modules.push(childScope(child, caller));
    }
  }
  return reads;
}

function rootValue({ config, inputs }: Folder, name: string): Value | undefined {
  const variable = config.module.variables.get(name);
  return variable && inputs.given(variable, new Diagnostics());
}

/** Where the instances are not known, one stands for any. */
function instanceScopes(repetition: Resource["repetition"], scope: Scope): Scope[] {
  const unheard = new Diagnostics();
  const instances = expand(repetition, scope, true, unheard);
  const all = Array.isArray(instances) ? instances : expandForValidation(repetition, scope, unheard);
  return all.map(({ countIndex: index, eachKey: key, eachValue: value }: Each) => {
    if (index) return withVariable(scope, "count", objectValue([["index", index]]));
    return key && value ? withVariable(scope, "each", objectValue(Object.entries({ key, value }))) : scope;
  });
}

function childScope(config: Config, caller: Scope): EarlyScope {
  return new EarlyScope(config, (name) => {
    const input = config.parent?.call.inputs.get(name);
    return input && evaluate(input.expression, caller, new Diagnostics());
  });
}

/** One instance of a module. Whatever takes a provider, or is a mistake, is unknown here: the plan reports mistakes. */
class EarlyScope implements Scope {
  readonly functions: Scope["functions"];
  readonly moduleFunctions: Scope["moduleFunctions"];
  readonly #values = new Map<string, Value>();
  readonly #children = new Map<Config, EarlyScope>();

  constructor(
    readonly config: Config,
    private readonly given: (variable: string) => Value | undefined,
  ) {
    this.functions = config.staticScope.functions;
    this.moduleFunctions = config.staticScope.moduleFunctions;
  }

  resolve(reference: Reference, diagnostics: Diagnostics): { value: Value; steps: number } | undefined {
    const { root, steps } = reference;
    if (["path", "terraform", "tofu"].includes(root)) return this.config.staticScope.resolve(reference, diagnostics);
    const names = steps.slice(0, root === "module" ? 2 : 1).map((step) => (step.kind === "attribute" ? step.name : ""));
    const key = [root, ...names].join(".");
    if (!this.#values.has(key)) this.#values.set(key, UNKNOWN).set(key, this.#compute(root, names) ?? UNKNOWN);
    return { value: this.#values.get(key) ?? UNKNOWN, steps: names.length };
  }

  #compute(root: string, [name = "", output = ""]: readonly string[]): Value | undefined {
    const { module, children } = this.config;
    const [local, variable, child] = [module.locals.get(name), module.variables.get(name), children.get(name)];
    if (root === "local" && local) return evaluate(local.expression, this, new Diagnostics());
    if (root === "var" && variable) {
      const value = prepareVariable(variable, this.given(name));
      return value.kind === "problem" ? undefined : value;
    }
    if (root !== "module" || !child || child.parent?.call.repetition) return undefined;
    const expression = child.module.outputs.get(output)?.expression;
    const scope = getOrAdd(this.#children, child, () => childScope(child, this));
    return expression && evaluate(expression, scope, new Diagnostics());
  }
}

async function targetOf(block: Value, context: RunContext): Promise<Place | Problem> {
  const [backend = UNKNOWN, given = NULL, workspace = NULL] = ["backend", "config", "workspace"].map((name) =>
    attributeOf(block, name),
  );
  const unknown = (name: string): Problem => problem(`Its ${name} is not known before the plan`);
  if (backend.kind !== "string") return unknown("backend");
  if (workspace.kind === "unknown") return unknown("workspace");
  if (given.kind === "unknown") return unknown("config");
  const [kind, locator] = [BACKEND_KINDS.get(backend.value), LOCATORS[backend.value]];
  if (!kind || !locator) return problem(`cairn does not support the backend "${backend.value}"`);
  // Credentials may well come from a resource, and say nothing of the place.
  const entries = (isMapping(given) ? [...given.entries] : []).filter(([name]) => locator.arguments.includes(name));
  const [missing] = entries.find(([, value]) => !isWhollyKnown(value)) ?? [];
  if (missing !== undefined) return unknown(missing);
  const settings = settingsOf({ backend: backend.value, config: objectValue(entries) }, kind);
  if ("kind" in settings) return settings;
  try {
    return await placeOf(settings, workspace.kind === "string" ? workspace.value : DEFAULT_WORKSPACE, context);
  } catch (error) {
    return problem(causeOf(error).replace(/\. Set it .*/, ""));
  }
}

/** The files of one module. */
export function bodiesOf({ module }: Config, { sources }: Folder, { shared }: Checkout): Body[] {
  const names = [...sources.keys()].filter((path) => posix.dirname(path) === module.directory);
  return names.map((name) => shared.parse(new SourceFile(name, sources.get(name) ?? ""), new Diagnostics()));
}

function outputsUsed({ name, repetition }: Resource, bodies: readonly Body[], scope: Scope): string[] | undefined {
  const names = new Set<string>();
  for (const { root, steps } of bodies.flatMap(referencesInBody)) {
    const [type, label] = steps;
    if (root !== "data" || nameInStep(type, scope) !== REMOTE_STATE || nameInStep(label, scope) !== name) continue;
    const [field, output] = steps.slice(repetition && repetition.kind !== "enabled" ? 3 : 2);
    if (field?.kind !== "attribute" || field.name !== "outputs" || output?.kind !== "attribute") return undefined;
    names.add(output.name);
  }
  return [...names];
}
