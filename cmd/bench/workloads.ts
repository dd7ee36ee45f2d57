import { rmSync } from "node:fs";
import { join } from "node:path";
import { cacheOf, PLUGIN_DIR, run, scratch, type Files, type Sample } from "./measure.ts";

export const PLAN = ["plan", "-input=false", "-no-color"];
export const APPLY = ["apply", "-auto-approve", "-input=false", "-no-color"];

export interface Workload {
  readonly files: Files;
  readonly args: readonly string[];
  readonly says: RegExp;
  /** It is applied once before it is measured. */
  readonly applied?: boolean;
  /** It uses a plugin. */
  readonly plugin?: boolean;
  readonly environment?: NodeJS.ProcessEnv;
}

export interface Variation {
  readonly environment?: NodeJS.ProcessEnv;
  /** Without what cairn keeps of providers between runs. */
  readonly cold?: boolean;
}

/** Makes a folder ready for one engine, and gives what measures one run in it. */
export async function prepare(
  engine: readonly string[],
  { files, args, says, applied, plugin, environment: always }: Workload,
): Promise<(variation?: Variation) => Promise<Sample>> {
  const folder = scratch(files);
  await run([...engine, "init", "-input=false", `-plugin-dir=${plugin ? PLUGIN_DIR : folder}`], folder);
  if (applied) await run([...engine, ...APPLY], folder, undefined, always);
  return ({ environment, cold } = {}) => {
    if (cold) rmSync(cacheOf(folder), { recursive: true, force: true });
    if (!applied)
      for (const name of ["terraform.tfstate", "terraform.tfstate.backup"]) rmSync(join(folder, name), { force: true });
    return run([...engine, ...args], folder, says, { ...always, ...environment });
  };
}

/** What a pipeline's job does on a new machine, with no data folder, no lock file and no cache. */
export async function onFreshRunner(engine: readonly string[], { files, args, says }: Workload): Promise<Sample> {
  const folder = scratch(files);
  const steps = [
    await run([...engine, "init", "-input=false", `-plugin-dir=${PLUGIN_DIR}`], folder),
    await run([...engine, "validate", "-no-color"], folder, /valid/),
    await run([...engine, ...args], folder, says),
  ];
  return {
    seconds: steps.reduce((sum, { seconds }) => sum + seconds, 0),
    megabytes: Math.max(...steps.map(({ megabytes }) => megabytes)),
  };
}

export const lines = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n");

/** Half of the instances each refer to one of the other half. */
export function linked(count: number): Files {
  const text = `
resource "terraform_data" "first" {
  count = ${count / 2}
  input = { name = format("item-%06d", count.index), labels = { owner = "bench" } }
}
resource "terraform_data" "second" {
  count = ${count / 2}
  input = terraform_data.first[count.index].id
}`;
  return { "main.tf": text };
}

export const planLinked = (count: number): Workload => ({
  files: linked(count),
  args: PLAN,
  says: new RegExp(`${count} to add`),
});
export const applyLinked = (count: number): Workload => ({
  files: linked(count),
  args: APPLY,
  says: new RegExp(`${count} added`),
});

export const MODULES: Files = {
  "main.tf": `
module "service" {
  source   = "./service"
  for_each = toset(formatlist("service-%d", range(200)))
  name     = each.key
}
output "count" { value = length(flatten(values(module.service)[*].labels)) }`,
  "service/main.tf": `
variable "name" { type = string }
locals { labels = merge({ service = var.name }, { for n in range(8) : "label\${n}" => upper(var.name) }) }
resource "terraform_data" "step0" { input = local.labels }
${lines(4, (n) => `resource "terraform_data" "step${n + 1}" { input = merge(local.labels, { previous = terraform_data.step${n}.id }) }`)}
output "labels" { value = [for key in keys(local.labels) : "\${var.name}.\${key}"] }`,
};

export const PETS: Files = {
  "main.tf": `resource "random_pet" "pet" {\n  count   = 1000\n  keepers = { index = count.index }\n}`,
};

const AWS = `
provider "aws" {
  region                      = "eu-west-1"
  access_key                  = "bench"
  secret_key                  = "bench"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
}`;

/** Reading these takes 400 calls. */
export const LOGS: Files = {
  "main.tf": `${AWS}
resource "aws_cloudwatch_log_group" "service" {
  count = 100
  name  = "service-\${count.index}"
}
resource "aws_cloudwatch_log_stream" "task" {
  count          = 200
  name           = "task-\${count.index}"
  log_group_name = aws_cloudwatch_log_group.service[floor(count.index / 2)].name
}`,
};

/** Planning these calls no API. */
export const NETWORK: Files = {
  "main.tf": `${AWS}
resource "aws_vpc" "network" { cidr_block = "10.8.0.0/16" }
resource "aws_subnet" "part" {
  count      = 20
  vpc_id     = aws_vpc.network.id
  cidr_block = cidrsubnet(aws_vpc.network.cidr_block, 8, count.index)
}
resource "aws_route_table" "part" {
  count  = 20
  vpc_id = aws_vpc.network.id
  tags   = { Name = "part-\${count.index}" }
}`,
};
