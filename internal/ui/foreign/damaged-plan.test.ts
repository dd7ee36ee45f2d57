// Seeded faults in a plan's JSON. CAIRN_FUZZ_RUNS makes it longer.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { TESTDATA } from "../../../testdata/harness.js";
import { mutate, transplant } from "../../../testdata/state/fixtures.js";
import { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { Review } from "../review/review.ts";
import { subjectFromJson } from "./plan.ts";

const PLAN = readFileSync(join(TESTDATA, "fuzz", "plan-of-opentofu.json"));
const anywhere = fc.noBias(fc.nat());

/** Whether it could be read. If so, every change is opened. */
function reviewed(bytes: Buffer): boolean {
  const diagnostics = new Diagnostics();
  const subject = subjectFromJson(bytes, "plan.json", diagnostics);
  expect(diagnostics.hasErrors).toBe(subject === undefined);
  if (!subject) return false;
  const review = new Review(subject, "read");
  for (const entry of review.entries) expect(review.details.entry(entry)).not.toEqual([]);
  return true;
}

test("any damage gives a diagnostic, or a review in which every change opens", () => {
  expect(reviewed(PLAN)).toBe(true);
  const damaged = fc.oneof(
    fc.tuple(anywhere, anywhere, anywhere, anywhere).map((seeds) => mutate(PLAN, seeds)),
    fc
      .tuple(anywhere, fc.jsonValue({ maxDepth: 2 }))
      .map(([place, junk]) => Buffer.from(transplant(String(PLAN), place, junk))),
  );
  const numRuns = Number(process.env.CAIRN_FUZZ_RUNS ?? 400);
  fc.assert(
    fc.property(damaged, (bytes) => void reviewed(bytes)),
    { seed: 1, numRuns, endOnFailure: true },
  );
});
