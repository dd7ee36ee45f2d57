// A data key from OpenBao's transit engine, which is stored as the engine encrypts it.
import { fileBytes, textAt, TokenClient } from "../../credentials/sources.ts";
import type { Policy } from "../../platform/http/request.ts";
import type { Options } from "../../state/backends/options.ts";
import { asRecord, asText } from "../../state/format/shape.ts";
import type { JsonObject } from "../../values/encodings/json-text.ts";
import { bytesIn, type KeyProvider } from "../keys.ts";
import { base64Argument, inPath, post, serviceUrl } from "./service.ts";

const UNSUPPORTED = ["CAPATH", "TLS_SERVER_NAME", "PROXY_ADDR", "HTTP_PROXY", "SRV_LOOKUP", "MFA"];

/** OpenBao's client reads each of its variables under Vault's name too. */
function variable({ environment }: Options, name: string): string | undefined {
  return environment[`BAO_${name}`] || environment[`VAULT_${name}`] || undefined;
}

export function openBaoKeys(options: Options): KeyProvider {
  const refused = UNSUPPORTED.find((name) => variable(options, name));
  if (refused) throw new Error(`cairn does not support BAO_${refused} or VAULT_${refused}`);
  const length = options.count("key_length") ?? 32;
  if (![16, 32, 64].includes(length)) throw new Error("key_length must be 16, 32 or 64");
  const associated = base64Argument(options, "associated_data");
  const address = options.text("address") ?? variable(options, "AGENT_ADDR") ?? variable(options, "ADDR");
  const server = serviceUrl(address ?? "https://127.0.0.1:8200", "address");
  const [token, namespace] = [options.text("token") ?? variable(options, "TOKEN"), variable(options, "NAMESPACE")];
  const headers = {
    "x-vault-request": "true",
    ...(token && { "x-vault-token": token.trim() }),
    ...(namespace && { "x-vault-namespace": namespace }),
  };
  const client = new TokenClient(options, { tls: tlsOf(options) });
  const call = async (verb: string, body: JsonObject): Promise<JsonObject> => {
    const path = `v1/${options.text("transit_engine_path") ?? "transit"}/${verb}/${options.required("key_name")}`;
    return asRecord((await post(client, `${server}/${inPath(path)}`, headers, body)).data, "data");
  };
  return {
    async encryptionKey() {
      const made = await call("datakey/plaintext", { bits: 8 * length, associated_data: associated });
      const ciphertext = Buffer.from(asText(made.ciphertext, "ciphertext")).toString("base64");
      return { key: bytesIn(made, "plaintext"), meta: { ciphertext, associated_data: associated } };
    },
    async decryptionKey(meta) {
      const body = {
        ciphertext: bytesIn(meta, "ciphertext").toString(),
        associated_data: textAt(meta, "associated_data"),
      };
      return bytesIn(await call("decrypt", body), "plaintext");
    },
  };
}

function tlsOf(options: Options): Policy["tls"] {
  const file = (name: string): Buffer | undefined => {
    const path = variable(options, name);
    return path === undefined ? undefined : fileBytes(path, `BAO_${name}`, options);
  };
  const ca = file("CACERT") ?? variable(options, "CACERT_BYTES");
  const rejectUnauthorized = !/^(1|t|true)$/i.test(variable(options, "SKIP_VERIFY") ?? "");
  return { ...(ca && { ca }), cert: file("CLIENT_CERT"), key: file("CLIENT_KEY"), rejectUnauthorized };
}
