import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../platform/failure.ts";
import type { Launch } from "../../platform/processes/shell.ts";
import type { Command } from "../../platform/processes/supervise.ts";
import { explainNotFound, firstWord, NOT_FOUND, shellScript } from "../commands.ts";
import { commandFailure, type Machine } from "../machine.ts";
import { accountNameOrId, checkArgv, exactlyOne, flag, literalPath, notEmpty, text } from "../resource/fields.ts";
import { number, textMap, texts, timeoutField, variables, whole, withDefault, withoutNul } from "../resource/fields.ts";
import type { Arguments } from "../resource/fields.ts";
import type { ResourceContext, ResourceType } from "../resource/resource-type.ts";
import { NotReady } from "../system/system.ts";

const FIELDS = {
  command: texts(
    "A program and its arguments. No shell reads them, and every user of the machine can see them.",
    checkArgv,
  ),
  script: text("A script for `sh`, instead of `command`.", notEmpty),
  creates: text(
    "Guard: run only if nothing exists at this path. A relative path is not relative to `cwd`.",
    literalPath,
  ),
  only_if: text("Guard: run only if this script succeeds.", notEmpty),
  unless: text("Guard: run only if this script fails.", notEmpty),
  refresh_only: withDefault(false, flag("Run only when notified, through `notify` or `subscribe`.")),
  cwd: text("The working folder of the command, `only_if` and `unless`.", notEmpty),
  environment: textMap("Variables to add, for it and its guards.", variables(withoutNul)),
  user: text("The user that it and its guards run as.", accountNameOrId),
  timeout: timeoutField(300),
  retries: withDefault(0, whole("How many more times to try after a failure or a timeout.", 0, 10_000)),
  retry_wait: withDefault(
    5,
    number("Seconds between two tries.", (value) =>
      value >= 0 && value <= 86_400 ? undefined : "must be from 0 to 86400",
    ),
  ),
};

type Exec = Arguments<typeof FIELDS>;

/** `setpriv` turns into the command, where `su` would move it out of the process group that a timeout ends. */
async function asUser(machine: Machine, name: string): Promise<Launch> {
  const user = await machine.accounts.requireUser(name, "user");
  if (user.uid === machine.system.uid) return { argv: [] };
  const groups = [user.gid, ...(await machine.accounts.groupsOf(user.name)).map(({ gid }) => gid)];
  const groupOption = machine.namespace.root === undefined ? "--init-groups" : `--groups=${groups.join(",")}`;
  return {
    argv: ["setpriv", `--reuid=${user.uid}`, `--regid=${user.gid}`, groupOption, "--"],
    environment: { HOME: machine.namespace.full(user.home), USER: user.name, LOGNAME: user.name },
  };
}

async function folderOf(machine: Machine, cwd: string): Promise<string> {
  const { path, entry } = await machine.locate(cwd, "follow");
  if (entry?.kind === "folder") return path;
  throw new NotReady("The folder does not exist", `There is no folder ${path} to run the command in.`, "cwd");
}

async function commandFor({ args, machine }: ResourceContext<Exec>, { argv, environment }: Launch): Promise<Command> {
  const user = args.user === undefined ? undefined : await asUser(machine, args.user);
  return {
    argv: [...(user?.argv ?? []), ...argv],
    cwd: args.cwd === undefined ? undefined : await folderOf(machine, args.cwd),
    environment: { ...user?.environment, ...args.environment, ...environment },
    seconds: args.timeout,
    output: "log",
  };
}

async function guardsAllow(context: ResourceContext<Exec>): Promise<boolean> {
  const { args, machine } = context;
  const succeeds = async (script: string): Promise<boolean> =>
    (await machine.run(await commandFor(context, shellScript(script)))).status === 0;
  if (args.creates !== undefined && (await machine.locate(args.creates)).entry) return false;
  if (args.only_if !== undefined && !(await succeeds(args.only_if))) return false;
  return args.unless === undefined || !(await succeeds(args.unless));
}

async function withRetries(context: ResourceContext<Exec>, attempt: () => Promise<void>): Promise<void> {
  const { retries, retry_wait: seconds } = context.args;
  const { signal } = context.machine;
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (retries === 0 || signal.aborted || !(error instanceof Failure)) throw error;
      if (tries > retries) {
        const detail = `${error.detail} That was the last of ${tries} tries.`;
        throw new Failure(error.summary, detail, error.argument).withOutput(error.output);
      }
    }
    context.report("retry", `Try ${tries} of ${retries + 1} failed. The next is in ${seconds}s.`);
    await sleep(seconds * 1000, undefined, { signal }).catch(() => {
      throw new Failure("Interrupted", `The run was stopped after try ${tries} had failed.`);
    });
  }
}

export const exec: ResourceType<typeof FIELDS> = {
  description: "A command to run. A destroy runs nothing, and only takes it out of the state.",
  fields: FIELDS,
  keys: [],
  refreshes: true,
  validate: (config) => exactlyOne(config, ["command", "script"]),

  footprint: ({ command, script, cwd, user }, namespace) => ({
    needs: [
      namespace.needsUser(user, "its user"),
      namespace.needsPath(cwd, "its folder"),
      namespace.needsProgram(command?.[0] ?? firstWord(script), cwd),
    ],
  }),

  async steps(context) {
    const { args, machine, refresh, edited } = context;
    const isGuarded = (args.creates ?? args.only_if ?? args.unless) !== undefined;
    const isDue = refresh || (!args.refresh_only && (isGuarded || edited));
    if (!isDue || !(await guardsAllow(context))) return [];
    const [what, launch] = args.command
      ? ["The command", { argv: args.command }]
      : ["The script", shellScript(args.script!)];
    const run = async (): Promise<void> => {
      const command = await commandFor(context, launch);
      const finished = await machine.run(command);
      const program = args.command?.[0] ?? firstWord(args.script);
      if (finished.status === NOT_FOUND && program)
        await explainNotFound(machine, program, { cwd: command.cwd, argument: args.command && "command" });
      if (finished.status !== 0) throw commandFailure(what, finished);
    };
    return [{ note: "will run", done: "ran", run: () => withRetries(context, run) }];
  },
};
