// Many stacks in one plan, beside a loop of OpenTofu or Terraform and Terragrunt's `run --all`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  CAIRN,
  describe,
  medians,
  middle,
  peer,
  PLUGIN_DIR,
  report,
  run,
  scratch,
  type Files,
  type Sample,
} from "../measure.ts";
import { APPLY, NETWORK, PLAN } from "../workloads.ts";

const INIT = ["init", "-input=false", `-plugin-dir=${PLUGIN_DIR}`];

const namesOf = (count: number): string[] => Array.from({ length: count }, (_, at) => `stack${at}`);

function repository(count: number, filesOf: (at: number) => Files): Files {
  const all = namesOf(count).flatMap((name, at) =>
    Object.entries(filesOf(at)).map(([file, text]) => [`${name}/${file}`, text]),
  );
  return Object.fromEntries(all) as Files;
}

/** Each but the first reads another, as in a binary tree. */
function small(at: number): Files {
  const parent = `../stack${(at - 1) >> 1}`;
  const read = `data "terraform_remote_state" "up" {\n  backend = "local"\n  config  = { path = "${parent}/terraform.tfstate" }\n}\n`;
  const input = at === 0 ? '"start"' : "data.terraform_remote_state.up.outputs.value";
  return {
    "main.tf": `${at === 0 ? "" : read}resource "terraform_data" "it" {\n  count = 5\n  input = ${input}\n}\noutput "value" { value = terraform_data.it[0].output }\n`,
  };
}

function installed(name: string): readonly string[] {
  const program = peer(name);
  if (!program) throw new Error(`${name} is not installed. Run .ci/install-peers.`);
  return program;
}

type Measure = () => Promise<Sample>;

/** Of all the children that have ended, with their providers. Linux counts it in hundredths. */
function childrenCpuSeconds(): number {
  const fields = readFileSync("/proc/self/stat", "utf8")
    .replace(/^.*\) /s, "")
    .split(" ");
  return (Number(fields[13]) + Number(fields[14])) / 100;
}

/** Stacks run side by side, so the time depends on the number of cores. The CPU time does not. */
async function compare(name: string, entrants: ReadonlyMap<string, Measure>): Promise<void> {
  const cpu = Array.from(entrants, (): number[] => []);
  const samples = await medians(
    Array.from(entrants.values(), (measure, at) => async () => {
      const before = childrenCpuSeconds();
      const sample = await measure();
      cpu[at]!.push(childrenCpuSeconds() - before);
      return sample;
    }),
  );
  const figures = (at: number): string => `${describe(samples[at]!)}, CPU ${middle(cpu[at]!).toFixed(2)} s`;
  report(name, ...Array.from(entrants.keys(), (entrant, at) => `${entrant} ${figures(at)}`));
}

async function atOnce(files: Files, says: RegExp, applied: boolean): Promise<Measure> {
  const folder = scratch(files);
  await run([...CAIRN, ...INIT, "-all"], folder);
  if (applied) await run([...CAIRN, ...APPLY, "-all"], folder);
  return () => run([...CAIRN, ...PLAN, "-all"], folder, says);
}

/** Gives the folder too. */
async function inLoop(engine: readonly string[], files: Files, count: number): Promise<[Measure, string]> {
  const folder = scratch(files);
  const each = async (args: readonly string[]): Promise<Sample> => {
    const total = { seconds: 0, megabytes: 0 };
    for (const name of namesOf(count)) {
      const { seconds, megabytes } = await run([...engine, ...args], join(folder, name));
      Object.assign(total, { seconds: total.seconds + seconds, megabytes: Math.max(total.megabytes, megabytes) });
    }
    return total;
  };
  await each(INIT);
  return [() => each(PLAN), folder];
}

async function race(name: string, count: number, each: Files, says: RegExp): Promise<void> {
  const [files, tofu] = [repository(count, () => ({ ...each, "terragrunt.hcl": "" })), installed("tofu")];
  const [withTofu, folder] = await inLoop(tofu, files, count);
  const terragrunt = [...installed("terragrunt"), "run", "--all", "--non-interactive", "--no-auto-init", "--"];
  const environment = { TG_TF_PATH: tofu[0] };
  // It runs each stack in a copy, which needs an init of its own.
  await run([...terragrunt, ...INIT], folder, undefined, environment);
  const entrants = new Map<string, Measure>([
    ["cairn", await atOnce(files, says, false)],
    ["a loop of tofu", withTofu],
    ["a loop of terraform", (await inLoop(installed("terraform"), files, count))[0]],
    ["terragrunt run --all", () => run([...terragrunt, ...PLAN], folder, undefined, environment)],
  ]);
  await compare(name, entrants);
}

export async function stacks(): Promise<void> {
  await race("plan, 30 small stacks", 30, small(0), /150 to add/);
  await race("plan, 10 AWS stacks", 10, NETWORK, /410 to add/);
  const sizes = new Map<string, Measure>();
  for (const count of [100, 300])
    sizes.set(`${count} stacks`, await atOnce(repository(count, small), /No changes/, true));
  await compare("no-change plan of linked stacks", sizes);
}
