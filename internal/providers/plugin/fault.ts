export type FaultKind = "start" | "crash" | "hang" | "response" | "call" | "unsupported";

/** The plugin failed, and not the thing that it was asked to do. The message completes "The provider ...". */
export class Fault extends Error {
  constructor(
    readonly kind: FaultKind,
    message: string,
    /** What the process last wrote, where that may explain it. */
    readonly output: string = "",
  ) {
    super(message);
  }

  describe(provider: string, withOutput: boolean = true): string {
    const sentence = `The provider ${provider} ${this.message}.`;
    return withOutput && this.output !== "" ? `${sentence} It wrote:\n\n${this.output}` : sentence;
  }
}

/** The connection failed under a call. Only the owner of the process can tell why. */
export class Disconnected extends Error {}

export const FAULT_SUMMARIES: Readonly<Record<FaultKind, string>> = {
  start: "Provider failed to start",
  crash: "Provider crashed",
  hang: "Provider stopped answering",
  response: "Provider sent an invalid response",
  call: "Provider call failed",
  unsupported: "Provider does not support this",
};
