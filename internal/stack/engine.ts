// The engine of one call, which puts a plan and an apply together.
import type { Config, Policy } from "../config/module.ts";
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
import { sha256 } from "../platform/files/digest.ts";
import type { Policies } from "../policy/policies.ts";
import { Paces } from "../providers/pace.ts";
import { ProviderPool } from "../providers/pool.ts";
import type { StateStore } from "../state/backend.ts";
import type { Intent, State, StateObject } from "../state/state.ts";
import { withMarks } from "../values/marks.ts";
import { SENSITIVE, type Value } from "../values/value.ts";
import { expressionContextOf } from "./compile.ts";
import { whileWatching } from "./interruption.ts";
import { loadSaved } from "./load.ts";
import type { RunPolicies } from "./policies.ts";
import type { Providers } from "./providers.ts";
import type { RegistryNames } from "./registry-names.ts";
import type { Run } from "./run.ts";
import { checkStateSize } from "./state-size.ts";
import type { Inputs } from "./variables.ts";

export interface Parts {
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
    const onFileRead = (path: string, content: Uint8Array): void => void filesRead.set(path, sha256(content));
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

  async apply(plan: Plan): Promise<Execution> {
    // Those that come from another stack got their values only once that was applied.
    this.parts = { ...this.parts, variables: new Map([...this.parts.variables, ...plan.variables]) };
    return this.#phase(plan, () => this.#execute(plan));
  }

  async #execute(plan: Plan): Promise<Execution> {
    const { execute } = await import("../executor/execute.ts");
    const { graph, variables, store, names } = this.parts;
    const { context, parallelism, interruption, drain, diagnostics } = this.run;
    context.secrets.addCopies(plan.copies ?? []);
    const changedFiles = new Set<string>();
    const onFileRead = (path: string, content: Uint8Array): void => {
      if (plan.filesRead.has(path) && plan.filesRead.get(path) !== sha256(content)) changedFiles.add(path);
    };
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

/** One of the root module. */
export interface NewFile {
  readonly name: string;
  readonly text: string;
}

export async function withFile(
  { context, diagnostics }: Run,
  { origin: known, variables }: Pick<Parts, "origin" | "variables">,
  { name, text }: NewFile,
): Promise<{ config: Config; origin: Parts["origin"] } | undefined> {
  const origin = { ...known, sources: new Map(known.sources).set(name, text) };
  const config = await loadSaved({ ...origin, variables }, context, diagnostics);
  return config && { config, origin };
}
