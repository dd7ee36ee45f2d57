import { accessSync, constants, realpathSync } from "node:fs";
import { causeOf, Diagnostics } from "../../internal/diagnostics/diagnostic.ts";
import { pathIn } from "../../internal/platform/files/relative.ts";
import { TextView } from "../../internal/render/text/view.ts";
import { openStack } from "../../internal/stack/stack.ts";
import type { Secrets } from "../../internal/values/secrets.ts";
import { parseArguments, type Arguments } from "./arguments.ts";
import { Invocation, type Command } from "./command.ts";
import { COMMANDS } from "./commands.ts";
import { WHAT_IS_READ } from "./flags.ts";
import { commandHelp, overview, reportNoCommand, usage } from "./help.ts";
import { guardOutputs } from "./output-guard.ts";
import { openTerminal } from "./terminal.ts";

const HELP = /^--?h(elp)?$/;

/** Runs a command line, and gives its exit code. */
export async function dispatch(line: readonly string[], secrets: Secrets): Promise<number> {
  const diagnostics = new Diagnostics();
  const startDirectory = process.cwd();
  const { words, directory } = readGlobalFlags(line, startDirectory, diagnostics);
  const name = commandIn(words);
  if (name === undefined) return noCommand(words, diagnostics);

  const command = await COMMANDS.get(name)!.load();
  const rest = [...(await wordsFromEnvironment(name, diagnostics)), ...words.slice(name.split(" ").length)];
  if (rest.some((word) => HELP.test(word))) {
    openTerminal(true).out(commandHelp(name, command));
    return 0;
  }
  const args = parseArguments(rest, { ...command.flags, "no-color": {} }, name, diagnostics);
  checkOperands(name, command, args, diagnostics);

  const terminal = openTerminal(args.on("no-color"), args.on("show-sensitive"));
  const consolidate = { warning: args.on("consolidate-warnings", true), error: args.on("consolidate-errors") };
  const view =
    command.streams && args.on("json")
      ? new (await import("../../internal/render/json/stream/view.ts")).JsonView(terminal.out)
      : new TextView({
          out: terminal.out,
          err: terminal.err,
          style: terminal.style,
          concise: args.on("concise"),
          consolidate,
        });
  const stack = openStack({ directory, startDirectory, environment: process.env, log: terminal.err });
  const invocation = new Invocation(args, stack, stack.newContext(secrets), terminal, view);
  invocation.diagnostics.addAll(diagnostics.all);
  try {
    command.begin?.(invocation);
    if (!invocation.diagnostics.hasErrors) await guardOutputs(command, invocation);
    const code = invocation.diagnostics.hasErrors ? 1 : await command.run(invocation);
    return code ?? (invocation.diagnostics.hasErrors ? 1 : 0);
  } finally {
    terminal.close();
    invocation.end();
  }
}

function isGroup(word: string | undefined): boolean {
  return [...COMMANDS.keys()].some((name) => name.startsWith(`${word} `));
}

/** `providers` is both a command and a group, so a word after it must be a subcommand. */
function commandIn([first = "", second = "-"]: readonly string[]): string | undefined {
  const name = isGroup(first) && !second.startsWith("-") ? `${first} ${second}` : first;
  return COMMANDS.has(name) ? name : undefined;
}

/** Follows `-chdir`, and turns `-version` and a leading `-help` into what they stand for. */
function readGlobalFlags(
  words: readonly string[],
  directory: string,
  diagnostics: Diagnostics,
): { readonly words: readonly string[]; readonly directory: string } {
  const [first = "", ...rest] = words;
  if (/^--?v(ersion)?$/.test(first)) return { words: ["version", ...rest], directory };
  if (HELP.test(first) || first === "help") return { words: [...rest, "-help"], directory };
  const [flag, inline] = /^--?chdir(?:=(.*))?$/s.exec(first) ?? [];
  if (flag === undefined) return { words, directory };
  const folder = inline ?? rest.shift() ?? "";
  try {
    // With the slash, this fails on all that the system's chdir fails on.
    accessSync(folder && `${pathIn(directory, folder)}/`, constants.X_OK);
    directory = realpathSync.native(pathIn(directory, folder));
  } catch (error) {
    const cause = causeOf(error).replace(/, (access|realpath) '.*$/s, () => `, chdir '${directory}' -> '${folder}'`);
    diagnostics.error(`Cannot change to the folder "${folder}"`, cause);
  }
  return readGlobalFlags(rest, directory, diagnostics);
}

/** What `TF_CLI_ARGS` and `TF_CLI_ARGS_name` add, split as a shell would, with nothing expanded. */
async function wordsFromEnvironment(name: string, diagnostics: Diagnostics): Promise<string[]> {
  const words: string[] = [];
  for (const variable of ["TF_CLI_ARGS", `TF_CLI_ARGS_${name.replace(/[ -]/g, "_")}`]) {
    const text = process.env[variable];
    if (!text) continue;
    const { split } = await import("shlex");
    try {
      words.push(...split(text));
    } catch (error) {
      diagnostics.error(`Cannot read ${variable}`, causeOf(error));
    }
  }
  return words;
}

function checkOperands(name: string, command: Command, { operands }: Arguments, diagnostics: Diagnostics): void {
  const declared = command.operands ?? [];
  const least = declared.filter((operand) => !operand.startsWith("[")).length;
  const most = declared.some((operand) => operand.includes("...")) ? Infinity : declared.length;
  if (operands.length >= least && operands.length <= most) return;
  const form = `Usage: ${usage(name, command)}`;
  if (operands.length < least) return diagnostics.error("Too few arguments", form);
  // The words are not repeated, since one may be the value of a secret variable.
  const advice = declared.length === 0 && command.flags["var"] ? `\n${WHAT_IS_READ}` : "";
  diagnostics.error("Too many arguments", form + advice);
}

function noCommand([first, second]: readonly string[], diagnostics: Diagnostics): number {
  const terminal = openTerminal(false);
  const group = isGroup(first) ? first : undefined;
  const typed = group ? second : first;
  if (!diagnostics.hasErrors && (typed === undefined || HELP.test(typed))) {
    (typed ? terminal.out : terminal.err)(overview(group));
    return typed ? 0 : 1;
  }
  if (!diagnostics.hasErrors) reportNoCommand(typed!, group, diagnostics);
  const view = new TextView({ out: terminal.out, err: terminal.err, style: terminal.style, concise: false });
  view.diagnostics(diagnostics.all);
  view.close();
  return 1;
}
