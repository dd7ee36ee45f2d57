// PostgreSQL, moto and Temporal on loopback, for the tests and the benchmark.
import { execFileSync, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { chownSync, closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { createServer, type AddressInfo, type Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const NOBODY = 65534;

type Stop = () => Promise<void>;

export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

export async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), "close");
  return port;
}

/** Starts a program, and waits until its log says that it is ready. */
export async function serve(program: string, args: string[], options: SpawnOptions, ready: RegExp): Promise<Stop> {
  // Not a pipe: nobody would empty that while a test waits for a command, and the program would block on it.
  const folder = mkdtempSync(join(tmpdir(), "cairn-log-"));
  const log = join(folder, "log");
  const descriptor = openSync(log, "w");
  const child = spawn(program, args, { ...options, stdio: ["ignore", descriptor, descriptor] });
  closeSync(descriptor);
  let text = "";
  const ended = once(child, "exit").finally(() => {
    text = readFileSync(log, "utf8");
    rmSync(folder, { recursive: true });
  });
  while (!ready.test(text)) {
    if (await Promise.race([ended, sleep(50)])) throw new Error(`${program} ended: ${text}`);
    text = readFileSync(log, "utf8");
  }
  return async () => {
    child.kill("SIGINT");
    await ended;
  };
}

/** PostgreSQL refuses to run as root. */
export async function startPostgres(): Promise<{ url: string; stop: Stop }> {
  const [port, dir] = [await freePort(), mkdtempSync(join(tmpdir(), "cairn-pg-"))];
  const options = { cwd: dir, ...(process.getuid?.() === 0 && { uid: NOBODY, gid: NOBODY }) };
  if (options.uid) chownSync(dir, NOBODY, NOBODY);
  const bin = execFileSync("pg_config", ["--bindir"], { encoding: "utf8" }).trim();
  execFileSync(
    `${bin}/initdb`,
    ["-D", dir, "-U", "postgres", "-A", "trust", "--no-sync", "--no-locale", "-E", "UTF8"],
    options,
  );
  const args = ["-D", dir, "-p", `${port}`, "-h", "127.0.0.1", "-k", dir, "-F"];
  const end = await serve(`${bin}/postgres`, args, options, /ready to accept connections/);
  const stop: Stop = () => end().then(() => rmSync(dir, { recursive: true }));
  return { url: `postgres://postgres@127.0.0.1:${port}/postgres?sslmode=disable`, stop };
}

/** `environment` sends every AWS call to it. */
export async function serveMoto(program: string): Promise<{ url: string; environment: NodeJS.ProcessEnv; stop: Stop }> {
  const port = await freePort();
  const stop = await serve(program, ["-H", "127.0.0.1", "-p", `${port}`], {}, /Running on/);
  const url = `http://127.0.0.1:${port}`;
  const environment = {
    AWS_ENDPOINT_URL: url,
    AWS_REGION: "us-east-1",
    AWS_ACCESS_KEY_ID: "test",
    AWS_SECRET_ACCESS_KEY: "test",
    AWS_EC2_METADATA_DISABLED: "true",
  };
  return { url, environment, stop };
}

export function serveTemporal(program: string, port: number, database: string): Promise<Stop> {
  const args = [
    "server",
    "start-dev",
    "--ip",
    "127.0.0.1",
    "--port",
    `${port}`,
    "--headless",
    "--db-filename",
    database,
  ];
  return serve(program, args, { env: { ...process.env, TEMPORAL_VERSION_CHECK_DISABLED: "1" } }, /Server: +\S+:\d+/);
}
