// These follow the manual of OpenTofu 1.12.
import { expect, test } from "vitest";
import { Folder } from "../../../testdata/harness.js";
import { World } from "../../../testdata/world.js";

const thing = (body, lifecycle) =>
  `resource "cloud_thing" "a" {\nname = "a"\n${body}\nlifecycle {\n${lifecycle}\n}\n}\n`;
const guarded = (keep, body = "") =>
  `variable "keep" { default = ${keep} }\nlocals { keep = var.keep }\n${thing(body, "prevent_destroy = local.keep")}`;

test.each([
  ["a replacement", `zone = "b"`, {}],
  ["a count of zero", "count = 0", {}],
  ["a destroy", "", { mode: "destroy" }],
])("prevent_destroy follows a variable in %s", async (_name, body, options) => {
  const world = new World();
  await world.apply(guarded(true));
  await world.tryPlan(guarded(true, body), options);
  expect(world.errors).toContain("which has prevent_destroy");
  await world.apply(guarded(false, body), options);
  expect(world.cloud.calls).toContain("delete a");
});

test.each([
  [`timestamp() == ""`, "not known during the plan"],
  [`"perhaps"`, "Invalid prevent_destroy"],
  ["tobool(null)", "must be true or false"],
  ["count.index == 0", "cannot use count"],
])("prevent_destroy = %s destroys nothing", async (expression, message) => {
  const world = new World();
  await world.apply(thing("", ""));
  await world.tryPlan(thing("count = 0", `prevent_destroy = ${expression}`));
  expect(world.errors).toContain(message);
});

test("where an instance of its module is gone, prevent_destroy holds unless it is false in all of them", async () => {
  const files = (count, keep) => ({
    "main.tf": `module "m" {\nsource = "./m"\ncount = ${count}\nkeep = ${keep}\n}`,
    "m/main.tf": guarded(true),
  });
  const world = new World();
  await world.apply(files(1, true));
  for (const keep of ["true", "count.index > 0"]) expect(await world.tryPlan(files(0, keep))).toBeUndefined();
  expect(Object.values(await world.actions(files(0, false)))).toEqual(["delete (delete_because_no_module)"]);
});

const KEPT = "destroy = false\nprevent_destroy = true";

test.each([
  [thing(`zone = "b"`, KEPT), {}, "forget-then-create (replace_because_cannot_update)"],
  [
    thing(`zone = "b"`, `${KEPT}\ncreate_before_destroy = true`),
    {},
    "forget-then-create (replace_because_cannot_update)",
  ],
  [thing("count = 0", KEPT), {}, "forget (forgot_because_lifecycle_destroy_in_config)"],
  [thing("", KEPT), { mode: "destroy" }, "forget (forgot_because_lifecycle_destroy_in_config)"],
  ["", {}, "forget (forgot_because_lifecycle_destroy_in_state)"],
  [
    "removed {\nfrom = cloud_thing.a\nlifecycle { destroy = true }\n}",
    {},
    "delete (delete_because_no_resource_config)",
  ],
])("destroy = false, case %#", async (text, options, expected) => {
  const world = new World();
  await world.apply(thing("", ""));
  await world.apply(thing("", KEPT));
  expect(Object.values(await world.actions(text, options))).toEqual([expected]);
  const { totals } = await world.apply(text, options);
  const forgets = expected.startsWith("forget");
  expect([world.cloud.things.has("id-1"), totals.forget]).toEqual([forgets, Number(forgets)]);
});

test("an apply without destroy = false lets the object be destroyed again", async () => {
  const world = new World();
  await world.apply(thing("", KEPT));
  await world.apply(thing("", ""));
  await world.apply("");
  expect(world.cloud.things.size).toBe(0);
});

test("a replacement that fails forgets nothing", async () => {
  const world = new World();
  await world.apply(thing("", KEPT));
  world.cloud.faults["create a"] = () => ({ error: "No room" });
  await world.tryApply(thing(`zone = "b"`, KEPT));
  expect(world.state.objects.get("cloud_thing.a").attributes.id).toBe("id-1");
});

test("state has skip_destroy, and a destroy that forgets fails unless it is told not to", () => {
  const folder = new Folder(`resource "terraform_data" "a" {\nlifecycle { destroy = false }\n}`);
  folder.apply();
  const state = folder.read("terraform.tfstate");
  expect(JSON.parse(state).resources[0].instances[0].skip_destroy).toBe(true);
  const { status, stderr } = folder.run("destroy", "-auto-approve");
  expect([status, stderr]).toEqual([1, expect.stringContaining("still exist")]);
  folder.write({ "terraform.tfstate": state });
  expect(folder.destroy("-suppress-forget-errors").stdout).toContain("1 forgotten");
});
