import { Failure } from "../../platform/failure.ts";
import type { Need } from "../../providers/capabilities.ts";
import { commandFailure, type Machine } from "../machine.ts";
import type { Namespace } from "../namespace.ts";
import { perMachine } from "../per-machine.ts";
import type { Step } from "../resource/resource-type.ts";
import { batched } from "../system/batch.ts";
import { NotInstalled, type ServiceManager, type State } from "./manager.ts";

const UNIT_FOLDERS = ["/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"].map((top) => `${top}/systemd/system`);
const LOG_LINES = 15;

function unitName(name: string): string {
  return /\.(service|socket|timer|path|mount|automount|swap|target)$/.test(name) ? name : `${name}.service`;
}

/** Where its unit file may be. An instance such as `getty@tty1` may come from the template `getty@`. */
export function unitPaths(name: string): string[] {
  const unit = unitName(name);
  const names = [...new Set([unit, unit.replace(/@.*(?=\.)/, "@")])];
  return names.flatMap((each) => UNIT_FOLDERS.map((folder) => `${folder}/${each}`));
}

/** What a unit reads beside its own file. */
export function unitNeeds(name: string, namespace: Namespace): Need[] {
  const dropIns = unitPaths(name).map((path): Need => {
    return { anyOf: [], keepersOf: namespace.keepClaim(namespace.full(`${path}.d`)), reason: "its drop-in" };
  });
  const started = /^(.+)\.(timer|socket|path)$/.exec(name)?.[1];
  return started ? [...dropIns, namespace.needsOneOf(unitPaths(started), "the service that it starts")] : dropIns;
}

export async function runsSystemd({ namespace, system }: Machine): Promise<boolean> {
  return namespace.root === undefined && (await system.stat("/run/systemd/system")) !== undefined;
}

const daemonReload = (machine: Machine): Promise<string> =>
  machine.runOrFail("systemctl daemon-reload", {
    argv: ["systemctl", "--no-ask-password", "daemon-reload"],
    output: "log",
  });

/** What has to follow a change at a path, if systemd reads its units from there. */
export async function unitReloadSteps(machine: Machine, path: string): Promise<Step[]> {
  const full = machine.namespace.full(path);
  const isRead = full === "/etc/fstab" || UNIT_FOLDERS.some((folder) => `${full}/`.startsWith(`${folder}/`));
  if (!isRead || machine.system.uid !== 0 || !(await runsSystemd(machine))) return [];
  return [{ done: "systemd reloaded", run: () => daemonReload(machine) }];
}

export type Properties = Readonly<Record<string, string | undefined>>;

/** Nothing runs under a root, so only `is-enabled` has an answer there. */
const DESCRIBE = `
for unit; do
  echo "Now=$(date +%s)"
  if [ -z "$cairn_root" ]; then
    TZ=UTC systemctl show -p LoadState,ActiveState,SubState,NRestarts,InvocationID,ActiveEnterTimestamp -- "$unit" 2>&1
  fi
  echo "Enablement=$(systemctl \${cairn_root:+"--root=$cairn_root"} is-enabled -- "$unit" 2>/dev/null)"
  printf '\\0'
done`;

/** The units that are asked about together cost one command. */
const describerOf = perMachine((machine) =>
  batched(async (units) => {
    const environment = { LC_ALL: "C", cairn_root: machine.namespace.root ?? "" };
    const argv = ["sh", "-c", DESCRIBE, "sh", ...units];
    const answers = (await machine.runOrFail("systemctl", { argv, environment, output: "answer" })).split("\0");
    return new Map(units.map((unit, at) => [unit, answers[at] ?? ""]));
  }),
);

/** Between two crashes a unit is active. This tells such a moment from a recovery. */
const LOOP = { restarts: 2, seconds: 10 };

export function stateOf({ ActiveState, SubState = "", NRestarts, ActiveEnterTimestamp = "", Now }: Properties): State {
  if (ActiveState === "inactive" || ActiveState === "failed") return "stopped";
  if (SubState.startsWith("auto-restart")) return "failing";
  if (ActiveState === "deactivating") return "stopping";
  const hasRestarted = Number(NRestarts) >= LOOP.restarts;
  if (ActiveState === "activating") return hasRestarted ? "failing" : "starting";
  const since = Date.parse(ActiveEnterTimestamp.replace(/^\w+ (\S+) (\S+) UTC$/, "$1T$2Z")) / 1000;
  return hasRestarted && Number(Now) - since < LOOP.seconds ? "failing" : "running";
}

/** From the table of `is-enabled` in systemctl(1). The others are states that `enable` cannot change. */
const DISABLED = /^(disabled|linked|linked-runtime|masked|masked-runtime|enabled-runtime)$/;
const FIXED = /^(static|indirect|generated|transient|alias)$/;
const isKnown = (enablement = ""): boolean =>
  enablement === "enabled" || DISABLED.test(enablement) || FIXED.test(enablement);

export function systemd(machine: Machine, name: string, seconds: number): ServiceManager {
  const unit = unitName(name);
  const { root } = machine.namespace;
  const missing = (): NotInstalled =>
    new NotInstalled(
      `systemd has no unit ${unit}. Correct the name, or add the host_file or host_package that brings it.`,
    );

  function systemctl(...args: string[]) {
    const options = ["--no-ask-password", ...(root === undefined ? [] : [`--root=${root}`])];
    return machine.run({ argv: ["systemctl", ...options, ...args, "--", unit], output: "log", seconds });
  }

  async function change(verb: string, ...options: string[]): Promise<void> {
    const finished = await systemctl(verb, ...options);
    if (finished.status !== 0) throw commandFailure(`systemctl ${verb}`, finished);
  }

  async function properties(): Promise<Properties> {
    const answer = (await describerOf(machine)(unit)) ?? "";
    const all = Object.fromEntries(Array.from(answer.matchAll(/^(\w+)=(.*)$/gm), ([, key, value]) => [key, value]));
    if (root !== undefined || "ActiveState" in all) return all as Properties;
    const said = answer.replace(/^(Now|Enablement)=.*\n/gm, "");
    throw new Failure("The status of the service is unknown", "systemctl show failed.").withOutput(said);
  }

  async function enablement(): Promise<string> {
    const { Enablement: state = "" } = await properties();
    if (!isKnown(state)) throw missing();
    return state;
  }

  return {
    async status() {
      if (root !== undefined) return { state: "stopped" };
      const found = await properties();
      const state = stateOf(found);
      // A unit whose file is gone may still run, and one whose file is new may not be loaded yet.
      if (state === "stopped" && found.LoadState === "not-found" && !isKnown(found.Enablement)) throw missing();
      return { state, run: found.InvocationID, hasProcess: unit.endsWith(".service") && found.SubState !== "exited" };
    },

    async control(verb) {
      if (root !== undefined) {
        const detail = 'systemd runs nothing under a root. Set ensure = "stopped", or give start, stop and status.';
        throw new Failure(`Cannot ${verb} ${unit}`, detail, "ensure");
      }
      // systemd's own word on whether it needs this misses a new drop-in, and the service that a timer starts.
      if (verb !== "stop") await daemonReload(machine);
      // A unit that has failed too often refuses to start, however right it is by now.
      if (verb === "start" || verb === "restart") await systemctl("reset-failed");
      await change(verb);
    },

    isEnabled: async () => !DISABLED.test(await enablement()),

    async setEnabled(enabled) {
      const [verb, state] = [enabled ? "enable" : "disable", await enablement()];
      if (!FIXED.test(state)) return change(verb);
      throw new Failure(`Cannot ${verb} ${unit}`, `systemd lists it as ${state}. Leave enable out.`, "enable");
    },

    masking: {
      isMasked: async () => (await properties()).Enablement?.startsWith("masked") ?? false,
      async setMasked(masked) {
        await change(masked ? "mask" : "unmask");
        if ((await properties()).Enablement === "masked-runtime") await change("unmask", "--runtime");
      },
    },

    async lastLogLines() {
      const script = `journalctl --sync 2>/dev/null; journalctl --quiet --no-pager --boot --lines=${LOG_LINES} --unit="$0"`;
      return (await machine.run({ argv: ["sh", "-c", script, unit], output: "log" })).output;
    },
  };
}
