// What a run prints as it goes, and the summary at the end of an apply.
import { objectId } from "../../addresses/resource.ts";
import type { Activity, Event, Label } from "../../plan/events.ts";
import type { Plan } from "../../plan/plan.ts";
import type { ApplyResult, ResourceResult } from "../../plan/results.ts";
import { groupBy } from "../../values/maps.ts";
import { actionEventLines } from "../actions.ts";
import { failureSummary } from "../failure.ts";
import { applySummary, isComplete, remainingSentences } from "../headings.ts";
import { machineLines } from "../machines.ts";
import { duration, skippedSentence, type Started } from "../progress.ts";
import { oneLine } from "../prose.ts";
import { batchSentence } from "../rollouts.ts";
import { paint, type Style } from "./style.ts";

const WORDS: Readonly<Record<Activity, { readonly doing: string; readonly noun: string }>> = {
  refresh: { doing: "Refreshing state", noun: "Refresh" },
  import: { doing: "Preparing import", noun: "Import" },
  read: { doing: "Reading", noun: "Read" },
  create: { doing: "Creating", noun: "Creation" },
  update: { doing: "Modifying", noun: "Modifications" },
  recheck: { doing: "Checking", noun: "Modifications" },
  delete: { doing: "Destroying", noun: "Destruction" },
};

/** The line for an event, or nothing. */
export function renderEvent(event: Event, style: Style): string {
  if (event.type === "action")
    return actionEventLines(event)
      .map((line) => `${line}\n`)
      .join("");
  if (event.type === "batch")
    return `${paint(style, event.stage === "started" ? "bold" : "red", batchSentence(event))}\n`;
  const { doing, noun } = WORDS[event.activity];
  const id = objectId(event.address);
  const line = (text: string): string => `${paint(style, "bold", `${id}: ${text}`)}\n`;
  switch (event.type) {
    case "started":
      return line(`${doing}...${bracketed(event.label)}`);
    case "finished": {
      if (event.activity === "refresh" || event.activity === "import") return "";
      const comment = event.comment ? ` (${oneLine(event.comment)})` : "";
      return line(`${noun} complete after ${elapsed(event.milliseconds)}${bracketed(event.label)}${comment}`);
    }
    case "failed":
      return line(paint(style, "red", `${noun} failed after ${elapsed(event.milliseconds)}`));
    case "provisioner":
      return "";
    case "output":
      return `${paint(style, "bold", `${id} (${event.provisioner}):`)} ${oneLine(event.line)}\n`;
    case "skipped":
      return line(paint(style, "yellow", oneLine(skippedSentence(event.because))));
  }
}

export function renderProgress({ address, activity, label }: Started, seconds: number, style: Style): string {
  const details = `${label ? `${labelText(label)}, ` : ""}${duration(seconds)} elapsed`;
  return `${paint(style, "bold", `${objectId(address)}: Still ${WORDS[activity].doing.toLowerCase()}... [${details}]`)}\n`;
}

const elapsed = (milliseconds: number): string => duration(Math.round(milliseconds / 1000));
const labelText = ({ key, value }: Label): string => oneLine(`${key}=${value}`);
const bracketed = (label: Label | undefined): string => (label ? ` [${labelText(label)}]` : "");

/** Of each list. The events above the summary, and `-report`, name them all. */
const MOST_NAMED = 25;

/** The totals, then each failure with what was skipped because of it, what remains to be done, and each machine. */
export function renderApplied(result: ApplyResult, mode: Plan["mode"], style: Style): string {
  const summary = paint(style, "bold", paint(style, isComplete(result) ? "green" : "red", applySummary(result, mode)));
  const skipped = groupBy(
    result.resources.filter((each) => each.result === "skipped"),
    ({ because }) => because,
  );
  const skippedLines = (resources: readonly ResourceResult[] = []): readonly string[] =>
    limited(
      resources.map(({ address }) => `    ${paint(style, "yellow", "skipped")} ${oneLine(address)}`),
      "    ",
    );

  const failures = result.resources
    .filter((each) => each.result === "failed")
    .map(({ address, comment }) => {
      const cause = failureSummary(comment);
      const lines = [`  ${paint(style, "red", "failed")} ${oneLine(address)}: ${cause}`];
      lines.push(...skippedLines(skipped.get(address)));
      skipped.delete(address);
      return lines.join("\n");
    });
  const others = Array.from(skipped, ([because, resources]) => {
    const cause = because === undefined ? "the run was interrupted" : `${oneLine(because)} did not succeed`;
    return [`  ${cause}`, ...skippedLines(resources)].join("\n");
  });
  const details = limited([...failures, ...others], "  ");
  const remaining = result.remaining ? remainingSentences(result.remaining) : [];
  const paragraphs = [summary, details.join("\n"), ...remaining, machineLines(result, style).join("\n")].filter(
    Boolean,
  );
  return paragraphs.map((text) => `\n${text}\n`).join("");
}

function limited(lines: readonly string[], indent: string): readonly string[] {
  if (lines.length <= MOST_NAMED) return lines;
  return [...lines.slice(0, MOST_NAMED), `${indent}and ${lines.length - MOST_NAMED} more`];
}
