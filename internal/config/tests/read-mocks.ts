// The blocks that stand in for a provider's or a module's work: `mock_provider`, and the overrides.
import { posix } from "node:path";
import { compareStrings } from "../../addresses/order.ts";
import { formatPattern, type AddressPattern } from "../../addresses/resource.ts";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/source.ts";
import { parseFile } from "../../syntax/parse.ts";
import type { Block } from "../../syntax/tree.ts";
import { readProviderBlock } from "../blocks/provider.ts";
import { Content, type Shape } from "../content.ts";
import type { SourceReader } from "../load.ts";
import { unique } from "../loading/read-module.ts";
import { choiceOf, readPattern } from "../static-forms.ts";
import type { MockData, MockedType, Override, TestProvider, Timing } from "./test-file.ts";

export type Files = Pick<SourceReader, "list" | "read">;

export const OVERRIDE_BLOCKS = { override_resource: [], override_data: [], override_module: [] } as const;

const MOCK_FILE: Shape = {
  name: "a mock data file",
  blocks: { mock_resource: ["type"], mock_data: ["type"], override_resource: [], override_data: [] },
};

const MOCK_PROVIDER: Shape = {
  name: "a mock_provider block",
  arguments: ["alias", "for_each", "source", "override_during"],
  blocks: MOCK_FILE.blocks,
};

const MOCK_FILE_NAME = /^[^.].*\.tfmock\.(hcl|json)$/;

export function readMockProvider(block: Block, files: Files, diagnostics: Diagnostics): TestProvider {
  const content = new Content(block.body, MOCK_PROVIDER, diagnostics);
  const attributes = ["alias", "for_each"].flatMap((name) => content.arguments.get(name) ?? []);
  const provider = readProviderBlock({ ...block, body: { ...block.body, attributes, blocks: [] } }, diagnostics);
  const own = readMockData(content.blocks, diagnostics);
  const source = content.string("source");
  const range = content.optional("source")?.range;
  const shared = readMockData(source === undefined ? [] : blocksAt(source, range, files, diagnostics), diagnostics);
  const [types, overrides] = [own.types.concat(shared.types), own.overrides.concat(shared.overrides)];
  return { ...provider, mock: { types, overrides, during: timingOf(content, diagnostics) } };
}

/** `source` is one mock data file, or a folder of them. */
function blocksAt(source: string, range: Range | undefined, files: Files, diagnostics: Diagnostics): Block[] {
  const faults = new Diagnostics();
  const paths = MOCK_FILE_NAME.test(posix.basename(source))
    ? [posix.normalize(source)]
    : (files.list(posix.join(source, "."), faults) ?? [])
        .filter((name) => MOCK_FILE_NAME.test(name))
        .sort(compareStrings)
        .map((name) => posix.join(source, name));
  const sources = paths.flatMap((path) => files.read(path, faults) ?? []);
  diagnostics.addAll(faults.all.map((fault) => ({ range, ...fault })));
  return sources.flatMap((file) => new Content(parseFile(file, diagnostics), MOCK_FILE, diagnostics).blocks);
}

function readMockData(blocks: readonly Block[], diagnostics: Diagnostics): MockData {
  const types = blocks.filter(({ type }) => type.startsWith("mock_")).map((block) => readType(block, diagnostics));
  unique("mock", types, ({ mode, type }) => (mode === "data" ? `data.${type}` : type), diagnostics);
  return { types, overrides: readOverrides(blocks, diagnostics) };
}

function readType({ type, labels: [label], body, headerRange: range }: Block, diagnostics: Diagnostics): MockedType {
  const shape = { name: `a ${type} block`, arguments: ["defaults", "override_during"] };
  const content = new Content(body, shape, diagnostics);
  const mode = type === "mock_data" ? "data" : "managed";
  const during = timingOf(content, diagnostics);
  return { mode, type: label?.name ?? "", values: content.optional("defaults"), during, range };
}

/** Of the blocks that are overrides. */
export function readOverrides(blocks: readonly Block[], diagnostics: Diagnostics): Override[] {
  const all = blocks.flatMap((block) => (block.type in OVERRIDE_BLOCKS ? readOverride(block, diagnostics) : []));
  unique("override", all, ({ target }) => formatPattern(target), diagnostics);
  // One for a single instance goes before one for its whole block.
  return all.sort((a, b) => keysIn(b.target) - keysIn(a.target));
}

export const keysIn = ({ module, resource }: AddressPattern): number =>
  [...module, resource].filter((step) => step?.key !== undefined).length;

const TARGETS = {
  managed: ["override_resource", "a resource"],
  data: ["override_data", "a data source"],
  module: ["override_module", "a module"],
  ephemeral: [undefined, "an ephemeral resource"],
} as const;

function readOverride({ type, body, headerRange }: Block, diagnostics: Diagnostics): Override[] {
  const values = type === "override_module" ? "outputs" : "values";
  const shape = { name: `an ${type} block`, arguments: ["target", values, "override_during"] };
  const content = new Content(body, shape, diagnostics);
  const written = content.required("target");
  const target = written && readPattern(written, diagnostics);
  if (!target) return [];
  const [block, kind] = TARGETS[target.resource?.mode ?? "module"];
  const refuse = (detail: string): void => diagnostics.error("Invalid override target", detail, written.range);
  if (block !== type) refuse(`It names ${kind}, which ${block ? `takes an ${block} block` : "has no override"}.`);
  return [{ target, values: content.optional(values), during: timingOf(content, diagnostics), range: headerRange }];
}

function timingOf(content: Content, diagnostics: Diagnostics): Timing | undefined {
  const written = content.optional("override_during");
  return written && choiceOf(written, "override_during", ["apply", "plan"], diagnostics);
}
