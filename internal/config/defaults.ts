import type { ProviderSource } from "../addresses/provider.ts";
import { formatResourceName } from "../addresses/resource.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import type { BlockSchema } from "../schema/schema.ts";
import { amend } from "./amendments/amend.ts";
import { isSettable, readRules, type Rule, type Setting } from "./amendments/rules.ts";
import type { Config, Module, Resource } from "./module.ts";
import { providerSourceOf } from "./providers.ts";

/** Nothing for a type that its provider does not have, which validation reports. */
type SchemaLookup = (source: ProviderSource, type: string) => BlockSchema | undefined;

/** The tree with every `defaults` and `append` block worked into the resources that it matches. */
export function applyDefaults(root: Config, lookUp: SchemaLookup, diagnostics: Diagnostics): Config {
  const amended = new Map<Module, Module>();
  const rebuild = (old: Config, caller?: Config): Config => {
    if (!amended.has(old.module)) amended.set(old.module, amendModule(old.module, lookUp, diagnostics));
    const children = new Map<string, Config>();
    const parent = caller && { config: caller, call: old.parent!.call };
    const config = { ...old, module: amended.get(old.module)!, parent, children };
    for (const [name, child] of old.children) children.set(name, rebuild(child, config));
    return config;
  };
  return rebuild(root);
}

function amendModule(module: Module, lookUp: SchemaLookup, diagnostics: Diagnostics): Module {
  if (module.amendments.length === 0) return module;
  const schemas = new Map<Resource, BlockSchema>();
  for (const resource of module.resources.values()) {
    const { mode, provider, type } = resource;
    const schema = mode === "managed" && lookUp(providerSourceOf(module, provider.localName), type);
    if (schema) schemas.set(resource, schema);
  }
  const managed = [...schemas.keys()];
  const schemaOf = (resource: Resource): BlockSchema => schemas.get(resource)!;

  const offered = new Map<Resource, readonly Setting[]>();
  for (const rule of module.amendments.flatMap((amendment) => readRules(amendment, managed, schemaOf, diagnostics))) {
    if (rule.matched.length === 0) reportUnmatched(rule, managed, diagnostics);
    else reportUnknownNames(rule, [...new Set(rule.matched.map(schemaOf))], diagnostics);
    for (const resource of rule.matched)
      offered.set(resource, offered.get(resource)?.concat(rule.settings) ?? rule.settings);
  }
  const resources = new Map(module.resources);
  for (const [resource, settings] of offered) {
    resources.set(formatResourceName(resource), amend(resource, settings, schemaOf(resource), diagnostics));
  }
  return { ...module, resources, amendments: [] };
}

function reportUnmatched({ kind, block }: Rule, resources: readonly Resource[], diagnostics: Diagnostics): void {
  const pattern = block.labels.map(({ name }) => name).join(".");
  const candidates = resources.map((resource) =>
    block.labels.length > 1 ? formatResourceName(resource) : resource.type,
  );
  diagnostics.add({
    severity: kind === "append" ? "error" : "warning",
    summary: `This ${kind} block matches no resource`,
    detail: `No resource of this module matches ${pattern}.${didYouMean(pattern, candidates)} It never reaches into another module.`,
    range: block.headerRange,
  });
}

function reportUnknownNames({ kind, settings }: Rule, schemas: readonly BlockSchema[], diagnostics: Diagnostics): void {
  for (const { name, range } of settings) {
    if (schemas.some((schema) => isSettable(schema, name))) continue;
    const hint = didYouMean(
      name,
      schemas.flatMap(({ attributes, blocks }) => [...attributes.keys(), ...blocks.keys()]),
    );
    diagnostics.error(
      "Unsupported argument",
      `No resource type that this ${kind} block matches takes "${name}".${hint}`,
      range,
    );
  }
}
