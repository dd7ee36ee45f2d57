import { expect, test } from "vitest";
import { World } from "../../testdata/world.js";
import { loadPlan, storePlan } from "../plan/plan-file-content.ts";

// OpenTofu creates the object, and gives true.
test("an output that the plan knew stays, though its variable turns out null and takes its default", async () => {
  const world = new World();
  const plan = await world.plan({
    "main.tf": `module "m" {
        source = "./m"
        input = uuid() == "" ? "text" : null
      }
      resource "cloud_thing" "a" { count = module.m.given ? 1 : 0 }
      output "given" { value = module.m.given }`,
    "m/main.tf": `variable "input" {
        nullable = false
        default = { unset = true }
      }
      output "given" { value = var.input != { unset = true } }`,
  });
  await world.execute(loadPlan(JSON.parse(JSON.stringify(storePlan(plan)))));
  expect([world.errors, world.addresses, world.output("given")]).toEqual(["", ["cloud_thing.a[0]"], true]);
});
