import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { Folder } from "../../../testdata/harness.js";
import { EXPECTED, suite, verdictsIn } from "../../../testdata/testing/verdicts.js";

test.each(["opentofu", "terraform"])("the suite written for %s gets that engine's verdicts", (name) => {
  const { status, stdout } = suite(name).run("test", "-json");
  expect({ status, ...verdictsIn(stdout) }).toEqual({ status: 1, ...EXPECTED[name] });
});

test("after kill -9 the next test names what is left, and -cleanup destroys it", async () => {
  const folder = new Folder({
    "main.tf": `resource "host_file" "made" { path = "made" }
      resource "terraform_data" "gate" {
        depends_on = [host_file.made]
        provisioner "local-exec" { command = "touch waiting; sleep 30" }
      }`,
    "a.tftest.hcl": 'run "a" {}',
    "b.tftest.hcl": 'run "b" { command = plan }',
  });
  const child = folder.start("test");
  await vi.waitUntil(() => folder.has("waiting"), { timeout: 20_000 });
  expect(folder.cairn("test", "-cleanup").stdout).toContain("No test has left anything");
  process.kill(-Number(child.pid), "SIGKILL");
  await once(child, "exit");

  const [state] = readdirSync(folder.path(".data-cairn/test-states"));
  expect(statSync(folder.path(`.data-cairn/test-states/${state}`)).mode & 0o077).toBe(0);
  expect(folder.cairn("test", "-filter=b.tftest.hcl").stderr).toMatch(
    /a.tftest.hcl made these: host_file.made[^]*-cleanup/,
  );
  expect(folder.has("made")).toBe(true);
  folder.cairn("test", "-cleanup");
  expect([folder.has("made"), readdirSync(folder.path(".data-cairn/test-states"))]).toEqual([false, []]);
});

test("-verbose shows plans and states without their secrets, and -junit-xml writes its report", () => {
  const folder = new Folder({
    "main.tf": `variable "key" { sensitive = true }
      resource "terraform_data" "a" { input = { key = var.key, user = "plain-name" } }
      output "key" {
        value = var.key
        sensitive = true
      }`,
    "unit/a.tftest.hcl": 'run "planned" { command = plan }\nrun "applied" {}',
  });
  for (const format of ["-no-color", "-json"]) {
    const { text } = folder.cairn(
      "test",
      "-verbose",
      format,
      "-test-directory=unit/",
      "-var=key=hunter-two",
      "-junit-xml=out.xml",
    );
    expect(text).toMatch(/plain-name[^]*"applied\\?"... pass[^]*plain-name/);
    expect(text).not.toContain("hunter");
  }
  expect(folder.read("out.xml")).toContain('<testsuite name="unit/a.tftest.hcl" tests="2" skipped="0" failures="0"');
  expect(folder.run("test", "-junit-xml=main.tf").stderr).toContain("would overwrite a configuration file");
});

test("a mistake in a test file fails validate, and only warns in init", () => {
  const folder = new Folder({ "main.tf": "", "tests/a.tftest.hcl": 'run "a" { comand = plan }' });
  expect(folder.run("validate").status).toBe(1);
  folder.cairn("validate", "-no-tests");
  expect(folder.cairn("init").stderr).toContain("Warning: Unsupported argument");
  expect(folder.run("test", "-filter=a.tftest.hcl").stderr).toContain('Did you mean "tests/a.tftest.hcl"?');
});

test("a test file whose ending is in upper case is named, since it is not run", () => {
  const folder = new Folder({ "main.tf": "", "tests/a.tftest.HCL": 'run "a" {}' });
  expect(folder.run("test").stderr).toContain("tests/a.tftest.HCL is not run");
});
