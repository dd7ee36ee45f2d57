import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { onTestFinished, test } from "vitest";
import { AZ, startKeyService, TOKEN } from "../../testdata/encryption/key-service.js";
import { encryption, EXTERNAL, passphrase, target, withKeys } from "../../testdata/encryption/settings.js";
import { takeTurns } from "../../testdata/encryption/turns.js";
import { Folder } from "../../testdata/harness.js";
import { listen } from "../../testdata/state/processes.ts";

test("under a passphrase", () => takeTurns(new Folder(encryption(passphrase("main"), target("state", "main")))));

test("with an external method, whose key is chained to an external one", () =>
  takeTurns(new Folder(encryption(EXTERNAL))));

/** OpenTofu wants a vault to have a proper host name. A proxy takes every call, whatever its host, to the mock. */
const URL = "https://keys.vault.test";

async function folderWithService() {
  const folder = new Folder({ "bin/az": AZ });
  chmodSync(folder.path("bin/az"), 0o755);
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem -subj /CN=test";
  const names = ["-addext", "subjectAltName=DNS:keys.vault.test"];
  execFileSync("openssl", [...request.split(" "), ...names], { cwd: folder.dir, stdio: "ignore" });
  const { server } = await startKeyService({ key: folder.read("key.pem"), cert: folder.read("ca.pem") });
  const proxy = createServer().on("connect", (_request, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    server.emit("connection", socket);
  });
  const address = `http://127.0.0.1:${await listen(proxy)}`;
  onTestFinished(() => void proxy.close());
  folder.env = {
    SSL_CERT_FILE: folder.path("ca.pem"),
    PATH: `${folder.path("bin")}:${process.env.PATH}`,
    HTTPS_PROXY: address,
    https_proxy: address,
    NO_PROXY: "",
    no_proxy: "",
  };
  return folder;
}

test("with a key from OpenBao", async () => {
  const folder = await folderWithService();
  folder.write(encryption(withKeys("openbao", 'key_name = "state"')));
  Object.assign(folder.env, { BAO_ADDR: URL, BAO_TOKEN: TOKEN });
  await takeTurns(folder);
});

test.each(["", "symmetric = true\nsymmetric_key_size = 256"])("with a key from Azure Key Vault: %j", async (kind) => {
  const folder = await folderWithService();
  const lines = [`vault_uri = "${URL}"`, 'vault_key_name = "state"', "key_length = 32", "use_msi = false", kind];
  folder.write(encryption(withKeys("azure_vault", ...lines)));
  await takeTurns(folder);
});
