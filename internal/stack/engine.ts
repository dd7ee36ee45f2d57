// The engine of one call: gathered from a folder or from a saved plan, used under the lock, and let go.
import { createHash } from "node:crypto";
import type { Config, Policy } from "../config/module.ts";
import { prepareVariable } from "../config/variable-value.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { StandIns } from "../evaluator/context.ts";
import type { Graph } from "../evaluator/graph/graph.ts";
import type { Execution } from "../executor/execute.ts";
import { RecordedEvents } from "../executor/recorded-events.ts";
import type { FunctionContext } from "../lang/functions/context.ts";
import { learnObject, learnStored } from "../lifecycle/copies.ts";
import type { Listener } from "../plan/events.ts";
import { schemaOf, type Plan } from "../plan/plan.ts";
import { warningsAmong } from "../plan/warnings.ts";
import type { PlanRequest, PlanSettings } from "../planner/pass.ts";
import type { Policies } from "../policy/policies.ts";
import { Paces } from "../providers/pace.ts";
import { ProviderPool } from "../providers/pool.ts";
import type { StateStore } from "../state/backend.ts";
import type { Intent, State, StateObject } from "../state/state.ts";
import { identical } from "../values/equality.ts";
import { withMarks } from "../values/marks.ts";
import { SENSITIVE, type Value } from "../values/value.ts";
import { selectedWorkspace } from "./backend/current.ts";
import { compile, expressionContextOf } from "./compile.ts";
import { encryptionOf } from "./encryption/current.ts";
import { whileWatching } from "./interruption.ts";
import { loadFolder, loadSaved } from "./load.ts";
import { gatherPolicies, type RunPolicies } from "./policies.ts";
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
import { checkStateSize } from "./state-size.ts";
import { Inputs } from "./variables.ts";

interface Parts {
  readonly graph: Graph;
  /** Ephemeral ones included. */
  readonly variables: ReadonlyMap<string, Value>;
  /** Where they were set, unless they come from a saved plan. */
  readonly inputs?: Inputs;
  readonly origin: Pick<Plan, "sources" | "moduleDirectories" | "workspace" | "backend">;
  readonly providers: Pick<Providers, "packages" | "versions">;
  readonly standIns?: StandIns;
  readonly store: StateStore;
  readonly names: RegistryNames;
  readonly policies: RunPolicies;
  /** Links another configuration with the same providers. */
  readonly link?: (config: Config) => Promise<Graph | undefined>;
}

const digestOf = (content: Uint8Array): string => createHash("sha256").update(content).digest("hex");

function withDefaults(settings: Partial<PlanSettings>): PlanSettings {
  const { mode = "normal", targets = [], excludes = [], replace = [], refresh = true, defer = true } = settings;
  return { ...settings, mode, targets, excludes, replace, refresh, defer };
}

/** Plans and applies one configuration on one state, which it holds. Each phase gets providers of its own. */
export class Engine {
  #applied = false;

  constructor(
    private readonly run: Run,
    private parts: Parts,
  ) {
    const { context } = run;
    const { graph, variables, providers } = parts;
    // A provisioner may find a variable in its environment, though no expression refers to it.
    for (const [name, { sensitive, ephemeral }] of graph.root.module.variables) {
      const value = variables.get(name);
      if (value && (sensitive || ephemeral)) context.secrets.learn(withMarks(value, SENSITIVE));
    }
    learnStored(
      context.secrets,
      this.state.objects.values(),
      ({ provider, address }) =>
        providers.packages.get(provider.source)?.schema.resource(address.mode, address.type)?.block,
    );
  }

  /** As the engine names its providers. */
  get state(): State {
    const { store, names } = this.parts;
    return names.read(this.#applied ? store.writer.current : store.stored.state);
  }

  /** The provider calls that an earlier run began, and never saw the end of. */
  get unsettled(): readonly Intent[] {
    return this.parts.store.stored.unsettled;
  }

  /** Reports a plan that was made on another state, or with other versions of the providers. */
  accepts(plan: Plan): boolean {
    if (this.parts.store.stored.digest !== plan.stateDigest)
      this.run.diagnostics.error("Saved plan is stale", "The state has changed since this plan was made. Plan again.");
    return this.hasProvidersOf(plan);
  }

  hasProvidersOf(plan: Plan): boolean {
    const [{ providers }, { diagnostics }] = [this.parts, this.run];
    for (const [source, version] of plan.providerVersions) {
      const installed = providers.versions.get(source) ?? version;
      const detail = `It was made with ${source} ${version}, and ${installed} is installed.`;
      if (installed !== version) diagnostics.error("Saved plan is for another provider version", detail);
    }
    return !diagnostics.hasErrors;
  }

  /** Takes in a new file of the root module. All else stays as it was read, the answers to questions included. */
  async include(file: NewFile, itsVariables: Parts["variables"] = new Map()): Promise<boolean> {
    const variables = new Map([...this.parts.variables, ...itsVariables]);
    const added = await withFile(this.run, { ...this.parts, variables }, file);
    const graph = added && (await this.parts.link?.(added.config));
    if (graph) this.parts = { ...this.parts, graph, origin: added.origin, variables };
    return graph !== undefined && !this.run.diagnostics.hasErrors;
  }

  record(object: StateObject): void {
    const { store, names } = this.parts;
    names.writer(store.writer).record({ put: [object] });
  }

  async plan(settings: Partial<PlanSettings>): Promise<Plan | undefined> {
    const { graph, variables, inputs, origin, providers, store } = this.parts;
    const timestamp = new Date().toISOString().replace(/\.\d+/, "");
    const filesRead = new Map<string, string>();
    const onFileRead = (path: string, content: Uint8Array): void => void filesRead.set(path, digestOf(content));
    const { plan } = await import("../planner/plan.ts");
    const findings = await this.#phase(undefined, () =>
      this.examine(settings, plan, { planTimestamp: timestamp, onFileRead }),
    );
    const { mode } = withDefaults(settings);
    if (!findings) return undefined;
    const made: Plan = {
      ...findings,
      ...origin,
      mode,
      timestamp,
      filesRead,
      variables: new Map([...variables].filter(([name]) => !graph.root.module.variables.get(name)?.ephemeral)),
      providerVersions: providers.versions,
      stateDigest: this.#applied ? store.digest() : store.stored.digest,
      leftOut: new Set(),
      rootCauses: findings.rootCauses?.map((cause) => inputs?.located(cause) ?? cause),
      warnings: warningsAmong(this.run.diagnostics.all, findings.checks),
    };
    const { limit } = store;
    if (limit && !(await checkStateSize(made, limit, this.run.diagnostics))) return undefined;
    return this.run.context.mask.plan(await this.judge(made, onFileRead));
  }

  /** Adds the results of the policies that have not seen this plan yet. */
  async judge(plan: Plan, onFileRead?: FunctionContext["onFileRead"]): Promise<Plan> {
    const { fresh, files } = this.parts.policies;
    const policies = await this.#policies(fresh, { applying: false, planTimestamp: plan.timestamp, onFileRead });
    if (!policies) return plan;
    // The secrets of a saved plan were learnt by another run.
    const { secrets } = this.run.context;
    secrets.addCopies(plan.copies ?? []);
    for (const { before, after, provider, address } of plan.changes)
      learnObject(secrets, [before, after], schemaOf(plan.schemas, provider.source, address)?.block);
    return (await import("../policy/judge-plan.ts")).judgePlan(plan, policies, files);
  }

  async #policies(
    all: readonly Policy[],
    functions: Omit<FunctionContext, "directory" | "home">,
  ): Promise<Policies | undefined> {
    if (all.length === 0) return undefined;
    const { graph, variables, origin } = this.parts;
    const { Policies, policyScope } = await import("../policy/policies.ts");
    const context = expressionContextOf(this.run.context, origin.workspace, functions);
    return new Policies(
      all,
      policyScope(graph.root.module, (name) => variables.get(name), context),
    );
  }

  /** Lets a part of the planner look at the configuration and the state. It changes nothing. */
  async examine<T>(
    settings: Partial<PlanSettings>,
    look: (request: PlanRequest) => Promise<T>,
    functions: Pick<FunctionContext, "planTimestamp" | "onFileRead"> = {},
  ): Promise<T | undefined> {
    const [{ graph, variables, origin }, { context, interruption, diagnostics }] = [this.parts, this.run];
    const expressionContext = expressionContextOf(context, origin.workspace, { applying: false, ...functions });
    const signal = interruption.stop;
    const result = await this.#withProviders("plan", (providers) =>
      look({
        ...withDefaults(settings),
        graph,
        variables,
        expressionContext,
        providers,
        standIns: this.parts.standIns,
        diagnostics,
        state: this.state,
        listener: this.#listener,
        signal,
      }),
    );
    if (!signal.aborted) return result;
    return diagnostics.error("Interrupted", "The plan was not finished, and nothing was changed by it.");
  }

  apply(plan: Plan): Promise<Execution> {
    // Those that come from another stack got their values only once that was applied.
    this.parts = { ...this.parts, variables: new Map([...this.parts.variables, ...plan.variables]) };
    return this.#phase(plan, () => this.#execute(plan));
  }

  async #execute(plan: Plan): Promise<Execution> {
    const { graph, variables, store, names } = this.parts;
    const { context, parallelism, interruption, drain, diagnostics } = this.run;
    context.secrets.addCopies(plan.copies ?? []);
    const changedFiles = new Set<string>();
    const onFileRead = (path: string, content: Uint8Array): void => {
      if (plan.filesRead.has(path) && plan.filesRead.get(path) !== digestOf(content)) changedFiles.add(path);
    };
    const { execute } = await import("../executor/execute.ts");
    const functions = { applying: true, planTimestamp: plan.timestamp, onFileRead };
    const policies = await this.#policies(this.parts.policies.all, functions);
    const { broken } = store;
    const events = new RecordedEvents(store, this.#listener);
    this.#applied = true;
    const execution = await this.#withProviders(undefined, (providers) =>
      execute({
        plan,
        graph,
        variables,
        expressionContext: expressionContextOf(context, plan.workspace, functions),
        policies,
        providers,
        standIns: this.parts.standIns,
        keptOutputs: plan.keptOutputs,
        diagnostics,
        writer: names.writer(store.writer),
        listener: events.listener,
        parallelism,
        environment: context.environment,
        stop: AbortSignal.any([interruption.stop, broken, ...(drain ? [drain] : [])]),
        interrupted: interruption.stop,
        changedFiles,
      }),
    );
    await events.drain();
    if (broken.aborted) diagnostics.add(broken.reason as Diagnostic);
    if (interruption.stop.aborted)
      diagnostics.error("Interrupted", "What was finished is recorded. Apply again to do the rest.");
    return { ...execution, result: context.mask.result(execution.result) };
  }

  readonly #listener: Listener = (event) => this.run.hooks.onEvent?.(this.run.context.mask.event(event));

  #phase<T>(plan: Plan | undefined, work: () => Promise<T>): Promise<T> {
    return this.run.hooks.aroundPhase?.({ plan, objects: this.state.objects.size }, work) ?? work();
  }

  async #withProviders<T>(phase: "plan" | undefined, work: (providers: ProviderPool) => Promise<T>): Promise<T> {
    const { context, parallelism, isParallelismGiven, interruption } = this.run;
    const paces = phase === "plan" && !isParallelismGiven ? (context.shared?.paces ?? new Paces()) : undefined;
    const pool = new ProviderPool(this.parts.providers.packages, parallelism, phase, paces);
    // A provider that is asked to stop still answers, with what it has made so far. One that is closed does not.
    const [cancel, cutShort] = [(): void => void pool.interrupt(), (): void => void pool.close()];
    try {
      return await whileWatching(interruption.stop, cancel, () =>
        whileWatching(interruption.abort, cutShort, () => work(pool)),
      );
    } finally {
      await pool.close();
    }
  }
}

type Work<T> = (engine: Engine) => Promise<T>;

/** What is to be planned or applied. */
interface Loaded extends Pick<Parts, "variables" | "inputs" | "origin"> {
  readonly config: Config;
  readonly saved?: Plan;
  /** The policies of the `saved` plan have a new one to judge. */
  readonly plansAgain?: boolean;
}

/** One of the root module. */
export interface NewFile {
  readonly name: string;
  readonly text: string;
}

async function withFile(
  { context, diagnostics }: Run,
  { origin: known, variables }: Pick<Loaded, "origin" | "variables">,
  { name, text }: NewFile,
): Promise<Pick<Loaded, "origin" | "config"> | undefined> {
  const origin = { ...known, sources: new Map(known.sources).set(name, text) };
  const config = await loadSaved({ ...origin, variables }, context, diagnostics);
  return config && { config, origin };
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
