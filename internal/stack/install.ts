// The calls that download: init, modules alone, and providers' packages for a lock file or a mirror.
import { resolve } from "node:path";
import { parseProviderSource } from "../addresses/provider.ts";
import type { Config } from "../config/module.ts";
import { providerRequirements } from "../config/providers.ts";
import type { Reporter } from "../install/context.ts";
import { reporting } from "../install/failure.ts";
import { beginInstallation, type Installation } from "../install/installation.ts";
import { copyModule } from "../install/modules/from-module.ts";
import { installModules } from "../install/modules/install.ts";
import { PLATFORM, THIS_PLATFORM } from "../install/providers/builds.ts";
import { installProviders } from "../install/providers/install.ts";
import { folderMirror, networkMirror } from "../install/providers/mirrors.ts";
import { lockProviders, mirrorProviders } from "../install/providers/platforms.ts";
import { originRegistry } from "../install/providers/registry.ts";
import { normalConstraints } from "../install/versions.ts";
import { DEFAULT_WORKSPACE } from "../state/backend.ts";
import { emptyState, type State } from "../state/state.ts";
import { selectedWorkspace } from "./backend/current.ts";
import { initialiseBackend, type BackendOptions } from "./backend/initialise.ts";
import { encryptionOf } from "./encryption/current.ts";
import type { Folder } from "./load.ts";
import { requirementsOf, runningProviders } from "./providers.ts";
import type { Run } from "./run.ts";
import { readState } from "./state-access.ts";
import { loadFolderWithTests, withTestedModules, type FolderWithTests } from "./test-files.ts";

export type { Reporter };

export interface InitSettings {
  /** A module's source, to be copied into the empty folder first. */
  readonly fromModule?: string;
  /** Choose the newest versions that the constraints allow. */
  readonly upgrade?: boolean;
  /** Take providers only from these folders. */
  readonly pluginDirectories?: readonly string[];
  readonly readonlyLockFile?: boolean;
  /** False skips that step. */
  readonly modules?: boolean;
  readonly backend?: boolean;
  /** Each is `NAME=VALUE` or a file's path, and adds to the backend block. */
  readonly backendConfig?: readonly string[];
  readonly onBackendChange?: BackendOptions["onChange"];
  /** Migrate the state without asking. */
  readonly forceCopy?: boolean;
  /** Follows the downloads. Without it, only the notes are passed on, as notices. */
  readonly reporter?: Reporter;
}

export function init(run: Run, settings: InitSettings): Promise<boolean | undefined> {
  const {
    upgrade = false,
    pluginDirectories = [],
    readonlyLockFile = false,
    modules = true,
    backend = true,
  } = settings;
  const { stop } = run.interruption;
  return installing(run, settings.reporter, async (installation) => {
    if (settings.fromModule) await copyModule(settings.fromModule, installation, run.diagnostics);
    if (run.diagnostics.hasErrors) return undefined;
    const folder = await (modules ? loadInstalling(run, upgrade, installation) : loadFolderWithTests(run));
    if (!folder || stop.aborted) return undefined;
    if (folder.sources.size + folder.tested.size === 0) return false;
    // The state may need providers that the configuration no longer names.
    const state = backend ? await setUpBackend(run, folder, settings) : emptyState();
    if (!state || stop.aborted) return undefined;
    run.hooks.onNotice?.("Initializing provider plugins...");
    const wanted = new Map(
      [...requirementsOf(withTestedModules(folder), state)].filter(([source]) => !run.packages.has(source)),
    );
    const attached = await runningProviders(wanted, run.context, run.diagnostics);
    if (!attached) return undefined;
    const running = new Map([...wanted].filter(([source]) => attached.has(source)));
    const options = { pluginDirectories, upgrade, readonly: readonlyLockFile, running };
    await installProviders(wanted, options, installation, run.diagnostics);
    return run.diagnostics.hasErrors || stop.aborted ? undefined : true;
  });
}

async function setUpBackend(run: Run, folder: Folder, settings: InitSettings): Promise<State | undefined> {
  const { context, state, interruption, hooks, diagnostics } = run;
  const encryption = await encryptionOf(run, folder, hooks.ask);
  if (!encryption) return undefined;
  if (state.storage) return (await readState(run))?.state;
  const { stop } = interruption;
  const options: BackendOptions = {
    overrides: settings.backendConfig ?? [],
    files: run.files,
    codec: encryption.state,
    onChange: settings.onBackendChange ?? "refuse",
    lock: { ...state.lock, operation: "migration", stop },
    note: (text) => hooks.onNotice?.(text),
    async confirm(question) {
      if (stop.aborted) return undefined;
      const answer = settings.forceCopy ? "yes" : (await hooks.ask?.(question))?.trimEnd();
      return answer === "yes" || answer === "no" ? answer === "yes" : undefined;
    },
  };
  options.note("Initializing the backend...");
  const backend = await initialiseBackend(context, folder.config, options, diagnostics);
  const workspace = selectedWorkspace(context);
  if (backend?.defaultWorkspace !== null || workspace !== DEFAULT_WORKSPACE)
    return (await backend?.setUp(workspace, diagnostics))?.state;
  options.note('No workspace is selected. Run "cairn workspace select NAME", or "cairn workspace new NAME".');
  return emptyState();
}

export async function getModules(run: Run, upgrade: boolean, reporter: Reporter): Promise<void> {
  await installing(run, reporter, (installation) => loadInstalling(run, upgrade, installation));
}

/** The folder's configuration, with every module that it calls installed. */
function loadInstalling(run: Run, upgrade: boolean, installation: Installation): Promise<FolderWithTests | undefined> {
  return installModules(
    (locate, diagnostics) => loadFolderWithTests({ ...run, diagnostics }, locate),
    upgrade,
    installation,
    run.diagnostics,
  );
}

/** An interruption stops the downloads, and lets them clean up. */
function installing<T>(
  { context, interruption, hooks: { onNotice: note = () => {} }, diagnostics }: Run,
  reporter: Reporter | undefined,
  work: (installation: Installation) => Promise<T>,
): Promise<T | undefined> {
  return interruption.guard(async () => {
    reporter ??= { note, progress() {}, done() {} };
    const installation = await beginInstallation(context, reporter, interruption.stop, diagnostics);
    const result = installation && (await work(installation));
    if (interruption.stop.aborted) diagnostics.error("Interrupted", "Run the command again to finish.");
    return result;
  });
}

/** A module's own providers with their constraints, and the same for each module that it calls. */
export interface ProviderTree {
  readonly providers: readonly (readonly [source: string, constraints: string])[];
  readonly children: readonly (readonly [name: string, ProviderTree])[];
}

export async function providersInUse(run: Run): Promise<{ tree: ProviderTree; inState: string[] } | undefined> {
  const config = await loadConfiguration(run);
  const stored = config && (await readState(run));
  if (!stored) return undefined;
  const inState = new Set(Array.from(stored.state.objects.values(), ({ provider }) => provider.source));
  return { tree: treeOf(config), inState: [...inState] };
}

function treeOf(config: Config): ProviderTree {
  const own = providerRequirements({ ...config, children: new Map() });
  return {
    providers: Array.from(own, ([source, { constraints }]) => [source, normalConstraints(...constraints)]),
    children: Array.from(config.children, ([name, child]) => [name, treeOf(child)]),
  };
}

/** Without `names`, for all providers. The checksums come from their registries, unless a mirror is given. */
export function lockPlatforms(
  run: Run,
  names: readonly string[],
  wanted: readonly string[],
  mirror: { readonly folder?: string; readonly url?: string },
  reporter: Reporter,
): Promise<void> {
  const { context, diagnostics } = run;
  return installing(run, reporter, async (installation) => {
    const platforms = checkedPlatforms(run, wanted);
    const origin = await reporting("Cannot use -net-mirror.", undefined, diagnostics, async () => {
      if (mirror.folder) return folderMirror(resolve(context.directory, mirror.folder));
      return mirror.url ? networkMirror(mirror.url, installation.web) : originRegistry(installation);
    });
    const config = await loadConfiguration(run);
    if (!config) return;
    const all = providerRequirements(config);
    const sources = names.map((name) => {
      const source = parseProviderSource(name);
      if (source && all.has(source)) return source;
      return diagnostics.error(`Invalid provider: ${name}`, "The configuration does not use it.");
    });
    const chosen = new Map([...all].filter(([source]) => names.length === 0 || sources.includes(source)));
    if (origin && !diagnostics.hasErrors) await lockProviders(chosen, platforms, origin, installation, diagnostics);
  });
}

export function writeMirror(run: Run, folder: string, wanted: readonly string[], reporter: Reporter): Promise<void> {
  return installing(run, reporter, async (installation) => {
    const platforms = checkedPlatforms(run, wanted);
    const config = await loadConfiguration(run);
    if (!config || run.diagnostics.hasErrors) return;
    const target = resolve(run.context.directory, folder);
    await mirrorProviders(providerRequirements(config), platforms, target, installation, run.diagnostics);
  });
}

async function loadConfiguration(run: Run): Promise<Config | undefined> {
  const folder = await loadFolderWithTests(run);
  if (folder?.sources.size !== 0) return folder && withTestedModules(folder);
  return run.diagnostics.error("No configuration files", `${run.context.directory} holds no .tf or .tofu file.`);
}

function checkedPlatforms({ diagnostics }: Run, wanted: readonly string[]): string[] {
  for (const platform of wanted.filter((each) => !PLATFORM.test(each)))
    diagnostics.error(`Invalid platform: ${platform}`, "Write it as in linux_amd64 or darwin_arm64.");
  return wanted.length > 0 ? [...new Set(wanted)] : [THIS_PLATFORM];
}
