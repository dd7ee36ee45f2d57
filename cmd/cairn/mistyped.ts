import type { Diagnostics } from "../../internal/diagnostics/diagnostic.ts";
import { nearestName } from "../../internal/diagnostics/suggest.ts";
import { COMMANDS } from "./commands.ts";

/** OpenTofu's commands that cairn lacks, and what to do instead. */
const UNSUPPORTED: ReadonlyMap<string, string> = new Map([
  ["login", "Put the token in a credentials block of the CLI configuration, or in TF_TOKEN_<host>."],
  ["logout", "Remove the token from the CLI configuration."],
  ["test", 'Run test files with "tofu test".'],
  ["metadata", 'cairn has the functions that "tofu metadata functions -json" lists.'],
  ["env", 'Use "cairn workspace".'],
]);

/** For one who names a file or a folder to be planned, or a variable without its flag. */
export const WHAT_IS_READ =
  "cairn reads all .tf files of the working folder. Name another with cairn -chdir=FOLDER COMMAND, and set variables with -var NAME=VALUE or -var-file=FILE.";

/** The command or flag that was misspelt, or of which only a part was typed. */
export function meantBy(typed: string, names: readonly string[]): string | undefined {
  const holds = (name: string): boolean =>
    name.split(/[ -]/).includes(typed) || (typed.length > 2 && name.startsWith(typed));
  return names.find(holds) ?? nearestName(typed, names);
}

export function reportNoCommand(typed: string, group: string | undefined, diagnostics: Diagnostics): void {
  const prefix = group ? `${group} ` : "";
  const instead = UNSUPPORTED.get(prefix + typed);
  if (instead) return diagnostics.error(`The command "${typed}" is not supported`, instead);
  if (typed.startsWith("-")) {
    return diagnostics.error(`A command must come before ${typed.split("=")[0]}`, "Only -chdir goes before it.");
  }
  const names = [...COMMANDS.keys()].filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  const firstWords = names.map((name) => name.split(" ")[0]!);
  const nearest = meantBy(typed, [...firstWords, ...names]);
  diagnostics.error(
    `cairn has no command "${prefix}${typed}"`,
    `${nearest ? `Did you mean "${prefix}${nearest}"? ` : ""}"cairn ${prefix}-help" lists the commands.`,
  );
}
