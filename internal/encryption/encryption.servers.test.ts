import { CreateKeyCommand, KMSClient } from "@aws-sdk/client-kms";
import { expect, onTestFinished, test } from "vitest";
import { encryption, passphrase, target, withKeys } from "../../testdata/encryption/settings.js";
import { takeTurns } from "../../testdata/encryption/turns.js";
import { Folder, serverProgram } from "../../testdata/harness.js";
import { startCloud } from "../../testdata/state/cloud-folder.js";
import { freePort, serve } from "../../testdata/state/processes.ts";
import { remoteBackends } from "../../testdata/state/remote.js";
import { must } from "../../testdata/state/servers.js";
import { STORES } from "../../testdata/state/stores.js";

const servers = remoteBackends();

test("with a key from AWS KMS", async () => {
  const { url: endpoint, environment } = servers.moto;
  const kms = new KMSClient(servers.aws);
  const { KeyMetadata } = await kms.send(new CreateKeyCommand({}));
  const lines = [`kms_key_id = "${KeyMetadata.KeyId}"`, 'key_spec = "AES_256"', `endpoints { sts = "${endpoint}" }`];
  const folder = new Folder(encryption(withKeys("aws_kms", ...lines)));
  folder.env = environment;
  await takeTurns(folder);

  // OpenTofu 1.11 has no encryption_context.
  folder.write({
    "main.tf": 'output "o" { value = 1 }',
    ...encryption(withKeys("aws_kms", ...lines, 'encryption_context = { app = "web" }')),
  });
  await must(folder, "cairn", "apply", "-auto-approve");
  expect(atob(JSON.parse(folder.read("terraform.tfstate")).meta["key_provider.aws_kms.main"])).toContain(
    '{"app":"web"}',
  );
  expect(await must(folder, "cairn", "output", "-raw", "o")).toBe("1");
});

test("with a key from the transit engine of Vault, whose API OpenBao has", async () => {
  const [address, token] = [`127.0.0.1:${await freePort()}`, "the-root-token"];
  const args = [
    "server",
    "-dev",
    "-dev-no-store-token",
    `-dev-listen-address=${address}`,
    `-dev-root-token-id=${token}`,
  ];
  onTestFinished(await serve(serverProgram("vault"), args, {}, /vault is unsealed/));
  const post = async (path, body) => {
    const call = { method: "POST", headers: { "x-vault-token": token }, body: JSON.stringify(body) };
    return (await fetch(`http://${address}/v1/${path}`, call)).ok;
  };
  await expect.poll(() => post("sys/mounts/team/transit", { type: "transit" }), { timeout: 30_000 }).toBe(true);
  expect(await post("team/transit/keys/state", {})).toBe(true);
  const folder = new Folder(
    encryption(withKeys("openbao", 'key_name = "state"', 'transit_engine_path = "/team/transit"', "key_length = 16")),
  );
  folder.env = { BAO_ADDR: `http://${address}`, BAO_TOKEN: token };
  await takeTurns(folder);
});

async function inBackend(folder) {
  folder.write(encryption(passphrase("main"), target("state", "main")));
  for (const engine of ["cairn", "tofu"]) await must(folder, engine, "init");
  await takeTurns(folder);
}

test.each(["pg", "s3"])("in the %s backend", async (type) => {
  const folder = new Folder(servers.newState(type).file());
  folder.env = servers.moto.environment;
  await inBackend(folder);
});

test.each(Object.keys(STORES))("in the %s backend", async (type) => {
  const store = await STORES[type]();
  onTestFinished(store.stop);
  const backend = JSON.stringify({ terraform: { backend: { [type]: store.config("encrypted") } } });
  const folder = new Folder({ ...store.files, "backend.tf.json": backend });
  folder.env = store.environment;
  await inBackend(folder);
});

test("in a cloud workspace", async () => {
  const api = await startCloud();
  api.add("app");
  await inBackend(api.folder({ "backend.tf": api.cloudBlock('name = "app"') }));
});
