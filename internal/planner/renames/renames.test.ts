import { expect, test } from "vitest";
import { World } from "../../../testdata/world.js";
import { movedBlock } from "../../plan/causes.ts";

const thing = (name: string, ...lines: string[]) => `resource "cloud_thing" "${name}" {\n${lines.join("\n")}\n}\n`;
const call = (name: string, ...lines: string[]) => `module "${name}" {\nsource = "./m"\n${lines.join("\n")}\n}\n`;
const MODULE = thing("a", 'name = "inner"') + thing("b", "count = 2", "uses = [cloud_thing.a.id]");
const files = (text: string) => ({ "main.tf": text, "m/main.tf": MODULE });

async function renamed(before: string, after: string) {
  const world = new World();
  await world.apply(files(before));
  const { renames = [] } = await world.plan(files(after));
  const moves = renames.map(({ from, to }) => `${from} ${to}`.replaceAll("cloud_thing.", ""));
  return { moves, left: await world.actions(files(after + renames.map(movedBlock).join(""))) };
}

const COUNTED = ["count = 2", 'name = ["x", "y"][count.index]'];
const KEYED = ['for_each = toset(["x", "y"])', "name = each.key"];

test.each([
  ["a block", thing("old", 'name = "n"'), thing("new", 'name = "n"'), ["old new"]],
  ["count to for_each", thing("a", ...COUNTED), thing("a", ...KEYED), ['a[0] a["x"]', 'a[1] a["y"]']],
  [
    "a key that needs escapes",
    thing("a", 'name = "n"'),
    thing("a", 'for_each = toset(["$${k}\\"é"])', 'name = "n"'),
    ['a a["$${k}\\"é"]'],
  ],
  ["a block of equal instances", thing("old", "count = 3"), thing("new", "count = 3"), ["old new"]],
  [
    "objects that only what they read tells apart",
    thing("a", ...COUNTED) + thing("b", "count = 2", "uses = [cloud_thing.a[count.index].id]"),
    thing("a", ...KEYED) + thing("b", "for_each = cloud_thing.a", "uses = [each.value.id]"),
    ['a[0] a["x"]', 'a[1] a["y"]', 'b[0] b["x"]', 'b[1] b["y"]'],
  ],
  ["a module", call("old"), call("new"), ["module.old module.new"]],
  ["a module with equal instances", call("old", "count = 2"), call("new", "count = 2"), ["module.old module.new"]],
  ["a module that gains for_each", call("m"), call("m", 'for_each = toset(["k"])'), ['module.m module.m["k"]']],
  [
    "an instance that leaves a block which loses its count",
    thing("a", ...COUNTED),
    thing("a", 'name = "x"') + thing("b", 'name = "y"'),
    ["a[1] b"],
  ],
  [
    "an object that joins a block which gains a count",
    thing("a", 'name = "x"') + thing("b", 'name = "y"'),
    thing("a", ...COUNTED),
    ["b a[1]"],
  ],
  [
    "an instance that leaves a module which loses its count",
    call("m", "count = 2"),
    call("m") + call("n"),
    ["module.m[1] module.n"],
  ],
  ["a move into a module", MODULE, call("m"), ["a module.m.a", "b module.m.b"]],
])("%s: with the blocks, nothing is left to do", async (_, before, after, moves) => {
  expect(await renamed(before, after)).toEqual({ moves, left: {} });
});

const SAME = 'name = "n"';

test.each([
  ["other values", thing("old", SAME), thing("new", 'name = "m"')],
  ["an argument less", thing("old", SAME, 'zone = "z"'), thing("new", SAME)],
  ["another type", thing("old", SAME), 'resource "cloud_plain" "new" { name = "n" }\n'],
  [
    "an address that a moved block leads to already",
    thing("old", SAME),
    `${thing("new", SAME)}moved {\nfrom = cloud_thing.older\nto = cloud_thing.new\n}\n`,
  ],
  ["two old ones", thing("p", SAME) + thing("q", SAME), thing("new", SAME)],
  ["two new ones", thing("old", SAME), thing("p", SAME) + thing("q", SAME)],
  ["two new blocks", thing("old", "count = 2"), thing("p", "count = 2") + thing("q", "count = 2")],
  ["equal instances with other keys", thing("a", "count = 2"), thing("a", 'for_each = toset(["x", "y"])')],
  [
    "a value that is not known",
    thing("old", SAME),
    'resource "cloud_plain" "p" {}\n' + thing("new", "name = cloud_plain.p.id"),
  ],
])("none is offered for %s", async (_, before, after) => {
  expect((await renamed(before, after)).moves).toEqual([]);
});
