// The line of a long message, or of a command's output, that says why something failed.

const LABELLED = /^\W*(?:E:|error\b|fatal\b|panic:)|(?:error|fatal|exception)\]?:|\[(?:error|fatal|emerg|crit)\]/i;
const WORDED = /\b(?:errors?|fail(?:ed|ure)|cannot|could not|unable|denied|refused|not found|no such|invalid)\b/i;

/** Whether a program marks the line as an error. An indented one is usually quoted source, as in a traceback. */
export function isErrorLine(line: string): boolean {
  return !/^\s/.test(line) && LABELLED.test(line);
}

/** The first error, since the later ones follow from it, or else the last complaint, or else the last line. */
export function causeLineOf(lines: readonly string[]): string | undefined {
  return lines.find(isErrorLine) ?? lines.findLast((line) => WORDED.test(line)) ?? lines.at(-1);
}
