import { expect, test } from "vitest";
import { World } from "../../testdata/world.js";
import { planToMarkdown } from "./markdown.ts";
import { planText } from "./text/plan.ts";
import { PLAIN } from "./text/style.ts";

const textOf = (plan) => [...planText(plan, { style: PLAIN })].join("");

const network = (range: string) => `variable "range" { default = "${range}" }
resource "cloud_thing" "net" {
  name = "net"
  zone = var.range
  lifecycle { ignore_changes = [tags] }
}
resource "cloud_thing" "part" {
  count = 3
  name  = "part\${count.index}"
  zone  = cloud_thing.net.id
}`;

async function applied(text: string) {
  const world = new World();
  await world.apply(text);
  return world;
}

test("the text and the Markdown end with the root causes", async () => {
  const plan = await (await applied(network("old"))).plan(network("new"));
  expect(textOf(plan).split("Root causes:\n\n")[1]).toBe(
    [
      "  var.range (main.tf:1): 4 to replace",
      "    -/+ cloud_thing.net: zone (main.tf:4) from var.range",
      "        and as a result 3 to replace: cloud_thing.part (3)\n",
    ].join("\n"),
  );
  expect(planToMarkdown(plan)).toMatch(/#### Root causes\n\n```diff\n +var\.range [^`]*```\n$/);
});

test("a first plan names no causes, and many causes are counted", async () => {
  const blocks = Array.from({ length: 30 }, (_, at) => `\nresource "cloud_thing" "t${at}" { count = 2 }`).join("");
  expect(textOf(await new World().plan(network("a") + blocks))).not.toContain("Root causes");
  expect(textOf(await (await applied(network("a"))).plan(network("a") + blocks))).toMatch(
    /20 more causes: 40 to create\n$/,
  );
});

test("a rename shows its block and none of the values", async () => {
  const block = (name: string) => `resource "cloud_thing" "${name}" { name = sensitive("hunter2") }`;
  const plan = await (await applied(block("old"))).plan(block("new"));
  for (const shown of [textOf(plan), planToMarkdown(plan)]) {
    expect(shown).toContain("\nmoved {\n  from = cloud_thing.old\n  to   = cloud_thing.new\n}\n");
    expect(shown).not.toContain("hunter2");
  }
});

test("a failed check and a warning are in the Markdown once, though nothing changes", async () => {
  const text =
    'variable "n" { default = 1 }\ncheck "c" {\nassert {\ncondition = var.n > 1\nerror_message = "Too few."\n}\n}';
  const markdown = planToMarkdown(await new World().plan(text, { replace: ["cloud_thing.none"] }));
  expect(markdown.match(/.*Too few.*/g)).toEqual(["- check.c: Too few."]);
  expect(markdown).toContain("! Nothing to replace: The configuration has no instance cloud_thing.none.");
});

test("the drift report says what the next apply would do", async () => {
  const world = await applied(network("a"));
  const report = async (text = network("a")) => planToMarkdown(await world.plan(text, { mode: "refresh-only" }));
  expect(await report()).toMatch(/^### No changes/);

  world.cloud.named("net").tags = { by: "hand" };
  world.cloud.named("part0").name = "renamed";
  world.cloud.things.delete(world.cloud.named("part1").id);
  expect((await report(`${network("a")}\nresource "cloud_plain" "more" {}`)).split("```")[1].split("\n")).toEqual([
    "diff",
    "# cloud_thing.net has changed: it is left as it is",
    "! cloud_thing.part[0] has changed: it is updated, which sets name as configured",
    "+ cloud_thing.part[1] has been deleted: it is created again",
    "# For other reasons, 1 to create: cloud_plain.more",
    "",
  ]);

  world.cloud.named("net").zone = "b";
  expect(await report()).toMatch(
    /destroy or replace 3 objects[^]*net has changed: it is replaced\n +and as a result 2 to replace/,
  );
  const guarded = network("a").replace("ignore_changes = [tags]", "prevent_destroy = true");
  expect(await report(guarded)).toContain("It could not be planned: Instance cannot be destroyed");
});
