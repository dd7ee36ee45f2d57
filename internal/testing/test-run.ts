// One run block: its plan or its apply, its assertions, and later the destroy of what it made.
import { formatPattern } from "../addresses/resource.ts";
import type { RunBlock } from "../config/tests/test-file.ts";
import { Diagnostics, isError, type Diagnostic } from "../diagnostics/diagnostic.ts";
import { buildGraph } from "../evaluator/graph/build.ts";
import { resourceNodeOf, type Graph } from "../evaluator/graph/graph.ts";
import type { Plan } from "../plan/plan.ts";
import { policyDiagnostics } from "../plan/policy-diagnostics.ts";
import { ProviderPool } from "../providers/pool.ts";
import { listed } from "../render/prose.ts";
import { inRounds } from "../stack/apply.ts";
import { expressionContextOf } from "../stack/compile.ts";
import { Engine } from "../stack/engine.ts";
import type { RunPolicies } from "../stack/policies.ts";
import type { Providers } from "../stack/providers.ts";
import { RegistryNames } from "../stack/registry-names.ts";
import type { Hooks, Run } from "../stack/run.ts";
import { emptyState, type CheckResult } from "../state/state.ts";
import { withMarks } from "../values/marks.ts";
import { NO_MARKS, NULL, objectValue, SENSITIVE, UNKNOWN, type Value } from "../values/value.ts";
import { checkAssertions, type Outcome } from "./assertions.ts";
import { Expectations } from "./expectations.ts";
import type { RunResult } from "./results.ts";
import { withoutImportsInto, withoutPreventDestroy } from "./rewrite.ts";
import { RunStandIns, type Substitutions } from "./stand-ins.ts";
import type { TestState } from "./test-state.ts";
import { variablesOf, type FileVariables, type RunVariables } from "./variables.ts";

/** A run block with its module, ready to be run. */
export interface CompiledRun {
  readonly block: RunBlock;
  readonly graph: Graph;
  readonly substitutions: Substitutions;
  readonly policies: RunPolicies;
}

/** What the runs of one file share. */
export interface Surroundings {
  readonly run: Run;
  readonly variables: FileVariables;
  /** The text of the configuration's files, for messages about its policies. */
  readonly sources: Plan["sources"];
  readonly providers: Pick<Providers, "packages" | "versions">;
}

interface Prepared extends RunVariables {
  readonly graph: Graph;
  readonly standIns: RunStandIns;
}

interface Finished extends Omit<Outcome, "isPartial" | "values"> {
  readonly plan?: Plan;
  readonly checks: readonly CheckResult[];
  readonly shown?: RunResult["shown"];
}

const NO_POLICIES: RunPolicies = { all: [], fresh: [], files: [] };

export class TestRun {
  /** What is wrong with the test file's own expressions. A mock's are evaluated only once a plan needs them. */
  readonly #mistakes = new Diagnostics();
  #prepared: Prepared | undefined;

  constructor(
    private readonly compiled: CompiledRun,
    private readonly state: TestState,
    private readonly surroundings: Surroundings,
  ) {}

  /** `beforeApply` is called once the run is sure to change its state. Its diagnostics are not masked yet. */
  async execute(beforeApply: () => void): Promise<Pick<RunResult, "status" | "diagnostics" | "shown">> {
    const { block } = this.compiled;
    const prepared = this.#prepare();
    if (!prepared) return { status: "error", diagnostics: this.#mistakes.all };
    const expectations = new Expectations(block, prepared.graph.root);
    const hooks: Hooks = {
      beforeApply: async (plan) => (this.#mistakes.hasErrors ? undefined : plan),
      aroundPhase: ({ plan }, work) => {
        expectations.begin(plan ? "apply" : "plan");
        if (plan) {
          this.state.noteImports(plan);
          beforeApply();
        }
        return work();
      },
    };
    const run = { ...this.surroundings.run, diagnostics: expectations, hooks };
    const engine = this.#engine(run, prepared, this.compiled.policies);
    const finished = await (block.command === "plan"
      ? this.#plan(run, engine, prepared)
      : this.#apply(run, engine, prepared));
    const said = [...this.#mistakes.all, ...expectations.conclude(finished?.checks ?? [], finished !== undefined)];
    if (run.interruption.stop.aborted) return { status: "skip", diagnostics: said.filter(isNoInterruption) };
    if (!finished || said.some(isError)) return { status: "error", diagnostics: said, shown: finished?.shown };

    const found = new Diagnostics();
    this.surroundings.variables.outputs.set(block.name, finished.outputs);
    const status = await this.#assert(finished, prepared, found);
    return { status, diagnostics: [...said, ...found.all], shown: finished.shown };
  }

  /** Destroys the objects of its state that it can see, with its own variables and providers. */
  async destroy(run: Run): Promise<void> {
    const prepared = this.#prepare();
    if (!prepared) return run.diagnostics.addAll(this.#mistakes.all);
    this.state.forgetImports();
    const { objects } = this.#view(prepared.graph).stored.state;
    if (![...objects.values()].some(({ address }) => address.mode === "managed")) return;
    const graph = buildGraph(withoutPreventDestroy(prepared.graph.root), new Diagnostics());
    await inRounds(run, this.#engine(run, { ...prepared, graph }, NO_POLICIES), { mode: "destroy" });
  }

  #prepare(): Prepared | undefined {
    if (this.#prepared) return this.#prepared;
    const [{ block, graph, substitutions }, { variables, providers }] = [this.compiled, this.surroundings];
    const own = variablesOf(block, graph.root.module, variables, this.#mistakes);
    if (this.#mistakes.hasErrors) return undefined;
    const standIns = new RunStandIns(substitutions, own.scope, providers.packages, this.#mistakes);
    standIns.checkTargets(graph.root);
    const modules = substitutions.modules.map(({ target }) => target);
    const overridden = modules.length > 0 ? buildGraph(withoutImportsInto(graph.root, modules), this.#mistakes) : graph;
    return this.#mistakes.hasErrors ? undefined : (this.#prepared = { ...own, graph: overridden, standIns });
  }

  #view(graph: Graph): ReturnType<TestState["viewOf"]> {
    return this.state.viewOf((address, writer) => {
      const provider = resourceNodeOf(graph, address)?.providerAddress ?? writer;
      return provider !== undefined && this.compiled.substitutions.choose(provider, address) !== undefined;
    });
  }

  #engine(run: Run, { graph, given, standIns }: Prepared, policies: RunPolicies): Engine {
    const { variables, sources, providers } = this.surroundings;
    const backend = { type: "test", config: {} };
    const origin = { sources, moduleDirectories: new Map(), workspace: variables.known.workspace, backend };
    const [store, names] = [this.#view(graph), new RegistryNames(emptyState(), new Map())];
    return new Engine(run, { graph, variables: given, origin, providers, standIns, store, names, policies });
  }

  async #plan({ diagnostics }: Run, engine: Engine, { graph }: Prepared): Promise<Finished | undefined> {
    const { planOptions, range } = this.compiled.block;
    const plan = await engine.plan(planOptions);
    // An expected failure can end the plan before it has begun, and then nothing is known.
    const blank = { changes: [], checks: [], outputs: outputsOf(graph, () => UNKNOWN), objects: new Map() };
    if (!plan) return diagnostics.hasErrors ? undefined : blank;
    const { changes, checks, deferred, unplanned, outputChanges, priorState } = plan;
    diagnostics.addAll([...unplanned.flatMap((each) => each.diagnostics), ...policyDiagnostics(plan)]);
    if (deferred.length > 0) {
      const names = listed(
        deferred.map(({ address }) => formatPattern(address)),
        10,
      );
      diagnostics.warn("Part of the plan is deferred", `These can be planned only after an apply: ${names}.`, range);
    }
    const planned = new Map(outputChanges.map(({ name, after }) => [name, after]));
    const outputs = outputsOf(graph, (name) => planned.get(name) ?? UNKNOWN);
    return { plan, changes, checks, outputs, objects: priorState.objects, shown: { plan, config: graph.root } };
  }

  async #apply(run: Run, engine: Engine, { graph }: Prepared): Promise<Finished | undefined> {
    const applied = await inRounds(run, engine, this.compiled.block.planOptions);
    if (!applied) return undefined;
    const { state, lastPlan: plan } = applied;
    const outputs = outputsOf(graph, (name) => state.outputs.get(name)?.value ?? NULL);
    // The next run goes on changing this state.
    const shown = {
      state: { ...state, objects: new Map(state.objects), outputs: applied.outputs },
      schemas: plan.schemas,
    };
    return { plan, changes: [], checks: state.checks, outputs, objects: state.objects, shown };
  }

  async #assert(
    finished: Finished,
    { graph, given, scope, standIns }: Prepared,
    found: Diagnostics,
  ): Promise<RunResult["status"]> {
    const [{ asserts, command, planOptions }, { run, providers: opened }] = [this.compiled.block, this.surroundings];
    const { timestamp: planTimestamp, keptOutputs } = finished.plan ?? {};
    const functions = { applying: command === "apply", planTimestamp };
    const expressionContext = expressionContextOf(run.context, this.surroundings.variables.known.workspace, functions);
    const providers = new ProviderPool(opened.packages, run.parallelism);
    const isPartial = planOptions.targets.length > 0 || planOptions.mode === "refresh-only";
    try {
      const assertions = { asserts, outer: scope, forTerraform: this.compiled.substitutions.file.forTerraform };
      return await checkAssertions(
        assertions,
        { ...finished, isPartial, values: standIns.appliedValues },
        { graph, variables: given, expressionContext, providers, keptOutputs, standIns },
        found,
      );
    } finally {
      await providers.close();
    }
  }
}

/** The engine's advice to apply again is not for a test. */
export const isNoInterruption = ({ summary }: Diagnostic): boolean => summary !== "Interrupted";

function outputsOf({ root }: Graph, valueOf: (name: string) => Value): Outcome["outputs"] {
  const { outputs } = root.module;
  return objectValue(
    Array.from(outputs, ([name, { sensitive }]) => [name, withMarks(valueOf(name), sensitive ? SENSITIVE : NO_MARKS)]),
  );
}
