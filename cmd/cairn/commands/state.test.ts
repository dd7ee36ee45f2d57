import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { stringifyState } from "../../../internal/state/format/state-file.ts";
import { Folder } from "../../../testdata/harness.js";
import { stateOf } from "../../../testdata/state/fixtures.js";

const STATE = "terraform.tfstate";
const [A, B0, B1] = ["terraform_data.a", "terraform_data.b[0]", "terraform_data.b[1]"];

const text = (addresses: string[], fields: object = {}): string =>
  stringifyState(stateOf(addresses, { serial: 5, ...fields }));
const withState = (files: object = {}): Folder => new Folder({ [STATE]: text([A, B0, B1]), ...files });
const refusal = (message: RegExp): object => ({ status: 1, stderr: expect.stringMatching(message) });

describe("state", () => {
  test("list prints nothing without a state, and narrows by address or ID", () => {
    expect(new Folder().cairn("state", "list").text).toBe("");
    const folder = withState();
    expect(folder.cairn("state", "list", "terraform_data.b").stdout).toBe(`${B0}\n${B1}\n`);
    expect(folder.cairn("state", "list", `-id=${B1}`).stdout).toBe(`${B1}\n`);
    expect(folder.run("state", "list", "terraform_data.b[key]")).toMatchObject(refusal(/Invalid address/));
  });

  test("rm keeps a dated backup, and with -dry-run changes nothing", () => {
    const folder = withState();
    const before = folder.read(STATE);
    expect(folder.cairn("state", "rm", "-dry-run", A).stdout).toBe(`Would remove ${A}\n`);
    folder.cairn("state", "rm", "terraform_data.b");
    expect(folder.stateList()).toEqual([A]);
    expect(
      readdirSync(folder.dir)
        .filter((name) => /\.\d+\.backup$/.test(name))
        .map(folder.read),
    ).toEqual([before]);
  });

  test("mv carries an object into another file", () => {
    const folder = withState();
    folder.cairn("state", "mv", "-state-out=other.tfstate", B0, A);
    expect(folder.stateList()).toEqual([A, B1]);
    expect(folder.cairn("state", "list", "-state=other.tfstate").stdout).toBe(`${A}\n`);
  });

  test.for([
    [{ serial: 4 }, /is newer/],
    [{ serial: 5 }, /same serial/],
    [{ serial: 9, lineage: "other" }, /another lineage/],
  ] as const)("push refuses %j unless forced", ([fields, message]) => {
    const folder = withState({ pushed: text([A], fields) });
    expect(folder.run("state", "push", "pushed")).toMatchObject(refusal(message));
    folder.cairn("state", "push", "-force", "pushed");
    expect(JSON.parse(folder.read(STATE))).toMatchObject({
      serial: Math.max(6, fields.serial),
      resources: [{ name: "a" }],
    });
  });

  test("replace-provider needs approval", () => {
    const folder = withState();
    const words = ["terraform.io/builtin/terraform", "acme/data"];
    expect(folder.run("state", "replace-provider", ...words)).toMatchObject(refusal(/-auto-approve/));
    folder.cairn("state", "replace-provider", "-auto-approve", ...words);
    expect(folder.read(STATE)).not.toContain(words[0]);
  });
});

test("a workspace has a state of its own, and is not deleted while in use", () => {
  const folder = withState();
  folder.cairn("workspace", "new", `-state=${STATE}`, "blue");
  folder.cairn("state", "rm", A);
  expect(folder.cairn("workspace", "list").stdout).toBe("  default\n* blue\n\n");
  expect(folder.run("workspace", "delete", "blue")).toMatchObject(refusal(/is selected/));
  expect(folder.run("workspace", "select", "bleu")).toMatchObject(refusal(/Did you mean "blue"/));
  folder.cairn("workspace", "select", "default");
  expect(folder.stateList()).toEqual([A, B0, B1]);
  expect(folder.run("workspace", "delete", "blue")).toMatchObject(refusal(/manages 2 object/));
  folder.cairn("workspace", "delete", "-force", "blue");
  expect(folder.has(`${STATE}.d/blue`)).toBe(false);
});

test("a selection that cannot be read is not taken for the default workspace", () => {
  const folder = withState({ ".data-cairn/environment/in-the-way": "" });
  expect(folder.run("state", "list")).toMatchObject(refusal(/cannot read .*environment/));
});

describe("a backend block", () => {
  const local = (body: string): string => `terraform {\n  backend "local" {\n    ${body}\n  }\n}\n`;

  test("does not hide the folder's state, which moves only with consent", () => {
    const folder = withState({ "main.tf": local('path = "new.tfstate"') });
    expect(folder.run("state", "list")).toMatchObject(refusal(/cairn init/));
    expect(folder.run("init")).toMatchObject(refusal(/3 object.*-force-copy/s));
    folder.cairn("init", "-force-copy");
    expect(JSON.parse(folder.read("new.tfstate"))).toMatchObject({ lineage: "lineage-1", serial: 5 });
    expect([folder.has(STATE), folder.has(`.${STATE}.lock.info`), folder.stateList()]).toEqual([
      false,
      false,
      [A, B0, B1],
    ]);
  });

  test("that changes asks for init, which asks what to do", () => {
    const folder = new Folder({ "main.tf": local('path = "one"'), one: text([A]), two: text([B0]) });
    folder.cairn("init");
    folder.write(local('path = "two"'));
    expect(folder.run("state", "list")).toMatchObject(refusal(/has changed/));
    expect(folder.run("init")).toMatchObject(refusal(/-migrate-state.*-reconfigure/s));
    folder.cairn("init", "-reconfigure");
    expect([folder.stateList(), folder.read("one")]).toEqual([[B0], text([A])]);
  });

  test("takes -backend-config from files and flags, and a later init keeps it", () => {
    const folder = new Folder({
      "main.tf": local(""),
      "settings.hcl": 'path = "one"',
      one: text([A]),
      two: text([B0]),
    });
    folder.cairn("init", "-backend-config=path=two", "-backend-config=settings.hcl");
    folder.cairn("init");
    expect(folder.stateList()).toEqual([A]);
  });

  test.for([
    ['terraform {\n  backend "oss" {}\n}', [], /backend "oss"/],
    [local(""), ["-backend-config=pth=hunter2"], /Did you mean "path"/],
    [local(""), ["-backend-config=secret.hcl"], /secret\.hcl:1/],
  ] as const)("%j with %j is refused", ([configuration, flags, message]) => {
    const result = new Folder({ "main.tf": configuration, "secret.hcl": 'password = "hunter2"' }).run("init", ...flags);
    expect(result).toMatchObject(refusal(message));
    expect(result.text).not.toContain("hunter2");
  });

  test("takes no sensitive value", () => {
    const variable = 'variable "place" {\n  sensitive = true\n}\n';
    const result = new Folder(variable + local("path = var.place")).run("init", "-var=place=hunter2");
    expect(result).toMatchObject(refusal(/contains sensitive values.*main\.tf line 5/s));
    expect(result.text).not.toContain("hunter2");
  });

  test("is left alone under -backend=false", () => {
    const folder = new Folder('terraform {\n  backend "s3" {}\n}');
    expect(folder.cairn("init", "-backend=false").stdout).toMatch(/successfully initialized/);
    expect(folder.run("state", "list")).toMatchObject(refusal(/s3 backend is not set up/));
  });
});

test.for([
  ['{ path = ["other.tfstate"] }', /"path" takes a value of type string/],
  ['{ pth = "other.tfstate" }', /Did you mean "path"/],
] as const)("terraform_remote_state with %s does not read the folder's own state", ([config, message]) => {
  const block = `data "terraform_remote_state" "other" {\n  backend = "local"\n  config = ${config}\n}\n`;
  expect(new Folder({ "main.tf": block, [STATE]: text([]) }).run("plan")).toMatchObject(refusal(message));
});
