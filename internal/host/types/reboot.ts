import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../platform/failure.ts";
import { firstWord, shellScript } from "../commands.ts";
import { commandFailure, type Machine } from "../machine.ts";
import { notEmpty, text, whole, withDefault } from "../resource/fields.ts";
import type { ResourceContext, ResourceType } from "../resource/resource-type.ts";
import { runsSystemd } from "../services/systemd.ts";
import type { System } from "../system/system.ts";

const FIELDS = {
  only_if: text(
    "Guard: reboot whenever this script succeeds, and never otherwise. Without it, reboot when notified.",
    notEmpty,
  ),
  timeout: withDefault(600, whole("Seconds that the machine may take to come back.", 1, 86_400)),
};

/** The kernel draws a new one at each boot. */
const BOOT_ID = "/proc/sys/kernel/random/boot_id";
const PAUSE_MS = 2000;

const bootId = async (system: System): Promise<string> => (await system.read(BOOT_ID)).toString().trim();

/** A login may lead back here under any name, or to the host of the container that cairn runs in. */
async function refuseOwnMachine({ system, local, namespace }: Machine): Promise<void> {
  if (namespace.root !== undefined) throw new Failure("Cannot reboot under a root", "Nothing runs there.");
  // A system without that file is not Linux, and so not the managed one.
  if (system !== local && (await bootId(system)) !== (await bootId(local).catch(() => undefined))) return;
  const detail = `The run would end halfway. Manage ${namespace.name} from another machine, over SSH, or reboot it after the apply.`;
  throw new Failure("Cannot reboot the machine that cairn runs on", detail);
}

async function shutDown(machine: Machine, seconds: number): Promise<void> {
  const command = { argv: ["shutdown", "-r", "now"], output: "log", seconds } as const;
  // The reboot may end the command, or the connection, before either has reported. Only the next boot tells.
  const finished = await machine.run(command).catch(() => undefined);
  if (finished && finished.status !== 0 && finished.status < 128) throw commandFailure("shutdown", finished);
}

/** Gives the seconds that are left. */
async function awaitNextBoot(machine: Machine, before: string, timeout: number): Promise<number> {
  const deadline = Date.now() + timeout * 1000;
  const left = (): number => Math.max(Math.ceil((deadline - Date.now()) / 1000), 1);
  let obstacle = "It has not gone down.";
  while (Date.now() < deadline) {
    await sleep(PAUSE_MS, undefined, { signal: machine.signal }).catch(() => {
      throw new Failure("Interrupted", "The run was stopped while it waited for the machine to come back.");
    });
    try {
      machine.system.disconnect();
      // If it goes down before it answers, ssh's keep-alive ends the wait.
      const now = await machine.runOrFail("cat", { argv: ["cat", BOOT_ID], output: "answer", seconds: left() });
      if (now.trim() !== before) return left();
      obstacle = "It has not gone down.";
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      obstacle = `${error.summary}. ${error.detail}`;
    }
  }
  throw new Failure("The machine did not come back", `It was told to reboot ${timeout} s ago. ${obstacle}`, "timeout");
}

async function reboot(context: ResourceContext, timeout: number): Promise<void> {
  const { machine } = context;
  const before = await bootId(machine.system);
  // This lets an install that is under way finish first.
  await machine.exclusively("packages", async () => {
    await shutDown(machine, timeout);
    context.report("reboot", "waiting for the machine to come back");
    const seconds = await awaitNextBoot(machine, before, timeout);
    // sshd is up before the rest. The status only says whether some unit has failed.
    const argv = ["systemctl", "is-system-running", "--wait"];
    if (await runsSystemd(machine)) await machine.run({ argv, output: "log", seconds });
  });
}

export const hostReboot: ResourceType<typeof FIELDS> = {
  description: "Reboots a machine over SSH, and waits until it is back. A destroy only takes it out of the state.",
  fields: FIELDS,
  keys: [],
  refreshes: true,
  footprint: ({ only_if: guard }, namespace) => ({ needs: [namespace.needsProgram(firstWord(guard))] }),

  async steps(context) {
    const { args, machine, refresh } = context;
    await refuseOwnMachine(machine);
    const guard = args.only_if === undefined ? undefined : shellScript(args.only_if);
    const isDue = guard ? (await machine.run({ ...guard, output: "log" })).status === 0 : refresh;
    return isDue
      ? [{ note: "the machine will reboot", done: "rebooted", run: () => reboot(context, args.timeout) }]
      : [];
  },
};
