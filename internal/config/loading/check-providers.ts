// Whether each provider configuration that a module names can reach it.
import { formatModulePath } from "../../addresses/resource.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { place } from "../../diagnostics/source.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { providerKey } from "../blocks/provider.ts";
import type { Config, ModuleCall, ProviderReference } from "../module.ts";
import { isEmptyBlock, providerSourceOf, resolveProvider } from "../providers.ts";

export function checkProviderReference(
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

export function checkPassedProviders(
  { module }: Config,
  caller: Config,
  call: ModuleCall,
  diagnostics: Diagnostics,
): void {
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
    checkProviderReference(caller, inParent, diagnostics, true);
    const [wanted, given] = [
      providerSourceOf(module, inChild.localName),
      providerSourceOf(caller.module, inParent.localName),
    ];
    const own = module.providers.get(name);
    if (own && !isEmptyBlock(own)) {
      diagnostics.error(
        "Cannot override provider configuration",
        `The module configures ${name} itself, at ${place(own.range)}.`,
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
export function checkOwnProviders(config: Config, diagnostics: Diagnostics): void {
  const own = [...config.module.providers.values()].find((block) => !isEmptyBlock(block));
  if (!own) return;
  for (let { parent } = config; parent; { parent } = parent.config) {
    const { repetition, dependsOn, range } = parent.call;
    const word = repetition?.kind ?? (dependsOn.length > 0 ? "depends_on" : undefined);
    if (!word) continue;
    const detail = `It holds a provider block, at ${place(own.range)}. Move that to the caller, and pass it with the providers argument.`;
    diagnostics.error(`Module is incompatible with ${word}`, detail, repetition?.expression.range ?? range);
  }
}
