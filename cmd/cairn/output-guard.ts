// Keeps whatever a command line asks to have written away from the state and the configuration.
import { Diagnostics } from "../../internal/diagnostics/diagnostic.ts";
import type { Plan } from "../../internal/plan/plan.ts";
import { isAmong } from "../../internal/stack/files.ts";
import type { Protected, Role } from "../../internal/stack/protected-files.ts";
import type { Command, Invocation } from "./command.ts";

interface Output {
  /** The flag or variable, as the user wrote it. */
  readonly given: string;
  readonly path: string;
  /** What it is meant to name. Such a file is locked, read and changed, and so is not lost. */
  readonly mayBe?: readonly Role[];
}

const INPUT_FLAGS: Readonly<Record<string, Role>> = {
  "var-file": "a variables file",
  "target-file": "a file that this command reads",
  "exclude-file": "a file that this command reads",
  "backend-config": "a file that this command reads",
};

/** Reports each output that would overwrite a file of value. `backend` is a saved plan's, once that has been read. */
export async function guardOutputs(command: Command, invocation: Invocation, backend?: Plan["backend"]): Promise<void> {
  const outputs = outputsOf(command, invocation);
  if (outputs.length === 0) return;
  const { rolesOf } = await import("../../internal/stack/protected-files.ts");
  const { args, stack, diagnostics } = invocation;
  const files: Protected[] = [
    ...Object.entries(INPUT_FLAGS).flatMap(([flag, role]) => args.all(flag).map((path) => ({ path, role }))),
    ...operands("[PLAN]", command, invocation).map((path): Protected => ({
      path,
      role: "the plan that is being applied",
    })),
  ];
  const named = args.inOrder("state", "state-out").map(({ value: path }) => ({ type: "local", config: { path } }));
  const use = { files, backends: backend ? [backend, ...named] : named };
  const call = { diagnostics: new Diagnostics(), variables: args.inOrder("var", "var-file") };
  for (const { given, path, mayBe } of outputs) {
    const role = (await stack.perform(call, (run) => rolesOf(run, path, use)))?.find((each) => !mayBe?.includes(each));
    if (role) diagnostics.error(`${given} would overwrite ${role}`, "Nothing was changed. Give another path.");
  }
}

/** Only a plan tells which files functions such as `templatefile` read. Reports it if the flag names one of them. */
export function overwritesFileRead(flag: "out" | "report", { filesRead }: Plan, invocation: Invocation): boolean {
  const { args, context, diagnostics } = invocation;
  const path = args.text(flag);
  if (!path || !isAmong(context.directory, path, filesRead.keys())) return false;
  diagnostics.error(`-${flag}=${path} would overwrite a file that the configuration reads`, "Give another path.");
  return true;
}

function outputsOf(command: Command, invocation: Invocation): Output[] {
  const { args, context } = invocation;
  const output = (name: string, path: string | undefined, mayBe?: Role[]): Output[] =>
    path ? [{ given: `${name}=${path}`, path, mayBe }] : [];
  return [
    ...output("-out", args.text("out")),
    ...output("-generate-config-out", args.text("generate-config-out"), ["a configuration file"]),
    ...output("-junit-xml", args.text("junit-xml")),
    ...output("-report", args.text("report")),
    ...output("-state-out", args.text("state-out"), ["a state", UNUSED_STATE]),
    ...output("-backup", args.text("backup"), ["a state's backup", UNUSED_STATE]),
    // A command that takes no lock only reads it.
    ...(command.flags["lock"] ? output("-state", args.text("state"), STATE_FORMATS) : []),
    ...operands("FOLDER", command, invocation).map((path) => ({ given: `The folder ${path}`, path })),
    ...output("TF_LOG_PATH", context.environment.TF_LOG_PATH),
  ];
}

/** Only its content shows it to be one. */
const UNUSED_STATE = "a state, or a copy of one";
const STATE_FORMATS: Role[] = ["a state", UNUSED_STATE, "a state's backup", "a rescued state"];

/** The operands that the command declares under this name. */
function operands(name: string, command: Command, { args }: Invocation): string[] {
  return args.operands.filter((_, at) => command.operands?.[at] === name);
}
