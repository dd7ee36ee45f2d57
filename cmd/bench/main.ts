// usage: npm run bench [-- SUITE...]
import { cpus } from "node:os";
import { ROUNDS } from "./measure.ts";
import { distance } from "./suites/distance.ts";
import { fleet } from "./suites/fleet.ts";
import { defaults, functions, growth } from "./suites/growth.ts";
import { host } from "./suites/host.ts";
import { journal, latency } from "./suites/in-process.ts";
import { peers } from "./suites/peers.ts";
import { review } from "./suites/review.ts";
import { stacks } from "./suites/stacks.ts";
import { uploads } from "./suites/uploads.ts";
import { workers } from "./suites/workers.ts";

const SUITES = new Map(
  Object.entries({
    growth,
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
    stacks,
    workers,
  }),
);

const wanted = process.argv.length > 2 ? process.argv.slice(2) : [...SUITES.keys()];
if (wanted.every((name) => SUITES.has(name))) {
  console.log(
    `Node ${process.version} on ${cpus().length} cores of ${cpus()[0]?.model}. Each time is the median of ${ROUNDS}.`,
  );
  for (const name of wanted) await SUITES.get(name)!();
} else {
  console.error(`The suites are: ${[...SUITES.keys()].join(", ")}`);
  process.exitCode = 1;
}
