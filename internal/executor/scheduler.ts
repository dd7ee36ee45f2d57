import { setImmediate } from "node:timers/promises";
import TinyQueue from "tinyqueue";
import type { ObjectOperation, Operation } from "../plan/plan.ts";
import type { Gate } from "../plan/rollouts.ts";
import { getOrAdd } from "../values/maps.ts";

/** Operations that share a limit of their own: those of one provider configuration. */
export interface Lane {
  readonly capacity: number;
}

/** An operation, and how far the ones before it have come. */
interface Task<T extends Operation = Operation> {
  readonly operation: T;
  readonly position: number;
  readonly followers: Task[];
  /** How many of the operations before it have not ended. */
  awaited: number;
  /** Set once it has failed or must be skipped. `because` is the address to blame, unless the run was stopped. */
  blocked?: { readonly because: string | undefined };
}

type ObjectTask = Task<Operation & ObjectOperation>;

const hasWork = (task: Task): task is ObjectTask => task.operation.kind !== "barrier";
const taskQueue = (): TinyQueue<ObjectTask> => new TinyQueue<ObjectTask>([], (a, b) => a.position - b.position);

interface LaneQueue {
  running: number;
  /** Ready, but the lane is full. */
  readonly parked: TinyQueue<ObjectTask>;
}

export interface Worker {
  /** Gives nothing when it succeeds, and otherwise the address to blame. Calls `widened` if its lane has grown. */
  perform(operation: ObjectOperation, widened: () => void): Promise<string | undefined>;
  /** `because` is absent when the run was stopped. */
  skip(operation: ObjectOperation, because: string | undefined): void;
  laneOf(operation: ObjectOperation): Lane | undefined;
  /** Whether the next batch of a rollout may begin, whatever has failed. It is asked once for each, in turn. */
  opens(gate: Gate): boolean;
}

/** Work that never waits would otherwise keep signals, timers and the screen from running. */
const YIELD_EVERY_MILLISECONDS = 30;

/** Runs a graph of operations. Of those that are ready, the first in the list starts first. */
export class Scheduler {
  readonly #tasks: readonly Task[];
  readonly #ready = taskQueue();
  readonly #lanes = new Map<Lane, LaneQueue>();
  /** The slots that are taken. */
  #busy = 0;
  /** How many of the ready operations are kept for slots that are yielding to the event loop. */
  #reserved = 0;
  #onIdle = (): void => {};
  #lastYield = performance.now();
  #crash?: { error: unknown };

  constructor(
    operations: readonly Operation[],
    private readonly worker: Worker,
    private readonly parallelism: number,
    private readonly stop: AbortSignal,
  ) {
    this.#tasks = operations.map((operation, position) => ({
      operation,
      position,
      followers: [],
      awaited: operation.after.length,
    }));
    for (const task of this.#tasks) for (const at of task.operation.after) this.#tasks[at]!.followers.push(task);
  }

  /** After a bug in one operation the others under way still finish, and record their results. */
  async run(): Promise<void> {
    this.#release(this.#tasks.filter(({ awaited }) => awaited === 0));
    if (this.#busy > 0) await new Promise<void>((resolve) => (this.#onIdle = resolve));
    if (this.#crash) throw this.#crash.error;
  }

  /** Barriers and what is skipped take no time, so all that is ready is known before the next start. */
  #release(freed: Task[]): void {
    for (const task of freed) {
      const { gate } = task.operation;
      if (gate && this.worker.opens(gate)) task.blocked = undefined;
      if (hasWork(task)) {
        if (!task.blocked) {
          this.#ready.push(task);
          continue;
        }
        this.worker.skip(task.operation, task.blocked.because);
      }
      finish(task, freed);
    }
    while (this.#busy < this.parallelism && this.#reserved < this.#ready.length) void this.#useSlot();
  }

  /** A slot is not tied to an operation: whichever is first when the slot comes up takes it. */
  async #useSlot(): Promise<void> {
    this.#busy++;
    while (this.#reserved < this.#ready.length) {
      if (performance.now() - this.#lastYield > YIELD_EVERY_MILLISECONDS) {
        this.#reserved++;
        await setImmediate();
        this.#reserved--;
        this.#lastYield = performance.now();
      }
      await this.#runInLane(this.#ready.pop()!);
    }
    if (--this.#busy === 0) this.#onIdle();
  }

  async #runInLane(task: ObjectTask): Promise<void> {
    const lane = this.worker.laneOf(task.operation);
    if (!lane) return this.#release(await this.#perform(task));

    const queue = getOrAdd(this.#lanes, lane, () => ({ running: 0, parked: taskQueue() }));
    if (queue.running >= lane.capacity) return queue.parked.push(task);
    queue.running++;
    const freed = await this.#perform(task, () => this.#release(unpark(lane, queue)));
    queue.running--;
    this.#release([...freed, ...unpark(lane, queue)]);
  }

  async #perform(task: ObjectTask, widened = (): void => {}): Promise<Task[]> {
    const { operation } = task;
    if (this.stop.aborted || this.#crash) {
      this.worker.skip(operation, undefined);
      task.blocked = { because: undefined };
    } else {
      const because = await this.worker.perform(operation, widened).catch((error: unknown) => {
        this.#crash ??= { error };
        return operation.object;
      });
      if (because !== undefined) task.blocked = { because };
    }
    return finish(task, []);
  }
}

/** Adds to `freed` the tasks that waited only for this one. */
function finish({ followers, blocked }: Task, freed: Task[]): Task[] {
  for (const follower of followers) {
    if (blocked && follower.blocked?.because === undefined) follower.blocked = blocked;
    if (--follower.awaited === 0) freed.push(follower);
  }
  return freed;
}

/** As many of those that wait for a lane as it has room for. */
function unpark({ capacity }: Lane, { running, parked }: LaneQueue): Task[] {
  return Array.from({ length: Math.min(capacity - running, parked.length) }, () => parked.pop()!);
}
