import { expect, test } from "vitest";
import { Folder } from "../../testdata/harness.js";
import { textOf } from "../../testdata/state/fixtures.js";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { localStorage } from "../state/backends/local.ts";
import { Options } from "../state/backends/options.ts";
import { openStack } from "./stack.ts";

test("a plan warns near a backend's limit, fails past it, and may always shrink the state", async () => {
  const folder = new Folder();
  const run = { directory: folder.dir, environment: {} };
  const local = localStorage(new Options({}, run));
  const limit = { advice: "Split it", shareOf: (stored) => stored.length / 100_000 };
  const storage = { ...local, slot: (name) => Object.assign(local.slot(name), { limit }) };
  /** The object's `output` is not known in the plan, and then repeats its `input`. */
  const apply = async (length) => {
    folder.write(`resource "terraform_data" "a" { input = "${"x".repeat(length)}" }`);
    const diagnostics = new Diagnostics();
    await openStack({ ...run, storage }).applyInRounds({}, { diagnostics });
    return textOf(diagnostics);
  };
  expect(await apply(120_000)).toMatch(/^error: The state would not fit.* at least 121% .*Split it/);
  expect(folder.has("terraform.tfstate")).toBe(false);
  expect(await apply(90_000)).toMatch(/^warning: The state is near.* at least 91%/);
  expect(await apply(90_000)).toMatch(/^warning: .* at least 181%/);
  expect(await apply(10)).toBe("");
});
