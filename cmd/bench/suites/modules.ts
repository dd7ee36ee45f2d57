// Plans of two public modules, beside OpenTofu and Terraform. Nothing is fetched: each needs a checkout.
import { cpSync, existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { serveMoto } from "../../../testdata/state/processes.ts";
import { CAIRN, describe, medians, peer, PLUGIN_DIR, report, run, scratch, type Sample } from "../measure.ts";
import { PLAN } from "../workloads.ts";

const AWS_ON_MOTO = `
provider "aws" {
  s3_use_path_style           = true
  skip_metadata_api_check     = true
  skip_credentials_validation = true
  skip_region_validation      = true
  skip_requesting_account_id  = true
  max_retries                 = 1
}`;

/** Each is named as its flag is, and as its repository ends. */
const MODULES = [
  { name: "vpc", root: "examples/complete", providers: ["aws"], override: AWS_ON_MOTO },
  { name: "eks", root: "tests/user-data", providers: ["cloudinit", "local", "null"], override: "" },
] as const;

type Module = (typeof MODULES)[number];

export type Checkouts = Partial<Record<Module["name"], string>>;

async function planIn(
  checkout: string,
  { root, override }: Module,
  engine: readonly string[],
  environment: NodeJS.ProcessEnv,
): Promise<() => Promise<Sample>> {
  const copy = scratch({});
  cpSync(checkout, copy, { recursive: true, filter: (path) => basename(path) !== ".git" });
  const folder = join(copy, root);
  if (override) writeFileSync(join(folder, "bench_override.tf"), override);
  await run([...engine, "init", "-input=false", `-plugin-dir=${PLUGIN_DIR}`], folder, undefined, environment);
  const plan = (): Promise<Sample> => run([...engine, ...PLAN], folder, /to add/, environment);
  await plan();
  return plan;
}

const isInstalled = (provider: string): boolean =>
  existsSync(join(PLUGIN_DIR, "registry.opentofu.org", "hashicorp", provider));

export async function modules(checkouts: Checkouts): Promise<void> {
  const [tofu, terraform, [motoServer] = []] = ["tofu", "terraform", "moto_server"].map((name) => peer(name));
  for (const module of MODULES) {
    const [row, checkout] = [`plan, terraform-aws-${module.name} ${module.root}`, checkouts[module.name]];
    const missing = module.providers.find((provider) => !isInstalled(provider));
    if (checkout === undefined) report(row, `left out. Give a checkout of the module with --${module.name}=PATH`);
    else if (!existsSync(join(checkout, module.root))) throw new Error(`${checkout} has no folder ${module.root}.`);
    else if (!tofu || !terraform || !motoServer) report(row, "left out. Run .ci/install-peers");
    else if (missing) report(row, `left out. ${PLUGIN_DIR} lacks the provider ${missing}`);
    else {
      const moto = await serveMoto(motoServer);
      try {
        const plans = [];
        for (const engine of [CAIRN, tofu, terraform])
          plans.push(await planIn(checkout, module, engine, moto.environment));
        const samples = await medians(plans);
        const [ours = NaN, ...theirs] = samples.map(({ seconds }) => seconds);
        report(
          row,
          ...samples.map((sample, at) => `${["cairn", "tofu", "terraform"][at]} ${describe(sample)}`),
          `${(Math.min(...theirs) / ours).toFixed(1)} times`,
        );
      } finally {
        await moto.stop();
      }
    }
  }
}
