// Finds a folder's test files and loads the modules that they run: for init, validate and test alike.
import { posix } from "node:path";
import { compareStrings } from "../addresses/order.ts";
import { loadConfig, type LocateModule } from "../config/load.ts";
import type { Config } from "../config/module.ts";
import { readTestFile } from "../config/tests/read-test-file.ts";
import type { RunBlock, TestFile } from "../config/tests/test-file.ts";
import { configsOf, LOCAL_PATH } from "../config/tree.ts";
import { openEnded } from "../config/version-constraint.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { addAsWarnings } from "../evaluator/conditions.ts";
import { installedModules } from "../install/modules/manifest.ts";
import { loadFolder, staticInputs, type Folder } from "./load.ts";
import type { Run, TestSelection } from "./run.ts";

export interface Tests {
  readonly files: readonly TestFile[];
  /** What each run with a `module` block runs, by `moduleKey`. */
  readonly modules: ReadonlyMap<string, Config>;
}

type Reading = Pick<Run, "context" | "files" | "variables" | "tests" | "diagnostics">;

/** Leaves out the files and the modules that have errors. */
export async function loadTests(
  run: Reading,
  folder: Folder,
  locate: LocateModule = installedModules(run.context),
): Promise<Tests> {
  const files = testPaths(run).flatMap((path) => readTestFile(path, run.files, run.diagnostics) ?? []);
  const modules = new Map<string, Config>();
  const bySource = new Map<string, Config>();
  for (const file of files) {
    for (const block of file.runs) {
      if (!block.module) continue;
      const [key, { source, version }] = [moduleKey(file, block), block.module];
      const known = version === undefined ? bySource.get(source) : undefined;
      const config = known ?? (await loadModule(key, block.module, folder, locate, run));
      if (!config) continue;
      modules.set(key, config);
      // Whatever is downloaded is installed once for each run, as OpenTofu expects to find it.
      if (configsOf(config).every((each) => LOCAL_PATH.test(each.source?.address ?? ""))) bySource.set(source, config);
    }
  }
  return { files, modules };
}

export interface FolderWithTests extends Folder {
  readonly tested: Tests["modules"];
}

/** For installing. A mistake in a test is only a warning here, since it must not stand in the way of an apply. */
export async function loadFolderWithTests(run: Reading, locate?: LocateModule): Promise<FolderWithTests | undefined> {
  const folder = await loadFolder(run, locate);
  if (!folder) return undefined;
  const diagnostics = new Diagnostics();
  const { modules } = await loadTests({ ...run, diagnostics }, folder, locate);
  addAsWarnings(diagnostics, run.diagnostics);
  return { ...folder, tested: modules };
}

/** The configuration as if it called the modules of its tests, to tell which providers all of them need. */
export function withTestedModules({ config, tested }: FolderWithTests): Config {
  return { ...config, children: new Map([...config.children, ...tested]) };
}

/** What OpenTofu's manifest of modules calls the module of a run. */
export function moduleKey({ path }: TestFile, { name }: RunBlock): string {
  return ["test", ...path.replace(TEST_FILE, "").split("/"), name].join(".");
}

async function loadModule(
  key: string,
  { source, version, range }: NonNullable<RunBlock["module"]>,
  { inputs, workspace }: Folder,
  locate: LocateModule,
  { context, files, diagnostics }: Reading,
): Promise<Config | undefined> {
  const isLocal = LOCAL_PATH.test(source);
  if (isLocal && version !== undefined)
    return diagnostics.error("Invalid version", "Only a module from a registry has a version.", range);
  const directory = isLocal
    ? posix.join(source.replaceAll("\\", "/"), ".")
    : await locate({ key, source, version: version && openEnded(version), range }, diagnostics);
  if (directory === undefined) return undefined;
  if (!files.list(directory, new Diagnostics())) {
    const detail = "A local source starts at the working folder, wherever the test file is.";
    return diagnostics.error(`Cannot read the folder ${directory}`, detail, range);
  }
  const below: LocateModule = (request, found) => locate({ ...request, key: `${key}.${request.key}` }, found);
  const known = staticInputs((variable) => inputs.given(variable, diagnostics), workspace, context);
  const config = await loadConfig({ ...files, locate: below }, known, diagnostics, directory);
  return config && { ...config, source: { address: source, version } };
}

const TEST_FILE = /\.(tf|tofu)test\.(hcl|json)$/;

export function testDirectory({ directory = "tests" }: TestSelection): string {
  return posix.join(directory, ".").replace(/(?<=.)\/$/, "");
}

/** In byte order. `a.tofutest.hcl` takes the place of `a.tftest.hcl`. */
function testPaths({ files, tests: selection, diagnostics }: Reading): string[] {
  if (selection.skip) return [];
  const found = [...new Set([".", testDirectory(selection)])].flatMap((folder) => {
    const names = files.list(folder, new Diagnostics());
    if (!names && selection.directory !== undefined)
      diagnostics.warn("Test directory does not exist", `There is no folder ${selection.directory} to read.`);
    const isTest = (name: string): boolean => TEST_FILE.test(name) && !name.startsWith(".");
    for (const name of names?.filter((each) => !isTest(each) && isTest(each.toLowerCase())) ?? [])
      diagnostics.warn(`${posix.join(folder, name)} is not run`, "The ending of a test file is in lower case.");
    return (names ?? []).filter(isTest).map((name) => posix.join(folder, name));
  });
  const present = new Set(found);
  const isShadowed = (path: string): boolean =>
    /\.tftest\.\w+$/.test(path) && present.has(path.replace(/\.tftest(?=\.\w+$)/, ".tofutest"));
  const paths = found.filter((path) => !isShadowed(path)).sort(compareStrings);
  const wanted = new Set(selection.filters?.map((path) => posix.normalize(path)));
  for (const path of [...wanted].filter((each) => !present.has(each))) {
    const inside = posix.join(testDirectory(selection), path);
    const advice = present.has(inside) ? ` Did you mean "${inside}"?` : didYouMean(path, paths);
    diagnostics.error(`There is no test file ${path}`, `A filter is a path from the working folder.${advice}`);
  }
  return wanted.size > 0 ? paths.filter((path) => wanted.has(path)) : paths;
}
