// A random key, which is stored as Azure Key Vault or a managed HSM encrypts it.
import { randomBytes } from "node:crypto";
import { azureCloud } from "../../credentials/azure-cloud.ts";
import { azureTokens } from "../../credentials/azure.ts";
import { textAt, TokenClient } from "../../credentials/sources.ts";
import type { Options } from "../../state/backends/options.ts";
import { asText } from "../../state/format/shape.ts";
import type { JsonObject } from "../../values/encodings/json-text.ts";
import { bytesIn, MOST_BYTES, within, type KeyProvider } from "../keys.ts";
import { inPath, post, serviceUrl } from "./service.ts";

/** The service's name for each part of a ciphertext, and the one that it is stored under. */
const FIELDS = { value: "ciphertext", iv: "iv", tag: "authentication_tag", aad: "additional_authenticated_data" };

export async function azureVaultKeys(options: Options): Promise<KeyProvider> {
  const length = within(options.count("key_length"), "key_length", 1, MOST_BYTES);
  const algorithm = algorithmOf(options);
  const vault = serviceUrl(options.required("vault_uri"), "vault_uri");
  if (!vault.startsWith("https:")) throw new Error("vault_uri must be an https:// address");
  // A token is for all vaults of one kind in one cloud, as in vault.azure.net or managedhsm.azure.net.
  const resource = `https://${new URL(vault).hostname.replace(/^[^.]*\./, "")}`;
  const [tokenFor, client] = [azureTokens(options, await azureCloud(options)), new TokenClient(options)];
  const call = async (path: string, body: JsonObject): Promise<JsonObject> => {
    const url = `${vault}/${inPath(`keys/${options.required("vault_key_name")}/${path}`)}?api-version=7.5`;
    return post(client, url, { authorization: `Bearer ${await tokenFor(resource)}` }, body);
  };
  return {
    async encryptionKey() {
      const key = randomBytes(length);
      const answer = await call("encrypt", { alg: algorithm, value: key.toString("base64url") });
      asText(answer.value, "value");
      const parts = Object.entries(FIELDS).map(([theirs, ours]) => [ours, recoded(answer, theirs, "base64") ?? null]);
      const version = asText(answer.kid, "kid").split("/").at(-1);
      return { key, meta: { ...Object.fromEntries(parts), key_version: version, algo: algorithm } };
    },
    async decryptionKey(meta) {
      const version = textAt(meta, "key_version") ?? "";
      if (!/^[\w-]*$/.test(version)) throw new Error("The stored key_version is not valid");
      const parts = Object.entries(FIELDS).map(([theirs, ours]) => [theirs, recoded(meta, ours, "base64url")]);
      const body = { alg: textAt(meta, "algo") ?? algorithm, ...Object.fromEntries(parts) };
      return bytesIn(await call(`${version}/decrypt`, body), "value");
    },
  };
}

function algorithmOf(options: Options): string {
  if (!options.flag("symmetric")) return "RSA-OAEP-256";
  const bits = options.count("symmetric_key_size");
  if (bits === 128 || bits === 192 || bits === 256) return `A${bits}GCM`;
  throw new Error("A symmetric key needs a symmetric_key_size of 128, 192 or 256");
}

function recoded(json: JsonObject, name: string, alphabet: "base64" | "base64url"): string | undefined {
  return json[name] ? bytesIn(json, name).toString(alphabet) : undefined;
}
