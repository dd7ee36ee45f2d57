import { Failure } from "../platform/failure.ts";
import type { Launch } from "../platform/processes/shell.ts";
import { UNINTERRUPTIBLE, type Machine } from "./machine.ts";

const DATABASES = ["/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow", "/etc/subuid", "/etc/subgid"];

/** An option with its value, or nothing without one. */
export function option(name: string, value: string | number | undefined): string[] {
  return value === undefined ? [] : [`--${name}`, String(value)];
}

/** The tools only put the root in front of their paths, so they would follow a link out of it. */
export async function refuseLinks(machine: Machine, paths: readonly string[]): Promise<void> {
  if (machine.namespace.root === undefined) return;
  const found = await Promise.all(paths.map((path) => machine.locate(path, "follow")));
  const linked = paths.find((path, at) => found[at]?.path !== machine.namespace.full(path));
  if (linked === undefined) return;
  const detail = `The way to ${machine.namespace.full(linked)} has a link, which the account tools could follow out of the root.`;
  throw new Failure("Refusing to change accounts", detail);
}

/** Without the folder the tools try for their lock for a quarter of a minute, and then advise to try again later. */
async function requireEtc(machine: Machine): Promise<void> {
  const { path, entry } = await machine.locate("/etc", "follow");
  if (entry) return;
  const detail = `There is no folder ${path} to keep them in. Add a host_directory for /etc that comes before this.`;
  throw new Failure("Cannot manage accounts under this root", detail);
}

/** Runs one of useradd, usermod, userdel and their three counterparts for groups. */
export function accountTool(machine: Machine, tool: string, options: readonly string[], name: string): Promise<void> {
  return runTool(machine, tool, { argv: [tool, ...option("prefix", machine.namespace.root), ...options, "--", name] });
}

/** Every user could read the hash among the arguments of usermod. The chpasswd of shadow 4.13 has no `--prefix`. */
export function setPasswordHash(machine: Machine, name: string, hash: string): Promise<void> {
  const script = `printf '%s\\n' "$cairn_entry" | chpasswd --encrypted "$@"`;
  const argv = ["sh", "-c", script, "sh", ...option("root", machine.namespace.root)];
  return runTool(machine, "chpasswd", { argv, environment: { cairn_entry: `${name}:${hash}` } });
}

function runTool(machine: Machine, tool: string, launch: Launch): Promise<void> {
  return machine.exclusively("accounts", async () => {
    await refuseLinks(machine, DATABASES);
    await requireEtc(machine);
    await machine.runOrFail(tool, { ...launch, output: "log", ...UNINTERRUPTIBLE });
  });
}
