import fc from "fast-check";
import { expect, test } from "vitest";
import { inOrder, reversed } from "./order.ts";

const stacks = fc.array(fc.record({ waits: fc.array(fc.nat(), { maxLength: 3 }), fails: fc.boolean() }), {
  maxLength: 12,
});

test("a stack works exactly if all before it are done, in either direction", () =>
  fc.assert(
    fc.asyncProperty(stacks, fc.boolean(), async (all, backwards) => {
      const forwards = new Map(all.map(({ waits }, at) => [`${at}`, at === 0 ? [] : waits.map((n) => `${n % at}`)]));
      const waits = backwards ? reversed(forwards) : forwards;
      const [worked, done] = [new Set(), new Set()];
      const outcomes = await inOrder(waits, async (name) => {
        expect(waits.get(name).filter((other) => !done.has(other))).toEqual([]);
        worked.add(name);
        await Promise.resolve();
        if (all[name].fails) return { status: "failed" };
        done.add(name);
        return { status: "done", value: name };
      });
      for (const [name, others] of waits) {
        expect(worked.has(name)).toBe(others.every((other) => done.has(other)));
        if (!worked.has(name)) expect(outcomes.get(outcomes.get(name).because)).toEqual({ status: "failed" });
      }
    }),
    { seed: 19 },
  ));
