// OpenTofu has no actions, so Terraform is the reference here.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Folder, peerProgram, PLUGIN_DIR } from "../../testdata/harness.js";

const MAIN = `
action "local_command" "before" {
  config {
    command   = "sh"
    arguments = ["-c", "cat >> log"]
    stdin     = sensitive("before\\n")
  }
}
action "local_command" "after" {
  count = 1
  config {
    command   = "sh"
    arguments = ["-c", "echo after >> log; echo said", terraform_data.a.id]
  }
}
action "local_command" "broken" {
  config {
    command = "false"
  }
}
resource "terraform_data" "a" {
  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.local_command.before]
    }
    action_trigger {
      events  = [after_create]
      actions = [action.local_command.after[0]]
    }
  }
}`;

function run(folder, engine, ...args) {
  if (engine === "cairn") return folder.cairn(...args).stdout;
  const env = { ...process.env, CHECKPOINT_DISABLE: "1", TF_CLI_CONFIG_FILE: "/dev/null" };
  return execFileSync(peerProgram(engine), args, { cwd: folder.dir, env, encoding: "utf8" });
}

function story(engine) {
  const folder = new Folder(MAIN);
  run(folder, engine, "init", `-plugin-dir=${PLUGIN_DIR}`);
  run(folder, engine, "plan", "-out=saved");
  const plan = JSON.parse(run(folder, engine, "show", "-json", "saved").replaceAll("opentofu.org", "terraform.io"));
  const messages = run(folder, engine, "apply", "-json", "saved")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const schemas = JSON.parse(run(folder, engine, "providers", "schema", "-json")).provider_schemas;
  const seen = {
    schemas: Object.values(schemas).flatMap((each) => each.action_schemas ?? []),
    invocations: plan.action_invocations.sort((a, b) => a.address.localeCompare(b.address)),
    configured: plan.configuration.root_module.actions,
    // The messages of the action that is given a secret are hidden.
    hooks: messages
      .filter(
        ({ type, hook }) =>
          type.startsWith("action_") && (type !== "action_progress" || hook.action.action_name === "after"),
      )
      .map(({ type, hook }) => ({ type, hook })),
    invoked: messages.find(({ changes }) => changes?.operation === "apply").changes.action_invocation,
    log: folder.lines("log"),
  };
  return { folder, seen };
}

test("the manual's example runs", () => {
  const [, example] = /```hcl\n([^]*?)```/.exec(
    readFileSync(new URL("../../docs/actions.md", import.meta.url), "utf8"),
  );
  const folder = new Folder(example);
  folder.cairn("init", `-plugin-dir=${PLUGIN_DIR}`);
  folder.apply();
  folder.apply("-invoke=action.local_command.announce");
  expect(folder.lines("releases.log")).toEqual(["released 1", "released 1"]);
});

test("a saved plan's actions are described and invoked as by Terraform", () => {
  const { folder, seen } = story("cairn");
  expect(seen).toEqual(story("terraform").seen);
  expect(seen.log).toEqual(["before", "after"]);
  const { status, stdout } = folder.run("apply", "-auto-approve", "-invoke=action.local_command.broken");
  expect([status, stdout]).toEqual([1, expect.stringContaining("Action failed: action.local_command.broken")]);
});
