// Runs whole processes in scratch folders, and takes their time and peak memory.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { homedir, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

const PEERS = process.env.CAIRN_TEST_PEERS ?? join(homedir(), ".cache", "cairn-test-peers");
const SCRATCH = mkdtempSync(join(tmpdir(), "cairn-bench-"));
process.on("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));

export const ROUNDS = 3;
export const PLUGIN_DIR = join(PEERS, "mirror");
export const CAIRN: readonly string[] = [process.execPath, resolve("dist/cairn.js")];

/** Nothing unless `.ci/install-peers` has installed it. */
export function peer(name: string, environment = "env"): readonly string[] | undefined {
  const path = join(PEERS, environment, "bin", name);
  return existsSync(path) ? [path] : undefined;
}

export type Files = Readonly<Record<string, string>>;

export function scratch(files: Files): string {
  const folder = mkdtempSync(join(SCRATCH, "case-"));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

export const cacheOf = (folder: string): string => join(folder, ".cache");

export function environmentIn(folder: string): NodeJS.ProcessEnv {
  return {
    ...process.env,
    XDG_CACHE_HOME: cacheOf(folder),
    CHECKPOINT_DISABLE: "1",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ENDPOINT_URL: "http://127.0.0.1:9",
    // Extra certificates slow every start of Node, and nothing here uses them.
    NODE_EXTRA_CA_CERTS: undefined,
  };
}

/** One direction of a connection to somewhere far away. */
export function relayWithDelay(from: Socket, to: Socket, milliseconds: number): void {
  from.setNoDelay().on("error", () => {});
  from.on("data", (data) => setTimeout(() => to.write(data), milliseconds));
  from.on("close", () => setTimeout(() => to.end(), milliseconds));
}

export interface Sample {
  readonly seconds: number;
  /** Of the process itself, without its providers. */
  readonly megabytes: number;
}

/** Linux keeps the peak, so a sample now and then misses only the last moments. */
export function peakMegabytes(pid: number): number {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

/** Fails unless the command succeeds, and says what it is expected to. */
export async function run(
  command: readonly string[],
  folder: string,
  says = /(?:)/,
  extra: NodeJS.ProcessEnv = {},
  megabytesOf = peakMegabytes,
): Promise<Sample> {
  const began = performance.now();
  const child = spawn(command[0]!, command.slice(1), {
    cwd: folder,
    env: { ...environmentIn(folder), ...extra },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const chunks: Buffer[] = [];
  let megabytes = 0;
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk: Buffer) => chunks.push(chunk));
  const sampler = setInterval(() => (megabytes = Math.max(megabytes, megabytesOf(child.pid!))), 20);
  const [status] = (await once(child, "close")) as [number | null];
  clearInterval(sampler);
  const seconds = (performance.now() - began) / 1000;
  const output = Buffer.concat(chunks).toString();
  if (status !== 0 || !says.test(output))
    throw new Error(`${command.join(" ")} ended with ${status}:\n${output.slice(-2000)}`);
  return { seconds, megabytes };
}

export const middle = (numbers: readonly number[]): number => numbers.toSorted((a, b) => a - b)[numbers.length >> 1]!;

/** Takes the measurements in turn, round after round, so that a slow moment hits all alike. */
export async function medians(measurements: readonly (() => Promise<Sample>)[], rounds = ROUNDS): Promise<Sample[]> {
  const samples = measurements.map((): Sample[] => []);
  for (let round = 0; round < rounds; round++)
    for (const [at, measure] of measurements.entries()) samples[at]!.push(await measure());
  return samples.map((own) => ({
    seconds: middle(own.map(({ seconds }) => seconds)),
    megabytes: Math.max(...own.map(({ megabytes }) => megabytes)),
  }));
}

export const describe = ({ seconds, megabytes }: Sample): string =>
  `${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB`;

export function report(name: string, ...figures: string[]): void {
  console.log(`${name}: ${figures.join("; ")}`);
}
