import { loadConfig, type SourceReader } from "../config/load.ts";
import type { StaticInputs } from "../config/loading/static-scope.ts";
import type { Config } from "../config/module.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { installedModules } from "../install/modules/manifest.ts";
import type { Plan } from "../plan/plan.ts";
import { homeFolder } from "../platform/environment.ts";
import { selectedWorkspace } from "./backend/current.ts";
import { memoryFiles } from "./files.ts";
import type { Run, RunContext } from "./run.ts";
import { Inputs } from "./variables.ts";

/** A configuration, and all that a plan must keep to load it again. */
export interface Folder extends Pick<Plan, "sources" | "moduleDirectories" | "workspace"> {
  readonly config: Config;
  readonly inputs: Inputs;
}

/** For `loadFolder`, where only the root module matters: modules that are not installed are then no obstacle. */
export const skipModule = async (): Promise<undefined> => undefined;

/** Reads the stack's folder and its modules. A folder with no configuration file has no `sources`. */
export async function loadFolder(
  { context, files, variables, diagnostics }: Pick<Run, "context" | "files" | "variables" | "diagnostics">,
  locate: SourceReader["locate"] = installedModules(context),
): Promise<Folder | undefined> {
  const errors = diagnostics.errorsSeen;
  const inputs = new Inputs(variables, files, context.environment, diagnostics);
  const sources = new Map<string, string>();
  const moduleDirectories = new Map<string, string>();
  const reader: SourceReader = {
    list: files.list,
    parse: context.shared?.parse,
    read(path, found) {
      const file = files.read(path, found);
      if (file) sources.set(path, file.text);
      return file;
    },
    async locate(request, found) {
      const directory = await locate(request, found);
      if (directory !== undefined) moduleDirectories.set(request.key, directory);
      return directory;
    },
  };
  const workspace = selectedWorkspace(context);
  const known = staticInputs((variable) => inputs.given(variable, diagnostics), workspace, context);
  const config = await loadConfig(reader, known, diagnostics);
  return config && diagnostics.errorsSeen === errors
    ? { config, inputs, sources, moduleDirectories, workspace }
    : undefined;
}

/** The configuration that a plan was made from, whatever the folder holds now. */
export function loadSaved(
  plan: Pick<Plan, "sources" | "moduleDirectories" | "variables" | "workspace">,
  context: RunContext,
  diagnostics: Diagnostics,
): Promise<Config | undefined> {
  const reader: SourceReader = {
    ...memoryFiles(plan.sources),
    parse: context.shared?.parse,
    locate: async ({ key }) => plan.moduleDirectories.get(key),
  };
  const known = staticInputs(({ name }) => plan.variables.get(name), plan.workspace, context);
  return loadConfig(reader, known, diagnostics);
}

export function staticInputs(
  rootVariable: StaticInputs["rootVariable"],
  workspace: string,
  { directory, environment, startDirectory, secrets, leftBehind }: RunContext,
): StaticInputs {
  const functions = { directory, home: homeFolder({ directory, environment }), applying: false, secrets, leftBehind };
  return { rootVariable, functions, workspace, startDirectory };
}
