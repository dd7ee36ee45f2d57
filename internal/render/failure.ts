// A failure in one line, which always keeps its cause.
import { causeLineOf } from "../diagnostics/cause-line.ts";
import { isError, type Diagnostic } from "../diagnostics/diagnostic.ts";
import { outputIn } from "../platform/failure.ts";
import { abridged, oneLine } from "./prose.ts";

const LONGEST = 240;
const LONGEST_CONTEXT = 100;

const linesOf = (text: string): string[] => text.split(/[\r\n]+/).filter((line) => line.trim() !== "");
const flat = (text: string): string => text.trim().replace(/\s+/g, " ");

export function failureText(diagnostics: readonly Diagnostic[]): string {
  const { summary = "it failed", detail = "" } = diagnostics.find(isError) ?? diagnostics[0] ?? {};
  return detail === "" ? summary : `${summary}: ${detail}`;
}

/** A quoted command may spell out the errors that it can print, so only its output is searched. */
const causeIn = (text: string): string => causeLineOf(linesOf(outputIn(text) ?? text)) ?? "";

/** Only the cause, for where a line is all the room there is. */
export function failureCause(text: string): string {
  return oneLine(abridged(flat(causeIn(text)), LONGEST));
}

/** All of a short message. Of a long one its first line, its cause and its last line. */
export function failureSummary(text: string): string {
  if (flat(text).length <= LONGEST) return oneLine(flat(text));
  const [lines, cause] = [linesOf(text), causeIn(text)];
  const kept = [...new Set([lines[0] ?? cause, cause, lines.at(-1) ?? cause])];
  return oneLine(kept.map((line) => abridged(flat(line), line === cause ? LONGEST : LONGEST_CONTEXT)).join(" ... "));
}
