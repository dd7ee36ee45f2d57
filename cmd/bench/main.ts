// usage: npm run bench [-- [--vpc=CHECKOUT] [--eks=CHECKOUT] SUITE...]
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { ROUNDS } from "./measure.ts";
import { distance } from "./suites/distance.ts";
import { fleet } from "./suites/fleet.ts";
import { defaults, functions, growth, memory } from "./suites/growth.ts";
import { host } from "./suites/host.ts";
import { journal, latency } from "./suites/in-process.ts";
import { modules } from "./suites/modules.ts";
import { peers } from "./suites/peers.ts";
import { review } from "./suites/review.ts";
import { stacks } from "./suites/stacks.ts";
import { uploads } from "./suites/uploads.ts";
import { workers } from "./suites/workers.ts";

const { values: checkouts, positionals } = parseArgs({
  options: { vpc: { type: "string" }, eks: { type: "string" } },
  allowPositionals: true,
});

const SUITES = new Map(
  Object.entries({
    growth,
    memory,
    functions,
    defaults,
    host,
    fleet,
    review,
    journal,
    distance,
    uploads,
    latency,
    peers,
    modules: () => modules(checkouts),
    stacks,
    workers,
  }),
);

const wanted = positionals.length > 0 ? positionals : [...SUITES.keys()];
if (wanted.every((name) => SUITES.has(name))) {
  console.log(
    `Node ${process.version} on ${cpus().length} cores of ${cpus()[0]?.model}. Each time is the median of ${ROUNDS}.`,
  );
  for (const name of wanted) await SUITES.get(name)!();
} else {
  console.error(`The suites are: ${[...SUITES.keys()].join(", ")}`);
  process.exitCode = 1;
}
