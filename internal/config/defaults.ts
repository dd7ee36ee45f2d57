import type { ProviderSource } from "../addresses/provider.ts";
import { formatResourceName } from "../addresses/resource.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { fileAndLine, sourceText } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import type { BlockSchema } from "../schema/schema.ts";
import { isNull } from "../syntax/keywords.ts";
import type { Append } from "../syntax/tree.ts";
import { getOrAdd } from "../values/maps.ts";
import { isPrimitive } from "../values/type.ts";
import { readResource } from "./blocks/resource.ts";
import { isSettable, readRules, type Rule, type Setting } from "./defaults-rules.ts";
import type { Config, Module, Resource, Target } from "./module.ts";
import { bodyOf, piecesOf, type Pieces } from "./pieces.ts";
import { providerSourceOf } from "./providers.ts";

/** Nothing for a type that its provider does not have, which validation reports. */
type SchemaLookup = (source: ProviderSource, type: string) => BlockSchema | undefined;

/** The tree with every `defaults` and `append` block worked into the resources that it matches. */
export function applyDefaults(root: Config, lookUp: SchemaLookup, diagnostics: Diagnostics): Config {
  const amended = new Map<Module, Module>();
  const rebuild = (old: Config, caller?: Config): Config => {
    const module = getOrAdd(amended, old.module, () => amendModule(old.module, lookUp, diagnostics));
    const children = new Map<string, Config>();
    const parent = caller && old.parent && { config: caller, call: old.parent.call };
    const config = { ...old, module, parent, children };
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

/** A relationship's targets join those of the resource. Any other setting edits its body, which is then read again. */
function amend(
  resource: Resource,
  offered: readonly Setting[],
  schema: BlockSchema,
  diagnostics: Diagnostics,
): Resource {
  const pieces = piecesOf(resource.block.body, diagnostics);
  const fitting = offered.filter(({ name }) => isSettable(schema, name));
  const settings = [
    ...winningDefaults(fitting, pieces, resource, diagnostics),
    ...fitting.filter(({ kind }) => kind === "append"),
  ];

  const joined = (own: readonly Target[], relationship: string): readonly Target[] => {
    let all = own;
    for (const { name, kind, targets = [] } of settings) {
      if (name !== relationship || (kind === "defaults" && pieces.has(name))) continue;
      all = all.concat(targets.filter((target) => !isItself(target, resource)));
    }
    return all;
  };

  const edits = settings.filter(({ targets }) => !targets);
  for (const edit of edits) {
    if (edit.kind === "defaults") setDefault(pieces, edit, schema);
    else append(pieces, edit, resource, schema, diagnostics);
  }
  const { block, body, order } = resource;
  const edited =
    edits.length > 0 ? readResource({ ...block, body: bodyOf(pieces, body.range) }, order, diagnostics) : resource;
  return {
    ...edited,
    dependsOn: joined(resource.dependsOn, "depends_on"),
    before: joined(resource.before, "lifecycle.before"),
    notify: joined(resource.notify, "lifecycle.notify"),
    subscribe: joined(resource.subscribe, "lifecycle.subscribe"),
  };
}

function isItself({ reference: { root, steps } }: Target, { type, name }: Resource): boolean {
  const stepIs = (at: number, word: string): boolean => steps[at]?.kind === "attribute" && steps[at].name === word;
  return root === "resource" ? stepIs(0, type) && stepIs(1, name) : root === type && stepIs(0, name);
}

/** The narrowest default for each name. A tie is no mistake where the resource sets the name itself. */
function winningDefaults(
  settings: readonly Setting[],
  own: Pieces,
  resource: Resource,
  diagnostics: Diagnostics,
): Iterable<Setting> {
  const winners = new Map<string, Setting>();
  for (const setting of settings.filter(({ kind }) => kind === "defaults").sort((a, b) => b.rank - a.rank)) {
    const { name, rank, range } = setting;
    const winner = winners.get(name);
    if (!winner) winners.set(name, setting);
    else if (winner.rank === rank && !own.has(name)) {
      const detail = `This block and the one at ${fileAndLine(winner.range)} both set ${name} for ${formatResourceName(resource)}, and neither is narrower. Remove one, narrow one, or set it in the resource.`;
      diagnostics.error("Conflicting defaults", detail, range);
    }
  }
  return winners.values();
}

function setDefault(pieces: Pieces, setting: Setting, schema: BlockSchema): void {
  const { name } = setting;
  const own = pieces.get(name);
  if (!own) pieces.set(name, setting);
  // Nested blocks opt out with null too, though they take no value otherwise.
  else if (!schema.attributes.has(name) && own.attributes.some(({ expression }) => isNull(expression))) {
    pieces.delete(name);
  }
}

const SINGLE_SETTINGS = ["lifecycle.create_before_destroy", "lifecycle.prevent_destroy", "lifecycle.destroy"];
const META_BLOCKS = [
  "provisioner",
  "connection",
  "lifecycle.precondition",
  "lifecycle.postcondition",
  "lifecycle.action_trigger",
];

function append(
  pieces: Pieces,
  added: Setting,
  resource: Resource,
  schema: BlockSchema,
  diagnostics: Diagnostics,
): void {
  const { name } = added;
  const base = pieces.get(name);
  const type = schema.attributes.get(name)?.type;
  if ((type && isPrimitive(type)) || SINGLE_SETTINGS.includes(name)) {
    const set = base ? `, set at ${fileAndLine(base.range)},` : "";
    const detail = `${name} of ${formatResourceName(resource)}${set} is a ${type?.kind ?? "bool"}, and append only adds to a list, a set, a map or nested blocks. Set it in the resource, or in a defaults block.`;
    return diagnostics.error(`Cannot append to ${sourceText(added.range)}`, detail, added.range);
  }
  const [first, second] = [base?.attributes[0], added.attributes[0]];
  if (!base) pieces.set(name, added);
  else if (first && second && !schema.blocks.has(name) && !META_BLOCKS.includes(name)) {
    const { range } = second.expression;
    const expression: Append = { kind: "append", base: first.expression, added: second.expression, range };
    pieces.set(name, { ...base, attributes: [{ ...first, expression }] });
  } else {
    const attributes = [...base.attributes, ...added.attributes];
    pieces.set(name, { ...base, attributes, blocks: [...base.blocks, ...added.blocks] });
  }
}
