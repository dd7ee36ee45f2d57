// `cairn worker`: serves one queue until it is told to end.
import { join } from "node:path";
import type { Client } from "@temporalio/client";
import type { BundleOptions } from "@temporalio/worker";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { Activity, type Connection, type Worker } from "./activity.ts";
import { Checkouts } from "./checkouts.ts";
import type { Activities, Attempt, Ended, Tasks } from "./history.ts";
import type { Place } from "./place.ts";
import { cannotConnect, Sdk, type Temporal } from "./sdk.ts";
import { newRunId, openPlace, RunStore, StoreError } from "./store.ts";
import { TemporaryFolder } from "./temporary-folder.ts";

export interface WorkerOptions extends Omit<Worker, "place" | "checkouts"> {
  readonly temporal: Temporal;
  readonly store: string;
  readonly queue: string;
  /** How many stacks it works on at once. */
  readonly slots: number;
}

export async function serve(options: WorkerOptions, diagnostics: Diagnostics): Promise<void> {
  const { temporal, queue, drain, log } = options;
  const sdk = Sdk.find(temporal, "worker", diagnostics);
  const settings = sdk?.settings(temporal, diagnostics);
  const place = settings && (await checkedPlace(options, diagnostics));
  if (!sdk || !settings || !place) return;
  const { Runtime, DefaultLogger, NativeConnection, Worker: TemporalWorker } = sdk.load("@temporalio/worker");
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger("WARN", ({ message }) => log(`Temporal: ${message}`)),
    telemetryOptions: { logging: { filter: { core: "ERROR", other: "ERROR" }, forward: {} } },
  });
  const { namespace } = settings;
  const kept = await TemporaryFolder.removeAbandoned(options);
  const checkouts = new Checkouts();
  let connection;
  try {
    connection = await NativeConnection.connect(settings.options);
    const client = new (sdk.load("@temporalio/client").Client)({ connection, namespace });
    const worker = await TemporalWorker.create({
      connection,
      namespace,
      taskQueue: queue,
      activities: activitiesOf({ ...options, place, checkouts }, sdk, client),
      maxConcurrentActivityTaskExecutions: options.slots,
      // Heartbeats carry the progress, and bring a cancellation back.
      maxHeartbeatThrottleInterval: "500 ms",
      stickyQueueScheduleToStartTimeout: "3 s",
      // An apply that drains takes as long as its slowest operation.
      shutdownGraceTime: "7 days",
      workflowsPath: join(temporal.folders[0], "workflow.js"),
      bundlerOptions: { webpackConfigHook: (config) => withPackagesOf(sdk, config) },
    });
    const running = worker.run();
    const shutDown = (): void => {
      log("Ending once the operations under way have finished. Interrupt again to stop at once.");
      worker.shutdown();
    };
    if (drain.aborted) shutDown();
    else drain.addEventListener("abort", shutDown);
    log(`Serving the queue ${queue} at ${settings.options.address}, with the store ${place.name}.`);
    for (const path of kept)
      log(`An earlier worker left ${path}. It stays, since it may hold a rescue file or a journal.`);
    await running;
  } catch (error) {
    cannotConnect(settings, error, diagnostics);
  } finally {
    checkouts.close();
    await connection?.close().catch(() => {});
  }
}

/** A worker that cannot use the store would fail every task that it takes. */
async function checkedPlace(options: WorkerOptions, diagnostics: Diagnostics): Promise<Place | undefined> {
  try {
    const probe = new RunStore(await openPlace(options.store, options), newRunId());
    await probe.create();
    await probe.get(await probe.put(new Uint8Array()));
    await probe.remove();
    return probe.place;
  } catch (error) {
    if (!(error instanceof StoreError)) throw error;
    return diagnostics.error("Cannot use the store", `${error.message}.`);
  }
}

type WebpackConfig = Parameters<NonNullable<BundleOptions["webpackConfigHook"]>>[0];

/** The SDK adds its runtime to the workflow, and looks for that beside the workflow's file. */
function withPackagesOf(sdk: Sdk, config: WebpackConfig): WebpackConfig {
  const folders = sdk.requireFrom("@temporalio/worker").resolve.paths("@temporalio/workflow") ?? [];
  return { ...config, resolve: { ...config.resolve, modules: [...(config.resolve?.modules ?? []), ...folders] } };
}

function activitiesOf(worker: Worker, sdk: Sdk, client: Client): Activities {
  const { Context } = sdk.requireFrom("@temporalio/worker")(
    "@temporalio/activity",
  ) as typeof import("@temporalio/activity");
  const { ActivityCancelledError, ActivityNotFoundError } = sdk.load("@temporalio/client");
  const connect = (): Connection => {
    const context = Context.current();
    const { taskToken, workflowExecution } = context.info;
    const cancelled = new AbortController();
    // The SDK also cancels a task that has timed out, and such a one must finish what it has under way.
    context.cancellationSignal.addEventListener("abort", () => {
      if (context.cancellationDetails?.cancelRequested) cancelled.abort();
    });
    return {
      run: workflowExecution?.workflowId ?? "",
      cancelled: cancelled.signal,
      report: (said) => context.heartbeat(said),
      // The SDK's own heartbeat does not tell whether it arrived.
      heartbeat: (said) =>
        client.activity.heartbeat(taskToken, said).then(
          () => "go on",
          (error: unknown) => {
            if (error instanceof ActivityCancelledError) return "cancel";
            return error instanceof ActivityNotFoundError ? "not yours" : Promise.reject(error);
          },
        ),
    };
  };
  const activity =
    <Name extends keyof Tasks>(name: Name) =>
    (attempt: Attempt, task: Tasks[Name][0]): Promise<Ended<Tasks[Name][1]>> =>
      new Activity(name, attempt, worker, connect()).perform(task);
  return {
    read: activity("read"),
    plan: activity("plan"),
    check: activity("check"),
    apply: activity("apply"),
    clean: () => new RunStore(worker.place, connect().run).remove(),
  };
}
