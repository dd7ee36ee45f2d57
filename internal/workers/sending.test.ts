import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { Folder } from "../../testdata/harness.js";
import { Diagnostics } from "../diagnostics/diagnostic.ts";
import { SourceFile } from "../diagnostics/source.ts";
import { evaluate } from "../lang/evaluate.ts";
import { Repository } from "../repository/repository.ts";
import { parseFile } from "../syntax/parse.ts";
import { valueToJson } from "../values/encodings/json.ts";
import { openKey } from "./keys.ts";
import { sendRequest } from "./request.ts";
import { Sdk } from "./sdk.ts";
import { ignoreRules, leftBehindIn, unpackInto } from "./sources.ts";
import { newRunId, openPlace, RunStore } from "./store.ts";
import { TemporaryFolder } from "./temporary-folder.ts";

const BACKEND = (name) => `terraform {\n backend "http" { address = "http://127.0.0.1:9/${name}" }\n}\n`;

/** Sends the stack `app` of the repository in `live`. */
async function send(folder, environment = {}, errors = []) {
  const [repository, call] = [
    new Repository({ directory: folder.path("live"), environment }),
    { diagnostics: new Diagnostics() },
  ];
  const { stacks } = await repository.stacks(call);
  const plain = new RunStore(await openPlace("store", repository.checkout), newRunId());
  const app = stacks.filter(({ name }) => name === "app");
  const sent = await sendRequest(
    repository.checkout,
    app,
    stacks.map(({ directory }) => directory),
    plain,
    call,
  );
  expect(call.diagnostics.all.map(({ summary }) => summary)).toEqual(errors);
  return sent && { ...sent, plain, request: await sent.store.getJson(sent.contents.request) };
}

test("a worker gets the files that a stack may need, and no others", async () => {
  const needed = [
    "live/app/main.tf",
    "live/app/extra.tf",
    "live/app/run.sh",
    "live/other/script.py",
    "modules/part/main.tf",
    "linked/é b.txt",
    "named.txt",
  ];
  const others =
    "live/.git/config live/app/.terraform/providers/p live/app/old.tfstate.backup live/app/big.iso live/other/terraform.tfvars private.txt";
  const folder = new Folder({
    ...Object.fromEntries([...needed, ...others.split(" ")].map((path) => [path, ""])),
    "live/.terraformignore": "\uFEFF*.iso\r\nextra.tf\r\n.terraformignore\r\n",
    "live/other/main.tf": BACKEND("other"),
    "live/app/main.tf": `${BACKEND("app")}variable "size" {}\nmodule "part" { source = "../../modules/part" }\nlocals {\n a = file("../../named.txt")\n b = "../../\${var.size}"\n}`,
  });
  symlinkSync(folder.path("linked"), folder.path("live/app/link"));
  symlinkSync(".", folder.path("live/app/loop"));
  chmodSync(folder.path("live/app/run.sh"), 0o750);
  const { store, request } = await send(folder, { TF_VAR_undeclared: "x", TF_VAR_size: "", TOKEN: "x" });
  const copy = new Folder();
  const top = join(copy.dir, folder.dir);
  const written = await unpackInto(copy.dir, await store.get(request.sources));
  expect(written.map((path) => path.slice(top.length + 1)).sort()).toEqual(needed.sort());
  expect([readdirSync(`${top}/live/app/link`), statSync(`${top}/live/app/run.sh`).mode & 0o777]).toEqual([
    ["é b.txt"],
    0o750,
  ]);
  expect(request.environment).toEqual({ TF_VAR_size: "" });
});

describe("a function that looks for files", () => {
  const copy = async (expression) => {
    const folder = new Folder({
      "data/prod/a.yaml": "",
      "named/a.yaml": "",
      "live/.terraformignore": "*.iso\nextra/\n",
      "live/app/conf/a.json": "",
      "live/app/conf/extra/b.json": "",
      "live/app/site/.git/config": "",
      "live/app/big.iso": "",
      "live/app/site/index.html": "",
      "live/other/main.tf": BACKEND("other"),
      "live/other/notes.md": "",
      "live/app/main.tf": `${BACKEND("app")}locals { named = ["../../named", "../../optional.yaml"] }`,
    });
    symlinkSync("../../named", folder.path("live/app/link"));
    const { store, request } = await send(folder);
    const root = new Folder().dir;
    await unpackInto(root, await store.get(request.sources));
    const results = [
      { directory: folder.path("live/app") },
      {
        directory: join(root, folder.path("live/app")),
        leftBehind: leftBehindIn(root, request.coverage, request.dataDirectory),
      },
    ];
    return results.map((where) => {
      const diagnostics = new Diagnostics();
      const [{ expression: parsed }] = parseFile(new SourceFile("x.tf", `a = ${expression}`), diagnostics).attributes;
      const value = evaluate(parsed, { functions: { ...where, home: "/", applying: false } }, diagnostics);
      return diagnostics.all[0]?.summary ?? valueToJson(value);
    });
  };

  test.each([
    'fileset("../../data/prod", "*.yaml")',
    'fileset(".", "../../data/*/a.yaml")',
    'fileset("..", "*/main.tf")',
    'fileset("..", "**/*.{md,iso}")',
    'fileexists("../../data/prod/a.yaml")',
    'fileexists("big.iso")',
    'fileset("conf", "**/*.json")',
    'fileset("conf", "*/b.json")',
    'try(file("../other/main.tf"), "")',
    'can(filesha256("../../data/prod/a.yaml"))',
  ])("fails where the copy would give another answer: %s", async (expression) => {
    expect((await copy(expression))[1]).toBe("The worker lacks a file that is looked for");
  });

  test.each([
    ['fileset("site", "**/*.html")', ["index.html"]],
    ['fileset("site", "*")', ["index.html"]],
    ['fileset("conf", "*")', ["a.json"]],
    ['fileset("conf", "other*/*")', []],
    ['fileset("..", "*/*.md")', ["other/notes.md"]],
    ['fileset("link", "*")', ["a.yaml"]],
    ['fileset("../..", "named/*")', ["named/a.yaml"]],
    ['fileexists("../../optional.yaml")', false],
    ['fileexists("absent/file")', false],
    ['fileexists("/absent")', false],
  ])("gives the same answer in the copy: %s", async (expression, expected) => {
    expect(await copy(expression)).toEqual([expected, expected]);
  });
});

// As `git check-ignore` answers.
test.each([
  ["*.log", "a/b.log", true],
  ["/b.log", "a/b.log", false],
  ["a/*.log", "x/a/b.log", false],
  ["**/a/*.log", "x/y/a/b.log", true],
  ["a/**", "a/b/c", true],
  ["b.log/", "a/b.log", false],
  ["*.log\n!b.*", "b.log", false],
  ["b.[!a-k]o?", "b.log", true],
  ["(a)+.c\n# b.log", "(a)+.c", true],
  ["\\#a", "#a", true],
])("%j ignores the file %s: %s", (rules, path, expected) => {
  expect(ignoreRules(rules)(path, false)).toBe(expected);
});

const WORDS = "words that open the plans";
const METHOD = `method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }\nplan { method = method.aes_gcm.main }`;
const settings = (passphrase) =>
  `key_provider "pbkdf2" "main" {\n passphrase = ${passphrase}\n iterations = 200000\n}\n${METHOD}`;
const block = (passphrase) => `terraform {\n encryption {\n${settings(passphrase)}\n}\n}`;
const IN_JSON = {
  variable: { words: {}, other: { default: "hunter2" } },
  terraform: {
    encryption: {
      key_provider: { pbkdf2: { main: { passphrase: "${var.words}", iterations: 200000 } } },
      method: { aes_gcm: { main: { keys: "${key_provider.pbkdf2.main}" } } },
      plan: { method: "method.aes_gcm.main" },
    },
  },
};

test.each([
  ["TF_ENCRYPTION", {}, { TF_ENCRYPTION: settings(`"${WORDS}"`) }],
  [
    "a local",
    {
      "live/app/keys.tf": `variable "words" {}\nlocals {\n a = "\${var.words}!"\n b = "hunter2"\n}\nterraform {\n encryption {\n${settings("local.a")}\n}\n}`,
    },
    { TF_VAR_words: WORDS },
  ],
  [
    "an encoded variable",
    { "live/app/keys.tf": `variable "words" {}\n${block("sha256(var.words)")}` },
    { TF_VAR_words: WORDS },
  ],
  ["JSON", { "live/app/keys.tf.json": JSON.stringify(IN_JSON) }, { TF_VAR_words: WORDS }],
])("with a passphrase from %s, the store and the history together do not open a run", async (_, files, environment) => {
  const folder = new Folder({
    "live/app/main.tf": `${BACKEND("app")}output "a" { value = "hunter2" }`,
    "live/app/more.tf.json": JSON.stringify({
      variable: [{ unused: { default: "hunter2" } }],
      locals: { c: "hunter2" },
    }),
    ...files,
  });
  const { plain, contents, request } = await send(folder, environment);
  const keys = await plain.getJson(contents.keys);
  expect(JSON.stringify(keys)).not.toMatch(/hunter2|words that/);
  await expect(plain.get(contents.request)).rejects.toThrow("does not match its digest");
  const open = (given) => openKey(keys, "app", { directory: new Folder().dir, environment: given }, new Diagnostics());
  expect(await open({})).toBeUndefined();
  expect(await plain.withKey(await open(environment)).getJson(contents.request)).toEqual(request);
});

test.each([
  ["the argument", block(`"${WORDS}"`)],
  ["a call", block(`join(" ", ["words that", "open the plans"])`)],
  ["a local", `locals { a = "a \\"quoted\\" passphrase" }\n${block("local.a")}`],
  ["a heredoc", `locals {\n a = <<-END\n  ${WORDS}\n  and more\n  END\n}\n${block("local.a")}`],
  ["a default", `variable "words" { default = "${WORDS}" }\n${block("var.words")}`],
  ["an argument that is overridden", block(`"${WORDS}"`), { TF_ENCRYPTION: settings('"the words that are in use"') }],
])("a passphrase that is written in %s is refused, and nothing is stored", async (_, text, environment) => {
  const folder = new Folder({ "live/app/main.tf": BACKEND("app") + text });
  await send(folder, environment, ["A passphrase or token is written in the configuration"]);
  expect(folder.has("live/store")).toBe(false);
});

test("a worker removes the copies of dead workers, but none that is in use or has a rescue file or a journal", async () => {
  const folder = new Folder();
  const worker = { directory: folder.dir, environment: { TMPDIR: "." } };
  const [dead, rescued, starting, killed] = [1, 2, 3, 4].map(() => `${newRunId()}-abc123`);
  folder.write({
    [`${dead}/cairn-worker.lock`]: "1",
    [`${dead}/live/app/terraform.tfvars`]: "",
    [`${rescued}/cairn-worker.lock`]: "1",
    [`${rescued}/live/app/errored.tfstate`]: "",
    [`${starting}/cairn-worker.lock`]: "",
    [`${killed}/cairn-worker.lock`]: "1",
    [`${killed}/live/app/.terraform/states/http.tfstate.journal`]: "{}",
    "cairn-other/cairn-worker.lock": "1",
  });
  const live = await TemporaryFolder.make(worker, newRunId());
  expect((await TemporaryFolder.removeAbandoned(worker)).sort()).toEqual(
    [folder.path(rescued), folder.path(killed)].sort(),
  );
  expect(readdirSync(folder.dir).sort()).toEqual(
    [basename(live.path), rescued, starting, killed, "cairn-other"].sort(),
  );
  expect([live.remove(), folder.has(basename(live.path))]).toEqual([true, false]);
});

test("the store alone tells nothing, and an object that takes another's place is refused", async () => {
  const folder = new Folder();
  const store = new RunStore(await openPlace(".", { directory: folder.dir }), newRunId());
  await store.create();
  const digests = [await store.putJson("same"), await store.putJson("same")];
  const [first, second] = readdirSync(folder.path(store.run)).map((name) => folder.path(`${store.run}/${name}`));
  expect(first + second + readFileSync(first, "hex")).not.toMatch(new RegExp(digests.join("|")));
  writeFileSync(second, readFileSync(first));
  const read = await Promise.allSettled(digests.map((digest) => store.getJson(digest)));
  expect(read.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  expect(() => new RunStore(store.place, "..")).toThrow("not the ID of a run");
});

test("without the SDK, cairn says how to install it", () => {
  const folder = new Folder({
    "node_modules/@temporalio/client/package.json": '{ "version": "0.1.0", "main": "lib/index.js" }',
    "node_modules/@temporalio/client/lib/index.js": "",
  });
  const diagnostics = new Diagnostics();
  expect(Sdk.find({ folders: [folder.dir] }, "worker", diagnostics)).toBeUndefined();
  const [command] = /npm install -g .*/.exec(diagnostics.all[0].detail);
  expect(readFileSync(new URL("../../docs/workers.md", import.meta.url), "utf8")).toContain(`${command}\n`);
});

test("nothing of Temporal is loaded without -temporal, and its flags are not ignored", () => {
  const folder = new Folder({
    "app/main.tf": 'output "a" { value = 1 }',
    "loaded.cjs": 'process.on("exit", () => console.log(Object.keys(require.cache).join()))',
  });
  folder.env = { NODE_OPTIONS: "--require ./loaded.cjs" };
  const { stdout } = folder.apply("-all");
  expect(stdout).toContain("loaded.cjs");
  expect(stdout).not.toMatch(/temporalio|grpc/);
  expect(folder.run("plan", "-temporal=127.0.0.1:9", "-store=s").text).toContain("Add -all");
  expect(folder.run("plan", "-all", "-store=s").text).toContain("go together");
});
