import { execFile } from "node:child_process";
import { printable } from "../../diagnostics/safe-text.ts";
import { foregroundGroup } from "../processes/terminal.ts";

/** A child asks, since the progress view makes room while one has the terminal open. */
const ASK = `exec </dev/tty 2>/dev/tty; modes=$(stty -g) || exit
trap 'stty "$modes"; echo >&2' EXIT; trap 'exit 1' INT TERM HUP
stty -echo; printf '%s' "$1" >&2; IFS= read -r answer && printf '%s' "$answer"`;

/** Nothing without a terminal, or without an answer. */
export function askPassphrase(question: string, signal: AbortSignal | undefined): Promise<string | undefined> {
  return new Promise((resolve) => {
    if (foregroundGroup() === undefined) return resolve(undefined);
    const options = { env: { PATH: "/usr/bin:/bin" }, signal };
    execFile("/bin/sh", ["-c", ASK, "sh", printable(question)], options, (error, answer) =>
      resolve(error ? undefined : answer || undefined),
    );
  });
}
