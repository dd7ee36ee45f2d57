import { basename, resolve } from "node:path";
import { Failure } from "../../platform/failure.ts";
import { hiddenScript, localShell, type Launch } from "../../platform/processes/shell.ts";
import { supervise } from "../../platform/processes/supervise.ts";
import { foregroundTree } from "../../platform/processes/terminal.ts";
import { argumentsOf, invalidArguments, type ProvisionerRequest } from "./arguments.ts";

interface LocalExec {
  readonly command: string;
  readonly working_dir: string;
  readonly interpreter: readonly (string | null)[];
  readonly environment: Readonly<Record<string, string | null>>;
  readonly quiet: boolean;
}

const SHELLS = new Set(["sh", "ash", "bash", "dash", "ksh", "zsh"]);

/** A shell gets its command out of other users' sight. Any other interpreter can only have it as an argument. */
function launchOf(interpreter: readonly string[], command: string): Launch {
  const program = interpreter.map((word) => basename(word)).find((name) => name !== "env") ?? "";
  const takesScript = SHELLS.has(program) && /^-[A-Za-z]*c[A-Za-z]*$/.test(interpreter.at(-1) ?? "");
  return takesScript ? hiddenScript(interpreter, command) : { argv: [...interpreter, command] };
}

export async function localExec({ config, directory, environment, signal, onLine }: ProvisionerRequest): Promise<void> {
  const { command, working_dir: folder = ".", quiet, ...args } = argumentsOf<LocalExec>(config);
  if (!command) throw invalidArguments("The command of local-exec must not be empty.");
  const given = args.interpreter?.filter((word) => word !== null) ?? [];
  const interpreter = given.length > 0 ? given : ["/bin/sh", "-c"];
  const launch = launchOf(interpreter, command);
  const variables = [environment, args.environment, launch.environment].flatMap((each) => Object.entries(each ?? {}));

  onLine(
    quiet
      ? "local-exec: Executing: Suppressed by quiet=true"
      : `Executing: [${[...interpreter, command].map((word) => JSON.stringify(word)).join(" ")}]`,
  );
  const tree = foregroundTree();
  const { status, output } = await supervise(localShell(directory, environment, tree), {
    argv: launch.argv,
    cwd: resolve(directory, folder),
    environment: Object.fromEntries(variables.filter((pair): pair is [string, string] => typeof pair[1] === "string")),
    output: "stream",
    onLine,
    signal,
    tree,
  });
  if (status === 0) return;
  throw new Failure(`Error running command${quiet ? "" : ` '${command}'`}`, `exit status ${status}.`).withOutput(
    output,
  );
}
