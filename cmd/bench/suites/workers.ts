// One, two and four workers on Temporal, on stacks that mostly wait.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { freePort, serveTemporal, startPostgres } from "../../../testdata/state/processes.ts";
import { CAIRN, environmentIn, medians, peer, PLUGIN_DIR, report, run, scratch, type Sample } from "../measure.ts";
import { APPLY } from "../workloads.ts";

const [STACKS, SLOTS, SECONDS] = [16, 2, 5];

/** Each apply replaces the object, and so waits again. */
const stack = (name: string): string => `terraform {
  backend "pg" { schema_name = "${name}" }
}
resource "terraform_data" "it" {
  triggers_replace = uuid()
  provisioner "local-exec" { command = "sleep ${SECONDS}" }
}
`;

/** Resolves once it serves, with what ends it. */
async function startWorker(flags: readonly string[], extra: NodeJS.ProcessEnv): Promise<() => Promise<unknown>> {
  const [folder, [node = "", ...lead]] = [scratch({}), CAIRN];
  const args = [...lead, "worker", `-stack-parallelism=${SLOTS}`, ...flags];
  const child = spawn(node, args, {
    cwd: folder,
    env: { ...environmentIn(folder), ...extra },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(child, "exit");
  await Promise.race([
    once(child.stdout.resume(), "data"),
    ended.then(() => Promise.reject(new Error("A worker has ended."))),
  ]);
  return () => (child.kill(), ended);
}

export async function workers(): Promise<void> {
  const [program] = peer("temporal", "temporal") ?? [];
  if (!program) throw new Error("Temporal is not installed. Run .ci/install-servers.");
  const [port, postgres] = [await freePort(), await startPostgres()];
  const stops: (() => Promise<unknown>)[] = [postgres.stop];
  try {
    stops.push(await serveTemporal(program, port, join(scratch({}), "temporal.db")));
    const environment = { PG_CONN_STR: postgres.url };
    const flags = [`-temporal=127.0.0.1:${port}`, `-store=${scratch({})}`];
    const folder = scratch(
      Object.fromEntries(Array.from({ length: STACKS }, (_, at) => [`stack${at}/main.tf`, stack(`stack${at}`)])),
    );
    await run([...CAIRN, "init", "-all", `-plugin-dir=${PLUGIN_DIR}`], folder, undefined, environment);
    const apply = (more: readonly string[]) => (): Promise<Sample> =>
      run([...CAIRN, ...APPLY, "-all", ...more], folder, new RegExp(`${STACKS} added`), environment);
    const figure = async (name: string, more: readonly string[]): Promise<string> =>
      `${name} ${(await medians([apply(more)]))[0]?.seconds.toFixed(1)} s`;
    const figures = [await figure("no worker", [`-stack-parallelism=${SLOTS}`])];
    for (let count = 1; count <= 4; count++) {
      stops.push(await startWorker(flags, environment));
      if (count !== 3) figures.push(await figure(`${count} worker${count === 1 ? "" : "s"}`, flags));
    }
    report(`apply, ${STACKS} stacks that wait ${SECONDS} s, ${SLOTS} at once in each process`, ...figures);
  } finally {
    for (const stop of stops.reverse()) await stop();
  }
}
