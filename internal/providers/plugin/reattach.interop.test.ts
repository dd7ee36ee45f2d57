import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Folder, PLUGIN_DIR } from "../../../testdata/harness.js";

test("a provider that was started with -debug needs no package, and is left running", async () => {
  const folder = new Folder('resource "random_pet" "a" {}');
  const home = join(PLUGIN_DIR, "registry.terraform.io/hashicorp/random");
  const program = readdirSync(home, { recursive: true, encoding: "utf8" }).find((path) => /-provider-/.test(path));
  const provider = spawn(join(home, program!), ["-debug"], { env: { TMPDIR: folder.dir } });
  onTestFinished(() => void provider.kill("SIGKILL"));
  provider.stderr.resume();
  let printed = "";
  while (!printed.includes("}'")) printed += await once(provider.stdout, "data");
  folder.env = { TF_REATTACH_PROVIDERS: /'(\{.*\})'/.exec(printed)![1] };

  await folder.cairnAsync("init", `-plugin-dir=${folder.dir}`);
  expect(folder.has(".terraform.lock.hcl")).toBe(false);
  await folder.cairnAsync("apply", "-auto-approve");
  await folder.cairnAsync("plan", "-detailed-exitcode");

  provider.kill("SIGKILL");
  await once(provider, "exit");
  expect(folder.run("plan").stderr).toMatch(/of\s+TF_REATTACH_PROVIDERS\s+cannot\s+be\s+reached/);
});
