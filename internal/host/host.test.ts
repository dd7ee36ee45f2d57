import { once } from "node:events";
import { chmodSync, renameSync, symlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { exampleFolder } from "../../testdata/examples.js";
import { Folder } from "../../testdata/harness.js";
import { block, file, hostScenarios, Image, logged } from "../../testdata/host/scenarios.js";
import { freePort } from "../../testdata/host/sshd.js";

describe("on this machine", () => hostScenarios(() => ""));

test("validate refuses each bad argument at its resource", () => {
  const cases = [
    ["host_file", { path: '"a"', mode: '"0999"' }, "Invalid mode"],
    ["host_file", { path: '"b"', content: '""', source: '"s"' }, "Conflicting arguments"],
    ["host_file", { path: '"c"', ensure: '"absnet"' }, "Invalid ensure"],
    ["host_exec", {}, "Missing argument"],
    ["host_cron", { name: '"a"', command: '"true\\n* * * * * root other"' }, "Invalid command"],
    ["host_cron", { name: '"b"', command: '"true"', minute: 60 }, "Invalid minute"],
    ["host_cron", { name: '"c"', command: '"true"', special: '"reboot"', hour: 3 }, "Conflicting arguments"],
    ["host_file", { path: '"d"', content_wo: '"x"' }, "Missing argument"],
    ["host_line", { path: '"e"', line: '"a\\nb"' }, "Invalid line"],
    ["host_line", { path: '"e"', line: '"a"', match: '"("' }, "Invalid match"],
    ["host_user", { name: '"b"', password_hash_wo: '"in the clear"' }, "Invalid password_hash_wo"],
    ["host_authorized_keys", { user: '"a"', keys: '[""]' }, "Invalid keys"],
    ["host_user", { name: '"-R"' }, "Invalid name"],
    ["host_user", { name: '"a"', shell: '"/bin/sh\\nevil::0:0::/:"' }, "Invalid shell"],
    ["host_package", { name: '"libc6-"' }, "Invalid name"],
    ["host_authorized_key", { user: '"a"', key: '"not a key"' }, "Invalid key"],
  ] as const;
  const folder = new Folder(cases.map(([type, args], at) => block(type, `r${at}`, args)).join(""));
  const { diagnostics } = JSON.parse(folder.run("validate", "-json").stdout);
  const found = diagnostics.map(({ snippet, summary }) => `${snippet.context}: ${summary}`);
  expect(found.sort()).toEqual(cases.map(([type, , summary], at) => `resource "${type}" "r${at}": ${summary}`).sort());
});

test("two resources for one path are an error that names both", () => {
  const folder = new Image("", file("a") + block("host_link", "b", { path: '"/x/../a"', target: '"t"' }));
  const { status, stderr } = folder.run("plan", "-no-color");
  expect(status).toBe(1);
  for (const address of ["host_file.a", "host_link.b"]) expect(stderr).toContain(address);
});

test("another spelling of a path keeps the file, and another path moves it", () => {
  const folder = new Image("", `variable "path" {}\n${file("a", { path: "var.path", content: '"x"' })}`);
  folder.apply("-var=path=/a");
  expect(folder.apply("-var=path=/./a").stdout).toContain("0 destroyed");
  folder.apply("-var=path=/b");
  expect(folder.list("image")).toEqual(["b"]);
});

test("a replacement that creates before it destroys leaves the file in place", () => {
  const folder = new Image("", file("a", { content: '"x"' }, "lifecycle { create_before_destroy = true }"));
  folder.apply();
  folder.apply("-replace=host_file.a");
  expect(folder.read("image/a")).toBe("x");
});

test("an object that state has elsewhere is neither changed nor destroyed here", () => {
  const folder = new Image("", file("a", { content: '"x"' }));
  folder.apply();
  folder.write({ "provider.tf": 'provider "host" { root = "./other" }', "other/a": "theirs" });
  for (const command of ["apply", "destroy"])
    expect(folder.run(command, "-auto-approve").stderr).toContain("on another machine");
  expect([folder.read("other/a"), folder.stateList()]).toEqual(["theirs", ["host_file.a"]]);
});

test("a working folder with a relative root can be moved", () => {
  const folder = new Folder({ "one/main.tf": `provider "host" { root = "./image/" }\n${file("a")}` });
  folder.cairn("-chdir=one", "apply", "-auto-approve");
  renameSync(folder.path("one"), folder.path("two"));
  expect(folder.run("-chdir=two", "plan", "-detailed-exitcode").status).toBe(0);
});

test.each([
  [{ path: '"../../../current/app"', purge: true }, "holds the working folder"],
  [{ path: '"../../../current/app"', purge: true, ensure: '"absent"' }, "holds the working folder"],
  [{ path: '"../../../current/www"', purge: true, source: '"../../www/src"' }, "holds its own source"],
  [{ path: '"../../../current/www/src/copy"', source: '"../../www/src"' }, "inside its source"],
])("a link on the way does not get a folder past its checks: %o", (args, refusal) => {
  const folder = new Folder({ "real/app/infra/main.tf": block("host_directory", "d", args), "real/www/src/a": "" });
  symlinkSync("real", folder.path("current"));
  const planned = folder.run("-chdir=real/app/infra", "plan");
  expect(planned).toMatchObject({ status: 1, stderr: expect.stringContaining(refusal) });
});

describe("custom facts", () => {
  const FACTS = 'data "host_facts" "f" { directories = ["facts"] }\noutput "f" { value = data.host_facts.f.custom }';

  test.each([
    ["a comment that looks like a pair", "# set a=b\nrole: web", { role: "web" }],
    ["a banner of comments", `${"# ".repeat(80)}\nrole: web`, { role: "web" }],
    ["pairs after a comment", "# role: db\n\nrole=web", { role: "web" }],
    ["a merge key", "a: &a {x: 1}\nb: {<<: *a, z: 2}", { a: { x: 1 }, b: { x: 1, z: 2 } }],
  ])("are read from a program that prints %s", (_what, printed, facts) => {
    const folder = new Folder({ "main.tf": FACTS, "facts/p": `#!/bin/sh\ncat <<'END'\n${printed}\nEND\n` });
    chmodSync(folder.path("facts/p"), 0o755);
    folder.apply();
    expect(folder.output("f")).toEqual(facts);
  });

  test.each([".nan", "!!binary aGk=", "!!timestamp 2001-01-01", "!!set {x}"])("refuse the YAML value %s", (value) => {
    const { status, stderr } = new Folder({ "main.tf": FACTS, "facts/a.yaml": `a: [${value}]` }).run("plan");
    expect(status).toBe(1);
    expect(/a\.yaml holds .*/.exec(stderr)?.[0]).toContain(value.split(" ")[0]);
  });
});

test("a source that an earlier resource builds is copied in the same run", () => {
  const build = block("host_exec", "build", { script: '"echo ${var.v} >built"' });
  const folder = new Image(
    "",
    `variable "v" {}\n${build}${file("a", { source: '"built"', depends_on: "[host_exec.build]" })}`,
  );
  for (const version of ["1", "2"]) {
    folder.apply(`-var=v=${version}`);
    expect(folder.read("image/a")).toBe(`${version}\n`);
  }
});

test.each([
  ["a heredoc in a file with Windows line ends", "<<EOT\r\ncd image\r\necho a >out\r\nEOT\r", "a\n"],
  ["a CRLF that is meant", `"printf 'a\\r\\n' >image/out"`, "a\r\n"],
])("a script runs as it was meant: %s", (_what, script, written) => {
  const folder = new Image("", { "main.tf": `resource "host_exec" "e" {\n script = ${script}\n}`, "image/out": "" });
  folder.apply();
  expect(folder.read("image/out")).toBe(written);
});

test("a secret shows in no plan, error or report, and neither does what it replaces", () => {
  const secret = 'sensitive("hunter2-new")';
  const folder = new Image("", {
    "main.tf":
      file("a", { content: secret }) +
      block("host_exec", "e", { command: `["sh", "-c", "echo $0; exit 1", ${secret}]` }) +
      block("host_exec", "part", { script: `"echo \${${secret}} | cut -c1-7; exit 1"` }) +
      file("vetted", { content: `"key \${${secret}};"`, validate_command: '["sh", "-c", "cut -c5-11 $0; exit 1"]' }),
    "image/a": "hunter2-old",
  });
  const text = folder.failedApply("-report=report.json") + folder.read("report.json");
  expect(text).toContain("(sensitive value)");
  expect(text).toContain("Its output is hidden");
  expect(text).not.toContain("hunter2");
});

test("a refresh survives kill -9, and the running command does not", async () => {
  const gate = block("host_exec", "gate", { script: '"test -e open || { echo $$ >waiting; exec sleep 100; }"' });
  const folder = new Image(
    "",
    file("conf", {}, "lifecycle { notify = [host_exec.reload] }") + gate + logged("reload", { refresh_only: true }),
  );
  const child = folder.start("apply", "-auto-approve");
  await vi.waitUntil(() => folder.lines("waiting").length > 0, { timeout: 30_000 });
  child.kill("SIGKILL");
  await once(child, "exit");
  const stat = `/proc/${folder.lines("waiting")[0]}/stat`;
  const isRunning = async (): Promise<boolean> => /\) [^Z]/.test(await readFile(stat, "utf8").catch(() => ""));
  await vi.waitUntil(async () => !(await isRunning()), { timeout: 30_000 });
  folder.write({ open: "" });
  folder.apply();
  expect(folder.lines("image/log")).toEqual(["reload"]);
});

test("the web-service example converges in one apply, and serves its page", async () => {
  const folder = exampleFolder("web-service");
  const port = await freePort();
  folder.env = { TF_VAR_port: String(port) };
  onTestFinished(() => folder.has("image/run/web.pid") && process.kill(Number(folder.read("image/run/web.pid"))));
  const page = async (): Promise<string> =>
    (await fetch(`http://127.0.0.1:${port}/`, { headers: { connection: "close" } })).text();
  folder.apply();
  expect(await page()).toContain("Hello from cairn");
  folder.settled();
  folder.apply("-var=greeting=Good evening");
  expect(await page()).toContain("Good evening");
  folder.destroy();
  await expect(page()).rejects.toThrow();
});

test("a machine's first operation shares its lane already", () => {
  const folder = new Folder(`
provider "host" { parallelism = 2 }
resource "host_exec" "waits" {
  script  = "until test -e sign; do sleep 0.05; done"
  timeout = 30
}
resource "host_exec" "signs" { script = "touch sign" }`);
  expect(folder.apply().stdout).toContain("2 added");
});
