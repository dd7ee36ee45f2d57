// The calls for keys of OpenBao's transit engine, Google Cloud KMS and Azure Key Vault, after their API references.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { selfSigned } from "../../internal/providers/plugin/process/certificate.ts";
import { listen } from "../state/processes.ts";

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
export const AZ = `#!/bin/sh
echo '{"accessToken":"${TOKEN}","expires_on":4102444800,"expiresOn":"2100-01-01 00:00:00.000000","id":"s","tenantId":"t"}'
`;

/** `calls` gets the last word of each call that had the token, such as `decrypt`. */
export async function startKeyService(credentials = selfSigned()) {
  const calls = [];
  const server = createServer(credentials, (request, response) => void serve(request, response));
  async function serve(request, response) {
    const { authorization, "x-vault-token": token, host } = request.headers;
    const path = request.url.split("?")[0];
    const send = (status, body, headers) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
    if (token !== TOKEN && authorization !== `Bearer ${TOKEN}`) {
      // Azure's library learns from this whom to ask for a token, and wants the resource to be the host's parent.
      const resource = `https://${host.replace(/^[^.]*\./, "")}`;
      const challenge = `Bearer authorization="https://${host}/00000000-0000-0000-0000-000000000000", resource="${resource}"`;
      return send(401, { error: { message: "no access" } }, { "www-authenticate": challenge });
    }
    calls.push(/datakey|encrypt|decrypt/.exec(path)?.[0]);
    try {
      send(200, CALLS[path](await json(request)));
    } catch {
      send(400, { error: { message: "bad request" } });
    }
  }
  const port = await listen(server);
  onTestFinished(() => server.close().closeAllConnections());
  return { server, port, calls, certificate: credentials.cert };
}
