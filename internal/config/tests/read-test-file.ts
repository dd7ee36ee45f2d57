import { formatResourceName, type AddressPattern } from "../../addresses/resource.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/source.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import { asNative } from "../../syntax/json/forms.ts";
import { parseFile } from "../../syntax/parse.ts";
import type { Block, Body, Expression } from "../../syntax/tree.ts";
import { readConditions } from "../blocks/meta-arguments.ts";
import { readPassedProviders } from "../blocks/module-call.ts";
import { providerKey, readProviderBlock } from "../blocks/provider.ts";
import { readVariable } from "../blocks/variable.ts";
import { argumentsOf, Content, nameOf, type Shape } from "../content.ts";
import { unique } from "../loading/read-module.ts";
import { choiceOf, itemsOf, readPattern, traversalOf } from "../static-forms.ts";
import { checkConstraint } from "../version-constraint.ts";
import { keysIn, OVERRIDE_BLOCKS, readMockProvider, readOverrides, type Files } from "./read-mocks.ts";
import type { RunBlock, TestFile, TestProvider } from "./test-file.ts";

const FILE: Shape = {
  name: "a test file",
  blocks: {
    run: ["name"],
    test: [],
    variable: ["name"],
    variables: [],
    provider: ["name"],
    mock_provider: ["name"],
    ...OVERRIDE_BLOCKS,
  },
};

const RUN: Shape = {
  name: "a run block",
  arguments: ["command", "providers", "expect_failures", "state_key", "parallel"],
  blocks: { assert: [], variables: [], module: [], plan_options: [], ...OVERRIDE_BLOCKS },
};

const TEST: Shape = { name: "a test block", arguments: ["parallel"] };
const MODULE: Shape = {
  name: "the module block of a run",
  arguments: ["source", "version"],
  advice: () => " Set the module's variables in a variables block beside it.",
};
const PLAN_OPTIONS: Shape = { name: "a plan_options block", arguments: ["mode", "refresh", "replace", "target"] };

/** Nothing after an error. */
export function readTestFile(path: string, files: Files, diagnostics: Diagnostics): TestFile | undefined {
  const errors = diagnostics.errorsSeen;
  const source = files.read(path, diagnostics);
  const body = source && parseFile(source, diagnostics);
  if (!body || diagnostics.errorsSeen > errors) return undefined;
  const content = new Content(body, FILE, diagnostics);
  const settings = content.one("test");
  const parallel = (settings && new Content(settings.body, TEST, diagnostics).bool("parallel")) ?? false;
  const declared = content.all("variable").map((block) => readVariable(block, diagnostics));
  const providers = [
    ...content.all("provider").map((block) => readProviderBlock(block, diagnostics)),
    ...content.all("mock_provider").map((block) => readMockProvider(block, files, diagnostics)),
  ];
  const runs = content.all("run").map((block) => readRun(block, parallel, diagnostics));
  unique("run block", runs, ({ name }) => name, diagnostics);
  const file = {
    path,
    declared: unique("variable", declared, ({ name }) => name, diagnostics),
    variables: readVariables(content, diagnostics),
    providers: unique("provider configuration", providers, ({ name, alias }) => providerKey(name, alias), diagnostics),
    overrides: readOverrides(content.blocks, diagnostics),
    runs,
  };
  for (const run of runs) checkPassedProviders(run, file.providers, diagnostics);
  return diagnostics.errorsSeen > errors ? undefined : { ...file, forTerraform: isForTerraform(content, file) };
}

function isForTerraform(content: Content, file: Omit<TestFile, "forTerraform">): boolean {
  const sets = (type: string, names: readonly string[]): boolean =>
    content.all(type).some(({ body }) => body.attributes.some(({ name }) => names.includes(name)));
  const mocks = [...file.providers.values()].flatMap(({ mock }) => mock ?? []);
  const overrides = [file, ...file.runs, ...mocks].flatMap((holder) => holder.overrides);
  return (
    content.all("test").length + file.declared.size > 0 ||
    sets("run", ["state_key", "parallel"]) ||
    sets("mock_provider", ["source", "override_during"]) ||
    [...overrides, ...mocks.flatMap(({ types }) => types)].some(({ during }) => during !== undefined) ||
    overrides.some(({ target }) => keysIn(target) > 0)
  );
}

function readRun(block: Block, parallel: boolean, diagnostics: Diagnostics): RunBlock {
  const content = new Content(block.body, RUN, diagnostics);
  const [module, providers] = [content.one("module"), content.optional("providers")];
  const options = content.one("plan_options")?.body ?? { attributes: [], blocks: [], range: block.headerRange };
  const expected = itemsOf(content.optional("expect_failures"), "expect_failures", diagnostics);
  return {
    name: nameOf(block, diagnostics),
    range: block.headerRange,
    command: choiceOf(content.optional("command"), "command", ["apply", "plan"], diagnostics),
    planOptions: readPlanOptions(options, diagnostics),
    module: module && readModuleBlock(module, diagnostics),
    variables: readVariables(content, diagnostics),
    providers: providers && readPassedProviders(providers, diagnostics),
    overrides: readOverrides(content.blocks, diagnostics),
    asserts: readConditions(content.all("assert"), diagnostics),
    expectedFailures: new Map(expected.flatMap((item) => readCheckable(item, diagnostics))),
    stateKey: content.string("state_key"),
    parallel: content.bool("parallel") ?? parallel,
  };
}

function readVariables(holder: Content, diagnostics: Diagnostics): Map<string, Expression> {
  const block = holder.one("variables");
  const attributes = block ? argumentsOf(block.body, "variables", diagnostics) : [];
  return new Map(attributes.map(({ name, expression }) => [name, expression]));
}

function readModuleBlock({ body }: Block, diagnostics: Diagnostics): RunBlock["module"] {
  const content = new Content(body, MODULE, diagnostics);
  const [written, constraint] = [content.required("source"), content.optional("version")];
  const [source, version] = [content.string("source"), content.string("version")];
  if (constraint && version !== undefined) checkConstraint(version, constraint.range, diagnostics);
  return written && source !== undefined ? { source, version, range: written.range } : undefined;
}

function readPlanOptions(body: Body, diagnostics: Diagnostics): RunBlock["planOptions"] {
  const content = new Content(body, PLAN_OPTIONS, diagnostics);
  const refuse = (detail: string): void => diagnostics.error("Invalid plan_options", detail, body.range);
  const patterns = (name: string): AddressPattern[] =>
    itemsOf(content.optional(name), name, diagnostics).flatMap((item) => readPattern(item, diagnostics) ?? []);
  const replace = patterns("replace").flatMap(({ module, resource }) => {
    if (resource?.mode === "managed") return [{ ...resource, module }];
    refuse("Each entry of replace names a resource instance, as in aws_instance.web[0].");
    return [];
  });
  const mode = choiceOf(content.optional("mode"), "mode", ["normal", "refresh-only"], diagnostics);
  const refresh = content.bool("refresh") ?? true;
  if (mode === "refresh-only" && !refresh) refuse("With refresh = false, a refresh-only plan would do nothing.");
  return { mode, refresh, replace, targets: patterns("target") };
}

const NOT_CHECKABLE = ["local", "module", "each", "count", "path", "self", "terraform", "tofu", "run"];

/** A key is passed over: the failure of any instance counts for its block. */
function readCheckable(written: Expression, diagnostics: Diagnostics): [string, Range][] {
  const { root = "", steps = [] } = traversalOf(asNative(written, diagnostics)) ?? {};
  const [first, second] = steps.map((step) => (step.kind === "attribute" ? step.name : undefined));
  if (root === "data" || root === "ephemeral" || root === "resource") {
    const mode = root === "resource" ? "managed" : root;
    if (first && second) return [[formatResourceName({ mode, type: first, name: second }), written.range]];
  } else if (first && !NOT_CHECKABLE.includes(root)) return [[`${root}.${first}`, written.range]];
  const detail = "Each entry names a variable, an output, a check, a resource or a data source, as in var.size.";
  diagnostics.error("Invalid expect_failures reference", detail, written.range);
  return [];
}

function checkPassedProviders(run: RunBlock, all: ReadonlyMap<string, TestProvider>, diagnostics: Diagnostics): void {
  for (const { inParent } of run.providers ?? []) {
    const key = providerKey(inParent.localName, inParent.alias);
    const detail = `This file has no provider or mock_provider block for ${key}.${didYouMean(key, all.keys())}`;
    if (!all.has(key)) diagnostics.error("Provider configuration not present", detail, inParent.range);
    else if (inParent.key)
      diagnostics.error("Unexpected provider instance key", `A run is passed all of ${key}.`, inParent.range);
  }
}
