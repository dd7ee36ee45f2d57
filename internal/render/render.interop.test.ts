// Both engines plan from one state, and what they print is compared.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Folder, PLUGIN_DIR, TESTDATA } from "../../testdata/harness.js";

function init(folder: Folder): Folder {
  for (const engine of ["tofu", "cairn"] as const) folder[engine]("init", `-plugin-dir=${PLUGIN_DIR}`);
  return folder;
}

function fixture(name: string): Folder {
  const folder = new Folder();
  folder.copy(join(TESTDATA, "render", name));
  return init(folder);
}

/** cairn's first, without the fields that it adds. */
function plans(folder: Folder, ...args: string[]) {
  return (["cairn", "tofu"] as const).map((engine) => {
    const text = folder[engine]("plan", "-no-color", `-out=${engine}.plan`, ...args).stdout;
    const shown = folder[engine]("show", "-json", `${engine}.plan`).stdout;
    return { text, json: JSON.parse(shown, (key, value) => (/^(cairn|caused_by)$/.test(key) ? undefined : value)) };
  });
}

/** Of the relevant attributes only those of drifted objects count, and prior state keeps its stored dependencies. */
function expectSameJson(ours, theirs): void {
  const comparable = ({ relevant_attributes: relevant, resource_drift: drift = [], prior_state: prior, ...rest }) => ({
    ...rest,
    timestamp: "",
    terraform_version: "",
    drift,
    relevant: relevant.filter(({ resource }) => drift.some(({ address }) => address === resource)),
    prior: JSON.parse(JSON.stringify(prior), (key, value) =>
      /^(depends_on|terraform_version)$/.test(key) ? undefined : value,
    ),
  });
  expect(comparable(ours)).toEqual(comparable(theirs));
}

/** By heading, the lines of each resource, with runs of spaces made one. */
function resourcesIn(text: string): Record<string, string> {
  const blocks = text.matchAll(/^ {2}# (\S+ (?:will|must|is|has) .*)\n((?:.*\n)*?(?:(?: {4})?\}|.{4}\w+ ".*\{\})\n)/gm);
  return Object.fromEntries(
    Array.from(blocks, ([, heading, body]) => [
      heading.replace("OpenTofu ", ""),
      body.replace(/^ +/gm, "").replace(/ +/g, " "),
    ]),
  );
}

test("every kind of value", () => {
  const folder = fixture("values");
  folder.tofu("apply", "-auto-approve", "-var=step=0");
  const [ours, theirs] = plans(folder, "-var=step=1");
  expectSameJson(ours.json, theirs.json);
  expect(Object.keys(resourcesIn(theirs.text)).length).toBeGreaterThan(40);
  // cairn differs on purpose: it says that triggers_replace forces a replacement, masks a secret that a provider
  // has copied, and leaves out lines that are far from any change.
  const expected = theirs.text
    .replace(/^.*~ triggers_replace = .*/gm, "$& # forces replacement")
    .replace(/"(old|first)-secret"/g, "(sensitive value)")
    .replace(
      /(~ input += <<-EOT\n)(?: +line [012]\n){3}([^]*?)(?: +line 1[01]\n){2}/,
      "$1 # (3 unchanged lines hidden)\n$2 # (2 unchanged lines hidden)\n",
    );
  expect(resourcesIn(ours.text)).toEqual(resourcesIn(expected));
});

test("every kind of action and reason, with drift and checks", () => {
  const folder = fixture("life");
  folder.tofu("apply", "-auto-approve");
  folder.tofu("taint", "terraform_data.tainted");
  folder.write({ "main.tf": folder.read("2/main.tf"), "drifts.txt": "edited" });
  rmSync(folder.path("unseen.txt"));
  const [ours, theirs] = plans(init(folder), "-replace=terraform_data.requested");
  expectSameJson(ours.json, theirs.json);
  expect(resourcesIn(ours.text)).toEqual(resourcesIn(theirs.text));
  expect(ours.text).toContain(/^Plan: .*/m.exec(theirs.text)![0]);
});

test("the configuration, and the providers' schemas", () => {
  const folder = fixture("configuration");
  const [ours, theirs] = plans(folder, "-var=req=1");
  expect(ours.json.configuration).toEqual(theirs.json.configuration);
  const schemas = (engine: "cairn" | "tofu") => {
    const { provider_schemas: all } = JSON.parse(folder[engine]("providers", "schema", "-json").stdout, (key, value) =>
      // OpenTofu lists neither.
      key === "action_schemas" || key === "resource_identity_schemas" ? undefined : value,
    );
    return Object.entries(all).filter(([source]) => !source.includes("/builtin/"));
  };
  expect(schemas("cairn")).toEqual(schemas("tofu"));
});

test("the stream of apply -json, and the state that it leaves", () => {
  const site =
    'resource "terraform_data" "a" { input = 1 }\nresource "terraform_data" "b" { input = terraform_data.a.output }\noutput "o" { value = [1] }';
  const folders = [new Folder(site), new Folder(site)];
  const [ours, theirs] = (["cairn", "tofu"] as const).map((engine, at) => {
    const lines = folders[at][engine]("apply", "-auto-approve", "-json").stdout.trim().split("\n").slice(1);
    const messages = lines.map((line) => line.replace(/[\da-f]{8}-[\da-f-]{27}/g, "ID").replace(/after \d+s/, ""));
    return messages.map((line) =>
      JSON.parse(line, (key, value) => (/timestamp|elapsed|caused_by/.test(key) ? undefined : value)),
    );
  });
  expect(ours).toEqual(theirs);
  const state = (engine: "cairn" | "tofu") => JSON.parse(folders[0][engine]("show", "-json").stdout).values;
  expect(state("cairn")).toEqual(state("tofu"));
});
