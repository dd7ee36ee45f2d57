// The `terraform` block.
import { impliedProviderSource, parseProviderSource, type ProviderSource } from "../../addresses/provider.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { fileAndLine, type Range } from "../../diagnostics/source.ts";
import { evaluateConstant } from "../../lang/evaluate.ts";
import type { Attribute, Block, Body, Expression, ObjectLiteral } from "../../syntax/tree.ts";
import { argumentsOf, Content, type Shape } from "../content.ts";
import type { BackendBlock, Module, RequiredProvider } from "../module.ts";
import { itemsOf, readProviderReference } from "../static-forms.ts";
import { readConstraint } from "../version-constraint.ts";
import { mergeEncryption, readEncryption, type EncryptionBlock } from "./encryption.ts";
import { checkRequiredVersion, refuseExperiments } from "./language.ts";

const SHAPE: Shape = {
  name: "the terraform block",
  arguments: ["required_version", "experiments", "language"],
  blocks: { required_providers: [], backend: ["type"], provider_meta: ["provider"], cloud: [], encryption: [] },
};

const REQUIREMENT: Shape = {
  name: "a provider requirement",
  arguments: ["source", "version", "configuration_aliases"],
};

export type Settings = Pick<Module, "requiredProviders" | "providerMeta" | "backend" | "encryption">;

export function readSettings(
  primary: readonly Block[],
  overrides: readonly Block[],
  diagnostics: Diagnostics,
): Settings {
  const requiredProviders = new Map<string, RequiredProvider>();
  const providerMeta = new Map<string, Body>();
  let backend: BackendBlock | undefined;
  let encryption: EncryptionBlock | undefined;
  let versions: Expression[] = [];
  let firstRequirements: Block | undefined;

  const duplicate = (block: Block, earlier: Range): void =>
    diagnostics.error(
      `Duplicate ${block.type} block`,
      `A module has one, and it is at ${fileAndLine(earlier)}.`,
      block.headerRange,
    );

  for (const [at, { body }] of [...primary, ...overrides].entries()) {
    const overriding = at >= primary.length;
    const content = new Content(body, SHAPE, diagnostics);
    refuseUnsupported(content, diagnostics);
    const version = content.optional("required_version");
    if (version) versions = overriding ? [version] : [...versions, version];
    for (const block of content.all("required_providers")) {
      if (firstRequirements && !overriding) duplicate(block, firstRequirements.headerRange);
      firstRequirements ??= block;
      for (const entry of argumentsOf(block.body, "required_providers", diagnostics)) {
        requiredProviders.set(entry.name, readRequirement(entry, diagnostics));
      }
    }
    for (const block of [...content.all("backend"), ...content.all("cloud")]) {
      if (backend && !overriding) duplicate(block, backend.range);
      const [label] = block.labels;
      if (label?.name === "cloud")
        diagnostics.error("Unsupported backend", "Write it as a block of its own: cloud { ... }", block.headerRange);
      backend = { type: label?.name ?? "cloud", body: block.body, range: block.headerRange };
    }
    for (const block of content.all("encryption")) {
      if (encryption && !overriding) duplicate(block, encryption.range);
      encryption = mergeEncryption(encryption, readEncryption(block.body, diagnostics));
    }
    for (const block of content.all("provider_meta")) {
      const { name } = block.labels[0]!;
      const earlier = providerMeta.get(name);
      if (earlier && !overriding) duplicate(block, earlier.range);
      providerMeta.set(name, block.body);
    }
  }
  for (const version of versions) checkRequiredVersion(version, diagnostics);
  return { requiredProviders, providerMeta, backend, encryption };
}

function refuseUnsupported(content: Content, diagnostics: Diagnostics): void {
  refuseExperiments(content, diagnostics);
}

function readRequirement({ name, expression, range }: Attribute, diagnostics: Diagnostics): RequiredProvider {
  const implied = { name, range, source: impliedProviderSource(name), configurationAliases: [] };
  if (expression.kind !== "object") return { ...implied, version: readConstraint(expression, diagnostics) };
  const content = new Content(asBody(expression, diagnostics), REQUIREMENT, diagnostics);
  const version = content.notNull("version");
  const aliases = itemsOf(content.notNull("configuration_aliases"), "configuration_aliases", diagnostics);
  return {
    ...implied,
    source: readSource(content, diagnostics) ?? implied.source,
    version: version && readConstraint(version, diagnostics),
    configurationAliases: aliases.flatMap((item) => {
      const reference = readProviderReference(item, diagnostics);
      if (reference?.localName === name) return reference.alias ?? [];
      if (reference) diagnostics.error("Invalid configuration alias", `It must start with "${name}.".`, item.range);
      return [];
    }),
  };
}

function readSource(content: Content, diagnostics: Diagnostics): ProviderSource | undefined {
  const text = content.string("source");
  const source = text === undefined ? undefined : parseProviderSource(text);
  if (source || text === undefined) return source;
  const detail = 'Write it as "NAMESPACE/TYPE" or "HOST/NAMESPACE/TYPE", as in "hashicorp/aws".';
  diagnostics.error("Invalid provider source", detail, content.optional("source")!.range);
  return undefined;
}

function asBody({ items, range }: ObjectLiteral, diagnostics: Diagnostics): Body {
  const attributes = items.flatMap(({ key, value }): Attribute[] => {
    const name = evaluateConstant(key, diagnostics);
    return name.kind === "string"
      ? [{ name: name.value, nameRange: key.range, expression: value, range: key.range }]
      : [];
  });
  return { attributes, blocks: [], range };
}
