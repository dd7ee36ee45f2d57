import { expect, test } from "vitest";
import { openStack } from "../../index.ts";
import { Folder } from "../../testdata/harness.js";

test("test() gives each run's result, and is ok only if all pass", async () => {
  const holds = (n) => `run "is_${n}" {\n assert {\n condition = var.n == ${n}\n error_message = "No."\n }\n}`;
  const folder = new Folder({
    "main.tf": 'variable "n" {}',
    "unit/one.tftest.hcl": holds(1),
    "unit/two.tftest.hcl": holds(2),
    "tests/broken.tftest.hcl": "nonsense {}",
  });
  const stack = await openStack({ directory: folder.dir, env: {} });
  const options = { testDirectory: "unit", variables: { n: 1 } };
  const failed = { name: "is_2", status: "fail", diagnostics: [{ values: [{ expression: "var.n", value: "1" }] }] };
  expect(await stack.test(options)).toMatchObject({ ok: false, files: [{ status: "pass" }, { runs: [failed] }] });
  expect((await stack.test({ ...options, filters: ["unit/one.tftest.hcl"] })).ok).toBe(true);
  expect([(await stack.validate()).ok, (await stack.validate({ tests: false })).ok]).toEqual([false, true]);
});
