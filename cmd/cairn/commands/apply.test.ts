import { describe, expect, test } from "vitest";
import { Folder } from "../../../testdata/harness.js";

const STAGES = `
resource "terraform_data" "names" { input = ["x", "y"] }
resource "terraform_data" "each" { for_each = toset(terraform_data.names.output) }
resource "terraform_data" "last" { count = terraform_data.each["x"].id == "" ? 0 : 1 }`;

describe("deferred work", () => {
  test("is applied in rounds, and counted together", () => {
    const { stdout } = new Folder(STAGES).apply();
    expect(stdout.match(/^Round \d|\d+ to add|\d+ added/gm)).toEqual([
      "1 to add",
      "Round 2",
      "2 to add",
      "Round 3",
      "1 to add",
      "4 added",
    ]);
  });

  test("is left by a saved plan, which says what remains", () => {
    const folder = new Folder(STAGES);
    expect(folder.run("plan", "-out=saved", "-detailed-exitcode").status).toBe(2);
    expect(folder.cairn("apply", "saved").stdout).toMatch(/remain.*\n +terraform_data.each\n +terraform_data.last\n/);
    expect(folder.stateList()).toEqual(["terraform_data.names"]);
  });

  test("is an error under -defer=false", () => {
    expect(new Folder(STAGES).run("plan", "-defer=false")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/Invalid for_each[^]*main.tf line 3/),
    });
  });

  test("that no apply can settle is an error, also from a saved plan, and the rest is kept", () => {
    const folder = new Folder(
      'resource "terraform_data" "a" {}\nresource "terraform_data" "b" { count = length(timestamp()) }',
    );
    const stuck = { status: 1, stderr: expect.stringMatching(/no progress[^]*terraform_data.b, at main.tf:2/) };
    expect(folder.run("apply", "-auto-approve")).toMatchObject(stuck);
    expect(folder.stateList()).toEqual(["terraform_data.a"]);
    expect(folder.run("plan", "-out=saved", "-detailed-exitcode").status).toBe(2);
    expect(folder.run("apply", "saved")).toMatchObject(stuck);
  });
});

test("a saved plan refuses a flag that would change it, and takes a switch at its default", () => {
  const folder = new Folder('resource "terraform_data" "a" {}');
  folder.cairn("plan", "-out=saved");
  const { status, stderr } = folder.run("apply", "-refresh=false", "-destroy", "-target=terraform_data.a", "saved");
  expect([status, stderr.match(/-\w+(?= cannot change)/g)]).toEqual([1, ["-refresh", "-destroy", "-target"]]);
  folder.cairn("apply", "-refresh=true", "-destroy=false", "-refresh-only=false", "saved");
  expect(folder.stateList()).toEqual(["terraform_data.a"]);
});

describe("-report", () => {
  test.each(["apply -auto-approve -var=undeclared=1", "apply -no-such-flag", "apply missing.plan", "destroy"])(
    "holds nothing of an earlier run after %s, which applies nothing",
    (line) => {
      const folder = new Folder('resource "terraform_data" "a" {}');
      folder.apply("-report=report.json");
      const [command, ...rest] = line.split(" ");
      expect([folder.run(command, "-report=report.json", ...rest).status, folder.read("report.json")]).toEqual([1, ""]);
    },
  );

  test("leaves a file that is no report alone when the run fails early", () => {
    const folder = new Folder('resource "terraform_data" "a" {}');
    folder.apply();
    expect(folder.run("apply", "-report", "terraform.tfstate", "-no-such-flag").status).toBe(1);
    expect(folder.stateList()).toEqual(["terraform_data.a"]);
  });
});
