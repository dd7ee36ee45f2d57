// Which stacks differ from a git commit.
import { execFile } from "node:child_process";
import { basename, dirname, join, relative, resolve } from "node:path";
import { promisify } from "node:util";
import { configurationFiles } from "../config/load.ts";
import { configsOf, isLocal } from "../config/tree.ts";
import { causeOf, Diagnostics } from "../diagnostics/diagnostic.ts";
import { SourceFile } from "../diagnostics/source.ts";
import { folderFiles, realPath, statusOf } from "../stack/files.ts";
import { automaticFiles } from "../stack/variables.ts";
import { getOrAdd } from "../values/maps.ts";
import { DECLARATIONS_FILE, declarationsIn, type Declarations, type Declared } from "./declarations.ts";
import type { Discovered } from "./discover.ts";
import { NOT_FOR_STACKS } from "./find.ts";
import { pathsNamedBy } from "./named-paths.ts";
import type { Checkout, CommonCall } from "./open.ts";

/** What a run leaves behind, where nobody has told git to ignore it. */
const LEFT_BY_A_RUN = /(^|\/)\.terraform\/|\.tfstate(\.d\/|$|\.(?![^/]*\b(tf|tofu|tfvars)(\.json)?$)[^/]*$)/;

/** The files as they are now count, whether or not they are committed. Nothing after an error. */
export async function changedStacks(
  checkout: Checkout,
  reference: string,
  all: readonly Discovered[],
  call: CommonCall,
): Promise<Set<string> | undefined> {
  const difference = await differenceFrom(reference, checkout, call.diagnostics);
  if (!difference) return undefined;
  const watchers = new Watchers(checkout, all, call);
  const changed = new Set(difference.paths.flatMap((path) => watchers.of(path)));
  const before = declarationsIn(
    new SourceFile(DECLARATIONS_FILE, difference.declarations),
    checkout,
    new Diagnostics(),
  );
  for (const name of declaredOtherwise(all, before)) changed.add(name);

  const present = new Set(all.map(({ stack }) => stack.name));
  const undeclared = (before?.stacks ?? [])
    .map(({ definition }) => definition.name)
    .filter((name) => !present.has(name));
  warnOfRemoved(new Set([...undeclared, ...emptiedFolders(difference.paths, checkout)]), call.diagnostics);
  return changed;
}

/** `before` is absent if the commit's `cairn.hcl` can no longer be evaluated. Any stack may differ then. */
function declaredOtherwise(all: readonly Discovered[], before: Declarations | undefined): string[] {
  const meaningOf = ({ definition, links }: Declared): string =>
    JSON.stringify([definition, links], (key, value: unknown) => (key === "line" ? undefined : value)).replaceAll(
      "\\r",
      "",
    );
  const meanings = new Map(before?.stacks.map((each) => [each.definition.name, meaningOf(each)]));
  return all
    .filter(({ stack, declared }) =>
      declared ? meanings.get(stack.name) !== meaningOf(declared) : (before?.directories.has(stack.directory) ?? true),
    )
    .map(({ stack }) => stack.name);
}

async function differenceFrom(
  reference: string,
  { directory, environment }: Checkout,
  diagnostics: Diagnostics,
): Promise<{ paths: string[]; declarations: string } | undefined> {
  const git = async (cwd: string, ...words: string[]): Promise<string> =>
    (await promisify(execFile)("git", words, { cwd, env: environment, maxBuffer: Infinity })).stdout;
  try {
    const top = (await git(directory, "rev-parse", "--show-toplevel")).replace(/\n$/, "");
    const commit = (await git(top, "rev-parse", "--verify", "--end-of-options", `${reference}^{commit}`)).trim();
    const [tracked, untracked, declarations] = await Promise.all([
      git(top, "diff", "--name-only", "--no-renames", "--no-relative", "-z", commit, "--"),
      git(top, "ls-files", "--others", "--exclude-standard", "-z"),
      // The commit may have no such file.
      git(directory, "show", `${commit}:./${DECLARATIONS_FILE}`).catch(() => ""),
    ]);
    const data = `/${environment.TF_DATA_DIR || ".terraform"}/`;
    const paths = `${tracked}${untracked}`
      .split("\0")
      .filter((path) => path !== "" && !LEFT_BY_A_RUN.test(path) && !`/${path}`.includes(data));
    return { paths: paths.map((path) => resolve(top, path)), declarations };
  } catch (error) {
    const said = (error as { stderr?: string }).stderr?.trim() || causeOf(error);
    const advice = "It takes a commit of the git repository around the stacks. A shallow clone may lack it.";
    return diagnostics.error(`Cannot tell what has changed since ${reference}`, `${said}\n${advice}`);
  }
}

/** Which stacks a path belongs to. All paths are real ones, so that a linked file counts where it is. */
class Watchers {
  /** Files and folders that a stack names. */
  readonly #named = new Map<string, string[]>();
  /** The folders of stacks and of local modules. A file belongs to the nearest one above it. */
  readonly #folders = new Map<string, string[]>();
  readonly #variablesFiles = new Set<string>();

  constructor(checkout: Checkout, all: readonly Discovered[], { variables = [] }: CommonCall) {
    const given = variables.flatMap((source) =>
      "name" in source && source.name === "var-file" ? resolve(checkout.directory, source.value) : [],
    );
    for (const discovered of all) {
      const { stack, folder } = discovered;
      const directory = join(checkout.directory, stack.directory);
      const watch = (map: Map<string, string[]>, path: string): void =>
        void getOrAdd(map, realPath(directory, path), () => []).push(stack.name);
      const automatic = automaticFiles(folderFiles(directory).list(".", new Diagnostics()) ?? []);
      const read = pathsNamedBy(discovered, checkout);
      for (const path of [...folder.sources.keys(), ...automatic, ...given, ...(stack.varFiles ?? []), ...read])
        watch(this.#named, path);
      for (const path of stack.varFiles ?? []) this.#variablesFiles.add(realPath(directory, path));
      for (const { module } of configsOf(folder.config).filter(isLocal)) watch(this.#folders, module.directory);
    }
  }

  of(path: string): string[] {
    const names: string[] = [];
    // One environment's variables say nothing of another's in the same folder.
    let isPlaced = this.#variablesFiles.has(path);
    for (let at = path; ; at = dirname(at)) {
      names.push(...(this.#named.get(at) ?? []), ...((!isPlaced && this.#folders.get(at)) || []));
      isPlaced ||= this.#folders.has(at);
      if (at === dirname(at)) break;
    }
    // git names a submodule, and not the files in it.
    if (statusOf(path)?.isDirectory())
      for (const [inside, stacks] of this.#named) if (inside.startsWith(`${path}/`)) names.push(...stacks);
    return names;
  }
}

/** Those that may have been stacks, and have lost their last configuration file. */
function emptiedFolders(paths: readonly string[], { directory }: Checkout): string[] {
  const isConfiguration = (names: readonly string[]): boolean => configurationFiles(names).primary.length > 0;
  const top = realPath(directory, ".");
  const folders = new Set(
    paths.filter((path) => isConfiguration([basename(path)])).map((path) => relative(top, dirname(path))),
  );
  return [...folders].filter(
    (path) =>
      !path.startsWith("..") &&
      !NOT_FOR_STACKS.test(path) &&
      !isConfiguration(folderFiles(top).list(path || ".", new Diagnostics()) ?? []),
  );
}

/** A stack that is gone is in no plan, and its objects live on. */
function warnOfRemoved(gone: ReadonlySet<string>, diagnostics: Diagnostics): void {
  if (gone.size === 0) return;
  const detail = `These have no configuration any more: ${[...gone].join(", ")}. If one was a stack and has not just got another name, its objects are in no plan and still exist. Put it back, and destroy it first.`;
  diagnostics.warn("A stack may have been removed", detail);
}
