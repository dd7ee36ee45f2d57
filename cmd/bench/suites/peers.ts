// The same work for cairn, OpenTofu and Terraform.
import { writeFileSync } from "node:fs";
import { chart, type Race } from "../chart.ts";
import { FarApi } from "../far-api.ts";
import { CAIRN, describe, medians, peer, report, type Sample } from "../measure.ts";
import { applyLinked, LOGS, MODULES, NETWORK, onFreshRunner, PETS, PLAN, planLinked } from "../workloads.ts";
import { prepare, type Workload } from "../workloads.ts";

const PLAN_NETWORK: Workload = { files: NETWORK, args: PLAN, says: /41 to add/, plugin: true };

const RACES: Readonly<Record<string, Workload>> = {
  "plan, 10 instances": planLinked(10),
  "plan, 1,000 linked instances": planLinked(1000),
  "no-change plan, 200 modules of 5": { files: MODULES, args: PLAN, says: /No changes/, applied: true },
  "apply, 1,000 linked instances": applyLinked(1000),
  "no-change plan, 1,000 plugin resources": {
    files: PETS,
    args: PLAN,
    says: /No changes/,
    applied: true,
    plugin: true,
  },
  "validate, AWS provider": { files: NETWORK, args: ["validate", "-no-color"], says: /valid/, plugin: true },
  "plan, 41 AWS resources": PLAN_NETWORK,
};

/** cairn sets these for its providers, and the others do not. */
const QUIET = Object.fromEntries(
  ["SDK", "SDK_PROTO", "SDK_FRAMEWORK", "PROVIDER_AWS", "PROVIDER_RANDOM"].map((name) => [`TF_LOG_${name}`, "off"]),
);

const CHART = ".build/performance.svg";

type Entrants = Map<string, () => Promise<Sample>>;

function others(): [string, readonly string[]][] {
  return ["tofu", "terraform"].map((name) => {
    const engine = peer(name);
    if (!engine) throw new Error(`${name} is not installed. Run .ci/install-peers.`);
    return [name, engine];
  });
}

/** Gives the seconds of each. */
async function compare(name: string, entrants: Entrants): Promise<(entrant: string) => number> {
  const [names, samples] = [[...entrants.keys()], await medians([...entrants.values()])];
  report(name, ...names.map((entrant, at) => `${entrant} ${describe(samples[at]!)}`));
  return (entrant) => samples[names.indexOf(entrant)]!.seconds;
}

async function race(name: string, entrants: Entrants): Promise<Race> {
  const secondsOf = await compare(name, entrants);
  return [name, secondsOf("cairn"), Math.min(secondsOf("tofu"), secondsOf("terraform"))];
}

async function entrantsFor(workload: Workload): Promise<Entrants> {
  const ours = await prepare(CAIRN, workload);
  const entrants: Entrants = new Map([["cairn", () => ours()]]);
  if (workload.plugin) entrants.set("cairn, cold cache", () => ours({ cold: true }));
  for (const [other, engine] of others()) {
    const theirs = await prepare(engine, workload);
    entrants.set(other, () => theirs());
    if (workload.plugin) entrants.set(`${other}, logging off`, () => theirs({ environment: QUIET }));
  }
  if (workload.plugin) await ours();
  return entrants;
}

/** Also shows what the extra reads cost where the API takes little more than ten at once can ask of it. */
async function farApi(): Promise<Race> {
  const api = new FarApi();
  const environment = await api.listen();
  const workload = { files: LOGS, args: PLAN, says: /No changes/, applied: true, plugin: true, environment };
  const entrants: Entrants = new Map([
    ["cairn", await prepare(CAIRN, workload)],
    ["cairn -parallelism=10", await prepare(CAIRN, { ...workload, args: [...PLAN, "-parallelism=10"] })],
  ]);
  const ours = new Map(entrants);
  for (const [other, engine] of others()) entrants.set(other, await prepare(engine, workload));
  api.milliseconds = 200;
  const result = await race("no-change plan, 300 resources at 200 ms", entrants);
  api.callsPerSecond = 60;
  await compare("the same, throttled above 60 calls a second", ours);
  return result;
}

function freshRunner(): Promise<Race> {
  const engines = [["cairn", CAIRN] as const, ...others()];
  const entrants = new Map(engines.map(([name, engine]) => [name, () => onFreshRunner(engine, PLAN_NETWORK)]));
  return race("fresh runner: init, validate, plan", entrants);
}

export async function peers(): Promise<void> {
  const races = [await farApi(), await freshRunner()];
  for (const [name, workload] of Object.entries(RACES)) races.push(await race(name, await entrantsFor(workload)));
  writeFileSync(CHART, chart(races));
  report("chart", CHART);
}
