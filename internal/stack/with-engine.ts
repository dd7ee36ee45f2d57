// Gathers an engine from a folder or from a saved plan, lends it under the lock, and lets go of it.
import type { Config } from "../config/module.ts";
import { prepareVariable } from "../config/variable-value.ts";
import type { Graph } from "../evaluator/graph/graph.ts";
import type { Plan } from "../plan/plan.ts";
import { identical } from "../values/equality.ts";
import { selectedWorkspace } from "./backend/current.ts";
import { compile } from "./compile.ts";
import { encryptionOf } from "./encryption/current.ts";
import { Engine, withFile, type NewFile, type Parts } from "./engine.ts";
import { loadFolder, loadSaved } from "./load.ts";
import { gatherPolicies } from "./policies.ts";
import { requirementsOf, withProviders, type Providers } from "./providers.ts";
import { RegistryNames } from "./registry-names.ts";
import type { Run } from "./run.ts";
import {
  backendSettings,
  locateState,
  stateFileSettings,
  withLockedState,
  type StateLocation,
} from "./state-access.ts";
import { Inputs } from "./variables.ts";

type Work<T> = (engine: Engine) => Promise<T>;

/** What is to be planned or applied. */
interface Loaded extends Pick<Parts, "variables" | "inputs" | "origin"> {
  readonly config: Config;
  readonly saved?: Plan;
  /** The policies of the `saved` plan have a new one to judge. */
  readonly plansAgain?: boolean;
}

/** `operation` is what the lock tells others. `complete` may add a file to what the folder holds. */
export function withFolder<T>(
  run: Run,
  operation: string,
  mode: Plan["mode"] | undefined,
  work: Work<T>,
  complete?: (config: Config) => NewFile | undefined,
): Promise<T | undefined> {
  return withProviders(run, async (providers) => {
    await providers.startLocked();
    const loaded = await readFolder(run, mode);
    if (!loaded) return undefined;
    const file = complete?.(loaded.config);
    const added = file ? await withFile(run, loaded, file) : loaded;
    return added && withEngine(run, operation, { ...loaded, ...added }, providers, work);
  });
}

async function readFolder(run: Run, mode: Plan["mode"] | undefined): Promise<Loaded | undefined> {
  const { context, state, hooks, diagnostics } = run;
  const folder = await loadFolder(run);
  if (!folder) return undefined;
  const { config, inputs, sources, moduleDirectories, workspace } = folder;
  // A destroy needs no configuration file. Anything else would take their absence for a wish to destroy.
  if (sources.size === 0 && mode !== "destroy") {
    const detail = `${context.directory} has no .tf or .tofu file. Write one, or name another folder: cairn -chdir=FOLDER COMMAND. If the last file was removed on purpose, "cairn destroy" removes what it managed.`;
    return diagnostics.error("No configuration files", detail);
  }
  inputs.reportUndeclared(config.module, diagnostics);
  const backend = state.file === undefined ? backendSettings(run, config) : stateFileSettings(state.file);
  const ask = diagnostics.hasErrors ? undefined : hooks.ask;
  const variables = await inputs.complete(config.module.variables.values(), ask, diagnostics);
  if (!backend || diagnostics.hasErrors || !(await encryptionOf(run, folder))) return undefined;
  return { config, variables, inputs, origin: { sources, moduleDirectories, workspace, backend } };
}

/** Refuses a plan that no longer fits the state, the workspace or the providers. */
export function withSavedPlan<T>(run: Run, plan: Plan, work: Work<T>): Promise<T | undefined> {
  return withProviders(run, async (providers) => {
    const loaded = await readSaved(run, plan);
    const ifItFits: Work<T | undefined> = async (engine) => (engine.accepts(plan) ? work(engine) : undefined);
    return loaded && withEngine(run, "apply", loaded, providers, ifItFits);
  });
}

/** For a new plan from the configuration, the variables and the policies of an old one, on the state as it is now. */
export function withSourcesOf<T>(run: Run, plan: Plan, work: Work<T>): Promise<T | undefined> {
  return withProviders(run, async (providers) => {
    const loaded = await readSaved(run, plan);
    const { sources, moduleDirectories, workspace, backend } = plan;
    const origin = { sources, moduleDirectories, workspace, backend };
    const ifItFits: Work<T | undefined> = async (engine) => (engine.hasProvidersOf(plan) ? work(engine) : undefined);
    return loaded && withEngine(run, "apply", { ...loaded, origin, plansAgain: true }, providers, ifItFits);
  });
}

async function readSaved(run: Run, plan: Plan): Promise<Loaded | undefined> {
  const { context, files, variables, hooks, diagnostics } = run;
  if (plan.workspace !== selectedWorkspace(context)) {
    const detail = `Run "cairn workspace select ${plan.workspace}" first.`;
    return diagnostics.error("The plan is for another workspace", detail);
  }
  const config = await loadSaved(plan, context, diagnostics);
  const encryption = config && (await encryptionOf(run));
  if (!encryption) return undefined;
  if (config.module.encryption?.targets.has("state") && !encryption.state) {
    const detail =
      "Its configuration has a method for the state, and this folder has none. Apply it where it was made.";
    return diagnostics.error("The plan is for an encrypted state", detail);
  }
  const declared = [...config.module.variables.values()];
  const inputs = encryption.inputs ?? new Inputs(variables, files, context.environment, diagnostics);
  // These are the ephemeral ones, and those that hold a passphrase or a password.
  const notKept = declared.filter(({ name }) => !plan.variables.has(name));
  const givenAgain = await inputs.complete(notKept, hooks.ask, diagnostics);
  for (const variable of declared.filter(({ name }) => plan.variables.has(name) && inputs.isSetByCall(name))) {
    const now = prepareVariable(variable, inputs.given(variable, diagnostics));
    const then = prepareVariable(variable, plan.variables.get(variable.name));
    if (now.kind !== "problem" && then.kind !== "problem" && identical(now, then)) continue;
    const detail = `The plan was made with another value for "${variable.name}".`;
    diagnostics.error("Cannot change a variable of a saved plan", detail);
  }
  if (diagnostics.hasErrors) return undefined;
  return { config, variables: new Map([...plan.variables, ...givenAgain]), origin: plan, saved: plan };
}

async function stateToUse(run: Run, { backend, workspace }: Parts["origin"]): Promise<StateLocation | undefined> {
  const [location, { out }] = [await locateState(run, backend, workspace), run.state];
  if (out === undefined) return location;
  await (await import("./state-copies.ts")).copyState(run, location, out);
  return run.diagnostics.hasErrors ? undefined : locateState(run, stateFileSettings(out));
}

async function withEngine<T>(
  run: Run,
  operation: string,
  { config, variables, inputs, origin, saved, plansAgain }: Loaded,
  providers: Providers,
  work: Work<T>,
): Promise<T | undefined> {
  const graph = await compile(config, providers, run.diagnostics);
  if (!graph) return undefined;
  const gathered = await gatherPolicies(run, config.module, providers, { workspace: origin.workspace, saved });
  const policies = plansAgain ? { ...gathered, fresh: gathered.all } : gathered;
  if (run.diagnostics.hasErrors) return undefined;
  // Those that are not running yet start while the state is locked and read. One of many stacks may wait long for its turn.
  const isQueued = saved && run.context.upstream;
  for (const { provider } of isQueued ? [] : graph.resources.values())
    providers.packages.get(provider.source)?.warmUp?.();
  const location = await stateToUse(run, origin);
  return withLockedState(run, location, operation, async (locked) => {
    const store = run.state.wrap?.(locked) ?? locked;
    const { state } = store.stored;
    if (!(await providers.open(requirementsOf(config, state), run.diagnostics))) return undefined;
    const names = new RegistryNames(state, requirementsOf(config));
    const link = (other: Config): Promise<Graph | undefined> => compile(other, providers, run.diagnostics);
    const result = await work(
      new Engine(run, { graph, variables, inputs, origin, providers, store, names, policies, link }),
    );
    if (store !== locked) await store.close(run.diagnostics);
    return result;
  });
}
