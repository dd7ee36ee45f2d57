// A data key from AWS KMS, which is stored as KMS encrypts it.
import { DecryptCommand, GenerateDataKeyCommand, KMSClient } from "@aws-sdk/client-kms";
import { awsClients, checkAccount } from "../../state/backends/aws-clients.ts";
import { Options } from "../../state/backends/options.ts";
import { bytesIn, type KeyProvider } from "../keys.ts";

export async function awsKmsKeys(options: Options): Promise<KeyProvider> {
  const [KeyId, KeySpec] = [options.required("kms_key_id"), options.text("key_spec")];
  if (KeySpec !== "AES_128" && KeySpec !== "AES_256") throw new Error("key_spec must be AES_256 or AES_128");
  const configFor = await awsClients(options);
  await checkAccount(options, await configFor("sts"));
  const kms = new KMSClient(await configFor("kms"));
  return {
    async encryptionKey() {
      const EncryptionContext = contextIn(options);
      const made = await kms.send(new GenerateDataKeyCommand({ KeyId, KeySpec, EncryptionContext }));
      const meta = {
        ciphertext_blob: given(made.CiphertextBlob).toString("base64"),
        encryption_context: EncryptionContext,
      };
      return { key: given(made.Plaintext), meta };
    },
    async decryptionKey(meta) {
      const [CiphertextBlob, EncryptionContext] = [
        bytesIn(meta, "ciphertext_blob"),
        contextIn(new Options(meta, options)),
      ];
      return given((await kms.send(new DecryptCommand({ KeyId, CiphertextBlob, EncryptionContext }))).Plaintext);
    },
  };
}

function contextIn(options: Options): Record<string, string> | undefined {
  const pairs = options.textMap("encryption_context");
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

function given(bytes: Uint8Array | undefined): Buffer {
  if (!bytes?.length) throw new Error("The answer of KMS holds no key");
  return Buffer.from(bytes);
}
