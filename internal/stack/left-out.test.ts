// What a review decides, as the engine carries it out: a part of a plan, and a new plan with `moved` blocks.
import fc from "fast-check";
import { expect, test } from "vitest";
import { Folder } from "../../testdata/harness.js";
import { objectId } from "../addresses/resource.ts";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { leftOutChanges, remainingPlan } from "../plan/left-out.ts";
import { doesSomething, totalsOf } from "../plan/plan.ts";
import { OperationGraph } from "../ui/review/operation-graph.ts";
import { sameContent } from "../values/equality.ts";
import { writeMovedFile } from "./moved-file.ts";
import { openStack } from "./stack.ts";

function opened(files) {
  const folder = new Folder(files);
  const stack = openStack({ directory: folder.dir, environment: {} });
  const call = (options = {}) => ({ diagnostics: new Diagnostics(), ...options });
  return { folder, stack, call };
}

const BEFORE = `
resource "terraform_data" "store" {
  count            = 2
  triggers_replace = 1
}
resource "terraform_data" "reader" {
  count = 2
  input = terraform_data.store[count.index].id
}
resource "terraform_data" "old" { input = "one" }
resource "terraform_data" "gone" {}
output "moved" { value = terraform_data.old.input }
output "plain" { value = "one" }`;

const AFTER = `${BEFORE.replace("replace = 1", "replace = 2").replaceAll("old", "renamed").replace("gone", "added").replaceAll(`"one"`, `"two"`)}
moved {
  from = terraform_data.old
  to   = terraform_data.renamed
}`;

test("whatever is left out, the apply does what the remaining plan shows", async () => {
  const ids = ["store[0]", "reader[1]", "renamed", "gone", "added"].map((name) => `terraform_data.${name}`);
  await fc.assert(
    fc.asyncProperty(fc.subarray(ids, { minLength: 1 }), async (chosen) => {
      const { folder, stack, call } = opened(BEFORE);
      await stack.applyInRounds({}, call());
      folder.write(AFTER);
      const whole = await stack.plan({}, call());
      const plan = { ...whole, leftOut: new OperationGraph(whole.operations).leftOut(chosen) };
      const shown = remainingPlan(plan);
      const { result, state } = await stack.apply(plan, call());

      const addresses = (changes) => changes.map(({ address }) => objectId(address)).sort();
      expect(result.totals).toEqual(totalsOf(shown.changes));
      expect(result.remaining.leftOut).toBe(leftOutChanges(plan).length);
      expect(addresses([...state.objects.values()])).toEqual(
        addresses(shown.changes.filter(({ action }) => action !== "delete")),
      );
      const changed = result.resources.filter((each) => each.result === "changed").map(({ address }) => address);
      expect(changed.sort()).toEqual(addresses(shown.changes.filter(doesSomething)));
      const known = shown.outputChanges.filter(({ after }) => after.kind !== "unknown");
      expect(known.map(({ name }) => name)).toContain("plain");
      for (const { name, after } of known) expect(sameContent(state.outputs.get(name).value, after)).toBe(true);
    }),
    { seed: 1, numRuns: 10 },
  );
});

test("a moved block goes into a new file, and the plan is made again with the lock held and nothing asked twice", async () => {
  const block = (name) => `variable "v" {}\nresource "terraform_data" "${name}" { input = var.v }`;
  const { folder, stack, call } = opened({ "main.tf": block("old"), "moved.tf": "# mine", "moved_2.tofu": "" });
  let questions = 0;
  const ask = async () => (questions++, "ledger");
  await stack.applyInRounds({}, call({ ask }));
  folder.write(block("new"));
  const seen = [];
  const beforeApply = async (plan) => {
    const other = call({ ask: async () => "ledger" });
    await stack.plan({}, other);
    seen.push([totalsOf(plan.changes).destroy, other.diagnostics.all[0]?.summary]);
    return plan.renames?.length ? { added: writeMovedFile(folder.dir, plan.renames, new Diagnostics()) } : plan;
  };
  const { state } = await stack.applyInRounds({}, call({ ask, beforeApply }));
  const locked = expect.stringMatching(/lock/);
  expect(seen).toEqual([
    [1, locked],
    [0, locked],
  ]);
  expect([questions, [...state.objects.keys()], folder.read("moved.tf")]).toEqual([
    2,
    ["terraform_data.new"],
    "# mine",
  ]);
  expect(folder.read("moved_3.tf")).toMatch(/from = terraform_data\.old\n +to += terraform_data\.new/);
});
