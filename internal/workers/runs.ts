// Beginning a run on workers, and finding one again.
import type { Client } from "@temporalio/client";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { CAIRN_VERSION } from "../diagnostics/version.ts";
import type { StacksPlan } from "../plan/stacks-plan.ts";
import type { LinkedStack } from "../plan/stacks.ts";
import { findStacks } from "../repository/find.ts";
import type { Checkout, CommonCall } from "../repository/open.ts";
import { plannedOutputs } from "../repository/outputs.ts";
import type { Selected } from "../repository/repository.ts";
import { schedule, withDownstream } from "../repository/select.ts";
import type { StacksSettings } from "../repository/tasks.ts";
import { inParallel } from "../state/backends/object-journal.ts";
import { Follower } from "./follower.ts";
import { DEFAULT_QUEUE, queueOf, WORKFLOW, type Memo, type Planned, type RunInput, type Summary } from "./history.ts";
import { openKey } from "./keys.ts";
import { putPlan } from "./plans.ts";
import { sendRequest } from "./request.ts";
import { cannotConnect, Sdk, type Settings, type Temporal } from "./sdk.ts";
import { isRunId, newRunId, openPlace, RunStore, StoreError } from "./store.ts";
import { Watcher } from "./watcher.ts";

/** Each takes about 20 of the 51,200 events that Temporal allows a history, in each round. */
const MOST_STACKS = 1000;

/** What is to be done: with the stacks that were selected, or with a saved plan. */
export type Job = Pick<RunInput, "kind"> &
  ({ readonly settings: StacksSettings; readonly found: Selected } | { readonly saved: StacksPlan });

/** A connection to Temporal. Its methods give nothing after an error. */
export class Runs {
  private constructor(
    private readonly client: Client,
    private readonly settings: Settings,
    private readonly checkout: Checkout,
  ) {}

  static async connect(temporal: Temporal, checkout: Checkout, diagnostics: Diagnostics): Promise<Runs | undefined> {
    const sdk = Sdk.find(temporal, "command", diagnostics);
    const settings = sdk?.settings(temporal, diagnostics);
    if (!sdk || !settings) return undefined;
    const { Client, Connection } = sdk.load("@temporalio/client");
    try {
      // gRPC would wait for up to two minutes before it tries a server that was away.
      const connection = await Connection.connect({
        ...settings.options,
        channelArgs: { "grpc.max_reconnect_backoff_ms": 2000 },
      });
      return new Runs(new Client({ connection, namespace: settings.namespace }), settings, checkout);
    } catch (error) {
      return cannotConnect(settings, error, diagnostics);
    }
  }

  get address(): string {
    return this.settings.options.address;
  }

  async start(job: Job, place: string, call: CommonCall): Promise<Follower | undefined> {
    const { checkout, client } = this;
    const { stacks, taking, ...rest } =
      "saved" in job ? this.#ofSaved(job.saved) : ofSelection(job.found, job.settings);
    if (taking.length > MOST_STACKS)
      return call.diagnostics.error(
        "Too many stacks",
        `A run on workers takes at most ${MOST_STACKS}. Choose some with -stack or -changed.`,
      );
    const others = findStacks(checkout, new Diagnostics())?.map(({ definition }) => definition.directory) ?? [];
    const queues = taking.map(queueOf);
    const taskQueue = queues.includes(DEFAULT_QUEUE) ? DEFAULT_QUEUE : (queues[0] ?? DEFAULT_QUEUE);
    let plain: RunStore | undefined;
    try {
      plain = new RunStore(await openPlace(place, checkout), newRunId());
      const sent = await sendRequest(checkout, taking, others, plain, call);
      if (!sent) return undefined;
      const { contents, store } = sent;
      const saved = "saved" in job ? await putSaved(job.saved, store) : undefined;
      const named = stacks.map((stack) => ({ ...stack, variables: undefined, backendConfig: undefined }));
      const input: RunInput = { ...rest, kind: job.kind, contents, stacks: named, saved };
      const memo: Memo = { store: plain.place.name, input: await plain.putJson({ input, queues }) };
      await client.workflow.start(WORKFLOW, { workflowId: plain.run, taskQueue, args: [input], memo: { ...memo } });
      return this.#follower(input, queues, store, call);
    } catch (error) {
      // A workflow that began after all finds nothing to work on.
      await plain?.remove().catch(() => {});
      return this.#report(error, call);
    }
  }

  /** Of a run whose store has been emptied, only the summary is left. The default `place` is the one that began it. */
  async attach(id: string, place: string | undefined, call: CommonCall): Promise<Follower | Summary | undefined> {
    const { diagnostics } = call;
    const unknown = (): undefined =>
      diagnostics.error(
        `There is no run ${id}`,
        `Temporal at ${this.address} has none of that ID in the namespace ${this.settings.namespace}. A run prints its ID as it begins.`,
      );
    if (!isRunId(id)) return unknown();
    try {
      const handle = this.client.workflow.getHandle(id);
      const { status, memo } = await handle.describe();
      if (status.name === "COMPLETED") return (await handle.result()) as Summary;
      const { store: itsPlace, input: digest } = memo as unknown as Memo;
      const plain = new RunStore(await openPlace(place ?? itsPlace, this.checkout), id);
      if (status.name !== "RUNNING") {
        await plain.remove();
        return diagnostics.error(
          `The run was ${status.name.toLowerCase().replace("_", " ")}`,
          "What it finished is recorded in the states.",
        );
      }
      const { input, queues } = await plain.getJson<{ input: RunInput; queues: string[] }>(digest);
      const { version, keys } = input.contents;
      if (version !== CAIRN_VERSION)
        return diagnostics.error("The run is another version's", `Attach to it with cairn ${version}.`);
      const where = { ...this.checkout, variables: call.variables };
      const key =
        keys === undefined ? undefined : await openKey(await plain.getJson(keys), undefined, where, diagnostics);
      if (diagnostics.hasErrors) return undefined;
      await handle.signal("attached");
      return this.#follower(input, queues, plain.withKey(key), call);
    } catch (error) {
      return error instanceof Error && error.name === "WorkflowNotFoundError" ? unknown() : this.#report(error, call);
    }
  }

  close(): Promise<void> {
    return this.client.connection.close();
  }

  #follower(input: RunInput, queues: readonly string[], store: RunStore, call: CommonCall): Follower {
    const watcher = new Watcher(this.client, store.run, queues, (text) => call.onNotice?.(text));
    return new Follower(input, store, watcher, this.checkout.shared.passwords, call);
  }

  /** A saved plan keeps no backend settings from `cairn.hcl`, and the queue may have changed since. */
  #ofSaved({ mode, stacks: all }: StacksPlan): Part {
    const present = new Map(
      findStacks(this.checkout, new Diagnostics())?.map(({ definition }) => [definition.name, definition]),
    );
    const stacks = all.map(({ stack }) => {
      const { backendConfig, queue } = present.get(stack.name) ?? stack;
      return { ...stack, backendConfig, queue };
    });
    const taking = stacks.filter((_, at) => all[at]?.status === "planned" || all[at]?.status === "stored");
    return { stacks, taking, settings: { mode, refresh: true, defer: true }, selected: [], dependents: [] };
  }

  #report(error: unknown, { diagnostics }: CommonCall): undefined {
    if (error instanceof StoreError) return diagnostics.error("Cannot use the store", `${error.message}.`);
    return cannotConnect(this.settings, error, diagnostics);
  }
}

/** `taking` are the stacks that a worker will open. */
type Part = Pick<RunInput, "stacks" | "settings" | "selected" | "dependents"> & {
  readonly taking: readonly LinkedStack[];
};

function ofSelection({ stacks, selected }: Selected, settings: StacksSettings): Part {
  const downstream = settings.mode === "destroy" ? [...withDownstream(selected, stacks)] : [];
  const dependents = downstream.filter((name) => !selected.has(name));
  const names = new Set([...schedule(stacks, selected).map(({ stack }) => stack.name), ...dependents]);
  return {
    stacks,
    taking: stacks.filter(({ name }) => names.has(name)),
    settings,
    selected: [...selected],
    dependents,
  };
}

function putSaved({ stacks }: StacksPlan, store: RunStore): Promise<Planned[]> {
  return inParallel(stacks, async ({ stack: { name }, ...each }): Promise<Planned> => {
    if (each.status !== "planned") return { name, ...each };
    return {
      name,
      after: each.after,
      status: "planned",
      ...(await putPlan(store, name, each.plan, plannedOutputs(each.plan, []))),
    };
  });
}
