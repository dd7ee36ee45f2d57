import { join } from "node:path/posix";
import { Failure } from "../../platform/failure.ts";
import type { Need } from "../../providers/capabilities.ts";
import { firstWord } from "../commands.ts";
import type { Namespace } from "../namespace.ts";
import { choice, conflict, decode, each, flag, isGiven, matching, notEmpty, required } from "../resource/fields.ts";
import { text, texts, timeoutField, whole, withDefault, type Arguments } from "../resource/fields.ts";
import type { ResourceContext, ResourceType, Step } from "../resource/resource-type.ts";
import { control, currentStatus, runOwnScript, type Service } from "../services/control.ts";
import { INIT_FOLDER, initScript } from "../services/init.ts";
import { ifInstalled, NotInstalled, type State, type Verb } from "../services/manager.ts";
import { runsSystemd, systemd, unitNeeds, unitPaths } from "../services/systemd.ts";
import { NotReady } from "../system/system.ts";

const checkName = matching(/^\w[\w.@:+\\-]*$/, 'must be a name of letters, digits and any of "_.@:+-", not a path');

const FIELDS = {
  name: required(text("The name of its unit or init script.", checkName)),
  ensure: withDefault("running", choice("`running` or `stopped`.", ["running", "stopped"])),
  enable: flag("Whether it starts at boot. Without it, that stays as it is."),
  masked: flag(
    "Whether systemd refuses to start it at all. If true, it is stopped too. Without it, that stays as it is.",
  ),
  reload: withDefault(false, flag("Whether a notification reloads it, and does not restart it.")),
  check: text("A script that must succeed before a notification restarts or reloads it, such as `nginx -t`.", notEmpty),
  min_uptime: whole(
    "Seconds that it must keep running after a start, restart or reload. Without it, 5 for a process that systemd watches, and otherwise 0.",
    0,
    3600,
  ),
  manager: choice(
    "`systemd` or `init`. Without it, systemd if the machine booted with systemd and neither `path` nor `root` is set, and otherwise `init`.",
    ["systemd", "init"],
  ),
  path: texts("The folders to look for its init script in, instead of `/etc/init.d`.", (folders) =>
    folders.length === 0 ? "must name at least one folder" : each(notEmpty)(folders),
  ),
  has_status: withDefault(
    true,
    flag(
      "Set it to false if the init script has no `status` command. The service then counts as running when a process has its name.",
    ),
  ),
  pattern: text(
    "With `has_status = false`, text to look for in command lines instead. A process that only mentions it, such as `tail` or the command that runs cairn, does not count.",
    notEmpty,
  ),
  start: text("A script that starts it.", notEmpty),
  stop: text("A script that stops it.", notEmpty),
  status: text("A script that succeeds when it is running.", notEmpty),
  restart: text(
    "A script that restarts it. Without it, a service with `start` or `stop` is stopped and started.",
    notEmpty,
  ),
  timeout: timeoutField(300),
};

type Args = Arguments<typeof FIELDS>;

const isToRun = ({ ensure, masked }: Partial<Args>): boolean => ensure !== "stopped" && !masked;

async function serviceOf({ args, machine }: ResourceContext<Args>): Promise<Service> {
  const usesSystemd =
    args.manager === undefined
      ? !args.path && (args.masked === true || (await runsSystemd(machine)))
      : args.manager === "systemd";
  const manager = usesSystemd
    ? systemd(machine, args.name, args.timeout)
    : initScript(machine, args.name, args.path ?? [INIT_FOLDER], args.timeout);
  return { ...args, machine, manager };
}

/** A unit can be masked before it is installed, so that its package does not start it. */
async function stateOf({ args }: ResourceContext<Args>, service: Service): Promise<State> {
  const status = currentStatus(service);
  return (await (args.masked ? ifInstalled(status) : status))?.state ?? "stopped";
}

const PAST = { start: "started", stop: "stopped", restart: "restarted", reload: "reloaded" } as const;

function controlStep({ privateData }: ResourceContext<Args>, service: Service, verb: Verb): Step {
  const run = async (): Promise<void> => {
    try {
      await control(service, verb);
    } catch (error) {
      // systemd goes on trying, so a destroy has to stop it.
      const status = verb === "start" ? await service.manager.status().catch(() => undefined) : undefined;
      if (status?.run && status.state !== "stopped") privateData.created = !privateData.adopted;
      throw error;
    }
    if (verb === "start" || verb === "stop") privateData.created = verb === "start" && !privateData.adopted;
  };
  return { note: `will be ${PAST[verb]}`, done: PAST[verb], run };
}

function refreshStep(context: ResourceContext<Args>, service: Service, verb: "reload" | "restart"): Step {
  const { check } = context.args;
  const step = controlStep(context, service, verb);
  if (check === undefined) return step;
  const run = () => runOwnScript(service, "check", check).then(() => step.run());
  return { ...step, note: `${step.note} if its check passes`, run };
}

function runningSteps(context: ResourceContext<Args>, service: Service, state: State): Step[] {
  const step = (verb: Verb): Step => controlStep(context, service, verb);
  const refresh = (verb: "reload" | "restart"): Step => refreshStep(context, service, verb);
  if (!isToRun(context.args)) return state === "stopped" ? [] : [step("stop")];
  switch (state) {
    case "running":
      return context.refresh ? [refresh(context.args.reload ? "reload" : "restart")] : [];
    case "failing":
      return [{ ...(context.refresh ? refresh : step)("restart"), note: "keeps failing, and will be restarted" }];
    case "starting":
      // It may have read its old configuration already.
      return [context.refresh ? refresh("restart") : { ...step("start"), note: "is starting, and will be waited for" }];
    default:
      // A stopped service picks up its new configuration when it starts, so it needs no restart.
      return [step("start")];
  }
}

/** For a destroy. No earlier resource will bring back an init script that was deleted, so this does without one. */
async function lastStop(context: ResourceContext<Args>, service: Service): Promise<Step[]> {
  const state = (await ifInstalled(currentStatus(service)))?.state;
  // systemd knows what runs even without a unit file.
  if (state === "stopped" || (state === undefined && service.manager.masking)) return [];
  const step = controlStep(context, service, "stop");
  const { stop } = context.args;
  if (state) return [{ ...step, run: () => step.run().catch(refuseToAbandon) }];
  if (stop !== undefined) return [{ ...step, run: () => runOwnScript(service, "stop", stop) }];
  const advice = "its init script is gone, so stop it by hand if it still runs";
  return [{ note: `only forgotten: ${advice}`, done: `forgotten: ${advice}`, run: async () => {} }];
}

function refuseToAbandon(error: unknown): never {
  if (!(error instanceof NotInstalled)) throw error;
  throw new Failure(
    "Cannot stop the service",
    "It is running, but its init script is gone. Stop it by hand, and try again.",
  );
}

function enableStep({ privateData }: ResourceContext, { manager }: Service, enable: boolean): Step {
  const done = enable ? "enabled" : "disabled";
  const run = async (): Promise<void> => {
    if (enable === (await manager.isEnabled())) return;
    await manager.setEnabled(enable);
    privateData.enabled = enable;
  };
  return { note: `will be ${done} at boot`, done, run };
}

function maskStep({ privateData }: ResourceContext, { manager }: Service, masked: boolean): Step {
  const done = masked ? "masked" : "unmasked";
  const run = async (): Promise<void> => {
    await manager.masking?.setMasked(masked);
    privateData.masked = masked;
  };
  return { note: `will be ${done}`, done, run };
}

function definitionsOf({ name, manager, path = [INIT_FOLDER] }: Partial<Args>, namespace: Namespace): Need[] {
  if (!name) return [];
  const scripts = path.map((folder) => join(folder, name));
  return [
    ...(manager === "systemd" ? [] : [namespace.needsOneOf(scripts, "its init script")]),
    ...(manager === "init" ? [] : [namespace.needsOneOf(unitPaths(name), "its unit file")]),
  ];
}

/** Asks for all at once, so that systemd is asked once. */
async function inspect(context: ResourceContext<Args>, service: Service) {
  const { enable, masked } = context.args;
  const { manager } = service;
  const [state, isMasked = false, isEnabled] = await Promise.all([
    stateOf(context, service),
    manager.masking?.isMasked(),
    enable === undefined ? undefined : masked ? ifInstalled(manager.isEnabled()) : manager.isEnabled(),
  ]);
  return { state, isMasked, isEnabled: isEnabled ?? false };
}

async function stepsOf(context: ResourceContext<Args>): Promise<Step[]> {
  const { args, privateData } = context;
  const service = await serviceOf(context);
  const { state, isMasked, isEnabled } = await inspect(context, service);
  if (context.isNew && state !== "stopped") privateData.adopted = true;
  const running = runningSteps(context, service, state);
  const needsMask = args.masked === true && !isMasked;
  const needsUnmask = isMasked && args.masked === false;
  if (isMasked && !needsUnmask && (args.enable || (isToRun(args) && running.length > 0))) {
    throw new NotReady("The service is masked", "Set masked = false to have it unmasked.", "name");
  }
  // A mask hides whether the unit is enabled.
  const needsEnabling = args.enable !== undefined && (args.enable !== isEnabled || needsUnmask);
  return [
    ...(needsUnmask ? [maskStep(context, service, false)] : []),
    ...(needsEnabling ? [enableStep(context, service, args.enable)] : []),
    ...running,
    ...(needsMask ? [maskStep(context, service, true)] : []),
  ];
}

export const hostService: ResourceType<typeof FIELDS> = {
  description: "A service. It restarts or reloads when notified, through `notify` or `subscribe`.",
  fields: FIELDS,
  keys: ["name"],
  refreshes: true,

  validate(config) {
    const { masked, ensure, enable, manager, path, reload, restart } = decode(FIELDS, config);
    const inConflict = {
      ensure: ensure === "running" && isGiven(config, "ensure"),
      enable,
      path,
      manager: manager === "init",
    };
    return [
      ...Object.entries(inConflict).flatMap(([name, is]) => conflict(masked === true && !!is, "masked = true", name)),
      ...conflict(reload === true && restart !== undefined, "reload = true", "restart"),
    ];
  },

  footprint(args, namespace) {
    const { name, manager, path = [INIT_FOLDER], start, stop, status, restart, check } = args;
    return {
      claims: [name && namespace.claim("service", name.replace(/\.service$/, ""))],
      needs: [
        ...definitionsOf(args, namespace),
        ...(manager === "init" || !name ? [] : unitNeeds(name, namespace)),
        ...(manager === "systemd"
          ? []
          : path.map((folder) => namespace.needsOneOf([folder], "its init script's folder"))),
        ...[start, stop, status, restart, check].map((script) => namespace.needsProgram(firstWord(script))),
      ],
      absent: !isToRun(args),
    };
  },

  async read(context) {
    const { args, isNew } = context;
    const { state, isMasked, isEnabled } = await inspect(context, await serviceOf(context));
    if (isNew && state === "stopped") return undefined;
    const stopped = args.masked ? args.ensure : "stopped";
    return { ensure: state === "stopped" ? stopped : "running", enable: isEnabled, masked: isMasked };
  },

  async steps(context) {
    const { args, machine } = context;
    const isDefinedByOthers = (): boolean =>
      definitionsOf(args, machine.namespace).some(({ anyOf }) => anyOf.some((claim) => context.isManaged(claim)));
    // Once its script or unit has been made absent, there is nothing left to stop.
    const mayBeGone = args.ensure === "stopped" && args.enable !== true && isDefinedByOthers();
    return mayBeGone ? ((await ifInstalled(stepsOf(context))) ?? []) : stepsOf(context);
  },

  async undo(context) {
    const { created, enabled, masked } = context.privateData;
    const service = await serviceOf(context);
    const { manager } = service;
    return [
      ...(created ? await lastStop(context, service) : []),
      ...(masked && (await manager.masking?.isMasked()) ? [maskStep(context, service, false)] : []),
      ...(enabled && (masked || (await ifInstalled(manager.isEnabled()))) ? [enableStep(context, service, false)] : []),
    ];
  },
};
