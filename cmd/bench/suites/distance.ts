// What the journal costs where the backend is far away.
import { connect, createServer } from "node:net";
import { listen, serveMoto, startPostgres } from "../../../testdata/state/processes.ts";
import { CAIRN, medians, peer, PLUGIN_DIR, relayWithDelay, report, run, scratch, type Sample } from "../measure.ts";
import { APPLY } from "../workloads.ts";

/** Each way, so a round trip takes twice as long. */
const DELAY_MILLISECONDS = [25, 50];

const CALLS = `
resource "time_sleep" "call" {
  count           = 200
  create_duration = "1s"
}`;

/** Gives the URL that reaches a server with the delay. */
async function delayed(url: string, milliseconds: number): Promise<string> {
  const via = new URL(url);
  const port = Number(via.port);
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    relayWithDelay(near, far, milliseconds);
    relayWithDelay(far, near, milliseconds);
  });
  via.port = String(await listen(server.unref()));
  return via.href;
}

export async function distance(): Promise<void> {
  const [program] = peer("moto_server") ?? [];
  if (!program) return report("distance", "needs .ci/install-peers");
  const [postgres, moto] = await Promise.all([startPostgres(), serveMoto(program)]);
  const { environment } = moto;
  await fetch(`${moto.url}/states`, { method: "PUT" });
  let states = 0;
  const apply = async (backend: object): Promise<Sample> => {
    const folder = scratch({ "main.tf": CALLS, "backend.tf.json": JSON.stringify({ terraform: { backend } }) });
    await run([...CAIRN, "init", `-plugin-dir=${PLUGIN_DIR}`], folder, undefined, environment);
    return run([...CAIRN, ...APPLY], folder, /200 added/, environment);
  };
  for (const delay of DELAY_MILLISECONDS) {
    const [pgUrl, s3Url] = [await delayed(postgres.url, delay), await delayed(moto.url, delay)];
    const s3 = { bucket: "states", endpoints: { s3: s3Url }, use_lockfile: true, use_path_style: true };
    const [local, ...remote] = await medians([
      () => apply({ local: {} }),
      () => apply({ pg: { conn_str: pgUrl, schema_name: `s${states++}` } }),
      () => apply({ s3: { ...s3, key: `s${states++}` } }),
    ]);
    const base = local?.seconds ?? NaN;
    report(
      `apply, 200 calls of a second, ${2 * delay} ms a round trip`,
      `local ${base.toFixed(2)} s`,
      ...remote.map(
        ({ seconds }, at) =>
          `${["pg", "s3"][at]} ${seconds.toFixed(2)} s, ${((seconds / base - 1) * 100).toFixed(0)}% more`,
      ),
    );
  }
  await Promise.all([postgres.stop(), moto.stop()]);
}
