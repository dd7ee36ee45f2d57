import { expect, test } from "vitest";
import { startCloud } from "../../../../testdata/state/cloud-folder.js";

const MAIN = `
variable "size" {}
resource "terraform_data" "a" { input = var.size }
output "made" { value = "\${terraform.workspace} \${var.size}" }`;

test.each([
  ["cloudBlock", `name = "app"`, "app"],
  ["cloudBlock", `tags = ["web"]`, "app"],
  ["remoteBlock", `name = "app"`, "default"],
  ["remoteBlock", `prefix = "ap"`, "p"],
])("cairn and OpenTofu take turns on a %s with %s", async (block, workspaces, name) => {
  const api = await startCloud();
  const workspace = api.add("app", { tags: ["web"] });
  const folder = api.folder({ "main.tf": MAIN, "backend.tf": api[block](workspaces) });
  await Promise.all([folder.tofuAsync("init", "-input=false"), folder.cairnAsync("init")]);
  await folder.tofuAsync("apply", "-auto-approve", "-var=size=1");
  await folder.cairnAsync("plan", "-detailed-exitcode", "-var=size=1");
  await folder.cairnAsync("apply", "-auto-approve", "-var=size=2");
  expect((await folder.tofuAsync("output", "-raw", "made")).stdout).toBe(`${name} 2`);
  await folder.tofuAsync("plan", "-detailed-exitcode", "-var=size=2");
  expect(workspace.lock).toBeUndefined();
});
