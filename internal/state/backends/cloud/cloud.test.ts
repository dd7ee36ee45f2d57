import { expect, test } from "vitest";
import { startCloud } from "../../../../testdata/state/cloud-folder.js";

const MAIN = `
variable "size" { default = 1 }
resource "terraform_data" "a" { input = var.size }
output "workspace" { value = terraform.workspace }`;
const APPLY = ["apply", "-auto-approve"];
const latest = (workspace) => JSON.parse(workspace.versions.at(-1));

async function ready(block, settings = {}) {
  const api = await startCloud();
  const workspace = api.add("app", settings);
  const folder = api.folder({ "main.tf": MAIN, "backend.tf": block(api) });
  await folder.cairnAsync("init");
  return { api, workspace, folder };
}
const byName = (api) => api.cloudBlock(`name = "app"`);

test("a local state moves to a new workspace, which runs locally, and can move back", async () => {
  const api = await startCloud();
  const folder = api.folder(MAIN);
  folder.apply();
  folder.write({ "backend.tf": api.cloudBlock(`name = "app"\nproject = "core"`) });
  expect((await folder.cairnAsync("init", "-force-copy")).stdout).toContain('"default" with 1 object(s), as "app"');
  expect(api.workspaces.get("app")).toMatchObject({ mode: "local", project: "prj-core", lock: undefined });
  await folder.cairnAsync(...APPLY);
  expect(api.workspaces.get("app").outputs.workspace.value).toBe("app");
  folder.remove("backend.tf");
  await folder.cairnAsync("init", "-force-copy");
  expect(JSON.parse(folder.read("terraform.tfstate")).outputs.workspace.value).toBe("app");
  expect(folder.stateList()).toEqual(["terraform_data.a"]);
});

test("a workspace that runs remotely is not planned, even without the lock, unless that is forced", async () => {
  const { folder, workspace } = await ready(byName, { mode: "agent" });
  expect((await folder.runAsync("plan", "-lock=false")).stderr).toMatch(/set the Execution Mode to "Local"/);
  expect(workspace.lock).toBeUndefined();
  folder.env.TF_FORCE_LOCAL_BACKEND = "1";
  await folder.cairnAsync("plan");
});

test("a lock stops a run, and force-unlock takes the ID that the error gives", async () => {
  const { folder, workspace } = await ready(byName, { lock: "Maintenance" });
  expect((await folder.runAsync("plan")).stderr).toMatch(/Maintenance[^]*force-unlock acme\/app/);
  expect((await folder.runAsync("force-unlock", "-force", "other")).status).toBe(1);
  await folder.cairnAsync("force-unlock", "-force", "acme/app");
  expect(workspace.lock).toBeUndefined();
});

test("answers that are lost after the server has acted lose nothing", async () => {
  const { api, folder, workspace } = await ready(byName);
  const spoilt = new Set();
  api.spoil = (call) => (call.startsWith("POST") && !spoilt.has(call) && spoilt.add(call) ? 502 : undefined);
  await folder.cairnAsync(...APPLY);
  expect([spoilt.size, latest(workspace).resources.length, workspace.lock]).toEqual([3, 1, undefined]);
});

test("a run whose lock was taken over writes nothing, and leaves the new lock", async () => {
  const { api, folder, workspace } = await ready(byName);
  api.spoil = (call) => {
    if (call.endsWith("current-state-version")) workspace.lock = "Another run";
  };
  expect((await folder.runAsync(...APPLY)).stderr).toContain("The state lock was lost");
  expect([workspace.versions, workspace.lock]).toEqual([[], "Another run"]);
});

test("a state that the token may not read is not taken for an empty one", async () => {
  const { api, folder } = await ready(byName);
  await folder.cairnAsync(...APPLY);
  api.spoil = (call) => (call.endsWith("current-state-version") ? 404 : undefined);
  expect((await folder.runAsync("plan")).stderr).toContain("the token may not read");
});

test("tags choose the workspaces, over several pages, and a new one gets them", async () => {
  const api = await startCloud();
  const bindings = [{ key: "team", value: "web" }];
  for (const name of ["a", "b", "c"]) api.add(name, { bindings });
  api.add("foreign");
  const folder = api.folder({ "main.tf": MAIN, "backend.tf": api.cloudBlock(`tags = { team = "web" }`) });
  expect((await folder.cairnAsync("init")).stdout).toContain("No workspace is selected");
  await folder.cairnAsync("workspace", "new", "d");
  expect((await folder.cairnAsync("workspace", "list")).stdout.split(/\s+/).join("")).toBe("abc*d");
  folder.env.TF_WORKSPACE = "foreign";
  expect((await folder.runAsync("plan")).stderr).toContain("lacks the tags");
});

test("remote takes a prefix, and terraform_remote_state reads a workspace that runs remotely", async () => {
  const { api, folder, workspace } = await ready((cloud) => cloud.remoteBlock(`prefix = "ap"`));
  await folder.cairnAsync(...APPLY);
  workspace.mode = "remote";
  const reader = api.folder(`
data "terraform_remote_state" "app" {
  backend = "remote"
  config  = { hostname = "${api.host}", organization = "acme", workspaces = { name = "app" } }
}
output "read" { value = data.terraform_remote_state.app.outputs.workspace }`);
  expect((await reader.cairnAsync(...APPLY)).stdout).toContain('read = "p"');
});

test("init names a missing token, a wrong one, and a wrong organization", async () => {
  const api = await startCloud();
  const folder = api.folder(byName(api).replace("acme", "other"));
  expect((await folder.runAsync("init")).stderr).toContain("does not exist, or the token may not use it");
  folder.write({ "home/.terraformrc": `credentials "${api.host}" { token = "stale" }` });
  folder.remove("home/.terraform.d/credentials.tfrc.json");
  expect((await folder.runAsync("init")).stderr).toContain(`does not accept the token. Run "cairn login ${api.host}"`);
  folder.remove("home/.terraformrc");
  expect((await folder.runAsync("init")).stderr).toContain(`There is no token for ${api.host}`);
});
