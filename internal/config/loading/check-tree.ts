// What can be wrong between a module and its caller.
import { formatModulePath, formatPattern, formatResourceName } from "../../addresses/resource.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { fileAndLine } from "../../diagnostics/source.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { providerKey } from "../blocks/provider.ts";
import { refuseNull } from "../content.ts";
import type { Config, Import, Module, ModuleCall, ProviderReference } from "../module.ts";
import { isEmptyBlock, providerSourceOf, resolveProvider } from "../providers.ts";
import { configAt, configsOf } from "../tree.ts";

export function checkTree(root: Config, diagnostics: Diagnostics): void {
  for (const config of configsOf(root)) {
    const { module, parent } = config;
    for (const { provider } of module.actions.values()) checkActionProvider(config, provider, diagnostics);
    checkRemoved(config, diagnostics);
    if (!module.amendments.some(({ kind }) => kind === "defaults"))
      for (const { nulls } of module.resources.values()) for (const each of nulls) refuseNull(each, diagnostics);
    if (!parent) continue;
    checkInputs(config, parent.call, diagnostics);
    checkPassedProviders(config, parent.config, parent.call, diagnostics);
    checkOwnProviders(config, diagnostics);
    for (const { range } of module.imports) {
      diagnostics.error("Invalid import block", "Only the root module may have import blocks.", range);
    }
    for (const { range } of module.policies.values()) {
      const detail = "A policy stands in the root module, or in a folder given as -policy=FOLDER.";
      diagnostics.error("Invalid policy block", detail, range);
    }
    if (module.encryption) {
      const detail = "Only the root module's encryption block counts.";
      diagnostics.warn("Encryption configuration ignored", detail, module.encryption.range);
    }
    if (module.backend) {
      diagnostics.warn("Backend configuration ignored", "Only the root module's backend counts.", module.backend.range);
    }
  }
  for (const { ephemeral, range } of root.module.outputs.values()) {
    const detail = "The root module's outputs are stored, so none can be ephemeral.";
    if (ephemeral) diagnostics.error("Invalid ephemeral output", detail, range);
  }
  checkImportProviders(root, diagnostics);
}

function checkInputs({ module: { variables } }: Config, call: ModuleCall, diagnostics: Diagnostics): void {
  for (const [name, { nameRange }] of call.inputs) {
    if (variables.has(name)) continue;
    const detail = `Module "${call.name}" has no variable named "${name}".${didYouMean(name, variables.keys())}`;
    diagnostics.error("Unsupported argument", detail, nameRange);
  }
  for (const { name, default: fallback, range } of variables.values()) {
    if (fallback || call.inputs.has(name)) continue;
    const detail = `Module "${call.name}" requires "${name}", which is declared at ${fileAndLine(range)}. Add: ${name} = ...`;
    diagnostics.error("Missing required argument", detail, call.range);
  }
}

function checkRemoved(config: Config, diagnostics: Diagnostics): void {
  for (const { from, range } of config.module.removed) {
    const holder = configAt(
      config,
      from.module.map(({ name }) => name),
    );
    const declared = from.resource
      ? holder?.module.resources.get(formatResourceName(from.resource))
      : holder?.parent?.call;
    if (!declared) continue;
    const detail = `${formatPattern(from)} is declared at ${fileAndLine(declared.range)}. Delete either that block or this one.`;
    diagnostics.error(`Removed ${from.resource ? "resource" : "module"} still exists`, detail, range);
  }
}

function resourcesAt(root: Config, { to }: Import): Module["resources"] | undefined {
  const path = to.module.map(({ name }) => name);
  return configAt(root, path)?.module.resources;
}

function checkImportProviders(root: Config, diagnostics: Diagnostics): void {
  for (const block of root.module.imports) {
    const { to, provider } = block;
    const resource = resourcesAt(root, block)?.get(formatResourceName(to));
    if (!resource || !provider) continue;
    const same = provider.localName === resource.provider.localName && provider.alias === resource.provider.alias;
    if (same && to.module.length === 0) continue;
    const detail = `An object is imported with the provider of its resource, at ${fileAndLine(resource.range)}. Remove this argument.`;
    diagnostics.error("Invalid import provider argument", detail, provider.range);
  }
}

/** Only a plan that imports needs the resource blocks: users run `init` before they write them, to get the schema. */
export function checkImportTargets(root: Config, diagnostics: Diagnostics): void {
  for (const block of root.module.imports) {
    const [name, resources] = [formatResourceName(block.to), resourcesAt(root, block)];
    if (resources?.has(name)) continue;
    const detail = `Write a resource block for ${name}, or have "cairn plan -generate-config-out=FILE" write it.${didYouMean(name, resources?.keys() ?? [])}`;
    diagnostics.error("Configuration for import target does not exist", detail, block.range);
  }
}

/** Not for `init`: a wrapper may write the provider blocks afterwards. Tells whether all is well. */
export function checkProviderBlocks(root: Config, diagnostics: Diagnostics): boolean {
  const errors = diagnostics.errorsSeen;
  for (const config of configsOf(root)) {
    const { module, parent } = config;
    for (const { provider } of module.resources.values()) checkProviderReference(config, provider, diagnostics);
    if (!parent) continue;
    for (const { inParent } of parent.call.providers ?? [])
      checkProviderReference(parent.config, inParent, diagnostics, true);
  }
  return diagnostics.errorsSeen === errors;
}

function checkActionProvider(config: Config, reference: ProviderReference, diagnostics: Diagnostics): void {
  if (!resolveProvider(config, reference).block?.forEach) return checkProviderReference(config, reference, diagnostics);
  diagnostics.error(
    "Unsupported provider for an action",
    "An action's provider cannot have for_each.",
    reference.range,
  );
}

function checkProviderReference(
  config: Config,
  reference: ProviderReference,
  diagnostics: Diagnostics,
  passing = false,
): void {
  const { alias, block, key, config: holder } = resolveProvider(config, reference);
  const name = providerKey(reference.localName, reference.alias);
  if (alias !== undefined && !block) {
    // A module that is validated on its own has no caller to pass what it declares.
    const declared = holder.module.requiredProviders.get(reference.localName)?.configurationAliases.includes(alias);
    if (declared && !holder.parent) return;
    const advice = holder.parent
      ? ` Pass it in the providers argument of ${formatModulePath(holder.path)}.`
      : didYouMean(name, holder.module.providers.keys());
    diagnostics.error(
      "Provider configuration not present",
      `No provider block gives ${name}.${advice}`,
      reference.range,
    );
  } else if (block?.forEach && !key) {
    const detail = `${name} has for_each, so ${passing ? "pass" : "name"} one instance, as in ${name}[each.key].`;
    diagnostics.error("Missing provider instance key", detail, reference.range);
  } else if (reference.key && (!block?.forEach || holder !== config)) {
    diagnostics.error(
      "Unexpected provider instance key",
      `${name} has no for_each, so it takes no key.`,
      reference.range,
    );
  }
}

function checkPassedProviders({ module }: Config, caller: Config, call: ModuleCall, diagnostics: Diagnostics): void {
  const passed = new Set<string>();
  for (const { inChild, inParent } of call.providers ?? []) {
    const name = providerKey(inChild.localName, inChild.alias);
    if (passed.has(name)) {
      diagnostics.error("Duplicate provider address", `${name} is passed twice. Keep one of the two.`, inChild.range);
    }
    if (inChild.key) {
      const detail = `A module is passed one instance, so its own name for it takes no key: ${name} = ...`;
      diagnostics.error("Unexpected provider instance key", detail, inChild.range);
    }
    passed.add(name);
    const [wanted, given] = [
      providerSourceOf(module, inChild.localName),
      providerSourceOf(caller.module, inParent.localName),
    ];
    const own = module.providers.get(name);
    if (own && !isEmptyBlock(own)) {
      diagnostics.error(
        "Cannot override provider configuration",
        `The module configures ${name} itself, at ${fileAndLine(own.range)}.`,
        inChild.range,
      );
    } else if (wanted !== given) {
      const detail = `In the module, ${inChild.localName} means ${wanted}, and this is ${given}. Declare the same source in the required_providers of both.`;
      diagnostics.error("Provider type mismatch", detail, inParent.range);
    }
  }
  for (const { name, configurationAliases } of module.requiredProviders.values()) {
    for (const key of configurationAliases.map((alias) => providerKey(name, alias))) {
      if (passed.has(key) || module.providers.has(key)) continue;
      const detail = `Module "${call.name}" needs ${key}. Add: providers = { ${key} = ... }`;
      diagnostics.error("Missing required provider configuration", detail, call.range);
    }
  }
}

/** State names a provider without module keys, and a provider must outlive its resources. */
function checkOwnProviders(config: Config, diagnostics: Diagnostics): void {
  const own = [...config.module.providers.values()].find((block) => !isEmptyBlock(block));
  if (!own) return;
  for (let { parent } = config; parent; { parent } = parent.config) {
    const { repetition, dependsOn, range } = parent.call;
    const word = repetition?.kind ?? (dependsOn.length > 0 ? "depends_on" : undefined);
    if (!word) continue;
    const detail = `It holds a provider block, at ${fileAndLine(own.range)}. Move that to the caller, and pass it with the providers argument.`;
    diagnostics.error(`Module is incompatible with ${word}`, detail, repetition?.expression.range ?? range);
  }
}
