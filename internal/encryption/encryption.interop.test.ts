import { test } from "vitest";
import { folderWithService, SERVICE_URL } from "../../testdata/encryption/key-service.js";
import { encryption, EXTERNAL, passphrase, target, withKeys } from "../../testdata/encryption/settings.js";
import { takeTurns } from "../../testdata/encryption/turns.js";

const AZURE = [`vault_uri = "${SERVICE_URL}"`, 'vault_key_name = "state"', "key_length = 32"];

test.each([
  ["a passphrase", passphrase("main") + target("state", "main")],
  ["an external method and a chained external key", EXTERNAL],
  ["OpenBao", withKeys("openbao", 'key_name = "state"')],
  ["Azure Key Vault", withKeys("azure_vault", ...AZURE)],
  ["a managed HSM", withKeys("azure_vault", ...AZURE, "symmetric = true", "symmetric_key_size = 256")],
])("cairn and OpenTofu take turns with %s", async (_name, settings) => {
  await takeTurns((await folderWithService(encryption(settings))).folder);
});
