// The calls for keys of OpenBao's transit engine, Google Cloud KMS and Azure Key Vault, after their API references.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { chmodSync } from "node:fs";
import { onTestFinished } from "vitest";
import { Folder } from "../harness.js";
import { startNetwork } from "../state/network.js";

export const TOKEN = "token-of-the-key-service";

/** It is fixed, so that a state which OpenTofu once made with this service can be kept and read again. */
const MASTER_KEY = Buffer.alloc(32, 7);
const VERSION = "0123456789abcdef0123456789abcdef";

function wrap(key, bound = "") {
  const iv = randomBytes(12);
  const cipher = createCipheriv("aes-256-gcm", MASTER_KEY, iv).setAAD(Buffer.from(bound));
  const value = Buffer.concat([cipher.update(key), cipher.final()]);
  return Buffer.concat([iv, cipher.getAuthTag(), value]);
}

function unwrap(wrapped, bound = "") {
  const decipher = createDecipheriv("aes-256-gcm", MASTER_KEY, wrapped.subarray(0, 12)).setAAD(Buffer.from(bound));
  decipher.setAuthTag(wrapped.subarray(12, 28));
  return Buffer.concat([decipher.update(wrapped.subarray(28)), decipher.final()]);
}

const bytes = (text = "") => Buffer.from(text, "base64");

const CALLS = {
  "/v1/transit/datakey/plaintext/state": ({ bits, associated_data: bound }) => {
    const key = randomBytes(bits / 8);
    return {
      data: { plaintext: key.toString("base64"), ciphertext: `vault:v1:${wrap(key, bound).toString("base64")}` },
    };
  },
  "/v1/transit/decrypt/state": ({ ciphertext, associated_data: bound }) => ({
    data: { plaintext: unwrap(bytes(/^vault:v1:(.*)/.exec(ciphertext)[1]), bound).toString("base64") },
  }),
  "/v1/projects/p/locations/global/keyRings/r/cryptoKeys/state:encrypt": (body) => ({
    ciphertext: wrap(bytes(body.plaintext), body.additionalAuthenticatedData).toString("base64"),
  }),
  "/v1/projects/p/locations/global/keyRings/r/cryptoKeys/state:decrypt": (body) => ({
    plaintext: unwrap(bytes(body.ciphertext), body.additionalAuthenticatedData).toString("base64"),
  }),
  "/keys/state/encrypt": ({ alg, value }) => {
    const [kid, all] = [`https://example.vault.azure.net/keys/state/${VERSION}`, wrap(bytes(value), alg)];
    const part = (start, end) => all.toString("base64url", start, end);
    return alg.endsWith("GCM") ? { kid, iv: part(0, 12), tag: part(12, 28), value: part(28) } : { kid, value: part(0) };
  },
  [`/keys/state/${VERSION}/decrypt`]: ({ alg, iv, tag, value }) => {
    if (/[+/=]/.test(value)) throw new Error("not Base64 for URLs");
    return { value: unwrap(Buffer.concat([iv, tag, value].map(bytes)), alg).toString("base64url") };
  },
};

/** The Azure CLI, as far as a token takes. */
const AZ = `#!/bin/sh
echo '{"accessToken":"${TOKEN}","expires_on":4102444800,"expiresOn":"2100-01-01 00:00:00.000000","id":"s","tenantId":"t"}'
`;

/** OpenTofu wants a vault to have a proper host name. */
export const SERVICE_URL = "https://keys.vault.test";

/** A folder whose runs reach the service, and nothing else. `calls` gets a word for each call, such as `decrypt`. */
export async function folderWithService(files) {
  const calls = [];
  const network = await startNetwork(
    ({ url, headers, body }) => {
      if (headers["x-vault-token"] !== TOKEN && headers.authorization !== `Bearer ${TOKEN}`) {
        // Azure's library learns from this whom to ask for a token.
        const challenge = `Bearer authorization="${SERVICE_URL}/tenant", resource="https://vault.test"`;
        return { status: 401, headers: { "www-authenticate": challenge }, body: { error: { message: "no access" } } };
      }
      calls.push(/datakey|encrypt|decrypt/.exec(url.pathname)?.[0]);
      try {
        return { body: CALLS[url.pathname](JSON.parse(body)) };
      } catch {
        return { status: 400, body: { error: { message: "bad request" } } };
      }
    },
    [new URL(SERVICE_URL).host],
  );
  onTestFinished(network.stop);
  const folder = new Folder({ ...files, "ca.pem": network.cert, "bin/az": AZ });
  chmodSync(folder.path("bin/az"), 0o755);
  folder.env = {
    ...network.environment,
    PATH: `${folder.path("bin")}:${process.env.PATH}`,
    BAO_ADDR: SERVICE_URL,
    BAO_TOKEN: TOKEN,
    GOOGLE_KMS_CUSTOM_ENDPOINT: `${SERVICE_URL}/v1/`,
    GOOGLE_OAUTH_ACCESS_TOKEN: TOKEN,
  };
  return { folder, calls };
}
