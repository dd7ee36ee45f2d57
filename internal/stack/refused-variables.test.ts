import { expect, test } from "vitest";
import { Folder } from "../../testdata/harness.js";

const refusal = (name) => ({ status: 1, stdout: "", stderr: expect.stringContaining(`${name} is not supported`) });

test.each([
  ["TF_TEMPLATE_RECURSION_DEPTH", "2000", "locals {}"],
  ["TF_WARN_OUTPUT_ERRORS", "1", "locals {}"],
  ["OPENTOFU_STATEFILE_PROVIDER_ADDRESS_TRANSLATION", "0", "locals {}"],
])("%s is refused by name", (name, value, configuration) => {
  const folder = new Folder(configuration);
  folder.env = { [name]: value };
  expect(folder.run("plan")).toMatchObject(refusal(name));
});

test("an empty variable counts as unset", () => {
  const folder = new Folder("locals {}");
  folder.env = { TF_WARN_OUTPUT_ERRORS: "" };
  expect(folder.run("plan").status).toBe(0);
});
