// The live lines of a run: their state, and how it is drawn.
import { produce } from "immer";
import { objectId } from "../../addresses/resource.ts";
import { isAboutCall, type Activity, type Event } from "../../plan/events.ts";
import type { Plan } from "../../plan/plan.ts";
import { failureCause, failureText } from "../../render/failure.ts";
import { duration } from "../../render/progress.ts";
import { oneLine } from "../../render/prose.ts";
import { formatCount, shortened, span, type Line, type Size } from "../line.ts";

export interface Running {
  readonly activity: Activity;
  /** In milliseconds, on the caller's clock. */
  readonly since: number;
}

export interface ProgressState {
  /** By address, oldest first. */
  readonly running: Readonly<Record<string, Running>>;
  /** Operations that have ended in any way. */
  readonly ended: number;
  readonly skipped: number;
  readonly failures: readonly { readonly address: string; readonly cause: string }[];
}

export const NO_PROGRESS: ProgressState = { running: {}, ended: 0, skipped: 0, failures: [] };

export interface TimedEvent {
  readonly event: Event;
  readonly at: number;
}

/** Takes events in batches: one copy of the state for each would be slow with thousands running. */
export function advance(state: ProgressState, events: readonly TimedEvent[]): ProgressState {
  return produce(state, (draft) => {
    for (const { event, at } of events) {
      if (!isAboutCall(event)) continue;
      const address = objectId(event.address);
      if (event.type === "started") {
        draft.running[address] = { activity: event.activity, since: at };
        continue;
      }
      delete draft.running[address];
      if (event.activity !== "recheck") draft.ended++;
      if (event.type === "skipped") draft.skipped++;
      if (event.type === "failed")
        draft.failures.push({ address, cause: failureCause(failureText(event.diagnostics)) });
    }
  });
}

/** A replacement is two. A recheck is none, since it mostly finds nothing to do. */
export function operationCount({ operations, leftOut }: Plan): number {
  return operations.filter(({ kind, object }) => (kind === "write" || kind === "delete") && !leftOut.has(object!))
    .length;
}

export interface FrameInput {
  /** How many operations there are. Absent during a refresh, which finds its objects as it goes. */
  readonly total: number | undefined;
  readonly start: number;
  readonly now: number;
  readonly size: Size;
}

const MOST_RUNNING = 10;
const MOST_FAILURES = 3;
const WIDEST_BAR = 40;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

const VERBS: Readonly<Record<Activity, string>> = {
  refresh: "refreshing",
  import: "importing",
  read: "reading",
  create: "creating",
  update: "updating",
  delete: "deleting",
  recheck: "checking",
};

const FAILED = "  failed      ";

/** The totals, the latest failures, and what has been running longest. */
export function progressFrame(state: ProgressState, input: FrameInput): Line[] {
  const { now, size } = input;
  const failures = state.failures.slice(-MOST_FAILURES);
  const running = Object.entries(state.running);
  const shown = running.slice(0, Math.max(Math.min(MOST_RUNNING, size.rows - failures.length - 4), 0));
  return [
    [],
    totals(state, input),
    ...failures.map(({ address, cause }) => {
      const room = size.columns - FAILED.length;
      const name = `${shortened(oneLine(address), Math.floor(room / 2))}: `;
      return [span(FAILED, "danger"), span(name + shortened(cause, room - name.length))];
    }),
    ...shown.map(([address, { activity, since }]) => [
      span(`  ${VERBS[activity].padEnd(12)}`, activity === "delete" ? "danger" : "info"),
      span(shortened(oneLine(address), size.columns - 24)),
      span(`  ${elapsed(now - since)}`, "faint"),
    ]),
    ...(running.length > shown.length
      ? [[span(`  and ${formatCount(running.length - shown.length)} more`, "faint")]]
      : []),
  ];
}

const elapsed = (milliseconds: number): string => duration(Math.max(Math.floor(milliseconds / 1000), 0));

function totals({ ended, skipped, failures }: ProgressState, { total, start, now, size }: FrameInput): Line {
  const done = Math.min(ended, total ?? ended);
  const words = [
    span(total === undefined ? `${formatCount(done)} read` : `${formatCount(done)}/${formatCount(total)}`),
    ...(failures.length > 0 ? [span(`  ${formatCount(failures.length)} failed`, "danger")] : []),
    ...(skipped > 0 ? [span(`  ${formatCount(skipped)} skipped`, "changed")] : []),
    span(`  ${elapsed(now - start)}`, "faint"),
  ];
  if (total === undefined) {
    return [
      span(`${SPINNER[Math.floor((now - start) / 100) % SPINNER.length]} `, "info"),
      span("Refreshing  ", "strong"),
      ...words,
    ];
  }
  const width = Math.min(WIDEST_BAR, Math.floor(size.columns / 3));
  const filled = total === 0 ? width : Math.floor((width * done) / total);
  const bar = [
    span("█".repeat(filled), failures.length > 0 ? "danger" : "added"),
    span("░".repeat(width - filled), "faint"),
  ];
  return [span("Applying ", "strong"), ...bar, span(" "), ...words];
}
