import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { printable } from "../../diagnostics/safe-text.ts";
import { eventInStack, type Event } from "../../plan/events.ts";
import type { Plan } from "../../plan/plan.ts";
import type { ApplyResult } from "../../plan/results.ts";
import type { StacksPlan } from "../../plan/stacks-plan.ts";
import type { StackApplied } from "../../plan/stacks.ts";
import type { StateOutput } from "../../state/state.ts";
import { isQuiet, Progress } from "../progress.ts";
import { Batch, type View, type Write } from "../view.ts";
import { renderDiagnostics, type Consolidation } from "./diagnostic.ts";
import { renderApplied, renderEvent, renderProgress } from "./events.ts";
import { planText } from "./plan.ts";
import { paint, type Style } from "./style.ts";
import { renderOutputs } from "./value.ts";

export interface TextOptions {
  readonly out: Write;
  /** Gets the errors and the warnings. */
  readonly err: Write;
  readonly style: Style;
  /** One line for each change, in the plan and as it is applied. */
  readonly concise: boolean;
  readonly consolidate?: Consolidation;
}

/** Speaks to a person. Only events are ever held back, so a question may follow any other call. */
export class TextView implements View {
  readonly #out: Batch;
  readonly #progress: Progress;
  /** A failure's diagnostics come with its event, and may come again when the run ends. */
  readonly #reported = new WeakSet<Diagnostic>();
  /** They wait for the end, where the lines of other resources cannot bury them. */
  #failures: Diagnostic[] = [];

  constructor(private readonly options: TextOptions) {
    this.#out = new Batch(options.out);
    this.#progress = new Progress((call, seconds) => this.#out.write(renderProgress(call, seconds, options.style)));
  }

  diagnostics(diagnostics: readonly Diagnostic[]): void {
    const fresh = [...new Set([...this.#failures, ...diagnostics])].filter((each) => !this.#reported.has(each));
    this.#failures = [];
    this.#out.flush();
    for (const diagnostic of fresh) this.#reported.add(diagnostic);
    if (fresh.length > 0) this.options.err(renderDiagnostics(fresh, this.options.style, this.options.consolidate));
  }

  event(given: Event): void {
    const event = eventInStack(given);
    this.#progress.follow(event);
    if (event.type === "failed") this.#failures.push(...event.diagnostics);
    if (isQuiet(event)) return;
    const routine = event.type === "started" || (event.type === "finished" && event.activity === "read");
    if (!(routine && this.options.concise)) this.#out.write(renderEvent(event, this.options.style));
  }

  plan(plan: Plan): void {
    for (const text of planText(plan, this.options)) this.#out.write(text);
    this.diagnostics(plan.unplanned.flatMap(({ diagnostics }) => diagnostics));
  }

  applied(result: ApplyResult, mode: Plan["mode"]): void {
    this.diagnostics([]);
    this.#say(renderApplied(result, mode, this.options.style));
  }

  outputs(outputs: ReadonlyMap<string, StateOutput>): void {
    const { style } = this.options;
    if (outputs.size > 0) this.#say(`\n${paint(style, "bold", "Outputs:")}\n\n${renderOutputs(outputs, style)}`);
  }

  async stacksPlan(plan: StacksPlan): Promise<void> {
    for (const text of (await import("./stacks.ts")).stacksPlanText(plan, this.options)) this.#out.write(text);
    this.diagnostics([]);
  }

  async stacksApplied(stacks: readonly StackApplied[], mode: Plan["mode"], errors: boolean): Promise<void> {
    this.diagnostics([]);
    this.#say((await import("./stacks.ts")).stacksAppliedText(stacks, mode, errors, this.options.style));
  }

  note(text: string): void {
    this.#say(`${printable(text)}\n`);
  }

  close(): void {
    this.#progress.stop();
    this.diagnostics([]);
  }

  #say(text: string): void {
    this.#out.write(text);
    this.#out.flush();
  }
}
