import { closeSync, fstatSync } from "node:fs";
import { isatty } from "node:tty";
import type { Call } from "../../internal/stack/stack.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The milliseconds after the second signal by which the process ends, whatever it is waiting for. */
const DEADLINE = 3500;

/** The reason of each signal. `throwIfAborted` throws it, so it is named as Node names its own. */
export class Interrupted extends Error {
  override readonly name = "AbortError";

  constructor(readonly signal: NodeJS.Signals) {
    super(`Interrupted by ${signal}`);
  }
}

/** At its exit Node restores the modes of its terminal, and aborts if that has gone. It passes over what is closed. */
function closeLostTerminal(): void {
  for (const fd of [0, 1, 2]) if (fstatSync(fd).isCharacterDevice() && !isatty(fd)) closeSync(fd);
}

/** Within `guard`, the first signal becomes `stop` and the second `abort`. Otherwise signals act as they always do. */
export function catchSignals(): Required<Pick<Call, "stop" | "abort" | "guard">> {
  const [stop, abort] = [new AbortController(), new AbortController()];
  let depth = 0;
  const listen = (method: "on" | "off"): void => SIGNALS.forEach((signal) => process[method](signal, hear));
  function hear(signal: NodeJS.Signals): void {
    if (signal === "SIGHUP") process.off("exit", closeLostTerminal).on("exit", closeLostTerminal);
    if (!stop.signal.aborted) return stop.abort(new Interrupted(signal));
    // A terminal that closes sends its hangup more than once, and nobody is left to mean it.
    if (signal === "SIGHUP") return;
    // Ink's listener comes after this one, and kills the process if it finds itself the only one left.
    process.nextTick(() => listen("off"));
    abort.abort(new Interrupted(signal));
    // A request to a silent server, or a command that will not end, would keep the process alive.
    setTimeout(() => process.exit(1), DEADLINE).unref();
  }
  return {
    stop: stop.signal,
    abort: abort.signal,
    async guard(work) {
      if (depth++ === 0) listen("on");
      try {
        return await work();
      } finally {
        if (--depth === 0) listen("off");
      }
    },
  };
}
