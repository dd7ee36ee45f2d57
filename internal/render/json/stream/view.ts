import type { Diagnostic } from "../../../diagnostics/diagnostic.ts";
import type { Event } from "../../../plan/events.ts";
import type { Plan } from "../../../plan/plan.ts";
import type { ApplyResult } from "../../../plan/results.ts";
import type { StacksPlan } from "../../../plan/stacks-plan.ts";
import type { StackApplied } from "../../../plan/stacks.ts";
import type { StateOutput } from "../../../state/state.ts";
import { stringifyJson } from "../../../values/encodings/json-text.ts";
import { applySummary, isComplete } from "../../headings.ts";
import { machineCounts, machineTotals } from "../../machines.ts";
import { isQuiet, Progress } from "../../progress.ts";
import { Batch, type View, type Write } from "../../view.ts";
import { appliedMessage, appliedOutputsMessage, diagnosticMessage, logMessage, planMessages } from "./messages.ts";
import { eventMessage, progressMessage, remainingMessage, VERSION_MESSAGE, type Message } from "./messages.ts";

/** For a stack that was not planned, or not applied. */
function stackMessage({ status, because }: { status: string; because?: string }, text: string): Message {
  return { type: "stack_status", text, fields: { status, because } };
}

/** The `-json` stream of plan, apply and destroy: one message a line. */
export class JsonView implements View {
  readonly #out: Batch;
  readonly #progress = new Progress((call, seconds) => this.send(progressMessage(call, seconds), call.stack));
  /** A failure's diagnostics come with its event, and may come again when the run ends. */
  readonly #reported = new WeakSet<Diagnostic>();

  constructor(write: Write) {
    this.#out = new Batch(write);
    this.send(VERSION_MESSAGE);
  }

  diagnostics(diagnostics: readonly Diagnostic[]): void {
    for (const diagnostic of diagnostics) {
      if (!this.#reported.has(diagnostic)) this.send(diagnosticMessage(diagnostic), diagnostic.stack);
      this.#reported.add(diagnostic);
    }
  }

  event(event: Event): void {
    if (isQuiet(event)) return;
    if ((event.type === "finished" || event.type === "failed") && event.activity === "recheck") {
      this.send(eventMessage({ ...event, type: "started" }), event.stack);
    }
    this.#progress.follow(event);
    this.send(eventMessage(event), event.stack);
    if (event.type === "failed") this.diagnostics(event.diagnostics);
  }

  plan(plan: Plan): void {
    for (const message of planMessages(plan)) this.send(message);
    for (const { address, because, diagnostics } of plan.unplanned) {
      if (because !== undefined) this.note(`${address}: Not planned, because ${because} failed`);
      this.diagnostics(diagnostics);
    }
  }

  /** Clients take a `change_summary` for success, so an apply that did not finish ends in a log line instead. */
  applied(result: ApplyResult, mode: Plan["mode"]): void {
    this.send(isComplete(result) ? appliedMessage(result, mode) : logMessage(applySummary(result, mode)));
    if (result.remaining) this.send(remainingMessage(result.remaining));
    for (const machine of machineTotals(result))
      this.send({ type: "machine_summary", text: `${machine.name}: ${machineCounts(machine)}`, fields: { machine } });
  }

  outputs(outputs: ReadonlyMap<string, StateOutput>): void {
    this.send(appliedOutputsMessage(outputs));
  }

  async stacksPlan({ stacks }: StacksPlan): Promise<void> {
    const { stackPlanSentence } = await import("../../stacks.ts");
    for (const each of stacks) {
      const { name } = each.stack;
      if (each.status === "planned") for (const message of planMessages(each.plan)) this.send(message, name);
      else this.send(stackMessage(each, `${name}: ${stackPlanSentence(each)}`), name);
    }
  }

  async stacksApplied(stacks: readonly StackApplied[], mode: Plan["mode"]): Promise<void> {
    const { stackAppliedSentence } = await import("../../stacks.ts");
    for (const each of stacks) {
      const { name, status, result, outputs } = each;
      if (status === "applied" && result) this.send(appliedMessage(result, mode), name);
      else this.send(stackMessage(each, `${name}: ${stackAppliedSentence(each, mode)}`), name);
      if (result?.remaining) this.send(remainingMessage(result.remaining), name);
      if (outputs && mode !== "destroy") this.send(appliedOutputsMessage(outputs), name);
    }
  }

  note(text: string, stack?: string): void {
    this.send(logMessage(text), stack);
  }

  close(): void {
    this.#progress.stop();
    this.#out.flush();
  }

  send(message: Message | undefined, stack?: string): void {
    if (!message) return;
    const { level = "info", text, fields, type } = message;
    // Some clients parse the time with a fixed layout of six decimals.
    const timestamp = new Date().toISOString().replace("Z", "000Z");
    const line = {
      "@level": level,
      "@message": text,
      "@module": "tofu.ui",
      "@timestamp": timestamp,
      ...fields,
      stack,
      type,
    };
    this.#out.write(`${stringifyJson(line)}\n`);
  }
}
