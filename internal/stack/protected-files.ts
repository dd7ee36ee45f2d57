// The files that a run reads or keeps its record in, and how to recognise one under any spelling of its path.
import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { configurationFiles } from "../config/load.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { pathIn } from "../platform/files/relative.ts";
import { DEFAULT_WORKSPACE, type BackendSettings } from "../state/backend.ts";
import { localStorage } from "../state/backends/local.ts";
import { Options } from "../state/backends/options.ts";
import { groupBy } from "../values/maps.ts";
import { readRecord, selectedWorkspace } from "./backend/current.ts";
import { declaredBackend, LOCAL_BACKEND } from "./backend/settings.ts";
import { attempt, fileIdentity, realPath, startOf, statusOf } from "./files.ts";
import { loadFolder, skipModule } from "./load.ts";
import type { Run, RunContext } from "./run.ts";

/** Each is worded to follow "it is". */
export type Role =
  | "a state"
  | "a state, or a copy of one"
  | "a state's backup"
  | "a state's journal"
  | "a state's lock information"
  | "a state's working copy"
  | "a rescued state"
  | "the folder of the workspaces"
  | "a record that init keeps"
  | "the dependency lock file"
  | "a configuration file"
  | "a variables file"
  | "the plan that is being applied"
  | "a file that this command reads";

export interface Protected {
  /** From the stack's folder, or absolute. */
  readonly path: string;
  readonly role: Role;
}

/** What a command line adds to the files that its folder has anyway. */
export interface Use {
  readonly files: readonly Protected[];
  readonly backends: readonly BackendSettings[];
}

/** These hold in every folder, and for a file that does not exist yet: the next run there would read it. */
const NAMES: readonly (readonly [RegExp, Role])[] = [
  [/^errored(-\d+)?\.tfstate$/i, "a rescued state"],
  [/.\.tfstate$/i, "a state"],
  [/^terraform\.tfstate\.d$/i, "the folder of the workspaces"],
  [/^\.terraform\.lock\.hcl$/i, "the dependency lock file"],
  [/.\.((tf|tofu)(\.json)?|((tf|tofu)test|tfmock)\.(hcl|json)|tftpl|tfbackend)$/i, "a configuration file"],
  [/.\.tfvars(\.json)?$/i, "a variables file"],
];

/** The files beside a state. The first group is the name of the state. */
const BESIDE_STATE: readonly (readonly [RegExp, Role])[] = [
  [/^(.+)\.\d+(?:-\d+)?\.backup$/, "a state's backup"],
  [/^(.+)\.backup$/, "a state's backup"],
  [/^(.+)\.journal(?:\.kept-\d+)?$/, "a state's journal"],
  [/^\.(.+)\.lock\.info$/, "a state's lock information"],
  [/^(.+)\.rewrite$/, "a state's working copy"],
];

/** Every engine writes these fields first, in a state in the clear and in an encrypted one. */
const START_OF_STATE =
  /^\s*\{\s*("version":\s*\d+,\s*"terraform_version":\s*"[^"]*",\s*"serial":|"serial":\s*\d+,\s*"lineage":)/;
const START_OF_OUTPUT = /^(cairn-plan |\{\s*"format_version":)/;

/** All that the file at `path` is to this run or to a later one. Nothing for a file that is free to write. */
export async function rolesOf(run: Run, path: string, use: Use): Promise<Role[]> {
  const { directory } = run.context;
  // The local backend drops `..` from a path as text, and other writers leave it to the kernel.
  const targets = [...new Set([path, resolve(directory, path)].map((each) => realPath(directory, each)))];
  const starts = targets.map(startOf);
  // Loading the configuration takes time, and a new file, a state or an earlier output is none of its files.
  const thorough = starts.some(
    (start) => start !== undefined && !START_OF_OUTPUT.test(start) && !START_OF_STATE.test(start),
  );
  const files = await protectedFiles(run, use, thorough);
  const known = groupBy(files, (file) => fileIdentity(realPath(directory, file.path)));
  const knownAs = (target: string): Role[] => known.get(fileIdentity(target))?.map(({ role }) => role) ?? [];
  const rolesAt = (target: string): Role[] => [...knownAs(target), ...namedAs(target)];
  const besideState = (target: string): Role[] =>
    BESIDE_STATE.flatMap(([pattern, role]) => {
      const state = pattern.exec(basename(target))?.[1];
      return state !== undefined && rolesAt(join(dirname(target), state)).some(isState) ? role : [];
    });
  const written = [resolve(directory, path), ...targets.flatMap(withMissingFolders)];
  const roles = written.flatMap((target) => [...rolesAt(target), ...besideState(target)]);
  if (roles.length === 0 && starts.some((start) => START_OF_STATE.test(start ?? "")))
    return ["a state, or a copy of one"];
  return roles;
}

const isState = (role: Role): boolean => role === "a state" || role === "a rescued state";

function namedAs(path: string): Role[] {
  const role = NAMES.find(([pattern]) => pattern.test(basename(path)))?.[1];
  return role ? [role] : [];
}

/** A write makes the folders that lead to it, and one of them could take the place of a state. */
function withMissingFolders(path: string): string[] {
  const folder = dirname(path);
  return folder === path || statusOf(folder) ? [path] : [path, ...withMissingFolders(folder)];
}

/** Mistakes in the configuration are left for the command to report. */
async function protectedFiles(run: Run, use: Use, thorough: boolean): Promise<Protected[]> {
  const { context } = run;
  const { directory, dataDirectory } = context;
  const unheard = new Diagnostics();
  const locate = thorough ? undefined : skipModule;
  // A pipe, as in -var-file=<(sops -d secrets), can be read only once.
  const variables = run.variables.filter(
    (each) => !("name" in each) || each.name !== "var-file" || statusOf(pathIn(directory, each.value))?.isFile(),
  );
  const folder =
    thorough || mayHaveBackend(directory)
      ? await loadFolder({ ...run, variables, diagnostics: unheard }, locate)
      : undefined;
  const backends = [
    LOCAL_BACKEND,
    readRecord(context, unheard)?.settings,
    folder && declaredBackend(folder.config, unheard),
    ...use.backends,
  ];
  const states = await Promise.all(
    backends.map(async (each) => (each?.type === "local" ? statesOf(each, context) : [])),
  );
  const withRole = (role: Role, paths: Iterable<string>): Protected[] => Array.from(paths, (path) => ({ path, role }));
  const inData = (name: string): string => resolve(directory, dataDirectory, name);
  return [
    ...use.files,
    ...withRole("a record that init keeps", ["terraform.tfstate", "environment", "modules/modules.json"].map(inData)),
    ...withRole("a state", states.flat()),
    ...withRole("a configuration file", folder?.sources.keys() ?? []),
    ...states.flat().flatMap((state) => filesBeside(dirname(state), (name) => name === basename(state))),
    ...filesBeside(inData("states"), () => true),
    ...pathsIn(directory).flatMap((path) => namedAs(path).map((role) => ({ path, role }))),
  ];
}

function mayHaveBackend(directory: string): boolean {
  const { primary, overrides } = configurationFiles(namesIn(directory));
  return [...primary, ...overrides].some((name) =>
    attempt(() => readFileSync(join(directory, name)).includes("backend")),
  );
}

async function statesOf({ config }: BackendSettings, context: RunContext): Promise<string[]> {
  const storage = localStorage(new Options(config, context));
  const workspaces = [DEFAULT_WORKSPACE, selectedWorkspace(context), ...(await storage.workspaces().catch(() => []))];
  return [...new Set(workspaces)].flatMap((workspace) => storage.slot(workspace).file ?? []);
}

/** The backups, journals and the like that a folder holds of the states that `wanted` picks by name. */
function filesBeside(folder: string, wanted: (state: string) => boolean): Protected[] {
  return pathsIn(folder).flatMap((path) =>
    BESIDE_STATE.flatMap(([pattern, role]) => {
      const state = pattern.exec(basename(path))?.[1];
      return state !== undefined && wanted(state) ? { path, role } : [];
    }),
  );
}

const namesIn = (folder: string): string[] => attempt(() => readdirSync(folder)) ?? [];
const pathsIn = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));
