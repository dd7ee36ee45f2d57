// What is said of the commands: on request, and when one is mistyped.
import type { Diagnostics } from "../../internal/diagnostics/diagnostic.ts";
import { listedFlags, meantBy } from "./arguments.ts";
import type { Command } from "./command.ts";
import { COMMANDS } from "./commands.ts";

/** The commands of OpenTofu and Terraform that cairn lacks, and what to do instead. */
const UNSUPPORTED: ReadonlyMap<string, string> = new Map([
  ["env", 'Use "cairn workspace".'],
  ["modules", '"cairn show -json" of a saved plan has the module calls.'],
  ["query", 'Write import blocks, and run "cairn plan -generate-config-out=FILE".'],
  ["state identities", '"cairn show -json" has the identity of each resource.'],
]);

/** A longer name gets a line of its own, so that it does not push every row's text to the right. */
const WIDEST_NAME = 26;

function table(rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(0, ...rows.map(([left]) => left.length).filter((length) => length <= WIDEST_NAME));
  const cell = (left: string): string => (left.length > width ? `${left}\n  ${" ".repeat(width)}` : left.padEnd(width));
  return rows.map(([left, right]) => `  ${cell(left)}  ${right}`).join("\n");
}

/** All commands, or those of one group such as `state`. */
export function overview(group?: string): string {
  const listed = [...COMMANDS].filter(([name]) => group === undefined || name.startsWith(`${group} `));
  return [
    `Usage: cairn [-chdir=FOLDER] ${group === undefined ? "" : `${group} `}COMMAND [flags]`,
    table(listed.map(([name, { summary }]) => [name, summary])),
    'Flags take one dash or two. "cairn COMMAND -help" lists them.\n',
  ].join("\n\n");
}

export function usage(name: string, { operands = [] }: Command): string {
  return ["cairn", name, "[flags]", ...operands].join(" ");
}

export function commandHelp(name: string, command: Command): string {
  const flags = listedFlags(command.flags).map(
    ([flag, { value, choices, help = "" }]) =>
      [`-${flag}${value ? `=${choices?.join("|") ?? value}` : ""}`, help] as const,
  );
  const about = [`${COMMANDS.get(name)?.summary}.`, command.description].filter(Boolean).join("\n");
  return `Usage: ${usage(name, command)}\n\n${about}\n\n${table(flags)}\n`;
}

export function reportNoCommand(typed: string, group: string | undefined, diagnostics: Diagnostics): void {
  const prefix = group ? `${group} ` : "";
  const instead = UNSUPPORTED.get(prefix + typed);
  if (instead) return diagnostics.error(`The command "${prefix}${typed}" is not supported`, instead);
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
