import fc from "fast-check";
import { expect, test } from "vitest";
import { OperationGraph } from "./operation-graph.ts";

const operation = fc.record({
  kind: fc.constantFrom("write", "delete", "recheck", "barrier"),
  object: fc.constantFrom(..."abcdefgh".split("")),
  after: fc.array(fc.nat(), { maxLength: 2 }),
});

const graphs = fc.array(operation, { maxLength: 14 }).map((all) =>
  all.map(({ kind, object, after }, at) => ({
    kind,
    object: kind === "barrier" ? undefined : object,
    after: at === 0 ? [] : after.map((earlier) => earlier % at),
  })),
);

test("what is left out is exactly what was chosen and what waits for something left out", () => {
  fc.assert(
    fc.property(graphs, fc.subarray(["a", "b", "c"]), (operations, chosen) => {
      const expected = new Set(chosen);
      const isBlocked = (at: number): boolean =>
        expected.has(operations[at].object) || operations[at].after.some(isBlocked);
      for (const _pass of operations)
        operations.forEach(({ object }, at) => object && isBlocked(at) && expected.add(object));
      const present = [...expected].filter((id) => operations.some(({ object }) => object === id));
      expect(new OperationGraph(operations).leftOut(chosen)).toEqual(new Set(present));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("an object that is kept holds on to what it depends on", () => {
  const graph = new OperationGraph([
    { kind: "delete", object: "instance", after: [] },
    { kind: "delete", object: "subnet", after: [0] },
  ]);
  expect(graph.reasons(["instance"])).toEqual(["instance", "instance"]);
  expect([...graph.leftOut(["subnet"])]).toEqual(["subnet"]);
  expect(graph.dependentsOf("subnet")).toEqual(["instance"]);
});

test("a barrier that only orders two blocks takes nothing along", () => {
  const graph = new OperationGraph([
    { kind: "delete", object: "reader[0]", after: [] },
    { kind: "barrier", ordersOnly: true, after: [0] },
    { kind: "delete", object: "store[0]", after: [0, 1] },
    { kind: "delete", object: "store[1]", after: [1] },
  ]);
  expect([...graph.leftOut(["reader[0]"])]).toEqual(["reader[0]", "store[0]"]);
  expect(graph.dependentsOf("store[1]")).toEqual([]);
});
