// Pieces of encryption blocks, and a search for what should have been encrypted.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { gunzipSync } from "node:zlib";
import { MethodCodec } from "../../internal/encryption/codec.ts";
import { Keys } from "../../internal/encryption/keys.ts";
import { aesGcm } from "../../internal/encryption/methods.ts";
import { Options } from "../../internal/state/backends/options.ts";

export const MARKER = "plain-marker-7141";
export const KEEPER = `resource "terraform_data" "a" { input = "\${"plain-marker"}-7141" }
output "o" { value = terraform_data.a.output }
`;

export const block = (header, ...lines) => `${header} {\n${lines.join("\n")}\n}\n`;
export const gcm = (name, keys, ...rest) => block(`method "aes_gcm" "${name}"`, `keys = key_provider.${keys}`, ...rest);
export const PLAIN = 'method "unencrypted" "plain" {}\n';

/** A key provider and a method of this name, as cheap as OpenTofu allows. */
export function passphrase(name, words = `"the long ${name} passphrase"`) {
  const lines = [`passphrase = ${words}`, "iterations = 200000", 'hash_function = "sha256"'];
  return block(`key_provider "pbkdf2" "${name}"`, ...lines) + gcm(name, `pbkdf2.${name}`);
}

/** The names are those of methods: `plain`, or any of `aes_gcm`. */
export function target(header, name, ...fallbacks) {
  const method = `method = method.${name === "plain" ? "unencrypted" : "aes_gcm"}.${name}`;
  return block(header, method, fallbacks.length > 0 ? target("fallback", ...fallbacks) : "");
}

export const encryption = (...parts) => ({ "encryption.tf": block("terraform", block("encryption", ...parts)) });

export const program = (role) => JSON.stringify([process.execPath, join(import.meta.dirname, "program.js"), role]);

/** An external method, whose key is derived from that of an external key provider. */
export const EXTERNAL = [
  block('key_provider "external" "seed"', `command = ${program("keys")}`),
  block(
    'key_provider "pbkdf2" "main"',
    "chain = key_provider.external.seed",
    "iterations = 200000",
    'hash_function = "sha256"',
  ),
  block(
    'method "external" "main"',
    `encrypt_command = ${program("encrypt")}`,
    `decrypt_command = ${program("decrypt")}`,
    "keys = key_provider.pbkdf2.main",
  ),
  "state { method = method.external.main }\n",
].join("");

/** Settings with one key provider of this type. */
export const withKeys = (type, ...lines) =>
  block(`key_provider "${type}" "main"`, ...lines) + gcm("main", `${type}.main`) + target("state", "main");

/** The files under the folder that hold the text, as it is or in a plan's gzip stream. The configuration is left out. */
export function filesWith(folder, text = MARKER) {
  const entries = readdirSync(folder.dir, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  const holds = (bytes) => {
    const content = bytes.subarray(bytes.indexOf("\n") + 1);
    return (content[0] === 0x1f && content[1] === 0x8b ? gunzipSync(content) : bytes).includes(text);
  };
  return paths
    .filter((path) => !path.endsWith(".tf") && holds(readFileSync(path)))
    .map((path) => relative(folder.dir, path));
}

/** A codec whose keys cost nothing. Each is given as a number, or as "plain", and all but the first are fallbacks. */
export function fixedCodec(...names) {
  const method = (name) => {
    const key = Buffer.alloc(32, name);
    const provider = { encryptionKey: async () => ({ key, meta: {} }), decryptionKey: async () => key };
    const keys = new Keys("key_provider.fixed", "fixed", "a test", async () => provider);
    return { address: `method.${name}`, ...(name !== "plain" && { keys, cipher: aesGcm(new Options({}, {})) }) };
  };
  return new MethodCodec(names.map(method));
}
