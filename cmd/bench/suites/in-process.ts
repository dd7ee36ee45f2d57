// The suites that the command has no flag for. They open a stack in this process, with one of its parts replaced.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Diagnostics } from "../../../internal/diagnostics/diagnostic.ts";
import { replaceFile } from "../../../internal/platform/files/durable.ts";
import type { Provider } from "../../../internal/providers/provider.ts";
import { loadFolder } from "../../../internal/stack/load.ts";
import { requirementsOf, withProviders } from "../../../internal/stack/providers.ts";
import { DEFAULT_PARALLELISM, openStack, type StackOptions } from "../../../internal/stack/stack.ts";
import type { StateStore } from "../../../internal/state/backend.ts";
import { stringifyState } from "../../../internal/state/format/state-file.ts";
import { applyUpdate, draftOf } from "../../../internal/state/updates.ts";
import { environmentIn, medians, PLUGIN_DIR, report, scratch, type Files, type Sample } from "../measure.ts";
import { lines, linked } from "../workloads.ts";

async function initialised(files: Files): Promise<StackOptions> {
  const [directory, diagnostics] = [scratch(files), new Diagnostics()];
  const options = { directory, environment: environmentIn(directory) };
  await openStack(options).init({ pluginDirectories: [PLUGIN_DIR] }, { diagnostics });
  if (diagnostics.hasErrors) throw new Error(diagnostics.all[0]?.summary);
  return options;
}

/** Times a plan and its apply. */
async function applyInProcess(options: StackOptions): Promise<Sample> {
  const [began, diagnostics] = [performance.now(), new Diagnostics()];
  await openStack(options).applyInRounds({}, { diagnostics, parallelism: DEFAULT_PARALLELISM });
  if (diagnostics.hasErrors) throw new Error(diagnostics.all[0]?.summary);
  return { seconds: (performance.now() - began) / 1000, megabytes: 0 };
}

/** Keeps the state in memory, and writes it once when it is closed: the least that any apply must do. */
function withoutJournal({ stored, broken }: StateStore, path: string): StateStore {
  const draft = draftOf(stored.state);
  const nothing = async (): Promise<void> => {};
  return {
    stored,
    broken,
    writer: {
      current: stored.state,
      reset: nothing,
      flush: nothing,
      intend() {},
      record: (update) => applyUpdate(draft, update),
    },
    digest: () => "",
    close: async () => replaceFile(path, stringifyState({ ...draft, serial: 1 })),
  };
}

async function apply(files: Files, journalled: boolean): Promise<Sample> {
  const options = await initialised(files);
  const wrapStore = (store: StateStore): StateStore => withoutJournal(store, join(options.directory, "snapshot"));
  return applyInProcess(journalled ? options : { ...options, wrapStore });
}

/** Unlike `terraform_data`, these count as real objects, so each waits for the fsync of its intent. */
const PLUGIN: Files = { "main.tf": `resource "null_resource" "item" { count = 10000 }` };

export async function journal(): Promise<void> {
  for (const [name, files, rounds] of [
    ["built-in", linked(10_000), 7],
    ["plugin", PLUGIN, 3],
  ] as const) {
    const [bare, kept] = await medians([() => apply(files, false), () => apply(files, true)], rounds);
    report(
      `apply, 10,000 ${name} instances`,
      `one snapshot alone ${bare!.seconds.toFixed(2)} s`,
      `with the journal ${kept!.seconds.toFixed(2)} s`,
      `${((kept!.seconds / bare!.seconds - 1) * 100).toFixed(0)}% more`,
    );
  }
}

const CALL_MILLISECONDS = 100;

/** An instance is validated and planned, and then validated, planned and created by the apply. */
const CALLS = 5;

/** One shape is bound by `-parallelism`, and the other by its critical path. */
const SHAPES = [
  {
    name: "200 side by side",
    text: `resource "null_resource" "item" { count = 200 }`,
    calls: (200 * CALLS) / DEFAULT_PARALLELISM,
  },
  {
    name: "20 in a chain",
    text: lines(
      20,
      (n) => `resource "null_resource" "item${n}" { depends_on = [${n > 0 ? `null_resource.item${n - 1}` : ""}] }`,
    ),
    calls: 20 * CALLS,
  },
];

/** The real provider still does the work, and its answer is held back until the time is up. */
function slowed(provider: Provider): Provider {
  const slow =
    <Args extends unknown[], Answer>(call: (...args: Args) => Promise<Answer>) =>
    async (...args: Args): Promise<Answer> =>
      (await Promise.all([sleep(CALL_MILLISECONDS), call(...args)]))[1];
  provider.validateResource = slow(provider.validateResource.bind(provider));
  provider.plan = slow(provider.plan.bind(provider));
  provider.apply = slow(provider.apply.bind(provider));
  return provider;
}

/** Opens the installed providers through one stack, and gives them, slowed, to another. */
async function applySlowly(text: string): Promise<Sample> {
  const [options, diagnostics] = [await initialised({ "main.tf": text }), new Diagnostics()];
  const sample = await openStack(options).perform({ diagnostics }, (run) =>
    withProviders(run, async (opened) => {
      await opened.open(requirementsOf((await loadFolder(run))?.config), diagnostics);
      for (const found of opened.packages.values()) {
        const create = found.create.bind(found);
        found.create = () => slowed(create());
      }
      return applyInProcess({ ...options, providers: opened.packages });
    }),
  );
  return sample!;
}

export async function latency(): Promise<void> {
  for (const { name, text, calls } of SHAPES) {
    const { seconds } = (await medians([() => applySlowly(text)]))[0]!;
    const bound = (calls * CALL_MILLISECONDS) / 1000;
    const over = ((seconds / bound - 1) * 100).toFixed(0);
    report(
      `plan and apply at 100 ms a call, ${name}`,
      `${seconds.toFixed(2)} s`,
      `${over}% over the bound of ${bound} s`,
    );
  }
}
