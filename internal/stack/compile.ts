import { applyDefaults } from "../config/defaults.ts";
import { checkProviderBlocks } from "../config/loading/check-tree.ts";
import type { Config } from "../config/module.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { buildGraph } from "../evaluator/graph/build.ts";
import type { Graph } from "../evaluator/graph/graph.ts";
import type { ExpressionContext } from "../evaluator/module-scope.ts";
import type { FunctionContext } from "../lang/functions/context.ts";
import { homeFolder } from "../platform/environment.ts";
import { ProviderPool } from "../providers/pool.ts";
import { loadFolder, type Folder } from "./load.ts";
import { requirementsOf, withProviders, type Providers } from "./providers.ts";
import { refuseEvaluationVariables } from "./refused-variables.ts";
import type { Run, RunContext } from "./run.ts";

/** Opens a configuration's providers, works its defaults in, and links it. Nothing after an error. */
export async function compile(
  config: Config,
  providers: Providers,
  diagnostics: Diagnostics,
): Promise<Graph | undefined> {
  const errors = diagnostics.errorsSeen;
  const graph = await link(config, providers, diagnostics);
  return diagnostics.errorsSeen === errors ? graph : undefined;
}

/** Like `compile`, but it gives the graph even where that has mistakes in it. */
export async function link(config: Config, providers: Providers, diagnostics: Diagnostics): Promise<Graph | undefined> {
  refuseEvaluationVariables(providers.context, diagnostics);
  if (!checkProviderBlocks(config, diagnostics)) return undefined;
  if (!(await providers.open(requirementsOf(config), diagnostics))) return undefined;
  const amended = applyDefaults(
    config,
    (source, type) => providers.packages.get(source)?.schema.resource("managed", type)?.block,
    diagnostics,
  );
  return buildGraph(amended, diagnostics);
}

export function expressionContextOf(
  context: RunContext,
  workspace: string,
  functions: Omit<FunctionContext, "directory" | "home">,
): ExpressionContext {
  const { directory, startDirectory, secrets, leftBehind } = context;
  const home = homeFolder(context);
  return { functions: { directory, home, secrets, leftBehind, ...functions }, startDirectory, workspace };
}

export interface Compiled {
  readonly folder: Folder;
  readonly graph: Graph;
  readonly providers: ProviderPool;
}

/** For what needs the configuration and its providers, and no state. */
export function withCompiled<T>(run: Run, work: (compiled: Compiled) => Promise<T> | T): Promise<T | undefined> {
  return withProviders(run, async (opened) => {
    const folder = await loadFolder(run);
    const graph = folder && (await compile(folder.config, opened, run.diagnostics));
    if (!graph) return undefined;
    const providers = new ProviderPool(opened.packages, run.parallelism);
    try {
      return await work({ folder, graph, providers });
    } finally {
      await providers.close();
    }
  });
}
