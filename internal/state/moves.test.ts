import { expect, test } from "vitest";
import { object, stateOf } from "../../testdata/state/fixtures.js";
import { parsePattern } from "../addresses/parse.ts";
import { objectId } from "../addresses/resource.ts";
import { afterMoves, planMove, type Move } from "./moves.ts";
import { selected } from "./select.ts";

const STATE = stateOf([
  "t.one",
  "t.many[0]",
  "t.many[1]",
  "data.t.one",
  "module.m.t.x",
  "module.m.module.n.t.x",
  "module.each[0].t.x",
  "module.each[1].t.x",
  { ...object("t.one"), address: { ...object("t.one").address, deposed: "00000001" } },
  object("t.user", { dependencies: ["t.many", "t.one"] }),
]);

const move = (from: string, to: string) => planMove(STATE, parsePattern(from)!, STATE, parsePattern(to)!);

test.for([
  ["t.many", ["t.many[0]", "t.many[1]"]],
  ["t.many[1]", ["t.many[1]"]],
  ["data.t.one", ["data.t.one"]],
  ["module.m", ["module.m.t.x", "module.m.module.n.t.x"]],
  ["module.each", ["module.each[0].t.x", "module.each[1].t.x"]],
  ["module.each[1]", ["module.each[1].t.x"]],
  ["module.each.t.x", []],
] as const)("%s selects %j", ([pattern, expected]) => {
  expect(selected(STATE, [parsePattern(pattern)!]).map(({ address }) => objectId(address))).toEqual(expected);
});

test.for([
  ["t.one", 't.new["a"]', ['t.new["a"]', 't.new["a"] (deposed object 00000001)']],
  ["t.many", "module.m.t.new", ["module.m.t.new[0]", "module.m.t.new[1]"]],
  ["t.many[1]", "t.many[2]", ["t.many[2]"]],
  ["t.many[1]", "t.new", ["t.new"]],
  ["module.m", "module.a.module.b[0]", ["module.a.module.b[0].t.x", "module.a.module.b[0].module.n.t.x"]],
  ["module.each", "module.all", ["module.all[0].t.x", "module.all[1].t.x"]],
] as const)("%s moves to %s", ([from, to, expected]) => {
  expect((move(from, to) as Move[]).map((each) => objectId(each.to))).toEqual(expected);
});

test.for([
  ["t.none", "t.new", /nothing at t\.none/],
  ["t.many", "t.one", /something at t\.one/],
  ["t.one", "t.many[0]", /something at t\.many\[0\]/],
  ["t.many", "t.new[0]", /keyed instances/],
  ["t.one", "u.one", /keeps its type/],
  ["data.t.one", "t.new", /data source stays one/],
  ["module.m", "module.each[0]", /something at module\.each\[0\]/],
  ["module.m", "t.new", /only to a module/],
] as const)("%s does not move to %s", ([from, to, message]) => {
  expect(move(from, to)).toMatchObject({ message: expect.stringMatching(message) });
});

test.for([
  ["t.one", "t.new", ["t.many", "t.new"]],
  ["t.many[0]", "t.new", ["t.many", "t.new", "t.one"]],
  ["t.many[0]", "t.many[2]", ["t.many", "t.one"]],
] as const)("after %s moves to %s, its dependent depends on %j", ([from, to, expected]) => {
  const user = afterMoves(STATE, move(from, to) as Move[]).find(({ address }) => address.name === "user");
  expect(user?.dependencies).toEqual(expected);
});

test.for([
  [["module.a.module.b.t.x"], "module.a.module.b", "module.a", "module.a.t.x"],
  [["module.a.t.x", "module.b.module.c.t.x"], "module.a", "module.b", "module.b.t.x"],
  [["module.a.module.c.t.x", "module.b.t.x"], "module.a", "module.b", "The state has something at module.b already."],
  [
    ["module.a.module.c.t.x", "module.b.module.c.t.y"],
    "module.a",
    "module.b",
    "The state has something at module.b.module.c already.",
  ],
] as const)(
  "in %j, whether %s can become %s depends on each module's own objects",
  ([addresses, from, to, expected]) => {
    const state = stateOf([...addresses]);
    const moves = planMove(state, parsePattern(from)!, state, parsePattern(to)!);
    expect(Array.isArray(moves) ? objectId(moves[0].to) : moves.message).toBe(expected);
  },
);
