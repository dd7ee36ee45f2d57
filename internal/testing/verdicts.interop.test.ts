// Holds the verdicts in `testdata/testing` to the engines that they are taken from.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { peerProgram, PLUGIN_DIR, Folder } from "../../testdata/harness.js";
import { EXPECTED, suite, verdictsIn } from "../../testdata/testing/verdicts.js";

test.each([
  ["opentofu", "tofu"],
  ["terraform", "terraform"],
])("%s gives its suite's verdicts", (name, program) => {
  const env = { ...process.env, CHECKPOINT_DISABLE: "1", TF_CLI_CONFIG_FILE: "" };
  const options = { cwd: suite(name).dir, env, encoding: "utf8" };
  expect(spawnSync(peerProgram(program), ["init", `-plugin-dir=${PLUGIN_DIR}`], options).status).toBe(0);
  expect(verdictsIn(spawnSync(peerProgram(program), ["test", "-json"], options).stdout)).toEqual(EXPECTED[name]);
});

test("init installs what only a test needs, and the runs share one process of a plugin", () => {
  const plans = (name) => `run "${name}" {\n  command = plan\n  module { source = "./tests/stage" }\n}\n`;
  const folder = new Folder({
    "main.tf": "",
    "tests/stage/main.tf": 'resource "random_pet" "a" {}',
    "tests/a.tftest.hcl": plans("one") + plans("two"),
    "tests/b.tftest.hcl": `mock_provider "random" {}\n${plans("mocked")}`,
  });
  folder.cairn("init", `-plugin-dir=${PLUGIN_DIR}`);
  folder.env = { TF_LOG: "debug" };
  const { stdout, stderr } = folder.cairn("test");
  expect(stdout).toContain("Success! 3 passed");
  expect(stderr.match(/plugin address/g)).toHaveLength(1);
});

test("Ctrl-C lets a plugin finish its create, and then destroys the object", async () => {
  const folder = new Folder({
    "main.tf": `resource "time_sleep" "slow" {
        create_duration = "1s"
        provisioner "local-exec" {
          when = destroy
          command = "touch destroyed"
        }
      }`,
    "a.tftest.hcl": 'run "a" {}',
  });
  folder.cairn("init", `-plugin-dir=${PLUGIN_DIR}`);
  folder.env = { TF_LOG: "trace", TF_LOG_PATH: "log" };
  const child = folder.start("test");
  await vi.waitUntil(() => folder.has("log") && folder.read("log").includes("ApplyResourceChange"), {
    timeout: 20_000,
  });
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([1, null]);
  expect([folder.has("destroyed"), readdirSync(folder.path(".data-cairn/test-states"))]).toEqual([true, []]);
});
