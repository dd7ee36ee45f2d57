// One test file: its runs in their order, and then the cleanup.
import type { TestFile } from "../config/tests/test-file.ts";
import { LOCAL_PATH } from "../config/tree.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { Interruption } from "../stack/interruption.ts";
import type { Run } from "../stack/run.ts";
import { getOrAdd } from "../values/maps.ts";
import { worstStatus, type FileResult, type RunResult } from "./results.ts";
import { closeStateFile, createStateFile, recordOrigin, type StateFile } from "./state-files.ts";
import { isNoInterruption, TestRun, type CompiledRun, type Surroundings } from "./test-run.ts";
import { TestState } from "./test-state.ts";
import { nameIn, referencesOf } from "./variables.ts";

export interface CompiledFile {
  readonly file: TestFile;
  readonly runs: readonly CompiledRun[];
  /** Otherwise it only plans or mocks: it needs no state on disk and no cleanup, and can run beside others. */
  readonly changesRealThings: boolean;
}

export interface Applying {
  readonly name: string;
  readonly run: TestRun;
  readonly state: TestState;
}

/** Runs share a state if they have one `state_key`, or have none and run one module. */
function stateKeyOf({ block: { stateKey, module }, graph }: CompiledRun): string {
  if (stateKey !== undefined) return stateKey;
  return !module ? "" : LOCAL_PATH.test(module.source) ? `./${graph.root.module.directory}` : module.source;
}

export class FileRun {
  readonly #states = new Map<string, TestState>();
  readonly #files: StateFile[] = [];
  readonly #applied: Applying[] = [];
  #hasEnded = false;

  constructor(
    private readonly compiled: CompiledFile,
    private readonly surroundings: Surroundings,
    private readonly verbose: boolean,
  ) {}

  /** Begins each run once `turn` has come and those that it waits for have ended. */
  start(turn: Promise<unknown>): { runs: Promise<RunResult>[]; result: Promise<FileResult> } {
    const started: { readonly compiled: CompiledRun; readonly result: Promise<RunResult> }[] = [];
    for (const compiled of this.compiled.runs) {
      const awaited = started.filter(this.#mustPrecede(compiled)).map(({ result }) => result);
      started.push({ compiled, result: Promise.all([turn, ...awaited]).then(() => this.#execute(compiled)) });
    }
    const runs = started.map(({ result }) => result);
    return { runs, result: this.#finish(turn, runs) };
  }

  #mustPrecede(later: CompiledRun): (earlier: { readonly compiled: CompiledRun }) => boolean {
    if (!later.block.parallel) return () => true;
    const used = new Set(
      referencesOf(this.compiled.file, later.block).flatMap((each) => (each.root === "run" ? [nameIn(each)] : [])),
    );
    return ({ compiled }) =>
      !compiled.block.parallel || used.has(compiled.block.name) || stateKeyOf(compiled) === stateKeyOf(later);
  }

  async #execute(compiled: CompiledRun): Promise<RunResult> {
    const { name, command } = compiled.block;
    const { run: call, variables } = this.surroundings;
    const skipped: RunResult = { name, status: "skip", diagnostics: [], milliseconds: 0 };
    if (this.#hasEnded || call.interruption.stop.aborted) return skipped;
    const began = Date.now();
    const state = getOrAdd(this.#states, stateKeyOf(compiled), () => new TestState());
    const run = new TestRun(compiled, state, this.surroundings);
    const beforeApply = (): void => {
      if (!this.#applied.some((each) => each.run === run)) this.#applied.push({ name, run, state });
      const runs = this.#applied.flatMap((each) => (each.state === state ? [each.name] : []));
      if (state.store) recordOrigin(state.store, { file: this.compiled.file.path, runs, outputs: variables.outputs });
    };
    const faults = new Diagnostics();
    if (command === "apply" && this.compiled.changesRealThings && !state.store) await this.#keepOnDisk(state, faults);
    const result = faults.hasErrors
      ? ({ status: "error", diagnostics: faults.all, shown: undefined } as const)
      : await call.interruption.unlessAborted(run.execute(beforeApply));
    if (!result) return skipped;
    if (result.status === "error") this.#hasEnded = true;
    const [diagnostics, shown] = [
      call.context.mask.diagnostics(result.diagnostics),
      this.verbose ? result.shown : undefined,
    ];
    return { name, status: result.status, diagnostics, shown, began, milliseconds: Date.now() - began };
  }

  async #keepOnDisk(state: TestState, diagnostics: Diagnostics): Promise<void> {
    const file = await createStateFile(this.surroundings.run, diagnostics);
    if (file) this.#files.push(file);
    state.store = file?.store;
  }

  /** The cleanup follows however the runs end, even on an exception. */
  async #finish(turn: Promise<unknown>, results: readonly Promise<RunResult>[]): Promise<FileResult> {
    const [{ file, changesRealThings }, { run }] = [this.compiled, this.surroundings];
    const diagnostics = new Diagnostics();
    await Promise.allSettled([turn, ...results]);
    try {
      if (changesRealThings) await destroyAll(this.#applied, { ...run, diagnostics });
    } finally {
      for (const each of this.#files) await closeStateFile(run, each, "own", diagnostics);
    }
    const runs = await Promise.all(results);
    const status = diagnostics.hasErrors ? "error" : worstStatus(runs);
    return { path: file.path, status, runs, diagnostics: run.context.mask.diagnostics(diagnostics.all) };
  }
}

/** The latest first, since it may use what earlier runs made. Only a second interruption stops it. */
export async function destroyAll(applied: readonly Applying[], run: Run): Promise<void> {
  const { abort } = run.interruption;
  const interruption = new Interruption({ abort });
  const stuck = new Set<TestState>();
  try {
    for (const each of applied.toReversed()) {
      if (abort.aborted || stuck.has(each.state)) continue;
      const diagnostics = new Diagnostics();
      await interruption.unlessAborted(each.run.destroy({ ...run, diagnostics, interruption, hooks: {} }));
      if (diagnostics.hasErrors) stuck.add(each.state);
      // The runs have given the configuration's warnings already.
      run.diagnostics.addAll(diagnostics.all.filter((said) => said.severity === "error" && isNoInterruption(said)));
    }
  } finally {
    interruption.release();
  }
}
