// Only a process of the terminal's foreground group can ask a question on /dev/tty. So where cairn is that group, plugins
// and provisioners stay in it. They ignore the terminal's signals, and a mark tells which processes are theirs.
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { hasCode } from "../files/durable.ts";

/** One child in cairn's own process group, and all that it starts. */
export interface Tree {
  readonly group: string;
  /** The name of an environment variable that they inherit. It finds those whose parent has ended. */
  readonly mark: string;
}

/** Nothing unless cairn is in a terminal's foreground. A child then gets a session of its own. */
export function foregroundTree(): Tree | undefined {
  const group = foregroundGroup();
  return group === undefined ? undefined : { group, mark: `CAIRN_TREE_${randomBytes(8).toString("hex")}` };
}

export function foregroundGroup(): string | undefined {
  const { group, foreground } = process.platform === "linux" ? statusOf(String(process.pid)) : ownStatusByPs();
  return group === foreground ? group : undefined;
}

/** Ctrl-C and a hangup are for cairn to hear, which then stops its children in order. */
export const IGNORE_TERMINAL_SIGNALS = "trap '' INT HUP";

/**
 * A script that ends a tree, and spares itself. It takes the group and the mark. Given a process as well, it first sends
 * TERM, and allows that one two seconds to end. A process may fork while others are killed, so KILL goes round again.
 */
export const END_TREE = `
PATH=/usr/bin:/bin:$PATH; exec 2>/dev/null
group=$1 mark=$2 awaited=$3 tree=
processes() {
  if [ -r /proc/self/stat ]; then cat /proc/[0-9]*/stat | sed '/) Z /d; s/ (.*) . / /'; else ps -A -o pid= -o ppid= -o pgid=; fi
}
belongs() {
  case " $tree " in *" $1 "*) return 0; esac
  { cat "/proc/$1/environ" || ps -E -ww -p "$1"; } | grep -qF "$mark="
}
signal() {
  tree=$(processes | while read -r pid parent its_group _; do
    [ "$its_group" != "$group" ] || if belongs "$pid"; then echo "$pid $parent 1"; else echo "$pid $parent 0"; fi
  done | awk -v self=$$ '{ parent[$1] = $2; belongs[$1] = $3 } END {
    for (pid in parent) {
      found = 0
      for (at = pid; (at in parent) && at != self; at = parent[at]) found += belongs[at]
      if (found && at != self) printf "%s ", pid
    }
  }')
  [ -n "$tree" ] || exit 0
  kill -s "$1" $tree
}
if [ -n "$awaited" ]; then
  signal TERM
  tenths=0; while [ $((tenths += 1)) -le 20 ] && kill -s 0 "$awaited"; do sleep 0.1; done
fi
for round in 1 2 3 4 5; do signal KILL; done`;

export function killTree({ group, mark }: Tree): void {
  spawnSync("/bin/sh", ["-c", END_TREE, "sh", group, mark], { env: {}, stdio: "ignore" });
}

/** Whether something that cairn started has /dev/tty open, and so may be asking a question. Only Linux tells. */
export function isPrompting(parent = String(process.pid)): boolean {
  const children = whileThere(() => readdirSync(`/proc/${parent}/task`), []).flatMap(
    (thread) =>
      whileThere(() => readFileSync(`/proc/${parent}/task/${thread}/children`, "utf8"), "").match(/\d+/g) ?? [],
  );
  return children.some((pid) => statusOf(pid).terminal !== "0" && (holdsTerminal(pid) || isPrompting(pid)));
}

function holdsTerminal(pid: string): boolean {
  try {
    const files = readdirSync(`/proc/${pid}/fd`);
    return files.some((file) => whileThere(() => readlinkSync(`/proc/${pid}/fd/${file}`), "") === "/dev/tty");
  } catch (error) {
    // The files of sudo are hidden, and so are those of a process that has just ended.
    return hasCode(error, "EACCES") && !["Z", "X", undefined].includes(statusOf(pid).state);
  }
}

type Status = Partial<Record<"state" | "group" | "terminal" | "foreground", string>>;

function statusOf(pid: string): Status {
  const line = whileThere(() => readFileSync(`/proc/${pid}/stat`, "utf8"), "");
  const [, state, , group, , terminal, foreground] = line.slice(line.lastIndexOf(")")).split(" ");
  return { state, group, terminal, foreground };
}

function ownStatusByPs(): Status {
  const { stdout } = spawnSync("/bin/ps", ["-o", "pgid=", "-o", "tpgid=", "-p", String(process.pid)], { env: {} });
  const [group, foreground] = String(stdout).match(/-?\d+/g) ?? [];
  return { group, foreground };
}

/** A process may end between two looks at it. */
function whileThere<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}
