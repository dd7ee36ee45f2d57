// Loads and compiles a folder's tests, with the providers that they share.
import { posix } from "node:path";
import { providerKey } from "../config/blocks/provider.ts";
import type { Config } from "../config/module.ts";
import type { RunBlock, TestFile } from "../config/tests/test-file.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { compile } from "../stack/compile.ts";
import { loadFolder, staticInputs, type Folder } from "../stack/load.ts";
import { gatherPolicies } from "../stack/policies.ts";
import { requirementsOf, withProviders, type Providers } from "../stack/providers.ts";
import type { Run } from "../stack/run.ts";
import { loadTests, moduleKey, testDirectory } from "../stack/test-files.ts";
import { automaticFiles } from "../stack/variables.ts";
import { getOrAdd } from "../values/maps.ts";
import type { CompiledFile } from "./file-run.ts";
import { withProviderBlocks } from "./rewrite.ts";
import { SharedProviders } from "./shared-providers.ts";
import { providersOf, sourceOf, Substitutions } from "./stand-ins.ts";
import type { CompiledRun, Surroundings } from "./test-run.ts";
import { FileVariables } from "./variables.ts";

export interface Suite {
  readonly files: readonly CompiledFile[];
  readonly providers: SharedProviders;
  surroundingsOf(file: CompiledFile): Surroundings;
}

/** Nothing if the configuration or a test file has a mistake that shows without a plan. */
export function withSuite<T>(call: Run, work: (suite: Suite) => Promise<T>): Promise<T | undefined> {
  const run = { ...call, variables: [...variableFiles(call), ...call.variables] };
  return withProviders(run, async (opened) => {
    await opened.startLocked();
    const folder = await loadFolder(run);
    const files = folder && (await compileTests(run, folder, opened));
    if (!files || run.diagnostics.hasErrors) return undefined;
    const providers = new SharedProviders(opened);
    const known = staticInputs(() => undefined, folder.workspace, run.context);
    const surroundingsOf = ({ file, changesRealThings }: CompiledFile): Surroundings => ({
      run,
      variables: new FileVariables(file, folder.inputs, known),
      sources: folder.sources,
      providers: providers.for(changesRealThings),
    });
    try {
      return await work({ files, providers, surroundingsOf });
    } finally {
      await providers.close();
    }
  });
}

/** Those of the test directory come after the working folder's, and before the call's. */
function variableFiles({ files, tests }: Run): Run["variables"] {
  const folder = testDirectory(tests);
  const names = folder === "." ? [] : automaticFiles(files.list(folder, new Diagnostics()) ?? []);
  return names.map((name) => ({ name: "var-file", value: posix.join(folder, name) }));
}

type Compiled = Pick<CompiledRun, "graph" | "policies">;

async function compileTests(run: Run, folder: Folder, providers: Providers): Promise<CompiledFile[] | undefined> {
  const { files, modules } = await loadTests(run, folder);
  if (run.diagnostics.hasErrors) return undefined;
  const known = new Map<Config, Map<string, Compiled | undefined>>();

  /** Most runs have one module and the same providers, and so one graph. */
  async function compileRun(file: TestFile, block: RunBlock): Promise<Compiled | undefined> {
    const config = modules.get(moduleKey(file, block)) ?? folder.config;
    const required = requirementsOf(config);
    const added = providersOf(file, block)
      .filter(({ name, alias }) => alias !== undefined && required.has(sourceOf(config, name)))
      .map((provider) => [providerKey(provider.name, provider.alias), provider] as const);
    const variants = getOrAdd(known, config, () => new Map());
    const variant = added.map(([key, { forEach }]) => `${key}${forEach ? "[*]" : ""}`).join();
    if (variants.has(variant)) return variants.get(variant);
    const graph = await compile(withProviderBlocks(config, new Map(added)), providers, run.diagnostics);
    const policies = graph && (await gatherPolicies(run, config.module, providers, folder));
    return variants.set(variant, graph && policies && { graph, policies }).get(variant);
  }

  const isStateOnly: Parameters<Substitutions["changesRealThings"]>[1] = (source) =>
    providers.packages.get(source)?.stateOnly === true;
  const all: CompiledFile[] = [];
  for (const file of files) {
    const runs: CompiledRun[] = [];
    for (const block of file.runs) {
      const compiled = await compileRun(file, block);
      if (compiled)
        runs.push({ ...compiled, block, substitutions: new Substitutions(file, block, compiled.graph.root) });
    }
    const changesRealThings = runs.some(({ graph, substitutions }) =>
      substitutions.changesRealThings(graph, isStateOnly),
    );
    all.push({ file, runs, changesRealThings });
  }
  return all;
}
