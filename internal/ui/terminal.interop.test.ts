// The real command in a real terminal.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { CAIRN, Folder } from "../../testdata/harness.js";
import { Notes, page } from "../../testdata/plugin/stories.js";

const SITE = `
resource "terraform_data" "database" { input = { size = "enormous", token = sensitive("hunter2-secret") } }
resource "terraform_data" "app" { input = terraform_data.database.id }
resource "terraform_data" "docs" {}`;

/** Afterwards it prints the exit code, and whether the terminal's settings are what they were. */
const SCRIPT = `trap : INT; echo before; was=$(stty -g); sh -c 'echo $$ >pid; exec "$@"' sh "$@"; code=$?
[ "$was" = "$(stty -g)" ] && echo "exit=$code, restored"; exec sleep 100`;

function inTerminal(folder: Folder, args: string[], variables: string[] = []) {
  const tmux = (...words: string[]): string =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", folder.path("tmux"), ...words], { encoding: "utf8" });
  const command = ["env", "-u", "NO_COLOR", "-u", "CI", ...variables, process.execPath, CAIRN, ...args];
  tmux("new-session", "-d", "-x", "80", "-y", "24", "-c", folder.dir, "sh", "-c", SCRIPT, "sh", ...command);
  onTestFinished(() => void tmux("kill-session"));
  const sees = (pattern: RegExp): Promise<void> =>
    vi.waitFor(() => expect(tmux("capture-pane", "-p")).toMatch(pattern), { timeout: 30_000 });
  return { tmux, sees, press: (...keys: string[]) => tmux("send-keys", ...keys) };
}

test("apply does all but what is left out, and its summary stays on the screen", async () => {
  const folder = new Folder(SITE);
  const { sees, press } = inTerminal(folder, ["apply"]);
  await sees(/3 create/);
  press("/", "database", "Enter", "Space", "a", "y");
  await sees(/^before[^]*1 added[^]*Left out in the review: 2\.[^]*exit=0, restored/);
  expect(folder.stateList()).toEqual(["terraform_data.docs"]);
  expect(folder.cairn("plan", "-no-color").stdout).toContain("2 to add");
});

test("a destroy takes the count, and keeps what a kept object depends on", async () => {
  const folder = new Folder(SITE);
  folder.apply();
  const { sees, press } = inTerminal(folder, ["destroy"]);
  await sees(/3 DELETE/);
  press("Space", "a");
  await sees(/Type 1 and Enter/);
  press("1", "Enter");
  await sees(/exit=0, restored/);
  expect(folder.stateList()).toEqual(["terraform_data.app", "terraform_data.database"]);
});

test("review -out saves a part, on which show, its JSON, its Markdown and apply agree", async () => {
  const folder = new Folder(SITE);
  folder.cairn("plan", "-out=saved");
  const { sees, press } = inTerminal(folder, ["review", "-out=part", "saved"]);
  await sees(/3 create/);
  press("/", "database", "Enter", "Space", "a");
  await sees(/Plan: 1 to add, 0 to change, 0 to destroy\. Left out: 2\.[^]*exit=0, restored/);
  for (const format of ["text", "markdown"]) {
    expect(folder.cairn("show", `-format=${format}`, "part").stdout).toMatch(
      /^(?![^]*database)[^]*1 to add[^]*Left out in the review: 2/,
    );
  }
  const json = JSON.parse(folder.cairn("show", "-json", "part").stdout);
  expect([json.resource_changes, json.planned_values.root_module.resources, json.cairn.left_out]).toMatchObject([
    [{ address: "terraform_data.docs" }],
    [{ address: "terraform_data.docs" }],
    ["terraform_data.app", "terraform_data.database"],
  ]);
  expect(folder.cairn("apply", "part").stdout).toMatch(/1 added[^]*Left out in the review: 2/);
});

test("m writes a rename's moved block, and the review opens on the new plan", async () => {
  const folder = new Folder(SITE);
  folder.apply();
  folder.write(SITE.replaceAll("database", "ledger"));
  const { sees, press } = inTerminal(folder, ["apply"]);
  await sees(/1 DELETE[^]*m write moved block/);
  press("m");
  await sees(/0 delete[^]*Wrote moved\.tf/);
  press("a", "y");
  await sees(/0 added, 0 changed, 0 destroyed[^]*exit=0, restored/);
  expect(folder.stateList()).toContain("terraform_data.ledger");
});

test.each(["q", "C-c", "SIGTERM"])("%s applies nothing, and gives the terminal back", async (way) => {
  const folder = new Folder(SITE);
  const { sees, press, tmux } = inTerminal(folder, ["apply"]);
  await sees(/3 create/);
  if (way === "SIGTERM") process.kill(Number(folder.read("pid")), way);
  else press(way);
  await sees(new RegExp(`^before[^]*exit=${way === "SIGTERM" ? 143 : 1}, restored`));
  expect(tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}")).toBe("0 1 1\n");
  expect(folder.run("state", "list").stdout).toBe("");
});

test("progress shows what is running, and failures as they come", async () => {
  const exec = (name: string, command: string): string =>
    `resource "terraform_data" "${name}" {\n provisioner "local-exec" { command = "${command}" }\n}\n`;
  const folder = new Folder(
    exec("bad", "exit 3") + exec("slow", "until [ -e open ] || [ ! -e main.tf ]; do sleep 0.1; done"),
  );
  const { sees, press } = inTerminal(folder, ["apply"]);
  await sees(/2 create/);
  press("a", "y");
  await sees(/Applying █+░+ 1\/2 +1 failed.*\n +failed +terraform_data\.bad.*\n +creating +terraform_data\.slow +\d+s/);
  folder.write({ open: "" });
  await sees(/failed terraform_data\.bad[^]*exit=1, restored/);
});

test("Ctrl-C under the progress bar ends the running command, saves the state, and gives the terminal back", async () => {
  const folder = new Folder(`
provider "host" { root = "image" }
resource "host_exec" "quick" { script = "true" }
resource "host_exec" "slow" { script = "sleep 100" }`);
  const { sees, press, tmux } = inTerminal(folder, ["apply", "-auto-approve"]);
  await sees(/creating +host_exec\.slow/);
  press("C-c");
  await sees(/exit=\d+/);
  expect(tmux("capture-pane", "-p")).toMatch(
    /Cancelling the operations[^]*Apply interrupted\. Resources: 1 added[^]*exit=1, restored/,
  );
  expect(tmux("display", "-p", "#{cursor_flag}")).toBe("1\n");
  expect(folder.read("terraform.tfstate")).toContain('"quick"');
});

const running = (script: string): Record<string, string> => ({
  "main.tf": `resource "terraform_data" "a" {\n provisioner "local-exec" { command = "sh script" }\n}\n`,
  script,
});

test("a provisioner's question stays on the screen, and gets every key", async () => {
  const folder = new Folder(running("sleep 0.3; printf 'code? ' >/dev/tty; read code </dev/tty; echo $code >answer"));
  const { sees, press } = inTerminal(folder, ["apply"]);
  await sees(/1 create/);
  press("a", "y");
  await sees(/\ncode\?\s*$/);
  press("12");
  await sees(/\ncode\? 12\s*$/);
  press("34", "Enter");
  await sees(/code\? 1234\n[^]*1 added[^]*exit=0, restored/);
  expect(folder.lines("answer")).toEqual(["1234"]);
});

test("after the review cairn takes no line that is typed for a provisioner", async () => {
  const waiting = "touch asked; until [ -e typed ]; do sleep 0.1; done; sleep 0.3";
  const folder = new Folder(running(`${waiting}; read code </dev/tty; echo $code >answer`));
  const { sees, press } = inTerminal(folder, ["apply"]);
  await sees(/1 create/);
  press("a", "y");
  await expect.poll(() => folder.has("asked"), { timeout: 30_000 }).toBe(true);
  press("1234", "Enter");
  folder.write({ typed: "" });
  await sees(/exit=0, restored/);
  expect(folder.lines("answer")).toEqual(["1234"]);
});

/** An orphan, and a child that has no environment and ignores SIGTERM. */
const STUBBORN = `(sleep 100 & echo $! >>pids); env -i sh -c "trap '' TERM; exec sleep 100" & echo $! >>pids; wait`;

function isAlive(pid: string): boolean {
  try {
    return !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}

test.each(["C-c", "SIGKILL"])("%s ends all that a provisioner started, and nothing else of its group", async (way) => {
  const folder = new Folder(running(STUBBORN));
  const { sees, press } = inTerminal(folder, ["apply", "-auto-approve"]);
  await expect.poll(() => folder.lines("pids"), { timeout: 30_000 }).toHaveLength(2);
  if (way === "SIGKILL") process.kill(Number(folder.read("pid")), way);
  else press(way);
  await expect.poll(() => folder.lines("pids").filter(isAlive), { timeout: 30_000 }).toEqual([]);
  await sees(way === "SIGKILL" ? /exit=137/ : /Interrupted[^]*exit=1, restored/);
});

test.each(["C-c", "SIGKILL"])("%s during a provider's call leaves no provider running", async (way) => {
  // Node undoes an ignored signal, where Go keeps it.
  const notes = new Notes(page('text = "wait for a stop"'), { before: 'export NODE_OPTIONS="-r ./as-go.cjs"' });
  notes.write({ "as-go.cjs": 'process.on("SIGINT", () => {});' });
  const variables = Object.entries({ ...notes.env, TF_DATA_DIR: ".data-cairn" }).map((pair) => pair.join("="));
  const { sees, press } = inTerminal(notes, ["apply", "-auto-approve"], variables);
  await expect.poll(() => notes.calls("create"), { timeout: 30_000 }).toHaveLength(1);
  const cairn = Number(notes.read("pid"));
  const children = readFileSync(`/proc/${cairn}/task/${cairn}/children`, "utf8").trim().split(" ");
  if (way === "SIGKILL") process.kill(cairn, way);
  else press(way);
  await sees(way === "SIGKILL" ? /exit=137/ : /Stopped while writing[^]*exit=1, restored/);
  await expect.poll(() => children.filter(isAlive), { timeout: 30_000 }).toEqual([]);
});

test("OpenTofu's plan opens without colour under NO_COLOR, even with CI set, and follows a resize", async () => {
  const folder = new Folder(SITE);
  folder.tofu("plan", "-out=saved");
  folder.write({ "plan.json": folder.tofu("show", "-json", "saved").stdout });
  const { sees, press, tmux } = inTerminal(folder, ["review", "plan.json"], ["NO_COLOR=1", "CI=true"]);
  await sees(/3 create.*read-only/);
  press("Enter");
  await sees(/enormous[^]*\(sensitive value\)[^]*What depends on it\n +\+ terraform_data\.app/);
  expect(tmux("capture-pane", "-p", "-e")).not.toContain("\u001b");
  tmux("resize-window", "-x", "60", "-y", "12");
  await sees(/^3 create.*\n─{60}\n(.*\n){7}─+ lines 1-7 of \d+ ─\n/);
  press("q");
  await sees(/exit=0, restored/);
});
