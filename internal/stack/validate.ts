// Checking a configuration, mending what can be mended, and naming its files for a code host.
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Config } from "../config/module.ts";
import { applyEdits, Diagnostics, withoutOverlaps } from "../diagnostics/diagnostic.ts";
import { checkAgainstSchemas } from "../evaluator/schema-checks.ts";
import { validate as evaluateAll } from "../evaluator/validate.ts";
import { isInside } from "../install/files.ts";
import { causeIn, pathIn } from "../platform/files/relative.ts";
import { ProviderPool } from "../providers/pool.ts";
import { groupBy } from "../values/maps.ts";
import { compile, expressionContextOf } from "./compile.ts";
import { loadFolder, type Folder } from "./load.ts";
import { gatherPolicies } from "./policies.ts";
import { withProviders, type Providers } from "./providers.ts";
import type { Run, RunContext } from "./run.ts";
import { loadTests } from "./test-files.ts";

/** A mix-up inside another shows only once the outer one is mended. */
const MOST_PASSES = 10;

/** What it reports is already masked. */
export async function validate(run: Run): Promise<void> {
  const diagnostics = new Diagnostics();
  await withProviders(run, async (providers) => {
    await providers.startLocked();
    const checking = { ...run, diagnostics };
    const folder = await loadFolder(checking);
    if (!folder) return;
    const { modules } = await loadTests(checking, folder);
    await validateRoot(folder.config, folder, providers, checking);
    // A test's module often calls the folder's own, and would repeat its mistakes.
    for (const config of new Set(modules.values()))
      if (!diagnostics.hasErrors) await validateRoot(config, folder, providers, { ...checking, policyFolders: [] });
  });
  run.diagnostics.addAll(run.context.mask.diagnostics(diagnostics.all));
}

async function validateRoot(config: Config, { workspace }: Folder, opened: Providers, run: Run): Promise<void> {
  const { context, parallelism, diagnostics } = run;
  const graph = await compile(config, opened, diagnostics);
  if (!graph) return;
  const providers = new ProviderPool(opened.packages, parallelism);
  try {
    const expressionContext = expressionContextOf(context, workspace, { applying: false });
    await gatherPolicies(run, graph.root.module, providers, { workspace });
    checkAgainstSchemas({ graph, providers, expressionContext, diagnostics });
    await evaluateAll({ graph, providers, expressionContext, diagnostics, beforePlan: false });
  } finally {
    await providers.close();
  }
}

/** Makes the edits that the diagnostics offer, and puts what is still wrong afterwards in `left`. */
export async function fix(run: Run, left: Diagnostics, onRewritten: (name: string) => void): Promise<void> {
  for (let pass = 0; ; pass++) {
    const found = new Diagnostics();
    await validate({ ...run, diagnostics: found });
    const rewritten = pass < MOST_PASSES ? rewrite(run, found) : [];
    if (rewritten.length === 0) return left.addAll(found.all);
    for (const name of rewritten) onRewritten(name);
  }
}

/** Gives the names of the files that it rewrote. Installed modules are not the user's to change. */
function rewrite({ context: { directory, dataDirectory }, diagnostics }: Run, found: Diagnostics): string[] {
  const edits = withoutOverlaps(found.all.flatMap((each) => (each.fix ? [each.fix] : [])));
  return [...groupBy(edits, ({ range }) => range.file)].flatMap(([{ name, text }, own]) => {
    if (!relative(resolve(directory, dataDirectory), resolve(directory, name)).startsWith("..")) return [];
    try {
      const mark = readFileSync(pathIn(directory, name), "utf8").startsWith("\uFEFF") ? "\uFEFF" : "";
      writeFileSync(pathIn(directory, name), mark + applyEdits(text, own));
      return [name];
    } catch (error) {
      diagnostics.error(`Cannot rewrite ${name}`, causeIn(directory, name, error));
      return [];
    }
  });
}

/** Names files as a code host does: from the root of the repository. One that is outside it gets its absolute path. */
export function repositoryPaths(context: RunContext): (name: string) => string {
  const root = repositoryRoot(context);
  return (name) => {
    const given = resolve(context.directory, name);
    // A repository holds a link as a link, so the lines of a linked file are found only under its real name.
    const inside = [followed(given), given].find((path) => isInside(root, path));
    return inside === undefined ? given : relative(root, inside) || ".";
  };
}

function repositoryRoot({ directory, startDirectory, environment }: RunContext): string {
  for (let folder = directory; ; folder = dirname(folder)) {
    // In a worktree or a submodule it is a file.
    if (existsSync(join(folder, ".git"))) return folder;
    if (folder === dirname(folder)) break;
  }
  // A runner that has no git unpacks an archive there.
  const checkout = environment.GITHUB_WORKSPACE && followed(pathIn(directory, environment.GITHUB_WORKSPACE));
  return checkout && isInside(checkout, directory) ? checkout : startDirectory;
}

const followed = (path: string): string => (existsSync(path) ? realpathSync(path) : path);
