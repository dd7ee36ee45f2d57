import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Scheduler } from "./scheduler.ts";

const operation = fc.record({
  after: fc.array(fc.nat(), { maxLength: 2 }),
  lane: fc.option(fc.nat(1), { nil: undefined }),
  turns: fc.nat(2),
  fails: fc.nat(9).map((n) => n === 0),
});

test("every operation ends once, after those before it, and within the limits", async () => {
  const check = async (all, parallelism) => {
    const operations = all.map((each, at) => ({
      ...each,
      kind: "write",
      object: `o${at}`,
      after: at === 0 ? [] : [...new Set(each.after.map((n) => n % at))],
    }));
    const lanes = [{ capacity: 1 }, { capacity: 3 }];
    const [running, ended] = [new Set(), []];
    const outcomes = new Map();
    const end = ({ object }, outcome) => (ended.push(object), outcomes.set(object, outcome));
    const before = ({ after }) => after.map((at) => outcomes.get(`o${at}`));
    const worker = {
      async perform(each) {
        running.add(each);
        expect(running.size).toBeLessThanOrEqual(parallelism);
        const inLane = [...running].filter(({ lane }) => lane === each.lane);
        expect(inLane.length).toBeLessThanOrEqual(lanes[each.lane]?.capacity ?? parallelism);
        expect(before(each).every((outcome) => outcome === "done")).toBe(true);
        for (let turn = 0; turn < each.turns; turn++) await setImmediate();
        running.delete(each);
        end(each, each.fails ? "failed" : "done");
        return each.fails ? each.object : undefined;
      },
      skip(each) {
        expect(before(each).some((outcome) => outcome !== "done")).toBe(true);
        end(each, "skipped");
      },
      laneOf: ({ lane }) => lanes[lane],
      opens: () => true,
    };
    await new Scheduler(operations, worker, parallelism, new AbortController().signal).run();
    expect([ended.length, outcomes.size]).toEqual([operations.length, operations.length]);
  };
  const property = fc.asyncProperty(fc.array(operation, { maxLength: 30 }), fc.integer({ min: 1, max: 6 }), check);
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
