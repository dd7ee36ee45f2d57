import { expect, test } from "vitest";
import { applying, attempt, initialising, must, performing, planning } from "../../../../testdata/in-process.js";
import { startCloud } from "../../../../testdata/state/cloud-folder.js";
import { forceUnlock, pullState } from "../../../stack/state-edits.ts";
import { listWorkspaces, newWorkspace } from "../../../stack/workspaces.ts";

const MAIN = `
resource "terraform_data" "a" {}
output "workspace" { value = terraform.workspace }`;
const latest = (workspace) => JSON.parse(workspace.versions.at(-1));
const refusal = async (folder, work) => (await attempt(folder, work)).said;

async function ready(block, settings = {}) {
  const api = await startCloud();
  const workspace = api.add("app", settings);
  const folder = api.folder({ "main.tf": MAIN, "backend.tf": block(api) });
  await must(folder, initialising);
  return { api, workspace, folder };
}
const byName = (api) => api.cloudBlock(`name = "app"`);

test("a local state moves to a new workspace, which runs locally, and can move back", async () => {
  const api = await startCloud();
  const folder = api.folder(MAIN);
  await must(folder, applying);
  folder.write({ "backend.tf": api.cloudBlock(`name = "app"\nproject = "core"`) });
  expect((await attempt(folder, initialising)).notices).toContain('"default" with 1 object(s), as "app"');
  expect(api.workspaces.get("app")).toMatchObject({ mode: "local", project: "prj-core", lock: undefined });
  await must(folder, applying);
  expect(api.workspaces.get("app").outputs.workspace.value).toBe("app");
  folder.remove("backend.tf");
  await must(folder, initialising);
  const { outputs, resources } = JSON.parse(folder.read("terraform.tfstate"));
  expect([outputs.workspace.value, resources.length]).toEqual(["app", 1]);
});

test("a workspace that runs remotely is not planned, even without the lock, unless that is forced", async () => {
  const { folder, workspace } = await ready(byName, { mode: "agent" });
  const unlocked = (stack, call) => planning(stack, { ...call, lock: false });
  expect(await refusal(folder, unlocked)).toMatch(/set the Execution Mode to "Local"/);
  expect(workspace.lock).toBeUndefined();
  folder.env.TF_FORCE_LOCAL_BACKEND = "1";
  await must(folder, planning);
});

test("a lock stops a run, and force-unlock takes the ID that the error gives", async () => {
  const { folder, workspace } = await ready(byName, { lock: "Maintenance" });
  const unlocking = (id) => performing((run) => forceUnlock(run, id, async () => true));
  expect(await refusal(folder, planning)).toMatch(/Maintenance[^]*force-unlock acme\/app/);
  expect(await refusal(folder, unlocking("other"))).toContain("lock is acme/app");
  await must(folder, unlocking("acme/app"));
  expect(workspace.lock).toBeUndefined();
});

test("answers that are lost after the server has acted lose nothing", async () => {
  const { api, folder, workspace } = await ready(byName);
  const spoilt = new Set();
  api.spoil = (call) => (call.startsWith("POST") && !spoilt.has(call) && spoilt.add(call) ? 502 : undefined);
  await must(folder, applying);
  expect([spoilt.size, latest(workspace).resources.length, workspace.lock]).toEqual([3, 1, undefined]);
});

test.each(["Another run", ""])(
  "a run writes nothing under a lock with the reason %j, and leaves it",
  async (reason) => {
    const { api, folder, workspace } = await ready(byName);
    api.spoil = (call) => {
      if (call.endsWith("current-state-version")) workspace.lock = reason;
    };
    expect(await refusal(folder, applying)).toContain("The state lock was lost");
    expect([workspace.versions, workspace.lock]).toEqual([[], reason]);
  },
);

test("a state or a workspace that is hidden from the token is not taken for an empty one", async () => {
  const { api, folder } = await ready(byName);
  await must(folder, applying);
  api.spoil = (call) => (call.endsWith("current-state-version") ? 404 : undefined);
  expect(await refusal(folder, planning)).toContain("the token may not read");
  api.spoil = (call) => (call.includes("/workspaces") ? 404 : undefined);
  expect(await refusal(folder, performing(pullState))).toContain("The token may not use the workspace");
  folder.remove("backend.tf");
  expect(await refusal(folder, initialising)).toContain("The token may not use the workspace");
});

test("tags choose the workspaces, over several pages, and a new one gets them", async () => {
  const api = await startCloud();
  const team = { key: "team", value: "web" };
  for (const name of ["a", "b", "c"]) api.add(name, { bindings: [team, { key: "tier", value: "1" }] });
  api.add("foreign", { bindings: [team] });
  const folder = api.folder({ "main.tf": MAIN, "backend.tf": api.cloudBlock(`tags = { team = "web", tier = 1 }`) });
  expect((await attempt(folder, initialising)).notices).toContain("No workspace is selected");
  await must(
    folder,
    performing((run) => newWorkspace(run, "d")),
  );
  expect((await must(folder, performing(listWorkspaces))).names).toEqual(["a", "b", "c", "d"]);
  folder.env.TF_WORKSPACE = "foreign";
  expect(await refusal(folder, planning)).toContain("lacks the tags");
  folder.write({ "backend.tf": api.cloudBlock(`tags = "web"`) });
  expect(await refusal(folder, initialising)).toContain("tags must be a list or a map");
});

test("remote takes a prefix, and terraform_remote_state reads a workspace that runs remotely", async () => {
  const { api, folder, workspace } = await ready((cloud) => cloud.remoteBlock(`prefix = "ap"`));
  await must(folder, applying);
  workspace.mode = "remote";
  const reader = api.folder(`
data "terraform_remote_state" "app" {
  backend = "remote"
  config  = { hostname = "${api.host}", organization = "acme", workspaces = { name = "app" } }
}
output "read" { value = data.terraform_remote_state.app.outputs.workspace }`);
  expect((await must(reader, applying)).outputs.get("read").value.value).toBe("p");
});

test("init names a missing token, a wrong one, and a wrong organization", async () => {
  const api = await startCloud();
  const folder = api.folder(byName(api).replace("acme", "other"));
  expect(await refusal(folder, initialising)).toContain("does not exist, or the token may not use it");
  folder.write({ "home/.terraformrc": `credentials "${api.host}" { token = "stale" }` });
  folder.remove("home/.terraform.d/credentials.tfrc.json");
  expect(await refusal(folder, initialising)).toContain(`does not accept the token. Run "cairn login ${api.host}"`);
  folder.remove("home/.terraformrc");
  expect(await refusal(folder, initialising)).toContain(`There is no token for ${api.host}`);
});
