import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { quote } from "shlex";
import { CAIRN, environmentIn, middle, peakMegabytes, report, run, scratch } from "../measure.ts";
import { APPLY, PLAN } from "../workloads.ts";

/** One variable replaces 5,000 objects, and those update 5,000 more. */
const CASCADE = `
variable "release" { default = 1 }
resource "terraform_data" "root" { triggers_replace = var.release }
resource "terraform_data" "first" {
  count            = 4999
  triggers_replace = terraform_data.root.id
  input            = { name = format("item-%06d", count.index), labels = { owner = "bench" } }
}
resource "terraform_data" "second" {
  count = 5000
  input = terraform_data.first[count.index % 4999].id
}`;

const [ESCAPE, PAGE_DOWN] = ["\u001b", "\u001b[6~"];
const times = (count: number, ...keys: string[]): string[] => Array.from({ length: count }, () => keys).flat();

/** Each begins and ends on the first screen. */
const SESSIONS: Readonly<Record<string, readonly string[]>> = {
  move: [...times(5, "j", "j", "k", "k"), "z", ...times(10, "j"), ...times(10, PAGE_DOWN), "z"],
  fold: ["j", ...times(5, "\r", "\r"), "k", ...times(5, "n"), ESCAPE],
  view: [...times(12, "\t"), ...times(2, "r", "u", "r", "u")],
  search: times(2, "/", ..."item-0042".split(""), ESCAPE),
  "leave out": [...times(5, " ", " "), "j", ...times(3, " ", " "), "k"],
  confirm: [...times(3, "a", "j", PAGE_DOWN, ESCAPE), "j", "j", " ", "a", ESCAPE, " ", ESCAPE],
};

/** Opens the review in a pseudo-terminal, which `script` provides, and takes the CPU time that each key costs. */
export async function review(): Promise<void> {
  const folder = scratch({ "main.tf": CASCADE });
  await run([...CAIRN, ...APPLY], folder);
  await run([...CAIRN, ...PLAN, "-var=release=2", "-out=saved"], folder);
  const open = async (...words: string[]): Promise<{ terminal: ChildProcessWithoutNullStreams; pid: number }> => {
    const line = `stty cols 200 rows 50; echo $$ >pid; exec ${[...CAIRN, ...words].map(quote).join(" ")}`;
    const terminal = spawn("script", ["-qec", line, "/dev/null"], {
      cwd: folder,
      env: { ...environmentIn(folder), CI: undefined, NO_COLOR: undefined, TERM: "xterm" },
    });
    await new Promise((resolve) => terminal.stdout.on("data", (chunk: Buffer) => chunk.includes("quit") && resolve(0)));
    return { terminal, pid: Number(readFileSync(join(folder, "pid"), "utf8")) };
  };

  const saved = await open("review", "saved");
  const first = cpuOf(saved.pid) / 1000;
  await cpuOnceIdle(saved.pid);
  const megabytes = peakMegabytes(saved.pid);
  saved.terminal.stdin.write("q");
  await once(saved.terminal, "exit");
  report("review, 10,000 changes", `first frame ${first.toFixed(2)} s`, `${megabytes.toFixed(0)} MB`);

  const { terminal, pid } = await open("apply", "-var=release=2");
  // The search is indexed after the first frame, and the collector may pause that work for a while.
  let before = await cpuOnceIdle(pid, 1000);
  for (const [name, keys] of Object.entries(SESSIONS)) {
    const costs: number[] = [];
    for (const key of keys) {
      terminal.stdin.write(key);
      const after = await cpuOnceIdle(pid);
      costs.push(after - before);
      before = after;
    }
    report(`review, ${name}`, `a key ${middle(costs).toFixed(0)} ms`, `at worst ${Math.max(...costs).toFixed(0)} ms`);
  }
  terminal.stdin.write("q");
  await once(terminal, "exit");
}

/** The milliseconds that the main thread has run for. */
const cpuOf = (pid: number): number => Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8")) / 1e6;

async function cpuOnceIdle(pid: number, quietMilliseconds = 50): Promise<number> {
  for (let last = 0; ;) {
    await sleep(quietMilliseconds);
    const now = cpuOf(pid);
    // On a busy machine it may only be waiting for a core.
    if (now === last && readFileSync(`/proc/${pid}/stat`, "utf8").includes(") S ")) return now;
    last = now;
  }
}
