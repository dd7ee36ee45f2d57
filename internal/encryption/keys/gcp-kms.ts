// A random key, which is stored as Google Cloud KMS encrypts it.
import { randomBytes } from "node:crypto";
import { googleAuthorization } from "../../credentials/google.ts";
import { TokenClient } from "../../credentials/sources.ts";
import type { Options } from "../../state/backends/options.ts";
import { asText } from "../../state/format/shape.ts";
import type { JsonObject } from "../../values/encodings/json-text.ts";
import { bytesIn, MOST_BYTES, within, type KeyProvider } from "../keys.ts";
import { base64Argument, inPath, post, serviceUrl } from "./service.ts";

export function gcpKmsKeys(options: Options): KeyProvider {
  const length = within(options.count("key_length"), "key_length", 1, MOST_BYTES);
  const additionalAuthenticatedData = base64Argument(options, "additional_authenticated_data");
  const endpoint = options.environment.GOOGLE_KMS_CUSTOM_ENDPOINT || "https://cloudkms.googleapis.com/v1";
  const url = `${serviceUrl(endpoint, "GOOGLE_KMS_CUSTOM_ENDPOINT")}/${inPath(options.required("kms_encryption_key"))}`;
  const settings = {
    accessToken: options.text("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN"),
    credentials: options.text("credentials", "GOOGLE_CREDENTIALS"),
    impersonate: options.text(
      "impersonate_service_account",
      "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT",
      "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
    ),
    delegates: options.texts("impersonate_service_account_delegates"),
  };
  const [authorization, client] = [googleAuthorization(settings, options), new TokenClient(options)];
  const call = async (verb: string, body: JsonObject): Promise<JsonObject> =>
    post(client, `${url}:${verb}`, await authorization(), { ...body, additionalAuthenticatedData });
  return {
    async encryptionKey() {
      const key = randomBytes(length);
      const { ciphertext } = await call("encrypt", { plaintext: key.toString("base64") });
      return { key, meta: { ciphertext: asText(ciphertext, "ciphertext") } };
    },
    async decryptionKey({ ciphertext }) {
      return bytesIn(await call("decrypt", { ciphertext: asText(ciphertext, "ciphertext") }), "plaintext");
    },
  };
}
