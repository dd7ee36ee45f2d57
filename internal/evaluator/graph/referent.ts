import { formatResourceName, type Mode, type ResourceName } from "../../addresses/resource.ts";
import type { Config, ModuleCall, Resource } from "../../config/module.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { didYouMean, nearestName } from "../../diagnostics/suggest.ts";
import type { Reference, Step } from "../../syntax/tree.ts";

/** What the start of a reference names. `steps` is how many of its steps that takes. */
export type Referent = { readonly steps: number } & (
  | { readonly kind: "value"; readonly node: string }
  | { readonly kind: "resource"; readonly node: string; readonly resource: Resource }
  | { readonly kind: "call"; readonly node: string; readonly call: ModuleCall; readonly output?: string }
  | { readonly kind: "context"; readonly name: ContextName }
);

const CONTEXT_NAMES = [
  "count.index",
  "each.key",
  "each.value",
  "path.module",
  "path.root",
  "path.cwd",
  "terraform.workspace",
  "tofu.workspace",
  "terraform.applying",
  "tofu.applying",
  "self",
] as const;
export type ContextName = (typeof CONTEXT_NAMES)[number];

const KEYWORDS = ["var", "local", "module", "data", "ephemeral", "each", "count", "path", "self", "terraform"];

/** The names of a module's nodes in the dependency graph. */
export const nodeNames = {
  variable: (name: string): string => `var.${name}`,
  local: (name: string): string => `local.${name}`,
  output: (name: string): string => `output.${name}`,
  check: (name: string): string => `check.${name}`,
  import: (position: number): string => `import.${position}`,
  provider: (key: string): string => `provider.${key}`,
  resource: (resource: ResourceName): string => `resource.${formatResourceName(resource)}`,
  expansion: (call: string): string => `expansion.${call}`,
  call: (call: string, output?: string): string =>
    output === undefined ? `module.${call}` : `module.${call}.${output}`,
};

const nameOf = (step: Step | undefined): string | undefined => (step?.kind === "attribute" ? step.name : undefined);

/** A reference belongs to one module, and is looked up again for every instance. */
const known = new WeakMap<Reference, Referent>();

export function referentOf(reference: Reference, config: Config, diagnostics: Diagnostics): Referent | undefined {
  const referent = known.get(reference) ?? look(reference, config);
  if (!("summary" in referent)) {
    known.set(reference, referent);
    return referent;
  }
  diagnostics.error(referent.summary, referent.detail, reference.range);
  return undefined;
}

interface Mistake {
  readonly summary: string;
  readonly detail: string;
}

function look({ root, steps }: Reference, config: Config): Referent | Mistake {
  const { module } = config;
  const name = nameOf(steps[0]);
  if (root === "self") return { kind: "context", name: root, steps: 0 };
  if (name === undefined) return incomplete(root, config);
  switch (root) {
    case "var":
      if (!module.variables.has(name)) return undeclared("input variable", name, module.variables.keys(), config);
      return { kind: "value", node: nodeNames.variable(name), steps: 1 };
    case "local":
      if (!module.locals.has(name)) return undeclared("local value", name, module.locals.keys(), config);
      return { kind: "value", node: nodeNames.local(name), steps: 1 };
    case "module":
      return lookUpCall(name, steps, config);
    case "count":
    case "each":
    case "path":
    case "terraform":
    case "tofu":
      return lookUpContext(root, name);
    case "data":
    case "ephemeral":
    case "resource": {
      const resourceName = nameOf(steps[1]);
      if (resourceName === undefined) return incomplete(`${root}.${name}`, config);
      return lookUpResource(root === "resource" ? "managed" : root, name, resourceName, 2, config);
    }
    default:
      return lookUpResource("managed", root, name, 1, config);
  }
}

function lookUpContext(root: string, name: string): Referent | Mistake {
  const found = CONTEXT_NAMES.find((candidate) => candidate === `${root}.${name}`);
  if (found) return { kind: "context", name: found, steps: 1 };
  const offered = CONTEXT_NAMES.filter((candidate) => candidate.startsWith(`${root}.`));
  return { summary: `Unsupported attribute "${name}" of ${root}`, detail: `Write ${offered.join(" or ")}.` };
}

function lookUpCall(name: string, steps: readonly Step[], config: Config): Referent | Mistake {
  const call = config.module.calls.get(name);
  if (!call) return undeclared("module", name, config.module.calls.keys(), config);
  // Naming one output waits for that output alone, which lets two modules feed each other.
  const keyed = call.repetition !== undefined && call.repetition.kind !== "enabled";
  const named = keyed ? (steps[1]?.kind === "index" ? nameOf(steps[2]) : undefined) : nameOf(steps[1]);
  const output = named !== undefined && config.children.get(name)?.module.outputs.has(named) ? named : undefined;
  return { kind: "call", node: nodeNames.call(name, output), call, output, steps: 1 };
}

function lookUpResource(mode: Mode, type: string, name: string, steps: number, config: Config): Referent | Mistake {
  const { resources } = config.module;
  const address = formatResourceName({ mode, type, name });
  const resource = resources.get(address);
  if (resource) return { kind: "resource", node: nodeNames.resource(resource), resource, steps };
  if (mode === "managed" && type === "action") {
    return { summary: "An action has no value", detail: "Only the actions of an action_trigger block can name one." };
  }
  const otherMode = formatResourceName({ mode: mode === "data" ? "managed" : "data", type, name });
  const keyword = nearestName(type, KEYWORDS);
  const nearest = resources.has(otherMode)
    ? otherMode
    : (nearestName(address, resources.keys()) ?? (keyword && `${keyword}.${name}`));
  const kind = mode === "data" ? "data source" : "resource";
  return {
    summary: `Reference to undeclared ${kind}`,
    detail: `${moduleName(config)} declares no ${kind} ${address}.${nearest ? ` Did you mean ${nearest}?` : ""}`,
  };
}

function undeclared(kind: string, name: string, declared: Iterable<string>, config: Config): Mistake {
  return {
    summary: `Reference to undeclared ${kind}`,
    detail: `${moduleName(config)} declares no ${kind} named "${name}".${didYouMean(name, declared)}`,
  };
}

function incomplete(start: string, { module }: Config): Mistake {
  if (start === "module") {
    const calls = [...module.calls.values()].filter((call) => !call.repetition).map((call) => `module.${call.name}`);
    const list = (calls.length > 0 ? calls.slice(0, 4) : ["module.a", "module.b"]).join(", ");
    return {
      summary: '"module" is not a list of modules',
      detail: [
        "A module is always named, as in module.NAME. To take one output from several modules, list them:",
        `  locals { all = [${list}] }`,
        "  local.all[*].id",
        "For a module with count write module.NAME[*].id, and with for_each values(module.NAME)[*].id.",
      ].join("\n"),
    };
  }
  const meant = module.variables.has(start) ? `var.${start}` : module.locals.has(start) ? `local.${start}` : undefined;
  const asText = /^[A-Z_][A-Z\d_]*$/.test(start)
    ? ` If it is a shell's variable, write $\${${start}} in the string.`
    : ` If it is text, put it in quotes: "${start}".`;
  const advice = KEYWORDS.includes(start) || start.includes(".") ? "" : asText;
  return {
    summary: "Invalid reference",
    detail: `${start} must be followed by a dot and a name.${meant ? ` Did you mean ${meant}?` : advice}`,
  };
}

function moduleName({ path }: Config): string {
  return path.length === 0 ? "The root module" : `Module "${path.join(".")}"`;
}
