import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { Folder, PLUGIN_DIR } from "../../testdata/harness.js";
import { startPostgres } from "../../testdata/state/processes.ts";

const READ = `data "terraform_remote_state" "up" {
  backend = "local"
  config  = { path = "../first/terraform.tfstate" }
}`;

test("each stack's provider works in its folder, a data source waits for what is made upstream, and a kill loses nothing", async () => {
  const folder = new Folder({
    "first/main.tf": `
resource "local_file" "it" {
  filename = "made"
  content  = "one"
}
output "path" { value = "../first/\${local_file.it.filename}" }`,
    "second/main.tf": `${READ}
data "local_file" "theirs" { filename = data.terraform_remote_state.up.outputs.path }
resource "local_file" "it" {
  filename = "made"
  content  = "\${data.local_file.theirs.content} two"
}
resource "terraform_data" "gate" {
  depends_on = [local_file.it]
  provisioner "local-exec" { command = "touch waiting; test -e open || sleep 60" }
}`,
  });
  folder.cairn("init", "-all", `-plugin-dir=${PLUGIN_DIR}`);
  const child = folder.start("apply", "-all", "-auto-approve");
  await vi.waitUntil(() => folder.has("second/waiting"), { timeout: 60_000 });
  process.kill(-child.pid!, "SIGKILL");
  await once(child, "exit");
  folder.write({ "second/open": "" });

  expect(folder.apply("-all").stdout).not.toMatch(/local_file\.it: Creating/);
  expect([folder.read("first/made"), folder.read("second/made")]).toEqual(["one", "one two"]);
  for (const name of ["first", "second"]) {
    folder.tofu(`-chdir=${name}`, "init", `-plugin-dir=${PLUGIN_DIR}`);
    folder.tofu(`-chdir=${name}`, "plan", "-detailed-exitcode");
  }
});

test("one apply creates several workspaces of one table in PostgreSQL", async () => {
  const { url, stop } = await startPostgres();
  onTestFinished(stop);
  const folder = new Folder({
    "app/main.tf": `terraform {\nbackend "pg" { conn_str = "${url}" }\n}\noutput "value" { value = terraform.workspace }`,
    "cairn.hcl": 'stack "app" {\nfor_each = toset(["default", "x", "y"])\nworkspace = each.key\n}',
  });
  folder.cairn("init", "-all");
  folder.apply("-all");
  folder.tofu("-chdir=app", "init");
  folder.tofu("-chdir=app", "workspace", "select", "y");
  expect(folder.tofu("-chdir=app", "output", "-raw", "value").stdout).toBe("y");
});
