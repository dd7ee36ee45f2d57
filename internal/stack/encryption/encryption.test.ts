import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folderWithService, SERVICE_URL, TOKEN } from "../../../testdata/encryption/key-service.js";
import { block, encryption, EXTERNAL, filesWith, gcm, KEEPER, MARKER } from "../../../testdata/encryption/settings.js";
import { passphrase, PLAIN, target, withKeys } from "../../../testdata/encryption/settings.js";
import { Folder, TESTDATA } from "../../../testdata/harness.js";
import { applying, attempt, must, performing } from "../../../testdata/in-process.js";
import { openPlan, savePlan } from "../saved-plans.ts";
import { pushState } from "../state-copies.ts";
import { forgetObjects, pullState } from "../state-edits.ts";
import { newWorkspace } from "../workspaces.ts";
import { decryptStored } from "./decrypt.ts";

const STATE = "terraform.tfstate";
const ONE_KEY = [passphrase("main"), target("state", "main")];

const perform = (folder, work) => must(folder, performing(work));
const apply = (folder) => must(folder, applying);
const output = async (folder) => (await must(folder, (stack, call) => stack.outputs(call))).get("o").value.value;
const metaOf = (folder) => JSON.parse(folder.read(STATE)).meta;

async function applied(...parts) {
  const folder = new Folder({ "main.tf": KEEPER, ...encryption(...parts) });
  await apply(folder);
  return folder;
}

const withService = (...parts) => folderWithService({ "main.tf": KEEPER, ...encryption(...parts) });

const AZURE = [`vault_uri = "${SERVICE_URL}"`, 'vault_key_name = "state"', "key_length = 32"];
const GOOGLE = ['kms_encryption_key = "projects/p/locations/global/keyRings/r/cryptoKeys/state"', "key_length = 32"];

test.each([
  [
    "pbkdf2",
    block(
      'key_provider "pbkdf2" "any"',
      'passphrase = "the long main passphrase"',
      'encrypted_metadata_alias = "team"',
    ) +
      gcm("main", "pbkdf2.any", "aad = [1, 2, 3]") +
      target("state", "main"),
  ],
  ["external", EXTERNAL],
  ["openbao", withKeys("openbao", 'key_name = "state"')],
  ["azure_vault", withKeys("azure_vault", ...AZURE, "symmetric = true", "symmetric_key_size = 256")],
])("a state that OpenTofu encrypted with %s opens", async (name, settings) => {
  const { folder } = await withService(settings);
  folder.write({ [STATE]: readFileSync(join(TESTDATA, "encryption", `${name}.tfstate`)) });
  expect(await output(folder)).toBe(MARKER);
});

test.each([
  ["openbao", ['key_name = "state"', 'associated_data = base64encode("app")'], "datakey"],
  ["gcp_kms", [...GOOGLE, 'additional_authenticated_data = base64encode("app")'], "encrypt"],
  ["azure_vault", AZURE, "encrypt"],
])("%s is asked for each key once a run", async (type, lines, making) => {
  const { folder, calls } = await withService(withKeys(type, ...lines));
  await apply(folder);
  expect(calls.splice(0)).toEqual([making]);
  expect(await output(folder)).toBe(MARKER);
  expect(calls.splice(0)).toEqual(["decrypt"]);
  expect([...filesWith(folder), ...filesWith(folder, TOKEN)]).toEqual(["bin/az"]);
});

test("nothing is applied where the key service refuses", async () => {
  const { folder } = await withService(withKeys("openbao", 'key_name = "state"', 'token = "an expired token"'));
  expect((await attempt(folder, applying)).said).toMatch(
    /key_provider.openbao.main at encryption.tf:3 gave no key.*401/,
  );
  expect(folder.has(STATE)).toBe(false);
});

test("a passphrase's key is kept until its settings change", async () => {
  const folder = await applied(...ONE_KEY);
  const first = metaOf(folder);
  folder.write(`${KEEPER}output "more" { value = 1 }`);
  await apply(folder);
  expect(metaOf(folder)).toEqual(first);
  folder.write({ "main.tf": KEEPER, ...encryption(...ONE_KEY.map((part) => part.replace("200000", "200001"))) });
  await apply(folder);
  expect(atob(metaOf(folder)["key_provider.pbkdf2.main"])).toContain('"iterations":200001');
});

test("moving to encryption, and on to another key, takes every copy along", async () => {
  const folder = await applied();
  await perform(folder, (run) =>
    forgetObjects(run, [{ module: [], resource: { mode: "managed", type: "terraform_data", name: "a" } }], false),
  );
  await apply(folder);
  folder.write({ "errored.tfstate": folder.read(STATE) });
  const copies = filesWith(folder);
  expect(copies).toHaveLength(4);
  folder.write(encryption(passphrase("main"), PLAIN, target("state", "main", "plain")));
  expect((await attempt(folder, applying)).said).toContain("Unencrypted method configured");
  expect(filesWith(folder)).toEqual([]);
  folder.write(encryption(passphrase("main"), passphrase("next"), target("state", "next", "main")));
  await apply(folder);
  expect(filesWith(folder, "key_provider.pbkdf2.next")).toEqual(copies);
});

test("the state is pulled in the clear, and is pushed, copied and migrated in either form", async () => {
  const folder = await applied(...ONE_KEY);
  const pulled = Buffer.from([...(await perform(folder, pullState))].join(""));
  expect(JSON.parse(pulled.toString()).outputs.o.value).toBe(MARKER);
  for (const bytes of [pulled, Buffer.from(folder.read(STATE))])
    await perform(folder, (run) => pushState(run, bytes, "x", false));
  await perform(folder, (run) => newWorkspace(run, "other", STATE));
  folder.write({
    "backend.tf": 'terraform {\n backend "local" {\n path = "new.tfstate"\n workspace_dir = "new"\n }\n}',
  });
  await must(folder, (stack, call) => stack.init({ forceCopy: true }, call));
  expect([folder.has("new.tfstate"), await output(folder), filesWith(folder)]).toEqual([true, MARKER, []]);
});

describe("TF_ENCRYPTION", () => {
  test("is merged over the block and its override files, argument by argument", async () => {
    const folder = new Folder({
      "main.tf": KEEPER,
      ...encryption(passphrase("main", '"short"'), "state { enforced = true }"),
    });
    folder.write({ "override.tf": encryption(target("state", "main"))["encryption.tf"] });
    folder.env = { TF_ENCRYPTION: 'key_provider "pbkdf2" "main" { passphrase = "words of the environment" }\r\n' };
    await apply(folder);
    expect(atob(metaOf(folder)["key_provider.pbkdf2.main"])).toContain('"iterations":200000');
  });

  test.each(["REFERENCE", "${REFERENCE}"])("may be JSON, with %s", async (form) => {
    const [folder, refer] = [await applied(...ONE_KEY), (address) => form.replace("REFERENCE", address)];
    folder.remove("encryption.tf");
    const settings = {
      key_provider: { pbkdf2: { main: { passphrase: "the long main passphrase" } } },
      method: { aes_gcm: { main: { keys: refer("key_provider.pbkdf2.main") } } },
      state: { method: refer("method.aes_gcm.main") },
    };
    folder.env = { TF_ENCRYPTION: JSON.stringify(settings) };
    expect(await output(folder)).toBe(MARKER);
  });
});

test.each([
  [[passphrase("main", '"hunter2"'), target("state", "main")], "", /encryption.tf:3 .*at least 16 characters/],
  [[passphrase("main", "hunter2"), target("state", "main")], "", /not available for encryption at encryption.tf:4/],
  [[passphrase("main", "var.words"), target("state", "main")], "", /var.words.*not declared/],
  [['passphrase = "hunter2"'], "", /Unsupported argument at encryption.tf:3/],
  [[], 'key_provider "pbkdf2" "main" { passphrase = "a" hunter2 }', /Syntax error at TF_ENCRYPTION:1/],
  [["state { enforced = true }"], "", /state is enforced, but it names no method/],
  [
    ["state { enforced = true }"],
    `${PLAIN}state {\nenforced = false\nmethod = method.unencrypted.plain\n}`,
    /forbidden/,
  ],
  [[passphrase("main"), target("state", "mian")], "", /Did you mean "method.aes_gcm.main"/],
  [[withKeys("static")], "", /no key_provider "static"/],
  [[withKeys("pbkdf2", "chain = key_provider.pbkdf2.main")], "", /Cycle of key providers/],
  [[withKeys("pbkdf2", 'passphrase = "hunter2 hunter2 hunter2"', "key_length = 20")], "", /16, 24 or 32 bytes/],
  [[withKeys("external", 'command = ["echo", "hunter2"]')], "", /first line that echo prints/],
  [[PLAIN, PLAIN], "", /Duplicate method block/],
])("bad settings %# are refused, and no secret is shown", async (parts, TF_ENCRYPTION, message) => {
  const folder = new Folder({ "main.tf": KEEPER, ...encryption(...parts) });
  folder.env = { TF_ENCRYPTION };
  const { said, all } = await attempt(folder, applying);
  expect(said).toMatch(message);
  expect([said.includes("hunter2"), all.some(({ range }) => range), folder.has(STATE)]).toEqual([false, false, false]);
});

describe("a saved plan", () => {
  const WORDS = "words that open the state";
  const saving = async (stack, call) => {
    const plan = await stack.plan({}, call);
    return stack.perform(call, (run) => savePlan(run, "saved", plan));
  };
  const applyingSaved = async (stack, call) =>
    stack.apply(await stack.perform(call, (run) => openPlan(run, "saved")), call);
  const folderWith = (words, ...parts) => {
    const main = `${KEEPER}variable "words" {}\nlocals { words = "${words === "local.words" ? WORDS : ""}" }`;
    const folder = new Folder({
      "main.tf": main,
      ...encryption(passphrase("main", words), target("state", "main"), ...parts),
    });
    folder.env = { TF_VAR_words: WORDS };
    return folder;
  };

  test("has the state's method unless it has its own", async () => {
    const folder = folderWith("local.words");
    await must(folder, saving);
    expect([filesWith(folder), filesWith(folder, WORDS)]).toEqual([[], []]);
    await must(folder, applyingSaved);
    folder.remove("encryption.tf");
    expect((await attempt(folder, applyingSaved)).said).toContain("saved cannot be read. It is encrypted");
  });

  test.each([`"${WORDS}"`, "var.words", `<<EOT\n${WORDS}\nEOT`])(
    "in the clear keeps no passphrase from %j",
    async (words) => {
      const folder = folderWith(words, PLAIN, target("plan", "plain"));
      if (words !== "var.words") folder.env = { TF_VAR_words: "other" };
      await must(folder, saving);
      expect([filesWith(folder), filesWith(folder, WORDS)]).toEqual([["saved"], []]);
      await must(folder, applyingSaved);
      expect(await output(folder)).toBe(MARKER);
    },
  );

  test("in the clear is not written with a passphrase in a local", async () => {
    const folder = folderWith("local.words", PLAIN, target("plan", "plain"));
    expect((await attempt(folder, saving)).said).toContain("would hold an encryption key");
    expect(folder.has("saved")).toBe(false);
  });

  test("in the clear is refused where plans have a method, or where the state has lost its own", async () => {
    const folder = folderWith("var.words", PLAIN, target("plan", "plain"));
    await must(folder, saving);
    folder.write(encryption(...ONE_KEY, target("plan", "main")));
    expect((await attempt(folder, applyingSaved)).said).toContain("It is not encrypted");
    folder.remove("encryption.tf");
    expect((await attempt(folder, applyingSaved)).said).toContain("The plan is for an encrypted state");
  });
});

test("a terraform_remote_state takes the method of its name, or else the default one", async () => {
  const [first, second] = [await applied(...ONE_KEY), await applied(passphrase("next"), target("state", "next"))];
  const reading = (source, count = "") =>
    block(
      'data "terraform_remote_state" "it"',
      count,
      'backend = "local"',
      `config = { path = "${source.path(STATE)}" }`,
    );
  const sources = block(
    "remote_state_data_sources",
    target("default", "main"),
    target('remote_state_data_source "inner.it[0]"', "next"),
  );
  const folder = new Folder({
    "main.tf": `${reading(first)}module "inner" { source = "./inner" }\noutput "o" { value = "\${data.terraform_remote_state.it.outputs.o} \${module.inner.o}" }`,
    "inner/main.tf": `${reading(second, "count = 1")}output "o" { value = data.terraform_remote_state.it[0].outputs.o }`,
    ...encryption(passphrase("main"), passphrase("next"), sources),
  });
  await apply(folder);
  expect(await output(folder)).toBe(`${MARKER} ${MARKER}`);
});

test("the host provider's backup is encrypted, and comes back whole or not at all", async () => {
  const old = Buffer.concat([Buffer.from(MARKER), Buffer.alloc(200_000, 0xff)]);
  const main = 'provider "host" { root = "./image" }\nresource "host_file" "a" {\npath = "/motd"\ncontent = "new"\n}';
  const folder = new Folder({ "main.tf": main, "image/motd": old, ...encryption(...ONE_KEY) });
  await apply(folder);
  expect(filesWith(folder)).toEqual([]);
  const copy = `.cairn-backups/${readdirSync(folder.path(".cairn-backups")).find((name) => name !== ".gitignore")}/motd.encrypted`;
  const pieces = [];
  const decrypting = (run) => decryptStored(run, copy, async (piece) => void pieces.push(piece));
  await perform(folder, decrypting);
  expect(Buffer.concat(pieces.splice(0)).equals(old)).toBe(true);
  folder.write({ [copy]: folder.read(copy).slice(0, -1) });
  await expect(perform(folder, decrypting)).rejects.toThrow("It is cut off");
  expect(pieces).toEqual([]);
});
