// Gathers a run's policies: those of the root module, those that a saved plan carries, and those of `-policy` folders.
import { readdirSync } from "node:fs";
import { posix } from "node:path";
import { configurationFiles } from "../config/load.ts";
import { readPolicies } from "../config/loading/read-module.ts";
import type { Module, Policy } from "../config/module.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { SourceFile } from "../diagnostics/source.ts";
import type { Plan } from "../plan/plan.ts";
import type { PlanPolicies } from "../plan/policy-results.ts";
import { systemWordsFor } from "../platform/failure.ts";
import { pathIn } from "../platform/files/relative.ts";
import type { ProviderPool } from "../providers/pool.ts";
import { parseFile } from "../syntax/parse.ts";
import { UNKNOWN } from "../values/value.ts";
import { expressionContextOf } from "./compile.ts";
import { fileIdentity, folderFiles, statusOf } from "./files.ts";
import type { Run } from "./run.ts";

export interface RunPolicies {
  readonly all: readonly Policy[];
  /** Those that have yet to judge the plan: all of them, unless it is a saved one. */
  readonly fresh: readonly Policy[];
  /** The folders' files that the plan has yet to keep. */
  readonly files: PlanPolicies["files"];
}

/** Reports the mistakes that show without a plan. */
export async function gatherPolicies(
  run: Run,
  root: Module,
  { packages }: Pick<ProviderPool, "packages">,
  { workspace, saved }: { workspace: string; saved?: Plan },
): Promise<RunPolicies> {
  const { context, diagnostics } = run;
  const carried = new Map(saved?.policies?.files);
  const given = new Map(
    run.policyFolders.flatMap((folder) => filesIn(folder, run)).map(({ name, text }) => [name, text]),
  );
  // Where a file has changed since the plan, both versions hold, and the new one takes another spelling of the path.
  const files = [...given].flatMap(([name, text]) =>
    carried.get(name) === text ? [] : [[carried.has(name) ? respelt(name) : name, text] as const],
  );
  const read = (texts: Iterable<readonly [string, string]>): Policy[] =>
    Array.from(texts, ([name, text]) => policiesIn(new SourceFile(name, text), diagnostics)).flat();
  const [own, added] = [[...root.policies.values()], read(files)];
  const fresh = saved ? added : [...own, ...added];
  if (fresh.length > 0 && !diagnostics.hasErrors) {
    const [{ checkPolicies }, { policyScope }] = await Promise.all([
      import("../policy/check.ts"),
      import("../policy/policies.ts"),
    ]);
    const scope = policyScope(root, () => UNKNOWN, expressionContextOf(context, workspace, { applying: false }));
    checkPolicies(fresh, scope, packages, diagnostics);
  }
  return { all: [...own, ...read(carried), ...added], fresh, files };
}

const respelt = (path: string): string => `${posix.dirname(path)}/./${posix.basename(path)}`;

function policiesIn(file: SourceFile, diagnostics: Diagnostics): Policy[] {
  const errors = diagnostics.errorsSeen;
  const body = parseFile(file, diagnostics);
  return diagnostics.errorsSeen > errors ? [] : readPolicies(body, diagnostics);
}

/** What may be meant as a policy, in another language or under an ending such as `.TF`. */
const LIKE_POLICY = /^[^.].*\.(hcl|rego|sentinel|(tf|tofu)(\.json)?)$/i;
const POLICY = /\.(tf|tofu)(\.json)?$/;

/** The files of a folder and of those below it. */
function filesIn(top: string, { context: { directory }, diagnostics }: Run): SourceFile[] {
  if (top === "") return diagnostics.error("No policy folder", "The name of a policy folder is empty.") ?? [];
  const errors = diagnostics.errorsSeen;
  const files: SourceFile[] = [];
  // By identity, since a link may lead back up.
  const folders = new Map([[fileIdentity(pathIn(directory, top)), top]]);
  for (const folder of folders.values()) {
    const names = [];
    for (const name of namesIn(directory, folder, diagnostics)) {
      const path = posix.join(folder, name);
      const [whole, isHidden] = [pathIn(directory, path), name.startsWith(".")];
      if (!statusOf(whole)?.isDirectory()) names.push(name);
      else if (!isHidden && !folders.has(fileIdentity(whole))) folders.set(fileIdentity(whole), path);
    }
    for (const name of names.filter((each) => LIKE_POLICY.test(each) && !POLICY.test(each)))
      diagnostics.error(`Cannot use ${posix.join(folder, name)}`, "Policies are policy blocks in .tf or .tofu files.");
    const { primary, overrides } = configurationFiles(names);
    for (const name of [...primary, ...overrides]) {
      const file = folderFiles(directory).read(posix.join(folder, name), diagnostics);
      if (file) files.push(file);
    }
  }
  const isEmpty = files.every((file) => policiesIn(file, diagnostics).length === 0);
  if (isEmpty && diagnostics.errorsSeen === errors)
    diagnostics.error(`No policy in ${top}`, "The folder has no .tf or .tofu file with a policy block.");
  return files;
}

function namesIn(directory: string, folder: string, diagnostics: Diagnostics): string[] {
  try {
    return readdirSync(pathIn(directory, folder)).sort();
  } catch (error) {
    return (
      diagnostics.error(`Cannot read the policy folder ${folder}`, `The system says: ${systemWordsFor(error)}.`) ?? []
    );
  }
}
