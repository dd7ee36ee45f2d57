// A key from a passphrase, or from another provider's key.
import { pbkdf2, randomBytes } from "node:crypto";
import { isDeepStrictEqual, promisify } from "node:util";
import type { Options } from "../../state/backends/options.ts";
import { asCount, asOneOf } from "../../state/format/shape.ts";
import { bytesIn, MOST_BYTES, within, type KeyProvider } from "../keys.ts";

const HASHES = ["sha256", "sha512"] as const;
const SHORTEST_PASSPHRASE = 16;
const FEWEST_ITERATIONS = 200_000;
/** A stored file says what its key costs, and a damaged one must not hold a run for hours. */
const MOST_ITERATIONS = 100_000_000;

/** Under the names that are stored. */
interface Cost {
  readonly iterations: number;
  readonly hash_function: (typeof HASHES)[number];
  readonly key_length: number;
}

export function pbkdf2Keys(options: Options): KeyProvider {
  options.exclusive("passphrase", "chain");
  const passphrase = Buffer.from(options.text("passphrase") ?? "");
  if (!options.text("chain") && passphrase.length < SHORTEST_PASSPHRASE) {
    throw new Error(`It needs a passphrase of at least ${SHORTEST_PASSPHRASE} characters, or a chain`);
  }
  const hash = HASHES.find((name) => name === (options.text("hash_function") ?? "sha512"));
  if (!hash) throw new Error("hash_function must be sha256 or sha512");
  const saltLength = within(options.count("salt_length") ?? 32, "salt_length", 1, MOST_BYTES);
  const cost: Cost = {
    iterations: within(options.count("iterations") ?? 600_000, "iterations", FEWEST_ITERATIONS, MOST_ITERATIONS),
    hash_function: hash,
    key_length: within(options.count("key_length") ?? 32, "key_length", 1, MOST_BYTES),
  };
  // A run writes with the key that it read with, if that is as the settings ask, and so pays for one and not for two.
  let reusable: { readonly secret: Buffer; readonly salt: Buffer; readonly key: Buffer } | undefined;
  let written: typeof reusable;
  return {
    async encryptionKey(secret = passphrase) {
      const salt = randomBytes(saltLength);
      written = reusable?.secret.equals(secret) ? reusable : { secret, salt, key: await derive(secret, salt, cost) };
      return { key: written.key, meta: { salt: written.salt.toString("base64"), ...cost } };
    },
    async decryptionKey(meta, secret = passphrase) {
      const salt = bytesIn(meta, "salt");
      const stored: Cost = {
        iterations: within(asCount(meta.iterations, "iterations"), "The stored iterations", 1, MOST_ITERATIONS),
        hash_function: asOneOf(meta.hash_function, HASHES, "hash_function"),
        key_length: within(asCount(meta.key_length, "key_length"), "The stored key_length", 1, MOST_BYTES),
      };
      const asConfigured = salt.length === saltLength && isDeepStrictEqual(stored, cost);
      if (asConfigured && written?.salt.equals(salt) && written.secret.equals(secret)) return written.key;
      const key = await derive(secret, salt, stored);
      if (asConfigured) reusable ??= { secret, salt, key };
      return key;
    },
  };
}

function derive(secret: Buffer, salt: Buffer, { iterations, key_length, hash_function }: Cost): Promise<Buffer> {
  return promisify(pbkdf2)(secret, salt, iterations, key_length, hash_function);
}
