// The one door to the engine: the command line, the public API, the benchmark and the tests all come in here.
// What a call needs is loaded when the call is made, so that opening a stack costs nothing.
import { join, resolve } from "node:path";
import type { ProviderSource } from "../addresses/provider.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Plan } from "../plan/plan.ts";
import type { PlanSettings } from "../planner/pass.ts";
import type { Codec } from "../platform/codec.ts";
import { homeOf } from "../platform/environment.ts";
import type { ProviderPackage } from "../providers/provider.ts";
import type { LockOwner, StateStore } from "../state/backend.ts";
import type { StateOutput } from "../state/state.ts";
import type { Storage } from "../state/storage.ts";
import { Secrets } from "../values/secrets.ts";
import type { Applied } from "./apply.ts";
import { folderFiles, memoryFiles } from "./files.ts";
import type { InitSettings } from "./install.ts";
import { Interruption, type InterruptionSource } from "./interruption.ts";
import { Masker } from "./masking.ts";
import type { Hooks, Run, RunContext, TestSelection } from "./run.ts";
import type { Ask, VariableSource } from "./variables.ts";

export type { Applied, Ask, Hooks, InitSettings, PlanSettings, Run, RunContext, VariableSource };

export const DEFAULT_PARALLELISM = 10;

export interface StackOptions extends Hooks, Pick<RunContext, "directory" | "environment" | "log"> {
  /** What `path.cwd` gives. The default is `directory`. */
  readonly startDirectory?: string;
  /** The configuration and the variables files by their relative paths, in place of the folder's. */
  readonly sources?: ReadonlyMap<string, string>;
  /** Holds the state, in place of the backend. */
  readonly storage?: Storage;
  /** Encrypts the state and saved plans, in place of what the configuration and `TF_ENCRYPTION` say. */
  readonly codec?: Codec;
  /** Stands between a plan or an apply and the locked state. Both stores are closed afterwards. */
  readonly wrapStore?: (store: StateStore) => StateStore;
  /** These take the place of installed providers. Whoever gives them closes them. */
  readonly providers?: ReadonlyMap<ProviderSource, ProviderPackage>;
}

/** What any call takes. A hook that is given here replaces the stack's. */
export interface Call extends Hooks, InterruptionSource {
  /** A call does nothing if these already hold an error. Pass them through `context.mask` before showing them. */
  readonly diagnostics: Diagnostics;
  /** From `newContext`. The default is a new one, so that no call goes by what an earlier one took for a secret. */
  readonly context?: RunContext;
  /** Later ones win, and all win over the environment and the folder's tfvars files. */
  readonly variables?: readonly VariableSource[];
  /** Their policies hold beside those of the root module. */
  readonly policyFolders?: readonly string[];
  readonly tests?: TestSelection;
  /** A local state file, in place of the backend. */
  readonly stateFile?: string;
  /** As `out` and `backup` of `StateOptions`. */
  readonly stateOut?: string;
  readonly backup?: string;
  readonly lock?: boolean;
  readonly lockTimeoutMilliseconds?: number;
  readonly lockOwner?: LockOwner;
  /** An apply begins nothing more, but lets what is under way finish. */
  readonly drain?: AbortSignal;
  readonly parallelism?: number;
}

/** It touches nothing until a call is made. */
export const openStack = (options: StackOptions): Stack => new Stack(options);

/**
 * A root module with its variables and its state. Each call reads the folder anew, and has let go of the lock and of
 * its plugins when it returns. One that gives nothing has said why in its diagnostics, or was refused by `beforeApply`.
 */
export class Stack {
  readonly #running = new Map<Interruption, Promise<unknown>>();
  #closed = false;

  constructor(private readonly options: StackOptions) {}

  /** For a caller that must mask texts of its own, with the secrets that its call comes to know. */
  newContext(secrets = new Secrets()): RunContext {
    const { directory, startDirectory = directory, environment, log } = this.options;
    const dataDirectory = environment.TF_DATA_DIR || ".terraform";
    const cacheDirectory = resolve(
      directory,
      environment.XDG_CACHE_HOME || join(homeOf(environment), ".cache"),
      "cairn",
    );
    const mask = new Masker(secrets);
    return {
      directory,
      startDirectory,
      dataDirectory,
      cacheDirectory,
      environment,
      secrets,
      mask,
      passwords: new Set(),
      encryption: {},
      log,
    };
  }

  /** Installs modules and providers, and sets up the backend. Tells whether there was a configuration to do it for. */
  init(settings: InitSettings, call: Call): Promise<boolean | undefined> {
    return this.perform(call, async (run) => (await import("./install.ts")).init(run, settings));
  }

  validate(call: Call): Promise<void> {
    return this.perform(call, async (run) => (await import("./validate.ts")).validate(run));
  }

  /** A plan may leave some objects unplanned. Their errors are in the plan, and not in the call's diagnostics. */
  plan(settings: Partial<PlanSettings>, call: Call): Promise<Plan | undefined> {
    const { generateConfigOut: path } = settings;
    return this.perform(call, async (run) =>
      path !== undefined
        ? (await import("./generate-config.ts")).planGenerating(run, settings, path)
        : (await import("./with-engine.ts")).withFolder(run, "plan", settings.mode, (engine) => engine.plan(settings)),
    );
  }

  /** Refuses a plan that is stale. A plan keeps no ephemeral variable, so the call must give those again. */
  apply(plan: Plan, call: Call): Promise<Applied | undefined> {
    return this.perform(call, async (run) => (await import("./apply.ts")).applyPlan(run, plan));
  }

  /** Plans and applies under one lock, until nothing is deferred. */
  applyInRounds(settings: Partial<PlanSettings>, call: Call): Promise<Applied | undefined> {
    return this.perform(call, async (run) => (await import("./apply.ts")).applyInRounds(run, settings));
  }

  /** Whatever in them is a copy of a secret is marked as sensitive. */
  outputs(call: Call): Promise<ReadonlyMap<string, StateOutput> | undefined> {
    return this.perform(call, async (run) => (await import("./state-access.ts")).readOutputs(run));
  }

  /** Makes any call. The rarer ones, such as those of `state-edits.ts`, are functions that take a `Run`. */
  async perform<T>(call: Call, work: (run: Run) => Promise<T>): Promise<T | undefined> {
    const { diagnostics, variables = [], stateFile, parallelism = DEFAULT_PARALLELISM } = call;
    if (this.#closed) diagnostics.error("The stack is closed", "Open it again to go on with it.");
    if (diagnostics.hasErrors) return undefined;
    const { directory, sources, storage, codec, wrapStore, providers = new Map() } = this.options;
    const { onEvent, onNotice, ask, beforeApply, aroundPhase } = { ...this.options, ...call };
    const lock = {
      lock: call.lock ?? true,
      timeoutMilliseconds: call.lockTimeoutMilliseconds ?? 0,
      owner: call.lockOwner,
    };
    const interruption = new Interruption(call);
    try {
      const result = work({
        context: call.context ?? this.newContext(),
        diagnostics,
        files: sources ? memoryFiles(sources) : folderFiles(directory),
        variables,
        policyFolders: call.policyFolders ?? [],
        tests: call.tests ?? {},
        packages: providers,
        state: { file: stateFile, out: call.stateOut, backup: call.backup, storage, codec, wrap: wrapStore, lock },
        parallelism,
        isParallelismGiven: call.parallelism !== undefined,
        interruption,
        drain: call.drain,
        hooks: { onEvent, onNotice, ask, beforeApply, aroundPhase },
      });
      this.#running.set(interruption, result);
      return await result;
    } finally {
      this.#running.delete(interruption);
      interruption.release();
    }
  }

  /** Stops the calls that are under way, and waits until they have saved what they did. Later calls are refused. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const interruption of this.#running.keys()) interruption.requestStop();
    await Promise.allSettled(this.#running.values());
  }
}
