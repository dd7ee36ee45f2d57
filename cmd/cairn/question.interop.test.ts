import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { CAIRN, Folder } from "../../testdata/harness.js";

test("with its output in a pipe, apply asks at the terminal, hides a secret and leaves a plain log", async () => {
  const folder = new Folder('variable "token" { sensitive = true }\nresource "terraform_data" "a" {}');
  const tmux = (...words: string[]): string =>
    execFileSync("tmux", ["-f", "/dev/null", "-S", folder.path("tmux"), ...words], { encoding: "utf8" });
  const script = '"$0" "$1" apply | tee log; echo ended; exec sleep 100';
  tmux("new-session", "-d", "-y", "50", "-c", folder.dir, "sh", "-c", script, process.execPath, CAIRN);
  onTestFinished(() => void tmux("kill-session"));
  const sees = (text: string): Promise<void> =>
    vi.waitFor(() => expect(tmux("capture-pane", "-p")).toContain(text), { timeout: 30_000 });

  await sees("var.token:");
  tmux("send-keys", "hunter2", "Enter");
  await sees("Apply it?");
  tmux("send-keys", "yes", "Enter");
  await sees("ended");
  expect(folder.stateList()).toEqual(["terraform_data.a"]);
  expect(tmux("capture-pane", "-p") + folder.read("log")).not.toContain("hunter2");
  expect(folder.read("log")).not.toContain("\u001b");
});

test("an apply whose terminal closes saves its state and exits with 1", async () => {
  const command = "touch begun; until test -e closed; do sleep 0.05; done";
  const folder = new Folder(`resource "terraform_data" "a" {\n provisioner "local-exec" { command = "${command}" }\n}`);
  const tmux = (...words: string[]) => execFileSync("tmux", ["-f", "/dev/null", "-S", folder.path("tmux"), ...words]);
  // As a login shell does, this one passes the hangup on.
  const script = `trap 'kill -HUP $!; touch closed; wait $!; echo $? >status' HUP; "$0" "$1" apply -auto-approve & wait`;
  tmux("new-session", "-d", "-c", folder.dir, "sh", "-c", script, process.execPath, CAIRN);
  await expect
    .poll(() => folder.has("begun"), { timeout: 30_000 })
    .toBe(true)
    .finally(() => tmux("kill-session"));
  await expect.poll(() => folder.lines("status"), { timeout: 30_000 }).toEqual(["1"]);
  expect(folder.stateList()).toEqual(["terraform_data.a"]);
});
