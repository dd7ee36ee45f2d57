// Starts, stops and refreshes one service, through its own scripts or its manager, and sees that it took effect.
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../platform/failure.ts";
import { shellScript } from "../commands.ts";
import type { Machine } from "../machine.ts";
import { NotReady } from "../system/system.ts";
import { ifInstalled, NotInstalled, statusOf, type ServiceManager, type Status, type Verb } from "./manager.ts";
import { hasProcess } from "./processes.ts";

export interface Service extends Partial<Record<"start" | "stop" | "restart" | "status" | "pattern", string>> {
  readonly machine: Machine;
  readonly manager: ServiceManager;
  readonly name: string;
  readonly has_status: boolean;
  readonly timeout: number;
  readonly min_uptime?: number;
}

/** How long a service gets to show the state that its command promised. */
const SETTLING_SECONDS = 10;
/** systemd reports a start as soon as the program is launched, before that has even read its configuration. */
const USUAL_UPTIME_SECONDS = 5;

export async function currentStatus(service: Service): Promise<Status> {
  const { machine, manager } = service;
  if (service.status === undefined) {
    if (!service.has_status) return statusOf(await hasProcess(machine, service.name, service.pattern));
    // A script may start a unit that exists only while it runs, as systemd-run does.
    const mayBeTransient = service.start !== undefined && manager.masking !== undefined;
    return mayBeTransient ? ((await ifInstalled(manager.status())) ?? statusOf(false)) : manager.status();
  }
  const { status, output } = await machine.run({
    ...shellScript(service.status),
    output: "log",
    seconds: service.timeout,
  });
  // With these two the shell says that it could not run a program, which is no word on the service.
  if (status !== 126 && status !== 127) return statusOf(status === 0);
  const detail = `It exited with status ${status}.`;
  throw new NotReady("The status of the service is unknown", detail, "status").withOutput(output);
}

export function runOwnScript({ machine, timeout }: Service, what: string, script: string): Promise<string> {
  return machine.runOrFail(`The ${what} script`, { ...shellScript(script), output: "log", seconds: timeout });
}

export async function control(service: Service, verb: Verb): Promise<void> {
  const script = verb === "reload" ? undefined : service[verb];
  if (script === undefined && verb === "restart" && (service.start ?? service.stop) !== undefined) {
    await control(service, "stop");
    return control(service, "start");
  }
  try {
    await (script === undefined ? service.manager.control(verb) : runOwnScript(service, verb, script));
    await (verb === "stop" ? awaitStop(service) : awaitLastingStart(service, verb));
  } catch (error) {
    throw error instanceof Failure && !(error instanceof NotInstalled) ? await withLog(service, error) : error;
  }
}

async function withLog({ manager, machine }: Service, failure: Failure): Promise<Failure> {
  if (machine.namespace.root !== undefined) return failure;
  const lines = await manager.lastLogLines?.().catch(() => "");
  return lines ? failure.withOutput(`${failure.output}\nThe last lines of its log:\n${lines}`.trimStart()) : failure;
}

/** The first status that is `wanted`, or else the last one within the time. */
async function poll(service: Service, seconds: number, isWanted: (status: Status) => boolean): Promise<Status> {
  const deadline = Date.now() + seconds * 1000;
  for (let pause = 20; ; pause = Math.min(pause * 2, 500)) {
    const isLast = Date.now() >= deadline;
    const status = (await ifInstalled(currentStatus(service))) ?? statusOf(false);
    if (isLast || isWanted(status)) return status;
    await sleep(pause, undefined, { signal: service.machine.signal }).catch(() => {
      throw new Failure("Interrupted", "The run was stopped before the service had settled.");
    });
  }
}

const ADVICE = "See the service's own log, and check what its status command says. Then apply again.";

async function awaitStop(service: Service): Promise<void> {
  const seconds = Math.min(SETTLING_SECONDS, service.timeout);
  if ((await poll(service, seconds, ({ state }) => state === "stopped")).state === "stopped") return;
  const detail = `Its stop succeeded, but ${seconds} s later it is still running. ${ADVICE}`;
  throw new Failure("The service did not stop", detail);
}

async function awaitLastingStart(service: Service, verb: Verb): Promise<void> {
  const seconds = Math.min(SETTLING_SECONDS, service.timeout);
  // systemctl returns when the start is over, so a unit that does not run by then never will.
  const isOver = ({ run }: Status): boolean => run !== undefined && (service.start ?? service.restart) === undefined;
  const first = await poll(service, seconds, (status) => status.state === "running" || isOver(status));
  if (first.state !== "running" && !isOver(first)) {
    const detail = `Its ${verb} succeeded, but ${seconds} s later it is not running. ${ADVICE}`;
    throw new Failure(`The service did not ${verb}`, detail);
  }
  const uptime = service.min_uptime ?? (first.hasProcess ? USUAL_UPTIME_SECONDS : 0);
  const hasEnded = ({ state, run }: Status): boolean => state !== "running" || run !== first.run;
  if (!hasEnded(uptime === 0 || hasEnded(first) ? first : await poll(service, uptime, hasEnded))) return;
  const detail = `Its ${verb} succeeded, but it ended ${uptime > 0 ? `within ${uptime} s` : "at once"}.`;
  throw new Failure("The service did not keep running", detail);
}
