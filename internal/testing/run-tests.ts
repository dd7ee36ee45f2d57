// `cairn test`, and `cairn test -cleanup`.
import { whileWatching } from "../stack/interruption.ts";
import type { Run } from "../stack/run.ts";
import { destroyAll, FileRun } from "./file-run.ts";
import { worstStatus, type FileResult, type SuiteResult, type TestListener } from "./results.ts";
import { closeStateFile, openLeftovers, originOf, type Origin, type StateFile } from "./state-files.ts";
import { withSuite, type Suite } from "./suite.ts";
import { TestRun } from "./test-run.ts";
import { TestState } from "./test-state.ts";

export interface TestSettings {
  /** Keep each run's plan or state in its result. */
  readonly verbose?: boolean;
}

const STOPPING = "Waiting for what is under way, and then destroying what the test made. Interrupt again to leave it.";

/** Never reads or writes the folder's own state. */
export async function runTests(
  run: Run,
  settings: TestSettings,
  listener: TestListener = {},
): Promise<SuiteResult | undefined> {
  const { interruption, hooks, diagnostics } = run;
  for (const file of await openLeftovers(run)) await closeStateFile(run, file, "later", diagnostics);
  return withSuite(run, async (suite) => {
    listener.found?.(suite.files.map(({ file }) => file));
    const tell = (): void => hooks.onNotice?.(STOPPING);
    const files = await interruption.guard(() =>
      whileWatching(interruption.stop, tell, () =>
        runFiles(suite, run.parallelism, settings.verbose ?? false, listener),
      ),
    );
    if (interruption.stop.aborted) diagnostics.error("Interrupted", "The tests were not finished.");
    return { status: interruption.stop.aborted ? "error" : worstStatus(files), files };
  });
}

/** Files that only plan or mock run side by side. One that changes real things runs alone, since others may read them. */
async function runFiles(suite: Suite, width: number, verbose: boolean, listener: TestListener): Promise<FileResult[]> {
  let barrier: Promise<unknown> = Promise.resolve();
  let sideBySide: Promise<unknown>[] = [];
  const started = suite.files.map((compiled) => {
    const alone = compiled.changesRealThings;
    const turn = Promise.all([barrier, ...(alone ? sideBySide : [sideBySide.at(-width) ?? barrier])]);
    const { runs, result } = new FileRun(compiled, suite.surroundingsOf(compiled), verbose).start(turn);
    if (alone) [barrier, sideBySide] = [result.then(() => suite.providers.forgetConfigured()), []];
    else sideBySide.push(result);
    return { path: compiled.file.path, runs, result };
  });
  const ended = Promise.allSettled([barrier, ...started.map(({ result }) => result)]);
  try {
    for (const { path, runs, result } of started) {
      listener.fileBegan?.(path);
      for (const each of runs) {
        const run = await each;
        listener.runEnded?.(path, run);
      }
      const file = await result;
      listener.fileEnded?.(file);
    }
  } finally {
    await ended;
  }
  return Promise.all(started.map(({ result }) => result));
}

/** Destroys what earlier tests have left, with the runs that made it. Tells how many states there were. */
export async function cleanUp(run: Run): Promise<number> {
  const { interruption, diagnostics } = run;
  const files = await openLeftovers(run);
  const left = files.flatMap((file) => {
    const origin = originOf(file.store.stored.state);
    return origin ? [{ ...file, origin }] : [];
  });
  await interruption.guard(async () => {
    try {
      if (left.length > 0) await withSuite(run, (suite) => destroyLeftovers(run, suite, left));
    } finally {
      for (const file of files) await closeStateFile(run, file, "cleanup", diagnostics);
    }
  });
  return left.length;
}

async function destroyLeftovers(
  run: Run,
  suite: Suite,
  left: readonly (StateFile & { origin: Origin })[],
): Promise<void> {
  const applied = left.flatMap(({ path, store, origin }) => {
    const file = suite.files.find((each) => each.file.path === origin.file);
    const runs = file?.runs.filter(({ block }) => origin.runs.includes(block.name)) ?? [];
    if (!file || runs.length === 0) {
      const detail = `It was "${origin.runs.at(-1)}" of ${origin.file}. Put that back, or run: cairn destroy -state=${JSON.stringify(path)}`;
      return run.diagnostics.error("The run that made these objects is gone", detail) ?? [];
    }
    const [state, surroundings] = [new TestState(store), suite.surroundingsOf({ ...file, changesRealThings: true })];
    for (const [name, outputs] of origin.outputs) surroundings.variables.outputs.set(name, outputs);
    return runs.map((compiled) => ({
      name: compiled.block.name,
      run: new TestRun(compiled, state, surroundings),
      state,
      position: file.runs.indexOf(compiled),
    }));
  });
  await destroyAll(
    applied.sort((a, b) => a.position - b.position),
    run,
  );
}
