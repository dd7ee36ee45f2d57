// The backends consul, kubernetes, gcs and azurerm, beside OpenTofu.
import { randomBytes, randomUUID } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Folder } from "../../../testdata/harness.js";
import { idsOf, LOCK, object, said, Subject } from "../../../testdata/state/fixtures.js";
import { Link } from "../../../testdata/state/link.js";
import { launch, must, until } from "../../../testdata/state/servers.js";
import { STORES } from "../../../testdata/state/stores.js";
import { objectId } from "../../addresses/resource.ts";
import { BACKEND_KINDS } from "./kinds.ts";
import { Options } from "./options.ts";

const TURNS = [
  ["tofu", "cairn"],
  ["cairn", "tofu"],
];
const APPLY = ["apply", "-auto-approve", "-no-color"];
const SETTLED = ["plan", "-detailed-exitcode"];

const GATED = `
variable "turn" {}
resource "terraform_data" "gate" {
  triggers_replace = var.turn
  provisioner "local-exec" { command = "touch at-\${var.turn}; until test -e open-\${var.turn}; do sleep 0.05; done" }
}`;
const STORING = `output "text" {\n value = file("text")\n sensitive = true\n}`;

const newName = () => `s${randomUUID().slice(0, 8)}`;
const noise = (bytes) => randomBytes(bytes).toString("base64");

describe.for(Object.keys(STORES))("%s", (type) => {
  let store;
  beforeAll(async () => void (store = await STORES[type]()));
  afterAll(() => store.stop());

  function folderWith(files, config) {
    const backend = config && { "backend.tf.json": JSON.stringify({ terraform: { backend: { [type]: config } } }) };
    const folder = new Folder({ ...store.files, ...files, ...backend });
    folder.env = store.environment;
    return folder;
  }

  async function shared(main, config = store.config(newName()), engines = ["cairn", "tofu"]) {
    const folder = folderWith({ "main.tf": main }, config);
    for (const engine of engines) await must(folder, engine, "init");
    return folder;
  }

  const subjectOf = (config, environment = store.environment) =>
    Subject.of(folderWith({}), type, config, { environment });

  async function slotOf(config, workspace = "default") {
    const run = { directory: folderWith({}).dir, environment: store.environment };
    return (await BACKEND_KINDS.get(type).load(new Options(config, run))).slot(workspace);
  }

  async function atGate(folder, engine) {
    const run = launch(folder, engine, ...APPLY, `-var=turn=${engine}`);
    await until(() => folder.has(`at-${engine}`));
    return run;
  }

  test("each tool's lock stops the other, which then goes on from its state", async () => {
    const folder = await shared(GATED);
    for (const [holder, other] of TURNS) {
      const run = await atGate(folder, holder);
      const blocked = await launch(folder, other, "plan", "-no-color", "-var=turn=x").ended;
      expect(blocked).toMatchObject({ status: 1, text: expect.stringMatching(/Who: +\S+@/) });
      folder.write({ [`open-${holder}`]: "" });
      expect(await run.ended).toMatchObject({ status: 0 });
      await must(folder, other, ...SETTLED, `-var=turn=${holder}`);
    }
  });

  test.for(TURNS)("the lock of a dead %s is removed by %s, with the ID that cairn shows", async ([holder, other]) => {
    const folder = await shared(GATED);
    const run = await atGate(folder, holder);
    run.kill();
    await run.ended;
    const { text } = await launch(folder, "cairn", "plan", "-var=turn=x").ended;
    const [, id] = /force-unlock\s+([\w-]+)/.exec(text);
    expect(await launch(folder, "cairn", "force-unlock", "-force", "123").ended).toMatchObject({ status: 1 });
    await must(folder, other, "force-unlock", "-force", id);
    for (const engine of [other, holder]) await must(folder, engine, "plan", "-var=turn=x", "-lock-timeout=5s");
  });

  test("workspaces are shared, and a journal does not pass for one", async () => {
    const config = store.config(newName());
    const folder = await shared('output "name" { value = terraform.workspace }', config);
    const listed = async (engine) => (await must(folder, engine, "workspace", "list", "-no-color")).match(/[\w-]+/g);
    for (const [maker, other] of TURNS) {
      const name = `of-${maker}`;
      await must(folder, maker, "workspace", "new", name);
      await must(folder, maker, ...APPLY);
      await (await slotOf(config, name)).journal.write("kept-1", "text");
      for (const engine of [maker, other]) expect(await listed(engine)).toEqual(["default", name]);
      await must(folder, other, "workspace", "select", name);
      await must(folder, other, ...SETTLED);
      for (const engine of [maker, other]) await must(folder, engine, "workspace", "select", "default");
      await must(folder, other, "workspace", "delete", name);
      for (const engine of [maker, other]) expect(await listed(engine)).toEqual(["default"]);
    }
  });

  test("a lock alone creates no workspace", async () => {
    const subject = await subjectOf(store.config(newName()));
    await subject.close(await subject.open("typo"));
    await said(async (found) => expect(await subject.backend.workspaces(found)).toEqual(["default"]));
  });

  test("a state moves in and out, and terraform_remote_state reads it", async () => {
    const config = store.config(newName());
    const main = 'resource "terraform_data" "a" {}\noutput "name" { value = terraform.workspace }';
    const folder = folderWith({ "main.tf": main });
    for (const line of [APPLY, ["workspace", "new", "b"], APPLY]) await must(folder, "cairn", ...line);
    folder.write({ "backend.tf.json": JSON.stringify({ terraform: { backend: { [type]: config } } }) });
    await must(folder, "cairn", "init", "-force-copy");
    rmSync(folder.path("terraform.tfstate.d"), { recursive: true });
    await must(await shared(main, config, ["tofu"]), "tofu", ...SETTLED);

    const data = { terraform_remote_state: { a: { backend: type, workspace: "b", config } } };
    const output = { read: { value: "${data.terraform_remote_state.a.outputs.name}" } };
    const reader = folderWith({ "main.tf.json": JSON.stringify({ data, output }) });
    expect(await must(reader, "cairn", ...APPLY)).toContain('read = "b"');

    folder.remove("backend.tf.json");
    await must(folder, "cairn", "init", "-force-copy");
    await must(folder, "cairn", ...SETTLED);
  });

  const variants = type === "consul" ? [{}, { gzip: true }] : [{}];
  test.for(variants)("a state grows and shrinks in either tool's hands, with %j", async (extra) => {
    const name = newName();
    const folder = await shared(STORING, { ...store.config(name), ...extra });
    const large = type === "kubernetes" ? 950_000 : 2_000_000;
    for (const [writer, reader] of TURNS) {
      for (const [engine, bytes] of [
        [writer, large],
        [reader, 270_000],
        [writer, large],
        [reader, 10],
      ]) {
        folder.write({ text: `é${noise(bytes)}` });
        await must(folder, engine, ...APPLY);
        await must(folder, engine === "tofu" ? "cairn" : "tofu", ...SETTLED);
      }
      if (type === "consul" && reader === "cairn") {
        expect(JSON.parse(await store.http.text(`${store.url}/v1/kv/${name}/?keys`))).toEqual([`${name}/app`]);
      }
    }
  });

  test("the journal takes a part of any length, also twice", async () => {
    const { journal } = await slotOf(store.config(newName()));
    const parts = new Map([
      ["1-a-000000", "é".repeat(1_300_001)],
      ["1-a-000001", "short"],
    ]);
    await journal.prepare();
    for (const [name, text] of [...parts, ...parts]) await journal.write(name, text);
    expect((await journal.list()).sort()).toEqual([...parts.keys()]);
    expect(await journal.read([...parts.keys(), "1-a-000002"])).toEqual(parts);
    await journal.remove([...parts.keys(), "1-a-000002"]);
    expect(await journal.list()).toEqual([]);
  });

  test("an encrypted state is shared too, and its journal is encrypted", async () => {
    const config = store.config(newName());
    const encryption = `
terraform {
  encryption {
    key_provider "pbkdf2" "a" { passphrase = "a passphrase of some length" }
    method "aes_gcm" "a" { keys = key_provider.pbkdf2.a }
    state { method = method.aes_gcm.a }
  }
}`;
    const folder = await shared(GATED + encryption, config);
    const run = await atGate(folder, "cairn");
    const slot = await slotOf(config);
    const stored = [await slot.read(), ...(await slot.journal.read(await slot.journal.list())).values()];
    expect(stored.length).toBeGreaterThan(1);
    expect(stored.join()).not.toContain("terraform_data");
    folder.write({ "open-cairn": "" });
    expect(await run.ended).toMatchObject({ status: 0 });
    await must(folder, "tofu", ...SETTLED, "-var=turn=cairn");
  });

  test("a write does not replace a state that it has not seen", async () => {
    const config = store.config(newName());
    const [mine, theirs] = [await slotOf(config), await slotOf(config)];
    for (const text of ["first", "second"]) {
      await Promise.all([mine.read(), theirs.read()]);
      await theirs.write(text);
      await expect(mine.write("mine")).rejects.toThrow(/changing/);
      expect(await mine.read()).toBe(text);
    }
  });

  test("a run whose lock was removed writes nothing", async () => {
    const config = store.config(newName());
    const [first, second] = [await subjectOf(config), await subjectOf(config)];
    await first.put(["a.before"]);
    const held = await first.open();
    const [, id] = /force-unlock ([\w-]+)/.exec(await second.refusal());
    expect(await said((found) => second.backend.forceUnlock("default", id, found))).toBe("");
    const successor = await second.open();
    held.writer.record({ put: [object("a.late")] });
    expect(await said((found) => held.close(found))).toMatch(/has it now[^]*errored\.tfstate/);
    expect(await first.refusal(LOCK)).toContain("Another run holds the lock");
    await second.close(successor);
    expect(idsOf((await second.read()).state)).toEqual(["a.before"]);
  });

  // Consul's session has run out by then.
  const outage = type === "consul" ? 35_000 : 3000;
  test(`an apply outlasts an outage of ${outage} ms`, async () => {
    const link = await Link.to(store.url);
    const folder = await shared(GATED, store.config(newName(), link.url), ["cairn"]);
    if (type === "azurerm") folder.env = { ...folder.env, https_proxy: link.url, HTTPS_PROXY: link.url };
    const run = await atGate(folder, "cairn");
    link.mode = "down";
    link.cut();
    folder.write({ "open-cairn": "" });
    await sleep(outage);
    expect(run.output()).not.toContain("Creation complete");
    link.mode = "up";
    expect(await run.ended).toMatchObject({ status: 0 });
    await must(folder, "cairn", ...SETTLED, "-var=turn=cairn");
  });

  test.for([3, 14, 27])(
    "kill -9 after %i of 30, and the loss of the folder, lose nothing that finished",
    async (progress) => {
      const [config, world] = [store.config(newName()), new Folder()];
      const main = `
resource "terraform_data" "a" {
  count = 30
  provisioner "local-exec" { command = "sleep 0.0\${count.index % 10}; echo >> ${world.dir}/\${count.index}" }
}`;
      const made = () => readdirSync(world.dir).map((name) => `terraform_data.a[${name}]`);
      const runner = await shared(main, config, ["cairn"]);
      const run = launch(runner, "cairn", ...APPLY, "-parallelism=3");
      await expect.poll(() => made().length, { interval: 1, timeout: 60_000 }).toBeGreaterThanOrEqual(progress);
      run.kill();
      await run.ended;
      rmSync(runner.dir, { recursive: true });

      const subject = await subjectOf(config);
      const { state, unsettled } = await subject.read();
      const known = [...idsOf(state), ...unsettled.map(({ address }) => objectId(address))];
      expect(known).toEqual(expect.arrayContaining(made()));
      const announced = run.output().match(/^\S+(?=: Creation complete)/gm) ?? [];
      expect(announced.filter((id) => state.objects.get(id)?.tainted !== false)).toEqual([]);

      const fresh = await shared(main, config, ["cairn"]);
      const [, id] = /force-unlock ([\w-]+)/.exec(await subject.refusal());
      await must(fresh, "cairn", "force-unlock", "-force", id);
      await must(fresh, "cairn", ...APPLY);
      for (const each of announced) expect(world.read(/\d+/.exec(each)[0])).toBe("\n");
      expect(await (await slotOf(config)).journal.list()).toEqual([]);
      for (const line of [["init"], SETTLED]) await must(fresh, "tofu", ...line);
    },
  );

  if (type === "kubernetes") {
    test("a plan that would outgrow the Secret is refused", async () => {
      const folder = await shared(`${STORING}${GATED}`, undefined, ["cairn"]);
      folder.write({ text: noise(1_200_000), "open-x": "" });
      const { status, text } = await launch(folder, "cairn", ...APPLY, "-var=turn=x").ended;
      expect([status, text, folder.has("at-x")]).toEqual([1, expect.stringMatching(/would not fit[^]*1 MB/), false]);
    });

    test("a state that outgrows its Secret by unknown values stays in the journal, and can be moved", async () => {
      const folder = await shared('resource "terraform_data" "a" { input = sensitive(file("text")) }', undefined, [
        "cairn",
      ]);
      folder.write({ text: noise(600_000) });
      const { status, text } = await launch(folder, "cairn", ...APPLY).ended;
      expect([status, text]).toEqual([1, expect.stringMatching(/1 MB[^]*errored\.tfstate/)]);
      for (const name of [".data-cairn/states", "errored.tfstate", "backend.tf.json"])
        rmSync(folder.path(name), { recursive: true });
      await must(folder, "cairn", "init", "-force-copy");
      await must(folder, "cairn", ...SETTLED);
    });

    test("a state that Terraform spread over several Secrets is read, and no apply begins on it", async () => {
      const folder = await shared(STORING, undefined, ["cairn", "terraform"]);
      folder.write({ text: noise(2_300_000) });
      await must(folder, "terraform", ...APPLY);
      await must(folder, "cairn", ...SETTLED);
      folder.write({ "more.tf": GATED, "open-x": "" });
      expect(await launch(folder, "cairn", ...APPLY, "-var=turn=x").ended).toMatchObject({
        status: 1,
        text: expect.stringContaining("1 MB"),
      });
      expect(folder.has("at-x")).toBe(false);
    });

    test("an exec block's plugin may hand out a client certificate", async () => {
      const apiVersion = "client.authentication.k8s.io/v1";
      const status = { clientCertificateData: store.client.cert, clientKeyData: store.client.key };
      const exec = { api_version: apiVersion, command: "sh", args: ["-c", 'cat "$FILE"'], env: { FILE: "answer" } };
      const config = { secret_suffix: newName(), host: store.url, cluster_ca_certificate: store.files["ca.pem"], exec };
      const folder = folderWith(
        {
          "main.tf": STORING,
          text: "a",
          answer: JSON.stringify({ apiVersion, status }),
          "more.hcl": 'namespace = "kube-public"',
        },
        config,
      );
      await must(folder, "cairn", "init", "-backend-config=more.hcl");
      await must(folder, "cairn", ...APPLY);
      const { secret_suffix } = config;
      const subject = await subjectOf({ ...store.config(secret_suffix), namespace: "kube-public" });
      expect([...(await subject.read()).state.outputs.keys()]).toEqual(["text"]);
    });
  }

  if (type === "azurerm") {
    test("a SAS token serves, other metadata stays, and a run takes one snapshot", async () => {
      const config = { ...store.config(newName()), access_key: null, sas_token: `?${store.sas}`, snapshot: true };
      const blob = `${store.container}/${encodeURIComponent(config.key)}?${store.sas}`;
      const subject = await subjectOf(config);
      await subject.put(["a.one"]);
      await store.http.text(`${blob}&comp=metadata`, { method: "PUT", headers: { "x-ms-meta-owner": "ops" } });
      await subject.put(["a.two"]);
      expect((await store.http.send(blob)).headers).toMatchObject({
        "x-ms-meta-owner": "ops",
        "x-ms-lease-status": "unlocked",
      });
      const query = `restype=container&comp=list&include=snapshots&prefix=${encodeURIComponent(config.key)}`;
      expect((await store.http.text(`${store.container}?${query}&${store.sas}`)).match(/<Snapshot>/g)).toHaveLength(1);
    });

    test("a lease whose holder never named itself can be removed", async () => {
      const config = store.config(newName());
      const subject = await subjectOf(config);
      await subject.put(["a.one"]);
      const headers = { "x-ms-lease-action": "acquire", "x-ms-lease-duration": "-1" };
      await store.http.text(`${store.container}/${encodeURIComponent(config.key)}?comp=lease&${store.sas}`, {
        method: "PUT",
        headers,
      });
      const [, id] = /force-unlock (\w+)/.exec(await subject.refusal());
      expect(await said((found) => subject.backend.forceUnlock("default", id, found))).toBe("");
      await subject.put(["a.two"]);
    });
  }
});
