import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { World } from "../../testdata/world.js";
import { attributeOf } from "../values/value.ts";

// The word "machine" is allowed: any provider may say where it works, through `hostOf`.
const PROVIDER_NAME =
  /host_|["/]host["/]|host provider|isHost|isBuiltIn|[A-Z]_PROVIDER\b|"terraform_data"|null_resource/i;

test.each(["objects", "evaluator", "planner", "executor", "plan"])("%s names no provider", (name) => {
  const folder = join(import.meta.dirname, "..", name);
  const sources = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) =>
    /(?<!\.test)\.ts$/.test(path),
  );
  const naming = sources.flatMap((path) =>
    readFileSync(join(folder, path), "utf8")
      .split("\n")
      .filter((line) => PROVIDER_NAME.test(line))
      .map((line) => `${path}: ${line}`),
  );
  expect(sources.length).toBeGreaterThan(0);
  expect(naming).toEqual([]);
});

function worldWith(capabilities) {
  const world = new World();
  Object.assign(world.cloud, capabilities);
  return world;
}

const thing = (label, name, more = "") => `resource "cloud_thing" "${label}" {\n  name = "${name}"\n  ${more}\n}\n`;

test("only a provider that isolates failures gets a plan for the rest", async () => {
  const files = thing("a", "bad") + thing("b", "b", "uses = [cloud_thing.a.id]") + thing("c", "c");
  const refusal = { messages: [{ severity: "error", summary: "Refused", detail: "" }] };
  const faults = { plan: (value) => (attributeOf(value, "name").value === "bad" ? refusal : {}) };
  expect(await worldWith({ faults }).tryPlan(files)).toBeUndefined();

  const world = worldWith({ faults, isolatesFailures: true });
  expect(await world.actions(files)).toEqual({ "cloud_thing.c": "create" });
  expect((await world.plan(files)).unplanned.map(({ address, because }) => [address, because])).toEqual([
    ["cloud_thing.a", undefined],
    ["cloud_thing.b", "cloud_thing.a"],
  ]);
});

/** Each thing claims its name, and needs the thing that its zone names. */
const claims = {
  footprint(_type, value) {
    const [name, zone] = ["name", "zone"].map((attribute) => attributeOf(value, attribute).value);
    return { claims: [name], needs: zone ? [{ anyOf: [zone], reason: "its zone" }] : [], keeps: [], absent: false };
  },
  identity: (_type, value) => attributeOf(value, "name").value,
  inherit: (own) => own,
};

test("any provider's claims order its objects, find a conflict and follow a rename", async () => {
  const world = worldWith({ claims });
  await world.apply(thing("a", "a", 'zone = "z"') + thing("z", "z"));
  expect(world.cloud.calls).toEqual(["create z", "create a"]);
  expect(await world.actions(thing("renamed", "a", 'zone = "z"') + thing("z", "z"))).toEqual({});
  await world.tryPlan(thing("a", "a", 'zone = "z"') + thing("z", "z") + thing("twin", "z"));
  expect(world.errors).toContain("Two resources manage one thing");
});

test("a pending refresh is kept as the provider says, or else as a taint", async () => {
  const refreshes = {
    appliesTo: () => true,
    read: (data) => JSON.parse(data ?? "{}"),
    write: (data, update) => JSON.stringify({ ...JSON.parse(data ?? "{}"), ...update }),
  };
  const files = (name) => thing("a", name, "lifecycle { notify = [cloud_thing.b] }") + thing("b", "b");
  const targetAfterChange = async (world) => {
    await world.apply(files("one"));
    await world.apply(files("two"), { target: ["cloud_thing.a"] });
    return world.state.objects.get("cloud_thing.b");
  };
  expect(await targetAfterChange(new World())).toMatchObject({ tainted: true, private: undefined });
  const target = await targetAfterChange(worldWith({ refreshes }));
  expect([target.tainted, refreshes.read(target.private).pending]).toEqual([false, ["cloud_thing.a"]]);
});
