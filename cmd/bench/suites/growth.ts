// How time and memory grow with the size of the work.
import { CAIRN, describe, medians, report } from "../measure.ts";
import { applyLinked, lines, PLAN, planLinked, prepare, type Workload } from "../workloads.ts";

async function compare(name: string, first: Workload, second: Workload): Promise<void> {
  const [a, b] = await medians([await prepare(CAIRN, first), await prepare(CAIRN, second)]);
  report(name, describe(a!), describe(b!), `${(b!.seconds / a!.seconds).toFixed(2)} times`);
}

export async function growth(): Promise<void> {
  await compare("plan, 1,000 and 10,000 instances", planLinked(1000), planLinked(10_000));
  await compare("apply, 5,000 and 50,000 instances", applyLinked(5000), applyLinked(50_000));
}

export async function memory(): Promise<void> {
  const [largest] = await medians([await prepare(CAIRN, applyLinked(100_000))], 1);
  report("plan and apply, 100,000 instances", describe(largest!));
}

export async function defaults(): Promise<void> {
  const resources = `${lines(10_000, (n) => `resource "terraform_data" "item${n}" { input = ${n} }`)}\nresource "terraform_data" "last" {}\n`;
  const rule = `defaults "terraform_data" {\n  lifecycle { before = [terraform_data.last] }\n}\n`;
  const planning = (text: string): Workload => ({ files: { "main.tf": text }, args: PLAN, says: /10001 to add/ });
  await compare(
    "plan, 10,000 resources without and with a default `before`",
    planning(resources),
    planning(resources + rule),
  );
}

const TUPLE = "locals { tuple = [for name in local.names : name] }\n";

const EXPRESSIONS: Readonly<Record<string, string>> = {
  merge: "merge([for name in local.names : { (name) = 1 }]...)",
  flatten: "flatten([for name in local.names : [[name]]])",
  distinct: "distinct(concat(local.names, local.names))",
  toset: "toset(local.names)",
  contains: '[contains(local.names, "absent")]',
  "a conditional in a loop": "[for at, _ in local.tuple : (at >= 0 ? local.tuple : [])[at]]",
  "a for-expression": "{ for name in local.names : name => upper(name) }",
};

export async function functions(): Promise<void> {
  for (const [name, expression] of Object.entries(EXPRESSIONS)) {
    const over = (count: number): Workload => ({
      files: {
        "main.tf": `locals { names = split("\\n", file("names")) }\n${expression.includes("local.tuple") ? TUPLE : ""}output "size" { value = length(${expression}) }`,
        names: lines(count, (n) => `name-${(n * 7919) % count}`),
      },
      args: PLAN,
      says: /size = \d+/,
    });
    await compare(`${name}, 10,000 and 100,000 elements`, over(10_000), over(100_000));
  }
}
