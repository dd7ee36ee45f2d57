// A command's view of a workflow. It waits out a server or a worker that is away, and says so.
import { setTimeout as sleep } from "node:timers/promises";
import type { Client, WorkflowExecutionDescription, WorkflowHandle } from "@temporalio/client";
import type { Entry, Log, Said } from "./history.ts";
import { wordsOf } from "./sdk.ts";

const DEADLINE_MILLISECONDS = 5000;
/** A worker that has nothing to do asks again after a minute. */
const POLLER_LIVES_MILLISECONDS = 75_000;

/** Values of Temporal's enums. */
const [WORKFLOW_QUEUE, STATE_SCHEDULED] = [1, 1];

export class Watcher {
  /** The workflow's log so far. */
  readonly entries: Entry[] = [];
  /** What the attempts under way have said. */
  underWay: readonly Said[] = [];
  /** Another command may be following too. */
  attached = false;
  /** Temporal's word for how it ended, once it has. */
  closed: string | undefined;
  /** No worker answers for the workflow, and none has one of its tasks. */
  isUnattended = false;
  readonly handle: WorkflowHandle;
  #historyLength = 0;
  #unanswered = 0;
  #lookedAt = 0;
  readonly #missing = new Set<string>();

  constructor(
    private readonly client: Client,
    id: string,
    /** Those of the run's stacks. */
    private readonly queues: readonly string[],
    private readonly notice: (text: string) => void,
  ) {
    this.handle = client.workflow.getHandle(id);
  }

  /** One look, which changes nothing if the server does not answer. */
  async look(): Promise<void> {
    const description = await this.call(() => this.handle.describe());
    if (!description) return;
    const { status, historyLength, taskQueue, raw } = description;
    if (status.name !== "RUNNING") return void (this.closed = status.name.toLowerCase().replace("_", " "));
    const pending = raw.pendingActivities ?? [];
    const started = pending.filter(({ state }) => state !== STATE_SCHEDULED);
    await this.#lookForWorkers(description);
    if (historyLength !== this.#historyLength) {
      const asked = this.client.withDeadline(Date.now() + DEADLINE_MILLISECONDS, () =>
        this.handle.query<Log, [number]>("log", this.entries.length),
      );
      const log = await asked.catch(() => undefined);
      this.#unanswered = log ? 0 : this.#unanswered + 1;
      // The first may have gone to a worker that has just died.
      if (log || this.#unanswered > 1) this.#say(taskQueue, log === undefined);
      if (log) [this.#historyLength, this.attached] = [historyLength, log.attached];
      for (const entry of log?.entries ?? []) this.entries.push(entry);
    }
    this.isUnattended = this.#missing.has(taskQueue) && started.length === 0;
    const { payloadConverter } = this.client.options.loadedDataConverter;
    this.underWay = started.flatMap(
      ({ heartbeatDetails }) =>
        heartbeatDetails?.payloads?.map((each) => payloadConverter.fromPayload<Said>(each)) ?? [],
    );
  }

  /** Gives nothing if the server does not answer. */
  async call<T>(request: () => Promise<T>): Promise<T | undefined> {
    try {
      const answer = await this.client.withDeadline(Date.now() + DEADLINE_MILLISECONDS, request);
      if (this.#missing.delete("")) this.notice("Temporal answers again.");
      return answer;
    } catch (error) {
      if (error instanceof Error && error.name === "WorkflowNotFoundError") return void (this.closed ??= "ended");
      if (!this.#missing.has("")) this.notice(`Temporal does not answer (${wordsOf(error)}). Waiting for it.`);
      this.#missing.add("");
      await sleep(500);
      return undefined;
    }
  }

  /** At first on every queue of the run, and later on those where a task waits. A busy worker still asks for workflows. */
  async #lookForWorkers({ raw, taskQueue }: WorkflowExecutionDescription): Promise<void> {
    if (Date.now() - this.#lookedAt < DEADLINE_MILLISECONDS) return;
    const waiting = (raw.pendingActivities ?? []).flatMap(({ state, activityOptions }) =>
      state === STATE_SCHEDULED ? (activityOptions?.taskQueue?.name ?? []) : [],
    );
    const others = [...waiting, ...this.#missing].filter((name) => name !== "" && name !== taskQueue);
    const names = new Set(this.#lookedAt === 0 ? this.queues : others);
    this.#lookedAt = Date.now();
    const { workflowService, options } = this.client;
    for (const name of names) {
      const request = { namespace: options.namespace, taskQueue: { name }, taskQueueType: WORKFLOW_QUEUE };
      const answer = await this.call(() => workflowService.describeTaskQueue(request));
      const isLive = answer?.pollers.some(
        ({ lastAccessTime }) => Date.now() - 1000 * Number(lastAccessTime?.seconds) < POLLER_LIVES_MILLISECONDS,
      );
      if (answer) this.#say(name, !isLive);
    }
  }

  #say(queue: string, isMissing: boolean): void {
    if (!isMissing) return void this.#missing.delete(queue);
    if (!this.#missing.has(queue))
      this.notice(
        `No worker serves the queue ${queue}. Waiting for one: start it with "cairn worker -queue=${queue}" and the same -temporal and -store.`,
      );
    this.#missing.add(queue);
  }
}
