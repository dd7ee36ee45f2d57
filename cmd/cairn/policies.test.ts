import { expect, test } from "vitest";
import { openStack } from "../../index.ts";
import { Folder } from "../../testdata/harness.js";

const refusing = (key) => `policy "keys" {
  condition     = !endswith(change.address, "[\\"${key}\\"]")
  error_message = "Not \${change.address}."
}`;

const STAGED = `
resource "terraform_data" "names" { input = ["late"] }
resource "terraform_data" "each" { for_each = toset(terraform_data.names.output) }`;

const TWO = 'resource "terraform_data" "it" { for_each = toset(["a", "b"]) }';

test("a plan that fails a policy is reported in every format, and cannot be applied without its folder either", () => {
  const folder = new Folder({
    "main.tf": TWO,
    "my rules/deep/keys.tf": `\uFEFF${refusing("b").replaceAll("\n", "\r\n")}`,
  });
  const planned = folder.run("plan", "-json", "-policy=my rules", "-out=saved", "-detailed-exitcode");
  const [address, filename] = ['terraform_data.it["b"]', "my rules/deep/keys.tf"];
  const result = { policy: "keys", address, status: "fail", severity: "error", filename, line: 2 };
  const messages = planned.stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(planned.status).toBe(1);
  expect(messages.filter(({ type }) => ["policy_result", "diagnostic"].includes(type))).toMatchObject([
    { result },
    { diagnostic: { severity: "error", address, range: { filename } } },
  ]);

  folder.remove(filename);
  const shown = (format) => folder.cairn("show", `-format=${format}`, "saved").stdout;
  expect(shown("text")).toContain(`error   ${address}: Not ${address}.`);
  expect(shown("markdown")).toMatch(/\[!CAUTION\][^]*^- error: terraform_data.it\["b"\]/m);
  expect(shown("github")).toMatch(/^::error file=my rules\/deep\/keys.tf,line=2,/);
  expect(JSON.parse(shown("json"))).toMatchObject({ errored: true, policies: { names: ["keys"], results: [result] } });
  expect(JSON.parse(shown("sarif")).runs[0].results).toMatchObject([{ ruleId: "policy/keys", level: "error" }]);
  expect(folder.run("apply", "saved")).toMatchObject({ status: 1, stderr: expect.stringContaining(`Not ${address}.`) });
  expect(folder.has("terraform.tfstate")).toBe(false);
});

test("every round is judged", () => {
  const folder = new Folder({ "main.tf": STAGED, "rules/keys.tf": refusing("late") });
  expect(folder.run("apply", "-auto-approve", "-policy=rules").status).toBe(1);
  expect(folder.stateList()).toEqual(["terraform_data.names"]);
});

test("a saved plan decides by the policies that it carries, and by a later version of them too", () => {
  const closed = (word) => `policy "closed" {
    match         = ["*.rule"]
    condition     = !strcontains(change.after.input, "${word}")
    error_message = "Not ${word}."
  }`;
  const folder = new Folder({
    "main.tf": `resource "terraform_data" "source" { input = "open or ajar" }
      resource "terraform_data" "rule" { input = terraform_data.source.output }`,
    "rules/closed.tf": closed("open"),
  });
  folder.cairn("plan", "-policy=rules", "-out=saved");
  folder.write({ "rules/closed.tf": closed("ajar") });
  expect(folder.run("apply", "-policy=rules", "saved").stderr).toMatch(/Not open[^]*Not ajar/);
  expect(folder.stateList()).toEqual(["terraform_data.source"]);
});

test.each([
  ["missing", {}, "Cannot read the policy folder"],
  ["", {}, "is empty"],
  ["rules", { "rules/README.md": "", "rules/none.tf": "# to do" }, "No policy in rules"],
  ["rules", { "rules/a.tf": `${refusing("c")}\nlocals {}` }, "Only policy blocks belong there"],
  ["rules", { "rules/a.tf": refusing("c"), "rules/b.hcl": refusing("a") }, "Cannot use rules/b.hcl"],
  ["rules", { "rules/a.tf": refusing("c"), "rules/b.TF": refusing("a") }, "Cannot use rules/b.TF"],
  ["rules", { "rules/a.tf": "policy {" }, "Unclosed"],
])("the folder %j with %j is refused", async (name, files, expected) => {
  const stack = await openStack({ directory: new Folder({ "main.tf": TWO, ...files }).dir, env: {} });
  for (const call of ["validate", "plan"]) {
    const { ok, diagnostics } = await stack[call]({ policyDirectories: [name] });
    expect([ok, JSON.stringify(diagnostics)]).toEqual([false, expect.stringContaining(expected)]);
  }
});

test("the library gives the results, and judges a plan again as it applies it", async () => {
  const policy = { keys: { condition: '${change.action != "create"}', error_message: "No.", match: ['*.it["a"]'] } };
  const folder = new Folder({ "main.tf": TWO, "rules/keys.tf.json": JSON.stringify({ policy }) });
  const stack = await openStack({ directory: folder.dir, env: {} });
  expect(await stack.plan({ policyDirectories: ["rules"] })).toMatchObject({
    ok: false,
    plan: { policyResults: [{ policy: "keys", address: 'terraform_data.it["a"]', status: "fail", message: "No." }] },
  });
  const { plan } = await stack.plan();
  expect(await stack.apply(plan, { policyDirectories: ["rules"] })).toMatchObject({ ok: false });
  expect(folder.has("terraform.tfstate")).toBe(false);
});

test("a host resource that the plan found unchanged is judged when it turns out to need an update", () => {
  const text = (word) => `
    resource "terraform_data" "writer" {
      triggers_replace = "${word}"
      provisioner "local-exec" { command = "echo ${word} > file" }
    }
    resource "host_file" "it" {
      path       = abspath("file")
      content    = "managed"
      depends_on = [terraform_data.writer]
    }
    policy "frozen" {
      condition     = change.action != "update"
      error_message = "Not \${change.address}."
    }`;
  const folder = new Folder(text("one"));
  folder.apply();
  folder.write(text("two"));
  const { status, stdout, stderr } = folder.run("apply", "-auto-approve");
  expect([status, stdout, stderr, folder.read("file")]).toEqual([
    1,
    expect.stringContaining("1 policy: passed"),
    expect.stringContaining("Not host_file.it."),
    "two\n",
  ]);
});
