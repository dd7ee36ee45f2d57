import { expect, test } from "vitest";
import { Cloud } from "../../testdata/cloud.js";
import { Folder } from "../../testdata/harness.js";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { resumePlan } from "./resume.ts";
import { openStack } from "./stack.ts";

const thing = (name, rest = "") => `resource "cloud_thing" "${name}" {\n name = "${name}"\n ${rest}\n}\n`;
const behind = (name) => `uses = [cloud_thing.${name}.id]`;
const CHAIN = thing("a") + thing("b", behind("a")) + thing("c", behind("b"));

/** Applies `before`, and then `text` until `count` operations have finished. */
async function cutShort(text, count, { before, leftOut = [] } = {}) {
  const [cloud, folder, drain] = [new Cloud(), new Folder(before ?? text), new AbortController()];
  const stack = openStack({ directory: folder.dir, environment: {}, providers: new Map([[cloud.source, cloud]]) });
  const call = () => ({ diagnostics: new Diagnostics(), parallelism: 1 });
  if (before) await stack.applyInRounds({}, call());
  folder.write(text);
  const approved = { ...(await stack.plan({}, call())), leftOut: new Set(leftOut) };
  cloud.calls.length = 0;
  const onEvent = ({ type }) => type === "finished" && --count === 0 && drain.abort();
  if (count > 0) await stack.apply(approved, { ...call(), drain: drain.signal, onEvent });
  const resume = async (crash = false) => {
    const own = call();
    const applied = await stack.perform(own, (run) => resumePlan(run, approved, crash));
    return { result: applied?.result, said: own.diagnostics.all.map(({ detail }) => detail).join("\n") };
  };
  return {
    cloud,
    folder,
    resume,
    applyAgain: () => stack.applyInRounds({}, call()),
    calls: () => cloud.calls.map((each) => each.replace(/ at .*/, "")),
  };
}

test.each([0, 1, 2, 3])("after %i of three creates, it makes the rest and counts all", async (count) => {
  const { resume, calls, folder } = await cutShort(CHAIN, count);
  expect(calls()).toHaveLength(count);
  folder.write(thing("unapproved"));
  const { result } = await resume();
  expect([calls(), result.totals.add]).toEqual([["create a", "create b", "create c"], 3]);
  expect(result.resources.map((each) => each.result)).toEqual(["changed", "changed", "changed"]);
});

test.each([
  ["", ["delete a", "create a"]],
  ["lifecycle { create_before_destroy = true }", ["create a", "delete a"]],
])("it finishes half of a replacement %s", async (lifecycle, expected) => {
  const inZone = (zone) => thing("a", `zone = "${zone}"\n${lifecycle}`);
  const { resume, calls } = await cutShort(inZone("two"), 1, { before: inZone("one") });
  expect(calls()).toEqual(expected.slice(0, 1));
  expect((await resume()).result.totals).toMatchObject({ add: 1, destroy: 1 });
  expect(calls()).toEqual(expected);
});

test("what was left out stays so, and what was deferred waits for its own round", async () => {
  const later = `resource "cloud_thing" "each" { for_each = toset([cloud_thing.a.id]) }`;
  const { resume, calls } = await cutShort(CHAIN + later, 1, { leftOut: ["cloud_thing.c"] });
  const { result } = await resume();
  expect(calls()).toEqual(["create a", "create b"]);
  expect([result.remaining.leftOut, result.remaining.deferred.length]).toEqual([1, 1]);
});

test.each([
  ["cloud_thing.a: update", ({ cloud }) => (cloud.named("a").tags = { by: "hand" })],
  ["cloud_thing.a: it was made, but its provider does not find it", ({ cloud }) => cloud.things.clear()],
  ["cloud_thing.other: delete", ({ folder, applyAgain }) => (folder.write(thing("a") + thing("other")), applyAgain())],
])("it applies nothing if the new plan has %s", async (line, meanwhile) => {
  const run = await cutShort(CHAIN, 1);
  await meanwhile(run);
  const before = run.calls();
  expect((await run.resume()).said).toContain(line);
  expect(run.calls()).toEqual(before);
});

test("an object that every plan replaces is not replaced twice", async () => {
  const text = thing("a", "zone = uuid()");
  const { resume, calls } = await cutShort(text, 2, { before: text });
  expect((await resume()).said).toContain("cloud_thing.a: delete-then-create, of another object");
  expect(calls()).toEqual(["delete a", "create a"]);
});

test("after a crash, nothing is created unless the backend has a journal", async () => {
  const { resume, calls } = await cutShort(CHAIN, 1);
  const { said, result } = await resume(true);
  expect([result.totals.add, result.resources.map((each) => each.result)]).toEqual([
    1,
    ["changed", "skipped", "skipped"],
  ]);
  expect(said).toMatch(/keeps no journal.*\n {2}cloud_thing.b\n {2}cloud_thing.c/);
  expect(calls()).toEqual(["create a"]);
});
