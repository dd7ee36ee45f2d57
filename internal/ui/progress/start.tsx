import type { Event } from "../../plan/events.ts";
import type { Plan } from "../../plan/plan.ts";
import { isPrompting } from "../../platform/processes/terminal.ts";
import { isQuiet } from "../../render/progress.ts";
import { renderEvent } from "../../render/text/events.ts";
import { footer, Lines, terminalSize } from "../screen.tsx";
import { advance, NO_PROGRESS, operationCount, progressFrame, type TimedEvent } from "./frame.ts";

export interface ProgressView {
  event(event: Event): void;
  /** Puts a line above the live ones. */
  note(text: string): void;
  /** Takes the live lines away. What has ended stays on the screen. */
  stop(): Promise<void>;
}

const FRAME_MILLISECONDS = 100;

/** Follows an apply, or without a plan a refresh. It reads no keys, so Ctrl-C stays a signal. */
export function startProgress({ color, plan }: { readonly color: boolean; readonly plan?: Plan }): ProgressView {
  const [total, start] = [plan && operationCount(plan), performance.now()];
  const screen = footer(isPrompting);
  // A fault in drawing must not end an apply.
  screen.failed.catch(() => undefined);
  const pending: TimedEvent[] = [];
  let state = NO_PROGRESS;

  function flushEvents(): void {
    const events = pending.splice(0);
    state = advance(state, events);
    const lasting = events.filter(({ event }) => plan && event.type !== "started" && !isQuiet(event));
    if (lasting.length > 0) screen.print(lasting.map(({ event }) => renderEvent(event, { color })).join(""));
  }

  const timer = setInterval(() => {
    flushEvents();
    const size = terminalSize();
    const lines = progressFrame(state, { total, start, now: performance.now(), size });
    screen.show(<Lines lines={lines} columns={size.columns} color={color} />);
  }, FRAME_MILLISECONDS).unref();

  return {
    event: (event) => void pending.push({ event, at: performance.now() }),
    note: (text) => screen.print(`${text}\n`, "urgent"),
    async stop() {
      clearInterval(timer);
      flushEvents();
      screen.close();
    },
  };
}
