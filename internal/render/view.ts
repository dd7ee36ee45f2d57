import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Event } from "../plan/events.ts";
import type { Plan } from "../plan/plan.ts";
import type { ApplyResult } from "../plan/results.ts";
import type { StacksPlan } from "../plan/stacks-plan.ts";
import type { StackApplied } from "../plan/stacks.ts";
import type { StateOutput } from "../state/state.ts";

export type Write = (text: string) => void;

/** How a run speaks: as text for a person, or as a stream of JSON for a pipeline. */
export interface View {
  diagnostics(diagnostics: readonly Diagnostic[]): void;
  event(event: Event): void;
  plan(plan: Plan): void;
  /** The closing summary of an apply, whether it succeeded or not. */
  applied(result: ApplyResult, mode: Plan["mode"]): void;
  outputs(outputs: ReadonlyMap<string, StateOutput>): void;
  stacksPlan(plan: StacksPlan): Promise<void>;
  /** `errors` tells whether the run has any, perhaps of no stack. */
  stacksApplied(stacks: readonly StackApplied[], mode: Plan["mode"], errors: boolean): Promise<void>;
  /** Any other sentence. */
  note(text: string, stack?: string): void;
  /** Writes out whatever is still held back, and stops any timer. */
  close(): void;
}

const FLUSH_MILLISECONDS = 50;
const FLUSH_CHARACTERS = 1 << 16;

/** Joins many small writes into few, and holds none back for longer than a reader would notice. */
export class Batch {
  #text = "";
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly out: Write) {}

  write(text: string): void {
    this.#text += text;
    if (this.#text.length >= FLUSH_CHARACTERS) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), FLUSH_MILLISECONDS);
  }

  flush(): void {
    clearTimeout(this.#timer);
    const text = this.#text;
    [this.#text, this.#timer] = ["", undefined];
    if (text !== "") this.out(text);
  }
}
